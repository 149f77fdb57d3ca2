//! An adapter between frames and one laminar connection. Only this file knows laminar's packet layout.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::Instant;

use laminar::{Config, Connection, ConnectionMessenger, Packet, SocketEvent, VirtualConnection};

use super::frame::Channel;
use super::limits::CHUNK_BYTES;

/// laminar resends a packet once one that is this much newer has been acknowledged.
pub const RESEND_DISTANCE: u64 = 33;
/// laminar holds no packet this far behind the newest, and its 16-bit comparisons are still sound at this
/// distance.
pub const STALE_DISTANCE: u64 = 8192;

/// The checksum of laminar's version name, which opens each of its packets and is not exported.
const PROTOCOL: [u8; 2] = [0x54, 0x09];
const PLAIN_PACKET: u8 = 0;
const RELIABLE: u8 = 1;
const UNORDERED: u8 = 0;
const ORDERED: u8 = 2;
const STREAM: u8 = 0;
const ORDERING_AT: usize = 4;
/// Where the ordering id of an ordered packet lies, and the payload of an unordered one.
const ID_AT: usize = 13;
/// A placeholder address. laminar only copies it into its events.
const NO_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

/// A chunk that laminar wants transmitted.
pub struct Emitted {
    /// laminar's sequence number, but without its wrap.
    pub sequence: u64,
    pub channel: Channel,
    pub id: u16,
    pub bytes: Vec<u8>,
}

struct Messenger {
    config: Config,
    next_sequence: u64,
    emitted: Vec<Emitted>,
    released: Vec<Packet>,
}

impl ConnectionMessenger<SocketEvent> for Messenger {
    fn config(&self) -> &Config {
        &self.config
    }

    fn send_event(&mut self, _: &SocketAddr, event: SocketEvent) {
        if let SocketEvent::Packet(packet) = event {
            self.released.push(packet);
        }
    }

    fn send_packet(&mut self, _: &SocketAddr, packet: &[u8]) {
        let (channel, bytes) = match packet[ORDERING_AT] {
            ORDERED => (Channel::Ordered, &packet[ID_AT + 3..]),
            _ => (Channel::Unordered, &packet[ID_AT + 2..]),
        };
        let id = u16::from_be_bytes([packet[ID_AT], packet[ID_AT + 1]]);
        self.emitted.push(Emitted {
            sequence: self.next_sequence,
            channel,
            id,
            bytes: bytes.to_vec(),
        });
        self.next_sequence += 1;
    }
}

/// Keeps chunks until they are acknowledged, resends them, and puts ordered ones in order.
pub struct Laminar {
    connection: VirtualConnection,
    messenger: Messenger,
    /// laminar demands a time, but only its heartbeats and timeout use it, and both are off.
    any_time: Instant,
}

impl Laminar {
    pub fn new() -> Self {
        let config = Config {
            // laminar joins fragments in order of arrival, which is wrong, so no chunk may need
            // fragmenting.
            fragment_size: CHUNK_BYTES as u16 + 2,
            fragment_reassembly_buffer_size: 1,
            ..Config::default()
        };
        let any_time = Instant::now();
        let mut messenger =
            Messenger { config, next_sequence: 0, emitted: Vec::new(), released: Vec::new() };
        let connection = VirtualConnection::create_connection(&mut messenger, NO_ADDRESS, any_time);
        Self { connection, messenger, any_time }
    }

    pub fn next_sequence(&self) -> u64 {
        self.messenger.next_sequence
    }

    /// Gives laminar a chunk, and returns what it wants transmitted. `id` counts the channel's chunks;
    /// laminar counts ordered ones itself, and the two counts stay equal.
    pub fn send(&mut self, channel: Channel, id: u16, bytes: Vec<u8>) -> Vec<Emitted> {
        let packet = match channel {
            Channel::Ordered => Packet::reliable_ordered(NO_ADDRESS, bytes, Some(STREAM)),
            Channel::Unordered => {
                Packet::reliable_unordered(NO_ADDRESS, [&id.to_be_bytes(), &bytes[..]].concat())
            }
        };
        self.connection.process_event(&mut self.messenger, packet, self.any_time);
        std::mem::take(&mut self.messenger.emitted)
    }

    /// The chunks that laminar takes to be lost, given the acknowledgements so far.
    pub fn resend(&mut self) -> Vec<Emitted> {
        self.connection.update(&mut self.messenger, self.any_time);
        std::mem::take(&mut self.messenger.emitted)
    }

    pub fn acknowledge(&mut self, newest: u16, earlier: u32) {
        self.feed(UNORDERED, newest, earlier, &[]);
        self.messenger.released.clear();
    }

    /// Takes an ordered chunk, and returns those that are now in order.
    pub fn receive_ordered(&mut self, id: u16, bytes: &[u8]) -> Vec<Packet> {
        let tail = [&id.to_be_bytes()[..], &[STREAM], bytes].concat();
        // Every packet must acknowledge something, so name a packet that is too old to be held.
        let stale = self.next_sequence().wrapping_sub(STALE_DISTANCE) as u16;
        self.feed(ORDERED, stale, 0, &tail);
        std::mem::take(&mut self.messenger.released)
    }

    fn feed(&mut self, ordering: u8, newest: u16, earlier: u32, tail: &[u8]) {
        let kind = [PLAIN_PACKET, RELIABLE, ordering];
        // laminar uses an incoming sequence number only for its own acknowledgements.
        let sequence = [0; 2];
        let (newest, earlier) = (newest.to_be_bytes(), earlier.to_be_bytes());
        let packet = [&PROTOCOL[..], &kind, &sequence, &newest, &earlier, tail].concat();
        self.connection.process_packet(&mut self.messenger, &packet, self.any_time);
    }
}
