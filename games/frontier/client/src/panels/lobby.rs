//! The lobby: the seats, the map's settings, and the start.

use bevy_fogline::Connection;
use fogline::net::{ClientStatus, Member, Role};
use fogline::{Faction, FactionStatus, Setting};
use frontier::map::{HEIGHT, WIDTH};

use super::Context;
use super::actions::Action;
use super::widget::{Widget, button, heading, muted, text};
use crate::palette;

pub fn describe(context: &Context) -> Option<Widget> {
    let is_connected = *context.connection == Connection::Active(ClientStatus::Playing);
    if !is_connected || context.view().is_some() {
        return None;
    }
    let (client, ruleset) = (context.session.client(), context.ruleset());
    let mut rows = vec![
        Widget::Heading("Frontier".into(), 44.0, palette::GOLD),
        muted("Explore, found cities, and win by conquest or by learning Flight."),
        Widget::Bar(0.0, palette::GOLD),
    ];
    let playable =
        ruleset.factions().filter(|&it| ruleset.faction_status(it) == FactionStatus::Playable);
    rows.extend(playable.map(|it| seat(context, it)));
    rows.push(Widget::Bar(0.0, palette::GOLD));
    rows.extend(
        [("Map width", "width", WIDTH), ("Map height", "height", HEIGHT)]
            .map(|it| setting(context, it)),
    );
    let is_ready = context.lobby.members().any(|it| Some(it.id) == client.id() && it.is_ready);
    rows.extend(match context.session.server() {
        _ if client.role() == Role::Visitor => [
            muted("Choose an empire. If you have played in this match, choose yours."),
            Widget::Space,
        ],
        Some(server) => [
            match server.invitation().map(|it| it.address) {
                Some(fogline::net::Address::Udp(address)) if !address.ip().is_loopback() => {
                    muted(format!("Friends can join on port {}.", address.port()))
                }
                Some(_) => muted("To let friends in, run with --listen 0.0.0.0:7777."),
                None => muted("The match runs in this tab, and ends with it."),
            },
            Widget::MainButton(
                if server.sim().is_in_lobby() { "Start the match" } else { "Go on with the match" }
                    .into(),
                Action::Start,
            ),
        ],
        None if is_ready => {
            [muted("Waiting for the others."), button("I am not ready", Action::Ready(false))]
        }
        None => [
            muted("The match starts when all are ready."),
            Widget::MainButton("I am ready".into(), Action::Ready(true)),
        ],
    });
    rows.extend(applicants(context));
    Some(Widget::Card(Some(480.0), rows))
}

pub fn name_of(member: &Member) -> String {
    let name = String::from_iter(member.name.chars().filter(|it| !it.is_control()).take(20));
    if name.is_empty() { "A player".into() } else { name }
}

fn seat(context: &Context, faction: Faction) -> Widget {
    let holder = context.lobby.members().find(|it| it.role == Role::Player(faction));
    let mut row = vec![
        Widget::Dot(palette::of(faction)),
        heading(context.ruleset().faction_name(faction)),
        Widget::Space,
    ];
    row.extend(match holder {
        Some(it) if Some(it.id) == context.session.client().id() => {
            [Widget::Space, button("You", None)]
        }
        Some(it) => {
            [text(name_of(it)), button(if it.is_ready { "Ready" } else { "Not ready" }, None)]
        }
        None => [Widget::Space, button("Play", Action::Sit(faction))],
    });
    Widget::Row(row)
}

fn setting(context: &Context, (label, key, setting): (&str, &'static str, Setting<i16>)) -> Widget {
    let value = context.ruleset().settings().get(setting);
    let may_edit = context.session.server().is_some_and(|it| it.sim().is_in_lobby());
    let step = |label, by: i16| button(label, may_edit.then_some(Action::Set(key, value + by)));
    Widget::Row(vec![
        text(label),
        Widget::Space,
        step("\u{2013}", -4),
        text(value.to_string()),
        step("+", 4),
    ])
}

/// For a host, those who need its consent to take a seat.
pub fn applicants(context: &Context) -> Vec<Widget> {
    let row = |(member, _): (&Member, _)| {
        let wish =
            format!("{} asks for {}", name_of(member), member.role.describe(context.ruleset()));
        Widget::Flow(vec![text(wish), button("Admit", Action::Admit(member.id))])
    };
    context.session.server().into_iter().flat_map(|it| it.applicants()).map(row).collect()
}
