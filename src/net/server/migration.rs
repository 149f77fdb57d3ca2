//! A server's part in host migration: taking over, notifying former hosts, and stepping down.

use std::time::Duration;

use super::clock::Phase;
use super::former_hosts::{FormerHost, TakeoverNotifier, note_former_host};
use super::succession::Succession;
use super::{MigrationState, Server, ServerEvent};
use crate::ecs::Faction;
use crate::net::SharedLink;
use crate::net::protocol::DisconnectNotice;
use crate::net::{Dismissal, Invitation, Link};
use crate::sim::Sim;

/// Host migration.
impl Server {
    /// Makes a server for a match whose host has gone. `seat` is the successor's own seat. `former` is the
    /// address of the old host, or `None` if that host has quit for good.
    pub(in crate::net) fn take_over(
        mut sim: Sim,
        listener: SharedLink,
        (state, seat): (MigrationState, Option<Faction>),
        former: Option<Invitation>,
    ) -> Self {
        let MigrationState { mut options, host, without_ai, is_in_lobby, voters, token } = state;
        without_ai.into_iter().for_each(|faction| _ = sim.set_ai(faction, false));
        let returning =
            (!is_in_lobby).then(|| voters.iter().map(|it| it.seat).chain(seat).collect());
        if !is_in_lobby {
            options.wait_for = 0;
        }
        let mut server = Self::on(sim, listener, options);
        let mut former_hosts = host.succession.former_hosts.clone();
        note_former_host(
            &mut former_hosts,
            former.map(|invitation| FormerHost { invitation, token }),
        );
        *server.succession = Succession::inherit(host.succession, former_hosts);
        server.clock.restore(host.clock, false);
        server.turns.restore(host.turn);
        server.adopt(host.accounts, returning);
        server
    }

    /// The latest host that this server has taken over from, if that host may come back.
    pub fn former_host(&self) -> Option<Invitation> {
        self.succession.record().former_hosts.last().map(|it| it.invitation)
    }

    /// Gives the server a client link with which to tell its [former hosts](Self::former_host) that they are
    /// replaced. A successor does that by itself, so this is needed only after a restart from a state
    /// folder.
    pub fn notify_former_hosts(&mut self, link: impl Link + 'static) {
        self.notify_through(SharedLink::new(link));
    }

    pub(in crate::net) fn notify_through(&mut self, link: SharedLink) {
        self.notifier = Some(TakeoverNotifier::new(link, &self.succession.record().former_hosts));
    }

    pub(super) fn update_notifier(&mut self, now: Duration) {
        let (own, is_running) = (self.invitation(), self.clock.phase() != Phase::Over);
        let calling = self.notifier.as_mut().zip(own).filter(|_| is_running);
        match calling.and_then(|(notifier, own)| notifier.update(own, now)) {
            Some(rival) if self.sessions.players().next().is_none() => self.step_down(rival),
            Some(rival) => self.updates.events.push(ServerEvent::RivalHost(rival)),
            None => {}
        }
    }

    /// Where the match has gone on, if a successor has taken over from this server.
    pub fn replaced_by(&self) -> Option<Invitation> {
        self.succession.replaced_by()
    }

    /// Whether the match is halted because this server cannot be sure that it is still the host: it has lost
    /// its successor and too many of its players. The match goes on when they are back, or after
    /// [`stay_host`](Self::stay_host).
    pub fn is_in_doubt(&self) -> bool {
        self.succession.is_in_doubt()
    }

    /// Stops the match because another host has taken over. Unlike after [`stop`](Self::stop), the server
    /// goes on reading hellos, so that it can redirect clients.
    pub(super) fn step_down(&mut self, new_host: Invitation) {
        self.succession.note_replacement(new_host);
        self.store_state();
        self.notifier = None;
        self.dismiss_all(DisconnectNotice::Final(Dismissal::Moved(new_host)));
        self.updates.events.push(ServerEvent::Replaced(new_host));
    }
}
