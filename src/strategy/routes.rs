//! Where an army may go, and the quickest way there. It reads only what is public, so a route
//! never bends around a secret.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::{Diplomacy, Holding, Map, Nation, ProvinceId};
use crate::{Faction, Tick, View};

/// One nation's rights of passage.
pub(super) struct Passage<'a> {
    pub nation: Faction,
    pub allies: &'a BTreeSet<Faction>,
    pub wars: &'a BTreeMap<Faction, Tick>,
}

impl Passage<'_> {
    /// Armies may enter free land and sea, and what their nation, its allies or its enemies hold.
    /// One that a peace has stranded may also cross the country that it is in, to get out.
    pub fn allows(
        &self,
        from_controller: Option<Faction>,
        controller: Option<Faction>,
        flags: u8,
    ) -> bool {
        let is_open = |holder: Faction| {
            holder == self.nation
                || self.allies.contains(&holder)
                || self.wars.contains_key(&holder)
        };
        flags & Holding::IMPASSABLE == 0
            && (controller.is_none_or(is_open) || controller == from_controller)
    }
}

/// The borders that a view's faction may cross.
pub(super) struct Crossings<'a> {
    view: View<'a>,
    pub map: &'a Map,
    diplomacy: Option<super::DiplomacyView>,
}

impl<'a> Crossings<'a> {
    pub fn new(view: &View<'a>) -> Self {
        Self {
            view: *view,
            map: view.content(),
            diplomacy: view.get::<Diplomacy>(Nation::of(view.faction())),
        }
    }

    /// The neighbours that an army in `from` may enter, and the days that each takes.
    pub fn from(&self, from: ProvinceId) -> impl Iterator<Item = (ProvinceId, u32)> {
        let here = self.view.get::<Holding>(from).and_then(|holding| holding.controller);
        self.map.borders(from).iter().copied().filter(move |&(to, _)| {
            self.diplomacy.as_ref().zip(self.view.get::<Holding>(to)).is_some_and(|(own, there)| {
                let passage =
                    Passage { nation: self.view.faction(), allies: &own.allies, wars: &own.wars };
                passage.allows(here, there.controller, there.flags)
            })
        })
    }

    /// A* to the first province that `is_goal` accepts, looking at no more than `limit` others.
    /// `fewest_days` must never overstate what is left.
    pub fn search(
        &self,
        start: ProvinceId,
        limit: usize,
        is_goal: impl Fn(ProvinceId) -> bool,
        fewest_days: impl Fn(ProvinceId) -> u32,
    ) -> Option<Route> {
        let mut best = BTreeMap::from([(start, (0, start))]);
        let mut open = BinaryHeap::from([Reverse((0, 0, start))]);
        while let Some(Reverse((_, days, here))) = open.pop().filter(|_| best.len() <= limit) {
            if days > best[&here].0 {
                continue;
            }
            if is_goal(here) {
                let back = std::iter::successors(Some(here), |step| Some(best[step].1));
                let mut provinces: Vec<_> = back.take_while(|&step| step != start).collect();
                provinces.reverse();
                return Some(Route { provinces, days });
            }
            for (next, crossing) in self.from(here) {
                let days = days.saturating_add(crossing);
                if best.get(&next).is_none_or(|&(known, _)| days < known) {
                    best.insert(next, (days, here));
                    open.push(Reverse((days.saturating_add(fewest_days(next)), days, next)));
                }
            }
        }
        None
    }
}

/// A way from one province to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// Each province to be entered, the destination last.
    pub provinces: Vec<ProvinceId>,
    /// How long it takes at ordinary speed.
    pub days: u32,
}

impl Route {
    /// The quickest way for an army of the view's faction, if there is one.
    pub fn find(view: &View<'_>, from: ProvinceId, to: ProvinceId) -> Option<Self> {
        let crossings = Crossings::new(view);
        view.entity(from).and(view.entity(to))?;
        crossings.search(
            from,
            usize::MAX,
            |here| here == to,
            |here| crossings.map.fewest_days(here, to),
        )
    }
}
