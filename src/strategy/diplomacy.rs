//! War, peace and alliances.

use serde::{Deserialize, Serialize};

use super::modifiers::MOBILISATION;
use super::territory::annex_occupied;
use super::{Diplomacy, DiplomacyView, Nation, Objection, Offers, Treaty};
use crate::{Command, Effect, Event, Events, Faction, Issuer, Now, Query, View, World};

const DAYS_OF_MOBILISATION: u32 = 730;
const DAYS_TO_ACCEPT: u32 = 60;

/// One nation has attacked another.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarDeclared {
    /// Who declared it.
    pub attacker: Faction,
    /// On whom.
    pub defender: Faction,
}

/// The issuer's own diplomacy, if it can deal with `other` at all.
fn dealing_with(view: &View<'_>, other: Faction) -> Result<DiplomacyView, Objection> {
    Objection::Yourself.unless(other != view.faction())?;
    let existing = |nation| view.get::<Diplomacy>(Nation::of(nation)).filter(|it| it.exists);
    existing(other).and(existing(view.faction())).ok_or(Objection::Landless)
}

/// Objects unless the issuer is neither at war with `other` nor allied to it.
fn is_neutral(view: &View<'_>, other: Faction) -> Result<(), Objection> {
    let own = dealing_with(view, other)?;
    Objection::AtWar.unless(!own.wars.contains_key(&other))?;
    Objection::Allied.unless(!own.allies.contains(&other))
}

fn may_sign(view: &View<'_>, other: Faction, treaty: Treaty) -> Result<(), Objection> {
    match treaty {
        Treaty::Peace => {
            Objection::NotAtWar.unless(dealing_with(view, other)?.wars.contains_key(&other))
        }
        Treaty::Alliance => is_neutral(view, other),
    }
}

/// Changes how each of two nations stands with the other, which voids their proposals.
pub(super) fn relate(
    world: &mut World,
    [a, b]: [Faction; 2],
    change: impl Fn(&mut Diplomacy, Faction),
) {
    for (nation, other) in [(Nation::of(a), b), (Nation::of(b), a)] {
        world.get_mut::<Diplomacy>(nation).into_iter().for_each(|it| change(it, other));
        world.get_mut::<Offers>(nation).into_iter().for_each(|it| _ = it.from.remove(&other));
    }
}

pub(super) fn begin_war(world: &mut World, enemies: [Faction; 2]) {
    let (today, until) = (world.now().tick(), world.now().in_days(DAYS_OF_MOBILISATION));
    relate(world, enemies, |diplomacy, enemy| {
        diplomacy.allies.remove(&enemy);
        diplomacy.wars.entry(enemy).or_insert(today);
    });
    for nation in enemies.map(Nation::of) {
        _ = world.add_effect(nation, Effect::new(MOBILISATION).until(until));
    }
}

/// Attacks a nation. Its allies join it, unless they are the attacker's too.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclareWar {
    /// The nation to attack.
    pub on: Faction,
}

impl Command for DeclareWar {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        is_neutral(view, self.on)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let attacker = issuer.faction();
        let allies = |nation| world.get::<Diplomacy>(Nation::of(nation)).unwrap_or_default().allies;
        for defender in (&allies(self.on) - &allies(attacker)).into_iter().chain([self.on]) {
            begin_war(world, [attacker, defender]);
        }
        world.emit(WarDeclared { attacker, defender: self.on });
    }
}

/// Proposes a treaty, which the other nation has 60 days to [`Accept`].
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Propose {
    /// The other nation.
    pub to: Faction,
    /// The treaty.
    pub treaty: Treaty,
}

/// A timer: some proposal to this nation may have lapsed.
#[derive(Event, Serialize, Deserialize)]
pub(super) struct OfferLapses(Faction);

impl Command for Propose {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        may_sign(view, self.to, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let lapses = world.now().in_days(DAYS_TO_ACCEPT);
        let Some(offers) = world.get_mut::<Offers>(Nation::of(self.to)) else { return };
        let earlier = offers.from.insert(issuer.faction(), (self.treaty, lapses));
        if earlier.is_none_or(|(_, set_for)| set_for != lapses) {
            world.schedule(lapses, OfferLapses(self.to));
        }
    }
}

pub(super) fn lapse(
    timers: Events<'_, OfferLapses>,
    mut offers: Query<'_, &mut Offers>,
    now: Now<'_>,
) {
    for &OfferLapses(nation) in timers.iter() {
        if let Some(offers) = offers.get_mut(Nation::of(nation)) {
            offers.from.retain(|_, &mut (_, lapses)| lapses > now.tick());
        }
    }
}

/// Signs a treaty that another nation has proposed.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accept {
    /// The other nation.
    pub from: Faction,
    /// The treaty.
    pub treaty: Treaty,
}

impl Command for Accept {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let offers = view.get::<Offers>(Nation::of(view.faction()));
        let offered =
            offers.and_then(|offers| offers.from.get(&self.from).map(|&(treaty, _)| treaty));
        Objection::NoOffer.unless(offered == Some(self.treaty))?;
        may_sign(view, self.from, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let [a, b] = [issuer.faction(), self.from];
        match self.treaty {
            Treaty::Alliance => relate(world, [a, b], |it, ally| _ = it.allies.insert(ally)),
            Treaty::Peace => {
                relate(world, [a, b], |it, enemy| _ = it.wars.remove(&enemy));
                annex_occupied(world, a, b);
                annex_occupied(world, b, a);
            }
        }
    }
}

/// Ends an alliance.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct BreakAlliance {
    /// The ally.
    pub with: Faction,
}

impl Command for BreakAlliance {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::NotAllied.unless(dealing_with(view, self.with)?.allies.contains(&self.with))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        relate(world, [issuer.faction(), self.with], |it, ally| _ = it.allies.remove(&ally));
    }
}
