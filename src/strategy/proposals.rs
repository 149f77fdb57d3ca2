//! Proposing a treaty, and answering a proposal.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::diplomacy::{check_treaty, predict_relation};
use super::relations::{make_alliance, make_peace};
use super::{Nation, Objection, Offers, Treaty};
use crate::{Command, Component, Event, Events, Faction, Field, Issuer, Now, Prediction, Query};
use crate::{Tick, View, World};

/// The reason that a nation gives for declining a treaty.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Grounds {
    /// It gives none.
    Unstated,
    /// The war is too young to be given up.
    TooSoon,
    /// It expects to gain by fighting on.
    Hopeful,
    /// It has all the allies that it wants.
    EnoughAllies,
    /// It thinks too little of the proposer.
    Distrust,
}

/// A treaty that a nation has proposed.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The treaty.
    pub treaty: Treaty,
    /// When it can no longer be accepted.
    pub lapses: Tick,
    /// Why it was declined, if it was.
    pub declined: Option<Grounds>,
}

/// A nation's latest proposal to each other nation. One that has never proposed lacks this component.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Proposals {
    /// By the other nation. One goes as their relations change, or once it has lapsed and another is made.
    pub to: BTreeMap<Faction, Proposal>,
}

/// Proposes a treaty, which the other nation can [`Accept`] or [`Decline`].
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Propose {
    /// The other nation.
    pub to: Faction,
    /// The treaty.
    pub treaty: Treaty,
}

impl Propose {
    /// How long the other nation has to answer.
    pub const DAYS: u32 = 60;
}

/// A timer: some proposal to this nation may have lapsed.
#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct OfferLapses(Faction);

impl Command for Propose {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        check_treaty(view, self.to, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let (today, lapses) = (world.now().tick(), world.now().in_days(Self::DAYS));
        let Some(offers) = world.get_mut::<Offers>(Nation::of(self.to)) else { return };
        let earlier = offers.from.insert(issuer.faction(), (self.treaty, lapses));
        if earlier.is_none_or(|(_, set_for)| set_for != lapses) {
            world.schedule(lapses, OfferLapses(self.to));
        }
        let mut own = world.get::<Proposals>(Nation::of(issuer.faction())).unwrap_or_default();
        own.to.retain(|_, it| it.lapses > today);
        own.to.insert(self.to, Proposal { treaty: self.treaty, lapses, declined: None });
        world.insert(Nation::of(issuer.faction()), own);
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

fn offered(view: &View<'_>, from: Faction) -> Option<Treaty> {
    Some(view.get::<Offers>(Nation::of(view.faction()))?.from.get(&from)?.0)
}

fn predict_answer(prediction: &mut Prediction<'_>, from: Faction) {
    let own = Nation::of(prediction.view().faction());
    prediction.edit::<Offers>(own, |offers| _ = offers.from.remove(&from));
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
        Objection::NoOffer.unless(offered(view, self.from) == Some(self.treaty))?;
        check_treaty(view, self.from, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let between = [issuer.faction(), self.from];
        match self.treaty {
            Treaty::Alliance => make_alliance(world, between),
            Treaty::Peace => make_peace(world, between),
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        predict_answer(prediction, self.from);
        predict_relation(prediction, self.from, |it, other| match self.treaty {
            Treaty::Alliance => _ = it.allies.insert(other),
            Treaty::Peace => _ = it.wars.remove(&other),
        });
    }
}

/// Turns down what another nation has proposed, and tells it why.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decline {
    /// The other nation.
    pub from: Faction,
    /// The reason.
    pub grounds: Grounds,
}

impl Command for Decline {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::NoOffer.unless(offered(view, self.from).is_some())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let offers = world.get_mut::<Offers>(Nation::of(issuer.faction()));
        offers.into_iter().for_each(|it| _ = it.from.remove(&self.from));
        let theirs = world.get_mut::<Proposals>(Nation::of(self.from));
        if let Some(proposal) = theirs.and_then(|it| it.to.get_mut(&issuer.faction())) {
            proposal.declined = Some(self.grounds);
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        predict_answer(prediction, self.from);
    }
}
