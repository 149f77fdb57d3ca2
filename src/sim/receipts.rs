//! Receipts, which record how many of each client's commands have run. The AI uses up a seat's sequence
//! numbers while its player is away, so those numbers alone cannot tell a returning client what has run.
//!
//! Receipts are saved, journalled and replicated with their steps, but are not hashed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Sim;
use super::storage::StepEntry;
use crate::ecs::{Faction, Translation};

/// The most commands that a client may have sent and not yet heard about.
pub(crate) const COMMAND_WINDOW: usize = 256;

/// Identifies one run of a client. It is the hash of a secret that the client keeps for as long as it runs.
pub(crate) type ClientId = [u8; 16];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Receipt {
    #[serde(with = "serde_bytes")]
    pub client: ClientId,
    /// Every command with a lower number has run.
    pub next: u64,
    /// The packed outcomes of recent commands, by number. Only those that were refused or created something
    /// are kept.
    pub outcomes: Vec<(u64, ByteBuf)>,
}

/// The receipt of each seat's latest client.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Receipts(BTreeMap<Faction, Receipt>);

impl Receipts {
    pub fn of(&self, seat: Faction, client: ClientId) -> Option<&Receipt> {
        self.0.get(&seat).filter(|receipt| receipt.client == client)
    }

    fn note(&mut self, seat: Faction, update: Option<Receipt>) {
        let (old, Some(mut receipt)) = (self.0.remove(&seat), update) else { return };
        let old = old.filter(|old| old.client == receipt.client);
        receipt.outcomes.splice(..0, old.into_iter().flat_map(|old| old.outcomes));
        let recent = receipt.next.saturating_sub(COMMAND_WINDOW as u64)..receipt.next;
        receipt.outcomes.retain(|(number, _)| recent.contains(number));
        self.0.insert(seat, receipt);
    }

    pub(super) fn translated(&self, translation: &Translation) -> Self {
        // Collecting into a tree would compile a sort.
        let mut translated = Self::default();
        for (&old, receipt) in &self.0 {
            translated.0.extend(seat_in(translation, old).map(|seat| (seat, receipt.clone())));
        }
        translated
    }
}

/// The present game's faction for a faction of a save, if it still exists.
pub(super) fn seat_in(translation: &Translation, old: Faction) -> Option<Faction> {
    translation.faction(old.index()).map(|new| Faction::new(new as u16))
}

impl Sim {
    /// Merges `update` into a seat's receipt, or replaces the receipt if it is another client's. `None`
    /// removes it.
    pub(crate) fn note_receipt(&mut self, seat: Faction, update: Option<Receipt>) {
        if !self.step_senders.is_empty() {
            self.step_senders.send(&StepEntry::Receipt(seat, update.clone()));
        }
        self.receipts.note(seat, update);
    }
}
