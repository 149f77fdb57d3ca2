//! The typed event bus, and timers: events that wait for a date.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ecs::{BitWriter, registered};
use crate::num::Tick;

/// Something that happened, for other systems to act on. Events stay on the server.
///
/// Derive it, and register it with [`SimBuilder::event`](crate::SimBuilder::event) or by adding a
/// handler with [`SimBuilder::on`](crate::SimBuilder::on). Its fields must be
/// [`Field`](crate::Field)s, since a timer keeps it as simulated state.
///
/// ```
/// #[derive(fogline::Event, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: u32,
/// }
/// ```
///
/// ```compile_fail,E0277
/// #[derive(fogline::Event, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: f32,
/// }
/// ```
pub trait Event: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Identifies it in hashes and errors.
    const NAME: &'static str;
}

pub(crate) struct EventInfo {
    pub name: &'static str,
    pub type_id: TypeId,
    new_queue: fn() -> Box<dyn AnyQueue>,
}

impl EventInfo {
    pub fn of<E: Event>() -> Self {
        let new_queue = || {
            Box::new(Queue::<E> { events: Vec::new(), round: 0..0, timers: BTreeMap::new() }) as _
        };
        Self { name: E::NAME, type_id: TypeId::of::<E>(), new_queue }
    }
}

struct Queue<E> {
    /// This step's events: handled, being handled, then waiting.
    events: Vec<E>,
    round: std::ops::Range<usize>,
    timers: BTreeMap<Tick, Vec<E>>,
}

trait AnyQueue: Any + Send + Sync {
    fn drop_handled(&mut self);

    fn fire_timers(&mut self, now: Tick);

    /// Hands the waiting events to handlers, and says whether there are any.
    fn begin_round(&mut self) -> bool;

    fn round_is_empty(&self) -> bool;

    fn write_timers(&self, out: &mut BitWriter);
}

impl<E: Event> AnyQueue for Queue<E> {
    fn drop_handled(&mut self) {
        self.events.drain(..self.round.end);
        self.round = 0..0;
    }

    fn fire_timers(&mut self, now: Tick) {
        while let Some(timer) = self.timers.first_entry().filter(|timer| *timer.key() <= now) {
            self.events.append(&mut timer.remove());
        }
    }

    fn begin_round(&mut self) -> bool {
        self.round = self.round.end..self.events.len();
        !self.round_is_empty()
    }

    fn round_is_empty(&self) -> bool {
        self.round.is_empty()
    }

    fn write_timers(&self, out: &mut BitWriter) {
        out.bytes(&rmp_serde::to_vec(&self.timers).expect("fields can always be serialized"));
    }
}

/// A queue for each event type, in order of name.
pub(crate) struct EventBus(Vec<(EventInfo, Box<dyn AnyQueue>)>);

impl EventBus {
    pub fn new(mut events: Vec<EventInfo>) -> Self {
        events.sort_by_key(|info| info.name);
        let with_queue = |info: EventInfo| {
            let queue = (info.new_queue)();
            (info, queue)
        };
        Self(events.into_iter().map(with_queue).collect())
    }

    pub fn index(&self, event: TypeId) -> Option<usize> {
        self.0.iter().position(|(info, _)| info.type_id == event)
    }

    #[track_caller]
    fn queue<E: Event>(&self) -> &Queue<E> {
        let queue = self.index(TypeId::of::<E>()).map(|index| &*self.0[index].1 as &dyn Any);
        registered::<E, _>(queue.and_then(|queue| queue.downcast_ref()), "event")
    }

    #[track_caller]
    fn queue_mut<E: Event>(&mut self) -> &mut Queue<E> {
        let queue =
            self.index(TypeId::of::<E>()).map(|index| &mut *self.0[index].1 as &mut dyn Any);
        registered::<E, _>(queue.and_then(|queue| queue.downcast_mut()), "event")
    }

    #[track_caller]
    pub fn emit<E: Event>(&mut self, event: E) {
        self.queue_mut().events.push(event);
    }

    #[track_caller]
    pub fn schedule<E: Event>(&mut self, when: Tick, event: E) {
        self.queue_mut().timers.entry(when).or_default().push(event);
    }

    #[track_caller]
    pub fn this_step<E: Event>(&self) -> &[E] {
        &self.queue().events
    }

    pub fn this_round<E: Event>(&self) -> &[E] {
        let queue = self.queue::<E>();
        &queue.events[queue.round.clone()]
    }

    pub fn begin_step(&mut self) {
        self.0.iter_mut().for_each(|(_, queue)| queue.drop_handled());
    }

    pub fn fire_timers(&mut self, now: Tick) {
        self.0.iter_mut().for_each(|(_, queue)| queue.fire_timers(now));
    }

    /// Hands the waiting events to handlers, and names one of their types if there are any.
    pub fn begin_round(&mut self) -> Option<&'static str> {
        self.0
            .iter_mut()
            .fold(None, |found, (info, queue)| queue.begin_round().then_some(info.name).or(found))
    }

    pub fn round_has(&self, event: TypeId) -> bool {
        self.index(event).is_some_and(|index| !self.0[index].1.round_is_empty())
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|(_, queue)| queue.write_timers(out));
    }
}
