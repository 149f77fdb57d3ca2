//! Players in a browser: a [`Link`](crate::net::Link) over WebSockets, and a server for the files of a wasm client.
//!
//! The link has the same handshake, pinned key and limits as `UdpLink`. A [`Server`](crate::net::Server) can have both.
//!
//! ```
//! use fogline::Sim;
//! use fogline::net::{Client, ClientStatus, Server, ServerKey, ServerOptions, UdpLink};
//! use fogline::web::{WebOptions, WebSocketLink};
//!
//! let game = || Sim::builder().factions(["Ur", "Kish"]);
//! let (key, anywhere) = (ServerKey::generate()?, "127.0.0.1:0".parse()?);
//! let mut options = ServerOptions::default();
//! options.wait_for = 1;
//! let mut server = Server::new(game().build()?, UdpLink::listen(anywhere, &key)?, options);
//! let web = WebSocketLink::listen(anywhere, &key, WebOptions::default())?;
//! let url = format!("ws://{}", web.server_address());
//! server.add_link(web);
//!
//! // The same two lines join from a browser.
//! let link = WebSocketLink::connect(&url, Some(key.public()))?;
//! let mut client = Client::new(game().ruleset()?, link, "Ur");
//!
//! let start = std::time::Instant::now();
//! while client.status() != ClientStatus::Playing {
//!     server.update(start.elapsed());
//!     client.update(start.elapsed())?;
//! #   std::thread::sleep(std::time::Duration::from_millis(2));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod framing;
mod link;
#[cfg(not(target_family = "wasm"))]
mod listener;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(not(target_family = "wasm"))]
mod origins;
mod sockets;
mod url;

#[cfg(all(feature = "testing", not(target_family = "wasm")))]
pub(crate) use framing::Framed;
pub use link::WebSocketLink;
#[cfg(not(target_family = "wasm"))]
pub use listener::WebOptions;
#[cfg(feature = "testing")]
pub(crate) use {sockets::Socket, url::ServerUrl};
