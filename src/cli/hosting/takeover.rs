//! Host migration for `join`: prepares a replica to take over, and supervises its server once it has.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::admin_orders::{AdminOrder, done};
use super::content_copy;
use super::control::Control;
use super::listening::{Listener, Transport, listen, report_listening};
use super::supervisor::{Supervisor, open_control, takeover_command};
use crate::cli::support::hook::ServerHook;
use crate::cli::support::keys::server_key;
use crate::cli::support::terminal::Reporter;
use crate::net::{Client, ClientEvent, UdpLink};
use crate::sim::{GameError, GameSource, StateFolder};

pub(crate) struct Takeover {
    /// The address to listen on once the client is a replica. A fogged client opens no port.
    pending: Option<SocketAddr>,
    /// An address that was asked for is taken at once, so that a bad one is an error.
    listener: Option<UdpLink>,
    transport: Transport,
    /// The port that `admin` knows this process by, and its link if that is not the one that was offered.
    port: u16,
    spare: Option<UdpLink>,
    folder: Option<StateFolder>,
    /// The admin channel, while the replica waits for `admin takeover`.
    control: Option<Control>,
    supervisor: Option<Supervisor>,
    new_hook: fn() -> Box<dyn ServerHook>,
    reporter: Reporter,
}

impl Takeover {
    /// Call it once any server that the client runs has been closed.
    pub fn stop(&mut self, client: &Client) {
        self.supervisor.iter_mut().zip(client.server()).for_each(|(it, server)| it.stop(server));
    }

    pub fn new(
        (asked, own): (Option<SocketAddr>, SocketAddr),
        transport: Transport,
        (state, source): (Option<&Path>, &GameSource),
        new_hook: fn() -> Box<dyn ServerHook>,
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
        folder.iter().for_each(|folder| content_copy::update(folder, source));
        Ok(Self {
            pending: Some(own),
            listener,
            transport,
            port: 0,
            spare: None,
            folder,
            control: None,
            supervisor: None,
            new_hook,
            reporter,
        })
    }

    /// Call this after each update of the client.
    pub fn update(&mut self, client: &mut Client, events: &[ClientEvent], now: Duration) {
        if let Some(own) = self.pending.take_if(|_| client.sim().is_some()) {
            let is_chosen = self.listener.is_some() || self.folder.is_some();
            match self.listen(own) {
                Ok(Listener { bound, main, spare }) => {
                    (self.port, self.spare) = (bound.port(), spare);
                    if is_chosen { client.ask_to_host(main) } else { client.offer_to_host(main) }
                }
                Err(error) => tracing::warn!("this replica cannot take over: {error}"),
            }
        }
        let Some(server) = client.server_mut() else { return self.await_operator(client, events) };
        let supervisor = self.supervisor.get_or_insert_with(|| {
            if let Some(Err(error)) = self.folder.take().map(|folder| server.keep_in(folder)) {
                tracing::error!("the match goes on without a state folder: {error}");
            }
            self.spare.take().into_iter().for_each(|link| server.add_link(link));
            let mut hook = (self.new_hook)();
            if let Err(error) = hook.start(server) {
                tracing::error!(
                    "the match goes on, though the game's hook has failed to start: {error}"
                );
            }
            let supervisor = Supervisor::new(
                self.port,
                (self.control.take(), None),
                hook,
                self.reporter.with_prefix("host_"),
            );
            report_listening(self.reporter, "hosting", server, [None; 2]);
            supervisor
        });
        supervisor.update(server, now);
    }

    fn listen(&mut self, own: SocketAddr) -> Result<Listener, GameError> {
        let key = server_key(self.folder.as_ref().map(StateFolder::path))?;
        self.transport.listener(self.listener.take().map_or_else(|| listen(own, &key), Ok)?, &key)
    }

    fn await_operator(&mut self, client: &mut Client, events: &[ClientEvent]) {
        if events.contains(&ClientEvent::TakeoverNeedsOperator) {
            self.control = open_control(self.port);
            let command = takeover_command(self.port);
            let text = format!(
                "the host is lost, and may have gone on without this replica. If it is gone for good, \
                 host the match here with `{command}`"
            );
            self.reporter.report("takeover_needs_operator", text, json!({ "command": command }));
        }
        self.control.take_if(|_| !client.can_take_over());
        for (order, reply) in self.control.iter().flat_map(|it| it.orders.try_iter()) {
            _ = reply.send(match order {
                AdminOrder::Takeover if client.take_over() => Ok(done("this replica takes over")),
                _ => Err("this replica has lost its host, and waits for `admin takeover`".into()),
            });
        }
    }
}
