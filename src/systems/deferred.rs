//! Changes that wait until the systems running side by side have finished.

use std::sync::{Mutex, PoisonError};

use super::{Event, World};
use crate::ecs::{Bundle, Id, Kind};
use crate::num::Tick;

type Write = Box<dyn FnOnce(&mut World) + Send>;

/// The deferred writes of one system, each with the key by which it is ordered.
#[derive(Default)]
pub(crate) struct WriteQueue(Mutex<Vec<(u64, Write)>>);

impl WriteQueue {
    /// One entity's writes come from one thread, so a stable sort leaves nothing to chance.
    pub fn apply(&mut self, world: &mut World) {
        let writes = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        writes.sort_by_key(|(key, _)| *key);
        writes.drain(..).for_each(|(_, write)| write(world));
    }
}

/// A system's way to spawn, despawn, send events and write to any entity.
///
/// The changes are made after the system ends, and before any system that is ordered after it.
/// They keep their order, and those of a row system are merged in the order of its rows' keys.
pub struct Deferred<'w> {
    queue: &'w WriteQueue,
    writes: Vec<(u64, Write)>,
    pub(super) key: u64,
}

impl<'w> Deferred<'w> {
    pub(super) fn new(queue: &'w WriteQueue) -> Self {
        Self { queue, writes: Vec::new(), key: 0 }
    }

    /// Makes any change to the world.
    pub fn write(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        self.writes.push((self.key, Box::new(change)));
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
        if !self.writes.is_empty() {
            self.queue.0.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.writes);
        }
    }
}
