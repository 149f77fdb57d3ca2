//! [`Session`]: the app's part in one match.

use std::time::Duration;

use bevy_ecs::prelude::*;
use fogline::net::{Client, ClientError, Server, ServerEvent};
use fogline::present::{Frame, Presenter, Smoothing};
use fogline::{Handle, Steering, SubmitError, View};

/// A client, and the server beside it if the app hosts. Insert it to begin; remove or replace it to leave.
///
/// The plugin updates both once a frame, by `Time<Real>`. Dropping it tells the other side, and closes the server.
#[derive(Resource)]
pub struct Session {
    client: Client,
    server: Option<Server>,
    presenter: Presenter,
    /// The time of the last update, if there has been one.
    pub(crate) updated: Option<Duration>,
}

impl Session {
    /// Takes part in someone else's match.
    pub fn join(client: Client) -> Self {
        Self { client, server: None, presenter: Presenter::default(), updated: None }
    }

    /// Runs `server`, and plays the faction with this name in it. The host sees only what that faction knows.
    pub fn host(server: Server, faction: &str) -> Self {
        Self::host_with(server, |server| {
            Client::new(server.sim().ruleset().clone(), server.local_link(), faction)
        })
    }

    /// Like [`host`](Self::host), with a client of your own making on the server's [local link](Server::local_link).
    pub fn host_with(mut server: Server, client: impl FnOnce(&mut Server) -> Client) -> Self {
        Self {
            client: client(&mut server),
            server: Some(server),
            presenter: Presenter::default(),
            updated: None,
        }
    }

    /// Chooses how changes are interpolated and predicted. By default every technique is used.
    #[must_use]
    pub fn with_smoothing(mut self, smoothing: Smoothing) -> Self {
        self.presenter = Presenter::new(smoothing);
        self
    }

    /// The view that the entities show, for what they do not hold: events, decisions, modifiers, a command's `check`.
    pub fn view(&self) -> Option<View<'_>> {
        self.frame().view()
    }

    /// This frame's view, time and corrections.
    pub fn frame(&self) -> Frame<'_> {
        self.presenter.frame()
    }

    /// The client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client, for chat, roles and readiness. The plugin updates it; do not.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    /// The server that the app runs, from the start or since its client took over.
    pub fn server(&self) -> Option<&Server> {
        self.server.as_ref().or(self.client.server())
    }

    /// The server, for settings, the start and saves. The plugin updates it; do not.
    pub fn server_mut(&mut self) -> Option<&mut Server> {
        self.server.as_mut().or(self.client.server_mut())
    }

    /// Sets the continuous input of one of the player's entities.
    ///
    /// # Errors
    /// As for [`Presenter::steer`].
    pub fn steer<I: Steering>(
        &mut self,
        entity: Handle<I::Kind>,
        input: I,
    ) -> Result<(), SubmitError> {
        self.presenter.steer(&self.client, entity, input)
    }

    /// Stops predicting an entity that was steered.
    pub fn let_go<I: Steering>(&mut self, entity: Handle<I::Kind>) {
        self.presenter.let_go::<I>(entity);
    }

    pub(crate) fn update(&mut self, now: Duration) -> (&[ServerEvent], Result<(), ClientError>) {
        self.updated = Some(now);
        self.server.iter_mut().for_each(|server| _ = server.update(now));
        let result = self.presenter.poll(&mut self.client, now).map(drop);
        (self.server().map_or(&[], Server::events), result)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A match that has panicked may be half way through a step, and must not be saved.
        let Some(now) = self.updated.filter(|_| !std::thread::panicking()) else { return };
        if let Some(Err(error)) = self.server.as_mut().map(|server| server.close(now)) {
            tracing::error!("the match was not saved: {error}");
        }
        self.client.leave();
        _ = self.client.update(now);
    }
}
