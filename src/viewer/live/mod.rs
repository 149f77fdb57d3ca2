//! A live match on the page. This is all that it takes to connect a renderer: poll a [`Presenter`],
//! redraw what its frame says has changed, and submit commands.

mod actions;
mod notices;
mod status;
mod waiting;

use std::collections::VecDeque;
use std::time::Duration;

use super::news::NewsWatch;
use super::panels::Progress;
use super::perspective::{Perspective, Viewpoint, army_id};
use super::protocol::{Action, Parting, Status};
use super::summary::Summary;
use super::{Backend, Viewer};
use crate::net::{
    Client, ClientError, ClientEvent, ClientStatus, Dismissal, JoinRefusal, MemberId, Password,
    Server, ServerEvent,
};
use crate::present::{Frame, Presenter, Smoothing};
use crate::strategy::{Nation, Province, Unit};
use crate::{Faction, Sim, Tick};

const RENAMINGS_KEPT: usize = 16;

pub(crate) struct LiveMatch {
    presenter: Presenter,
    notices: notices::Notices,
    memory: Memory,
    /// The tick of the view that was last looked at.
    seen_tick: Option<Tick>,
}

/// What is kept from earlier frames.
#[derive(Default)]
struct Memory {
    /// The password for a seat that the player picks without typing one.
    password: Password,
    /// The seat that was last asked for, and whether it has asked for its password.
    asked_seat: Option<(Faction, bool)>,
    renamed: VecDeque<(u64, u64)>,
    progress: Progress,
    news: NewsWatch,
    waiting: waiting::Waiting,
    is_resyncing: bool,
    /// For the host, the members whose copies are being repaired.
    repairing: Vec<MemberId>,
    /// Whether the client has lost its host, and will not take over unless the player says so.
    needs_operator: bool,
    /// When the present second began, and the bytes received by then.
    second: (Duration, u64),
    bytes_per_second: u64,
}

impl LiveMatch {
    pub fn new(password: Password) -> Self {
        // Nothing in this game moves between days but the markers, which the page glides itself. A figure that was
        // eased would seem to change many times.
        let (extrapolation, blend) = (Duration::ZERO, Duration::ZERO);
        let presenter = Presenter::new(Smoothing {
            interpolates: false,
            extrapolation,
            blend,
            ..Smoothing::default()
        });
        let memory = Memory { password, ..Memory::default() };
        Self { presenter, notices: notices::Notices::default(), memory, seen_tick: None }
    }

    /// Updates the client, answers the page, and returns what has happened. A host passes its server.
    pub fn poll(
        &mut self,
        viewer: &mut Viewer,
        (client, server): (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        let frame =
            self.presenter.poll(client, now).inspect_err(|it| viewer.menu.parting = parting(it))?;
        viewer.lands.mark_dirty(frame.changed_entities::<Province>().map(|it| it.number()));
        if !frame.events().is_empty() || client.view().is_none() {
            viewer.lands.mark_all_dirty();
        }
        self.memory.update(&frame, client, server.as_deref().or(client.server()), now);
        let mut backend = LiveBackend { frame, client, server, memory: &mut self.memory, now };
        self.notices.update(&backend, &mut viewer.notes);
        let tick = backend.perspective().and_then(|it| it.now()).map(|it| it.tick());
        let has_changes = frame.changed_entities::<Nation>().next().is_some()
            || frame.changed_entities::<Province>().next().is_some()
            || frame.changed_entities::<Unit>().next().is_some();
        let is_new_day = std::mem::replace(&mut self.seen_tick, tick) != tick;
        if is_new_day || has_changes || !frame.events().is_empty() || !frame.outcomes().is_empty() {
            backend.follow_view(viewer, is_new_day);
        }
        if backend.client.ruleset().result().is_some() {
            viewer.menu.closing = backend.closing();
        }
        if backend.client.status() == ClientStatus::Finished && viewer.menu.closing.is_none() {
            let text = "The match has ended".into();
            viewer.menu.parting = Some(Parting { text, needs_password: false });
        }
        viewer.menu.is_public = backend.is_public();
        viewer.answer_calls(&mut backend);
        Ok(frame.events().to_vec())
    }
}

/// The terminal's message also names flags, which a page has none of.
fn parting(error: &ClientError) -> Option<Parting> {
    let needs_password = *error == ClientError::Refused(JoinRefusal::WrongServerPassword);
    let text = match error {
        ClientError::Dismissed(Dismissal::Kicked) => "The host has removed you".into(),
        ClientError::Dismissed(why) => super::text::sentence(&why.to_string()),
        _ if needs_password => "This match needs the server's password".into(),
        _ => return None,
    };
    Some(Parting { text, needs_password })
}

impl Memory {
    fn update(
        &mut self,
        frame: &Frame<'_>,
        client: &Client,
        server: Option<&Server>,
        now: Duration,
    ) {
        for ((old, new), own) in frame.renamed::<Unit>().zip(client.role().seat().iter().cycle()) {
            self.renamed.push_front((army_id(*own, old.number()), army_id(*own, new.number())));
            self.renamed.truncate(RENAMINGS_KEPT);
        }
        frame.outcomes().iter().for_each(|it| self.progress.note_outcome(it.sequence));
        for event in frame.events() {
            match event {
                ClientEvent::Reconnecting => self.needs_operator = false,
                ClientEvent::TakeoverNeedsOperator => self.needs_operator = true,
                ClientEvent::Repairing | ClientEvent::Resyncing => self.is_resyncing = true,
                ClientEvent::Repaired(_) | ClientEvent::Resynced(_) | ClientEvent::Synchronised => {
                    self.is_resyncing = false;
                }
                ClientEvent::RoleRefused(JoinRefusal::WrongPassword) => {
                    self.asked_seat.iter_mut().for_each(|it| it.1 = true);
                }
                _ => {}
            }
        }
        for event in server.into_iter().flat_map(Server::events) {
            match event {
                ServerEvent::Repairing(it) if !self.repairing.contains(&it.id) => {
                    self.repairing.push(it.id)
                }
                ServerEvent::Repaired(it) => self.repairing.retain(|&id| id != it.id),
                _ => {}
            }
        }
        self.repairing.retain(|&id| client.lobby().members().any(|it| it.id == id));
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
    memory: &'a mut Memory,
    now: Duration,
}

fn perspective_of<'a>(frame: &Frame<'a>, client: &'a Client) -> Perspective<'a> {
    let viewpoint = match (client.role().faction(), client.sim()) {
        (Some(_), _) => frame.view().map_or(Viewpoint::Files, Viewpoint::Faction),
        (None, sim) => sim.map_or(Viewpoint::Files, Viewpoint::World),
    };
    Perspective { ruleset: client.ruleset(), viewpoint }
}

impl LiveBackend<'_> {
    fn server(&self) -> Option<&Server> {
        self.server.as_deref().or(self.client.server())
    }

    fn server_mut(&mut self) -> Result<&mut Server, &'static str> {
        self.server.as_deref_mut().or(self.client.server_mut()).ok_or("only the host can do that")
    }

    /// Whether this process hosts a match that nobody else is in.
    fn is_alone(&self) -> bool {
        self.server().is_some() && self.client.lobby().members().len() == 1
    }

    /// Brings up to date all that is worked out from changes of the view.
    fn follow_view(&mut self, viewer: &mut Viewer, is_new_day: bool) {
        let perspective = perspective_of(&self.frame, self.client);
        let Some(today) = perspective.now().map(|it| it.tick()) else { return };
        for news in self.memory.news.update(&perspective) {
            viewer.notes.announce(news, perspective.date(today));
        }
        perspective.own_view().iter().for_each(|view| self.memory.progress.update(view));
        if is_new_day {
            viewer.summary = viewer.atlas.as_ref().and_then(|it| Summary::of(&perspective, it));
        }
        self.wait_for_answers(viewer.is_watched());
    }
}

impl Backend for LiveBackend<'_> {
    fn perspective(&self) -> Option<Perspective<'_>> {
        Some(perspective_of(&self.frame, self.client))
    }

    fn status(&self) -> Status {
        self.current_status()
    }

    fn sim_to_save(&self) -> Option<&Sim> {
        self.server().map(Server::sim).or(self.client.sim())
    }

    fn progress(&self) -> Option<&Progress> {
        Some(&self.memory.progress)
    }

    fn act(&mut self, act: Action) -> Result<(), String> {
        self.carry_out(act)
    }
}
