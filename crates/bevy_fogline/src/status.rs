//! The lobby and the connection, as resources that change only when they do.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use fogline::net::{ClientError, ClientStatus, Lobby};

/// How the app stands with its match.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub enum Connection {
    /// There is no [`Session`](crate::Session).
    #[default]
    Idle,
    /// The session's client has got this far.
    Active(ClientStatus),
    /// The client is out of the match for good. The entities stay as they were, until the session is removed.
    Failed(ClientError),
}

/// The match's members, its clock and its turn. It is empty while there is no session.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct MatchLobby(pub(crate) Lobby);

impl Deref for MatchLobby {
    type Target = Lobby;

    fn deref(&self) -> &Lobby {
        &self.0
    }
}
