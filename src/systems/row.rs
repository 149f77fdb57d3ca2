//! Visiting entities one by one, on as many threads as is worth it.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use super::deferred::WriteBatch;
use super::function::Context;
use super::written::{NoteWrites, WriteLog};
use super::{Deferred, QueryData};
use crate::ecs::{Entities, Fault, Id, Identity, SlotOf};
use crate::num::{Dice, Now};

/// The entity that a row system is visiting. It dereferences to [`Deferred`].
///
/// A row system takes this, then the entity's components, then references to any read-only
/// parameters. It shares nothing that can change, so rows are visited in parallel.
///
/// ```
/// # use fogline::{Component, Decimal, Kind, Row};
/// # #[derive(Kind)] struct Town;
/// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// # #[component(Town)]
/// # struct People(u32);
/// fn plague(row: &mut Row<Town>, people: &mut People) {
///     if row.dice("plague").chance(Decimal::percent(2)) {
///         people.0 /= 2;
///     }
/// }
/// # fogline::Sim::builder().component::<People>().bucketed(fogline::Rate::Days(30), plague).build()?;
/// # Ok::<(), fogline::BuildError>(())
/// ```
pub struct Row<'w, K> {
    id: Id<K>,
    entities: &'w Entities,
    deferred: Deferred<'w>,
}

impl<'w, K> Row<'w, K> {
    /// The entity.
    pub fn id(&self) -> Id<K> {
        self.id
    }

    /// The tick being simulated.
    pub fn now(&self) -> Now<'w> {
        self.entities.now()
    }

    /// The entity's dice for one purpose on this tick.
    pub fn dice(&self, purpose: &str) -> Dice {
        if Fault::RollsBySlot.is_planted() {
            let slot = self
                .entities
                .entity_tables
                .iter()
                .find_map(|entity_table| entity_table.slot(self.id.0));
            return self.entities.dice(purpose, slot.unwrap_or(0) as u64);
        }
        self.entities.dice(purpose, self.id)
    }
}

impl<'w, K> Deref for Row<'w, K> {
    type Target = Deferred<'w>;

    fn deref(&self) -> &Deferred<'w> {
        &self.deferred
    }
}

impl<K> DerefMut for Row<'_, K> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.deferred
    }
}

/// Threads finish together if each takes many batches.
const BATCHES_A_THREAD: usize = 16;

type Located<Q> = (&'static Identity<<Q as QueryData>::Kind>, &'static SlotOf, Q);

/// One thread's share of a row system: it takes batches of rows until none is left. Hecs gives batches
/// only through an iterator, which the threads therefore share.
pub(super) struct Job<'a, 'q, Q: QueryData> {
    context: &'a Context<'a>,
    batches: &'a Mutex<hecs::BatchedIter<'q, Located<Q>>>,
}

impl<Q: QueryData> Job<'_, '_, Q> {
    #[inline]
    pub fn visit(self, visit: impl Fn(&mut Row<'_, Q::Kind>, Q::Item<'_>)) {
        let Context { world, writes, written, writes_most, buckets, .. } = *self.context;
        let (tick, mut deferred) = (world.tick, WriteBatch::new(writes));
        let mut log = WriteLog::new(written, world.schema.kind::<Q::Kind>().index);
        // A row is made afresh for each entity, so that it costs nothing where the system leaves it alone.
        let mut enter = |id: Id<Q::Kind>, item: Q::Item<'_>| {
            visit(&mut Row { id, entities: world, deferred: deferred.keyed(id.into()) }, item);
        };
        let next_batch = || self.batches.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some(batch) = next_batch() {
            // Two loops, so that the compiler can vectorise the first.
            if buckets == 1 && (writes_most || !Q::WRITES) {
                log.note_all();
                batch.for_each(|(identity, _, item)| enter(identity.id(), item));
                continue;
            }
            for (identity, slot, mut item) in batch {
                if buckets != 1 {
                    std::hint::cold_path();
                    if !identity.id().0.is_due(tick, buckets) {
                        continue;
                    }
                }
                let (lent, kept) = Q::lend(&mut item);
                enter(identity.id(), lent);
                if Q::has_changed(&item, kept, world, slot) {
                    std::hint::cold_path();
                    log.note(slot.get());
                }
            }
        }
    }
}

pub(super) fn for_each_job<Q: QueryData>(
    context: &Context<'_>,
    run: impl Fn(Job<'_, '_, Q>) + Sync,
) {
    let (mut rows, threads) = (context.world.hecs.query::<Located<Q>>(), context.workers.threads());
    let batches = if threads > 1 { threads * BATCHES_A_THREAD } else { 1 };
    let batches = Mutex::new(rows.iter_batched((context.rows / batches + 1) as u32));
    context.on_each_thread(&|| run(Job { context, batches: &batches }));
}
