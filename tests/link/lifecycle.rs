//! How connections begin and end.

use fogline::net::Delivery::Ordered;
use fogline::net::DisconnectReason::*;
use fogline::net::{Link, PeerId, SendError};

use super::pair::{Pair, STEP, Side, internet, message, ms};

#[test]
fn the_handshake_survives_the_loss_of_any_datagram() {
    for step in 0..6 {
        let mut pair = Pair::dialling(1, internet());
        pair.run(ms(50 * step));
        pair.network.drop_next([&pair.client.link, &pair.server.link][step as usize % 2], 1);
        assert!(pair.run_until(|pair| !pair.client.connected.is_empty()) < ms(1000));
        pair.run(ms(20_000));
        assert_eq!((pair.server.connected.len(), pair.server.ended.len()), (1, 0));
        assert_eq!(pair.client.link.server_key(), pair.server.link.server_key());
    }
}

#[test]
fn a_silent_server_is_reported_once() {
    let mut pair = Pair::dialling(1, internet().loss(1.0));
    pair.run(ms(40_000));
    assert_eq!((pair.client.connected, pair.client.ended), (vec![], vec![NoAnswer]));
}

#[test]
fn a_lasting_outage_ends_both_sides() {
    let mut pair = Pair::connected(1, internet());
    pair.network.set_conditions(internet().loss(1.0));
    pair.run(ms(17_000));
    assert_eq!([pair.server.ended, pair.client.ended], [[TimedOut], [TimedOut]]);
}

#[test]
fn a_client_that_restarts_on_its_address_is_a_new_peer() {
    let mut pair = Pair::connected(1, internet().duplication(0.5));
    pair.server.send(Ordered, &message(0, 100_000));
    pair.run(ms(100));
    pair.client = Side::new(pair.client.link.restart());
    pair.run_until(|pair| !pair.client.connected.is_empty());
    assert_eq!(pair.server.connected, [PeerId(0), PeerId(1)]);
    assert_eq!(std::mem::take(&mut pair.server.ended), [Replaced]);
    pair.server.send(Ordered, b"again");
    pair.settle();
    assert_eq!(pair.client.messages, [b"again"]);
}

#[test]
fn a_client_notices_that_its_server_restarted_and_can_return() {
    let mut pair = Pair::connected(1, internet());
    pair.server = Side::new(pair.server.link.restart());
    pair.run(ms(17_000));
    assert_eq!(pair.client.ended, [TimedOut]);
    pair.client = Side::new(pair.client.link.restart());
    pair.run(ms(1000));
    assert_eq!((pair.server.connected.len(), pair.client.connected.len()), (1, 1));
}

#[test]
fn closing_delivers_what_is_queued() {
    for seed in 0..10 {
        let mut pair = Pair::connected(seed, internet().loss(0.2));
        pair.server.send(Ordered, &message(0, 30_000));
        pair.server.close();
        let refusal = pair.server.link.send(pair.server.peer(), Ordered, b"more");
        assert_eq!(refusal, Err(SendError::NotConnected));
        pair.run(ms(7500));
        assert!(pair.client.messages == [message(0, 30_000)], "seed {seed}");
        assert_eq!([pair.server.ended, pair.client.ended], [[Closed], [ClosedByPeer]]);
    }
}

#[test]
fn both_sides_can_close_at_once() {
    let mut pair = Pair::connected(1, internet());
    pair.server.send(Ordered, &message(0, 100_000));
    pair.server.close();
    pair.client.close();
    pair.run(ms(2000));
    assert!(pair.client.messages == [message(0, 100_000)]);
    assert_eq!([pair.server.ended, pair.client.ended], [[Closed], [Closed]]);
}

#[test]
fn closing_does_not_wait_for_ever() {
    let mut pair = Pair::connected(1, internet());
    pair.network.set_conditions(internet().loss(1.0));
    pair.server.send(Ordered, b"unheard");
    pair.server.close();
    pair.run(ms(7100));
    assert_eq!(pair.server.link.stats(pair.server.peer()), None);
    assert_eq!(pair.server.ended, [Closed]);
}

#[test]
fn a_stalled_download_delays_nobody_else() {
    let mut pair = Pair::connected(1, internet());
    pair.server.send(Ordered, &message(0, 4 << 20));
    let other = Side::new(pair.network.connect(&pair.server.link));
    let _stalled = std::mem::replace(&mut pair.client, other);
    pair.run_until(|pair| !pair.client.connected.is_empty());
    pair.server.send(Ordered, b"diff");
    assert_eq!(pair.run_until(|pair| !pair.client.messages.is_empty()), ms(50) + STEP);
}
