//! Telling every member about the lobby and the chat.

use super::connections::Connections;
use super::sessions::Sessions;
use crate::net::protocol::{ToClient, pack};
use crate::net::{Chat, Clock, Lobby};
use crate::num::Tick;

/// A member whose backlog is at least this many bytes is not sent chat.
const CHAT_BACKLOG: usize = 1 << 20;

#[derive(Default)]
pub(super) struct LobbyFeed {
    /// The lobby as it was last sent to the members.
    published: Lobby,
    unsent: Vec<Chat>,
}

pub(super) fn lobby_of(sessions: &Sessions, clock: Clock) -> Lobby {
    let members = sessions.by_peer.values().map(|it| (it.member.id, it.member.clone()));
    Lobby { members: members.collect(), clock }
}

impl LobbyFeed {
    pub fn post(&mut self, chat: Chat) {
        self.unsent.push(chat);
    }

    fn is_current(&self, sessions: &Sessions, clock: Clock) -> bool {
        let (Lobby { members, .. }, sessions) = (&self.published, &sessions.by_peer);
        self.published.clock == clock
            && members.len() == sessions.len()
            && sessions.values().all(|it| members.get(&it.member.id) == Some(&it.member))
    }

    pub fn send(
        &mut self,
        sessions: &mut Sessions,
        connections: &mut Connections,
        (clock, tick): (Clock, Tick),
    ) {
        let changes = (!self.is_current(sessions, clock)).then(|| {
            let earlier = std::mem::replace(&mut self.published, lobby_of(sessions, clock));
            pack(&self.published.changes_since(&earlier))
        });
        let chats = std::mem::take(&mut self.unsent);
        for (&peer, session) in sessions.by_peer.iter_mut() {
            let hears_chat = connections.backlog(peer) < CHAT_BACKLOG;
            let mut send_to = |kind: ToClient, body: &[u8]| {
                _ = connections.send_ahead(peer, &kind.message(tick, body));
            };
            if !std::mem::replace(&mut session.knows_lobby, true) {
                send_to(
                    ToClient::LobbyUpdate,
                    &pack(&self.published.changes_since(&Lobby::default())),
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
