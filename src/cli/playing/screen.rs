//! Where the player in this process sees its match.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::net::{Client, ClientError, ClientEvent, Password, Server};
use crate::sim::{GameError, Ruleset};

/// Shows a match to the player. The default methods suit a terminal, which draws nothing.
pub(crate) trait Screen {
    /// Returns whether this screen can draw a match of this game.
    fn draws(&self, _ruleset: &Ruleset) -> bool {
        false
    }

    /// Gets ready for a match, in which any seat is claimed with this password.
    fn begin(&mut self, _ruleset: &Ruleset, _password: &Password) -> Result<(), GameError> {
        Ok(())
    }

    /// Where to keep the save and the record of a hosted match, unless flags say where.
    fn autosave_paths(&mut self) -> Option<[PathBuf; 2]> {
        None
    }

    /// The settings of a match that this screen starts, where no flag gives others.
    fn usual_settings(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Says which file the hosted match is recorded in.
    fn note_record(&mut self, _path: &Path) {}

    /// Takes the record that the host has sent, made to name this machine's scenario and mods.
    fn keep_record(&mut self, _record: &[u8]) {}

    /// Updates the client, and returns what has happened to it. A host passes its server.
    fn poll(
        &mut self,
        (client, _): (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        client.update(now)?;
        Ok(client.events().to_vec())
    }

    /// Waits for any autosave in progress, which could otherwise replace the final save.
    fn finish_saving(&mut self) {}

    /// Called in place of `poll`, once the client is out of a match that goes on.
    fn idle(&mut self) {}

    /// Whether the player has gone, or has asked for another match.
    fn is_left(&self) -> bool {
        false
    }
}

pub(crate) struct Terminal;

impl Screen for Terminal {}
