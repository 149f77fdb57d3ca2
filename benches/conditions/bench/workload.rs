//! One condition of six clauses, and worlds of 10,000 realms to test it on.

use fogline::script::{Condition, Keywords};
use fogline::{Component, Decimal, Dice, Global, Kind, PublicId, Seed, Sim, Tick, field};
use serde::{Deserialize, Serialize};

pub const REALMS: u32 = 10_000;

/// The flag holds for 70%, the treasury for half of those, and the `OR` for 43% of the rest.
const SCRIPT: &str = "
    has_realm_flag = reformed
    treasury >= 500
    OR = { stability >= 3 NOT = { prestige >= -33 } }
";

#[derive(Kind)]
pub struct Realm;

/// One component, flag included, which is the layout that suits native code best.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Realm)]
pub struct Court {
    pub is_reformed: bool,
    pub treasury: Decimal,
    pub stability: i32,
    pub prestige: Decimal,
}

impl Court {
    fn draw(dice: &mut Dice) -> Self {
        Self {
            is_reformed: dice.chance(Decimal::percent(70)),
            treasury: dice.roll(0..=999).into(),
            stability: dice.roll(-3..=3),
            prestige: dice.roll(-100..=100).into(),
        }
    }

    /// The script, in Rust.
    #[inline]
    pub fn passes(&self) -> bool {
        self.is_reformed
            && self.treasury >= const { Decimal::from_int(500) }
            && (self.stability >= 3 || self.prestige < const { Decimal::from_int(-33) })
    }
}

pub struct Workload {
    pub sim: Sim,
    pub condition: Condition<Realm>,
    /// The same values as in the world, without an ECS in the way.
    pub courts: Vec<Court>,
}

fn keywords(words: &mut Keywords) {
    words.field("is_reformed", field!(Court.is_reformed));
    words.field("treasury", field!(Court.treasury));
    words.field("stability", field!(Court.stability));
    words.field("prestige", field!(Court.prestige));
}

impl Workload {
    pub fn new(seed: u64) -> Self {
        let mut dice = Seed::from(seed).dice(Tick(0), "courts", 0_u64);
        let courts: Vec<Court> = (0..REALMS).map(|_| Court::draw(&mut dice)).collect();
        let builder = Sim::builder()
            .scenario_entities::<Realm>((1..=REALMS).map(|number| number.to_string()))
            .component::<Court>()
            .script_scope::<Realm>("realm")
            .keywords(keywords);
        let mut sim = builder.seed(seed).threads(1).build().unwrap();
        for (realm, court) in realms().zip(&courts) {
            sim.world_mut().insert(realm, court.clone());
        }
        let flag = "every_realm = { limit = { is_reformed = yes } set_realm_flag = reformed }";
        sim.run_effect(Global::ID, flag).unwrap();
        Self { condition: sim.condition(SCRIPT).unwrap(), sim, courts }
    }
}

pub fn realms() -> impl Iterator<Item = PublicId<Realm>> {
    (0..REALMS).map(PublicId::new)
}
