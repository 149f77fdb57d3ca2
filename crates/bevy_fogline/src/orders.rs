//! Giving orders through Bevy's `Commands`.

use bevy_ecs::prelude::*;
use fogline::SubmitError;

use crate::messages::NotSubmitted;
use crate::session::Session;

/// Orders for the player's faction.
pub trait CommandsExt {
    /// Sends a command. Its prediction shows in the next frame, and [`Answered`](crate::Answered) or
    /// [`NotSubmitted`] follows. [`Client::submit`](fogline::net::Client::submit) gives its sequence number too.
    fn submit(&mut self, command: impl fogline::Command + Send);

    /// In a match of turns, ends the player's turn once every command submitted before has run.
    fn end_turn(&mut self);
}

impl CommandsExt for Commands<'_, '_> {
    fn submit(&mut self, command: impl fogline::Command + Send) {
        self.queue(|world: &mut World| {
            let session = world.get_resource_mut::<Session>().ok_or(SubmitError::NotPlaying);
            if let Err(error) = session.and_then(|mut it| it.client_mut().submit(command)) {
                tracing::warn!("a command was not sent: {error}");
                world.write_message(NotSubmitted(error));
            }
        });
    }

    fn end_turn(&mut self) {
        self.queue(|world: &mut World| {
            _ = world.get_resource_mut::<Session>().map(|mut it| it.client_mut().end_turn())
        });
    }
}
