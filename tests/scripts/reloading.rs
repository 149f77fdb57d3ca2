//! Replacing scripts in a running match, on the server and for its clients.

use std::time::Duration;

use fogline::net::*;
use fogline::script::*;
use fogline::testing::{Conditions, Network, SimulatedLink};
use fogline::*;

use crate::realms::*;

const OLD: [(&str, &str); 2] = [
    ("common/event_modifiers/a.txt", "zeal = { morale = 1 }"),
    (
        "events/a.txt",
        "country_event = { id = bill is_triggered_only = yes major = yes option = { add_prestige = 1 } }",
    ),
];
/// Its new names come first, so that every id would shift if they were numbered afresh.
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

struct Table {
    network: Network,
    address: std::net::SocketAddr,
    server: Server,
    links: Vec<SimulatedLink>,
    clients: Vec<Client>,
}

impl Table {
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
    let mut table = Table::new(|_| ());
    table.join(&OLD, "AAA");
    table.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    table.run(1);
    table.join(&OLD, "BBB");
    table.join(&NEW, "CCC");
    table.server.set_paused(true);
    table.run(2);
    for client in &table.clients {
        let view = client.view().unwrap();
        assert_eq!(view.to_json(), table.server.sim().view(view.faction()).to_json());
        assert_eq!(view.decisions()[0].title, "rejoice_title");
    }
    let decision = table.clients[2].view().unwrap().decisions()[0].name;
    assert_eq!(decision, table.server.sim().name("rejoice"));
}

#[test]
fn a_client_gives_up_a_reload_that_its_new_host_never_had() {
    let (mut table, [kept, copy]) =
        (Table::new(|_| ()), [(); 2].map(|_| tempfile::tempdir().unwrap()));
    table.server.keep_in(StateFolder::open(&kept).unwrap()).unwrap();
    table.join(&OLD, "AAA");
    for file in std::fs::read_dir(&kept).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    table.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    table.run(3);
    assert_eq!(table.clients[0].view().unwrap().decisions().len(), 1);

    let (mut folder, address) = (StateFolder::open(&copy).unwrap(), table.address);
    // This frees the address.
    table.server = Server::new(sim(&OLD), table.network.listen(), ServerOptions::default());
    let (resumed, link) = (folder.resume(game(&OLD)).unwrap(), table.network.listen_on(address));
    table.server = Server::new(resumed, link, ServerOptions::default());
    table.server.keep_in(folder).unwrap();
    table.server.set_paused(true);
    table.run(30);
    let view = table.clients[0].view().unwrap();
    assert_eq!(view.to_json(), table.server.sim().view(AAA).to_json());
    assert!(view.decisions().is_empty());
}

#[test]
fn a_major_event_stops_the_clock_until_it_is_answered_or_patience_ends() {
    let mut table = Table::new(|it| it.pause_for_major_events = Some(Duration::from_secs(10)));
    table.join(&OLD, "AAA");
    let ticks_in = |table: &mut Table, seconds| {
        let before = table.server.sim().now().tick().0;
        table.run(seconds);
        table.server.sim().now().tick().0 - before
    };
    let fire = |table: &mut Table| {
        table.server.sim_mut().world_mut().fire_event(country(AAA), "bill");
        table.run(1);
    };
    fire(&mut table);
    assert_eq!(ticks_in(&mut table, 3), 0);
    let number = table.clients[0].view().unwrap().open_events()[0].number;
    table.clients[0].submit(AnswerEvent { number, option: Some(0) }).unwrap();
    assert!(ticks_in(&mut table, 2) > 5);

    fire(&mut table);
    assert_eq!(ticks_in(&mut table, 8), 0);
    assert!(ticks_in(&mut table, 3) > 5);
}

#[test]
fn a_cache_keeps_the_match_s_names_so_that_they_are_not_sent_again() {
    let mut table = Table::new(|_| ());
    table.server.set_paused(true);
    table.server.sim_mut().reload_from(&files(&NEW)).unwrap();
    table.run(1);
    table.join(&NEW, "AAA");
    let (cache, fresh) = (table.clients[0].cache().unwrap(), table.clients[0].traffic().join_bytes);
    // Silent for so long, it is timed out.
    table.clients.clear();
    table.run(40);
    table.clients.push(
        Client::new(game(&NEW).ruleset().unwrap(), table.links.pop().unwrap(), "AAA")
            .with_cache(&cache),
    );
    table.run(5);
    assert!(
        table.clients[0].traffic().join_bytes + 100 < fresh,
        "{:?} of {fresh}",
        table.clients[0].traffic()
    );
    assert_eq!(
        table.clients[0].view().unwrap().decisions()[0].name,
        table.server.sim().name("rejoice")
    );
}

#[test]
fn a_resumed_match_waits_for_its_players_and_admits_nobody_without_consent() {
    let (mut table, mut saved) = (Table::new(|_| ()), sim(&OLD));
    saved.set_player(AAA, true);
    saved.tick();
    let (link, mut options) = (table.network.listen(), ServerOptions::default());
    options.wait_for = 2;
    let [mut spy, own] = ["BBB", "AAA"]
        .map(|it| Client::new(game(&OLD).ruleset().unwrap(), table.network.connect(&link), it));
    table.server = Server::new(game(&OLD).load(&saved.save().unwrap()).unwrap(), link, options);
    let refusal = (0..2_000).find_map(|_| {
        table.network.advance(Duration::from_millis(5));
        table.server.update(table.network.now());
        spy.update(table.network.now()).err()
    });
    assert_eq!(
        (refusal, table.server.sim().now().tick()),
        (Some(JoinRefusal::Started.into()), Tick(1))
    );
    table.server.open_seat(AAA);
    table.clients.push(own);
    table.run(5);
    assert!(table.server.players().eq([AAA]) && table.server.sim().now().tick() > Tick(9));
}
