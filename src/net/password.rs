//! Passwords, and their hashes.

use std::fmt;

use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use argon2::{Argon2, Params};
use serde::{Deserialize, Serialize};

/// A password. It cannot be printed, and only its hash is kept or sent. An empty text means no password.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Password(Option<[u8; 32]>);

impl<T: AsRef<str>> From<T> for Password {
    /// Hashes the text at once. The server may be another player, and must not learn a password that is also
    /// used elsewhere.
    fn from(text: T) -> Self {
        let bytes = Some(text.as_ref().as_bytes()).filter(|it| !it.is_empty());
        Self(bytes.map(|it| blake3::derive_key("fogline 2026 password", it)))
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

impl Password {
    pub(super) fn is_none(&self) -> bool {
        self.0.is_none()
    }

    /// The password's salted argon2id hash, as a PHC string; `None` if there is no password.
    pub(super) fn hash(&self, is_quick: bool) -> Option<String> {
        let params = if is_quick { Params::new(8, 1, 1, None) } else { Ok(Params::DEFAULT) };
        let hash =
            Argon2::from(params.expect("they are the least allowed")).hash_password(&self.0?);
        Some(hash.expect("the operating system supplies a salt").to_string())
    }

    pub(super) fn matches(&self, hash: &str) -> bool {
        // A hash states its own cost and may come from an earlier host, so the cost is limited.
        let is_affordable = |it: Params| it.m_cost() <= 256 * 1024 && it.t_cost() <= 16;
        let hash = PasswordHash::new(hash).ok();
        let hash = hash.filter(|hash| Params::try_from(hash).is_ok_and(is_affordable));
        self.0
            .zip(hash)
            .is_some_and(|(it, hash)| Argon2::default().verify_password(&it, &hash).is_ok())
    }
}
