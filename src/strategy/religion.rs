//! The faiths of nations and provinces. Scripts name them, and a difference breeds unrest.

use serde::{Deserialize, Serialize};

use super::{Nation, Province};
use crate::script::Name;
use crate::{Component, Decimal, Event, Faction, World};

/// What a province adds to its unrest while its faith is not its owner's.
const UNREST_OF_DISSENT: Decimal = Decimal::from_int(2);

/// What a province's people believe. Only a province that has a religion has this.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(public)]
#[non_exhaustive]
pub struct Faith {
    /// The religion.
    pub religion: Name,
}

/// A nation's official religion, if it has one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct StateFaith {
    /// The religion.
    pub religion: Option<Name>,
}

/// A nation has changed its religion. It is not sent for the religion that a nation's history sets.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Converted {
    /// The nation.
    pub nation: Faction,
    /// Its old religion.
    pub from: Option<Name>,
    /// Its new religion.
    pub to: Name,
}

pub(super) fn convert(world: &mut World, nation: Faction, to: Name) {
    let Some(faith) = world.get_mut::<StateFaith>(Nation::of(nation)) else { return };
    let from = faith.religion.replace(to);
    if from != Some(to) {
        world.emit(Converted { nation, from, to });
    }
}

/// The unrest that a province gains if its religion, `local`, differs from its owner's, `official`.
pub(super) fn dissent(local: Option<Name>, official: Option<Name>) -> Decimal {
    let differs = local.zip(official).is_some_and(|(local, official)| local != official);
    if differs { UNREST_OF_DISSENT } else { Decimal::ZERO }
}
