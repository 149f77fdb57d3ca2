//! The card of the selected unit or city.

use fogline::script::{TakeDecisionFor, Truth};
use fogline::{Command, Decimal, Faction, Handle, Kind, Known, View};
use frontier::cities::{Building, City, Found, Project, Town, Works, WorksView};
use frontier::units::{Class, FULL_HEALTH, Troop, Unit};

use super::Context;
use super::actions::{Action, requeue};
use super::widget::{Widget, button, heading, muted, text};
use crate::selection::Selection;
use crate::{names, palette};

const PROJECTS: [Project; 8] = [
    Project::Train(Class::Settlers),
    Project::Train(Class::Scouts),
    Project::Train(Class::Warriors),
    Project::Train(Class::Rangers),
    Project::Build(Building::Granary),
    Project::Build(Building::Library),
    Project::Build(Building::Walls),
    Project::Build(Building::Watchtower),
];

pub fn describe(context: &Context) -> Option<Widget> {
    let view = context.playing()?;
    let rows = match *context.selection {
        Selection::Nothing => return None,
        Selection::Unit(handle) => unit(&view, &view.entity(handle)?)?,
        Selection::City(handle) => city(&view, &view.entity(handle)?)?,
    };
    Some(Widget::Card(Some(370.0), rows))
}

/// A name, and beside it the owner or else how old the knowledge is.
fn title<K: Kind>(known: &Known<'_, K>, name: String, owner: Faction) -> Widget {
    let owner_name = known.view().faction_name(owner).to_owned();
    let memory = known.memory().filter(|_| known.level() == fogline::Level::UNKNOWN);
    let note = memory
        .map_or(owner_name.clone(), |it| format!("{owner_name}, as of turn {}", it.tick().0 + 1));
    Widget::Row(vec![Widget::Dot(palette::of(owner)), heading(name), Widget::Space, muted(note)])
}

fn unit(view: &View<'_>, unit: &Known<'_, Unit>) -> Option<Vec<Widget>> {
    let troop = unit.latest::<Troop>()?;
    let moves = troop.moves.map(|it| format!("{it} of {} moves", troop.class.moves()));
    let mut rows = vec![
        title(unit, format!("{:?}", troop.class), troop.owner),
        Widget::Row(vec![
            text(format!("Health {}", troop.health)),
            Widget::Space,
            text(moves.unwrap_or_default()),
        ]),
        Widget::Bar(f32::from(troop.health) / f32::from(FULL_HEALTH), palette::GOOD),
    ];
    if troop.moves > Some(0) {
        rows.push(muted("Click a marked hex to march there, or right-click to join others on it."));
    }
    if troop.class == Class::Settlers && troop.owner == view.faction() {
        let found = Found { unit: unit.handle() };
        rows.push(match found.check(view) {
            Ok(()) => Widget::MainButton("Found a city".into(), Action::Found(found)),
            Err(objection) => button(names::sentence(objection), None),
        });
    }
    Some(rows)
}

fn city(view: &View<'_>, city: &Known<'_, City>) -> Option<Vec<Widget>> {
    let town = city.latest::<Town>()?;
    let mut rows =
        vec![title(city, format!("{}, size {}", names::city(town.at), town.size), town.owner)];
    if let Some(works) = city.get::<Works>() {
        let built = Vec::from_iter(works.buildings.iter().map(|it| format!("{it:?}")));
        rows.extend((!built.is_empty()).then(|| Widget::Text(built.join(", "), palette::GOOD)));
        rows.extend(view.decisions_for(city.handle()).into_iter().map(|it| {
            let is_allowed = it.allowed != Truth::No && it.cooldown.is_none();
            button(
                it.title,
                is_allowed.then(|| Action::Decide(TakeDecisionFor::new(it.name, city.handle()))),
            )
        }));
        rows.extend(queue(view, city.handle(), &works));
    }
    Some(rows)
}

fn queue(view: &View<'_>, city: Handle<City>, works: &WorksView) -> Vec<Widget> {
    let mut rows = match works.queue.first().map(|it| it.terms().0) {
        Some(price) => {
            let done = works.work.min(Decimal::from(price)).floor();
            let entry = |(place, &it)| {
                button(format!("{} \u{d7}", names::project(it)), Action::Dequeue(city, place))
            };
            vec![
                Widget::Row(vec![
                    muted("Making"),
                    Widget::Space,
                    text(format!("{done} of {price} work")),
                ]),
                Widget::Bar(done as f32 / price as f32, palette::GOLD),
                Widget::Flow(works.queue.iter().enumerate().map(entry).collect()),
            ]
        }
        None => vec![Widget::Text("It is making nothing.".into(), palette::GOLD)],
    };
    let offer = |it: Project| {
        let is_allowed = requeue(view, city, |queue| queue.push(it)).check(view).is_ok();
        button(
            format!("{} {}", names::project(it), it.terms().0),
            is_allowed.then_some(Action::Enqueue(city, it)),
        )
    };
    rows.extend([muted("Add to the queue"), Widget::Flow(PROJECTS.map(offer).into())]);
    rows
}
