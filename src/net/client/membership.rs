//! A member's name and pending request, and what it knows of the match without a view.

use super::Client;
use crate::net::lobby::truncated;
use crate::net::protocol::Request;
use crate::net::{Departure, Member, MemberId, Role};
use crate::num::Tick;

const DEPARTURES_KEPT: usize = 256;

/// The lobby.
impl Client {
    /// Changes the client's name in the lobby. The name is cut to [`Member::NAME_LIMIT`].
    pub fn rename(&mut self, name: &str) {
        self.name = truncated(name, Member::NAME_LIMIT);
        self.requests.push_back(Request::Rename(self.name.clone()));
    }

    /// The role that the client has [asked for](Self::ask_for_role), while that waits for the operator.
    pub fn awaited_role(&self) -> Option<Role> {
        self.requested_roles.back().copied().filter(|_| self.is_kept_waiting)
    }

    /// Takes back the request for the [awaited role](Self::awaited_role). It is then refused, unless the operator has
    /// been quicker.
    pub fn withdraw_request(&mut self) {
        self.requests.extend(self.awaited_role().map(|_| Request::Withdraw));
    }

    /// Why one of the last 256 members to [leave](super::ClientEvent::Left) has gone. It is `None` for one that went
    /// while this client was away.
    pub fn departure(&self, member: MemberId) -> Option<Departure> {
        self.departures.iter().rfind(|it| it.0 == member).map(|it| it.1)
    }

    pub(super) fn note_departures(&mut self, gone: &[(MemberId, Departure)]) {
        self.departures.extend(gone);
        self.departures.drain(..self.departures.len().saturating_sub(DEPARTURES_KEPT));
    }

    /// The tick of the server's latest message. Unlike a view, it is there in the lobby too.
    pub fn server_tick(&self) -> Option<Tick> {
        self.server_tick
    }

    /// Whether the game's AI [plays](Self::played_by_ai) the client's seat.
    pub fn is_played_by_ai(&self) -> bool {
        self.bot.is_some()
    }
}
