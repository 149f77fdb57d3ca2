//! Opens a process's links, over UDP or through a relay, and reports where it listens.

use std::net::SocketAddr;

use serde_json::json;

use crate::cli::support::game::GameLoader;
use crate::cli::support::relay::Relay;
use crate::cli::support::terminal::Reporter;
use crate::net::{Address, Invitation, Server, ServerKey, SharedLink, UdpLink};
use crate::sim::GameError;

pub(crate) fn listen(address: SocketAddr, key: &ServerKey) -> Result<UdpLink, GameError> {
    Ok(UdpLink::listen(address, key)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

/// A server's links. Even with a relay it has a UDP port, whose number tells it from the user's other servers.
pub(crate) struct Listener {
    pub bound: SocketAddr,
    /// The link of the invitation.
    pub main: SharedLink,
    /// The UDP link, if the main one goes through a relay.
    pub spare: Option<UdpLink>,
}

/// The relay that the user has named, if any.
pub(crate) struct Transport(Option<Box<dyn Relay>>);

impl Transport {
    pub fn new(loader: GameLoader, relay: Option<&str>) -> Result<Self, GameError> {
        relay.map(loader.open_relay).transpose().map(Self)
    }

    pub fn listener(&self, udp: UdpLink, key: &ServerKey) -> Result<Listener, GameError> {
        let bound = udp.local_address();
        let Some(relay) = &self.0 else {
            return Ok(Listener { bound, main: SharedLink::new(udp), spare: None });
        };
        let main = relay
            .listen(key, bound.port())
            .map_err(|error| format!("cannot listen through the relay: {error}"))?;
        Ok(Listener { bound, main: SharedLink::from_box(main), spare: Some(udp) })
    }

    /// A client's link, and the address on which it would listen as a successor.
    pub fn connect(&self, server: Invitation) -> Result<(SharedLink, SocketAddr), GameError> {
        let link = match (server.address, &self.0) {
            (_, Some(relay)) => relay
                .connect(server)
                .map(|it| (SharedLink::from_box(it), ([127, 0, 0, 1], 0).into())),
            (Address::Udp(address), None) => UdpLink::connect(address, server.key).map(|it| {
                let own = SocketAddr::new(it.local_address().ip(), 0);
                (SharedLink::new(it), own)
            }),
            (address, None) => {
                return Err(format!(
                    "{address} needs a relay; paste the whole invitation, or give --relay"
                )
                .into());
            }
        };
        Ok(link.map_err(|error| format!("cannot reach {}: {error}", server.address))?)
    }
}

pub(crate) fn report_listening(
    reporter: Reporter,
    event: &str,
    server: &Server,
    [bound, metrics]: [Option<SocketAddr>; 2],
) {
    let Some((own, invitation)) = server.invitation().zip(server.invitation_text()) else { return };
    let address = bound.map_or(own.address, Address::Udp).to_string();
    let text = format!("{event} on {address}; the invitation is {invitation}");
    reporter.report(
        event,
        text,
        json!({ "address": address, "invitation": invitation, "metrics": metrics }),
    );
}
