//! Changes that wait until the systems running side by side have finished.

use std::any::{Any, TypeId};
use std::sync::{Mutex, PoisonError};

use super::{Event, World};
use crate::ecs::{Bundle, Id, Kind};
use crate::num::Tick;

/// Writes of one type. They lie side by side, so that none needs a box of its own.
trait Pile: Any + Send {
    fn carry_out(&mut self, place: usize, world: &mut World);
    fn empty(&mut self);
}

impl<F: FnOnce(&mut World) + Send + 'static> Pile for Vec<Option<F>> {
    fn carry_out(&mut self, place: usize, world: &mut World) {
        self[place].take().into_iter().for_each(|write| write(world));
    }

    fn empty(&mut self) {
        self.clear();
    }
}

/// What one [`Deferred`] was given.
#[derive(Default)]
struct Writes {
    piles: Vec<(TypeId, Box<dyn Pile>)>,
    /// For each write: the key by which it is ordered, its pile, and its place there.
    order: Vec<(u64, u32, u32)>,
}

#[derive(Default)]
struct Batches {
    filled: Vec<Writes>,
    emptied: Vec<Writes>,
    /// For each write: its key, its batch, and its place in that.
    order: Vec<(u64, u32, u32)>,
}

/// The deferred writes of one system.
#[derive(Default)]
pub(crate) struct WriteQueue(Mutex<Batches>);

impl WriteQueue {
    /// One entity's writes are all in one batch, so sorting leaves nothing to chance.
    pub fn apply(&mut self, world: &mut World) {
        let Batches { filled, emptied, order } =
            self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (batch, writes) in (0..).zip(filled.iter()) {
            order.extend((0..).zip(&writes.order).map(|(place, it)| (it.0, batch, place)));
        }
        order.sort_unstable();
        for (_, batch, place) in order.drain(..) {
            let writes = &mut filled[batch as usize];
            let (_, pile, place) = writes.order[place as usize];
            writes.piles[pile as usize].1.carry_out(place as usize, world);
        }
        for mut writes in filled.drain(..) {
            writes.order.clear();
            writes.piles.iter_mut().for_each(|(_, pile)| pile.empty());
            emptied.push(writes);
        }
    }

    fn with_batches<R>(&self, work: impl FnOnce(&mut Batches) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A system's way to spawn, despawn, send events and write to any entity.
///
/// The changes are made after the system ends, and before any system that is ordered after it.
/// They keep their order, and those of a row system are merged in the order of its rows' keys.
pub struct Deferred<'w> {
    queue: &'w WriteQueue,
    writes: Option<Writes>,
    pub(super) key: u64,
}

impl<'w> Deferred<'w> {
    pub(super) fn new(queue: &'w WriteQueue) -> Self {
        Self { queue, writes: None, key: 0 }
    }

    /// Makes any change to the world.
    pub fn write<F: FnOnce(&mut World) + Send + 'static>(&mut self, change: F) {
        let (pile, index) = self.pile_for(TypeId::of::<F>(), || Box::new(Vec::<Option<F>>::new()));
        let pile: &mut Vec<Option<F>> = pile.downcast_mut().expect("it was found by its type");
        *index = pile.len() as u32;
        pile.push(Some(change));
    }

    /// Records one more write. Returns the list for its type, and where to put its index in that list.
    fn pile_for(
        &mut self,
        type_id: TypeId,
        new: fn() -> Box<dyn Pile>,
    ) -> (&mut dyn Any, &mut u32) {
        let used = || self.queue.with_batches(|it| it.emptied.pop()).unwrap_or_default();
        let Writes { piles, order } = self.writes.get_or_insert_with(used);
        let pile = piles.iter().position(|(of, _)| *of == type_id).unwrap_or_else(|| {
            piles.push((type_id, new()));
            piles.len() - 1
        });
        (&mut *piles[pile].1, &mut order.push_mut((self.key, pile as u32, 0)).2)
    }

    /// Creates an entity, as [`Entities::spawn`](crate::Entities::spawn) does.
    pub fn spawn<K: Kind>(
        &mut self,
        parent: impl Into<u64>,
        purpose: &'static str,
        components: impl Bundle<K>,
    ) {
        let parent = parent.into();
        self.write(move |world| _ = world.spawn(parent, purpose, components));
    }

    /// Removes an entity.
    pub fn despawn<K: Kind>(&mut self, id: Id<K>) {
        self.write(move |world| _ = world.despawn(id));
    }

    /// Sends an event, as [`World::emit`] does.
    pub fn emit(&mut self, event: impl Event) {
        self.write(move |world| world.emit(event));
    }

    /// Sets a timer, as [`World::schedule`] does.
    pub fn schedule(&mut self, when: Tick, event: impl Event) {
        self.write(move |world| world.schedule(when, event));
    }
}

impl Drop for Deferred<'_> {
    fn drop(&mut self) {
        if let Some(writes) = self.writes.take() {
            self.queue.with_batches(|it| it.filled.push(writes));
        }
    }
}
