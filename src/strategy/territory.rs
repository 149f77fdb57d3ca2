//! Provinces changing hands, and nations ending.

use serde::{Deserialize, Serialize};

use super::capital::{choose_capital, has_capital, move_capital, unmark_capital};
use super::espionage::update_spying_on_transfer;
use super::opinions::{CONQUEST_OPINION, add_opinion};
use super::relations::exists;
use super::standing::add_conquest_infamy;
use super::{Diplomacy, Holding, Nation, Objection, Offers, Province, ProvinceId, Unit};
use crate::{Command, Event, Faction, Issuer, View, World};

/// The source of the effects that `add_province_modifier` gives.
const UNTIL_CEDED: &str = "until_ceded";

/// A province has a new owner.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProvinceChangedHands {
    /// The province.
    pub province: ProvinceId,
    /// Its old owner.
    pub from: Option<Faction>,
    /// Its new owner.
    pub to: Option<Faction>,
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
        check_holds(view, self.province)
    }

    fn apply(&self, world: &mut World, _: &Issuer<'_>) {
        change_owner(world, self.province, Some(self.to));
    }
}

/// Refuses unless the view's faction owns and controls the province.
pub(super) fn check_holds(view: &View<'_>, province: ProvinceId) -> Result<(), Objection> {
    let own = Some(view.faction());
    let holding = view.get::<Holding>(province);
    Objection::NotYourProvince
        .unless(holding.is_some_and(|it| it.owner == own && it.controller == own))
}

/// Gives a province and its control to a nation, which may have been landless, or to nobody.
/// Sea and impassable provinces stay as they are.
pub(super) fn change_owner(world: &mut World, province: ProvinceId, to: Option<Faction>) {
    let Some(Holding { owner, flags, .. }) = world.get(province) else { return };
    if owner != to && flags & (Holding::SEA | Holding::IMPASSABLE) == 0 {
        transfer(world, province, to);
        owner.into_iter().for_each(|giver| handle_land_loss(world, giver));
    }
}

/// Gives a nation all the provinces of another, with no infamy.
pub(super) fn annex(world: &mut World, by: Faction, nation: Faction) {
    if by != nation {
        for province in search_map(world, |holding| holding.owner == Some(nation)) {
            transfer(world, province, Some(by));
        }
        handle_land_loss(world, nation);
    }
}

/// Gives control of an owned province to a nation that has land, at war with the owner or not.
pub(super) fn change_controller(world: &mut World, province: ProvinceId, to: Faction) {
    let owner = world.get::<Holding>(province).and_then(|holding| holding.owner);
    let Some(owner) = owner.filter(|_| exists(world, to)) else { return };
    world.get_mut::<Holding>(province).into_iter().for_each(|it| it.controller = Some(to));
    handle_land_loss(world, owner);
}

/// Gives each of two nations the provinces of the other that it controls.
pub(super) fn annex_occupied(world: &mut World, [a, b]: [Faction; 2]) {
    for (owner, occupier) in [(a, b), (b, a)] {
        for province in held_by(world, owner, occupier).collect::<Vec<_>>() {
            conquer(world, province, occupier);
        }
    }
    [a, b].into_iter().for_each(|nation| handle_land_loss(world, nation));
}

/// Gives each of two nations control of its provinces that the other controls.
pub(super) fn return_occupied(world: &mut World, [a, b]: [Faction; 2]) {
    for province in held_by(world, a, b).chain(held_by(world, b, a)).collect::<Vec<_>>() {
        liberate(world, province);
    }
}

/// The provinces of `owner` that `holder` controls. It misses any that `owner` gained in this step.
fn held_by(world: &World, owner: Faction, holder: Faction) -> impl Iterator<Item = ProvinceId> {
    world.settled().owned::<Province>().by(owner).filter_map(|id| id.public()).filter(move |&id| {
        let holding = world.get::<Holding>(id);
        holding.is_some_and(|it| it.owner == Some(owner) && it.controller == Some(holder))
    })
}

/// Every province that passes a test. It reads the whole map, so it misses nothing that changed
/// in this step, and is for rare occasions.
pub(super) fn search_map(world: &World, test: impl Fn(Holding) -> bool) -> Vec<ProvinceId> {
    world.search(|&holding| test(holding)).into_iter().filter_map(|id| id.public()).collect()
}

fn controller(world: &World, province: ProvinceId) -> Option<Faction> {
    world.get::<Holding>(province)?.controller
}

fn liberate(world: &mut World, province: ProvinceId) {
    world.get_mut::<Holding>(province).into_iter().for_each(|it| it.controller = it.owner);
}

fn conquer(world: &mut World, province: ProvinceId, by: Faction) {
    let loser = world.get::<Holding>(province).and_then(|holding| holding.owner);
    loser.into_iter().for_each(|loser| add_opinion(world, loser, (by, CONQUEST_OPINION)));
    transfer(world, province, Some(by));
    add_conquest_infamy(world, by, province);
}

/// Changes a province's owner. The caller must then call [`handle_land_loss`] for the old owner.
fn transfer(world: &mut World, province: ProvinceId, to: Option<Faction>) {
    let Some(holding) = world.get_mut::<Holding>(province) else { return };
    let from = std::mem::replace(&mut holding.owner, to);
    holding.controller = to;
    unmark_capital(world, province);
    world.remove_effects_from(province, UNTIL_CEDED);
    if let Some(founded) = to.filter(|&to| !exists(world, to)) {
        world.get_mut::<Diplomacy>(Nation::of(founded)).into_iter().for_each(|it| it.exists = true);
        move_capital(world, founded, province);
    }
    update_spying_on_transfer(world, province, from, to);
    world.emit(ProvinceChangedHands { province, from, to });
}

/// Dissolves a nation that controls none of its land, or else replaces a capital that it has lost.
fn handle_land_loss(world: &mut World, nation: Faction) {
    if has_capital(world, nation) && held_by(world, nation, nation).next().is_some() {
        return;
    }
    let provinces = search_map(world, |holding| holding.owner == Some(nation));
    if provinces.iter().all(|&province| controller(world, province) != Some(nation)) {
        dissolve(world, nation, &provinces);
    } else if !has_capital(world, nation) {
        choose_capital(world, nation, &provinces);
    }
}

/// Divides a nation among its occupiers, and sends its armies home.
fn dissolve(world: &mut World, nation: Faction, provinces: &[ProvinceId]) {
    for &province in provinces {
        controller(world, province).into_iter().for_each(|it| conquer(world, province, it));
    }
    for province in search_map(world, |holding| holding.controller == Some(nation)) {
        liberate(world, province);
    }
    choose_capital(world, nation, &[]);
    for army in world.settled().owned::<Unit>().by(nation).collect::<Vec<_>>() {
        world.despawn(army);
    }
    let former = world.get::<Diplomacy>(Nation::of(nation)).unwrap_or_default();
    world.insert(Nation::of(nation), (Diplomacy::default(), Offers::default()));
    for &other in former.allies.iter().chain(former.wars.keys()).chain(former.truces.keys()) {
        if let Some(theirs) = world.get_mut::<Diplomacy>(Nation::of(other)) {
            theirs.allies.remove(&nation);
            theirs.wars.remove(&nation);
            theirs.truces.remove(&nation);
        }
    }
}
