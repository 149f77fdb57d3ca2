//! A client on the page. This is all that it takes to connect a renderer: poll a [`Presenter`],
//! redraw what its frame says has changed, and submit commands.

mod news;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::orders::Order;
use super::protocol::{Act, Attendee, Stage, Status};
use super::window::{Outlook, Window, army_id};
use super::{Source, Viewer};
use crate::net::{Client, ClientError, ClientEvent, ClientStatus};
use crate::net::{Member, MemberId, Password, Role, Server};
use crate::present::{Frame, Presenter, Smoothing};
use crate::strategy::{Province, Unit};
use crate::{Faction, Sim};

const RENAMINGS_KEPT: usize = 16;

pub(crate) struct Seat {
    presenter: Presenter,
    news: news::News,
    notebook: Notebook,
}

/// What a page's next status needs of earlier frames.
#[derive(Default)]
struct Notebook {
    /// For a seat that is picked without one.
    password: Password,
    renamed: VecDeque<(u64, u64)>,
    /// By sequence number.
    unanswered: BTreeMap<u64, Order>,
    is_resyncing: bool,
    /// It has lost its host, and will not take over unless the player says so.
    needs_operator: bool,
    /// When the present second began, and the bytes received by then.
    second: (Duration, u64),
    bytes_per_second: u64,
}

impl Seat {
    pub fn new(password: Password) -> Self {
        // Nothing in this game moves between days but the markers, which the page glides itself.
        let presenter = Presenter::new(Smoothing { interpolates: false, ..Smoothing::default() });
        let notebook = Notebook { password, ..Notebook::default() };
        Self { presenter, news: news::News::default(), notebook }
    }

    /// Updates the client, answers the page, and returns what has happened. A host gives its server.
    pub fn poll(
        &mut self,
        viewer: &mut Viewer,
        (client, server): (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        let frame = self.presenter.poll(client, now)?;
        viewer.lands.touch(frame.changed_entities::<Province>().map(|it| it.number()));
        if !frame.events().is_empty() || client.view().is_none() {
            viewer.lands.touch_all();
        }
        self.notebook.note(&frame, client, now);
        let mut table = Table { frame, client, server, notebook: &mut self.notebook };
        table.window().iter().for_each(|it| self.news.tell(&frame, it, &mut viewer.notes));
        viewer.attend(&mut table);
        Ok(frame.events().to_vec())
    }
}

impl Notebook {
    fn note(&mut self, frame: &Frame<'_>, client: &Client, now: Duration) {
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

struct Table<'a> {
    frame: Frame<'a>,
    client: &'a mut Client,
    server: Option<&'a mut Server>,
    notebook: &'a mut Notebook,
}

impl Table<'_> {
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
            _ if self.notebook.is_resyncing => "Resynchronising".into(),
            _ if self.client.lobby().clock().is_slowed => "Slowed, for a player who lags".into(),
            _ => return None,
        })
    }

    fn attendee(&self, member: &Member, is_waiting: bool) -> Attendee {
        Attendee {
            id: member.id.0,
            name: news::shown_name(member, self.client.lobby()),
            nation: member.role.seat().map(Faction::index),
            role: member.role.describe(self.client.ruleset()),
            is_ready: member.is_ready,
            is_self: Some(member.id) == self.client.id(),
            is_waiting,
        }
    }
}

impl Source for Table<'_> {
    fn window(&self) -> Option<Window<'_>> {
        let outlook = match (self.client.role().faction(), self.client.sim()) {
            (Some(_), _) => self.frame.view().map_or(Outlook::Files, Outlook::Faction),
            (None, sim) => sim.map_or(Outlook::Files, Outlook::Truth),
        };
        Some(Window { ruleset: self.client.ruleset(), outlook })
    }

    fn status(&self) -> Status {
        let (client, clock) = (&self.client, self.client.lobby().clock());
        let members = client.lobby().members().map(|it| self.attendee(it, false));
        let applicants = self.server().into_iter().flat_map(Server::applicants);
        let is_playing = clock.has_started && client.role() != Role::Visitor;
        let is_running = client.status() == ClientStatus::Playing;
        Status {
            stage: if is_playing { Stage::Playing } else { Stage::Lobby },
            can_command: client.role().seat().is_some(),
            can_save: self.sim_to_save().is_some(),
            is_host: self.server().is_some(),
            tick: self.window().and_then(|it| it.now()).map_or(0, |now| now.tick().0),
            ticks_per_second: if is_running {
                clock.ticks_per_second(client.ruleset())
            } else {
                0.0
            },
            days_per_second: clock.days_per_second,
            is_paused: clock.is_paused,
            notice: self.notice(),
            can_take_over: self.server().is_some_and(Server::is_in_doubt)
                || self.notebook.needs_operator && client.can_take_over(),
            link: Some((
                client.traffic().link.round_trip.as_millis(),
                self.notebook.bytes_per_second,
            )),
            invitation: self.server().and_then(Server::invitation).map(|it| it.to_string()),
            members: members.chain(applicants.map(|it| self.attendee(it.0, true))).collect(),
            renamed: self.notebook.renamed.iter().copied().collect(),
            span: None,
        }
    }

    fn sim_to_save(&self) -> Option<&Sim> {
        self.server().map(Server::sim).or(self.client.sim())
    }

    fn unanswered(&self) -> Vec<Order> {
        self.notebook.unanswered.values().cloned().collect()
    }

    fn act(&mut self, act: Act) -> Result<(), String> {
        let unless = |is_done: bool, reason: &str| is_done.then_some(()).ok_or(reason.to_owned());
        match act {
            Act::Order(order) => {
                let ruleset = self.client.ruleset().clone();
                let outlook = self.frame.view().map_or(Outlook::Files, Outlook::Faction);
                let sequence =
                    order.give(&Window { ruleset: &ruleset, outlook }, Some(self.client))?;
                self.notebook
                    .unanswered
                    .extend(sequence.filter(|_| !order.is_predicted()).zip(Some(order)));
            }
            Act::Sit { nation, password } => {
                let seat = self.client.ruleset().factions().nth(nation);
                let role = Role::Player(seat.ok_or("there is no such nation")?);
                let password = if password.is_empty() {
                    self.notebook.password.clone()
                } else {
                    password.into()
                };
                unless(
                    self.client.ask_for_role(role, password),
                    "that seat cannot be asked for now",
                )?;
                self.notebook.unanswered.clear();
            }
            Act::Ready(is_ready) => self.client.set_ready(is_ready),
            Act::Start(()) => self.server_mut()?.start(),
            Act::TakeOver(()) => {
                let has_stayed = self.server_mut().is_ok_and(Server::stay_host);
                unless(has_stayed || self.client.take_over(), "the match has a host")?;
            }
            Act::Pause(is_paused) => match self.server_mut() {
                Ok(server) => server.set_paused(is_paused),
                Err(_) => self.client.ask_for_pause(is_paused),
            },
            Act::Speed(speed) => unless(self.server_mut()?.set_speed(speed), "that is no speed")?,
            Act::Say(text) => self.client.say(&text),
            Act::Admit(id) => {
                unless(self.server_mut()?.admit(MemberId(id)), "they could not come in")?
            }
            Act::TurnAway(id) => _ = self.server_mut()?.kick(MemberId(id)),
            Act::Save(_) | Act::Seek(_) | Act::Watch(_) => {
                return Err("that is only for a replay".into());
            }
        }
        Ok(())
    }
}
