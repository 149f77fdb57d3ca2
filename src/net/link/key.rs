//! The long-lived key by which clients recognise a server.

use std::str::FromStr;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use snow::params::DHChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

/// A server's secret X25519 key. Keep it between runs, or clients that pinned it will refuse the
/// server. It prints as its public half.
#[derive(Clone)]
pub struct ServerKey {
    secret: [u8; 32],
    public: PublicKey,
}

impl ServerKey {
    /// Generates a key from the operating system's randomness.
    ///
    /// # Errors
    /// If the operating system supplies no randomness.
    pub fn generate() -> io::Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        Ok(Self::from_bytes(secret))
    }

    /// Reads the key in a file. A missing file is created with a new key, and only its owner can read it.
    ///
    /// # Errors
    /// If the file cannot be read or made, or holds no key. The error names the file.
    pub fn load_or_create(path: impl AsRef<std::path::Path>) -> io::Result<Self> {
        crate::net::key_file::load_or_create(path.as_ref()).map(Self::from_bytes)
    }

    /// The key that [`to_bytes`](Self::to_bytes) stored.
    #[expect(clippy::missing_panics_doc, reason = "any 32 bytes are an X25519 secret")]
    pub fn from_bytes(secret: [u8; 32]) -> Self {
        let mut curve =
            DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("snow is built with X25519");
        curve.set(&secret);
        let public = curve.pubkey().try_into().expect("X25519 keys have 32 bytes");
        Self { secret, public: PublicKey(public) }
    }

    /// The secret, for storage.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.secret
    }

    /// The public half of the key, which clients pin.
    pub fn public(&self) -> PublicKey {
        self.public
    }
}

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerKey").field("public", &self.public).finish_non_exhaustive()
    }
}

/// The public half of a [`ServerKey`], or of a player's key. It prints and parses as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "serde_bytes")] [u8; 32]);

impl PublicKey {
    /// The key that [`to_bytes`](Self::to_bytes) stored.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The key, for storage.
    pub fn to_bytes(self) -> [u8; 32] {
        self.0
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

impl FromStr for PublicKey {
    type Err = ParseKeyError;

    fn from_str(text: &str) -> Result<Self, ParseKeyError> {
        // A blake3 hash is written the same way, and comes with a parser.
        blake3::Hash::from_hex(text).map(|bytes| Self(bytes.into())).map_err(|_| ParseKeyError)
    }
}

/// The text is not a [`PublicKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a public key is 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseKeyError;
