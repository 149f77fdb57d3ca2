//! What `join` does so that it can take over, and once it has.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use super::keys::server_key;
use super::operator::Operator;
use super::serve::{listen, report_listening};
use super::terminal::Reporter;
use crate::net::{Client, UdpLink};
use crate::sim::{GameError, StateFolder};

pub(super) struct Heir {
    /// Where it will listen once it is a replica, so that a fogged client opens no port.
    pending: Option<SocketAddr>,
    /// An address that was asked for is taken at once, so that a bad one is an error.
    listener: Option<UdpLink>,
    folder: Option<StateFolder>,
    operator: Option<Operator>,
    reporter: Reporter,
}

impl Heir {
    pub fn new(
        asked: Option<SocketAddr>,
        own: SocketAddr,
        state: Option<&Path>,
        reporter: Reporter,
    ) -> Result<Self, GameError> {
        let folder = state.map(StateFolder::open).transpose()?;
        if let Some(used) = folder.as_ref().filter(|it| it.autosave().is_some()) {
            return Err(format!(
                "{} already holds a match; name a new folder",
                used.path().display()
            )
            .into());
        }
        if let Some(asked) = asked.filter(|it| it.ip().is_loopback() && !own.ip().is_loopback()) {
            return Err(format!(
                "others could not reach {asked}; write --listen 0.0.0.0:{}",
                asked.port()
            )
            .into());
        }
        let listener = asked.map(|address| listen(address, &server_key(state)?)).transpose()?;
        Ok(Self { pending: Some(own), listener, folder, operator: None, reporter })
    }

    /// Call it after each update.
    pub fn attend(&mut self, client: &mut Client, now: Duration) {
        if let Some(own) = self.pending.take_if(|_| client.sim().is_some()) {
            let state = self.folder.as_ref().map(StateFolder::path);
            let is_chosen = self.listener.is_some() || state.is_some();
            match self.listener.take().map_or_else(|| listen(own, &server_key(state)?), Ok) {
                Ok(listener) if is_chosen => client.ask_to_host(listener),
                Ok(listener) => client.offer_to_host(listener),
                Err(error) => tracing::warn!("this replica cannot take over: {error}"),
            }
        }
        let Some(server) = client.server_mut() else { return };
        let operator = self.operator.get_or_insert_with(|| {
            if let Some(Err(error)) = self.folder.take().map(|folder| server.keep_in(folder)) {
                tracing::error!("the match goes on without a state folder: {error}");
            }
            let operator = Operator::new(server, None, self.reporter.with_prefix("host_"));
            report_listening(self.reporter, "hosting", server, None);
            operator
        });
        operator.attend(server, now);
    }
}
