//! What a client can be told before its first update.

use std::sync::Arc;
use std::time::Duration;

use super::{Client, cache};
use crate::net::lobby::truncated;
use crate::net::{Member, Password, PlayerKey};
use crate::num::{Seed, Tick};
use crate::sim::SimBuilder;

/// Settings.
impl Client {
    /// Gives it the player's key. A seat that it claims then belongs to that key, through saves, restarts
    /// and changes of host. Without a key or a password, a seat is its own only while this client lives.
    #[must_use]
    pub fn with_key(mut self, key: PlayerKey) -> Self {
        self.credentials.kept_key = Some(key);
        self
    }

    /// Gives its seat's password, which opens the seat for any key. The seat's owner sets it by giving it.
    #[must_use]
    pub fn with_password(mut self, password: impl Into<Password>) -> Self {
        self.credentials.seat_password = password.into();
        self
    }

    /// Gives the server's own password.
    #[must_use]
    pub fn with_server_password(mut self, password: impl Into<Password>) -> Self {
        self.credentials.server_password = password.into();
        self
    }

    /// Gives it a name for the lobby, cut to [`Member::NAME_LIMIT`].
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: truncated(name, Member::NAME_LIMIT), ..self }
    }

    /// Makes it wait if its seat needs the operator's consent. Otherwise it is refused.
    #[must_use]
    pub fn waiting_for_consent(self) -> Self {
        Self { waits_for_consent: true, ..self }
    }

    /// Sets how long it looks for a host that it has lost, which is a minute unless told.
    #[must_use]
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.reconnector.patience = patience;
        self
    }

    /// Lets the game's AI play the seat, from this client's view and with dice from `seed`.
    #[must_use]
    pub fn played_by_ai(self, seed: impl Into<Seed>) -> Self {
        Self { bot: Some((seed.into(), Tick(0))), ..self }
    }

    /// Lets it run the match itself, as an overseer, a standby or a lockstep player does.
    #[must_use]
    pub fn replicating(self, game: impl Fn() -> SimBuilder + Send + Sync + 'static) -> Self {
        Self { game: Some(Arc::new(game)), ..self }
    }

    /// As a replica, it shows its own commands at once and runs so many ticks ahead of its host, 30
    /// at most. Each batch from the host rolls that back, so it costs as many ticks again.
    #[must_use]
    pub fn running_ahead(self, ticks: u32) -> Self {
        Self { ahead: Some(ticks.min(30)), ..self }
    }

    /// Starts from an earlier client's [cache](Self::cache), so that only what differs is fetched. One
    /// that is stale is mended; one that is damaged, or of another game or faction, is dropped.
    ///
    /// Offer it only to the server that it came from, since its digests tell of its contents.
    #[must_use]
    pub fn with_cache(mut self, cache: &[u8]) -> Self {
        let Some(faction) = self.role.faction() else { return self };
        let cached = cache::unpack(&mut self.ruleset, faction, cache);
        Self {
            cached: cached.inspect_err(|why| tracing::info!("the cache is dropped: {why}")).ok(),
            ..self
        }
    }
}
