//! Replacing scripts in a running match, on the server and for its clients.

use std::time::Duration;

use fogline::net::*;
use fogline::script::*;
use fogline::testing::{Conditions, Network, SimulatedLink};
use fogline::*;

use super::realms::*;

const OLD: [(&str, &str); 2] = [
    ("common/event_modifiers/a.txt", "zeal = { morale = 1 }"),
    (
        "events/a.txt",
        "country_event = { id = bill is_triggered_only = yes major = yes option = { add_prestige = 1 } }",
    ),
];
/// The edited scripts. Their new names come first, so that every id would shift if names were numbered
/// afresh.
const NEW: [(&str, &str); 3] = [
    ("common/event_modifiers/a.txt", "awe = { morale = 9 } zeal = { morale = 3 }"),
    (
        "events/a.txt",
        "country_event = { id = dawn instant = yes immediate = { set_country_flag = early } fire_only_once = yes }
         country_event = { id = bill is_triggered_only = yes option = { add_prestige = 7 } }",
    ),
    ("decisions/a.txt", "country_decisions = { rejoice = { } }"),
];

#[test]
fn flags_effects_and_pending_events_survive_by_name() {
    let mut sim = sim(&OLD);
    sim.effect(
        "set_country_flag = old add_country_modifier = { name = zeal duration = 50 }
         country_event = { id = bill days = 5 }",
    );
    assert_eq!(sim.reload_from(&files(&OLD)), Ok(false));
    assert_eq!(sim.reload_from(&files(&NEW)), Ok(true));
    assert_eq!(sim.ruleset().scripts().unwrap().revision(), 0, "it waits for a step");
    sim.run_days(5);
    sim.assert("has_country_flag = old has_country_flag = early prestige == 7");
    assert_eq!(sim.world().explain(country(AAA), MORALE).value, 13.into());
    sim.check_caches().unwrap();
}

#[test]
fn what_an_edit_takes_away_comes_back_with_it() {
    let mut sim = sim(&OLD);
    sim.effect("add_country_modifier = { name = zeal duration = -1 } country_event = { id = bill days = 5 }");
    for (texts, morale) in [(&[][..], 10), (&OLD, 11)] {
        sim.reload_from(&files(texts)).unwrap();
        sim.tick();
        assert_eq!(sim.world().explain(country(AAA), MORALE).value, morale.into());
    }
    assert_eq!(sim.fired_in(9), [("bill".into(), 5)]);
}

#[test]
fn a_broken_edit_changes_nothing() {
    let (mut sim, mut untouched) = (sim(&OLD), sim(&OLD));
    for broken in [
        "country_event = { id = bill",
        "country_event = { id = bill option = { add_prestig = 1 } }",
    ] {
        let error = sim.reload_from(&files(&[NEW[0], ("events/a.txt", broken)])).unwrap_err();
        assert!(error.to_string().starts_with("events/a.txt:1:"), "{error}");
    }
    sim.run_days(3);
    untouched.run_days(3);
    assert_eq!(sim.hash(), untouched.hash());
}

#[test]
fn mistakes_that_were_there_before_do_not_block_an_edit() {
    let odd = |body| format!("country_event = {{ id = odd trigger = {{ {body} }} }}");
    let mut sim = game(&[("events/a.txt", &odd("no_such_test = yes"))]).build().unwrap();
    let moved = format!("country_event = {{ id = new }}\n{}", odd("no_such_test = yes"));
    assert_eq!(sim.reload_from(&files(&[("events/a.txt", &moved)])), Ok(true));
}

#[test]
fn the_log_replays_a_reload_without_the_files() {
    let mut played = sim(&OLD);
    played.run_days(2);
    played.reload_from(&files(&NEW)).unwrap();
    played.run_days(2);

    let mut replayed = sim(&OLD);
    replayed.run_days(2);
    played.log().iter().for_each(|it| _ = replayed.resubmit(it).unwrap());
    replayed.run_days(2);
    assert_eq!(replayed.hash(), played.hash());
    replayed.assert("has_country_flag = early");
}

#[test]
fn a_watcher_takes_a_saved_file_within_a_second_and_reports_a_broken_one_once() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = Files::default();
    files.add_folder(folder.path()).unwrap();
    let (mut sim, mut watcher) = (game(&[]).scripts(files).build().unwrap(), Watcher::default());
    let mut now = Duration::ZERO;
    let mut save = |text: &str, sim: &mut Sim| {
        std::fs::create_dir_all(folder.path().join("events")).unwrap();
        std::fs::write(folder.path().join("events/new.txt"), text).unwrap();
        let looks = (0..100).map(|_| {
            now += Duration::from_millis(10);
            watcher.update(sim, now)
        });
        looks.filter(|it| *it != Ok(false)).map(|it| it.is_ok()).collect::<Vec<_>>()
    };
    let event = "global_event = { id = e instant = yes }";
    assert_eq!(save(event, &mut sim), [true]);
    assert_eq!(save(&event[..20], &mut sim), [false]);
    assert_eq!(sim.fired_in(1).len(), 1);
    assert_eq!(save("", &mut sim), [true]);
    assert_eq!(sim.fired_in(1), []);
}

struct Fixture {
    network: Network,
    address: std::net::SocketAddr,
    server: Server,
    links: Vec<SimulatedLink>,
    clients: Vec<Client>,
}

impl Fixture {
    fn new(change: impl FnOnce(&mut ServerOptions)) -> Self {
        let (network, mut options) =
            (Network::new(1, Conditions::default().loss(0.1)), ServerOptions::default());
        options.open_seats = true;
        change(&mut options);
        let link = network.listen();
        let links = (0..4).map(|_| network.connect(&link)).collect();
        Self {
            address: link.local_address(),
            server: Server::new(sim(&OLD), link, options),
            network,
            links,
            clients: Vec::new(),
        }
    }

    fn join(&mut self, texts: &[(&str, &str)], faction: &str) {
        self.clients.push(Client::new(
            game(texts).ruleset().unwrap(),
            self.links.pop().unwrap(),
            faction,
        ));
        self.run(3);
    }

    fn run(&mut self, seconds: u32) {
        for _ in 0..seconds * 200 {
            self.network.advance(Duration::from_millis(5));
            self.server.update(self.network.now());
            self.clients.iter_mut().for_each(|it| _ = it.update(self.network.now()).unwrap());
        }
    }
}

#[test]
fn clients_and_later_joiners_receive_the_new_scripts() {
    let mut fixture = Fixture::new(|_| ());
    fixture.join(&OLD, "AAA");
    fixture.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    fixture.run(1);
    fixture.join(&OLD, "BBB");
    fixture.join(&NEW, "CCC");
    fixture.server.set_paused(true);
    fixture.run(2);
    for client in &fixture.clients {
        let view = client.view().unwrap();
        assert_eq!(view.to_json(), fixture.server.sim().view(view.faction()).to_json());
        assert_eq!(view.decisions()[0].title, "rejoice_title");
    }
    let decision = fixture.clients[2].view().unwrap().decisions()[0].name;
    assert_eq!(decision, fixture.server.sim().name("rejoice"));
}

#[test]
fn a_client_gives_up_a_reload_that_its_new_host_never_had() {
    let (mut fixture, [kept, copy]) =
        (Fixture::new(|_| ()), [(); 2].map(|_| tempfile::tempdir().unwrap()));
    fixture.server.keep_in(StateFolder::open(&kept).unwrap()).unwrap();
    fixture.join(&OLD, "AAA");
    for file in std::fs::read_dir(&kept).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    fixture.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    fixture.run(3);
    assert_eq!(fixture.clients[0].view().unwrap().decisions().len(), 1);

    let (mut folder, address) = (StateFolder::open(&copy).unwrap(), fixture.address);
    // Dropping the old server frees its address.
    fixture.server = Server::new(sim(&OLD), fixture.network.listen(), ServerOptions::default());
    let (resumed, link) = (folder.resume(game(&OLD)).unwrap(), fixture.network.listen_on(address));
    fixture.server = Server::new(resumed, link, ServerOptions::default());
    fixture.server.keep_in(folder).unwrap();
    fixture.server.set_paused(true);
    fixture.run(30);
    let view = fixture.clients[0].view().unwrap();
    assert_eq!(view.to_json(), fixture.server.sim().view(AAA).to_json());
    assert!(view.decisions().is_empty());
}

#[test]
fn a_major_event_stops_the_clock_until_it_is_answered_or_patience_ends() {
    let mut fixture = Fixture::new(|it| it.pause_for_major_events = Some(Duration::from_secs(10)));
    fixture.join(&OLD, "AAA");
    let ticks_in = |fixture: &mut Fixture, seconds| {
        let before = fixture.server.sim().now().tick().0;
        fixture.run(seconds);
        fixture.server.sim().now().tick().0 - before
    };
    let fire = |fixture: &mut Fixture| {
        fixture.server.sim_mut().world_mut().fire_event(country(AAA), "bill");
        fixture.run(1);
    };
    fire(&mut fixture);
    assert_eq!(ticks_in(&mut fixture, 3), 0);
    let number = fixture.clients[0].view().unwrap().open_events()[0].number;
    fixture.clients[0].submit(AnswerEvent { number, option: Some(0) }).unwrap();
    assert!(ticks_in(&mut fixture, 2) > 5);

    fire(&mut fixture);
    assert_eq!(ticks_in(&mut fixture, 8), 0);
    assert!(ticks_in(&mut fixture, 3) > 5);
}

#[test]
fn a_cache_keeps_the_match_s_names_so_that_they_are_not_sent_again() {
    let mut fixture = Fixture::new(|_| ());
    fixture.server.set_paused(true);
    fixture.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    fixture.run(1);
    fixture.join(&NEW, "AAA");
    let (cache, fresh) =
        (fixture.clients[0].cache().unwrap(), fixture.clients[0].traffic().join_bytes);
    // The server times the client out after this long a silence.
    fixture.clients.clear();
    fixture.run(40);
    fixture.clients.push(
        Client::new(game(&NEW).ruleset().unwrap(), fixture.links.pop().unwrap(), "AAA")
            .with_cache(&cache),
    );
    fixture.run(5);
    assert!(
        fixture.clients[0].traffic().join_bytes + 100 < fresh,
        "{:?} of {fresh}",
        fixture.clients[0].traffic()
    );
    assert_eq!(
        fixture.clients[0].view().unwrap().decisions()[0].name,
        fixture.server.sim().name("rejoice")
    );
}

#[test]
fn a_resumed_match_waits_for_its_players_and_admits_nobody_without_consent() {
    let (mut fixture, mut saved) = (Fixture::new(|_| ()), sim(&OLD));
    saved.set_player(AAA, true);
    saved.tick();
    let (link, mut options) = (fixture.network.listen(), ServerOptions::default());
    options.wait_for = 2;
    let [mut spy, own] = ["BBB", "AAA"]
        .map(|it| Client::new(game(&OLD).ruleset().unwrap(), fixture.network.connect(&link), it));
    fixture.server = Server::new(game(&OLD).load(&saved.save().unwrap()).unwrap(), link, options);
    let refusal = (0..2_000).find_map(|_| {
        fixture.network.advance(Duration::from_millis(5));
        fixture.server.update(fixture.network.now());
        spy.update(fixture.network.now()).err()
    });
    assert_eq!(
        (refusal, fixture.server.sim().now().tick()),
        (Some(JoinRefusal::Started.into()), Tick(1))
    );
    fixture.server.open_seat(AAA);
    fixture.clients.push(own);
    fixture.run(5);
    assert!(fixture.server.players().eq([AAA]) && fixture.server.sim().now().tick() > Tick(9));
}
