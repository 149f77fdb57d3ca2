// The game of the samples, which is frozen. `.ci/upgrade` also builds it against 0.1.0.

use fogline::script::Files;
use fogline::*;
use serde::{Deserialize, Serialize};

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
pub struct Muster {
    pub men: u32,
}

pub const UR: Faction = Faction::new(0);
pub const KISH: Faction = Faction::new(1);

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

pub fn scripts(flag: &str) -> Files {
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

pub fn game() -> SimBuilder {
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

/// What `tools/upgrade-record --game` calls.
#[allow(dead_code)]
pub fn builder(_: &GameSource) -> Result<SimBuilder, GameError> {
    Ok(game())
}
