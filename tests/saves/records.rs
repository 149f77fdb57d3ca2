//! Recording a match, and playing it again.

use fogline::*;

use super::lively::*;

/// Records days 10 to 310, calling `meddle` before each, and returns each day's end as Blue knew it.
fn record(mut meddle: impl FnMut(&mut Sim)) -> (tempfile::TempPath, Vec<(StateHash, StateHash)>) {
    let (mut sim, path) = (
        lively(3).undo_log(30).build().unwrap(),
        tempfile::NamedTempFile::new().unwrap().into_temp_path(),
    );
    sim.run_days(10);
    sim.submit(BLUE, Launch).unwrap();
    let (mut recorder, mut hashes) = (Recorder::start(&mut sim, &path).unwrap(), Vec::new());
    while sim.now().tick() < Tick(310) {
        meddle(&mut sim);
        hashes.push((sim.hash(), sim.view(BLUE).hash()));
        sim.tick();
        sim.take_log();
        recorder.update().unwrap();
    }
    hashes.push((sim.hash(), sim.view(BLUE).hash()));
    recorder.finish(&sim).unwrap();
    (path, hashes)
}

#[test]
fn scrubbing_arrives_at_the_same_states_and_goes_back_by_checkpoints() {
    let (path, hashes) = record(|_| ());
    let mut replay = lively(0).replay(Record::read(&path).unwrap()).unwrap();
    for (tick, expected) in [(310, 300), (270, 5), (140, 3), (20, 11), (300, 35)] {
        let mut strides = 0;
        while replay.sim().now().tick() != Tick(tick) {
            replay.scrub(Tick(tick)).unwrap();
            strides += 1;
        }
        let (sim, wanted) = (replay.sim(), hashes[tick as usize - 10]);
        assert_eq!((strides, (sim.hash(), sim.view(BLUE).hash())), (expected, wanted));
    }
}

#[test]
fn a_replay_seeks_both_ways_on_any_thread_count_without_the_ai() {
    let (path, hashes) = record(|sim| {
        if sim.now().tick().0.is_multiple_of(7) {
            sim.submit(GREEN, Launch).unwrap();
            sim.step();
        }
    });
    for threads in [1, 2, 8] {
        let game = lively(0).threads(threads).ai(1, |_, _| panic!("the AI ran"));
        let mut replay = game.replay(Record::read(&path).unwrap()).unwrap();
        assert_eq!((replay.first_tick(), replay.last_tick()), (Tick(10), Tick(310)));
        for tick in [70, 71, 9_999, 35, 0, 200] {
            replay.seek(Tick(tick)).unwrap();
            let sim = replay.sim();
            assert_eq!(
                (sim.hash(), sim.view(BLUE).hash()),
                hashes[tick.clamp(10, 310) as usize - 10]
            );
        }
    }
}

#[test]
fn a_replay_that_differs_says_between_which_ticks() {
    for (on, expected) in
        [(100, ["tick 120", "agreed on tick 90"]), (305, ["tick 310", "agreed on tick 300"])]
    {
        let (path, _) = record(|sim| {
            if sim.now().tick() == Tick(on) {
                sim.world_mut().get_mut::<Beacon>(SOL).unwrap().secret = 1;
            }
        });
        assert_refused(
            lively(0).replay(Record::read(&path).unwrap()).unwrap().seek(Tick(999)),
            &expected,
        );
    }
}

#[test]
fn a_record_holds_what_rollbacks_left() {
    let (path, hashes) = record(|sim| match sim.now().tick() {
        Tick(10) => assert!(sim.rewind(Tick(9)).is_err()),
        Tick(now @ (61 | 95 | 290)) => _ = sim.submit_late(Tick(now - 20), RED, Launch).unwrap(),
        _ => {}
    });
    let mut replay = lively(0).replay(Record::read(&path).unwrap()).unwrap();
    replay.seek(Tick(310)).unwrap();
    assert_eq!(replay.sim().hash(), hashes[300].0);
}

#[test]
fn a_record_of_another_game_is_refused() {
    let (path, _) = record(|_| ());
    assert_refused(
        lively(0).content_hash("the map", b"modded").replay(Record::read(&path).unwrap()),
        &["files have changed"],
    );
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
    std::fs::write(&path, &whole[..start / 2]).unwrap();
    assert_refused(Record::read(&path), &["cut short"]);
}
