//! Files of each stored format, which every later version must open. This game and its files are
//! frozen. A new format gets a new folder: `FOGLINE_WRITE_SAMPLES=DIR cargo test --test engine samples`.

use std::fs;
use std::path::Path;

use fogline::script::Files;
use fogline::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Kind)]
struct Realm;
#[derive(Kind)]
struct Scout;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Scout)]
#[know(seen, remember)]
struct Party {
    #[owner]
    owner: Faction,
    #[know(estimate = seen, exact = owner)]
    men: u32,
    #[know(owner)]
    pay: Decimal,
}

#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
struct Hides(Id<Scout>);

#[derive(Command, Clone, Debug, PartialEq)]
struct Muster {
    men: u32,
}

const UR: Faction = Faction::new(0);
const KISH: Faction = Faction::new(1);

impl Command for Muster {
    type Refusal = u8;

    fn check(&self, _: &View) -> Result<(), u8> {
        Ok(())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let scout = issuer.spawn(
            world,
            0_u64,
            Party { owner: UR, men: self.men, pay: "2.5".parse().unwrap() },
        );
        world.reveal(scout, KISH, Level::SEEN);
        world.schedule(world.now().in_days(10), Hides(scout));
    }
}

fn scripts(flag: &str) -> Files {
    let events = format!(
        "realm_event = {{ id = omen instant = yes fire_only_once = yes immediate = {{
            add_realm_modifier = {{ name = awe duration = 99 }} realm_event = {{ id = doom days = 50 }} }} }}
         realm_event = {{ id = doom is_triggered_only = yes option = {{ set_realm_flag = {flag} }} }}"
    );
    let mut files = Files::default();
    files.add_texts(
        "game",
        [("events/a.txt", &*events), ("common/event_modifiers/a.txt", "awe = { }")],
    );
    files
}

fn game() -> SimBuilder {
    let hide = |events: Events<Hides>, mut deferred: Deferred| {
        for &Hides(scout) in events.iter() {
            deferred.write(move |world| _ = world.reveal(scout, KISH, Level::UNKNOWN));
        }
    };
    let builder = Sim::builder()
        .seed(7)
        .factions(["UR", "KISH"])
        .faction_kind::<Realm>()
        .component::<Party>();
    builder
        .command::<Muster>()
        .on::<Hides, _>(hide)
        .script_scope::<Realm>("realm")
        .scripts(scripts("first"))
}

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

#[test]
fn samples_of_every_format_open_whole() {
    std::env::var_os("FOGLINE_WRITE_SAMPLES").iter().for_each(|path| write_samples(path.as_ref()));
    let formats =
        Vec::from_iter(fs::read_dir("saves/samples").unwrap().map(|it| it.unwrap().path()));
    assert!(!formats.is_empty());
    for format in formats {
        assert_whole(&Save::read(format.join("match.save")).unwrap());

        let mut replay = game().replay(Record::read(format.join("match.record")).unwrap()).unwrap();
        replay.seek(replay.last_tick()).unwrap();
        assert_whole(&replay.sim().save().unwrap());

        let copy = tempfile::tempdir().unwrap();
        for file in format.join("state").read_dir().unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
        assert_whole(&StateFolder::open(&copy).unwrap().resume(game()).unwrap().save().unwrap());
    }
}
