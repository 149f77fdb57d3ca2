//! The caches and queues of a match's scripts. None of it is saved or hashed, since between steps the caches
//! can be rebuilt from the world.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::holders::Holders;
use super::{Context, Datum, Fact, FactKey, Name, Subject};
use crate::ecs::{DueQueue, Entities, FactionSet, has_bit};
use crate::script::evaluate::KeptAnswers;
use crate::script::lexicon::Table;
use crate::script::play::PollShare;
use crate::script::{Diagnostic, Scripts};

/// What native code has asked scripts to do before the world next settles.
pub(in crate::script) enum Job {
    Event(Name, Context),
    OnAction(Name, Context),
    /// Starts a switched effect.
    Start(Name, Subject),
    /// Ends a switched effect.
    End(Name, Subject),
}

/// The indexes and queues that scripts keep in a world.
#[derive(Default)]
pub struct Runtime {
    holders: Holders,
    /// When an entity may have a fact or an effect to end.
    pub(in crate::script) expiry_timers: DueQueue<Subject>,
    /// When an entity may have an event to fire.
    pub(in crate::script) event_timers: DueQueue<Subject>,
    pub(in crate::script) jobs: VecDeque<Job>,
    /// The factions whose decisions must be listed anew in this step.
    pub(in crate::script) stale_lists: FactionSet,
    /// The factions' entities that have open events.
    pub(in crate::script) with_open_events: BTreeSet<Subject>,
    /// By faction. It is empty until decisions are first listed.
    pub(in crate::script) kept_answers: Vec<KeptAnswers>,
    pub(in crate::script) poll_shares: Vec<PollShare>,
    /// The limits that scripts reached in this step.
    pub(in crate::script) faults: Vec<Diagnostic>,
    /// The scripts whose faults have been logged.
    pub(in crate::script) logged: HashSet<u64>,
}

#[inline]
pub(in crate::script) fn bit_is_set(bits: &[u64], index: u32) -> bool {
    has_bit(bits, index as usize)
}

impl Runtime {
    /// Stands for every name, among the keys of the holders of a relation.
    pub(in crate::script) const ANY_NAME: Name = Name(u32::MAX);

    /// Returns `None` in a game without scripts.
    #[inline]
    pub(in crate::script) fn find(world: &Entities) -> Option<&Self> {
        world.extension_cache::<Scripts>()
    }

    #[inline]
    pub(in crate::script) fn of(world: &Entities) -> &Self {
        Self::find(world).expect("the game has scripts")
    }

    #[inline]
    pub(in crate::script) fn of_mut(world: &mut Entities) -> &mut Self {
        world.extension_cache_mut::<Scripts>().expect("the game has scripts")
    }

    /// A bit for each entity that has the fact. The words after the last set bit are left out.
    #[inline]
    pub(in crate::script) fn holders(&self, key: &FactKey) -> &[u64] {
        self.holders.of(key)
    }

    pub(in crate::script) fn set_holder(&mut self, key: FactKey, index: u32, holds: bool) {
        self.holders.set(key, index, holds);
    }

    /// Records whether an entity has a fact of an [indexed](Table::is_indexed) table. A fact whose value is a
    /// name is indexed under that name too.
    pub(in crate::script) fn index(
        &mut self,
        table: &Table,
        (key, fact): (FactKey, Fact),
        index: u32,
        holds: bool,
    ) {
        if table.is_indexed() {
            self.set_holder(key, index, holds);
            if let (Name::NONE, Datum::Name(name @ Name(1..))) = (key.name, fact.value) {
                self.set_holder(FactKey { name, ..key }, index, holds);
            }
        }
    }

    /// Takes over the caches of `fresh`, and keeps the rest.
    pub(in crate::script) fn adopt(&mut self, fresh: Self) {
        self.kept_answers.iter_mut().for_each(KeptAnswers::forget);
        (self.holders, self.with_open_events) = (fresh.holders, fresh.with_open_events);
        (self.expiry_timers, self.event_timers) = (fresh.expiry_timers, fresh.event_timers);
    }

    /// Whether these caches hold all that those of `fresh` do. An extra timer is harmless.
    pub(in crate::script) fn covers(&self, fresh: &Self) -> bool {
        self.holders == fresh.holders
            && self.with_open_events == fresh.with_open_events
            && self.expiry_timers.covers(&fresh.expiry_timers)
            && self.event_timers.covers(&fresh.event_timers)
    }
}
