//! Files of each stored format, which every later version must open. They are frozen.
//! A new format gets a new folder: `FOGLINE_WRITE_SAMPLES=DIR cargo test --test engine samples`.

use std::fs;
use std::path::Path;

use fogline::*;
use serde_json::json;

use super::lively::assert_refused;
use super::sample_game::*;

fn write_samples(path: &Path) {
    let mut folder = StateFolder::open(path.join("state")).unwrap();
    let mut sim = folder.resume(game()).unwrap();
    let recorder = Recorder::start(&mut sim, path.join("match.record")).unwrap();
    sim.submit(UR, Muster { men: 100 }).unwrap();
    sim.run_days(35);
    sim.reload_from(&scripts("edited")).unwrap();
    sim.submit(UR, Muster { men: 200 }).unwrap();
    sim.run_days(5);
    sim.save().unwrap().write(path.join("match.save")).unwrap();
    recorder.finish(&sim).unwrap();
    folder.commit(&mut sim).unwrap();
    fs::remove_file(path.join("state/lock")).unwrap();
}

#[track_caller]
fn assert_whole(save: &Save) {
    let mut sim = game().load(save).unwrap();
    let ships = |sim: &Sim, faction| sim.view(faction).to_json()["entities"]["scout"].take();
    assert_eq!(ships(&sim, UR)["1"]["party"], json!({ "owner": "UR", "men": 200, "pay": 2.5 }));
    let seen = ships(&sim, KISH);
    assert_eq!(
        (&seen["0"]["memory"]["date"], &seen["1"]["knowledge"]["level"]),
        (&json!("1.1.10"), &json!("seen"))
    );
    assert_eq!((sim.now().tick(), sim.submit(UR, Muster { men: 1 })), (Tick(40), Ok(2)));
    sim.run_days(11);
    assert_eq!(ships(&sim, KISH)["1"]["knowledge"]["level"], "unknown");
    let realm = sim.view(UR).to_json()["entities"]["realm"]["UR"].to_string();
    assert!(realm.contains("realm_flag/edited") && realm.contains("awe"), "{realm}");
}

fn copy_of(folder: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    copy
}

/// Checks a folder's record and state folder, and returns the record's replay.
#[track_caller]
fn assert_record_and_folder_whole(samples: &Path) -> Replay {
    let mut replay = game().replay(Record::read(samples.join("match.record")).unwrap()).unwrap();
    replay.seek(replay.last_tick()).unwrap();
    assert_whole(&replay.sim().save().unwrap());
    let copy = copy_of(&samples.join("state"));
    assert_whole(&StateFolder::open(&copy).unwrap().resume(game()).unwrap().save().unwrap());
    replay
}

#[test]
fn samples_of_every_format_open_whole() {
    std::env::var_os("FOGLINE_WRITE_SAMPLES").iter().for_each(|path| write_samples(path.as_ref()));
    let [first, second] = ["format-1", "format-2"].map(|it| Path::new("saves/samples").join(it));
    assert_eq!(fs::read_dir("saves/samples").unwrap().count(), 2);
    for format in [&first, &second] {
        assert_whole(&Save::read(format.join("match.save")).unwrap());
    }
    assert_record_and_folder_whole(&second);

    // `.ci/upgrade` converts the first format's samples afresh, and names the result. The dumps are 0.1.0's own.
    let upgraded = std::env::var_os("FOGLINE_UPGRADED").map_or(first.join("upgraded"), Into::into);
    let mut converted = assert_record_and_folder_whole(&upgraded);
    let dumps = fs::read_to_string(upgraded.join("dumps.jsonl")).unwrap();
    assert_eq!(dumps.lines().count(), 41);
    for (tick, dump) in (0..).zip(dumps.lines()) {
        converted.seek(Tick(tick)).unwrap();
        let sim = converted.sim();
        let shown =
            json!([sim.world().to_json(), sim.view(UR).to_json(), sim.view(KISH).to_json()]);
        assert_eq!(shown, dump.parse::<serde_json::Value>().unwrap());
    }
    assert!(converted.unverified().unwrap().to_string().contains("converted"));
}

#[test]
fn a_record_or_an_unplayed_journal_of_the_first_format_names_the_tool_and_is_left_alone() {
    let (first, advice) = (Path::new("saves/samples/format-1"), ["tools/upgrade-record OLD NEW"]);
    assert_refused(Record::read(first.join("match.record")), &advice);
    let copy = copy_of(&first.join("state"));
    assert_refused(StateFolder::open(&copy), &advice);
    let journal = |folder: &Path| fs::read(folder.join("journal-000000000000.fog")).unwrap();
    assert_eq!(journal(copy.path()), journal(&first.join("state")));
}
