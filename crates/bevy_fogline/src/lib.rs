//! Plays or hosts a [Fogline](fogline) match in a Bevy app.
//!
//! Add [`FoglinePlugin`], name the components to [`show`](AppExt::show), and insert a [`Session`]. Each entity that
//! the player knows or remembers is then a Bevy entity, whose components change only when the player's view does.
//!
//! | To | Use |
//! |---|---|
//! | Read what the player knows | [`Seen`], [`Remembered`], [`Latest`], [`Knowledge`], [`Known`] |
//! | React to an entity | `Changed<Seen<T>>`, lifecycle observers, [`Appeared`] |
//! | Follow a reference | [`EntityMap`] |
//! | Give orders | [`CommandsExt`], and then the messages [`Answered`] and [`NotSubmitted`] |
//! | Show the lobby and the connection | [`MatchLobby`], [`Connection`], [`ClientMessage`], [`ServerMessage`] |
//! | Do anything else | [`Session::client_mut`], [`Session::server_mut`], [`Session::view`] |
//!
//! `docs/bevy.md` in Fogline's repository is the guide, and `examples/ships` is its program.

mod components;
mod entity_map;
mod messages;
mod mirroring;
mod orders;
mod plugin;
mod session;
mod status;

pub use components::{Appeared, Knowledge, Known, Latest, LatestItem, Remembered, Seen};
pub use entity_map::EntityMap;
pub use messages::{Answered, ClientMessage, NotSubmitted, ServerMessage};
pub use orders::CommandsExt;
pub use plugin::{AppExt, FoglinePlugin, FoglineSystems};
pub use session::Session;
pub use status::{Connection, MatchLobby};
