//! A live match on the page. This is all that it takes to connect a renderer: poll a [`Presenter`],
//! redraw what its frame says has changed, and submit commands.

mod notifier;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::orders::Order;
use super::perspective::{Perspective, Viewpoint, army_id};
use super::protocol::{Action, MemberInfo, Phase, Status};
use super::{Backend, Viewer};
use crate::net::{Client, ClientError, ClientEvent, ClientStatus};
use crate::net::{Member, MemberId, Password, Role, Server};
use crate::present::{Frame, Presenter, Smoothing};
use crate::strategy::{Province, Unit};
use crate::{Faction, Sim};

const RENAMINGS_KEPT: usize = 16;

pub(crate) struct LiveMatch {
    presenter: Presenter,
    notifier: notifier::Notifier,
    memory: StatusMemory,
}

/// What is kept from earlier frames for the page's next [`Status`].
#[derive(Default)]
struct StatusMemory {
    /// The password for a seat that the player picks without typing one.
    password: Password,
    renamed: VecDeque<(u64, u64)>,
    /// Unpredicted orders that wait for their outcome, by sequence number.
    unanswered: BTreeMap<u64, Order>,
    is_resyncing: bool,
    /// Whether the client has lost its host, and will not take over unless the player says so.
    needs_operator: bool,
    /// When the present second began, and the bytes received by then.
    second: (Duration, u64),
    bytes_per_second: u64,
}

impl LiveMatch {
    pub fn new(password: Password) -> Self {
        // Nothing in this game moves between days but the markers, which the page glides itself.
        let presenter = Presenter::new(Smoothing { interpolates: false, ..Smoothing::default() });
        let memory = StatusMemory { password, ..StatusMemory::default() };
        Self { presenter, notifier: notifier::Notifier::default(), memory }
    }

    /// Updates the client, answers the page, and returns what has happened. A host passes its server.
    pub fn poll(
        &mut self,
        viewer: &mut Viewer,
        (client, server): (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        let frame = self.presenter.poll(client, now)?;
        viewer.lands.mark_dirty(frame.changed_entities::<Province>().map(|it| it.number()));
        if !frame.events().is_empty() || client.view().is_none() {
            viewer.lands.mark_all_dirty();
        }
        self.memory.update(&frame, client, now);
        let mut backend = LiveBackend { frame, client, server, memory: &mut self.memory };
        backend
            .perspective()
            .iter()
            .for_each(|it| self.notifier.notify(&frame, it, &mut viewer.notes));
        viewer.answer_calls(&mut backend);
        Ok(frame.events().to_vec())
    }
}

impl StatusMemory {
    fn update(&mut self, frame: &Frame<'_>, client: &Client, now: Duration) {
        for ((old, new), own) in frame.renamed::<Unit>().zip(client.role().seat().iter().cycle()) {
            self.renamed.push_front((army_id(*own, old.number()), army_id(*own, new.number())));
            self.renamed.truncate(RENAMINGS_KEPT);
        }
        frame.outcomes().iter().for_each(|it| _ = self.unanswered.remove(&it.sequence));
        for event in frame.events() {
            match event {
                ClientEvent::Reconnecting => self.needs_operator = false,
                ClientEvent::TakeoverNeedsOperator => self.needs_operator = true,
                ClientEvent::Repairing | ClientEvent::Resyncing => self.is_resyncing = true,
                ClientEvent::Repaired(_) | ClientEvent::Resynced(_) | ClientEvent::Synchronised => {
                    self.is_resyncing = false;
                }
                _ => {}
            }
        }
        if now >= self.second.0 + Duration::from_secs(1) {
            let bytes = client.traffic().join_bytes + client.traffic().play_bytes;
            self.bytes_per_second = bytes.saturating_sub(self.second.1);
            self.second = (now, bytes);
        }
    }
}

struct LiveBackend<'a> {
    frame: Frame<'a>,
    client: &'a mut Client,
    server: Option<&'a mut Server>,
    memory: &'a mut StatusMemory,
}

impl LiveBackend<'_> {
    fn server(&self) -> Option<&Server> {
        self.server.as_deref().or(self.client.server())
    }

    fn server_mut(&mut self) -> Result<&mut Server, &'static str> {
        self.server.as_deref_mut().or(self.client.server_mut()).ok_or("only the host can do that")
    }

    fn notice(&self) -> Option<String> {
        Some(match self.client.status() {
            ClientStatus::Connecting => "Connecting".into(),
            ClientStatus::Waiting => "Waiting for the host's consent".into(),
            ClientStatus::Joining => format!("Joining: {:.0}%", self.client.progress() * 100.0),
            ClientStatus::Reconnecting => "Reconnecting".into(),
            ClientStatus::Finished => "The match has ended".into(),
            _ if self.memory.is_resyncing => "Resynchronising".into(),
            _ if self.client.lobby().clock().is_slowed => "Slowed, for a player who lags".into(),
            _ => return None,
        })
    }

    fn member_info(&self, member: &Member, is_waiting: bool) -> MemberInfo {
        MemberInfo {
            id: member.id.0,
            name: notifier::shown_name(member, self.client.lobby()),
            nation: member.role.seat().map(Faction::index),
            role: member.role.describe(self.client.ruleset()),
            is_ready: member.is_ready,
            is_self: Some(member.id) == self.client.id(),
            is_waiting,
        }
    }
}

impl Backend for LiveBackend<'_> {
    fn perspective(&self) -> Option<Perspective<'_>> {
        let viewpoint = match (self.client.role().faction(), self.client.sim()) {
            (Some(_), _) => self.frame.view().map_or(Viewpoint::Files, Viewpoint::Faction),
            (None, sim) => sim.map_or(Viewpoint::Files, Viewpoint::World),
        };
        Some(Perspective { ruleset: self.client.ruleset(), viewpoint })
    }

    fn status(&self) -> Status {
        let (client, clock) = (&self.client, self.client.lobby().clock());
        let members = client.lobby().members().map(|it| self.member_info(it, false));
        let applicants = self.server().into_iter().flat_map(Server::applicants);
        let is_playing = clock.has_started && client.role() != Role::Visitor;
        let is_running = client.status() == ClientStatus::Playing;
        Status {
            stage: if is_playing { Phase::Playing } else { Phase::Lobby },
            can_command: client.role().seat().is_some(),
            can_save: self.sim_to_save().is_some(),
            is_host: self.server().is_some(),
            tick: self.perspective().and_then(|it| it.now()).map_or(0, |now| now.tick().0),
            ticks_per_second: if is_running {
                clock.ticks_per_second(client.ruleset())
            } else {
                0.0
            },
            days_per_second: clock.days_per_second,
            is_paused: clock.is_paused,
            notice: self.notice(),
            can_take_over: self.server().is_some_and(Server::is_in_doubt)
                || self.memory.needs_operator && client.can_take_over(),
            link: Some((
                client.traffic().link.round_trip.as_millis(),
                self.memory.bytes_per_second,
            )),
            invitation: self.server().and_then(Server::invitation_text),
            members: members.chain(applicants.map(|it| self.member_info(it.0, true))).collect(),
            renamed: self.memory.renamed.iter().copied().collect(),
            span: None,
        }
    }

    fn sim_to_save(&self) -> Option<&Sim> {
        self.server().map(Server::sim).or(self.client.sim())
    }

    fn unanswered(&self) -> Vec<Order> {
        self.memory.unanswered.values().cloned().collect()
    }

    fn act(&mut self, act: Action) -> Result<(), String> {
        let unless = |is_done: bool, reason: &str| is_done.then_some(()).ok_or(reason.to_owned());
        match act {
            Action::Order(order) => {
                let ruleset = self.client.ruleset().clone();
                let viewpoint = self.frame.view().map_or(Viewpoint::Files, Viewpoint::Faction);
                let sequence = order.check_and_submit(
                    &Perspective { ruleset: &ruleset, viewpoint },
                    Some(self.client),
                )?;
                self.memory
                    .unanswered
                    .extend(sequence.filter(|_| !order.is_predicted()).zip(Some(order)));
            }
            Action::Sit { nation, password } => {
                let seat = self.client.ruleset().factions().nth(nation);
                let role = Role::Player(seat.ok_or("there is no such nation")?);
                let password = if password.is_empty() {
                    self.memory.password.clone()
                } else {
                    password.into()
                };
                unless(
                    self.client.ask_for_role(role, password),
                    "that seat cannot be asked for now",
                )?;
                self.memory.unanswered.clear();
            }
            Action::Ready(is_ready) => self.client.set_ready(is_ready),
            Action::Start(()) => self.server_mut()?.start(),
            Action::TakeOver(()) => {
                let has_stayed = self.server_mut().is_ok_and(Server::stay_host);
                unless(has_stayed || self.client.take_over(), "the match has a host")?;
            }
            Action::Pause(is_paused) => match self.server_mut() {
                Ok(server) => server.set_paused(is_paused),
                Err(_) => self.client.ask_for_pause(is_paused),
            },
            Action::Speed(speed) => {
                unless(self.server_mut()?.set_speed(speed), "that is no speed")?
            }
            Action::Say(text) => self.client.say(&text),
            Action::Admit(id) => {
                unless(self.server_mut()?.admit(MemberId(id)), "they could not come in")?
            }
            Action::TurnAway(id) => _ = self.server_mut()?.kick(MemberId(id)),
            Action::Save(_) | Action::Seek(_) | Action::Watch(_) => {
                return Err("that is only for a replay".into());
            }
        }
        Ok(())
    }
}
