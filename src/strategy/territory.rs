//! Provinces changing hands, and nations ending.

use serde::{Deserialize, Serialize};

use super::modifiers::CAPITAL;
use super::{Diplomacy, Holding, Nation, Objection, Offers, Province, ProvinceId, Unit};
use crate::{Command, Effect, Event, Faction, Issuer, View, World};

/// A province has a new owner.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProvinceChangedHands {
    /// The province.
    pub province: ProvinceId,
    /// Its old owner.
    pub from: Option<Faction>,
    /// Its new one.
    pub to: Faction,
}

/// Gives a province away.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct CedeProvince {
    /// The province; the issuer must own and control it.
    pub province: ProvinceId,
    /// Its new owner.
    pub to: Faction,
}

impl Command for CedeProvince {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::Yourself.unless(self.to != view.faction())?;
        holds(view, self.province)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        change_owner(world, self.province, self.to);
        dissolve_if_beaten(world, issuer.faction());
    }
}

/// Objects unless the view's faction owns and controls the province.
pub(super) fn holds(view: &View<'_>, province: ProvinceId) -> Result<(), Objection> {
    let own = Some(view.faction());
    let holding = view.get::<Holding>(province);
    Objection::NotYourProvince
        .unless(holding.is_some_and(|it| it.owner == own && it.controller == own))
}

fn change_owner(world: &mut World, province: ProvinceId, to: Faction) {
    let Some(holding) = world.get_mut::<Holding>(province) else { return };
    let from = holding.owner.replace(to);
    (holding.controller, holding.flags) = (Some(to), holding.flags & !Holding::CAPITAL);
    world.remove_effect(province, &Effect::new(CAPITAL));
    world.get_mut::<Diplomacy>(Nation::of(to)).into_iter().for_each(|it| it.exists = true);
    world.emit(ProvinceChangedHands { province, from, to });
}

/// A nation's provinces and their controllers, less any that it has lost in this step.
fn provinces_of(world: &World, nation: Faction) -> Vec<(ProvinceId, Option<Faction>)> {
    let holdings =
        world.owned::<Province>().by(nation).filter_map(|id| id.public().zip(world.get(id)));
    let still_owned = holdings.filter(|(_, it): &(_, Holding)| it.owner == Some(nation));
    still_owned.map(|(id, holding)| (id, holding.controller)).collect()
}

/// Gives `occupier` each province of `owner` that it controls.
pub(super) fn annex_occupied(world: &mut World, owner: Faction, occupier: Faction) {
    for (province, controller) in provinces_of(world, owner) {
        if controller == Some(occupier) {
            change_owner(world, province, occupier);
        }
    }
}

/// A nation that controls none of its land is divided among its occupiers, and its armies go home.
pub(super) fn dissolve_if_beaten(world: &mut World, nation: Faction) {
    let provinces = provinces_of(world, nation);
    if provinces.iter().any(|&(_, controller)| controller == Some(nation)) {
        return;
    }
    for (province, controller) in provinces {
        controller.into_iter().for_each(|occupier| change_owner(world, province, occupier));
    }
    for army in world.owned::<Unit>().by(nation).collect::<Vec<_>>() {
        world.despawn(army);
    }
    let former = world.get::<Diplomacy>(Nation::of(nation)).unwrap_or_default();
    world.insert(Nation::of(nation), (Diplomacy::default(), Offers::default()));
    for &other in former.allies.iter().chain(former.wars.keys()) {
        if let Some(theirs) = world.get_mut::<Diplomacy>(Nation::of(other)) {
            theirs.allies.remove(&nation);
            theirs.wars.remove(&nation);
        }
        for (province, _) in
            provinces_of(world, other).into_iter().filter(|it| it.1 == Some(nation))
        {
            world.get_mut::<Holding>(province).into_iter().for_each(|it| it.controller = it.owner);
        }
    }
}
