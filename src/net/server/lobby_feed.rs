//! Telling every member about the lobby, the chat and the match's status.

use std::collections::HashMap;
use std::time::Duration;

use super::connections::Connections;
use super::sessions::Sessions;
use crate::ecs::MatchStatus;
use crate::net::protocol::{ToClient, pack};
use crate::net::{Chat, Clock, Departure, Lobby, MemberId, Turn};
use crate::sim::Sim;

/// A member whose backlog is at least this many bytes is not sent chat.
const CHAT_BACKLOG: usize = 1 << 20;

#[derive(Default)]
pub(super) struct LobbyFeed {
    /// The lobby as it was last sent to the members.
    published: Lobby,
    status: MatchStatus,
    unsent: Vec<Chat>,
    /// Why each member has gone since the last send.
    departures: HashMap<MemberId, Departure>,
}

pub(super) fn lobby_of(sessions: &Sessions, (clock, turn): (Clock, Option<Turn>)) -> Lobby {
    let members = sessions.by_peer.values().map(|it| (it.member.id, it.member.clone()));
    Lobby { members: members.collect(), clock, turn }
}

impl LobbyFeed {
    pub fn post(&mut self, chat: Chat) {
        self.unsent.push(chat);
    }

    pub fn note_departure(&mut self, member: MemberId, why: Departure) {
        self.departures.insert(member, why);
    }

    fn is_current(&self, sessions: &Sessions, (clock, turn): &(Clock, Option<Turn>)) -> bool {
        let (Lobby { members, .. }, sessions) = (&self.published, &sessions.by_peer);
        (&self.published.clock, &self.published.turn) == (clock, turn)
            && members.len() == sessions.len()
            && sessions.values().all(|it| members.get(&it.member.id) == Some(&it.member))
    }

    pub fn send(
        &mut self,
        (sessions, connections): (&mut Sessions, &mut Connections),
        (sim, now): (&Sim, Duration),
        clock: (Clock, Option<Turn>),
    ) {
        let (tick, status) = (sim.now().tick(), &sim.world.schema.status.stored);
        let has_new_status = self.status != *status;
        if has_new_status {
            self.status = status.clone();
        }
        let departures = std::mem::take(&mut self.departures);
        let changes = (!self.is_current(sessions, &clock)).then(|| {
            let earlier = std::mem::replace(&mut self.published, lobby_of(sessions, clock));
            pack(&self.published.changes_since(&earlier, &departures, now))
        });
        let chats = std::mem::take(&mut self.unsent);
        for (&peer, session) in sessions.by_peer.iter_mut() {
            let hears_chat = connections.backlog(peer) < CHAT_BACKLOG;
            let mut send_to = |kind: ToClient, body: &[u8]| {
                _ = connections.send_ahead(peer, &kind.message(tick, body));
            };
            if has_new_status || !session.knows_lobby {
                send_to(ToClient::Status, &pack(status));
            }
            if !std::mem::replace(&mut session.knows_lobby, true) {
                send_to(
                    ToClient::LobbyUpdate,
                    &pack(&self.published.changes_since(&Lobby::default(), &departures, now)),
                );
            } else if let Some(changes) = &changes {
                send_to(ToClient::LobbyUpdate, changes);
            }
            chats
                .iter()
                .filter(|_| hears_chat)
                .for_each(|chat| send_to(ToClient::Chat, &pack(chat)));
        }
    }
}
