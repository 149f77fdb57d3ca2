//! Datagrams from anyone who does not hold the keys change nothing.

use std::net::SocketAddr;

use fogline::net::Delivery::{Ordered, Unordered, Unreliable};

use super::pair::{Pair, internet, message, ms};

/// Every kind of datagram at many lengths, with random contents.
fn junk() -> impl Iterator<Item = Vec<u8>> {
    let kinds: [&[u8]; 6] = [&[], &[1, 1], &[2], &[3], &[0x80, 0], &[0xff]];
    let lengths = (0..120).chain([1200, 5000]);
    lengths.flat_map(move |length| kinds.map(|kind| [kind, &message(length, length)].concat()))
}

#[test]
fn a_stranger_gets_back_less_than_it_sent() {
    let mut pair = Pair::connected(1, internet());
    let mut answers = 0;
    for (port, datagram) in (2..).zip(junk()) {
        let stranger = SocketAddr::from(([127, 9, 9, 9], port));
        pair.network.record();
        pair.network.inject(stranger, pair.server.link.local_address(), &datagram);
        pair.run(ms(60));
        let recording = pair.network.take_recording();
        let back: usize =
            recording.iter().filter(|it| it.to == stranger).map(|it| it.bytes.len()).sum();
        assert!(back <= datagram.len() / 2);
        answers += usize::from(back > 0);
    }
    assert_eq!((answers, pair.server.connected.len()), (1, 1));
}

#[test]
fn junk_does_not_disturb_a_handshake() {
    let mut pair = Pair::dialling(1, internet());
    let (server, client) = (pair.server.link.local_address(), pair.client.link.local_address());
    for _ in 0..7 {
        for datagram in junk() {
            pair.network.inject(server, client, &datagram);
            pair.network.inject(client, server, &datagram);
        }
        pair.run(ms(50));
    }
    assert_eq!((pair.server.connected.len(), pair.client.connected.len()), (1, 1));
    pair.settle();
}

#[test]
fn replayed_altered_and_cut_datagrams_change_nothing() {
    let run = |is_meddled_with: bool| {
        let mut pair = Pair::dialling(1, internet());
        pair.network.record();
        pair.run(ms(400));
        for delivery in [Unreliable, Unordered, Ordered] {
            pair.server.send(delivery, b"a secret");
            pair.client.send(delivery, b"a secret");
        }
        pair.settle();
        for seen in pair.network.take_recording().iter().filter(|_| is_meddled_with) {
            assert!(!seen.bytes.windows(6).any(|window| window == b"secret"));
            pair.network.inject(seen.from, seen.to, &seen.bytes);
            pair.network.inject(seen.to, seen.from, &seen.bytes);
            for index in 0..seen.bytes.len() {
                let mut altered = seen.bytes.clone();
                altered[index] ^= 0x10;
                pair.network.inject(seen.from, seen.to, &altered);
                pair.network.inject(seen.from, seen.to, &seen.bytes[..index]);
            }
        }
        pair.run(ms(20_000));
        [pair.server, pair.client].map(|side| (side.stats(), side.connected, side.messages))
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn a_replayed_handshake_does_not_displace_its_successor() {
    let mut pair = Pair::dialling(1, internet());
    pair.network.record();
    pair.run(ms(400));
    let first_life = pair.network.take_recording();
    pair.client.link = pair.client.link.restart();
    pair.run(ms(400));
    pair.server.ended.clear();
    first_life.iter().for_each(|seen| pair.network.inject(seen.from, seen.to, &seen.bytes));
    pair.run(ms(400));
    pair.client.send(Ordered, b"still here");
    pair.settle();
    assert_eq!((pair.server.connected.len(), pair.server.messages.len()), (2, 1));
}

#[test]
fn a_handshake_confirmed_late_does_not_displace_its_successor() {
    let mut pair = Pair::dialling(1, internet());
    pair.run(ms(180));
    pair.network.record();
    pair.network.drop_next(&pair.client.link, 1);
    pair.run(ms(50));
    let [confirmation] = &pair.network.take_recording()[..] else { panic!("one datagram") };
    pair.client.link = pair.client.link.restart();
    pair.run(ms(400));
    pair.network.inject(confirmation.from, confirmation.to, &confirmation.bytes);
    pair.run(ms(400));
    assert_eq!((pair.server.connected.len(), pair.server.ended), (1, vec![]));
}
