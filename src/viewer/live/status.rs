//! The state of a live match's clock, connection and members, as the page is sent it.

use super::notices::{name_of, role_of, shown_name};
use super::{LiveBackend, perspective_of};
use crate::net::{Address, ClientStatus, Member, MemberReport, Role, Server};
use crate::viewer::closing::Closing;
use crate::viewer::protocol::{MemberInfo, Phase, SeatInfo, SettingInfo, Status};
use crate::{Faction, SettingText, Tick};

impl LiveBackend<'_> {
    pub(super) fn current_status(&self) -> Status {
        let (client, clock, server) = (&*self.client, self.client.lobby().clock(), self.server());
        let perspective = perspective_of(&self.frame, client);
        let is_playing = clock.has_started && client.role() != Role::Visitor;
        let is_running = client.status() == ClientStatus::Playing && !clock.awaits_answer;
        let setting = |SettingText { key, value, about, .. }: SettingText<'_>| SettingInfo {
            key: key.into(),
            value: value.into(),
            about: about.into(),
        };
        let absent = server.into_iter().flat_map(Server::owned_seats).filter(|it| !it.is_held);
        Status {
            stage: if is_playing { Phase::Playing } else { Phase::Lobby },
            can_command: client.role().seat().is_some(),
            has_role: client.role() != Role::Visitor,
            has_started: clock.has_started,
            can_save: server.is_some() || client.sim().is_some(),
            is_host: server.is_some(),
            tick: perspective.now().map_or(0, |now| now.tick().0),
            ticks_per_second: if is_running {
                clock.ticks_per_second(client.ruleset())
            } else {
                0.0
            },
            days_per_second: clock.days_per_second,
            is_paused: clock.is_paused,
            pause: self.pause().filter(|_| is_playing),
            no_pause: self.no_pause(),
            notice: self.notice(),
            is_waiting: client.awaited_role().is_some(),
            needs_password: self.memory.asked_seat.filter(|it| it.1).map(|it| it.0.index()),
            can_oversee: server.is_none(),
            is_public: self.is_public(),
            resumes_on: client
                .server_tick()
                .filter(|&it| it > Tick(0) && !is_playing)
                .map(|it| perspective.date(it)),
            settings: client.ruleset().settings().iter().map(setting).collect(),
            can_set: server.is_some_and(|it| it.sim().is_in_lobby()),
            absent: absent
                .map(|it| SeatInfo { nation: it.faction.index(), name: it.name })
                .collect(),
            closing: self.closing().filter(|_| is_playing),
            parting: None,
            can_take_over: server.is_some_and(Server::is_in_doubt)
                || self.memory.needs_operator && client.can_take_over(),
            link: server.is_none().then(|| {
                (client.traffic().link.round_trip.as_millis(), self.memory.bytes_per_second)
            }),
            invitation: server.and_then(Server::invitation_text),
            members: self.members(),
            renamed: self.memory.renamed.iter().copied().collect(),
            span: None,
        }
    }

    pub(super) fn is_public(&self) -> bool {
        let invitation = self.server().and_then(Server::invitation);
        invitation.is_some_and(|it| !it.address.is_loopback())
    }

    /// A record holds every secret, so while the match goes on only a host who is alone is offered it.
    pub(super) fn closing(&self) -> Option<Closing> {
        let mut closing = Closing::of(&perspective_of(&self.frame, self.client))?;
        let has_no_rival = self.is_alone()
            && self.server().is_some_and(|it| it.owned_seats().all(|it| it.is_held));
        closing.no_replay = match self.client.record_progress() {
            Some(share) => Some(format!("The record is on its way: {:.0}%", share * 100.0)),
            None if closing.has_ended => Some("The record is being made ready.".into()),
            None if has_no_rival => None,
            None => Some(
                "The replay lifts the fog, so it comes once the match has ended for everyone."
                    .into(),
            ),
        };
        Some(closing)
    }

    fn notice(&self) -> Option<String> {
        Some(match self.client.status() {
            ClientStatus::Connecting => "Connecting".into(),
            ClientStatus::Joining => format!("Joining: {:.0}%", self.client.progress() * 100.0),
            ClientStatus::Reconnecting => "The host is not answering. Reconnecting".into(),
            status if status == ClientStatus::Waiting || self.client.awaited_role().is_some() => {
                "Waiting for the host to admit you".into()
            }
            _ if self.memory.is_resyncing => "Resynchronising".into(),
            _ if self.client.lobby().clock().is_slowed => "Slowed, for a player who lags".into(),
            _ => return None,
        })
    }

    /// Who has stopped the clock, and why.
    pub(super) fn pause(&self) -> Option<String> {
        let (lobby, clock) = (self.client.lobby(), self.client.lobby().clock());
        let pauser =
            lobby.members().find(|it| it.role.seat().is_some_and(|it| Some(it) == clock.paused_by));
        Some(match pauser {
            _ if self.memory.waiting.has_paused => "The clock waits for your answer".into(),
            Some(it) if Some(it.id) != self.client.id() => {
                format!("Paused by {}", name_of(it, &perspective_of(&self.frame, self.client)))
            }
            None if clock.is_paused && self.server().is_none() => "Paused by the host".into(),
            _ if clock.is_paused => "Paused".into(),
            _ if clock.awaits_answer => "The clock waits for a player to answer an event".into(),
            _ => return None,
        })
    }

    /// Why the player can neither stop the clock nor restart it.
    pub(super) fn no_pause(&self) -> Option<String> {
        let clock = self.client.lobby().clock();
        Some(match self.client.role().seat() {
            _ if self.server().is_some() => return None,
            None => "Only players and the host can stop the clock".into(),
            Some(_) if clock.is_paused && clock.paused_by.is_none() => {
                "Only the host can end the host's pause".into()
            }
            Some(_) => return None,
        })
    }

    fn members(&self) -> Vec<MemberInfo> {
        let reports = Vec::from_iter(self.server().into_iter().flat_map(|it| it.reports(self.now)));
        let report = |member: &Member| {
            reports
                .iter()
                .find(|it| it.member.id == member.id && it.address != Some(Address::Local))
        };
        let members = self.client.lobby().members().map(|it| self.member_info(it, report(it)));
        let applicants = self.server().into_iter().flat_map(Server::applicants);
        members
            .chain(
                applicants
                    .map(|it| MemberInfo { is_waiting: true, ..self.member_info(it.0, None) }),
            )
            .collect()
    }

    fn member_info(&self, member: &Member, report: Option<&MemberReport>) -> MemberInfo {
        let trouble = match report {
            Some(it) if !it.is_synchronised => Some("Joining"),
            Some(_) if self.memory.repairing.contains(&member.id) => Some("Resynchronising"),
            _ => None,
        };
        MemberInfo {
            id: member.id.0,
            name: shown_name(member, self.client.lobby()),
            nation: member.role.seat().map(Faction::index),
            role: role_of(member, &perspective_of(&self.frame, self.client)),
            is_ready: member.is_ready,
            is_self: Some(member.id) == self.client.id(),
            is_waiting: false,
            is_host: member.is_host,
            trouble: trouble.map(Into::into),
            link: report
                .map(|it| (it.link.round_trip.as_millis(), it.link.loss(), it.bytes_per_second)),
        }
    }
}
