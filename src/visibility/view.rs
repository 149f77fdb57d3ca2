//! [`View`]: what one faction knows, which is all that its player can read of a match.

use std::any::Any;

use rayon::iter::Either;
use serde_json::{Value, json};

use super::walk::{EntrySource, KnownEntries};
use super::{Knowledge, KnowledgeState, Known, Lookup, ViewCopy};
use crate::ecs::Pooled;
use crate::ecs::{BitWriter, Component, Entities, Faction, Global, Handle, Key, Kind, Lens};
use crate::ecs::{KindId, Observer, Schema, SeenRows, Setting, Settings, Slot, Source, StateHash};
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
    pub(crate) origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Server(&'a Entities, &'a Knowledge),
    Copy(&'a ViewCopy),
}

/// Where to find all that a faction knows of one entity.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub state: KnowledgeState,
    pub(super) kind: u32,
    /// The entity's slot in the world, or its row in a copy. It is meaningful only while the entity is
    /// live.
    pub live_at: u32,
    pub memory_row: u32,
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

    /// The world behind a view on the server, for reads that are known to show nothing hidden.
    #[inline]
    pub(crate) fn server_world(&self) -> Option<&'a Entities> {
        match self.origin {
            Origin::Server(world, _) => Some(world),
            Origin::Copy(_) => None,
        }
    }

    /// The faction whose view this is.
    pub fn faction(&self) -> Faction {
        self.faction
    }

    /// The present moment.
    pub fn now(&self) -> Now<'a> {
        self.schema.calendar.at(self.tick)
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content).
    ///
    /// # Panics
    /// If no content of this type was given.
    #[track_caller]
    pub fn content<T: Any>(&self) -> &'a T {
        self.schema.content()
    }

    /// A setting's value.
    ///
    /// # Panics
    /// If the setting was never registered.
    #[track_caller]
    pub fn setting<T: Copy + PartialEq>(&self, setting: Setting<T>) -> T {
        self.content::<Settings>().get(setting)
    }

    /// What the faction knows of a resource.
    ///
    /// # Panics
    /// If the resource was never registered.
    #[track_caller]
    pub fn resource<T: Component<Kind = Global>>(&self) -> Option<T::Seen> {
        self.get::<T>(Global::ID)
    }

    /// What the faction knows now of an entity's component. Memories are not consulted.
    ///
    /// # Panics
    /// If the component was never registered.
    #[inline]
    #[track_caller]
    pub fn get<T: Component>(&self, handle: impl Into<Handle<T::Kind>>) -> Option<T::Seen> {
        let entry = self.entry(self.schema.component::<T>().kind, handle.into().0)?;
        self.read::<T>(&entry)
    }

    /// An entity that the faction knows or remembers.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[inline]
    #[track_caller]
    pub fn entity<K: Kind>(&self, handle: impl Into<Handle<K>>) -> Option<Known<'a, K>> {
        let handle = handle.into();
        Some(Known::new(*self, handle, self.entry(self.schema.kind::<K>().index, handle.0)?))
    }

    /// Every entity of a kind that the faction knows or remembers, by handle.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[track_caller]
    pub fn all<K: Kind>(&self) -> impl Iterator<Item = Known<'a, K>> + use<'a, K> {
        let view = *self;
        let entries = self.entries(self.schema.kind::<K>().index);
        entries.map(move |(handle, entry)| Known::new(view, Handle::wrap(handle), entry))
    }

    /// What the faction would be shown of a component on an entity of its own, as a
    /// [prediction](crate::Prediction::set) needs it. Any reference in it is unknown.
    pub fn as_owner<T: Component>(&self, value: &T) -> Option<T::Seen> {
        Lens { faction: self.faction, level: self.schema.top_level(), ..Lens::blind() }
            .see(Some(value))
    }

    /// The faction's own entities of a kind, by handle.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[track_caller]
    pub fn owned<K: Kind>(&self) -> impl Iterator<Item = Known<'a, K>> + use<'a, K> {
        let (view, handles) = (*self, self.owned_handles(self.schema.kind::<K>().index));
        (0..handles.len()).filter_map(move |place| view.entity(Handle::wrap(handles[place])))
    }

    fn owned_handles(&self, kind: usize) -> Pooled<Vec<u32>> {
        let mut handles: Pooled<Vec<u32>> = match self.origin {
            Origin::Server(world, knowledge) => {
                let contacts = knowledge.contacts(self.faction, kind);
                let owned = world.entity_tables[kind].owned_by(self.faction);
                owned.iter().filter_map(|&key| contacts.handle(key)).collect()
            }
            Origin::Copy(_) => (self.entries(kind))
                .filter(|(_, entry)| entry.state.level() == self.schema.top_level())
                .map(|(handle, _)| handle)
                .collect(),
        };
        handles.sort_unstable();
        handles
    }

    /// A digest of all that the faction knows, apart from the date. A client that has received
    /// everything has the same digest as the server's view for it.
    pub fn hash(&self) -> StateHash {
        let mut out = BitWriter::default();
        self.for_each_stored(|handle, entry, live| {
            out.number(u64::from(entry.kind) << 32 | u64::from(handle), 64);
            entry.state.write(&mut out);
            live.into_iter()
                .chain(self.memory(entry))
                .for_each(|(rows, row)| rows.write(row, &mut out));
        });
        StateHash(out.digest())
    }

    /// All that the faction knows, in the form of [`Settled::to_json`](crate::Settled::to_json).
    ///
    /// What the faction does not know is left out. Beside its components, each entity has `knowledge`,
    /// with the `level`, and may have `memory`, with a `date`, a `level` and components.
    pub fn to_json(&self) -> Value {
        let schema = self.schema;
        let mut kinds: Value = schema.kinds.iter().map(|kind| (kind.name, json!({}))).collect();
        self.for_each_stored(|handle, entry, live| {
            let (kind, state) = (&schema.kinds[entry.kind as usize], entry.state);
            let mut entity = live.map_or(json!({}), |(rows, row)| rows.inspect(row, schema));
            entity["knowledge"] = json!({ "level": schema.level_name(state.level()) });
            if let Some((rows, row)) = self.memory(entry) {
                entity["memory"] = rows.inspect(row, schema);
                entity["memory"]["date"] =
                    schema.calendar.date(state.memory_tick()).to_string().into();
                entity["memory"]["level"] = schema.level_name(state.memory_level()).into();
            }
            kinds[kind.name][kind.handle_name(handle)] = entity;
        });
        json!({ "date": self.now().date().to_string(), "entities": kinds })
    }

    /// Visits every entity, with its live values as a stored row.
    fn for_each_stored(&self, mut visit: impl FnMut(u32, &Entry, Option<(&SeenRows, u32)>)) {
        for kind in &self.schema.kinds {
            let mut scratch = SeenRows::new(self.schema, kind);
            for (handle, entry) in self.entries(kind.index) {
                let is_live = self.with_source(&entry, |source| scratch.fill(0, source));
                visit(handle, &entry, is_live.map(|()| (&scratch, 0)));
            }
        }
    }

    #[inline(always)]
    pub(crate) fn entry(&self, kind: usize, handle: u32) -> Option<Entry> {
        let entry = match self.origin {
            Origin::Server(world, knowledge) => {
                Lookup::new(world, knowledge, self.faction, kind).entry(handle)
            }
            Origin::Copy(copy) => {
                let record = copy.kinds[kind].record(handle);
                let (live_at, memory_row) = (record.live_row, record.memory_row());
                Entry { state: record.state, kind: kind as u32, live_at, memory_row }
            }
        };
        entry.state.is_known().then_some(entry)
    }

    pub(crate) fn entity_count(&self) -> usize {
        (0..self.schema.kinds.len()).map(|kind| self.entries(kind).count()).sum()
    }

    pub(crate) fn entries(&self, kind: usize) -> KnownEntries<'a> {
        match self.origin {
            Origin::Server(world, knowledge) => {
                Lookup::new(world, knowledge, self.faction, kind).entries()
            }
            Origin::Copy(copy) => {
                let handles = copy.kinds[kind].handles();
                KnownEntries(EntrySource::Copy { view: *self, kind, handles })
            }
        }
    }

    /// In order, every handle from `first` on that may have an entry.
    pub(crate) fn handles_from(
        &self,
        kind: usize,
        first: u32,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let public = self.schema.kinds[kind].public_count();
        match self.origin {
            Origin::Server(_, knowledge) => {
                let contacts =
                    knowledge.contacts(self.faction, kind).by_handle.iter().map(|it| it.0);
                Either::Left(
                    (first..public).chain(contacts.filter(move |&it| it >= public.max(first))),
                )
            }
            Origin::Copy(copy) => Either::Right(copy.kinds[kind].handles_from(first)),
        }
    }

    pub(super) fn knows(&self, kind: KindId, handle: u32) -> bool {
        self.schema.index_of(kind).is_some_and(|kind| self.entry(kind, handle).is_some())
    }

    /// Calls `read` with the entry's live values, if it has any.
    #[inline(always)]
    pub(crate) fn with_source<R>(
        &self,
        entry: &Entry,
        read: impl FnOnce(Source<'_>) -> R,
    ) -> Option<R> {
        if !entry.state.is_live() {
            return None;
        }
        Some(match self.origin {
            Origin::Server(world, _) => {
                read(Source::World(world, entry.live_at as Slot, &self.lens(world, entry)))
            }
            Origin::Copy(copy) => {
                read(Source::Stored(&copy.kinds[entry.kind as usize].rows, entry.live_at))
            }
        })
    }

    /// How the faction sees an entity that is live in the world.
    #[inline(always)]
    pub(crate) fn lens<'l>(&'l self, world: &'l Entities, entry: &Entry) -> Lens<'l> {
        let key = &world.entity_tables[entry.kind as usize].slot_entries[entry.live_at as Slot].key;
        Lens { faction: self.faction, level: entry.state.level(), key, observer: self }
    }

    /// The row of the entry's memory, if it has one.
    #[inline]
    pub(crate) fn memory(&self, entry: &Entry) -> Option<(&'a SeenRows, u32)> {
        let rows = |kind: usize| match self.origin {
            Origin::Server(_, knowledge) => &knowledge.memories[kind],
            Origin::Copy(copy) => &copy.kinds[kind].rows,
        };
        entry.state.has_memory().then(|| (rows(entry.kind as usize), entry.memory_row))
    }

    #[inline]
    #[track_caller]
    pub(super) fn read<T: Component>(&self, entry: &Entry) -> Option<T::Seen> {
        let info = self.schema.component::<T>();
        self.with_source(entry, |source| source.get::<T>(info))?
    }
}

crate::ecs::reads_status!(View<'_>, view => view.schema);

impl Observer for View<'_> {
    fn handle_of(&self, faction: Faction, kind: KindId, key: Key) -> Option<u32> {
        let Origin::Server(_, knowledge) = self.origin else { return None };
        let handle = knowledge.contacts(faction, self.schema.index_of(kind)?).handle(key)?;
        Self { faction, ..*self }.knows(kind, handle).then_some(handle)
    }

    fn salt(&self, faction: Faction) -> u64 {
        let Origin::Server(_, knowledge) = self.origin else { return 0 };
        knowledge.salts[faction.index()]
    }
}
