//! What a client offers to the presentation layer.

use std::time::Duration;

use super::{Client, ClientStatus, WorldCopy};
use crate::commands::Packed;
use crate::net::Delivery;
use crate::net::protocol::{Acknowledgement, Request, ToServer};
use crate::num::Tick;

/// What one update has brought. While it is presented, a client stops after each diff or batch of steps.
#[derive(Default)]
pub(crate) struct News {
    /// The view is as of this tick, as far as priorities allow.
    pub tick: Option<Tick>,
    /// The entities that may have changed.
    pub changed: Vec<(usize, u32)>,
    /// So may any that can hold a reference.
    pub has_removals: bool,
    /// So may any at all.
    pub is_unlisted: bool,
    /// Each with whether it is a correction.
    pub acknowledgements: Vec<(Acknowledgement, bool)>,
    /// More may be waiting.
    pub has_stopped_early: bool,
}

impl Client {
    pub(crate) fn present(&mut self, predicts: bool) {
        self.is_presented = true;
        if predicts && !std::mem::replace(&mut self.predicts, true) {
            self.requests.push_back(Request::Promptness);
        }
    }

    /// Its commands whose results are not in its view, each with its number.
    pub(crate) fn pending(&self) -> impl Iterator<Item = (u64, &Packed)> {
        let first = match (&self.world_copy, self.world_copy.sim().zip(self.role.seat())) {
            (WorldCopy::Replica(_), _) if self.ahead.is_some() => self.outbox.end(),
            (_, Some((sim, seat))) => {
                sim.receipts.of(seat, self.credentials.client_id()).map_or(0, |it| it.next)
            }
            _ => self.outbox.answered,
        };
        (first.max(self.outbox.oldest)..).zip(self.outbox.from(first))
    }

    /// It goes with the next flush, or not at all.
    pub(crate) fn send_input(&mut self, body: &[u8]) {
        if let Some(peer) = self.peer.filter(|_| self.status == ClientStatus::Playing) {
            _ = self.link.send(peer, Delivery::Unreliable, &ToServer::input(body));
        }
    }

    pub(crate) fn flush(&mut self, now: Duration) {
        self.link.flush(now);
    }
}
