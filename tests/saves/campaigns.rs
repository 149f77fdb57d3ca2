//! A campaign that is saved and loaded is one record.

use std::path::Path;

use fogline::*;

use super::lively::*;
use super::records::*;

/// Plays and records some days, and adds the end of each to `days`, from which it first drops any later ones.
fn sit(mut sim: Sim, path: &Path, count: u32, days: &mut Vec<Day>) -> Vec<Save> {
    let (recorder, mut saves) = (Recorder::start(&mut sim, path).unwrap(), Vec::new());
    days.truncate(sim.now().tick().0 as usize);
    days.push(day_of(&sim));
    for _ in 0..count {
        sim.tick();
        days.push(day_of(&sim));
        saves.push(Save::from_bytes(&sim.save().unwrap().to_bytes().unwrap()).unwrap());
    }
    recorder.finish(&sim).unwrap();
    saves
}

fn load(save: &Save) -> Sim {
    lively(0).load(save).unwrap()
}

#[track_caller]
fn assert_whole(path: &Path, days: &[Day]) {
    let mut replay = open(lively(0), path);
    assert_eq!((replay.first_tick().0, replay.last_tick().0 as usize), (0, days.len() - 1));
    assert_shows(&mut replay, days, (0..days.len() as u32).rev());
    replay.verify().unwrap();
}

#[test]
fn the_record_follows_whichever_save_was_loaded_last() {
    let (path, mut days) = (new_path(), Vec::new());
    let first = sit(lively(3).build().unwrap(), &path, 30, &mut days);
    let second = sit(load(&first[29]), &path, 20, &mut days);
    assert_whole(&path, &days);

    let (mut retried, mut other_days) = (load(&first[9]), days.clone());
    retried.submit(RED, Launch).unwrap();
    sit(retried, &path, 15, &mut other_days);
    assert_ne!(other_days[25], days[25]);
    assert_whole(&path, &other_days);

    // The days that were left behind are still in the file.
    sit(load(&second[19]), &path, 5, &mut days);
    assert_eq!(days.len(), 56);
    assert_whole(&path, &days);
}

#[test]
fn a_record_under_a_new_name_starts_with_the_old_one_and_leaves_it_alone() {
    let ([old, new], mut days) = ([new_path(), new_path()], Vec::new());
    let saves = sit(lively(3).build().unwrap(), &old, 20, &mut days);
    let before = std::fs::read(&old).unwrap();
    sit(load(&saves[19]), &new, 10, &mut days);
    assert_whole(&new, &days);
    assert_eq!(std::fs::read(&old).unwrap(), before);
}

#[test]
fn a_save_does_not_go_on_with_another_match_s_record_though_the_seed_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut days) = (folder.path().join("a.record"), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 20, &mut days);
    sit(lively(3).build().unwrap(), &path, 20, &mut Vec::new());
    sit(load(&saves[9]), &path, 5, &mut days);
    assert_eq!(open(lively(0), &path).first_tick(), Tick(10));
}

#[test]
fn days_that_were_not_recorded_are_missing_and_not_taken_from_another_future() {
    let (path, mut days) = (new_path(), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 40, &mut days);
    let mut unrecorded = load(&saves[9]);
    unrecorded.submit(RED, Launch).unwrap();
    unrecorded.run_days(10);
    sit(load(&unrecorded.save().unwrap()), &path, 5, &mut days);
    let mut replay = open(lively(0), &path);
    assert_eq!(
        [10, 11, 19, 20, 99].map(|it| replay.nearest_tick(Tick(it)).0),
        [10, 10, 10, 20, 25]
    );
    assert_shows(&mut replay, &days, [25, 20, 10, 21]);
    assert_refused(replay.verify(), &["lacks some steps between 1.1.11 and 1.1.21"]);
}

#[test]
fn a_save_from_before_a_rollback_goes_on_from_the_days_that_it_had() {
    let (mut sim, path, mut days) =
        (lively(3).undo_log(30).build().unwrap(), new_path(), Vec::new());
    let recorder = Recorder::start(&mut sim, &path).unwrap();
    for _ in 0..20 {
        days.push(day_of(&sim));
        sim.tick();
    }
    let save = sim.save().unwrap();
    sim.submit_late(Tick(5), RED, Launch).unwrap();
    recorder.finish(&sim).unwrap();
    sit(load(&save), &path, 5, &mut days);
    assert_whole(&path, &days);
}

#[test]
fn days_under_earlier_rules_are_shown_and_the_later_ones_verified() {
    let (path, mut days) = (new_path(), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 20, &mut days);
    let patched = || lively(0).content_hash("the map", b"patched");
    let sim = patched().load(&saves[19]).unwrap();
    sit(sim, &path, 20, &mut days);
    let mut replay = open(patched(), &path);
    assert_shows(&mut replay, &days, [40, 5, 19, 20, 21]);
    assert_refused(replay.verify(), &["before 1.1.21 it was played with other rules"]);

    let broken = patched().system(Rate::Daily, |_: &mut Row<Ship>, hull: &mut Hull| hull.fuel /= 2);
    assert_refused(open(broken, &path).verify(), &["(tick 21)"]);
}

#[test]
fn a_record_that_a_crash_cut_off_goes_on_from_the_state_folder() {
    let (folder, path) = (tempfile::tempdir().unwrap(), new_path());
    let mut state = StateFolder::open(&folder).unwrap();
    let mut sim = state.resume(lively(3)).unwrap();
    let recorder = Recorder::start(&mut sim, &path).unwrap();
    sim.run_days(20);
    drop(recorder);
    sim.run_days(3);
    state.commit(&mut sim).unwrap();
    drop(state);
    let mut torn = std::fs::read(&path).unwrap();
    torn.extend([7; 30]);
    std::fs::write(&path, torn).unwrap();

    let mut sim = StateFolder::open(&folder).unwrap().resume(lively(0)).unwrap();
    let recorder = Recorder::start(&mut sim, &path).unwrap();
    sim.run_days(7);
    recorder.finish(&sim).unwrap();
    let mut replay = open(lively(0), &path);
    assert_eq!([0, 20, 22, 23].map(|it| replay.nearest_tick(Tick(it)).0), [0, 20, 20, 23]);
    assert_refused(replay.verify(), &["lacks some steps between 1.1.21 and 1.1.24"]);
    assert_eq!(replay.sim().hash(), after_days(3, 30).hash());
}

#[test]
fn a_record_outlasts_one_crash_after_another_between_two_autosaves() {
    let (folder, path) = (tempfile::tempdir().unwrap(), new_path());
    for _ in 0..3 {
        let mut state = StateFolder::open(&folder).unwrap();
        let mut sim = state.resume(lively(3)).unwrap();
        let _recorder = Recorder::start(&mut sim, &path).unwrap();
        sim.run_days(10);
        state.commit(&mut sim).unwrap();
    }
    let mut replay = open(lively(0), &path);
    replay.verify().unwrap();
    assert_eq!((replay.first_tick(), replay.sim().hash()), (Tick(0), after_days(3, 30).hash()));
}

#[test]
fn a_removed_record_is_found_in_a_later_one_and_a_damaged_one_is_not_replaced() {
    let (folder, mut days) = (tempfile::tempdir().unwrap(), Vec::new());
    let [first, second, third, fourth] =
        ["1", "2", "3", "4"].map(|it| folder.path().join(it).with_extension("record"));
    let saves = sit(lively(3).build().unwrap(), &first, 10, &mut days);
    sit(load(&saves[9]), &second, 10, &mut days);
    std::fs::remove_file(&first).unwrap();
    let later = sit(load(&saves[4]), &third, 10, &mut days);
    assert_whole(&third, &days);

    let mut damaged = std::fs::read(&third).unwrap();
    damaged[100] ^= 1;
    std::fs::write(&third, &damaged).unwrap();
    assert_refused(Recorder::start(&mut load(&later[9]), &third), &["3.record", "damaged"]);
    assert_eq!(std::fs::read(&third).unwrap(), damaged);
    sit(load(&later[9]), &fourth, 1, &mut days);
    assert_shows(&mut open(lively(0), &fourth), &days, [0, 5, 15, 16]);
}

#[test]
fn days_after_a_patch_to_compiled_rules_are_verified() {
    let (path, mut days) = (new_path(), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 20, &mut days);
    let with_leak = |parts| {
        lively(0).system(Rate::Daily, move |_: &mut Row<Ship>, hull: &mut Hull| hull.fuel /= parts)
    };
    sit(with_leak(2).load(&saves[19]).unwrap(), &path, 20, &mut days);
    let mut replay = open(with_leak(2), &path);
    let error = replay.verify().unwrap_err();
    assert!(
        matches!(error.problem(), SaveProblem::Diverged { tick, .. } if tick.0 < 20),
        "{error}"
    );
    // Only a step that was run has outcomes or events.
    let has_run = |tick| {
        replay.seek(Tick(tick)).unwrap();
        !replay.sim().events::<Refuel>().is_empty()
    };
    let ran = Vec::from_iter((10..=40).map(has_run));
    assert!(!ran[..10].contains(&true) && ran[11..].contains(&true));
}

#[test]
fn content_that_changed_while_nothing_recorded_is_no_divergence() {
    let (path, mut days) = (new_path(), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 10, &mut days);
    let patched = || lively(0).content_hash("the map", b"patched");
    let between = patched().load(&saves[9]).unwrap().save().unwrap();
    sit(patched().load(&between).unwrap(), &path, 10, &mut days);
    assert_refused(
        open(patched(), &path).verify(),
        &["before 1.1.11 it was played with other rules"],
    );
}

#[test]
fn a_change_between_loading_and_recording_is_not_verified() {
    let (path, mut days) = (new_path(), Vec::new());
    let saves = sit(lively(3).build().unwrap(), &path, 10, &mut days);
    let all_seeing = |world: &Settled, sight: &mut Sight| {
        world
            .values::<Hull>()
            .changes()
            .for_each(|it| _ = sight.of(it.id).grant(Level::ALLY, BLUE));
    };
    let mut sim = lively(0).sight(all_seeing).load(&saves[9]).unwrap();
    Recorder::start(&mut sim, &path).unwrap().finish(&sim).unwrap();
    assert_refused(open(lively(0), &path).verify(), &["changed as it was loaded on 1.1.11"]);
}
