//! Naming the member that will take over, and taking over.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::accounts::Accounts;
use super::attendee::{Attendee, Stage};
use super::{Server, ServerEvent, ServerOptions};
use crate::ecs::Faction;
use crate::net::protocol::{ToClient, pack};
use crate::net::{Address, Link, Role};
use crate::sim::Sim;

/// One that is this far behind may be dead, so any other is named before it.
const LAG_IN_DOUBT: Duration = Duration::from_secs(2);

/// All that a successor needs beside the match itself.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Charter {
    options: ServerOptions,
    /// The hash of the server's password.
    password: Option<String>,
    accounts: Accounts,
    paused_by: Option<Faction>,
    without_ai: Vec<Faction>,
}

impl Server {
    /// Keeps the successor while it is fit, and its charter up to date. Says whether there is another.
    pub(super) fn name_successor(&mut self, now: Duration) -> bool {
        let is_far =
            |it: &Attendee| it.address.is_some_and(|at| at != Address::Local && !at.is_loopback());
        let is_anyone_far = self.attendees.values().any(is_far);
        let is_fit = |it: &Attendee| {
            it.replica().is_some_and(|replica| replica.stage == Stage::Playing)
                && it.member.role != Role::Overseer
                && (is_far(it) || !is_anyone_far)
        };
        let present = self.board.successor.map(|it| it.0);
        let fit = self.attendees.iter().filter(|it| it.1.offer.is_some() && is_fit(it.1));
        let best = fit.min_by_key(|(_, it)| {
            let is_doubtful = it.replica().is_some_and(|replica| replica.lag(now) > LAG_IN_DOUBT);
            (
                is_doubtful,
                it.member.role != Role::Standby,
                !it.is_keen,
                Some(it.member.id) != present,
                it.member.id,
            )
        });
        let named = best.and_then(|(_, it)| Some((it.member.id, it.offer?)));
        let is_other = std::mem::replace(&mut self.board.successor, named) != named;
        if is_other {
            self.accounts.change().successor = named.map(|it| it.1.address.to_string());
        }
        let Some((&peer, successor)) = best else { return is_other };
        self.events.extend(is_other.then(|| ServerEvent::Successor(successor.member.clone())));
        if std::mem::take(&mut self.accounts.is_unsent) || is_other {
            self.tell(peer, ToClient::Charter, &pack(&self.charter()));
        }
        is_other
    }

    fn charter(&self) -> Charter {
        let has_no_ai =
            |it: &Faction| !self.sim.played_by_ai[it.index()] && !self.taken_from_ai.contains(it);
        Charter {
            options: self.options.clone(),
            password: self.door.password.clone(),
            accounts: self.accounts.clone(),
            paused_by: self.timer.paused_by,
            without_ai: self.sim.ruleset().factions().filter(has_no_ai).collect(),
        }
    }

    /// Goes on with a match whose host has gone, and whose players in these seats are expected.
    pub(in crate::net) fn take_over(
        mut sim: Sim,
        link: Box<dyn Link>,
        charter: Charter,
        seats: Vec<Faction>,
    ) -> Self {
        let Charter { mut options, password, accounts, paused_by, without_ai } = charter;
        without_ai.into_iter().for_each(|faction| _ = sim.set_ai(faction, false));
        if accounts.has_started {
            options.wait_for = 0;
        }
        let mut server = Self::on(sim, link, options);
        (server.timer.paused_by, server.accounts) = (paused_by, accounts);
        server.accounts.successor = None;
        for seat in std::mem::replace(&mut server.timer.awaited, seats) {
            if !server.timer.awaited.contains(&seat) {
                server.sim.set_player(seat, false);
            }
        }
        server.door.password = password;
        server
    }
}
