//! The keys and passwords with which a client identifies itself to a server.

use crate::net::identity::{Binding, KeyProof};
use crate::net::protocol::client_id_of;
use crate::net::{Password, PlayerKey, random_bytes};
use crate::sim::ClientId;

pub(super) struct Credentials {
    /// A random key that lasts as long as this client. It is used if the game has given no key.
    own_key: PlayerKey,
    /// The key that the game has given, which outlasts this client.
    pub kept_key: Option<PlayerKey>,
    /// A random value that tells apart the clients that share one key.
    pub instance: [u8; 16],
    pub seat_password: Password,
    pub server_password: Password,
}

impl Default for Credentials {
    fn default() -> Self {
        Self {
            own_key: PlayerKey::generate(),
            kept_key: None,
            instance: random_bytes(),
            seat_password: Password::default(),
            server_password: Password::default(),
        }
    }
}

impl Credentials {
    /// Derives the client's own key and its instance from a seed, so that a test can be repeated.
    pub fn derive_from(&mut self, seed: [u8; 32]) {
        self.own_key = PlayerKey::from_bytes(seed);
        self.instance = std::array::from_fn(|it| blake3::hash(&seed).as_bytes()[it]);
    }

    fn key(&self) -> &PlayerKey {
        self.kept_key.as_ref().unwrap_or(&self.own_key)
    }

    pub fn client_id(&self) -> ClientId {
        client_id_of(self.key().id(), &self.instance)
    }

    /// Signs a connection. A proof for an empty binding would be valid on any connection, so in that case
    /// the kept key is dropped and the client's own key signs.
    pub fn prove(&mut self, binding: Binding) -> KeyProof {
        if self.kept_key.take_if(|_| binding.is_empty()).is_some() {
            tracing::warn!("this link has no `handshake_hash`, so the player's key is not used");
        }
        self.key().prove(binding)
    }
}
