//! Tells the player what the other members, the host and the connection have done.

use super::{LiveBackend, perspective_of};
use crate::ecs::Escaped;
use crate::net::{
    ClientEvent, Clock, Departure, JoinRefusal, Lobby, Member, Role, Server, ServerEvent,
};
use crate::present::Correction;
use crate::viewer::notifications::{Notification, Notifications};
use crate::viewer::panels::Tone;
use crate::viewer::perspective::Perspective;
use crate::viewer::text::{plural, sentence};

#[derive(Default)]
pub(super) struct Notices {
    /// The clock as it was last told. It is `None` until the first lobby has come, whose members are no news.
    clock: Option<Clock>,
    is_reconnecting: bool,
}

/// A member's name, with its number if another member has the same one.
pub(super) fn shown_name(member: &Member, lobby: &Lobby) -> String {
    let is_shared = lobby.members().any(|it| it.id != member.id && it.name == member.name);
    match Escaped(&member.name).to_string() {
        name if is_shared && !name.is_empty() => format!("{name} #{}", member.id.0),
        name => name,
    }
}

pub(super) fn role_of(member: &Member, perspective: &Perspective<'_>) -> String {
    match member.role {
        Role::Player(seat) => perspective.nation_name(seat).into(),
        Role::Observer(nation) => format!("watching {}", perspective.nation_name(nation)),
        Role::Overseer => "watching everyone".into(),
        Role::Standby => "standby host".into(),
        Role::Visitor => "choosing".into(),
    }
}

/// Each seat has one player, so only other members need their numbers.
pub(super) fn name_of(member: &Member, perspective: &Perspective<'_>) -> String {
    match (member.role.seat(), Escaped(&member.name).to_string()) {
        (Some(seat), name) if name.is_empty() => perspective.nation_name(seat).into(),
        (Some(seat), name) => format!("{name} ({})", perspective.nation_name(seat)),
        (None, name) if name.is_empty() => format!("Guest #{}", member.id.0),
        (None, name) => format!("{name} #{}", member.id.0),
    }
}

impl Notices {
    pub fn update(&mut self, backend: &LiveBackend<'_>, notes: &mut Notifications) {
        let (client, perspective) =
            (&*backend.client, perspective_of(&backend.frame, backend.client));
        for correction in backend.frame.corrections() {
            if let Correction::Withdrawn { refusal, .. } = correction {
                notes.notify(format!("An order was refused: {refusal}"), Tone::Bad);
            }
        }
        let of_host = backend
            .server()
            .into_iter()
            .flat_map(Server::events)
            .filter_map(|it| for_host(it, &perspective));
        let (mut news, knew_lobby) = (Vec::from_iter(of_host), self.clock.is_some());
        for event in backend.frame.events() {
            match event {
                ClientEvent::Chat(chat) => {
                    let speaker = chat
                        .from
                        .as_ref()
                        .map_or("The operator".into(), |it| name_of(it, &perspective));
                    notes.chat(speaker, Escaped(&chat.text).to_string());
                }
                ClientEvent::RoleRefused(JoinRefusal::Withdrawn | JoinRefusal::WrongPassword) => {}
                ClientEvent::RoleRefused(JoinRefusal::NotAdmitted) => {
                    notes.notify("The host has not admitted you", Tone::Bad)
                }
                ClientEvent::RoleRefused(why) => {
                    notes.notify(sentence(&why.to_string()), Tone::Bad)
                }
                ClientEvent::Throttled => {
                    notes.notify("That came too soon after the last, and was dropped", Tone::Bad)
                }
                ClientEvent::Joined(it) if !knew_lobby || Some(it.id) == client.id() => {}
                other => news.extend(self.news_of(other, backend, &perspective)),
            }
        }
        if let Some(tick) = client.server_tick() {
            news.into_iter().for_each(|it| notes.announce(it, perspective.date(tick)));
        }
    }

    fn news_of(
        &mut self,
        event: &ClientEvent,
        backend: &LiveBackend<'_>,
        perspective: &Perspective<'_>,
    ) -> Option<Notification> {
        let name = |member| name_of(member, perspective);
        let (text, tone) = match event {
            ClientEvent::Joined(it) => (format!("{} has joined", name(it)), Tone::Plain),
            ClientEvent::Left(it) => {
                let how = match backend.client.departure(it.id) {
                    Some(Departure::Removed) => "has been removed",
                    Some(Departure::Disconnected) => "has lost the connection",
                    _ => "has left",
                };
                let is_played =
                    it.role.seat().is_some() && backend.client.lobby().clock().has_started;
                let after = if is_played { ". The AI plays on" } else { "" };
                perspective
                    .ruleset
                    .result()
                    .is_none()
                    .then(|| (format!("{} {how}{after}", name(it)), Tone::Plain))?
            }
            ClientEvent::ClockChanged => (self.clock_news(backend)?, Tone::Plain),
            &ClientEvent::AiHasPlayed(since, until) => {
                let days = plural(
                    perspective.ruleset.schema.calendar.at(until).days_since(since) as usize,
                    "day",
                );
                (
                    format!(
                        "The AI has played this nation for {days}, since {}",
                        perspective.date(since)
                    ),
                    Tone::Plain,
                )
            }
            ClientEvent::Reconnecting => {
                self.is_reconnecting = true;
                return None;
            }
            ClientEvent::Synchronised if std::mem::take(&mut self.is_reconnecting) => {
                ("You are connected again".into(), Tone::Good)
            }
            ClientEvent::Migrated(_) => ("The match has a new host".into(), Tone::Plain),
            ClientEvent::Hosting => ("You are now the host".into(), Tone::Plain),
            ClientEvent::SuccessorDropped => ("The host has lost its successor".into(), Tone::Bad),
            _ => return None,
        };
        Some(Notification::new(text, tone))
    }

    /// A pause has a banner. What the player has done needs no telling.
    fn clock_news(&mut self, backend: &LiveBackend<'_>) -> Option<String> {
        let clock = backend.client.lobby().clock();
        let before = self.clock.replace(clock)?;
        let has_new_speed =
            clock.days_per_second != before.days_per_second && backend.server().is_none();
        has_new_speed.then(|| {
            format!("The host has set the speed to {} days a second", clock.days_per_second)
        })
    }
}

fn for_host(event: &ServerEvent, perspective: &Perspective<'_>) -> Option<Notification> {
    let text = match event {
        ServerEvent::Applied(it) => {
            let asker = Escaped(if it.name.is_empty() { "A guest" } else { &it.name });
            format!("{asker} asks to be admitted: {}", role_of(it, perspective))
        }
        ServerEvent::Dropped(it) => {
            format!("{} has fallen too far behind", name_of(it, perspective))
        }
        _ => return None,
    };
    Some(Notification::new(text, Tone::Plain))
}
