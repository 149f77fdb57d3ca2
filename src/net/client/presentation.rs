//! The parts of a client that only the presentation layer uses.

use std::time::Duration;

use super::{Client, ClientStatus, WorldCopy};
use crate::commands::Packed;
use crate::net::Delivery;
use crate::net::Link;
use crate::net::protocol::{Acknowledgement, Request, ToServer};
use crate::num::Tick;

/// What one update has received. A client that is being presented ends its update after each diff or batch
/// of steps, so that the presenter sees every state.
#[derive(Default)]
pub(crate) struct Received {
    /// The tick that the view has reached, apart from changes that priorities hold back.
    pub tick: Option<Tick>,
    /// The kind and handle of each entity that may have changed.
    pub changed: Vec<(usize, u32)>,
    /// Whether entities were removed. If so, any entity that can hold a reference may have changed too.
    pub has_removals: bool,
    /// Whether any entity at all may have changed, whatever `changed` lists.
    pub is_unlisted: bool,
    /// The server's acknowledgements of input, each with whether it is a correction.
    pub acknowledgements: Vec<(Acknowledgement, bool)>,
    /// Whether the update ended before the link was drained, so that more messages may be waiting.
    pub has_stopped_early: bool,
}

impl Client {
    /// Marks the client as being presented. If it predicts, the server is asked to send results with
    /// outcomes.
    pub(crate) fn present(&mut self, predicts: bool) {
        self.is_presented = true;
        if predicts && !std::mem::replace(&mut self.predicts, true) {
            self.requests.push_back(Request::Promptness);
        }
    }

    /// The client's commands whose results are not yet in its view, each with its sequence number.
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

    /// Sends continuous input unreliably. The message leaves with the next flush, or is lost.
    pub(crate) fn send_input(&mut self, body: &[u8]) {
        if let Some(peer) = self.peer.filter(|_| self.status == ClientStatus::Playing) {
            _ = self.link.send(peer, Delivery::Unreliable, &ToServer::input(body));
        }
    }

    pub(crate) fn flush(&mut self, now: Duration) {
        self.link.flush(now);
    }
}
