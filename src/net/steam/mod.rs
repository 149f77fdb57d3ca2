//! Matches over Steam: a [`SteamLink`] that checks tickets, [`SteamLobby`]s, and joining through a friend.
//!
//! **This has not been run against Steam**, only against
//! [`FakeSteam`](crate::testing::FakeSteam). `Steam::new`, behind the `steam` feature, gives the real
//! one, and only `valve` may name the steamworks crate. `docs/steam.md` has the rest.
//!
//! ```
//! use fogline::net::steam::{SteamLobby, LobbyAccess, SteamLink};
//! use fogline::net::{Link, ServerKey};
//! use fogline::testing::{Conditions, FakeSteam, Network};
//!
//! let fake = FakeSteam::new(&Network::new(1, Conditions::default()));
//! let (ada, ben) = (fake.sign_in("Ada"), fake.sign_in("Ben"));
//! fake.befriend(&ada, &ben);
//!
//! let server = SteamLink::listen(&ada, &ServerKey::generate()?)?;
//! let hosted = SteamLobby::create(&ada, LobbyAccess::Friends, 8)?;
//! fake.run_callbacks();
//! hosted.set_host(server.invitation().unwrap());
//!
//! let joined = SteamLobby::join(&ben, ben.friend_lobbies()[0].lobby);
//! fake.run_callbacks();
//! let client = SteamLink::connect(&ben, joined.host().unwrap())?;
//! assert_eq!(client.invitation(), server.invitation());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod account;
mod client_wire;
mod link;
mod lobby;
mod packet;
pub(crate) mod platform;
mod server_wire;
#[cfg(feature = "steam")]
mod valve;

pub use account::{FriendLobby, Steam};
pub use link::SteamLink;
pub use lobby::{LobbyAccess, LobbyId, LobbyStatus, SteamLobby};
#[cfg(feature = "steam")]
pub use steamworks;

/// Why a link or a lobby could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SteamError {
    /// Steam gave no listening socket. An account has one at a time.
    #[error("Steam refused to listen; another link may be listening already")]
    CannotListen,
    /// The invitation is for another kind of link.
    #[error("{0} is not a Steam address")]
    NotSteam(super::Address),
    /// A lobby cannot be made for this many members.
    #[error("a lobby holds from 1 to {most} members, not {0}", most = SteamLobby::MAX_MEMBERS)]
    LobbySize(u32),
    /// The operating system supplied no randomness for the handshake.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
