//! What a client proves itself with.

use crate::net::identity::{Binding, KeyProof};
use crate::net::protocol::client_id_of;
use crate::net::{Password, PlayerKey, random_bytes};
use crate::sim::ClientId;

pub(super) struct Credentials {
    /// Stands in for a key that the game has not given, for as long as the client lives.
    own_key: PlayerKey,
    pub kept_key: Option<PlayerKey>,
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
    /// Makes all that was random follow from a seed.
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

    /// A proof that names no connection could be used anywhere, so the kept key makes none.
    pub fn prove(&mut self, binding: Binding) -> KeyProof {
        if self.kept_key.take_if(|_| binding.is_empty()).is_some() {
            tracing::warn!("this link has no `handshake_hash`, so the player's key is not used");
        }
        self.key().prove(binding)
    }
}
