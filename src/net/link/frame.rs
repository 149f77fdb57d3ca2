//! The frame format: the plaintext of an encrypted datagram.
//!
//! laminar's own headers are not sent. They are rebuilt from the frame's, which are half the size and
//! cannot express a fragment or a second stream.

use super::limits::CHUNK_BYTES;

/// The kind, an acknowledgement with gaps, and a chunk's two numbers.
pub const MAX_HEADER_BYTES: usize = 11;
const KIND: u8 = 0b111;
const HAS_ACK: u8 = 1 << 3;
const ACK_HAS_GAPS: u8 = 1 << 4;
const ACK_IS_FIRST: u8 = 1 << 5;

/// The peer sent something that no honest link would.
#[derive(Debug, PartialEq)]
pub struct Violation;

/// Which reliable packets have arrived, in laminar's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ack {
    pub newest: u16,
    /// Bit `n` stands for `newest - 1 - n`.
    pub earlier: u32,
    /// Whether this is the first acknowledgement of `newest`. Only the first measures the round trip.
    pub is_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Unordered,
    Ordered,
}

/// One transmission of a chunk. A resend keeps the `id` and gets a new `sequence`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunk<'a> {
    pub channel: Channel,
    pub sequence: u16,
    pub id: u16,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body<'a> {
    Empty,
    Unreliable(&'a [u8]),
    Reliable(Chunk<'a>),
    Close,
    CloseForViolation,
    CloseForFullServer,
}

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    pub ack: Option<Ack>,
    pub body: Body<'a>,
}

impl<'a> Frame<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let (kind, payload): (u8, &[u8]) = match self.body {
            Body::Empty => (0, &[]),
            Body::Unreliable(message) => (1, message),
            Body::Reliable(Chunk { channel: Channel::Unordered, bytes, .. }) => (2, bytes),
            Body::Reliable(Chunk { channel: Channel::Ordered, bytes, .. }) => (3, bytes),
            Body::Close => (4, &[]),
            Body::CloseForViolation => (5, &[]),
            Body::CloseForFullServer => (6, &[]),
        };
        let mut frame = Vec::with_capacity(MAX_HEADER_BYTES + payload.len());
        frame.push(kind);
        if let Some(ack) = self.ack {
            frame[0] |= if ack.is_first { HAS_ACK | ACK_IS_FIRST } else { HAS_ACK };
            frame.extend(ack.newest.to_be_bytes());
            if ack.earlier != u32::MAX {
                frame[0] |= ACK_HAS_GAPS;
                frame.extend(ack.earlier.to_be_bytes());
            }
        }
        if let Body::Reliable(chunk) = self.body {
            frame.extend(chunk.sequence.to_be_bytes());
            frame.extend(chunk.id.to_be_bytes());
        }
        frame.extend(payload);
        frame
    }

    pub fn decode(mut rest: &'a [u8]) -> Result<Self, Violation> {
        let [flags] = take(&mut rest)?;
        let mut ack = None;
        if flags & HAS_ACK != 0 {
            let newest = u16::from_be_bytes(take(&mut rest)?);
            let earlier = match flags & ACK_HAS_GAPS {
                0 => u32::MAX,
                _ => u32::from_be_bytes(take(&mut rest)?),
            };
            ack = Some(Ack { newest, earlier, is_first: flags & ACK_IS_FIRST != 0 });
        }
        let body = match (flags & KIND, rest) {
            (0, []) => Body::Empty,
            (1, _) => Body::Unreliable(rest),
            (kind @ (2 | 3), _) => Body::Reliable(Chunk {
                channel: if kind == 2 { Channel::Unordered } else { Channel::Ordered },
                sequence: u16::from_be_bytes(take(&mut rest)?),
                id: u16::from_be_bytes(take(&mut rest)?),
                bytes: rest,
            }),
            (4, []) => Body::Close,
            (5, []) => Body::CloseForViolation,
            (6, []) => Body::CloseForFullServer,
            _ => return Err(Violation),
        };
        if rest.len() > CHUNK_BYTES { Err(Violation) } else { Ok(Self { ack, body }) }
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], Violation> {
    let (head, tail) = rest.split_first_chunk().ok_or(Violation)?;
    *rest = tail;
    Ok(*head)
}
