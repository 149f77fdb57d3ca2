//! Telling every member about the lobby, the chat and the successor.

use std::time::Duration;

use super::{Server, ServerEvent};
use crate::net::protocol::{ToClient, pack};
use crate::net::{Chat, Delivery, Invitation, Link, Lobby, MemberId, Role};

/// A member with more than this on its way is spared the chat.
const CHAT_BACKLOG: usize = 1 << 20;

/// What members have been told.
#[derive(Default)]
pub(super) struct Board {
    lobby: Lobby,
    pub successor: Option<(MemberId, Invitation)>,
    unsent: Vec<Chat>,
}

impl Server {
    /// The members, and the clock.
    pub fn lobby(&self) -> Lobby {
        let members = self.attendees.values().map(|it| (it.member.id, it.member.clone()));
        Lobby { members: members.collect(), clock: self.clock() }
    }

    pub(super) fn post(&mut self, chat: Chat) {
        self.events.push(ServerEvent::Chat(chat.clone()));
        self.board.unsent.push(chat);
    }

    fn has_lobby_changed(&self) -> bool {
        let Lobby { members, clock } = &self.board.lobby;
        *clock != self.clock()
            || members.len() != self.attendees.len()
            || self.attendees.values().any(|it| members.get(&it.member.id) != Some(&it.member))
    }

    pub(super) fn publish(&mut self, now: Duration) {
        let has_new_successor = self.name_successor(now);
        let news = self.has_lobby_changed().then(|| {
            let lobby = self.lobby();
            let earlier = std::mem::replace(&mut self.board.lobby, lobby);
            pack(&self.board.lobby.changes_since(&earlier))
        });
        let (chats, tick) = (std::mem::take(&mut self.board.unsent), self.sim.now().tick());
        for (&peer, attendee) in &mut self.attendees {
            let is_new = !std::mem::replace(&mut attendee.is_briefed, true);
            let hears_chat = self.link.backlog(peer) < CHAT_BACKLOG;
            let mut tell = |kind: ToClient, body: &[u8]| {
                _ = self.link.send(peer, Delivery::Ordered, &kind.message(tick, body));
            };
            if is_new {
                tell(ToClient::Bulletin, &pack(&self.board.lobby.changes_since(&Lobby::default())));
            } else if let Some(news) = &news {
                tell(ToClient::Bulletin, news);
            }
            let is_due = has_new_successor || is_new && self.board.successor.is_some();
            if is_due && attendee.member.role != Role::Visitor {
                tell(ToClient::Successor, &pack(&self.board.successor));
            }
            chats.iter().filter(|_| hears_chat).for_each(|chat| tell(ToClient::Chat, &pack(chat)));
        }
    }
}
