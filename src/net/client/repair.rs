//! The client's side of checking its view against the server's record, and of repairing it.

use std::collections::VecDeque;

use serde_json::Value;

use super::ClientEvent;
use crate::ecs::{DecodeError, StateHash};
use crate::net::Mirror;
use crate::net::protocol::{CHECKS_KEPT, ToClient, ToServer};
use crate::net::replication::RepairExchange;
use crate::num::Tick;

/// One comparison of a client's copy with what the server has sent it, or of a replica with its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The tick on which the server made the check.
    pub tick: Tick,
    /// The root hash of what the client should have held.
    pub expected: StateHash,
    /// The root hash of what the client did hold.
    pub found: StateHash,
}

/// What a repair changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The entities that were wrong, missing or left over.
    pub entities: usize,
    /// The components that were sent again.
    pub components: usize,
    /// The size of the repair's messages in both directions, in bytes.
    pub bytes: usize,
    /// The view before the repair, as [`View::to_json`](crate::View::to_json) gives it.
    pub before: Value,
    /// The view after the repair, which matches the server's.
    pub after: Value,
}

#[derive(Default)]
pub(super) struct Repairs {
    pub checks: VecDeque<Check>,
    /// The events caused by the message that is being read.
    pub events: Vec<ClientEvent>,
    pub count: u64,
    /// Whether the copy comes from a cache. Bringing such a copy up to date is not reported as a repair.
    pub is_from_cache: bool,
    ongoing: Option<Box<Repair>>,
    exchange: Option<RepairExchange>,
}

impl Repairs {
    pub fn is_trusted(&self) -> bool {
        self.ongoing.is_none() && !self.is_from_cache
    }

    /// Resets the state for a new connection, which cannot continue an earlier connection's repair.
    pub fn begin(&mut self, is_from_cache: bool) {
        (self.is_from_cache, self.ongoing, self.exchange) = (is_from_cache, None, None);
    }

    pub fn note(&mut self, check: Check) {
        self.checks.drain(..(self.checks.len() + 1).saturating_sub(CHECKS_KEPT));
        self.checks.push_back(check);
    }

    /// Marks the copy as wrong. Returns whether it was trusted until this call.
    fn mark_wrong(&mut self) -> bool {
        let is_new = self.is_trusted();
        if is_new {
            self.ongoing = Some(Box::default());
            self.events.push(ClientEvent::Repairing);
        }
        is_new
    }

    /// Applies a diff, and returns any reply. Diffs are packed against what the copy should hold, so
    /// a wrong copy can make a sound one unreadable.
    pub fn read_diff(
        &mut self,
        mirror: &mut Mirror,
        diff: &[u8],
    ) -> Result<Option<Vec<u8>>, DecodeError> {
        if self.exchange.is_some() || self.is_from_cache {
            return Err(DecodeError::Invalid("message type"));
        }
        Ok((mirror.apply(diff).is_err() && self.mark_wrong()).then(ToServer::unreadable))
    }

    /// Reads a check, a turn of digests or a patch, and returns the reply.
    pub fn read(
        &mut self,
        mirror: &mut Mirror,
        (kind, tick, body): (ToClient, Tick, &[u8]),
    ) -> Result<Vec<u8>, DecodeError> {
        if kind == ToClient::Digests {
            self.mark_wrong();
            let reply = ToServer::digests(&mirror.take_turn(&mut self.exchange, body)?);
            self.count_bytes(body, &reply);
            return Ok(reply);
        }
        let (&expected, patch) = body.split_first_chunk::<32>().ok_or(DecodeError::Truncated)?;
        match (kind, self.exchange.take()) {
            (ToClient::Patch, Some(exchange)) => self.patch(mirror, exchange, patch)?,
            (ToClient::Check, None) if patch.is_empty() => {}
            _ => return Err(DecodeError::Invalid("message type")),
        }
        let root = mirror.root();
        let [expected, found] = [expected, root].map(|it| StateHash(it.into()));
        self.note(Check { tick, expected, found });
        let reply = ToServer::verdict(root);
        if found != expected {
            self.mark_wrong();
        }
        self.count_bytes(body, &reply);
        if found == expected && kind == ToClient::Patch {
            self.finish(mirror);
        }
        Ok(reply)
    }

    fn count_bytes(&mut self, body: &[u8], reply: &[u8]) {
        self.ongoing
            .iter_mut()
            .for_each(|it| it.bytes += ToClient::HEADER + body.len() + reply.len());
    }

    fn patch(
        &mut self,
        mirror: &mut Mirror,
        exchange: RepairExchange,
        patch: &[u8],
    ) -> Result<(), DecodeError> {
        if let Some(repair) = self.ongoing.as_mut().filter(|it| it.before.is_null()) {
            repair.before = mirror.view().to_json();
        }
        let repaired = mirror.apply_patch(exchange, patch)?;
        if let Some(repair) = &mut self.ongoing {
            repair.entities += repaired.entities;
            repair.components += repaired.components;
        }
        Ok(())
    }

    fn finish(&mut self, mirror: &Mirror) {
        self.is_from_cache = false;
        let Some(mut repair) = self.ongoing.take() else { return };
        let Repair { entities, components, bytes, .. } = *repair;
        tracing::warn!(
            entities,
            components,
            bytes,
            "this client's copy was wrong, and has been repaired"
        );
        (repair.after, self.count) = (mirror.view().to_json(), self.count + 1);
        self.events.push(ClientEvent::Repaired(repair));
    }
}
