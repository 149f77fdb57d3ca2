//! A save outlives the code and the content that it was made with.

use fogline::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lively::{Ship, Star, assert_refused};
use super::records::new_path;

/// Declares a component whose stored name is `hold`, or another that is given.
macro_rules! hold {
    ($(#[$whole:meta])* $name:ident $stored:literal { $($fields:tt)* }) => {
        #[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[component(Ship, name = $stored)]
        #[know(detected, remember)]
        $(#[$whole])*
        struct $name { $($fields)* }
    };
}
hold!(First "hold" { tons: u32, spoiled: bool });

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Star)]
#[know(public)]
struct Claim {
    #[owner]
    owner: Faction,
    next: PublicId<Star>,
    tolls: Keyed<Faction, Id<Star>>,
}

#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
struct Eclipse(PublicId<Star>);

fn galaxy(factions: &[&str], stars: &[&str]) -> SimBuilder {
    let builder =
        Sim::builder().factions(factions.to_vec()).scenario_entities::<Star>(stars.to_vec());
    builder.known_to_all::<Star>(Level::PUBLIC).component::<Claim>().kind::<Ship>()
}

fn bare() -> SimBuilder {
    galaxy(&["red", "blue"], &["Sol", "Vega"])
}

fn later() -> SimBuilder {
    bare().event::<Eclipse>()
}

/// Blue remembers a ship of 7 tons, which now has 8, and an eclipse is coming.
fn old_match(record: &std::path::Path) -> Sim {
    let game = later().seed(1).component::<First>();
    let mut sim = game.source(&source(&["/mods/ships"])).build().unwrap();
    let recorder = Recorder::start(&mut sim, record).unwrap();
    let ([red, blue], [sol, vega]) = ([0, 1].map(Faction::new), [0, 1].map(PublicId::new));
    let (world, mut tolls) = (sim.world_mut(), Keyed::default());
    tolls.insert(red, vega.into(), Level::PUBLIC);
    tolls.insert(blue, sol.into(), Level::OWNER);
    world.insert(sol, Claim { owner: blue, next: vega, tolls });
    world.schedule(Tick(1), Eclipse(vega));
    let ship = world.spawn(red, "test", First { tons: 7, spoiled: true });
    world.reveal(ship, blue, Level::SEEN);
    sim.step();
    sim.world_mut().reveal(ship, blue, Level::UNKNOWN);
    sim.world_mut().get_mut::<First>(ship).unwrap().tons = 8;
    sim.step();
    recorder.finish(&sim).unwrap();
    sim
}

fn old_save() -> Save {
    old_match(&new_path()).save().unwrap()
}

/// The old match's record, as a game shows its end.
fn shown_in(game: SimBuilder) -> Result<Replay, SaveError> {
    let path = new_path();
    old_match(&path);
    let mut replay = game.replay(Record::read(&path)?)?;
    replay.seek(Tick(0)).map(|()| replay)
}

fn source(mods: &[&str]) -> GameSource {
    let mut source = GameSource::default();
    source.mods = mods.iter().map(Into::into).collect();
    source
}

/// The ship's components, and those of Blue's memory of it.
#[track_caller]
fn ship_in(game: SimBuilder) -> [Value; 2] {
    ship_of(&game.load(&old_save()).unwrap())
}

fn ship_of(sim: &Sim) -> [Value; 2] {
    let only =
        |all: Value| all["entities"]["ship"].as_object().unwrap().values().next().unwrap().clone();
    let mut memory = only(sim.view(sim.faction("blue").unwrap()).to_json())["memory"].take();
    memory.as_object_mut().unwrap().retain(|key, _| key != "date" && key != "level");
    [only(sim.world().to_json()), memory]
}

#[test]
fn a_field_can_be_added_with_a_default_or_renamed() {
    fn nine() -> u32 {
        9
    }
    hold!(Added "hold" {
        spoiled: bool,
        #[serde(alias = "tons")] weight: u32,
        #[serde(default = "nine")] decks: u32,
        #[serde(default)] #[know(seen)] rats: u32,
    });
    assert_eq!(
        ship_in(later().component::<Added>()),
        [
            json!({ "hold": { "spoiled": true, "weight": 8, "decks": 9, "rats": 0 } }),
            json!({ "hold": { "spoiled": true, "weight": 7, "decks": 9 } }),
        ]
    );
    hold!(#[serde(default)] Whole "hold" {
        tons: u32, spoiled: bool, #[know(estimate = detected, exact = owner)] rats: u32,
    });
    let [now, then] = ship_in(later().component::<Whole>());
    assert_eq!((&now["hold"]["rats"], &then["hold"]["rats"]["low"]), (&json!(0), &json!(0)));
}

#[test]
fn a_migration_reads_an_earlier_version() {
    hold!(Second "hold" { kilos: u32 });
    #[derive(Deserialize)]
    struct Old {
        tons: u32,
    }
    let second = || {
        later().component::<Second>().migration(1, |old: Old| Second { kilos: old.tons * 1_000 })
    };
    assert_refused(second().load(&old_save()), &["a memory of `hold`", "migration"]);
    let whole = || second().migration(1, |old: Old| SecondView { kilos: old.tons * 1_000 });
    assert_eq!(ship_in(whole()), [8_000, 7_000].map(|it| json!({ "hold": { "kilos": it } })));

    let upgraded = whole().load(&old_save()).unwrap();
    assert_eq!(whole().load(&upgraded.save().unwrap()).unwrap().hash(), upgraded.hash());
    let downgraded = later().component::<First>().load(&upgraded.save().unwrap());
    assert_refused(downgraded, &["`hold` of ship", "it has version 2, the game has version 1"]);
}

#[test]
fn nothing_is_lost_or_made_up_without_a_word() {
    hold!(Less "hold" { tons: u32 });
    hold!(More "hold" { tons: u32, spoiled: bool, decks: u32 });
    let save = old_save();
    for (game, parts) in [
        (later().component::<Less>(), ["`hold` of ship", "no field `spoiled`"]),
        (later().component::<More>(), ["`hold` of ship", "missing field `decks`"]),
        (later(), ["ship component", "\"hold\", which is missing"]),
        (bare().component::<First>(), ["event", "\"eclipse\""]),
        (galaxy(&["red"], &["Sol", "Vega"]), ["faction", "\"blue\""]),
        (galaxy(&["red", "blue"], &["Sol"]), ["star", "\"Vega\""]),
        (
            later().content_hash("the map", b"other").source(&source(&["/mods/stars"])),
            ["mod", "ships"],
        ),
        (later().calendar(Calendar::starting(Date::new(9, 9, 9)).unwrap()), ["1.1.1", "9.9.9"]),
    ] {
        assert_refused(game.load(&save), &parts);
    }
    let moved =
        later().content_hash("the map", b"other").source(&source(&["/moved/ships", "/mods/stars"]));
    assert!(moved.component::<First>().load(&save).is_ok());
}

#[test]
fn a_component_can_be_renamed_or_retired() {
    hold!(Bay "bay" { tons: u32, spoiled: bool });
    let [now, then] =
        ship_in(later().component::<Bay>().renamed("hold", "store").renamed("store", "bay"));
    assert_eq!((&now["bay"]["tons"], &then["bay"]["tons"]), (&json!(8), &json!(7)));
    assert_eq!(ship_in(bare().retired("hold").retired("eclipse")), [json!({}), json!({})]);
}

#[test]
fn added_factions_entities_and_components_shift_nothing_and_start_as_set_up() {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(Star)]
    struct Heat(u32);
    let set_up = |world: &mut World| {
        for star in Vec::from_iter(world.all::<Star>()) {
            let claim = Claim {
                owner: Faction::new(0),
                next: star.public().unwrap(),
                tolls: Keyed::default(),
            };
            world.insert(star, (Heat(5), claim));
        }
        world.spawn(0_u64, "start", First::default());
    };
    let mut sim = galaxy(&["grey", "blue", "red"], &["Vega", "Rigel", "Sol"])
        .scenario_entities::<Ship>(["Ark"])
        .component::<First>()
        .component::<Heat>()
        .event::<Eclipse>()
        .set_up(set_up)
        .after_upgrade(|world| world.get_mut::<Heat>(PublicId::new(1)).unwrap().0 = 6)
        .load(&old_save())
        .unwrap();
    let (tolls, heat) = (json!({ "red": "Vega", "blue": "Sol" }), |it| json!({ "0": it }));
    assert_eq!(
        sim.world().to_json()["entities"]["star"],
        json!({
            "Sol": { "claim": { "owner": "blue", "next": "Vega", "tolls": tolls }, "heat": heat(5) },
            "Vega": { "heat": heat(5) },
            "Rigel": { "claim": { "owner": "grey", "next": "Rigel", "tolls": {} }, "heat": heat(6) },
        })
    );
    assert_eq!(sim.world().count::<Ship>(), 2, "the set-up's spawns are not made again");
    let blue = sim.view(sim.faction("blue").unwrap()).to_json();
    assert_eq!(blue["entities"]["ship"]["1"]["memory"]["hold"]["tons"], 7);
    sim.tick();
    assert!(sim.events::<Eclipse>() == [Eclipse(PublicId::new(0))]);
    sim.check_caches().unwrap();
}

#[test]
fn new_rules_of_sight_take_effect_on_loading() {
    let sim =
        later().component::<First>().known_to_all::<Ship>(Level::SEEN).load(&old_save()).unwrap();
    for faction in sim.ruleset().factions() {
        assert_eq!(sim.view(faction).to_json()["entities"]["ship"]["0"]["hold"]["tons"], 8);
    }
}

#[test]
fn a_record_passes_through_the_same_migrations_as_a_save() {
    hold!(Cargo "cargo" { kilos: u32, #[serde(default)] rats: u32 });
    #[derive(Deserialize)]
    struct Old {
        tons: u32,
    }
    let renumbered =
        || galaxy(&["grey", "blue", "red"], &["Vega", "Rigel", "Sol"]).event::<Eclipse>();
    let game = || {
        (renumbered().component::<Cargo>().renamed("hold", "cargo"))
            .migration(1, |old: Old| Cargo { kilos: old.tons * 1000, rats: 0 })
            .migration(1, |old: Old| CargoView { kilos: old.tons * 1000, rats: 0 })
            .after_upgrade(|world| {
                for ship in Vec::from_iter(world.all::<Ship>()) {
                    world.get_mut::<Cargo>(ship).unwrap().rats += 1;
                }
            })
    };
    let (replay, loaded) = (shown_in(game()).unwrap(), game().load(&old_save()).unwrap());
    let cargo = |kilos, rats| json!({ "cargo": { "kilos": kilos, "rats": rats } });
    assert_eq!(ship_of(replay.sim()), [cargo(8000, 1), cargo(7000, 0)]);
    assert_eq!(replay.sim().state_to_json(), loaded.state_to_json());
    assert_eq!(ship_of(&game().load(&replay.sim().save().unwrap()).unwrap()), ship_of(&loaded));
    assert_refused(
        shown_in(renumbered().component::<Cargo>()),
        &["component \"hold\", which is missing"],
    );
}
