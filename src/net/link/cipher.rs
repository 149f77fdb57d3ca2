//! Encrypts frames into datagrams, and decrypts datagrams with protection against replays.

use snow::{HandshakeState, StatelessTransportState};

use super::sequence::SequenceWindow;

/// The first bit of a datagram tells a sealed one from a handshake; the nonce's low bits follow.
const SEALED: u8 = 0x80;
const NONCE_BITS: u32 = 23;
const HEADER_BYTES: usize = 3;
const TAG_BYTES: usize = 16;
/// What encryption adds to a frame.
pub const SEAL_BYTES: usize = HEADER_BYTES + TAG_BYTES;

pub fn is_sealed(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first & SEALED != 0)
}

/// The keys of one connection.
pub struct Cipher {
    keys: StatelessTransportState,
    pub handshake_hash: [u8; 32],
    next_nonce: u64,
    opened: SequenceWindow,
    /// How many datagrams the peer has sent, judging by the highest nonce received.
    pub sent_by_peer: u64,
}

impl Cipher {
    pub fn new(noise: HandshakeState) -> Result<Self, snow::Error> {
        let handshake_hash = noise.get_handshake_hash().try_into().expect("BLAKE2s has 32 bytes");
        let keys = noise.into_stateless_transport_mode()?;
        Ok(Self {
            keys,
            handshake_hash,
            next_nonce: 0,
            opened: SequenceWindow::default(),
            sent_by_peer: 0,
        })
    }

    pub fn seal(&mut self, frame: &[u8]) -> Vec<u8> {
        let [.., high, middle, low] = self.next_nonce.to_be_bytes();
        let mut datagram = vec![0; HEADER_BYTES + frame.len() + TAG_BYTES];
        datagram[..HEADER_BYTES].copy_from_slice(&[high | SEALED, middle, low]);
        self.keys
            .write_message(self.next_nonce, frame, &mut datagram[HEADER_BYTES..])
            .expect("a frame is far below Noise's size limit");
        self.next_nonce += 1;
        datagram
    }

    /// Decrypts a datagram. Returns `None` if it is forged, or has been opened before.
    pub fn open(&mut self, datagram: &[u8]) -> Option<Vec<u8>> {
        let (&[high, middle, low], sealed) = datagram.split_first_chunk()?;
        let low_bits = u32::from_be_bytes([0, high & !SEALED, middle, low]);
        let nonce = self.opened.widen(low_bits.into(), NONCE_BITS);
        if self.opened.contains(nonce) {
            return None;
        }
        let mut frame = vec![0; sealed.len().checked_sub(TAG_BYTES)?];
        self.keys.read_message(nonce, sealed, &mut frame).ok()?;
        self.opened.insert(nonce);
        self.sent_by_peer = self.sent_by_peer.max(nonce + 1);
        Some(frame)
    }
}
