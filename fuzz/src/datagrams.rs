//! Datagrams that someone on the path makes out of those of a real handshake. Keys are fresh in each run, so a part of an
//! input is a change: which datagram so far to copy, the copy's length, and the bits to flip.

use fogline::net::{Delivery, Link, LinkEvent};
use fogline::testing::{Conditions, Network};

use crate::messages::POLL;
use crate::{Outcome, joined, parts};

const MOST_CHANGES: usize = 40;
const POLLS_AFTER: usize = 20;

/// Each seed repeats one datagram of the handshake, at its own length.
pub fn replays() -> Vec<Vec<u8>> {
    let lengths = [50, 25, 50, 97, 24];
    Vec::from_iter((0..).zip(lengths).map(|(number, length)| joined([[number, length, 0, 0]; 8])))
}

pub fn datagrams(input: &[u8]) -> Outcome {
    let network = Network::new(1, Conditions::default().delay(POLL / 2));
    let mut server = network.listen();
    let (mut client, mut sent, mut heard) = (network.connect(&server), Vec::new(), Vec::new());
    let changes = parts(input).into_iter().take(MOST_CHANGES);
    for change in changes.chain([&[][..]; POLLS_AFTER]) {
        network.record();
        network.advance(POLL);
        let now = network.now();
        while let Some(event) = client.receive(now) {
            let LinkEvent::Connected(peer) = event else { panic!("the client gets {event:?}") };
            client.send(peer, Delivery::Ordered, b"march")?;
        }
        heard.extend(std::iter::from_fn(|| server.receive(now)));
        client.flush(now);
        server.flush(now);
        sent.extend(network.take_recording());
        if let [number, length, flips @ ..] = change {
            let mut copy = sent[usize::from(*number) % sent.len()].clone();
            copy.bytes.resize((*length).into(), 0);
            copy.bytes.iter_mut().zip(flips).for_each(|(byte, flip)| *byte ^= flip);
            network.inject(copy.from, copy.to, &copy.bytes);
        }
    }
    let [LinkEvent::Connected(_), LinkEvent::Message(_, message)] = &heard[..] else {
        panic!("the server gets {heard:?}")
    };
    assert_eq!(message, b"march");
    Ok(())
}
