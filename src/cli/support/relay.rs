//! How a program gives the command line its `--relay`.

use std::io;

use crate::net::{Invitation, Link, ServerKey};
use crate::sim::GameError;

/// Makes the links of a [command line](crate::cli::main_with_relay) that was given `--relay URL`, or an invitation
/// that names one. The crate `fogline-iroh` implements it.
pub trait Relay {
    /// Prepares to use the relay at `url`.
    ///
    /// # Errors
    /// If the URL is wrong.
    fn open(url: &str) -> Result<Self, GameError>
    where
        Self: Sized;

    /// Starts a server. Its address must be the same for the same key and number, and no other's.
    ///
    /// # Errors
    /// If the link cannot be made.
    fn listen(&self, key: &ServerKey, number: u16) -> io::Result<Box<dyn Link>>;

    /// Creates a client.
    ///
    /// # Errors
    /// If the link cannot be made, or cannot dial that sort of address.
    fn connect(&self, server: Invitation) -> io::Result<Box<dyn Link>>;
}
