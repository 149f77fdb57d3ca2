//! What comes and goes: events, notices, and the end of the match.

use std::time::Duration;

use bevy::prelude::*;
use bevy_fogline::{Answered, ClientMessage, Connection};
use fogline::net::{ClientEvent, ClientStatus};
use fogline::script::AnswerEvent;
use fogline::{FactionStatus, View};
use frontier::cities::{City, Town};
use frontier::units::{Troop, Unit};

use super::Context;
use super::actions::Action;
use super::widget::{Widget, button, heading, muted, text};
use crate::{names, palette};

const NOTICE_TIME: Duration = Duration::from_secs(5);

/// A short message, and when it goes.
#[derive(Resource, Default)]
pub struct Notice(Option<(String, Duration)>);

pub fn take_notice(
    (mut answers, mut messages): (MessageReader<Answered>, MessageReader<ClientMessage>),
    time: Res<Time<Real>>,
    mut notice: ResMut<Notice>,
) {
    let refusals = answers.read().filter_map(|it| it.0.refusal.as_ref().map(names::sentence));
    let news = messages.read().filter_map(|it| match &it.0 {
        ClientEvent::RoleRefused(refusal) => Some(names::sentence(refusal)),
        ClientEvent::Waiting(_) => Some("The host has been asked to let you in.".into()),
        ClientEvent::Chat(chat) => Some(format!(
            "{}: {}",
            chat.from.as_ref().map_or("The host".into(), super::lobby::name_of),
            chat.text
        )),
        _ => None,
    });
    let latest = refusals.chain(news).last().map(|it| (it, time.elapsed() + NOTICE_TIME));
    notice.0 = latest.or(notice.0.take()).filter(|it| time.elapsed() < it.1);
}

pub fn notice(context: &Context) -> Option<Widget> {
    let line = match &*context.connection {
        Connection::Failed(error) if context.ruleset().result().is_none() => {
            Widget::Text(names::sentence(error), palette::BAD)
        }
        Connection::Active(ClientStatus::Connecting | ClientStatus::Joining) => {
            text("Joining the match\u{2026}")
        }
        Connection::Active(ClientStatus::Reconnecting) => {
            text("The host is lost. Looking for it\u{2026}")
        }
        Connection::Active(ClientStatus::Waiting) => {
            text("Waiting for the host to let you in\u{2026}")
        }
        _ => text(&context.notice.0.as_ref()?.0),
    };
    Some(Widget::Card(Some(420.0), vec![line]))
}

pub fn event(context: &Context) -> Option<Widget> {
    let view = context.playing()?;
    let event = view.open_events().into_iter().next()?;
    let city =
        event.handle::<City>(&view).and_then(|it| Some(names::city(view.get::<Town>(it)?.at)));
    let unit = event
        .handle::<Unit>(&view)
        .and_then(|it| Some(format!("{:?}", view.get::<Troop>(it)?.class)));
    let answer = |option| Action::Answer(AnswerEvent { number: event.number, option });
    let title = Widget::Heading(event.title.clone(), 20.0, palette::GOLD);
    let mut rows = vec![
        Widget::Row(vec![title, Widget::Space, muted(city.or(unit).unwrap_or_default())]),
        text(&event.description),
    ];
    rows.extend(event.options.iter().map(|it| button(&it.text, answer(Some(it.place)))));
    rows.extend(event.options.is_empty().then(|| button("Close", answer(None))));
    Some(Widget::Card(Some(340.0), rows))
}

/// How the match has ended for this player, if it has.
pub fn verdict(view: &View<'_>) -> Option<&'static str> {
    match view.result() {
        Some(result) if result.winners.contains(&view.faction()) => Some("Victory"),
        Some(_) => Some("Defeat"),
        None => {
            (view.faction_status(view.faction()) == FactionStatus::Eliminated).then_some("Fallen")
        }
    }
}

pub fn ending(context: &Context) -> Option<Widget> {
    let view = context.view()?;
    let verdict = verdict(&view)?;
    let colour = if verdict == "Victory" { palette::GOLD } else { palette::BAD };
    let centred = |widget| Widget::Row(vec![Widget::Space, widget, Widget::Space]);
    let mut rows = vec![centred(Widget::Heading(verdict.into(), 54.0, colour))];
    rows.extend(match view.result() {
        Some(result) => {
            let winners = Vec::from_iter(result.winners.iter().map(|&it| view.faction_name(it)));
            let who = if winners.is_empty() { "Nobody".into() } else { winners.join(" and ") };
            let held = format!(
                "You end turn {} with {} of the {} cities that you know.",
                result.tick.0 + 1,
                view.owned::<City>().count(),
                view.all::<City>().count()
            );
            [heading(format!("{who} has won by {}.", result.reason)), muted(held)].map(centred)
        }
        None => [heading("You have no city and no settlers."), muted("The others play on.")]
            .map(centred),
    });
    Some(Widget::Card(Some(500.0), rows))
}
