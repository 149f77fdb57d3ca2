//! The one door from a match to a player: what a faction knows, and nothing else.

use std::any::{Any, TypeId};

use serde_json::{Value, json};

use super::{Knowledge, Known, Standing, ViewCopy};
use crate::ecs::{BitWriter, Component, Entities, Faction, Global, Handle, Key, Kind, Lens, Level};
use crate::ecs::{Observer, Schema, SeenRows, Slot, Source, StateHash};
use crate::num::{Now, Tick};

/// What one faction knows.
///
/// The server's view for a faction and a client's copy of it are this one type, so an AI, a check
/// or a tooltip is written once. It has no way to reach the world, and it iterates by handle.
/// Its methods panic if given a type that was never registered.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) schema: &'a Schema,
    faction: Faction,
    tick: Tick,
    origin: Origin<'a>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Server(&'a Entities, &'a Knowledge),
    Copy(&'a ViewCopy),
}

/// Where to find all that a faction knows of one entity.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub standing: Standing,
    pub live: Option<Live<'a>>,
    pub memory: Option<(&'a SeenRows, u32)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Live<'a> {
    World(&'a Entities, Slot, Key),
    Stored(&'a SeenRows, u32),
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn on_server(
        world: &'a Entities,
        knowledge: &'a Knowledge,
        faction: Faction,
    ) -> Self {
        let origin = Origin::Server(world, knowledge);
        Self { schema: &world.schema, faction, tick: world.tick, origin }
    }

    pub(crate) fn of_copy(copy: &'a ViewCopy, faction: Faction, tick: Tick) -> Self {
        Self { schema: &copy.schema, faction, tick, origin: Origin::Copy(copy) }
    }

    /// Whose view it is.
    pub fn faction(&self) -> Faction {
        self.faction
    }

    /// The present moment.
    pub fn now(&self) -> Now<'a> {
        self.schema.calendar.at(self.tick)
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content).
    #[track_caller]
    pub fn content<T: Any>(&self) -> &'a T {
        self.schema.content()
    }

    /// What the faction knows of a resource.
    #[track_caller]
    pub fn resource<T: Component<Kind = Global>>(&self) -> Option<T::Seen> {
        self.get::<T>(Global::ID)
    }

    /// What the faction knows now of an entity's component. Memories are not consulted.
    #[inline]
    #[track_caller]
    pub fn get<T: Component>(&self, handle: impl Into<Handle<T::Kind>>) -> Option<T::Seen> {
        let entry = self.entry(self.schema.component::<T>().kind, handle.into().0)?;
        self.read::<T>(&entry)
    }

    /// An entity that the faction knows or remembers.
    #[inline]
    #[track_caller]
    pub fn entity<K: Kind>(&self, handle: impl Into<Handle<K>>) -> Option<Known<'a, K>> {
        let handle = handle.into();
        Some(Known::new(*self, handle, self.entry(self.schema.kind::<K>().index, handle.0)?))
    }

    /// Every entity of a kind that the faction knows or remembers, by handle.
    #[track_caller]
    pub fn all<K: Kind>(&self) -> impl Iterator<Item = Known<'a, K>> + use<'a, K> {
        let view = *self;
        let entries = self.entries(self.schema.kind::<K>().index);
        entries.map(move |(handle, entry)| Known::new(view, Handle::wrap(handle), entry))
    }

    /// The faction's own entities of a kind, by handle.
    #[track_caller]
    pub fn owned<K: Kind>(&self) -> impl Iterator<Item = Known<'a, K>> + use<'a, K> {
        let (view, kind) = (*self, self.schema.kind::<K>().index);
        let mut handles: Vec<u32> = match self.origin {
            Origin::Server(world, knowledge) => (world.owned::<K>().by(self.faction))
                .filter_map(|id| knowledge.contacts(self.faction, kind).handle(id.0))
                .collect(),
            Origin::Copy(_) => (self.entries(kind))
                .filter(|(_, entry)| entry.standing.level == self.schema.top_level())
                .map(|(handle, _)| handle)
                .collect(),
        };
        handles.sort_unstable();
        handles.into_iter().filter_map(move |handle| view.entity(Handle::wrap(handle)))
    }

    /// A digest of all that the faction knows, apart from the date. A client that has received
    /// everything has the same digest as the server's view for it.
    pub fn hash(&self) -> StateHash {
        let mut out = BitWriter::default();
        self.for_each_stored(|_, handle, standing, live, memory| {
            out.flag(true);
            out.number(handle.into(), 32);
            out.bits(standing.level.0.into(), Level::BITS);
            out.flag(memory.is_some());
            standing.memory.into_iter().for_each(|stamp| stamp.write(&mut out));
            live.into_iter().chain(memory).for_each(|(rows, row)| rows.write(row, &mut out));
        });
        StateHash(out.digest())
    }

    /// All that the faction knows, in the form of [`Settled::to_json`](crate::Settled::to_json).
    ///
    /// What it does not know is left out. Beside its components, each entity has `knowledge`, with
    /// the `level`, and may have `memory`, with a `date`, a `level` and components.
    pub fn to_json(&self) -> Value {
        let schema = self.schema;
        let mut kinds: Value = schema.kinds.iter().map(|kind| (kind.name, json!({}))).collect();
        self.for_each_stored(|kind, handle, standing, live, memory| {
            let mut entity = live.map_or(json!({}), |(rows, row)| rows.inspect(row, schema));
            entity["knowledge"] = json!({ "level": schema.level_name(standing.level) });
            if let Some((stamp, (rows, row))) = standing.memory.zip(memory) {
                entity["memory"] = rows.inspect(row, schema);
                entity["memory"]["date"] = schema.calendar.date(stamp.tick).to_string().into();
                entity["memory"]["level"] = schema.level_name(stamp.level).into();
            }
            kinds[schema.kinds[kind].name][schema.kinds[kind].handle_name(handle)] = entity;
        });
        json!({ "date": self.now().date().to_string(), "entities": kinds })
    }

    /// Visits every entity with its live values and its memory as stored rows.
    fn for_each_stored(
        &self,
        mut visit: impl FnMut(usize, u32, Standing, Option<(&SeenRows, u32)>, Option<(&SeenRows, u32)>),
    ) {
        for kind in &self.schema.kinds {
            let mut scratch = SeenRows::new(self.schema, kind);
            for (handle, entry) in self.entries(kind.index) {
                self.with_source(&entry, |source| scratch.fill(0, source));
                let live = entry.live.map(|_| (&scratch, 0));
                visit(kind.index, handle, entry.standing, live, entry.memory);
            }
        }
    }

    #[inline]
    pub(crate) fn entry(&self, kind: usize, handle: u32) -> Option<Entry<'a>> {
        let (world, knowledge) = match self.origin {
            Origin::Server(world, knowledge) => (world, knowledge),
            Origin::Copy(copy) => return copy.kinds[kind].entry(handle),
        };
        let (info, contacts) = (&self.schema.kinds[kind], knowledge.contacts(self.faction, kind));
        let contact = contacts.by_handle.get(handle);
        let place = match info.public_key(handle) {
            Some(key) => Some((handle as Slot, key)),
            None => contact.and_then(|contact| Some((contact.slot? as Slot, contact.key))),
        };
        let level_of = |(slot, _)| knowledge.levels[kind].level(slot, self.faction);
        let (level, memory) =
            (place.map(level_of).unwrap_or_default(), contact.and_then(|it| it.memory));
        let place = place.filter(|_| level != Level::UNKNOWN);
        (place.is_some() || memory.is_some()).then(|| Entry {
            standing: Standing { level, memory: memory.map(|(stamp, _)| stamp) },
            live: place.map(|(slot, key)| Live::World(world, slot, key)),
            memory: memory.map(|(_, row)| (&contacts.memories, row)),
        })
    }

    pub(crate) fn entries(&self, kind: usize) -> impl Iterator<Item = (u32, Entry<'a>)> + use<'a> {
        let (view, public) = (*self, self.schema.kinds[kind].public_count());
        let handles: Box<dyn Iterator<Item = u32>> = match self.origin {
            Origin::Server(_, knowledge) => {
                let contacts = knowledge.contacts(self.faction, kind).by_handle.iter();
                Box::new((0..public).chain(contacts.map(|it| it.0).filter(move |&it| it >= public)))
            }
            Origin::Copy(copy) => Box::new(copy.kinds[kind].handles()),
        };
        handles.filter_map(move |handle| Some((handle, view.entry(kind, handle)?)))
    }

    pub(super) fn knows(&self, kind: TypeId, handle: u32) -> bool {
        self.schema.kind_index(kind).is_some_and(|kind| self.entry(kind, handle).is_some())
    }

    /// Calls `read` with the entry's live values, if it has any.
    #[inline]
    pub(crate) fn with_source<R>(
        &self,
        entry: &Entry<'_>,
        read: impl FnOnce(Source<'_>) -> R,
    ) -> Option<R> {
        Some(match entry.live? {
            Live::World(world, slot, key) => {
                let lens = Lens { level: entry.standing.level, key, observer: self };
                read(Source::World(world, slot, &lens))
            }
            Live::Stored(rows, row) => read(Source::Stored(rows, row)),
        })
    }

    #[inline]
    #[track_caller]
    pub(super) fn read<T: Component>(&self, entry: &Entry<'_>) -> Option<T::Seen> {
        let info = self.schema.component::<T>();
        self.with_source(entry, |source| source.get::<T>(info))?
    }
}

impl Observer for View<'_> {
    fn handle_of(&self, kind: TypeId, key: Key) -> Option<u32> {
        let Origin::Server(_, knowledge) = self.origin else { return None };
        let handle = knowledge.contacts(self.faction, self.schema.kind_index(kind)?).handle(key)?;
        self.knows(kind, handle).then_some(handle)
    }

    fn salt(&self) -> u64 {
        let Origin::Server(_, knowledge) = self.origin else { return 0 };
        knowledge.salts[self.faction.index()]
    }
}
