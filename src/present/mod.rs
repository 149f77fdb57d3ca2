//! Frames for a renderer: a client's view with interpolation and prediction applied. Floats are allowed here,
//! since nothing in a frame is sent, saved or hashed.
//!
//! ```
//! use std::time::Duration;
//! use fogline::net::{Client, Server, ServerOptions};
//! use fogline::present::Presenter;
//! use fogline::{Component, Global, Rate, ResMut, Sim};
//!
//! #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
//! #[component(Global)]
//! #[know(public)]
//! struct Tide(u32);
//!
//! let rise = |mut tide: ResMut<Tide>| tide.0 += 1_000;
//! let game = || Sim::builder().factions(["Ur"]).resource(Tide(0)).system(Rate::Daily, rise);
//! let network = fogline::testing::Network::new(1, Default::default());
//! let mut server = Server::new(game().build()?, network.listen(), ServerOptions::default());
//! let mut client = Client::new(game().ruleset()?, server.local_link(), "Ur");
//!
//! let (mut presenter, mut drawn) = (Presenter::default(), Vec::new());
//! for frame in 0..144 * 2 {
//!     let now = Duration::from_secs(frame) / 144;
//!     server.update(now);
//!     let frame = presenter.poll(&mut client, now)?;
//!     for _ in frame.changed::<Tide>() {
//!         drawn.extend(frame.view().and_then(|view| view.resource::<Tide>()));
//!     }
//! }
//! assert!(drawn.len() > 250); // From 20 ticks
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod frame;
mod input_stream;
mod kind_tracks;
mod predicted_view;
mod presenter;
mod sampler;
mod scene;
mod smoothing;
mod timeline;
mod track;

pub use frame::{Correction, Frame};
pub use presenter::Presenter;
pub use smoothing::Smoothing;
