//! The settings that a client takes before its first update.

use std::sync::Arc;
use std::time::Duration;

use super::{Client, cache};
use crate::net::lobby::truncated;
use crate::net::{Member, Password, PlayerKey};
use crate::num::{Seed, Tick};
use crate::sim::SimBuilder;

/// Settings.
impl Client {
    /// Sets the player's key. A seat that the client claims then belongs to that key, through saves,
    /// restarts and changes of host. Without a key or a password, the seat is reserved only while this
    /// client lives.
    #[must_use]
    pub fn with_key(mut self, key: PlayerKey) -> Self {
        self.credentials.kept_key = Some(key);
        self
    }

    /// Sets the seat's password, which opens the seat for any key. When the seat's owner gives a password
    /// and the seat has none, that becomes the seat's password.
    #[must_use]
    pub fn with_password(mut self, password: impl Into<Password>) -> Self {
        self.credentials.seat_password = password.into();
        self
    }

    /// Sets the password that the server asks of every newcomer.
    #[must_use]
    pub fn with_server_password(mut self, password: impl Into<Password>) -> Self {
        self.credentials.server_password = password.into();
        self
    }

    /// Sets the client's name in the lobby. The name is cut to [`Member::NAME_LIMIT`].
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: truncated(name, Member::NAME_LIMIT), ..self }
    }

    /// Makes the client wait if its seat needs the operator's consent. By default the client is refused.
    #[must_use]
    pub fn waiting_for_consent(self) -> Self {
        Self { waits_for_consent: true, ..self }
    }

    /// Sets how long the client looks for a lost host. The default is one minute.
    #[must_use]
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.reconnector.patience = patience;
        self
    }

    /// Lets the game's AI play the seat, from this client's view and with dice from `seed`. It ends each turn.
    #[must_use]
    pub fn played_by_ai(self, seed: impl Into<Seed>) -> Self {
        Self { bot: Some((seed.into(), Tick(0))), ..self }
    }

    /// Lets the client run the match itself, as an overseer, a standby or a lockstep player does.
    #[must_use]
    pub fn replicating(self, game: impl Fn() -> SimBuilder + Send + Sync + 'static) -> Self {
        Self { game: Some(Arc::new(game)), ..self }
    }

    /// Makes a replica show its own commands at once and run `ticks` ahead of its host, 30 at most. Each
    /// batch from the host rolls those ticks back, so they are simulated again for every batch.
    #[must_use]
    pub fn running_ahead(self, ticks: u32) -> Self {
        Self { ahead: Some(ticks.min(30)), ..self }
    }

    /// Starts from an earlier client's [cache](Self::cache), so that only what differs is fetched. A stale
    /// cache is repaired. A cache that is damaged, or is for another game or faction, is ignored.
    ///
    /// Offer a cache only to the server that it came from, since its digests reveal something of its
    /// contents.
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
