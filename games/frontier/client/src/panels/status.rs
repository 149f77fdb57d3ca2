//! What is always on the screen: the empire's science, its rivals, and the turn.

use bevy::prelude::*;
use bevy_fogline::Connection;
use fogline::{Command, Faction, FactionStatus, View};
use frontier::empires::{self, Learn, ShareSight, Technology};

use super::actions::Action;
use super::widget::{Widget, button, heading, muted, text};
use super::{Context, dialogs, lobby};
use crate::{names, palette, selection};

fn turn_number(view: &View<'_>) -> u32 {
    view.now().tick().0 + 1
}

pub fn top_bar(context: &Context) -> Option<Widget> {
    let view = context.view()?;
    let court = empires::court(&view)?;
    let mut row = vec![
        Widget::Dot(palette::of(view.faction())),
        heading(view.faction_name(view.faction())),
        muted(format!("Turn {}", turn_number(&view))),
        Widget::Space,
        muted("Science"),
        Widget::Heading(court.science.floor().to_string(), 18.0, palette::GOLD),
        Widget::Space,
    ];
    row.extend(Technology::ALL.map(|it| match court.technologies.contains(&it) {
        true => Widget::Text(format!(" {it:?} "), palette::GOOD),
        false => button(
            format!("{it:?} {}", it.terms().0),
            Learn(it).check(&view).ok().map(|()| Action::Learn(Learn(it))),
        ),
    }));
    Some(Widget::Card(None, vec![Widget::Row(row)]))
}

pub fn empires(context: &Context) -> Option<Widget> {
    let view = context.playing()?;
    let court = empires::court(&view)?;
    let rival = |with: Faction| {
        let is_on = !court.shows.contains(&with);
        let share = button(
            if is_on { "Share sight" } else { "Stop sharing" },
            Action::ShareSight(ShareSight { with, is_on }),
        );
        let name = if court.shown_by.contains(&with) {
            Widget::Text(view.faction_name(with).into(), palette::GOOD)
        } else {
            text(view.faction_name(with))
        };
        let last = if view.faction_status(with) == FactionStatus::Eliminated {
            muted("Fallen")
        } else {
            share
        };
        Widget::Row(vec![Widget::Dot(palette::of(with)), name, Widget::Space, last])
    };
    let rivals = view.factions().filter(|&it| it != view.faction()).map(rival);
    Some(Widget::Card(Some(250.0), rivals.chain(lobby::applicants(context)).collect()))
}

pub fn turn(context: &Context) -> Option<Widget> {
    let (view, turn) = (context.playing()?, context.lobby.turn()?);
    let rows = if view.faction_status(view.faction()) == FactionStatus::Eliminated {
        return None;
    } else if turn.awaited.contains(&view.faction()) {
        let idle = selection::idle(&view).len();
        vec![
            button(format!("Next of {idle} idle"), (idle > 0).then_some(Action::SelectNext)),
            Widget::MainButton("End turn".into(), Action::EndTurn),
        ]
    } else {
        let awaited = Vec::from_iter(turn.awaited.iter().map(|&it| view.faction_name(it)));
        // The last line is not a button, or a second click on "End turn" would take it back.
        vec![
            button("Take back the turn", Action::ResumeTurn),
            muted(format!(
                "Waiting for {}",
                if awaited.is_empty() { "the new turn".into() } else { awaited.join(", ") }
            )),
            Widget::Bar(0.0, palette::GOLD),
        ]
    };
    Some(Widget::Card(Some(200.0), rows))
}

/// The title says whose move it is, for a player who waits in another window.
pub fn set_title(context: Context, mut window: Single<&mut Window>) {
    let seat = context.session.client().role().describe(context.ruleset());
    let stage = match context.view() {
        Some(view) => dialogs::verdict(&view).map(String::from).unwrap_or_else(|| {
            let is_awaited = context.lobby.turn().is_some_and(|it| {
                it.awaited.contains(&view.faction())
                    && Some(it.tick) == context.session.client().whole_turn()
            });
            format!("Turn {}{}", turn_number(&view), if is_awaited { ", your move" } else { "" })
        }),
        None if context.session.client().id().is_some() => "Lobby".into(),
        None => "Joining".into(),
    };
    let stage = match &*context.connection {
        Connection::Failed(error) if context.ruleset().result().is_none() => names::sentence(error),
        _ => stage,
    };
    let title = format!("{stage} - {seat} - Frontier");
    if window.title != title {
        window.title = title;
    }
}
