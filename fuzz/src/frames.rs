//! A connection's frames, as they are once decrypted. An input's first byte picks the sort of connection, and the rest is
//! a frame for each poll, or nothing.

use std::collections::VecDeque;
use std::time::Duration;

use link::{carrier::Carrier, connection::Connection, frame::Frame, limits::MessageLimits};

use crate::messages::POLL;
use crate::{Outcome, joined, parts};

/// No public call seals a frame that a link has not made, so these private files are compiled here too.
#[allow(dead_code)]
#[path = "../../src/net/link"]
mod link {
    pub use fogline::net::{Address, DisconnectReason, SendError};

    use carrier::Carrier;

    /// Outside its own crate, the real one cannot be matched whole.
    pub enum Delivery {
        Unreliable,
        Unordered,
        Ordered,
    }

    pub mod carrier;
    mod channels;
    mod chunks;
    mod cipher;
    pub mod connection;
    pub mod frame;
    mod in_order;
    mod laminar;
    pub mod limits;
    mod pacing;
    mod rate_limit;
    mod reliable;
    mod sequence;
}

/// Bits of the first byte.
const IN_ORDER: u8 = 1;
const CAPPED: u8 = 2;
const CLOSES: u8 = 4;
const SLOW: u8 = 8;
/// The seed's peer sends a message that is a byte over the limit.
const TOO_LONG: u8 = 16;
const LONGEST_READ: usize = 2_000;
const LONGEST_SENT: usize = 150_000;

/// A connection that has a message of each delivery to send.
fn busy(choice: u8, limits: MessageLimits) -> Connection {
    let carrier = if choice & IN_ORDER != 0 { Carrier::WEB_SOCKET } else { Carrier::DATAGRAMS };
    let mut connection = Connection::new(Duration::ZERO, limits, carrier);
    connection.limit_rate((choice & CAPPED != 0).then_some(20_000));
    connection.send(link::Delivery::Unreliable, &[1; 20]).unwrap();
    connection.send(link::Delivery::Unordered, &[2; 200]).unwrap();
    connection.send(link::Delivery::Ordered, &vec![3; limits.outgoing]).unwrap();
    connection
}

/// Polls a connection until it ends, or `answer` has no more. That is given the time, and the frames that were sent.
fn talk(choice: u8, mut answer: impl FnMut(Duration, Vec<Vec<u8>>) -> Option<Vec<u8>>) -> Outcome {
    let limits = MessageLimits { outgoing: LONGEST_SENT, incoming: LONGEST_READ };
    let (mut connection, mut sent, mut heard) = (busy(choice, limits), Vec::new(), 0);
    let mut backlog = connection.backlog();
    for poll in 1.. {
        let now = POLL * poll * if choice & SLOW != 0 { 10 } else { 1 };
        if choice & CLOSES != 0 && poll == 20 {
            connection.close();
        }
        let is_open = connection.flush(now, &mut |it| sent.push(it.to_vec())).is_ok();
        assert!(sent.iter().all(|it| Frame::decode(it).is_ok()));
        assert!(connection.backlog() <= std::mem::replace(&mut backlog, connection.backlog()));
        let Some(frame) = answer(now, std::mem::take(&mut sent)).filter(|_| is_open) else { break };
        let deliver = &mut |message: Vec<u8>| {
            assert!(message.len() <= LONGEST_READ);
            heard += 1;
        };
        let transmit = &mut |it: &[u8]| sent.push(it.to_vec());
        if !frame.is_empty() && connection.read(now, &frame, deliver, transmit).is_err() {
            break;
        }
    }
    // A message over the limit ends the connection.
    let expected = if choice & TOO_LONG != 0 { 1 } else { 3 };
    (heard >= expected).then_some(()).ok_or("a message is missing".into())
}

/// What a real peer answers. Over datagrams, it misses every seventh frame.
pub fn conversations() -> Vec<Vec<u8>> {
    let seed = |choice| {
        let outgoing = LONGEST_READ + usize::from(choice & TOO_LONG != 0);
        let limits = MessageLimits { outgoing, incoming: LONGEST_SENT };
        let (mut peer, mut arrivals) = (busy(choice, limits), 1..);
        let (mut queue, mut said) = (VecDeque::new(), Vec::new());
        let answer = |now, frames: Vec<Vec<u8>>| {
            let transmit = &mut |it: &[u8]| queue.push_back(it.to_vec());
            for (frame, number) in frames.iter().zip(&mut arrivals) {
                if choice & IN_ORDER != 0 || number % 7 != 0 {
                    _ = peer.read(now, frame, &mut drop, transmit);
                }
            }
            _ = peer.flush(now, transmit);
            said.push(queue.pop_front().unwrap_or_default());
            said.last().filter(|_| said.len() < 80).cloned()
        };
        talk(choice, answer).unwrap();
        [vec![choice], joined(said)].concat()
    };
    (0..=TOO_LONG | IN_ORDER).map(seed).collect()
}

pub fn frames(input: &[u8]) -> Outcome {
    let (&choice, rest) = input.split_first().ok_or("it is empty")?;
    let mut frames = parts(rest).into_iter();
    talk(choice, |_, _| frames.next().map(Vec::from))
}
