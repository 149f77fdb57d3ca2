//! Carries [Fogline](fogline)'s matches over [iroh], so that a host behind a home router needs no forwarded port.
//!
//! Peers meet at a relay, and then punch a direct path if their routers allow one. Fogline's usual protocol runs on
//! top, so a relay sees nothing of a match. No machine is contacted but that relay and the peers.
//!
//! ```no_run
//! use fogline::Sim;
//! use fogline::net::{Client, Server, ServerKey, ServerOptions};
//! use fogline_iroh::Relay;
//!
//! let game = || Sim::builder().factions(["Ur", "Kish"]);
//! let link = Relay::new("https://relay.example.org")?.listen(&ServerKey::generate()?, 0)?;
//! let server = Server::new(game().build()?, link, ServerOptions::default());
//! let invitation = server.invitation_text().unwrap();
//!
//! // On a friend's machine.
//! let (relay, host) = Relay::from_invitation(&invitation)?;
//! let client = Client::new(game().ruleset()?, relay.connect(host)?, "Kish");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
mod cli;
mod relay;
mod socket;
mod tasks;

pub use iroh;
pub use relay::Relay;
pub use socket::IrohSocket;

/// A link over iroh, from [`Relay::listen`] or [`Relay::connect`].
pub type IrohLink = fogline::net::DatagramLink<IrohSocket>;
