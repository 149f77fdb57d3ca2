//! Each simulated condition does what it says.

use std::time::Duration;

use fogline::testing::{Conditions, Datagram, Network};

use super::pair::ms;

/// Sends 10,000 datagrams of 100 bytes, one a millisecond.
fn probe(conditions: Conditions) -> Vec<Datagram> {
    let network = Network::new(1, conditions);
    let [from, to] = [network.listen(), network.listen()].map(|link| link.local_address());
    network.record();
    for _ in 0..10_000 {
        network.inject(from, to, &[0; 100]);
        network.advance(ms(1));
    }
    network.take_recording()
}

fn arriving(times: usize, datagrams: &[Datagram]) -> usize {
    datagrams.iter().filter(|datagram| datagram.arrivals.len() == times).count()
}

fn delays(datagrams: &[Datagram]) -> Vec<Duration> {
    datagrams.iter().flat_map(|it| it.arrivals.iter().map(|&arrival| arrival - it.sent)).collect()
}

#[test]
fn the_default_is_perfect_and_delay_is_exact() {
    assert!(delays(&probe(Conditions::default())) == [ms(0); 10_000]);
    assert!(delays(&probe(Conditions::default().delay(ms(30)))) == [ms(30); 10_000]);
}

#[test]
fn loss_and_duplication_take_their_share() {
    assert!((1850..2150).contains(&arriving(0, &probe(Conditions::default().loss(0.2)))));
    assert_eq!(arriving(0, &probe(Conditions::default().loss(1.0))), 10_000);
    assert!((2850..3150).contains(&arriving(2, &probe(Conditions::default().duplication(0.3)))));
}

#[test]
fn bursts_lose_datagrams_in_a_row() {
    let datagrams = probe(Conditions::default().bursts(0.01, 7));
    let runs = datagrams.split(|it| !it.arrivals.is_empty()).map(<[_]>::len);
    let runs: Vec<_> = runs.filter(|&length| length > 0).collect();
    assert!((65..125).contains(&runs.len()));
    assert!(runs[..runs.len() - 1].iter().all(|length| length % 7 == 0));
}

#[test]
fn jitter_is_spread_evenly() {
    let mut delays = delays(&probe(Conditions::default().delay(ms(10)).jitter(ms(40))));
    delays.sort();
    for (rank, expected) in [(0, 10), (2500, 20), (5000, 30), (9999, 50)] {
        assert!(delays[rank].abs_diff(ms(expected)) < ms(1));
    }
}

#[test]
fn reordering_lets_later_datagrams_pass() {
    let datagrams = probe(Conditions::default().reordering(0.1, ms(20)));
    let overtaken = datagrams.windows(2).filter(|two| two[0].arrivals > two[1].arrivals).count();
    assert!((800..1000).contains(&overtaken));
}

#[test]
fn a_bandwidth_limit_queues_and_then_drops() {
    let datagrams = probe(Conditions::default().bandwidth(50_000));
    let in_time = datagrams.iter().flat_map(|it| &it.arrivals).filter(|&&it| it <= ms(10_000));
    assert_eq!(in_time.count() * 100, 500_000);
    assert_eq!(delays(&datagrams).into_iter().max(), Some(ms(252)));
}

#[test]
fn chosen_datagrams_are_lost() {
    let network = Network::new(1, Conditions::default());
    let links = [network.listen(), network.listen()];
    let [near, far] = links.each_ref().map(|link| link.local_address());
    network.drop_next(&links[0], 2);
    network.record();
    for (from, to) in [(near, far), (far, near), (near, far), (near, far)] {
        network.inject(from, to, b"x");
    }
    let copies: Vec<_> = network.take_recording().iter().map(|it| it.arrivals.len()).collect();
    assert_eq!(copies, [0, 1, 0, 1]);
}
