//! The key pair by which a server knows a player, and the proof that a client holds it.

use std::path::Path;
use std::{fmt, io};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use super::{Link, PeerId, PublicKey, key_file, random_bytes};

/// A player's secret Ed25519 key. A seat belongs to the key that claimed it, so keep the key between
/// runs and give it to [`Client::with_key`](super::Client::with_key). It prints as its public half.
///
/// ```
/// use fogline::net::PlayerKey;
///
/// # let home = tempfile::tempdir()?;
/// let path = home.path().join("player.key");
/// let key = PlayerKey::load_or_create(&path)?;
/// assert_eq!(PlayerKey::load_or_create(&path)?.to_bytes(), key.to_bytes());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct PlayerKey(SigningKey);

impl PlayerKey {
    /// A new key from the operating system's randomness.
    ///
    /// # Panics
    /// If the operating system cannot supply random bytes.
    pub fn generate() -> Self {
        Self::from_bytes(random_bytes())
    }

    /// Reads the key in a file. A missing file is created with a new key, and only its owner can read it.
    ///
    /// # Errors
    /// If the file cannot be read or made, or holds no key. The error names the file.
    pub fn load_or_create(path: impl AsRef<Path>) -> io::Result<Self> {
        key_file::load_or_create(path.as_ref()).map(Self::from_bytes)
    }

    /// The key that [`to_bytes`](Self::to_bytes) stored.
    pub fn from_bytes(secret: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&secret))
    }

    /// The secret, for storage.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0.to_bytes()
    }

    /// The public half, by which a server can [assign](super::Server::assign_seats) the player a seat.
    pub fn public(&self) -> PublicKey {
        PublicKey::from_bytes(self.id().0)
    }

    pub(super) fn id(&self) -> PlayerId {
        PlayerId(self.0.verifying_key().to_bytes())
    }

    pub(super) fn prove(&self, binding: Binding) -> KeyProof {
        let signature = self.0.sign(&binding.message()).to_bytes();
        KeyProof { player: self.id(), binding, signature }
    }
}

impl fmt::Debug for PlayerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlayerKey({})", String::from(self.id()))
    }
}

/// The public half of a [`PlayerKey`]. It is stored as hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct PlayerId(pub [u8; 32]);

impl From<PlayerId> for String {
    fn from(id: PlayerId) -> Self {
        PublicKey::from_bytes(id.0).to_string()
    }
}

impl TryFrom<String> for PlayerId {
    type Error = super::ParseKeyError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(|key: PublicKey| Self(key.to_bytes()))
    }
}

/// The values that identify one connection, as far as its link knows them. A key proof signs these.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Binding {
    #[serde(with = "serde_bytes")]
    handshake: Option<[u8; 32]>,
    server: Option<PublicKey>,
}

impl Binding {
    pub fn of(link: &dyn Link, peer: PeerId) -> Self {
        let server = link.invitation().and_then(|it| it.key);
        Self { handshake: link.handshake_hash(peer), server }
    }

    /// Whether the binding identifies nothing, so that a proof for it would be valid on any connection.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    fn message(self) -> Vec<u8> {
        [&b"fogline player key"[..], &super::protocol::pack(&self)].concat()
    }

    /// Whether the values that both bindings have are equal. Either end's link may know fewer than the
    /// other's.
    fn agrees_with(self, other: Self) -> bool {
        self.handshake.zip(other.handshake).is_none_or(|(a, b)| a == b)
            && self.server.zip(other.server).is_none_or(|(a, b)| a == b)
    }
}

/// A player's signature of one connection's binding. A host that receives it cannot reuse it on another
/// connection.
#[derive(Serialize, Deserialize)]
pub(super) struct KeyProof {
    pub player: PlayerId,
    binding: Binding,
    #[serde(with = "serde_bytes")]
    signature: [u8; 64],
}

impl KeyProof {
    pub fn is_valid_for(&self, connection: Binding) -> bool {
        let (message, signature) = (self.binding.message(), Signature::from_bytes(&self.signature));
        self.binding.agrees_with(connection)
            && VerifyingKey::from_bytes(&self.player.0)
                .is_ok_and(|key| key.verify_strict(&message, &signature).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binding(handshake: Option<u8>, server: Option<u8>) -> Binding {
        let server = server.map(|it| PublicKey::from_bytes([it; 32]));
        Binding { handshake: handshake.map(|it| [it; 32]), server }
    }

    #[test]
    fn a_proof_holds_only_for_its_connection_and_its_key() {
        let (key, own) = (PlayerKey::from_bytes([1; 32]), binding(Some(1), Some(1)));
        let proof = key.prove(own);
        assert!(proof.is_valid_for(own) && proof.is_valid_for(binding(None, Some(1))));
        for other in [binding(Some(2), Some(1)), binding(None, Some(2))] {
            assert!(!proof.is_valid_for(other));
            assert!(!KeyProof { binding: other, ..key.prove(own) }.is_valid_for(other));
        }
        assert!(!KeyProof { binding: Binding::default(), ..key.prove(own) }.is_valid_for(own));
        let player = PlayerKey::from_bytes([2; 32]).id();
        assert!(!KeyProof { player, ..proof }.is_valid_for(own));
    }
}
