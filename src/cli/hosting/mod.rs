//! What a process needs to host a match, whether from the start or by taking over.

pub(super) mod admin_orders;
pub(super) mod agones;
mod allocation;
pub(super) mod content_copy;
pub(super) mod control;
pub(super) mod idleness;
pub(super) mod listening;
pub(super) mod metrics;
mod sidecar;
pub(super) mod supervisor;
pub(super) mod takeover;
#[cfg(feature = "websocket")]
pub(super) mod web;
