//! The AI. It reads the same view as a player, and gives the same commands.

use std::cell::OnceCell;

use fogline::radius::Hex;
use fogline::{Orders, View};
use foldhash::HashSet;

use crate::chart::{Chart, Distances};
use crate::cities::{Building, City, Found, Project, SPACING, SetQueue, Town, TownView, Works};
use crate::empires::{self, Learn, ShareSight, Technology};
use crate::units::{Class, FULL_HEALTH, March, Troop, Unit};

/// Where each class of unit wants to go. A search is made only once some unit or city asks for it.
struct Goals<'a> {
    view: View<'a>,
    chart: &'a Chart,
    unexplored: OnceCell<Distances<'a>>,
    sites: OnceCell<Distances<'a>>,
    rivals: OnceCell<Distances<'a>>,
}

impl<'a> Goals<'a> {
    fn of(view: &View<'a>, chart: &'a Chart) -> Self {
        let (unexplored, sites, rivals) = Default::default();
        Self { view: *view, chart, unexplored, sites, rivals }
    }

    fn towns(&self) -> impl Iterator<Item = TownView> {
        self.view.all::<City>().filter_map(|it| it.latest::<Town>())
    }

    fn unexplored(&self) -> &Distances<'a> {
        let is_edge = |at: &Hex| at.neighbours().iter().any(|&it| !self.chart.is_known(it));
        let edges = self.chart.land.iter().copied().filter(is_edge);
        self.unexplored.get_or_init(|| self.chart.distances_to(edges))
    }

    fn sites(&self) -> &Distances<'a> {
        self.sites.get_or_init(|| {
            let crowded = HashSet::from_iter(self.towns().flat_map(|it| it.at.within(SPACING - 1)));
            self.chart
                .distances_to(self.chart.land.iter().copied().filter(|it| !crowded.contains(it)))
        })
    }

    fn rivals(&self) -> &Distances<'a> {
        self.rivals.get_or_init(|| {
            let mut friends = empires::court(&self.view).map(|it| it.shown_by).unwrap_or_default();
            friends.insert(self.view.faction());
            let rivals = self.towns().filter(|it| !friends.contains(&it.owner));
            self.chart.distances_to(rivals.map(|it| it.at))
        })
    }
}

pub(crate) fn play(view: &View<'_>, orders: &mut Orders<'_>) {
    let chart = Chart::of(view);
    let goals = Goals::of(view, &chart);
    if orders.round() == 0 {
        govern(view, orders);
        fill_queues(view, &goals, orders);
    }
    let mut unguarded =
        HashSet::from_iter(view.owned::<City>().filter_map(|it| Some(it.get::<Town>()?.at)));
    for unit in view.owned::<Unit>() {
        let Some(troop) = unit.get::<Troop>() else { continue };
        let (unit, moves) = (unit.handle(), troop.moves.unwrap_or(0));
        let path = |goal: &Distances<'_>| goal.path(troop.at, moves);
        let path = match troop.class {
            Class::Settlers if orders.give(Found { unit }) => None,
            Class::Settlers => path(goals.sites()),
            Class::Scouts => path(goals.unexplored()),
            _ if unguarded.remove(&troop.at) || troop.health <= FULL_HEALTH / 2 => None,
            _ => path(goals.rivals()).or_else(|| path(goals.unexplored())),
        };
        // A unit that stops short of its moves has reached the edge of what is known.
        if let Some(path) = path {
            if path.len() < usize::from(moves) {
                orders.look_again();
            }
            orders.give(March { unit, path });
        }
    }
}

/// Learns the cheapest technology, and shares sight with exactly those who share theirs.
fn govern(view: &View<'_>, orders: &mut Orders<'_>) {
    Technology::ALL.into_iter().find(|&it| orders.give(Learn(it)));
    let Some(court) = empires::court(view) else { return };
    for &with in court.shows.symmetric_difference(&court.shown_by) {
        orders.give(ShareSight { with, is_on: court.shown_by.contains(&with) });
    }
}

fn fill_queues(view: &View<'_>, goals: &Goals<'_>, orders: &mut Orders<'_>) {
    let classes =
        Vec::from_iter(view.owned::<Unit>().filter_map(|it| Some(it.get::<Troop>()?.class)));
    let count = |class| classes.iter().filter(|&&it| it == class).count();
    let (cities, mut dice) = (view.owned::<City>().count(), orders.dice("queue"));
    let wishes = [
        (
            Project::Train(Class::Settlers),
            goals.sites().has_goal && count(Class::Settlers) <= cities / 4,
        ),
        (Project::Train(Class::Scouts), goals.unexplored().has_goal && count(Class::Scouts) == 0),
        (Project::Train(Class::Warriors), count(Class::Warriors) < cities * 3),
        (Project::Train(Class::Rangers), count(Class::Rangers) < cities / 2),
    ];
    let buildings = [Building::Granary, Building::Library, Building::Walls, Building::Watchtower];
    let units = wishes.into_iter().filter(|it| it.1).flat_map(|it| [it.0; 2]);
    let projects = Vec::from_iter(units.chain(buildings.map(Project::Build)));
    for city in
        view.owned::<City>().filter(|it| it.get::<Works>().is_some_and(|it| it.queue.is_empty()))
    {
        let first = dice.below(projects.len() as u64) as usize;
        let mut choices = projects[first..].iter().chain(&projects[..first]);
        choices.find(|&&it| orders.give(SetQueue { city: city.handle(), queue: vec![it] }));
    }
}
