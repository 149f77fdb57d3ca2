//! Bytes and virtual time. With `--nocapture` these print the figures in `docs/transport.md`.

use fogline::net::Delivery::Ordered;
use fogline::net::Link;

use super::pair::{Pair, STEP, internet, message, ms};

#[test]
fn an_idle_connection_is_cheap_and_stays_up() {
    let mut pair = Pair::connected(1, internet());
    pair.run(ms(100_000));
    let rates = [&pair.server, &pair.client].map(|side| side.stats().bytes_sent / 100);
    println!("idle: {rates:?} B/s");
    assert!(rates.iter().all(|&rate| rate <= 50));
    assert_eq!(pair.client.stats().round_trip, ms(100));
}

#[test]
fn small_messages_queued_together_share_a_datagram() {
    let mut pair = Pair::connected(1, internet());
    pair.run(ms(300));
    pair.network.record();
    (0..10).for_each(|number| pair.server.send(Ordered, &message(number, 50)));
    pair.run(STEP);
    let sizes: Vec<_> = pair.network.take_recording().iter().map(|it| it.bytes.len()).collect();
    assert_eq!(sizes, [26 + 10 * 51]);
}

#[test]
fn diffs_are_prompt_and_cheap_under_loss() {
    const DIFFS: usize = 6000;
    for (loss, most_p99, most_rate) in [(0.0, 50, 1300), (0.05, 250, 1500), (0.2, 400, 2100)] {
        let mut pair = Pair::connected(1, internet().loss(loss));
        let mut departures = Vec::new();
        for number in 0..DIFFS {
            departures.push(pair.network.now());
            pair.server.send(Ordered, &message(number, 100));
            pair.run(ms(100));
        }
        pair.settle();
        let mut latencies: Vec<_> =
            pair.client.arrivals.iter().zip(departures).map(|(&end, start)| end - start).collect();
        latencies.sort();
        let p99 = latencies[DIFFS * 99 / 100];
        let [down, up] =
            [&pair.server, &pair.client].map(|side| side.stats().bytes_sent * 10 / DIFFS as u64);
        println!("diffs at loss {loss}: p99 {p99:?}, {down} B/s down, {up} B/s up");
        assert!(p99 <= ms(most_p99) && down <= most_rate);
    }
}

#[test]
fn a_download_fits_its_path() {
    let sent = message(0, 2 << 20);
    let paths = [
        ("clean", internet(), 4500, 1.04),
        ("5% loss", internet().loss(0.05), 6000, 1.15),
        ("20% loss", internet().loss(0.2), 9000, 1.35),
        ("1 Mbit/s", internet().bandwidth(125_000), 19_000, 1.1),
        ("300 ms jitter", internet().jitter(ms(300)), 25_000, 1.6),
    ];
    let mut misses = Vec::new();
    for (name, conditions, most_time, most_ratio) in paths {
        let mut pair = Pair::connected(1, conditions);
        pair.server.send(Ordered, &sent);
        let time = pair.run_until(|pair| !pair.client.messages.is_empty());
        let ratio = pair.server.stats().bytes_sent as f64 / sent.len() as f64;
        println!("2 MiB, {name}: {time:?}, {ratio:.2} of the payload");
        assert!(pair.client.messages[0] == sent);
        misses.extend((time > ms(most_time) || ratio > most_ratio).then_some(name));
    }
    assert!(misses.is_empty(), "{misses:?}");
}

/// The most bytes that the server sends in any second, when it is offered nine tenths of 5,000 in bursts.
fn busiest_second(cap: Option<u32>) -> u64 {
    let mut pair = Pair::connected(1, internet().loss(0.05));
    let (peer, mut sent) = (pair.server.peer(), Vec::new());
    pair.server.link.limit_rate(peer, cap);
    for step in 0..20_000 {
        if step % 100 == 0 {
            pair.server.send(Ordered, &message(step, 2_150));
        }
        sent.push(pair.server.stats().bytes_sent);
        pair.run(STEP);
    }
    pair.settle();
    assert_eq!(pair.client.messages.len(), 200);
    let steps = (1_000 / STEP.as_millis()) as usize;
    sent.windows(steps + 1).map(|it| it[steps] - it[0]).max().unwrap()
}

#[test]
fn a_cap_on_the_rate_covers_resends() {
    assert!(busiest_second(None) > 6_000);
    assert!(busiest_second(Some(5_000)) <= 5_000);
}

#[test]
fn a_chunk_larger_than_the_cap_is_still_delivered() {
    let mut pair = Pair::connected(1, internet().loss(0.2));
    let peer = pair.server.peer();
    pair.server.link.limit_rate(peer, Some(1_000));
    pair.server.send(Ordered, &message(0, 20_000));
    pair.settle();
    assert_eq!(pair.client.messages, [message(0, 20_000)]);
}
