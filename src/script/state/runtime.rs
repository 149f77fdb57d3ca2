//! The caches and queues of a match's scripts. None of it is saved or hashed, since between steps the caches
//! can be rebuilt from the world.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::holders::Holders;
use super::{Datum, Fact, FactKey, Name, StoredContext, StoredSubject, Subject};
use crate::ecs::{DueQueue, Entities, FactionSet, has_bit};
use crate::script::evaluate::KeptAnswers;
use crate::script::lexicon::Table;
use crate::script::play::{PollShare, Tallies};
use crate::script::{Diagnostic, Scripts};

/// What native code has asked scripts to do before the world next settles.
#[derive(Clone)]
pub(in crate::script) enum Job {
    Event(Name, StoredContext),
    OnAction(Name, StoredContext),
    /// Starts a switched effect.
    Start(Name, StoredSubject),
    /// Ends a switched effect.
    End(Name, StoredSubject),
}

/// The indexes and queues that scripts keep in a world.
#[derive(Default)]
pub struct Runtime {
    /// By kind.
    holders: Vec<Holders>,
    /// When an entity may have a fact or an effect to end.
    pub(in crate::script) expiry_timers: DueQueue<StoredSubject>,
    /// When an entity may have an event to fire.
    pub(in crate::script) event_timers: DueQueue<StoredSubject>,
    pub(in crate::script) jobs: VecDeque<Job>,
    /// The factions whose decisions must be listed anew in this step.
    pub(in crate::script) stale_lists: FactionSet,
    /// The factions' entities that have open events.
    pub(in crate::script) with_open_events: BTreeSet<Subject>,
    /// By faction. It is empty until decisions are first listed.
    pub(in crate::script) kept_answers: Vec<KeptAnswers>,
    pub(in crate::script) poll_shares: Vec<PollShare>,
    /// False only if every faction has its own name.
    pub(in crate::script) has_swapped_names: bool,
    /// What has fired and what has not, if that is being counted.
    pub(in crate::script) coverage: Option<Tallies>,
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
    pub(in crate::script) fn holders(&self, kind: u8, key: &FactKey) -> &[u64] {
        self.holders.get(usize::from(kind)).map_or(&[], |it| it.of(key))
    }

    pub(in crate::script) fn set_holder(&mut self, key: FactKey, holder: Subject, holds: bool) {
        self.holders_mut(holder.kind()).set(key, holder.index(), holds);
    }

    pub(in crate::script) fn remove_holder(&mut self, holder: Subject) {
        self.holders_mut(holder.kind()).remove_entity(holder.index());
    }

    fn holders_mut(&mut self, kind: u8) -> &mut Holders {
        self.holders.resize_with(self.holders.len().max(usize::from(kind) + 1), Holders::default);
        &mut self.holders[usize::from(kind)]
    }

    /// Records whether an entity has a fact of an [indexed](Table::is_indexed) table. A fact whose value is a
    /// name is indexed under that name too.
    pub(in crate::script) fn index(
        &mut self,
        table: &Table,
        (key, fact): (FactKey, Fact),
        holder: Subject,
        holds: bool,
    ) {
        if table.is_indexed() {
            self.set_holder(key, holder, holds);
            if let (Name::NONE, Datum::Name(name @ Name(1..))) = (key.name, fact.value) {
                self.set_holder(FactKey { name, ..key }, holder, holds);
            }
        }
    }

    pub(in crate::script) fn fork(&self) -> Self {
        Self {
            holders: self.holders.clone(),
            expiry_timers: self.expiry_timers.clone(),
            event_timers: self.event_timers.clone(),
            jobs: self.jobs.clone(),
            stale_lists: self.stale_lists.clone(),
            with_open_events: self.with_open_events.clone(),
            logged: self.logged.clone(),
            has_swapped_names: self.has_swapped_names,
            ..Self::default()
        }
    }

    /// Takes over the caches of `fresh`, and keeps the rest.
    pub(in crate::script) fn adopt(&mut self, fresh: Self) {
        self.kept_answers.iter_mut().for_each(KeptAnswers::forget);
        self.has_swapped_names = fresh.has_swapped_names;
        (self.holders, self.with_open_events) = (fresh.holders, fresh.with_open_events);
        (self.expiry_timers, self.event_timers) = (fresh.expiry_timers, fresh.event_timers);
    }

    /// Whether these caches hold all that those of `fresh` do. An extra timer is harmless.
    pub(in crate::script) fn covers(&self, fresh: &Self) -> bool {
        let none = Holders::default();
        let is_equal = |kind| {
            self.holders.get(kind).unwrap_or(&none) == fresh.holders.get(kind).unwrap_or(&none)
        };
        (0..self.holders.len().max(fresh.holders.len())).all(is_equal)
            && self.has_swapped_names >= fresh.has_swapped_names
            && self.with_open_events == fresh.with_open_events
            && self.expiry_timers.covers(&fresh.expiry_timers)
            && self.event_timers.covers(&fresh.event_timers)
    }
}
