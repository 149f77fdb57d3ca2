//! Full access to a match: its entities and its event bus.

use std::ops::{Deref, DerefMut};

use super::{Event, EventBus};
#[cfg(feature = "testing")]
use crate::ecs::{BitWriter, SideEffect};
use crate::ecs::{Entities, Workers};
use crate::num::Tick;

/// The whole of a match, to change. Set-up functions, commands and deferred writes are given it.
///
/// It dereferences to [`Entities`], which has the methods for entities and components.
pub struct World {
    pub(crate) entities: Entities,
    pub(crate) bus: EventBus,
    pub(crate) workers: Workers,
}

impl World {
    /// Sends an event. Its handlers run later in this step, even if the match is paused.
    ///
    /// # Panics
    /// If the event is not registered.
    #[track_caller]
    pub fn emit<E: Event>(&mut self, event: E) {
        self.bus.emit(event);
    }

    /// Sets a timer that sends the event as tick `when` begins, or on the next tick if that is
    /// past. [`Calendar::tick`](crate::Calendar::tick) gives the tick of a date.
    ///
    /// # Panics
    /// If the event is not registered.
    #[track_caller]
    pub fn schedule<E: Event>(&mut self, when: Tick, event: E) {
        #[cfg(feature = "testing")]
        if let Some(tracer) = &mut self.entities.tracer {
            tracer.note(SideEffect::Timer(self.bus.describe_timer(when, &event)));
        }
        self.bus.schedule(when, event, self.entities.logged_step);
    }

    /// If a desync is being looked for, records what a part of the step has just done. It may have
    /// changed any row of these columns.
    #[inline]
    #[cfg_attr(not(feature = "testing"), expect(unused_variables))]
    pub(crate) fn probe(&mut self, part: impl FnOnce() -> String, columns: &[usize]) {
        #[cfg(feature = "testing")]
        if self.entities.probe.is_some() {
            let mut events = BitWriter::default();
            self.bus.write_events(&mut events);
            self.bus.write_state(&mut events);
            self.entities.record_part(part(), columns, events.digest());
        }
    }
}

impl Deref for World {
    type Target = Entities;

    #[inline]
    fn deref(&self) -> &Entities {
        &self.entities
    }
}

impl DerefMut for World {
    #[inline]
    fn deref_mut(&mut self) -> &mut Entities {
        &mut self.entities
    }
}
