//! `--relay`, for any game's command line.

use std::io;

use fogline::GameError;
use fogline::net::{Invitation, Link, ServerKey};

use crate::relay::Relay;

/// `FOGLINE_RELAY_CERT` may name a file for [`Relay::trusting`].
impl fogline::cli::Relay for Relay {
    fn open(url: &str) -> Result<Self, GameError> {
        let certificate = std::env::var_os("FOGLINE_RELAY_CERT").filter(|it| !it.is_empty());
        Ok(certificate.into_iter().try_fold(Self::new(url)?, Self::trusting)?)
    }

    fn listen(&self, key: &ServerKey, number: u16) -> io::Result<Box<dyn Link>> {
        Ok(Box::new(Self::listen(self, key, number)?))
    }

    fn connect(&self, server: Invitation) -> io::Result<Box<dyn Link>> {
        Ok(Box::new(Self::connect(self, server)?))
    }
}
