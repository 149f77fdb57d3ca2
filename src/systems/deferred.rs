//! Changes that wait until the systems running side by side have finished.

use std::any::{Any, TypeId};
use std::sync::{Mutex, PoisonError};

use super::{Event, World};
use crate::ecs::{Bundle, Id, Kind};
use crate::num::Tick;

/// Writes of one type. They lie side by side, so that none needs a box of its own.
trait WriteList: Any + Send {
    fn apply(&mut self, place: usize, world: &mut World);
    fn empty(&mut self);
}

impl<F: FnOnce(&mut World) + Send + 'static> WriteList for Vec<Option<F>> {
    fn apply(&mut self, place: usize, world: &mut World) {
        self[place].take().into_iter().for_each(|write| write(world));
    }

    fn empty(&mut self) {
        self.clear();
    }
}

/// What one [`Deferred`] was given.
#[derive(Default)]
struct Writes {
    lists: Vec<(TypeId, Box<dyn WriteList>)>,
    /// For each write: the key by which it is ordered, its list, and its index there.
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
    /// Applies the writes in order of key. One entity's writes are all in one batch, so the order does not
    /// depend on threads.
    pub fn apply(&mut self, world: &mut World) {
        let Batches { filled, emptied, order } =
            self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (batch, writes) in (0..).zip(filled.iter()) {
            order.extend((0..).zip(&writes.order).map(|(place, it)| (it.0, batch, place)));
        }
        order.sort_unstable();
        for (_, batch, place) in order.drain(..) {
            let writes = &mut filled[batch as usize];
            let (_, list, place) = writes.order[place as usize];
            writes.lists[list as usize].1.apply(place as usize, world);
        }
        for mut writes in filled.drain(..) {
            writes.order.clear();
            writes.lists.iter_mut().for_each(|(_, list)| list.empty());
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
    writes: &'w mut Option<Writes>,
    key: u64,
}

/// What one thread has deferred for a system. It is handed to the queue when it is dropped.
pub struct WriteBatch<'q> {
    queue: &'q WriteQueue,
    writes: Option<Writes>,
}

impl<'q> WriteBatch<'q> {
    pub(super) fn new(queue: &'q WriteQueue) -> Self {
        Self { queue, writes: None }
    }

    /// A way to add writes, which are ordered by `key`.
    #[inline]
    pub(super) fn keyed(&mut self, key: u64) -> Deferred<'_> {
        Deferred { queue: self.queue, writes: &mut self.writes, key }
    }
}

impl Deferred<'_> {
    /// Makes any change to the world.
    #[expect(clippy::missing_panics_doc, reason = "the list is found by its type")]
    pub fn write<F: FnOnce(&mut World) + Send + 'static>(&mut self, change: F) {
        let (list, index) = self.list_for(TypeId::of::<F>(), || Box::new(Vec::<Option<F>>::new()));
        let list: &mut Vec<Option<F>> = list.downcast_mut().expect("it was found by its type");
        *index = list.len() as u32;
        list.push(Some(change));
    }

    /// Records one more write. Returns the list for its type, and where to put its index in that list.
    fn list_for(
        &mut self,
        type_id: TypeId,
        new: fn() -> Box<dyn WriteList>,
    ) -> (&mut dyn Any, &mut u32) {
        let used = || self.queue.with_batches(|it| it.emptied.pop()).unwrap_or_default();
        let Writes { lists, order } = self.writes.get_or_insert_with(used);
        let list = lists.iter().position(|(of, _)| *of == type_id).unwrap_or_else(|| {
            lists.push((type_id, new()));
            lists.len() - 1
        });
        (&mut *lists[list].1, &mut order.push_mut((self.key, list as u32, 0)).2)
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

impl Drop for WriteBatch<'_> {
    fn drop(&mut self) {
        if let Some(writes) = self.writes.take() {
            self.queue.with_batches(|it| it.filled.push(writes));
        }
    }
}
