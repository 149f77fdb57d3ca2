//! A match in an Agones fleet: what it publishes, and when it takes players.

use std::net::IpAddr;
use std::time::Duration;

use serde_json::json;

use super::allocation;
use super::sidecar::{Sidecar, Status};
use crate::cli::support::terminal::Reporter;
use crate::net::{Address, Server};
use crate::sim::GameError;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const INTERVAL: Duration = Duration::from_millis(200);

/// Dropping it tells Agones to shut the server down.
pub(crate) struct Agones {
    sidecar: Sidecar,
    is_allocated: bool,
    next_update: Duration,
}

impl Agones {
    /// Returns `None` outside a fleet.
    pub fn from_environment() -> Result<Option<Self>, GameError> {
        let Some(port) = std::env::var_os(PORT_VARIABLE).filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let number = port.to_str().and_then(|it| it.trim().parse().ok());
        let number =
            number.ok_or_else(|| format!("{PORT_VARIABLE} is {port:?}, which is no port"))?;
        Ok(Some(Self {
            sidecar: Sidecar::start(number)?,
            is_allocated: false,
            next_update: Duration::ZERO,
        }))
    }

    /// Call it in each round of the match's loop. Returns whether the server has been allocated.
    pub fn update(
        &mut self,
        server: &mut Server,
        reporter: Reporter,
        now: Duration,
    ) -> Result<bool, GameError> {
        if now < self.next_update {
            return Ok(self.is_allocated);
        }
        self.next_update = now + INTERVAL;
        let mut exchange = self.sidecar.exchange();
        exchange.is_alive = true;
        let Some(game_server) = exchange.game_server.clone() else { return Ok(false) };
        if game_server.is_allocated() && !self.is_allocated {
            if let Err(error) =
                allocation::apply(&game_server.object_meta.unwrap_or_default().annotations, server)
            {
                exchange.metadata.insert(("annotation", "error"), error.clone());
                return Err(format!("the allocation is wrong: {error}").into());
            }
            self.is_allocated = true;
            reporter.report("allocated", "Agones has allocated the match", json!({}));
        }
        let free =
            Vec::from_iter(server.free_seats().map(|it| server.sim().ruleset().faction_name(it)));
        exchange.metadata.insert(("label", "free-seats"), free.len().to_string());
        exchange.metadata.insert(("annotation", "free-seats"), json!(free).to_string());
        exchange.metadata.extend(
            game_server
                .status
                .and_then(|it| invitation(server, &it))
                .map(|it| (("annotation", "invitation"), it)),
        );
        exchange.is_ready = true;
        Ok(self.is_allocated)
    }
}

/// The invitation, at the node's address and the port that Agones maps to the match's.
fn invitation(server: &Server, status: &Status) -> Option<String> {
    let own = server.invitation()?;
    if !matches!(own.address, Address::Udp(_)) {
        return server.invitation_text();
    }
    let port = status.ports.iter().find(|it| it.name == "game").or(status.ports.first())?.port;
    let host = match status.address.parse() {
        Ok(IpAddr::V6(ip)) => format!("[{ip}]"),
        _ => Some(status.address.clone()).filter(|it| !it.is_empty())?,
    };
    Some(format!("{}@{host}:{port}", own.key?))
}
