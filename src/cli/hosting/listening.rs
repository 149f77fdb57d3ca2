//! Opens a server's UDP port, and reports its address.

use std::net::SocketAddr;

use serde_json::json;

use crate::cli::support::terminal::Reporter;
use crate::net::{Server, ServerKey, UdpLink};
use crate::sim::GameError;

pub(crate) fn listen(address: SocketAddr, key: &ServerKey) -> Result<UdpLink, GameError> {
    Ok(UdpLink::listen(address, key)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

pub(crate) fn report_listening(
    reporter: Reporter,
    event: &str,
    server: &Server,
    metrics: Option<SocketAddr>,
) {
    let Some(invitation) = server.invitation() else { return };
    let (address, invitation) = (invitation.address.to_string(), invitation.to_string());
    let text = format!("{event} on {address}; the invitation is {invitation}");
    reporter.report(
        event,
        text,
        json!({ "address": address, "invitation": invitation, "metrics": metrics }),
    );
}
