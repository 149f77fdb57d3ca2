//! What the player has selected, where it can go, and what a click on the map does.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy::prelude::*;
use bevy_fogline::{Answered, ClientMessage, CommandsExt, Session};
use fogline::net::ClientEvent;
use fogline::radius::Hex;
use fogline::{Handle, View};
use frontier::cities::{City, Town, Works};
use frontier::map::{Land, Terrain, Tile};
use frontier::units::{March, Troop, Unit};

use crate::map::Focus;

#[derive(Resource, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    #[default]
    Nothing,
    City(Handle<City>),
    Unit(Handle<Unit>),
}

impl Selection {
    fn place(self, view: &View<'_>) -> Option<Hex> {
        match self {
            Self::Nothing => None,
            Self::City(city) => Some(view.entity(city)?.latest::<Town>()?.at),
            Self::Unit(unit) => Some(view.entity(unit)?.latest::<Troop>()?.at),
        }
    }
}

#[derive(PartialEq)]
pub struct Route {
    pub path: Vec<Hex>,
    pub is_attack: bool,
}

/// Where the selection is, and where it can go in this turn.
#[derive(Resource, Default, PartialEq)]
pub struct Reach {
    pub from: Option<Hex>,
    pub routes: BTreeMap<Hex, Route>,
}

#[derive(Event)]
pub struct HexClicked {
    pub at: Hex,
    /// Whether to march even to a hex where a plain click would select.
    pub is_order: bool,
}

/// Selects the next city with nothing to make, or unit with moves left.
#[derive(Event)]
pub struct SelectNext;

pub fn add(app: &mut App) {
    app.init_resource::<Selection>()
        .init_resource::<Reach>()
        .add_systems(Update, (follow_match, find_reach).chain())
        .add_observer(click)
        .add_observer(select_next);
}

/// The player's cities with nothing to make, and then its units with moves left.
pub fn idle(view: &View<'_>) -> Vec<Selection> {
    let cities =
        view.owned::<City>().filter(|it| it.get::<Works>().is_some_and(|it| it.queue.is_empty()));
    let units =
        view.owned::<Unit>().filter(|it| it.get::<Troop>().is_some_and(|it| it.moves > Some(0)));
    cities
        .map(|it| Selection::City(it.handle()))
        .chain(units.map(|it| Selection::Unit(it.handle())))
        .collect()
}

fn select_next(
    _: On<SelectNext>,
    session: Res<Session>,
    mut selection: ResMut<Selection>,
    mut commands: Commands,
) {
    let Some(view) = session.view() else { return };
    let idle = idle(&view);
    if let Some(&next) = idle.iter().find(|&&it| it > *selection).or(idle.first()) {
        *selection = next;
        next.place(&view).inspect(|&at| commands.trigger(Focus(at)));
    }
}

/// Selects a city as it is founded, and something to do as a turn arrives.
fn follow_match(
    (mut answers, mut messages): (MessageReader<Answered>, MessageReader<ClientMessage>),
    session: Res<Session>,
    mut selection: ResMut<Selection>,
    mut commands: Commands,
) {
    if let Some(city) = answers.read().flat_map(|it| it.0.created::<City>()).last() {
        *selection = Selection::City(city);
    }
    let is_new_turn =
        messages.read().filter(|it| matches!(it.0, ClientEvent::TurnArrived(_))).count() > 0;
    if is_new_turn && session.view().is_some_and(|view| selection.place(&view).is_none()) {
        commands.trigger(SelectNext);
    }
}

fn find_reach(session: Res<Session>, selection: Res<Selection>, mut reach: ResMut<Reach>) {
    let frame = session.frame();
    let has_changed = frame.changed_entities::<Unit>().next().is_some()
        || frame.changed_entities::<City>().next().is_some();
    let Some(view) = session.view().filter(|_| has_changed || selection.is_changed()) else {
        return;
    };
    let routes = match *selection {
        Selection::Unit(unit) => {
            view.get::<Troop>(unit).and_then(|it| Some(routes(&view, it.at, it.moves?)))
        }
        _ => None,
    };
    reach.set_if_neq(Reach { from: selection.place(&view), routes: routes.unwrap_or_default() });
}

/// The shortest paths over known land. A foreign unit or city ends a path.
fn routes(view: &View<'_>, from: Hex, moves: u8) -> BTreeMap<Hex, Route> {
    let tiles = view.all::<Tile>().filter_map(|it| it.latest::<Land>());
    let mut land = BTreeSet::from_iter(
        tiles.filter(|it| it.terrain != Terrain::Water && it.at != from).map(|it| it.at),
    );
    let troops = view.all::<Unit>().filter_map(|it| it.get::<Troop>()).map(|it| (it.owner, it.at));
    let towns = view.all::<City>().filter_map(|it| it.latest::<Town>()).map(|it| (it.owner, it.at));
    let foreign =
        BTreeSet::from_iter(troops.chain(towns).filter(|it| it.0 != view.faction()).map(|it| it.1));
    let (mut routes, mut open) = (BTreeMap::new(), VecDeque::from([(from, Vec::new())]));
    while let Some((at, path)) = open.pop_front().filter(|it| it.1.len() < usize::from(moves)) {
        for next in at.neighbours().into_iter().filter(|it| land.remove(it)) {
            let route =
                Route { path: [&path[..], &[next]].concat(), is_attack: foreign.contains(&next) };
            open.extend((!route.is_attack).then(|| (next, route.path.clone())));
            routes.insert(next, route);
        }
    }
    routes
}

/// A click marches, unless the player has something on that hex. Further clicks go through all that is there.
fn click(
    on: On<HexClicked>,
    session: Res<Session>,
    reach: Res<Reach>,
    mut selection: ResMut<Selection>,
    mut commands: Commands,
) {
    let Some(view) = session.view() else { return };
    let all = view
        .all::<City>()
        .map(|it| Selection::City(it.handle()))
        .chain(view.all::<Unit>().map(|it| Selection::Unit(it.handle())));
    let here = Vec::from_iter(all.filter(|it| it.place(&view) == Some(on.at)));
    match (*selection, reach.routes.get(&on.at)) {
        (Selection::Unit(unit), Some(route))
            if on.is_order || route.is_attack || here.is_empty() =>
        {
            commands.submit(March { unit, path: route.path.clone() });
        }
        _ if on.is_order => {}
        (current, _) => {
            let next =
                here.iter().position(|&it| it == current).map_or(0, |it| (it + 1) % here.len());
            *selection = here.get(next).copied().unwrap_or_default();
        }
    }
}
