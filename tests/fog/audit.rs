//! The leak check passes a sound game, and names leaks in a game's own code. Those that are planted in
//! the framework are tested beside it.

use std::sync::atomic::{AtomicU32, Ordering};

use fogline::testing::{AuditError, Leak, audit, corrupt_copy};
use fogline::*;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::toy::*;

const MARKER: &str = "MARKER-MARKER";

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
struct Papers {
    name: PerFaction<String>,
    #[know(owner)]
    orders: String,
    #[know(never)]
    plot: String,
    holds: Keyed<u8, String>,
}

/// Each ship's life depends only on its own dice.
fn sail(row: &mut Row<Ship>, (hull, radar): (&mut Hull, &mut Radar)) {
    let (id, mut dice) = (row.id(), row.dice("sail"));
    match dice.below(60) {
        0 => row.despawn(id),
        1..9 => _ = radar.0.insert(BLUE, dice.below(4) as u8),
        9..20 => hull.crew = dice.below(3_000) as u32,
        20..24 if hull.owner != BLUE => {
            let mut papers = Papers {
                orders: MARKER.into(),
                plot: MARKER.repeat(dice.below(3) as usize),
                ..Papers::default()
            };
            papers.name.insert(GREEN, MARKER.into());
            papers.name.insert(BLUE, "Blue's own word".into());
            papers.holds.insert(dice.below(3) as u8, MARKER.into(), Level::OWNER);
            row.write(move |world| _ = world.insert(id, papers));
        }
        _ => {}
    }
}

fn sound() -> SimBuilder {
    let play = |_: &View, orders: &mut Orders| _ = orders.give(Launch);
    game()
        .component::<Papers>()
        .system(Rate::Daily, sail)
        .forget(forget_after_five_days)
        .ai(4, play)
        .discloses("radar.0 -> sight radar -> ship.knowledge")
}

#[track_caller]
fn leak(fault: impl Fn(SimBuilder) -> SimBuilder) -> Leak {
    match audit("blue", 100, || fault(sound())) {
        Err(AuditError::Leak(leak)) => *leak,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_sound_game_passes_a_year_and_says_how_much_was_tried() {
    let found = audit("blue", 365, sound).unwrap();
    println!("{found}");
    assert!(found.inert_ticks == 365 && found.lasting_ticks > 200);
    assert!(found.values_varied > 365 && found.decoys == 365 && found.hidden_deaths > 100);
    assert!(found.messages > 365 && found.probes > 1_000);
    assert!(
        found.joins > 1
            && found.reconnections > 1
            && found.repairs > 0
            && found.rounds_cut_short == 0
    );
    let short = audit("blue", 12, sound).unwrap();
    assert!(short.reconnections > 0 && short.repairs > 0, "{short}");
}

#[test]
fn shared_sight_traded_maps_errors_and_derived_values_pass_too() {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(Ship)]
    #[know(detected, remember)]
    struct Echo(#[know(estimate = detected, error_percent = 40, exact = owner)] u32);
    #[derive(Clone)]
    struct Loudness(u32);
    impl Derived for Loudness {
        type From = Echo;

        fn derive(echo: &EchoView, now: Now) -> Self {
            Self(echo.0.middle() + now.tick().0)
        }
    }
    let sound_out = |row: &mut Row<Ship>, hull: &Hull| {
        let (id, echo) = (row.id(), Echo(hull.crew));
        row.write(move |world| _ = world.insert(id, echo));
    };
    let trade = |mut deferred: Deferred| {
        deferred.write(|world| {
            let level = Level::new((world.now().tick().0 / 20 % 2 * 2) as u8);
            world.share_sight(GREEN, BLUE, level);
            world.give_map::<Ship>(RED, GREEN, Level::SEEN);
            world.give_map::<Ship>(GREEN, BLUE, Level::DETECTED);
        });
    };
    let by_loudness = |ship: &Known<Ship>| {
        [Priority::Top, Priority::Low][ship.derived().map_or(0, |Loudness(it)| it as usize % 2)]
    };
    let game = || {
        sound()
            .component::<Echo>()
            .system(Rate::Daily, sound_out.named("sound_out"))
            .discloses("hull.crew -> system sound_out -> echo.0")
            .system(Rate::Days(20), trade)
            .priority(by_loudness)
    };
    assert!(audit("blue", 200, game).unwrap().values_varied > 200);
}

#[test]
fn it_cannot_pass_by_checking_nothing() {
    let open = || Sim::builder().factions(["blue"]).kind::<Ship>();
    assert!(matches!(audit("blue", 30, open), Err(AuditError::NothingVaried)));
    assert!(matches!(audit("blue", 0, sound), Err(AuditError::NothingVaried)));
    assert!(matches!(audit("grey", 30, sound), Err(AuditError::NoSuchFaction(_))));
}

#[test]
fn a_roll_keyed_by_a_place_in_a_list_is_caught() {
    let by_place = |world: &mut World| {
        for (place, ship) in (0_u64..).zip(Vec::from_iter(world.all::<Ship>())) {
            let heading = Heading(world.dice("turn", place).below(360) as u16);
            world
                .get::<Hull>(ship)
                .into_iter()
                .for_each(|_| _ = world.insert(ship, heading.clone()));
        }
    };
    let found = leak(|it| {
        it.system(Rate::Days(10), move |mut deferred: Deferred| deferred.write(by_place))
    });
    assert!(found.field == "heading.0" && found.message.contains("Diff"), "{found}");
}

#[test]
fn a_serial_number_from_one_counter_is_caught() {
    let number = |world: &mut World| {
        let serial = world.all::<Ship>().count() as u16;
        for ship in Vec::from_iter(world.settled().owned::<Ship>().by(BLUE)) {
            if world.get::<Heading>(ship).is_none() {
                world.insert(ship, Heading(serial));
            }
        }
    };
    let found =
        leak(|it| it.system(Rate::Daily, move |mut deferred: Deferred| deferred.write(number)));
    assert!(found.field == "heading.0" && found.entity.unwrap().starts_with("ship "));
}

#[test]
fn a_priority_or_a_refusal_that_peeks_at_the_world_is_caught() {
    fn peek(builder: SimBuilder, secret: &'static AtomicU32) -> SimBuilder {
        builder.sight(move |world, _| {
            let fuel = world.values::<Papers>().iter().map(|(_, it)| it.plot.len() as u32);
            secret.store(fuel.sum::<u32>() / MARKER.len() as u32, Ordering::Relaxed);
        })
    }
    let found = leak(|builder| {
        let secret: &'static AtomicU32 = Box::leak(Box::default());
        let hurry = |_: &Known<Ship>| {
            [Priority::Top, Priority::Low][secret.load(Ordering::Relaxed) as usize % 2]
        };
        // Commands soon stop, or their outcomes would go ahead of a diff and show the leak first.
        let launch = |view: &View, orders: &mut Orders| {
            if view.now().tick() < Tick(16) {
                orders.give(Launch);
            }
        };
        peek(builder, secret).priority(hurry).ai(4, launch)
    });
    assert!(found.message.contains("Diff"), "{found}");

    #[derive(Command, Clone, Debug, PartialEq)]
    struct Ask;
    impl Command for Ask {
        type Refusal = No;

        fn check(&self, view: &View) -> Result<(), No> {
            Err(No::Fuel(view.content::<&'static AtomicU32>().load(Ordering::Relaxed)))
        }

        fn apply(&self, _: &mut World, _: &Issuer) {}
    }
    let found = leak(|builder| {
        let secret: &'static AtomicU32 = Box::leak(Box::default());
        peek(builder, secret).content(secret).command::<Ask>()
    });
    assert_eq!(found.message, "the refusal of `ask`");
}

/// Values are packed at any bit, so every shift is searched.
fn holds(message: &[u8], wanted: &[u8]) -> bool {
    (0..8).any(|shift| {
        let next = message.iter().skip(1).chain([&0]);
        let shifted = Vec::from_iter(
            message
                .iter()
                .zip(next)
                .map(|(&low, &high)| (u16::from_le_bytes([low, high]) >> shift) as u8),
        );
        shifted.windows(wanted.len()).any(|it| it == wanted)
    })
}

#[test]
fn no_private_marker_and_no_seed_is_in_a_join_a_repair_a_cache_or_a_dump() {
    const SEED: u64 = 0x5eed_0fca_fe12_3457;
    let (mut table, mut all) = (Table::new(sound().seed(SEED), 0.0), Vec::new());
    table.run(10);
    let mut cache = None;
    for round in 0..3 {
        table.connect("blue", cache.as_deref());
        table.run(5);
        assert!(corrupt_copy(&mut table.clients[0], round));
        table.run(5);
        all.push(table.clients[0].view().unwrap().to_json().to_string().into_bytes());
        cache = Some(table.leave());
    }
    all.push(format!("{:?}", table.client_events).into_bytes());
    all.extend(table.sent[0].take().into_iter().map(|(_, message)| message));
    let is_anywhere = |wanted: &[u8]| all.iter().any(|message| holds(message, wanted));
    assert!(
        all.iter().skip(4).any(|it| holds(it, b"Blue's own word")),
        "the search finds what is there"
    );
    for secret in [MARKER.as_bytes(), &SEED.to_le_bytes()[..7], &SEED.to_be_bytes()] {
        assert!(!is_anywhere(secret));
    }
}
