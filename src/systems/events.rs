//! The typed event bus, and timers: events that wait for a date.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ecs::{
    BitWriter, Codec, Field, Inspect, RowError, SaveProblem, Schema, Shape, SharedSort, Span,
};
#[cfg(feature = "testing")]
use crate::ecs::{Erased, Timer};
use crate::ecs::{
    RowBatch, Rows, Section, StoredValues, Table, Translation, UndoRecords, object_of, registered,
};
use crate::num::Tick;

/// Something that happened, for other systems to act on. Events stay on the server.
///
/// Derive it, and register it with [`SimBuilder::event`](crate::SimBuilder::event) or by adding a
/// handler with [`SimBuilder::on`](crate::SimBuilder::on). Its fields must be
/// [`Field`](crate::Field)s, since a timer keeps it as simulated state.
///
/// ```
/// #[derive(fogline::Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: u32,
/// }
/// ```
///
/// ```compile_fail,E0277
/// #[derive(fogline::Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: f32,
/// }
/// ```
pub trait Event: Field + Serialize + DeserializeOwned {
    /// Identifies it in hashes, saves and errors.
    const NAME: &'static str;
}

/// The events that wait for each date. No list is empty.
type Timers = BTreeMap<Tick, Box<dyn EventList>>;

/// For each of some timers, its list and its place there, or `None` if it is gone.
type Places<'a> = dyn Iterator<Item = Option<(&'a dyn EventList, usize)>> + 'a;

type Restore = fn(&StoredTimers, &mut Queue, (&Schema, &Translation)) -> Result<(), RowError>;

#[derive(Clone, Copy)]
pub(crate) struct EventInfo {
    pub name: &'static str,
    pub type_id: TypeId,
    pub shape: Shape,
    new_list: fn() -> Box<dyn EventList>,
    store: fn(&mut Places<'_>, &Schema) -> Result<StoredValues, SaveProblem>,
    restore: Restore,
}

impl EventInfo {
    pub fn of<E: Event>() -> Self {
        Self {
            name: E::NAME,
            type_id: TypeId::of::<E>(),
            shape: E::SHAPE,
            new_list: || Box::new(Vec::<E>::new()),
            store: |places, schema| {
                let event = || Some(places.next()?.map(|(list, place)| &typed::<E>(list)[place]));
                StoredValues::of(E::NAME, std::iter::from_fn(event), schema)
            },
            restore: |stored, queue, game| {
                stored.events.read(stored.dates.len(), game, &mut |row, event: E| {
                    typed_mut(queue.timers_on(stored.dates[row])).push(event);
                })
            },
        }
    }
}

/// The timers of one type, in a save.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTimers {
    dates: Vec<Tick>,
    events: StoredValues,
}

/// The key of a timer's row in a record.
fn timer_key(date: Tick, place: usize) -> u64 {
    u64::from(date.0) << 32 | place as u64
}

impl StoredTimers {
    pub fn into_rows(self) -> Rows {
        let keys = self
            .dates
            .chunk_by(Tick::eq)
            .flat_map(|it| (0..it.len()).map(|place| timer_key(it[0], place)));
        Rows::new(Section::Timers, 0, keys.collect(), self.events)
    }

    pub fn from_rows(table: &Table<'_>) -> Self {
        let keys = Vec::from_iter(table.rows.iter().map(|it| it.0));
        Self {
            dates: keys.iter().map(|it| Tick((it >> 32) as u32)).collect(),
            events: table.values_for(&keys),
        }
    }
}

/// A `Vec` of events of any one type. Queues hold these, so that they are not compiled for each type.
trait EventList: Any + Send + Sync {
    fn count(&self) -> usize;

    fn delete(&mut self, range: Range<usize>);

    /// Appends copies of events of the same type.
    fn copy_from(&mut self, other: &dyn EventList);

    fn pack(&self, out: &mut BitWriter);

    fn to_json(&self, schema: &Schema) -> Value;

    #[cfg(feature = "testing")]
    fn push_erased(&mut self, event: &Erased);

    #[cfg(feature = "testing")]
    fn index_of(&self, event: &Erased) -> Option<usize>;
}

fn typed<E: Event>(list: &dyn EventList) -> &Vec<E> {
    (list as &dyn Any).downcast_ref().expect("a list is of its queue's type")
}

fn typed_mut<E: Event>(list: &mut dyn EventList) -> &mut Vec<E> {
    (list as &mut dyn Any).downcast_mut().expect("a list is of its queue's type")
}

impl<E: Event> EventList for Vec<E> {
    fn count(&self) -> usize {
        self.len()
    }

    fn delete(&mut self, range: Range<usize>) {
        self.drain(range);
    }

    fn copy_from(&mut self, other: &dyn EventList) {
        self.extend_from_slice(typed(other));
    }

    fn pack(&self, out: &mut BitWriter) {
        self.write(Span::ANY, out);
    }

    fn to_json(&self, schema: &Schema) -> Value {
        self.inspect(schema)
    }

    #[cfg(feature = "testing")]
    fn push_erased(&mut self, event: &Erased) {
        self.push(event.downcast_ref::<E>().expect("a timer is of its queue's type").clone());
    }

    #[cfg(feature = "testing")]
    fn index_of(&self, event: &Erased) -> Option<usize> {
        self.iter().position(|it| Some(it) == event.downcast_ref())
    }
}

/// How to undo one change to the timers of a date.
enum TimerUndo {
    /// Remove the timer that was set last.
    RemoveLast,
    /// Put back this list, which fired or was edited.
    Restore(Box<dyn EventList>),
}

/// The events and timers of one type.
struct Queue {
    info: EventInfo,
    /// This step's events: handled, being handled, then waiting.
    events: Box<dyn EventList>,
    /// The events that are being handled.
    round: Range<usize>,
    timers: Timers,
    undo_log: UndoRecords<(Tick, TimerUndo)>,
    /// While the match is recorded, the rows of the timers that have been set or have fired.
    noted: Option<Vec<u64>>,
}

impl Queue {
    fn new(info: EventInfo) -> Self {
        let (events, timers, undo_log) = ((info.new_list)(), Timers::new(), UndoRecords::default());
        Self { info, events, round: 0..0, timers, undo_log, noted: None }
    }

    fn clear(&mut self) {
        (self.events, self.round) = ((self.info.new_list)(), 0..0);
        (self.timers, self.undo_log) = Default::default();
    }

    /// The list for a date, to which the caller must add an event.
    fn timers_on(&mut self, date: Tick) -> &mut dyn EventList {
        &mut **self.timers.entry(date).or_insert_with(self.info.new_list)
    }

    /// Logs that a timer is being set, and returns the list to which the caller must add its event.
    fn begin_timer(&mut self, date: Tick, logged_step: Option<u64>) -> &mut dyn EventList {
        self.undo_log.note(logged_step, || (date, TimerUndo::RemoveLast));
        if let Some(noted) = &mut self.noted {
            noted.push(timer_key(date, self.timers.get(&date).map_or(0, |it| it.count())));
        }
        self.timers_on(date)
    }

    fn delete_timer(&mut self, date: Tick, index: usize) {
        let Some(list) = self.timers.get_mut(&date) else { return };
        list.delete(index..index + 1);
        if list.count() == 0 {
            self.timers.remove(&date);
        }
    }

    fn drop_handled(&mut self) {
        self.events.delete(0..self.round.end);
        self.round = 0..0;
    }

    fn fire_timers(&mut self, now: Tick, logged_step: Option<u64>) {
        while let Some(timer) = self.timers.first_entry().filter(|timer| *timer.key() <= now) {
            let (date, list) = timer.remove_entry();
            self.events.copy_from(&*list);
            if let Some(noted) = &mut self.noted {
                noted.extend((0..list.count()).map(|place| timer_key(date, place)));
            }
            self.undo_log.note(logged_step, || (date, TimerUndo::Restore(list)));
        }
    }

    /// Hands the waiting events to handlers, and returns whether there are any.
    fn begin_round(&mut self) -> bool {
        self.round = self.round.end..self.events.count();
        !self.round.is_empty()
    }

    fn write_timers(&self, out: &mut BitWriter) {
        for (date, list) in &self.timers {
            out.flag(true);
            date.write(Span::ANY, out);
            list.pack(out);
        }
        out.flag(false);
    }

    fn to_json(&self, schema: &Schema) -> Value {
        let mut dates = Map::new();
        for (date, list) in &self.timers {
            dates.insert(format!("tick {}", date.0), list.to_json(schema));
        }
        dates.into()
    }

    fn store(&self, schema: &Schema) -> Result<StoredTimers, SaveProblem> {
        let dates =
            self.timers.iter().flat_map(|(&date, list)| std::iter::repeat_n(date, list.count()));
        let mut places =
            self.timers.values().flat_map(|list| (0..list.count()).map(|it| Some((&**list, it))));
        Ok(StoredTimers { dates: dates.collect(), events: (self.info.store)(&mut places, schema)? })
    }

    fn changed_rows(&mut self, schema: &Schema, out: &mut RowBatch) -> Result<(), SaveProblem> {
        let Some(keys) = self.noted.as_mut().filter(|it| !it.is_empty()).map(std::mem::take) else {
            return Ok(());
        };
        let place = |&key: &u64| {
            let (list, place) = (self.timers.get(&Tick((key >> 32) as u32))?, key as u32 as usize);
            (place < list.count()).then_some((&**list, place))
        };
        let events = (self.info.store)(&mut keys.iter().map(place), schema)?;
        out.push(Rows::new(Section::Timers, 0, keys, events));
        Ok(())
    }

    fn undo_after(&mut self, step: u64) {
        let mut undo_log = std::mem::take(&mut self.undo_log);
        for (_, (date, undo)) in undo_log.take_after(step).rev() {
            match undo {
                TimerUndo::Restore(list) => _ = self.timers.insert(date, list),
                TimerUndo::RemoveLast => {
                    if let Some(list) = self.timers.get(&date) {
                        self.delete_timer(date, list.count() - 1);
                    }
                }
            }
        }
        self.undo_log = undo_log;
    }
}

/// A queue for each event type, in order of name.
pub(crate) struct EventBus {
    queues: Vec<Queue>,
    /// Whether no event waits or is being handled, as after most commands.
    is_idle: bool,
}

impl EventBus {
    /// The events' names must differ.
    pub fn new(mut events: Vec<EventInfo>) -> Self {
        events.shared_sort_by_key(|info| info.name);
        Self { queues: events.into_iter().map(Queue::new).collect(), is_idle: true }
    }

    /// A copy without the undo log.
    pub fn fork(&self) -> Self {
        let fork = |queue: &Queue| {
            let mut copy = Queue { round: queue.round.clone(), ..Queue::new(queue.info) };
            copy.events.copy_from(&*queue.events);
            queue.timers.iter().for_each(|(&date, list)| copy.timers_on(date).copy_from(&**list));
            copy
        };
        Self { queues: self.queues.iter().map(fork).collect(), is_idle: self.is_idle }
    }

    pub fn index(&self, event: TypeId) -> Option<usize> {
        self.queues.iter().position(|queue| queue.info.type_id == event)
    }

    #[track_caller]
    fn index_of<E: Event>(&self) -> usize {
        registered::<E, _>(self.index(TypeId::of::<E>()), "event")
    }

    #[track_caller]
    pub fn emit<E: Event>(&mut self, event: E) {
        let index = self.index_of::<E>();
        typed_mut(&mut *self.queues[index].events).push(event);
        self.is_idle = false;
    }

    #[track_caller]
    pub fn schedule<E: Event>(&mut self, when: Tick, event: E, logged_step: Option<u64>) {
        let index = self.index_of::<E>();
        typed_mut(self.queues[index].begin_timer(when, logged_step)).push(event);
    }

    #[track_caller]
    pub fn this_step<E: Event>(&self) -> &[E] {
        typed::<E>(&*self.queues[self.index_of::<E>()].events)
    }

    pub fn this_round<E: Event>(&self) -> &[E] {
        let queue = &self.queues[self.index_of::<E>()];
        &typed::<E>(&*queue.events)[queue.round.clone()]
    }

    pub fn begin_step(&mut self) {
        self.queues.iter_mut().for_each(Queue::drop_handled);
    }

    pub fn fire_timers(&mut self, now: Tick, logged_step: Option<u64>) {
        self.queues.iter_mut().for_each(|queue| queue.fire_timers(now, logged_step));
        self.is_idle = false;
    }

    /// Hands the waiting events to handlers, and names one of their types if there are any.
    pub fn begin_round(&mut self) -> Option<&'static str> {
        if self.is_idle {
            return None;
        }
        let begin =
            |found, queue: &mut Queue| queue.begin_round().then_some(queue.info.name).or(found);
        let found = self.queues.iter_mut().fold(None, begin);
        self.is_idle = found.is_none();
        found
    }

    pub fn round_has(&self, event: TypeId) -> bool {
        self.index(event).is_some_and(|index| !self.queues[index].round.is_empty())
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.queues.iter().for_each(|queue| queue.write_timers(out));
    }

    pub fn write_events(&self, out: &mut BitWriter) {
        self.queues.iter().for_each(|queue| queue.events.pack(out));
    }

    /// The name of each type of event, by index.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.queues.iter().map(|queue| queue.info.name)
    }

    pub fn to_json(&self, schema: &Schema) -> Value {
        object_of(self.queues.iter().map(|queue| (queue.info.name, Some(queue.to_json(schema)))))
    }

    pub fn store(&self, schema: &Schema) -> Result<Vec<StoredTimers>, SaveProblem> {
        self.queues.iter().map(|queue| queue.store(schema)).collect()
    }

    /// Starts or stops noting which timers change.
    pub fn note_timers(&mut self, is_on: bool) {
        self.queues.iter_mut().for_each(|queue| queue.noted = is_on.then(Vec::new));
    }

    /// The rows of the timers that have changed since the last call.
    pub fn changed_rows(&mut self, schema: &Schema, out: &mut RowBatch) -> Result<(), SaveProblem> {
        self.queues.iter_mut().try_for_each(|queue| queue.changed_rows(schema, out))
    }

    pub fn restore(
        &mut self,
        stored: &[StoredTimers],
        game: (&Schema, &Translation),
    ) -> Result<(), SaveProblem> {
        self.queues.iter_mut().for_each(Queue::clear);
        for timers in stored {
            let named = |name: &str| self.queues.iter().position(|queue| queue.info.name == name);
            let Some(index) = timers.events.reader("event", game.0, named)? else { continue };
            let queue = &mut self.queues[index];
            (queue.info.restore)(timers, queue, game).map_err(|RowError(_, cause)| {
                SaveProblem::unusable(format!("a timer of `{}`", timers.events.name), cause)
            })?;
        }
        Ok(())
    }

    pub fn forget_until(&mut self, step: u64) {
        self.queues.iter_mut().for_each(|queue| queue.undo_log.forget_until(step));
    }

    pub fn undo_after(&mut self, step: u64) {
        self.begin_step();
        self.queues.iter_mut().for_each(|queue| queue.undo_after(step));
    }
}

#[cfg(feature = "testing")]
impl EventBus {
    /// A timer as a trace keeps it.
    #[cold]
    #[track_caller]
    pub fn describe_timer<E: Event>(&self, when: Tick, event: &E) -> Timer {
        let mut bits = BitWriter::default();
        event.write(Span::ANY, &mut bits);
        let value = std::sync::Arc::new(event.clone());
        Timer { event: self.index_of::<E>(), when, bits: bits.into_bytes(), value }
    }

    /// Sets a timer from a trace, or takes it away.
    pub fn edit_timer(&mut self, timer: &Timer, is_set: bool, logged_step: Option<u64>) {
        let queue = &mut self.queues[timer.event];
        if is_set {
            queue.begin_timer(timer.when, logged_step).push_erased(&timer.value);
        } else if let Some(list) = queue.timers.get(&timer.when)
            && let Some(index) = list.index_of(&timer.value)
        {
            let mut copy = (queue.info.new_list)();
            copy.copy_from(&**list);
            queue.undo_log.note(logged_step, || (timer.when, TimerUndo::Restore(copy)));
            queue.delete_timer(timer.when, index);
        }
    }
}
