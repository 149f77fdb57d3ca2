//! The starter game's kinds and components, and who may know what of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Component, Decimal, Faction, Field, Id, Kind, Modified, PublicId, Relation, Tick};

/// A piece of land or water. Dumps name it by its number in the scenario.
#[derive(Kind, Debug)]
pub struct Province;

/// The entity that stands for a faction. Dumps name it by its tag.
#[derive(Kind, Debug)]
pub struct Nation;

/// An army.
#[derive(Kind, Debug)]
pub struct Unit;

/// A province, by its index in [`Scenario::provinces`](super::Scenario::provinces).
pub type ProvinceId = PublicId<Province>;

impl Nation {
    /// The nation that stands for `faction`.
    pub const fn of(faction: Faction) -> PublicId<Self> {
        PublicId::new(faction.index() as u32)
    }
}

/// The faction that a nation stands for.
pub(super) fn faction(nation: PublicId<Nation>) -> Faction {
    Faction::new(nation.index() as u16)
}

impl Modified for Nation {
    type Slots = [i32; 512];
}

impl Modified for Province {
    type Slots = [i32; 128];
}

impl Modified for Unit {
    type Slots = [i32; 32];
}

/// What rules, routes and maps read most often of a province, in eight bytes.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(public, remember)]
#[non_exhaustive]
pub struct Holding {
    /// Whose it is.
    #[owner]
    pub owner: Option<Faction>,
    /// Who holds it: the owner, unless it is occupied.
    pub controller: Option<Faction>,
    /// The sum of its [`Economy`], rounded up and capped at 255.
    pub development: u8,
    /// The level of its fort, which lengthens sieges.
    #[know(seen)]
    pub fort: u8,
    /// An index into [`Scenario::terrains`](super::Scenario::terrains).
    pub terrain: u8,
    /// [`Holding::SEA`], [`Holding::IMPASSABLE`] and [`Holding::CAPITAL`].
    pub flags: u8,
}

impl Holding {
    /// The flag of water that armies can cross.
    pub const SEA: u8 = 1;
    /// The flag of a province that no army can enter.
    pub const IMPASSABLE: u8 = 2;
    /// The flag of its owner's capital.
    pub const CAPITAL: u8 = 4;
    /// The highest level of a fort that is not a building.
    pub const STRONGEST_FORT: u8 = 4;
}

/// What a province yields, before modifiers.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(seen, remember)]
#[non_exhaustive]
pub struct Economy {
    /// Its base tax.
    pub tax: Decimal,
    /// Its base production.
    pub production: Decimal,
    /// Its base manpower.
    pub manpower: Decimal,
}

impl Economy {
    pub(super) fn total(self) -> Decimal {
        self.tax + self.production + self.manpower
    }

    /// The value of [`Holding::development`] that goes with this.
    pub(super) fn development(self) -> u8 {
        self.total().ceil().clamp(0, 255) as u8
    }
}

/// The unrest that was stirred up in a province, and has yet to fade. Most provinces have none.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(seen)]
#[non_exhaustive]
pub struct Unrest {
    /// The unrest, from -50 to 50.
    pub stirred: Decimal,
}

impl Unrest {
    /// A province's whole unrest, given its `local_unrest` and its owner's `global_unrest`.
    pub fn total(stored: Option<&Self>, local: Decimal, global: Decimal) -> Decimal {
        stored.map_or(Decimal::ZERO, |it| it.stirred) + local + global
    }
}

/// A nation's money and manpower.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Treasury {
    /// Its money. While this is below zero, its soldiers desert.
    pub treasury: Decimal,
    /// What its provinces paid last month.
    pub income: Decimal,
    /// What its buildings cost last month.
    pub upkeep: Decimal,
    /// The men that it can recruit.
    pub manpower: u32,
    /// The cap that its manpower refills to, as of last month.
    pub most_manpower: u32,
}

/// A nation's relations with the others.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Diplomacy {
    /// Whether it owns any land.
    pub exists: bool,
    /// Its allies, which share sight and passage with it, and defend it.
    pub allies: BTreeSet<Faction>,
    /// Each enemy, and since when.
    pub wars: BTreeMap<Faction, Tick>,
    /// Each nation that it may not attack, and until when.
    pub truces: BTreeMap<Faction, Tick>,
}

/// What the world knows of a nation, and thinks of it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Standing {
    /// Its capital: one of its provinces, or while it has none, the capital that its history names.
    pub capital: Option<ProvinceId>,
    /// Its prestige, from -100 to 100. Victories raise it.
    pub prestige: Decimal,
    /// Its infamy, from 0 to 100. Conquests raise it.
    pub infamy: Decimal,
    /// Its `diplomatic_reputation` as the month began. Others cannot work that out for
    /// themselves, because the effects behind it may be secret.
    pub reputation: Decimal,
}

/// How a nation fares at home.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Domestic {
    /// Its stability, from -3 to 3.
    pub stability: i32,
    /// Its war exhaustion, from 0 to 20. It grows at war and fades in peace.
    pub war_exhaustion: Decimal,
}

impl Domestic {
    /// The highest stability. The lowest is as far below zero.
    pub const MOST_STABILITY: i32 = 3;
}

/// What one nation can propose to another.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Treaty {
    /// The war ends, and each keeps what it occupies of the other.
    Peace,
    /// Each sees what the other sees, and defends it.
    Alliance,
}

/// The proposals that a nation has yet to accept.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Offers {
    /// What each nation proposes, and when that lapses.
    pub from: BTreeMap<Faction, (Treaty, Tick)>,
}

/// The spies that a nation has abroad.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Spies {
    /// Each nation that it spies on, and when that ends.
    pub until: BTreeMap<Faction, Tick>,
}

/// What an army is doing.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Activity {
    /// Standing idle.
    Resting,
    /// Following its [`March`].
    Marching,
    /// Held in a battle.
    Fighting,
    /// Taking the province that it stands in.
    Besieging {
        /// When the province will fall.
        until: Tick,
    },
}

/// An army, as far as others can see it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Unit)]
#[know(seen, remember)]
#[non_exhaustive]
pub struct Army {
    /// Whose it is.
    #[owner]
    pub owner: Faction,
    /// Where it is.
    pub location: ProvinceId,
    /// Its size.
    #[know(estimate = seen, exact = ally)]
    pub men: u32,
    /// What it is doing.
    pub activity: Activity,
    /// Its will to fight, up to [`Army::FULL_MORALE`]. At 0 it flees, if it can.
    #[know(ally)]
    pub morale: u8,
}

impl Army {
    /// The morale of an army that is fresh.
    pub const FULL_MORALE: u8 = 100;

    /// The components of a new unit that stands at rest.
    pub fn raise(owner: Faction, location: ProvinceId, men: u32) -> (Self, March) {
        let (activity, morale) = (Activity::Resting, Self::FULL_MORALE);
        (Self { owner, location, men, activity, morale }, March::default())
    }
}

/// Where an army is going.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Unit)]
#[know(ally)]
#[non_exhaustive]
pub struct March {
    /// The provinces ahead of it, nearest first.
    pub route: Vec<ProvinceId>,
    /// When it will reach the first of them.
    pub arrives: Tick,
}

/// The relation from an army to the province that it is in.
#[derive(Debug)]
pub struct Location;

impl Relation for Location {
    type Via = Army;
    type To = Province;

    fn targets(army: &Army) -> impl IntoIterator<Item = Id<Province>> {
        [army.location.into()]
    }
}
