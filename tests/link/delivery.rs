//! Messages arrive as promised, in each situation in which laminar alone would fail.

use fogline::net::Delivery::{Ordered, Unordered, Unreliable};
use fogline::net::{Link, PeerId, SendError};
use fogline::testing::Conditions;

use super::pair::{Pair, STEP, internet, message, ms};

fn hostile(loss: f64) -> Conditions {
    internet().loss(loss).jitter(ms(30)).duplication(0.2).reordering(0.1, ms(80))
}

#[test]
fn the_last_packet_is_resent_however_often_it_is_lost() {
    for (delivery, losses) in [(Ordered, 1), (Unordered, 1), (Ordered, 6)] {
        let mut pair = Pair::connected(1, internet());
        pair.run(ms(5300));
        pair.network.drop_next(&pair.server.link, losses);
        pair.server.send(delivery, b"last");
        assert!(pair.settle() < ms(300) * losses as u32);
        assert_eq!(pair.client.messages, [b"last"]);
        assert!(pair.server.stats().resends > 0);
    }
}

#[test]
fn one_lost_acknowledgement_does_not_resend_a_burst() {
    let mut pair = Pair::connected(1, internet());
    for number in 0..20 {
        pair.server.send(Ordered, &message(number, 2_000));
        pair.run(ms(45));
        pair.network.drop_next(&pair.client.link, 1);
        pair.settle();
    }
    assert_eq!((pair.client.messages.len(), pair.server.stats().resends), (20, 0));
}

#[test]
fn one_way_traffic_goes_on_without_resends() {
    let mut pair = Pair::connected(1, internet());
    for number in 0..2000 {
        pair.server.send(Ordered, &message(number, 20));
        pair.run(ms(10));
    }
    pair.settle();
    assert_eq!((pair.client.messages.len(), pair.server.stats().resends), (2000, 0));
}

#[test]
fn big_messages_survive_jitter() {
    let mut pair = Pair::connected(1, internet().jitter(ms(20)));
    let edges = [0, 1, 127, 128, 1021, 1022, 1023, 1024, 1025, 16_384, 16_385, 70_000, 0];
    let lengths = edges.into_iter().chain([4000; 200]);
    let sent: Vec<_> = lengths.enumerate().map(|(number, it)| message(number, it)).collect();
    sent.iter().for_each(|message| pair.server.send(Ordered, message));
    pair.settle();
    assert!(pair.client.messages == sent);
}

#[test]
fn reliable_messages_arrive_once_on_a_hostile_network() {
    for seed in 0..30 {
        let loss = [0.2, 0.3, 0.4][seed as usize % 3];
        let mut pair = Pair::connected(seed, hostile(loss).bursts(0.005, 5));
        let length = |number| [8, 60, 1022, 1023, 5000][number % 5];
        let mut sent: Vec<_> = (0..100).map(|number| message(number, length(number))).collect();
        for message in &sent {
            pair.server.send(Ordered, message);
            pair.client.send(Unordered, message);
            pair.run(ms(20));
        }
        pair.settle();
        pair.run(ms(1000));
        assert!(pair.client.messages == sent, "seed {seed}");
        sent.sort();
        pair.server.messages.sort();
        assert!(pair.server.messages == sent, "seed {seed}");
    }
}

#[test]
fn an_unordered_message_does_not_wait_for_a_lost_one() {
    let mut pair = Pair::connected(1, internet());
    pair.network.drop_next(&pair.server.link, 1);
    for message in [b"lost", b"next"] {
        pair.server.send(Unordered, message);
        pair.run(STEP);
    }
    pair.settle();
    assert_eq!(pair.client.messages, [b"next", b"lost"]);
}

#[test]
fn unreliable_messages_are_neither_resent_nor_doubled() {
    let mut pair = Pair::connected(1, internet().loss(0.3).duplication(1.0));
    for number in 0..1000_u16 {
        pair.server.send(Unreliable, &number.to_be_bytes());
        pair.run(STEP);
    }
    pair.run(ms(1000));
    assert!((650..750).contains(&pair.client.messages.len()));
    assert!(pair.client.messages.is_sorted_by(|earlier, later| earlier < later));
}

#[test]
fn sequence_numbers_and_chunk_ids_wrap() {
    const COUNT: u32 = 67_000;
    let mut pair = Pair::connected(1, Conditions::default().loss(0.02).reordering(0.02, ms(10)));
    for number in 0..COUNT {
        pair.server.send(Ordered, &number.to_be_bytes());
        pair.client.send(Unordered, &number.to_be_bytes());
        pair.run(STEP);
    }
    pair.settle();
    pair.server.messages.sort();
    for side in [&pair.server, &pair.client] {
        assert!(side.stats().datagrams_sent - side.stats().resends > 66_000);
        assert!(side.messages.iter().cloned().eq((0..COUNT).map(u32::to_be_bytes)));
    }
}

#[test]
fn an_outage_of_eight_seconds_loses_nothing_and_is_not_flooded() {
    let mut pair = Pair::connected(1, internet());
    let sent = message(0, 1_000_000);
    pair.server.send(Ordered, &sent);
    pair.run(ms(1000));
    let before = pair.server.stats().bytes_sent;
    pair.network.set_conditions(internet().loss(1.0));
    pair.run(ms(8000));
    assert!(pair.server.stats().bytes_sent - before < 400_000);
    pair.network.set_conditions(internet());
    assert!(pair.settle() < ms(5000));
    assert!(pair.client.messages == [sent]);
}

#[test]
fn a_path_that_slows_down_is_measured_anew() {
    let mut pair = Pair::connected(1, Conditions::default().delay(ms(10)));
    pair.run(ms(3000));
    assert_eq!(pair.server.stats().round_trip, ms(20));
    pair.network.set_conditions(Conditions::default().delay(ms(600)));
    pair.server.send(Ordered, &message(0, 100_000));
    pair.settle();
    assert!(pair.server.stats().round_trip > ms(1100));
}

#[test]
fn what_cannot_be_sent_is_refused() {
    let mut pair = Pair::connected(1, internet());
    let (peer, largest) = (pair.client.peer(), message(0, 1 << 20));
    let link = &mut pair.client.link;
    let too_large = |limit| Err(SendError::TooLarge { size: limit + 1, limit });
    assert_eq!(link.send(peer, Unreliable, &[0; 1025]), too_large(1024));
    assert_eq!(link.send(peer, Ordered, &vec![0; (1 << 20) + 1]), too_large(1 << 20));
    assert_eq!(link.send(PeerId(9), Ordered, b""), Err(SendError::NotConnected));
    assert_eq!(link.backlog(peer), 0);
    for (delivery, message, room) in [(Ordered, &largest[..], 4), (Unreliable, &[], 256)] {
        (0..room).for_each(|_| link.send(peer, delivery, message).unwrap());
        assert_eq!(link.send(peer, delivery, message), Err(SendError::QueueFull));
    }
    pair.settle();
    assert_eq!(pair.server.messages.iter().filter(|&it| *it == largest).count(), 4);
}

#[test]
fn a_seed_fixes_every_size_and_time() {
    let run = |seed| {
        let mut pair = Pair::dialling(seed, hostile(0.2).bandwidth(200_000));
        pair.network.record();
        pair.run_until(|pair| !pair.client.connected.is_empty());
        pair.server.send(Ordered, &message(0, 200_000));
        pair.settle();
        let recording = pair.network.take_recording().into_iter();
        recording.map(|it| (it.from, it.sent, it.arrivals, it.bytes.len())).collect::<Vec<_>>()
    };
    assert!(run(1) == run(1));
    assert!(run(1) != run(2));
}
