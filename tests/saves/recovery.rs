//! Resuming from a state folder after a crash, which here is dropping everything.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Conditions, Network};
use fogline::*;

use super::lively::*;

fn open(path: &Path) -> Result<(StateFolder, Sim), SaveError> {
    let mut folder = StateFolder::open(path)?.autosave_every(20);
    folder.resume(lively(5)).map(|sim| (folder, sim))
}

fn crash_after(days: u32) -> tempfile::TempDir {
    let path = tempfile::tempdir().unwrap();
    let (mut folder, mut sim) = open(path.path()).unwrap();
    for _ in 0..days {
        sim.tick();
        folder.commit(&mut sim).unwrap();
    }
    path
}

fn file(folder: &tempfile::TempDir, sort: &str, steps: u32) -> PathBuf {
    folder.path().join(format!("{sort}-{steps:012}.fog"))
}

fn edit_file(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn autosaves_rotate_and_the_journal_covers_the_rest() {
    let folder = crash_after(95);
    let mut names = Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().path()));
    names.sort();
    let expected =
        ["autosave", "journal"].map(|sort| [40, 60, 80].map(|it| file(&folder, sort, it)));
    assert_eq!(names[..6], *expected.as_flattened());

    let (held, sim) = open(folder.path()).unwrap();
    assert_same(&sim, &after_days(5, 95));
    assert_refused(open(folder.path()), &["another server"]);
    drop(held);
    assert_same(&open(folder.path()).unwrap().1, &sim);
}

#[test]
fn a_journal_torn_at_any_byte_loses_only_its_last_write() {
    let journal = fs::read(file(&crash_after(23), "journal", 20)).unwrap();
    let (template, mut ticks) = (crash_after(20), Vec::new());
    for length in 0..=journal.len() {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(file(&template, "autosave", 20), file(&folder, "autosave", 20)).unwrap();
        // Some systems leave zeros or rubbish where a write was cut off.
        let rubbish = [&[][..], &[0; 90], b"torn"][if length < 16 { 0 } else { length % 3 }];
        fs::write(file(&folder, "journal", 20), [&journal[..length], rubbish].concat()).unwrap();
        ticks.push(open(folder.path()).unwrap().1.now().tick().0);
    }
    assert!(ticks.is_sorted() && ticks.ends_with(&[22, 23]), "{ticks:?}");
    ticks.dedup();
    assert_eq!(ticks, [20, 21, 22, 23]);
}

#[test]
fn a_damaged_autosave_is_made_up_for_by_the_one_before() {
    let folder = crash_after(45);
    edit_file(&file(&folder, "autosave", 40), |bytes| bytes[300] ^= 1);
    assert_same(&open(folder.path()).unwrap().1, &after_days(5, 45));
}

#[test]
fn damage_that_would_lose_commands_is_an_error_and_changes_nothing() {
    let folder = crash_after(30);
    edit_file(&file(&folder, "journal", 20), |bytes| bytes[200] ^= 1);
    assert_refused(open(folder.path()), &["journal-000000000020", "damaged"]);
    for steps in [0, 20] {
        edit_file(&file(&folder, "autosave", steps), |bytes| bytes.truncate(99));
    }
    assert_refused(open(folder.path()), &["autosave-000000000020", "cut short"]);
    [0, 20]
        .into_iter()
        .for_each(|steps| fs::remove_file(file(&folder, "autosave", steps)).unwrap());
    assert_refused(open(folder.path()), &["no autosave"]);
}

#[test]
fn a_journal_is_never_played_in_a_game_that_has_changed() {
    let (folder, busier) = (crash_after(35), |_: &mut Row<Ship>, hull: &mut Hull| hull.crew += 1);
    let resume = |game| StateFolder::open(&folder).unwrap().resume(game);
    assert_refused(
        resume(lively(5).content_hash("the map", b"edited")),
        &["files have changed", "the map", "move the journal away"],
    );
    assert_refused(
        resume(lively(5).system(Rate::Daily, busier)),
        &["come out otherwise by 1.1.31"],
    );
    assert_same(&resume(lively(5)).unwrap(), &after_days(5, 35));
    assert_eq!(
        resume(lively(5).content_hash("the map", b"edited")).unwrap().now().tick(),
        Tick(35)
    );
}

#[test]
fn a_server_has_journalled_every_command_that_it_has_acknowledged() {
    let (path, mut acknowledged) = (tempfile::tempdir().unwrap(), 0);
    for life in 0..20 {
        let mut folder = StateFolder::open(&path).unwrap().autosave_every(4);
        let sim = folder.resume(game()).unwrap();
        assert!(sim.world().count::<Ship>() >= acknowledged, "in life {life}");
        acknowledged = sim.world().count::<Ship>();
        let (network, mut options) =
            (Network::new(life, Conditions::default()), ServerOptions::default());
        (options.wait_for, options.open_seats) = (1, true);
        let link = network.listen();
        let mut client = Client::new(game().ruleset().unwrap(), network.connect(&link), "red");
        let mut server = Server::new(sim, link, options);
        server.keep_in(folder).unwrap();
        for _ in 0..150 + life * 7 {
            network.advance(Duration::from_millis(5));
            _ = client.submit(Launch);
            server.update(network.now());
            acknowledged += client.update(network.now()).unwrap().len();
        }
    }
    assert!(acknowledged > 1_000, "{acknowledged}");
}
