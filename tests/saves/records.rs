//! Recording a match, and showing and verifying it.

use fogline::*;
use serde_json::Value;

use super::lively::*;

/// The world and every view, and the state hash.
pub type Day = (Vec<Value>, StateHash);

pub fn day_of(sim: &Sim) -> Day {
    let views = sim.ruleset().factions().map(|it| sim.view(it).to_json());
    (views.chain([sim.state_to_json()]).collect(), sim.hash())
}

pub fn new_path() -> tempfile::TempPath {
    tempfile::NamedTempFile::new().unwrap().into_temp_path()
}

pub fn open(game: SimBuilder, path: &std::path::Path) -> Replay {
    game.replay(Record::read(path).unwrap()).unwrap()
}

/// Records days 10 to 310, calling `meddle` before each, and returns each day's end.
fn record(mut meddle: impl FnMut(&mut Sim)) -> (tempfile::TempPath, Vec<Day>) {
    let (mut sim, path) = (lively(3).undo_log(30).build().unwrap(), new_path());
    sim.run_days(10);
    sim.submit(BLUE, Launch).unwrap();
    let (mut recorder, mut days) = (Recorder::start(&mut sim, &path).unwrap(), Vec::new());
    while sim.now().tick() < Tick(310) {
        meddle(&mut sim);
        days.push(day_of(&sim));
        sim.tick();
        sim.take_log();
        recorder.update().unwrap();
    }
    days.push(day_of(&sim));
    recorder.finish(&sim).unwrap();
    (path, days)
}

fn with_paused_steps(sim: &mut Sim) {
    if sim.now().tick().0.is_multiple_of(7) {
        sim.submit(GREEN, Launch).unwrap();
        sim.step();
    }
}

#[track_caller]
pub fn assert_shows(replay: &mut Replay, days: &[Day], ticks: impl IntoIterator<Item = u32>) {
    let (first, last) = (replay.first_tick().0, replay.last_tick().0);
    for tick in ticks {
        replay.seek(Tick(tick)).unwrap();
        let (shown, wanted) =
            (day_of(replay.sim()), &days[(tick.clamp(first, last) - first) as usize]);
        assert_eq!(shown, *wanted, "on tick {tick}");
    }
}

#[test]
fn a_replay_seeks_both_ways_on_any_thread_count_without_the_ai() {
    let (path, days) = record(with_paused_steps);
    for threads in [1, 2, 8] {
        let mut replay = open(lively(0).threads(threads).ai(1, |_, _| panic!("the AI ran")), &path);
        assert_eq!((replay.first_tick(), replay.last_tick()), (Tick(10), Tick(310)));
        assert_shows(&mut replay, &days, [70, 71, 90, 9_999, 35, 0, 11, 200, 200, 199]);
        replay.scrub(Tick(300)).unwrap();
        assert_eq!(day_of(replay.sim()), days[290]);
        replay.verify().unwrap();
        assert_eq!(day_of(replay.sim()), days[300]);
    }
}

#[test]
fn a_seek_runs_at_most_thirty_ticks_and_has_the_last_one_s_events() {
    static RUNS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let runs = || RUNS.swap(0, std::sync::atomic::Ordering::Relaxed);
    let count = |_: Deferred| _ = RUNS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let mut refuels = Vec::new();
    let (path, _) = record(|sim| refuels.push(sim.events::<Refuel>().to_vec()));
    let mut replay = open(lively(0).system(Rate::Daily, count), &path);
    for (tick, ticks_run) in [(300, 1), (20, 1), (50, 30), (81, 1), (80, 1)] {
        replay.seek(Tick(tick)).unwrap();
        assert_eq!(runs(), ticks_run, "on the way to tick {tick}");
        assert!(replay.sim().events::<Refuel>() == refuels[tick as usize - 10]);
    }
}

/// Games whose types and content are the recorded one's, so that only running them tells the difference.
fn changed_rules() -> [SimBuilder; 3] {
    let leak = |_: &mut Row<Ship>, hull: &mut Hull| hull.fuel /= 2;
    let all_seeing = |world: &Settled, sight: &mut Sight| {
        for change in world.values::<Hull>().changes() {
            sight.of(change.id).grant(Level::ALLY, BLUE);
        }
    };
    let game = || lively_unchecked(0);
    [
        game().system(Rate::Daily, leak),
        game().sight(all_seeing),
        game().forget(|_: &Known<Ship>| true),
    ]
}

#[test]
fn other_rules_show_every_day_as_it_was_and_as_each_faction_knew_it() {
    let (path, days) = record(with_paused_steps);
    for game in changed_rules() {
        let mut replay = open(game, &path);
        assert_shows(&mut replay, &days, (10..=310).chain([150, 12, 300]));
        assert!(matches!(replay.unverified().unwrap().problem(), SaveProblem::Diverged { .. }));
        assert_refused(replay.verify(), &["differs from the match"]);
    }
}

#[test]
fn a_save_of_a_shown_day_is_that_day_until_the_match_goes_on_under_the_new_rules() {
    let (path, days) = record(|_| ());
    let game = || changed_rules().into_iter().nth(1).unwrap().content_hash("the map", b"modded");
    let mut replay = open(game(), &path);
    replay.seek(Tick(200)).unwrap();
    let loaded = game().load(&replay.sim().save().unwrap()).unwrap();
    let mut again = game().load(&loaded.snapshot().into_save().unwrap()).unwrap();
    assert_eq!([day_of(&loaded), day_of(&again)], [days[190].clone(), days[190].clone()]);
    assert!(again.check_caches().is_err());

    let recorder = Recorder::start(&mut again, &path).unwrap();
    again.step();
    assert_eq!(again.check_caches(), Ok(()));
    again.run_days(10);
    recorder.finish(&again).unwrap();
    open(game(), &path).verify().unwrap();
}

#[test]
fn other_content_is_shown_without_running_a_rule() {
    let (path, days) = record(|_| ());
    let game = lively(0)
        .content_hash("the map", b"modded")
        .system(Rate::Daily, |_: Deferred| panic!("it ran"));
    let mut replay = open(game, &path);
    assert!(replay.unverified().unwrap().to_string().contains("files have changed"));
    assert_shows(&mut replay, &days, [10, 11, 12, 310, 100]);
    assert_refused(replay.verify(), &["files have changed"]);
    let mut resumed = lively(0).load(&replay.sim().save().unwrap()).unwrap();
    assert_eq!(day_of(&resumed), days[300]);
    resumed.run_days(5);
}

#[test]
fn a_change_that_is_no_command_is_shown_and_verifying_names_its_tick() {
    for on in [100, 309] {
        let (path, days) = record(|sim| {
            if sim.now().tick() == Tick(on) {
                sim.world_mut().get_mut::<Beacon>(SOL).unwrap().secret = 1;
            }
        });
        let expected = [format!("(tick {})", on + 1), format!("agreed on tick {on}")];
        assert_refused(open(lively(0), &path).verify(), &[&expected[0], &expected[1]]);
        assert_shows(&mut open(lively(0), &path), &days, [on - 1, on, on + 1, 310]);
    }
}

#[test]
fn a_record_holds_what_rollbacks_left() {
    let (path, days) = record(|sim| match sim.now().tick() {
        Tick(10) => assert!(sim.rewind(Tick(9)).is_err()),
        Tick(now @ (61 | 95 | 290)) => _ = sim.submit_late(Tick(now - 20), RED, Launch).unwrap(),
        _ => {}
    });
    let mut replay = open(lively(0), &path);
    replay.verify().unwrap();
    assert_shows(&mut replay, &days, [310, 41, 61, 70, 95, 270, 290]);
    replay.seek(Tick(50)).unwrap();
    assert_ne!(day_of(replay.sim()), days[40]);
}

#[test]
fn a_record_ends_where_the_match_was_rewound_to() {
    for is_finished in [true, false] {
        let (mut sim, path) = (lively(3).undo_log(30).build().unwrap(), new_path());
        let recorder = Recorder::start(&mut sim, &path).unwrap();
        sim.run_days(40);
        sim.rewind(Tick(25)).unwrap();
        if is_finished {
            recorder.finish(&sim).unwrap()
        } else {
            drop(recorder)
        }
        let mut replay = open(lively(0), &path);
        replay.verify().unwrap();
        assert_eq!((replay.last_tick(), replay.sim().hash()), (Tick(25), sim.hash()));
    }
}

#[test]
fn two_recorders_of_one_match_each_have_their_own_days() {
    let (mut sim, paths) = (lively(3).build().unwrap(), [new_path(), new_path()]);
    let first = Recorder::start(&mut sim, &paths[0]).unwrap();
    sim.run_days(10);
    let second = Recorder::start(&mut sim, &paths[1]).unwrap();
    sim.run_days(10);
    first.finish(&sim).unwrap();
    sim.run_days(10);
    second.finish(&sim).unwrap();
    for (path, span) in paths.iter().zip([(0, 20), (10, 30)]) {
        let mut replay = open(lively(0), path);
        replay.verify().unwrap();
        assert_eq!((replay.first_tick().0, replay.last_tick().0), span);
    }
}

#[test]
fn a_record_that_is_cut_off_plays_as_far_as_it_was_synced() {
    let (mut sim, folder) = (lively(3).build().unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("record");
    let mut recorder = Recorder::start(&mut sim, &path).unwrap();
    let start = path.metadata().unwrap().len() as usize;
    for _ in 0..3 {
        sim.run_days(10);
        recorder.sync().unwrap();
    }
    recorder.finish(&sim).unwrap();
    let (whole, mut ends) = (std::fs::read(&path).unwrap(), Vec::new());
    for length in (start..whole.len()).step_by(7).chain([whole.len()]) {
        std::fs::write(&path, &whole[..length]).unwrap();
        let record = Record::read(&path).unwrap();
        assert_eq!(record.is_complete(), length == whole.len());
        let mut replay = lively(0).replay(record).unwrap();
        replay.seek(replay.last_tick()).unwrap();
        assert_eq!(replay.sim().hash(), after_days(3, replay.last_tick().0).hash());
        ends.push(replay.last_tick().0);
    }
    ends.dedup();
    assert_eq!(ends, [0, 10, 20, 30]);
    for length in (0..start).step_by(13) {
        std::fs::write(&path, &whole[..length]).unwrap();
        assert_refused(Record::read(&path), &["cut short"]);
    }
}
