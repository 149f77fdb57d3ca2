//! Where an army may go, and the quickest way there. It reads only what is public, so a route
//! never bends around a secret.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Diplomacy, Holding, Map, Nation, ProvinceId};
use crate::script::Reader;
use crate::{Faction, FactionSet, Pooled, View, field};

/// The quickest known way to a province.
#[derive(Clone, Copy)]
struct Way {
    to: ProvinceId,
    days: u32,
    /// The place in [`Ways::found`] of the province before it.
    previous: u32,
}

/// The quickest ways that a search has found so far.
#[derive(Default)]
struct Ways {
    /// The start comes first.
    found: Vec<Way>,
    /// By province, its place in `found`. It is never cleared, so it counts only where `found` agrees.
    places: Vec<u32>,
}

impl Ways {
    #[inline]
    fn place(&self, province: ProvinceId) -> Option<usize> {
        let place = self.places[province.index()] as usize;
        self.found.get(place).filter(|it| it.to == province).map(|_| place)
    }

    fn add(&mut self, way: Way) {
        self.places[way.to.index()] = self.found.len() as u32;
        self.found.push(way);
    }

    /// The provinces after the start, up to the one in a place.
    fn route_to(&self, place: usize) -> Vec<ProvinceId> {
        let back = std::iter::successors(Some(place), |&it| Some(self.found[it].previous as usize));
        let mut route = Vec::from_iter(back.take_while(|&it| it != 0).map(|it| self.found[it].to));
        route.reverse();
        route
    }
}

/// Whether an army may enter a province. It may enter unheld land and sea, and what its nation, its allies or
/// its enemies hold; `is_open` tests a holder for that. An army that a peace has stranded may also cross the
/// country that it is in, to get out.
pub(super) fn may_enter(
    from_controller: Option<Faction>,
    (controller, flags): (Option<Faction>, u8),
    is_open: impl FnOnce(Faction) -> bool,
) -> bool {
    flags & Holding::IMPASSABLE == 0
        && (controller == from_controller || controller.is_none_or(is_open))
}

/// The borders that a view's faction may cross.
pub(super) struct Crossings<'a> {
    reader: Reader<'a>,
    pub map: &'a Map,
    /// The nation, its allies and its enemies.
    open: FactionSet,
}

impl<'a> Crossings<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let (reader, nation) = (Reader::from(*view), Nation::of(view.faction()));
        let allies = reader.get(nation, field!(Diplomacy.allies)).into_iter().flatten();
        let enemies =
            reader.get(nation, field!(Diplomacy.wars)).into_iter().flat_map(|it| it.keys());
        let open = allies.chain(enemies).copied().chain([view.faction()]).collect();
        Self { reader, map: view.content(), open }
    }

    /// Opens every nation's land.
    fn ignoring_neutrality(self, view: &View<'_>) -> Self {
        Self { open: view.factions().collect(), ..self }
    }

    /// A test of whether an army may go from one province into a neighbour.
    pub fn crossing_test(&self) -> impl Fn(ProvinceId, ProvinceId) -> bool {
        let controller = self.reader.column(field!(Holding.controller));
        let flags = self.reader.column(field!(Holding.flags));
        move |from, to| {
            let (here, there) =
                (controller(from).copied().flatten(), controller(to).zip(flags(to)));
            there.is_some_and(|(&holder, &flags)| {
                may_enter(here, (holder, flags), |it| self.open.contains(it))
            })
        }
    }

    /// Searches by A* for the first province that `is_goal` accepts, looking at no more than `limit` others.
    /// `fewest_days` is the heuristic, and the route is the quickest if that never overestimates.
    pub fn search(
        &self,
        start: ProvinceId,
        limit: usize,
        is_goal: impl Fn(ProvinceId) -> bool,
        fewest_days: impl Fn(ProvinceId) -> u32,
    ) -> Option<Route> {
        let count = Some(self.map.provinces().len()).filter(|&it| start.index() < it)?;
        let (ways, open) = &mut *Pooled::<(Ways, BinaryHeap<_>)>::default();
        ways.found.clear();
        ways.places.resize(count, 0);
        ways.add(Way { to: start, days: 0, previous: 0 });
        open.clear();
        open.push(Reverse((0, 0, start)));
        let may_cross = self.crossing_test();
        while let Some(Reverse((_, days, here))) = open.pop().filter(|_| ways.found.len() <= limit)
        {
            let Some(place) = ways.place(here).filter(|&it| days <= ways.found[it].days) else {
                continue;
            };
            if is_goal(here) {
                return Some(Route { provinces: ways.route_to(place), days });
            }
            for &(next, crossing) in self.map.borders(here) {
                let (days, known) = (days.saturating_add(crossing), ways.place(next));
                if known.is_none_or(|it| days < ways.found[it].days) && may_cross(here, next) {
                    let way = Way { to: next, days, previous: place as u32 };
                    match known {
                        Some(known) => ways.found[known] = way,
                        None => ways.add(way),
                    }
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
    ///
    /// # Panics
    /// If the view is not of the starter game.
    pub fn find(view: &View<'_>, from: ProvinceId, to: ProvinceId) -> Option<Self> {
        Self::among(&Crossings::new(view), view, [from, to])
    }

    /// The nations whose land closes the quickest way, in order. It is `None` if no treaty or war would open one.
    ///
    /// # Panics
    /// If the view is not of the starter game.
    pub fn closed_by(view: &View<'_>, from: ProvinceId, to: ProvinceId) -> Option<Vec<Faction>> {
        let route = Self::among(&Crossings::new(view).ignoring_neutrality(view), view, [from, to])?;
        let (open, mut nations) = (Crossings::new(view).open, Vec::new());
        for holder in route.provinces.iter().filter_map(|&it| view.get::<Holding>(it)?.controller) {
            nations
                .extend((!open.contains(holder) && !nations.contains(&holder)).then_some(holder));
        }
        Some(nations)
    }

    fn among(
        crossings: &Crossings<'_>,
        view: &View<'_>,
        [from, to]: [ProvinceId; 2],
    ) -> Option<Self> {
        view.entity(from).and(view.entity(to))?;
        crossings.search(
            from,
            usize::MAX,
            |here| here == to,
            |here| crossings.map.fewest_days(here, to),
        )
    }
}
