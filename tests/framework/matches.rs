//! Servers and clients on the simulated network.

use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Conditions, Network, SimulatedLink, Tap, Transcript};
use fogline::*;

use super::toy::*;
use super::unbound::Unbound;

const POLL: Duration = Duration::from_millis(5);
/// The first bytes of some messages from a server.
const DIFF: u8 = 2;
const CHECK: u8 = 8;

struct Table {
    network: Network,
    server: Server,
    sent: Transcript,
    /// Connections that nobody uses yet.
    links: Vec<SimulatedLink>,
    clients: Vec<Client>,
    outcomes: Vec<Outcome>,
    events: Vec<ServerEvent>,
}

fn options(change: impl FnOnce(&mut ServerOptions)) -> ServerOptions {
    let mut options = ServerOptions::default();
    (options.open_seats, options.keeps_log) = (true, true);
    change(&mut options);
    options
}

impl Table {
    fn new(game: SimBuilder, options: ServerOptions, network: Network) -> Self {
        let link = network.listen();
        let links = (0..12).map(|_| network.connect(&link)).collect();
        let (link, sent) = Tap::new(link);
        let server = Server::new(game.build().unwrap(), link, options);
        Self {
            network,
            server,
            sent,
            links,
            clients: Vec::new(),
            outcomes: Vec::new(),
            events: Vec::new(),
        }
    }

    fn calm(options: ServerOptions) -> Self {
        Self::new(game(), options, Network::new(1, Conditions::default().delay(POLL * 4)))
    }

    fn join_with(&mut self, game: SimBuilder, faction: &str) {
        self.clients.push(Client::new(game.ruleset().unwrap(), self.links.pop().unwrap(), faction));
    }

    fn join(&mut self, faction: &str) {
        self.join_with(game(), faction);
        self.run_until(|table| table.clients.last().unwrap().status() == ClientStatus::Playing);
    }

    fn poll(&mut self) {
        self.network.advance(POLL);
        self.events.extend_from_slice(self.server.update(self.network.now()));
        for client in &mut self.clients {
            self.outcomes.extend_from_slice(client.update(self.network.now()).unwrap_or_default());
        }
    }

    fn run(&mut self, seconds: u32) {
        (0..seconds * 200).for_each(|_| self.poll());
    }

    #[track_caller]
    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let deadline = self.network.now() + Duration::from_secs(90);
        while !is_done(self) {
            assert!(self.network.now() < deadline, "it never happened");
            self.poll();
        }
    }

    fn all_hold_their_views(&self) -> bool {
        let holds = |view: View| view.hash() == self.server.sim().view(view.faction()).hash();
        self.clients.iter().all(|client| client.view().is_some_and(holds))
    }

    fn error_of_last(&mut self) -> ClientError {
        self.run(2);
        self.clients.pop().unwrap().update(self.network.now()).unwrap_err()
    }

    /// Connects with no client, sends these messages, and returns the replies and whether the
    /// server hung up.
    fn send_raw(&mut self, messages: &[&[u8]], seconds: u32) -> (Vec<Vec<u8>>, bool) {
        let (mut link, mut replies, mut was_closed) =
            (self.links.pop().unwrap(), Vec::new(), false);
        for _ in 0..seconds * 200 {
            self.poll();
            while let Some(event) = link.receive(self.network.now()) {
                match event {
                    LinkEvent::Connected(peer) => {
                        messages
                            .iter()
                            .for_each(|it| link.send(peer, Delivery::Ordered, it).unwrap());
                    }
                    LinkEvent::Message(_, message) => replies.push(message),
                    _ => was_closed = true,
                }
            }
            link.flush(self.network.now());
        }
        (replies, was_closed)
    }
}

/// What a client of Blue's sends: its hello, and then a batch with one launch.
fn blue_s_messages() -> [Vec<u8>; 2] {
    let mut table = Table::calm(options(|_| ()));
    let (link, sent) = Tap::new(Unbound(table.links.pop().unwrap()));
    table.clients.push(Client::new(game().ruleset().unwrap(), link, "blue"));
    table.run(1);
    table.clients[0].submit(Launch).unwrap();
    table.run(1);
    let [hello, _verdict, batch] = sent.take().try_into().unwrap();
    [hello.1, batch.1]
}

#[test]
fn clients_converge_under_loss_and_reordering_and_one_joins_late() {
    for seed in 0..5 {
        let rough =
            Conditions::default().loss(0.2).duplication(0.1).delay(POLL * 10).jitter(POLL * 6);
        let network = Network::new(seed, rough.reordering(0.2, POLL * 20));
        let mut table = Table::new(game().forget(forget_after_five_days), options(|_| ()), network);
        let (mut ships, mut dice) = (Vec::new(), dice(seed));
        table.join("red");
        for poll in 0..4_000 {
            if poll % 20 == 0 {
                churn(table.server.sim_mut().world_mut(), &mut ships, &mut dice);
            }
            if poll % 100 == 0 {
                table.clients[0].submit(Launch).unwrap();
            }
            if poll == 2_000 {
                table.join_with(game(), "BLUE");
            }
            table.poll();
        }
        table.run_until(|table| table.outcomes.len() == 40 && table.all_hold_their_views());
        assert!(table.outcomes.iter().map(|outcome| outcome.sequence).eq(0..40));
        assert_eq!(table.server.sim().log().len(), 40);

        table.server.finish();
        table.run_until(|table| table.server.is_finished());
        assert!(table.clients.iter().all(|client| client.status() == ClientStatus::Finished));
    }
}

#[test]
fn a_last_diff_that_is_lost_still_arrives() {
    let mut table = Table::calm(options(|_| ()));
    table.server.set_paused(true);
    table.join("red");
    table.run(3);
    table.sent.take();
    table.network.set_conditions(Conditions::default().loss(1.0));
    launch(table.server.sim_mut(), RED, 1);
    table.run(1);
    assert!(!table.all_hold_their_views());
    table.network.set_conditions(Conditions::default());
    table.run(3);
    assert!(table.all_hold_their_views());
    assert_eq!(table.sent.take().iter().filter(|(_, message)| message[0] == DIFF).count(), 1);
}

#[test]
fn a_quiet_match_sends_only_checks_and_heartbeats_which_carry_the_date() {
    let mut table = Table::calm(options(|_| ()));
    table.join("red");
    table.sent.take();
    table.run(5);
    let sent = table.sent.take();
    let others = sent.iter().filter(|(_, message)| message.len() > 5);
    assert!(sent.len() == 50 && others.map(|(_, message)| message[0]).eq([CHECK]));
    assert!(table.server.sim().now().tick() - table.clients[0].view().unwrap().now().tick() <= 1);
}

#[test]
fn commands_are_answered_while_the_match_is_paused() {
    let mut table = Table::calm(options(|_| ()));
    table.join("red");
    table.server.set_paused(true);
    let paused_at = table.server.sim().now().tick();
    table.clients[0].submit(Launch).unwrap();
    table.run_until(|table| table.outcomes.len() == 1);
    let ship = only_ship(&table.clients[0].view().unwrap()).handle();
    assert_eq!([VEGA, SOL].map(|to| table.clients[0].submit(Jump { ship, to }).unwrap()), [1, 2]);
    table.run_until(|table| table.outcomes.len() == 3);
    assert!(table.outcomes[1].refusal.is_none());
    assert_eq!(table.outcomes[2].refusal.as_ref().unwrap().reason(), Some(&No::Fuel(4)));
    assert_eq!(table.server.sim().now().tick(), paused_at);
}

#[test]
fn the_order_of_registration_does_not_matter() {
    let mut table = Table::calm(options(|_| ()));
    let backward = Sim::builder()
        .command::<Jump>()
        .command::<Launch>()
        .component::<Beacon>()
        .component::<Heading>();
    table.join_with(backward.plugin(toy), "red");
    table.run(1);
    table.clients[0].submit(Launch).unwrap();
    table.run(1);
    assert_eq!(table.server.sim().log()[0].command(), Some(Launch::ID));
    assert!(table.all_hold_their_views());
}

#[test]
fn a_refused_client_is_told_why() {
    let mut table = Table::calm(options(|it| (it.open_seats, it.wait_for) = (false, 2)));
    table.join("red");
    let mut refusal = |game: SimBuilder, faction| {
        table.join_with(game, faction);
        table.error_of_last()
    };
    assert_eq!(
        refusal(game().content_hash("the map", b"a mod"), "blue"),
        JoinRefusal::Content(vec!["the map".into()]).into()
    );
    assert_eq!(
        refusal(game().known_to_all::<Ship>(Level::PUBLIC), "blue"),
        JoinRefusal::Rules(vec!["kind ship".into()]).into()
    );
    assert_eq!(refusal(game(), "purple"), JoinRefusal::NoSuchFaction.into());
    assert_eq!(refusal(game(), "red"), JoinRefusal::SeatTaken.into());
    assert_eq!(table.server.sim().now().tick(), Tick(0));
    table.join("blue");
    table.join_with(game(), "green");
    assert_eq!(table.error_of_last(), JoinRefusal::Started.into());
    assert_eq!(
        table.events,
        [ServerEvent::Joined(RED), ServerEvent::Joined(BLUE), ServerEvent::Started]
    );
}

#[test]
fn another_protocol_version_is_refused() {
    let [mut hello, _] = blue_s_messages();
    hello[1] += 1;
    let (replies, was_closed) = Table::calm(options(|_| ())).send_raw(&[&hello], 2);
    assert!(
        was_closed
            && replies.len() == 1
            && String::from_utf8_lossy(&replies[0]).contains("Version")
    );
}

#[test]
fn a_repeated_batch_runs_once() {
    let [hello, batch] = blue_s_messages();
    let mut table = Table::calm(options(|_| ()));
    let (_, was_closed) = table.send_raw(&[&hello, &batch, &batch], 2);
    assert_eq!((was_closed, table.server.sim().log().len()), (false, 1));
}

#[test]
fn a_peer_that_talks_nonsense_or_not_at_all_is_dismissed() {
    let [hello, batch] = blue_s_messages();
    let padded = [&hello[..], &[0]].concat();
    let scripts: [&[&[u8]]; 11] = [
        &[],
        &[&[]],
        &[&batch],
        &[&padded],
        &[&hello, &hello],
        &[&hello, &[9, 9]],
        &[&hello, &[1; 40]],
        // A verdict with no check, a short one, and turns of a repair that has not begun.
        &[&hello, &[2; 33]],
        &[&hello, &[2; 9]],
        &[&hello, &[4]],
        &[&hello, &[3], &[4, 0]],
    ];
    let mut table = Table::calm(options(|_| ()));
    table.join("red");
    for script in scripts {
        assert!(table.send_raw(script, if script.is_empty() { 12 } else { 2 }).1, "{script:?}");
    }
    assert!(table.server.sim().log().is_empty() && table.all_hold_their_views());
    assert!(table.server.players().eq([RED]));
}

#[test]
fn one_client_s_burst_is_spread_out_and_delays_nobody() {
    let mut table = Table::calm(options(|_| ()));
    table.join("red");
    table.join("blue");
    (0..1_000).for_each(|_| _ = table.clients[0].submit(Launch).unwrap());
    table.run(1);
    table.clients[1].submit(Launch).unwrap();
    let asked_at = table.server.sim().now().tick();
    table.run_until(|table| table.outcomes.len() == 1_001);
    let log = table.server.sim().log();
    assert!(log.iter().any(|it| it.issuer == Some(BLUE) && it.tick - asked_at <= 1));
    assert!(log.chunk_by(|a, b| a.step == b.step).all(|step| step.len() <= 33));
}

fn restless_game() -> SimBuilder {
    let fleet =
        |world: &mut World| (0..3_000_u64).for_each(|n| _ = world.spawn(n, "fleet", hull(RED)));
    let burn = |row: &mut Row<Ship>, hull: &mut Hull| hull.fuel = row.dice("fuel").bits() as u32;
    game().set_up(fleet).system(Rate::Daily, burn)
}

#[test]
fn a_client_is_kept_within_its_budget_and_gets_the_newest_values_in_the_end() {
    let mut table =
        Table::new(restless_game(), options(|_| ()), Network::new(1, Conditions::default()));
    table.join("red");
    table.run(1);
    for _ in 0..5 {
        let before = table.clients[0].traffic().link.bytes_received;
        table.run(1);
        let bytes = table.clients[0].traffic().link.bytes_received - before;
        assert!((4_400..=5_000).contains(&bytes), "{bytes}");
    }
    table.server.set_paused(true);
    table.run(5);
    assert!(table.all_hold_their_views());
}

#[test]
fn a_stalled_client_is_not_queued_for_and_its_seat_goes_back_to_the_ai() {
    let game = restless_game().ai(1, |_, orders| _ = orders.give(Launch));
    let mut table = Table::new(game, options(|_| ()), Network::new(1, Conditions::default()));
    table.join("red");
    table.clients.clear();
    table.sent.take();
    table.server.sim_mut().take_log();
    table.run(10);
    let red_plays =
        |table: &Table| table.server.sim().log().iter().any(|it| it.issuer == Some(RED));
    let sent: usize = table.sent.take().iter().map(|(_, message)| message.len()).sum();
    // A second's backlog, one burst, and heartbeats.
    assert!(sent < 5_000 + 2_500 + 1_000, "{sent}");
    assert!(!red_plays(&table));
    table.run_until(red_plays);
    assert_eq!(table.events.last(), Some(&ServerEvent::Left(RED)));
}

#[test]
fn by_default_a_server_keeps_no_log_and_a_seat_with_no_ai_gets_none() {
    let game = game().ai(1, |_, orders| _ = orders.give(Launch));
    let mut table = Table::new(
        game,
        options(|it| it.keeps_log = false),
        Network::new(1, Conditions::default()),
    );
    table.server.sim_mut().set_ai(RED, false);
    table.join("red");
    table.clients[0].leave();
    table.run(2);
    let sim = table.server.sim();
    assert_eq!(table.events.last(), Some(&ServerEvent::Left(RED)));
    assert_eq!([RED, BLUE].map(|it| sim.world().owned::<Ship>().by(it).len() > 0), [false, true]);
    assert!(sim.log().is_empty());
}

#[test]
fn a_client_that_leaves_frees_its_seat_for_the_next() {
    let mut table = Table::calm(options(|_| ()));
    table.join("red");
    table.clients[0].submit(Launch).unwrap();
    table.run(1);
    table.clients[0].leave();
    assert_eq!(table.error_of_last(), DisconnectReason::Closed.into());
    table.join("red");
    assert_eq!(table.clients[0].submit(Launch), Ok(1));
}
