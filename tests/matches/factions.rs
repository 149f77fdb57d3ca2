//! Factions that come and go, and rules that end the match.

use fogline::net::*;
use fogline::*;

use super::growing_game::*;

use super::ledger_game::*;

fn views(sim: &Sim) -> Vec<serde_json::Value> {
    sim.ruleset().factions().map(|it| sim.view(it).to_json()).collect()
}

#[test]
fn a_new_faction_has_a_view_and_an_ai_and_others_learn_only_its_name() {
    let mut sim = growing().build().unwrap();
    decree(&mut sim, rebellion());
    sim.run_days(10);
    assert_eq!((sim.faction("rebels"), books(&sim, REBELS).ai_turns), (Some(REBELS), 5));
    assert_eq!(sim.view(REBELS).all::<House>().count(), 1);
    assert_eq!(sim.view(BLUE).faction_name(REBELS), "Rebels");
    assert!(!sim.view(BLUE).to_json().to_string().contains("A NEW SECRET"));
}

#[test]
fn a_bad_name_or_one_faction_too_many_is_refused() {
    let mut sim = game().build().unwrap();
    let world = sim.world_mut();
    assert_eq!(world.create_faction("RED"), Err(FactionError::NameTaken("RED".into())));
    for name in ["", "a\nb", &"x".repeat(65)] {
        assert_eq!(world.create_faction(name), Err(FactionError::InvalidName), "{name:?}");
    }
    let mut full =
        Sim::builder().factions((1..Faction::LIMIT).map(|it| format!("f{it}"))).build().unwrap();
    assert!(full.world_mut().create_faction(&"x".repeat(64)).is_ok());
    assert_eq!(full.world_mut().create_faction("more"), Err(FactionError::TooMany));
}

#[test]
fn new_factions_pass_through_saves_and_forks_beyond_a_word_of_bits() {
    let mut sim = growing().build().unwrap();
    for index in 0..70 {
        decree(&mut sim, Decree::Found(format!("band {index}")));
        sim.tick();
    }
    decree(&mut sim, Decree::Eliminate(BLUE));
    let mut all = [reloaded(&sim, growing()), sim.fork(), sim];
    for sim in &mut all {
        decree(sim, rebellion());
        sim.run_days(4);
    }
    assert_eq!(all[0].ruleset().faction_status(BLUE), FactionStatus::Eliminated);
    assert!(all.iter().all(|it| it.hash() == all[2].hash() && views(it) == views(&all[2])));
}

#[test]
fn a_rollback_takes_a_faction_away_and_brings_it_back() {
    let play = |is_late: bool| {
        let mut sim = growing().undo_log(20).build().unwrap();
        sim.run_days(2);
        if !is_late {
            sim.submit(BLUE, Note(1)).unwrap();
        }
        sim.run_days(3);
        decree(&mut sim, rebellion());
        sim.run_days(5);
        if is_late {
            sim.submit_late(Tick(2), BLUE, Note(1)).unwrap();
        }
        sim
    };
    let (mut late, prompt) = (play(true), play(false));
    assert_eq!((late.hash(), views(&late)), (prompt.hash(), views(&prompt)));

    late.rewind(Tick(3)).unwrap();
    assert_eq!((late.faction("Rebels"), late.ruleset().factions().len()), (None, 4));
    decree(&mut late, Decree::Found("Others".into()));
    assert_eq!(late.faction("Others"), Some(REBELS));
    assert_eq!(late.view(REBELS).all::<House>().count(), 1);
}

#[test]
fn a_record_shows_each_days_factions_and_the_result() {
    let folder = tempfile::tempdir().unwrap();
    let (mut sim, path) = (growing().set("houses", 2).build().unwrap(), folder.path().join("a"));
    let (recorder, mut days) = (Recorder::start(&mut sim, &path).unwrap(), Vec::new());
    for tick in 0..=12 {
        match tick {
            3 => decree(&mut sim, rebellion()),
            6 => decree(&mut sim, Decree::Eliminate(GOLD)),
            12 => decree(&mut sim, Decree::Win),
            _ => {}
        }
        days.push((views(&sim), sim.result().cloned()));
        sim.tick();
    }
    recorder.finish(&sim).unwrap();
    growing().replay(Record::read(&path).unwrap()).unwrap().verify().unwrap();
    for game in [growing(), growing().content_hash("rules", b"other")] {
        let mut replay = game.replay(Record::read(&path).unwrap()).unwrap();
        for tick in [12, 1, 4, 5, 7, 2, 11] {
            replay.seek(Tick(tick)).unwrap();
            let shown = (views(replay.sim()), replay.sim().result().cloned());
            assert_eq!(shown, days[tick as usize], "tick {tick}");
        }
    }
}

#[test]
fn a_player_takes_a_new_seat_by_name_and_replicas_follow() {
    for lockstep in [false, true] {
        let mut harness = hosted(growing().build().unwrap(), |it| it.lockstep = lockstep);
        harness.ask(Role::Player(RED), |it| it.replicating(growing));
        harness.guests[0].submit(rebellion()).unwrap();
        harness.run_until(|it| it.guests[0].ruleset().faction("Rebels").is_some());
        assert_eq!(harness.guests[0].count(|it| *it == ClientEvent::FactionsChanged), 1);

        let link = harness.network.connect_to(harness.address);
        let address = link.local_address();
        harness.add(
            Client::new(growing().ruleset().unwrap(), link, "rebels").replicating(growing),
            address,
        );
        harness.run_until(|it| it.guests[1].is_playing());
        assert_eq!(harness.guests[1].role(), Role::Player(REBELS));
        harness.play(2.0);
        harness.settle();
        harness.finish();
        harness.guests[1].assert_exactly_once(harness.sim());
        for (guest, seat) in harness.guests.iter().zip([RED, REBELS]) {
            assert_eq!(guest.view().unwrap().to_json(), harness.sim().view(seat).to_json());
            assert_eq!(guest.traffic().repairs, 0);
        }
    }
}

#[test]
fn a_mirror_learns_of_a_faction_before_it_is_sent_one() {
    let mut sim = growing().build().unwrap();
    let (mut replicator, mut mirror) = (Replicator::new(&sim), Mirror::new(sim.ruleset(), RED));
    let feed = replicator.add(&sim, RED);
    mirror.apply(replicator.catch_up(feed, &sim).unwrap()).unwrap();
    decree(&mut sim, rebellion());
    let house = sim.world().owned::<House>().by(REBELS).next().unwrap();
    sim.world_mut().insert(house, Books { owner: RED, ..books(&game().build().unwrap(), BLUE) });
    sim.step();
    replicator.note_step(&sim);
    mirror.apply(replicator.catch_up(feed, &sim).unwrap()).unwrap();
    assert_eq!(mirror.view().faction_name(REBELS), "Rebels");
    assert_eq!(mirror.view().to_json(), sim.view(RED).to_json());
}

#[test]
fn an_eliminated_faction_gives_no_commands_and_a_reserved_one_is_the_ais() {
    let mut sim = growing().build().unwrap();
    decree(&mut sim, Decree::Eliminate(BLUE));
    decree(&mut sim, Decree::Reserve(GREEN));
    sim.submit(BLUE, Note(0)).unwrap();
    sim.step();
    assert_eq!(
        sim.outcomes()[0].refusal.as_ref().unwrap().reason(),
        Some(&MatchRefusal::Eliminated)
    );
    sim.run_days(10);
    assert_eq!([BLUE, GREEN].map(|it| books(&sim, it).ai_turns), [0, 5]);

    let mut harness = hosted(sim, |_| ());
    assert_eq!(harness.claim(GREEN, 1), Err(JoinRefusal::NotPlayable));
    let gold = harness.claim(GOLD, 2).unwrap();
    harness.server().sim_mut().submit(RED, Decree::Reserve(GOLD)).unwrap();
    harness.run_until(|it| it.guests[gold].error.is_some());
    assert_eq!(harness.server().players().count(), 0);
}

#[test]
fn a_result_stops_the_match_and_reaches_every_member() {
    let mut harness = hosted(growing().build().unwrap(), |_| ());
    let blue = harness.claim(BLUE, 1).unwrap();
    harness.claim(RED, 2).unwrap();
    harness.run(1.0);
    harness.guests[blue].submit(Decree::Win).unwrap();
    harness.run_until(|it| it.guests.iter().all(|it| it.status() == ClientStatus::Finished));
    let result = harness.sim().result().unwrap().clone();
    assert_eq!((&result.winners[..], &result.reason[..]), (&[BLUE][..], "decree"));
    assert!(harness.events.contains(&ServerEvent::Ended(result.clone())));
    for guest in &harness.guests {
        assert_eq!(guest.count(|it| *it == ClientEvent::Ended(result.clone())), 1);
        assert_eq!(guest.view().unwrap().result(), Some(&result));
    }

    let mut sim = reloaded(harness.sim(), growing());
    sim.submit(RED, Decree::Win).unwrap();
    sim.tick();
    assert_eq!(sim.outcomes()[0].refusal.as_ref().unwrap().reason(), Some(&MatchRefusal::Over));
    assert_eq!((sim.result(), sim.now().tick()), (Some(&result), result.tick));
}

#[test]
fn a_long_reason_is_cut_at_a_character() {
    let mut sim = game().build().unwrap();
    sim.world_mut().end_match([], &"€".repeat(100));
    sim.step();
    assert_eq!(sim.result().unwrap().reason, "€".repeat(85));
}

#[test]
fn the_audit_finds_a_secret_that_decides_a_factions_name() {
    fn christen(now: Now, houses: Query<&Books>, mut deferred: Deferred) {
        let luck: u32 = houses.iter().map(|it| it.1.luck).sum();
        let name = format!("band {} {luck}", now.tick().0);
        deferred.write(move |world| _ = world.create_faction(&name));
    }
    let fill = |world: &mut World| {
        let sim = game().build().unwrap();
        [RED, BLUE].into_iter().for_each(|it| _ = world.spawn(it, "house", books(&sim, it)));
    };
    let leaky = || {
        Sim::builder()
            .factions(NAMES)
            .component::<Books>()
            .set_up(fill)
            .system(Rate::Days(5), christen)
    };
    let error = testing::audit("red", 20, leaky).unwrap_err().to_string();
    let line = "books.luck -> system christen -> match_status.new_factions";
    assert!(error.contains(line), "{error}");
    testing::audit("red", 20, || leaky().discloses(line)).unwrap();
}

#[test]
fn the_checks_stop_with_the_match_and_outlast_the_audited_faction() {
    let changes: [fn(&mut World); 3] = [
        |world| world.end_match([], "time"),
        |world| world.set_faction_status(RED, FactionStatus::Eliminated),
        |world| world.set_faction_status(RED, FactionStatus::NotPlayable),
    ];
    // The audit's client comes back on the twelfth tick.
    let cases = [(5, [5, 20, 4]), (12, [11; 3])]
        .into_iter()
        .flat_map(|(day, ticks)| changes.into_iter().zip(ticks).map(move |it| (day, it)));
    for (day, (change, ticks)) in cases {
        let fill = |world: &mut World| {
            _ = world.spawn(BLUE, "house", books(&game().build().unwrap(), BLUE))
        };
        let rule = move |mut deferred: Deferred| deferred.write(change);
        let game = || {
            Sim::builder()
                .factions(NAMES)
                .component::<Books>()
                .set_up(fill)
                .system(Rate::Days(day), rule)
        };
        assert_eq!(testing::audit("red", 20, game).unwrap().inert_ticks, ticks);
        testing::check_determinism(20, game).unwrap();
    }
}
