//! Client-side prediction: the edits that a command makes to a client's view before the server answers.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use crate::ecs::{Component, Faction, Handle, Kind, Level};
use crate::num::Tick;
use crate::visibility::{Chain, FilterContext, Filters, KnowledgeState, View, ViewCopy};

/// A mask of the columns that prediction has written, by kind and handle. Every bit is set for an entity that
/// was spawned or despawned.
pub(crate) type Touched = BTreeMap<(usize, u32), u64>;

/// How many entities of one kind a command can be predicted to create.
const SPAWNS_PER_COMMAND: u32 = 16;
/// How many sequence numbers provisional handles can tell apart. They hold only a number's low bits.
pub(crate) const PROVISIONAL_SEQUENCES: u64 =
    (Handle::<()>::FIRST_PROVISIONAL / SPAWNS_PER_COMMAND) as u64;

/// The handle of an entity that a command is predicted to create, used until the server assigns one.
pub(crate) fn provisional_handle(sequence: u64, index: u32) -> Option<u32> {
    let place = (sequence % PROVISIONAL_SEQUENCES) as u32 * SPAWNS_PER_COMMAND + index;
    (index < SPAWNS_PER_COMMAND).then_some(Handle::<()>::FIRST_PROVISIONAL | place)
}

/// The low bits of the sequence number in a provisional handle.
pub(crate) fn creating_sequence(handle: u32) -> Option<u64> {
    handle.checked_sub(Handle::<()>::FIRST_PROVISIONAL).map(|it| (it / SPAWNS_PER_COMMAND).into())
}

/// A client's view, for [`Command::predict`](super::Command::predict) to change. It has no dice, and no
/// way to the world. Its methods panic if given a type that was never registered.
pub struct Prediction<'a> {
    pub(crate) copy: &'a mut ViewCopy,
    pub(crate) filters: &'a Filters,
    pub(crate) touched: &'a mut Touched,
    pub(crate) faction: Faction,
    pub(crate) tick: Tick,
    /// The command's sequence number, and the kind of each entity that it has spawned. `None` while steering.
    pub(crate) creating: Option<(u64, Vec<TypeId>)>,
}

impl Prediction<'_> {
    /// The view, with all that has been predicted so far.
    pub fn view(&self) -> View<'_> {
        View::of_copy(self.copy, self.faction, self.tick)
    }

    /// Changes a component, if the faction knows it now.
    ///
    /// # Panics
    /// If the component `T` is not registered.
    #[track_caller]
    pub fn edit<T: Component>(
        &mut self,
        entity: impl Into<Handle<T::Kind>>,
        change: impl FnOnce(&mut T::Seen),
    ) {
        let entity = entity.into();
        if let Some(mut value) = self.view().get::<T>(entity) {
            change(&mut value);
            self.set::<T>(entity, Some(value));
        }
    }

    /// Gives an entity a component, [as its owner](View::as_owner) would be shown it.
    ///
    /// # Panics
    /// If the component `T` is not registered.
    #[track_caller]
    pub fn insert<T: Component>(&mut self, entity: impl Into<Handle<T::Kind>>, value: &T) {
        self.set::<T>(entity, self.view().as_owner(value));
    }

    /// Sets or removes an entity's component, if the faction knows the entity now.
    ///
    /// # Panics
    /// If the component `T` is not registered.
    #[track_caller]
    pub fn set<T: Component>(
        &mut self,
        entity: impl Into<Handle<T::Kind>>,
        value: Option<T::Seen>,
    ) {
        let (handle, info) = (entity.into(), self.copy.schema.component::<T>());
        let before = self.view().get::<T>(handle);
        if let Some(column) = info.shown_index {
            self.set_cell((info.kind, handle.0, column), &before, &value);
        }
    }

    /// The part of [`Self::set`] that a game's crate does not compile again.
    fn set_cell(
        &mut self,
        (kind, handle, column): (usize, u32, usize),
        before: &dyn Any,
        value: &dyn Any,
    ) {
        let record = self.copy.kinds[kind].record(handle);
        if !record.state.is_live() {
            return;
        }
        let (faction, level, rows) =
            (self.faction, record.state.level(), &mut self.copy.kinds[kind].rows);
        rows.column_mut(column).assign(record.live_row, value);
        let context =
            FilterContext { faction, handle, level, key: None, other: before, progress: 1.0 };
        self.filters.of(Chain::Prediction, kind).run(rows, (column, record.live_row), context);
        *self.touched.entry((kind, handle)).or_default() |= 1 << column;
    }

    /// Creates an entity of the faction's own, with no components. It stands for the one that the
    /// command's [`Issuer::spawn`](super::Issuer::spawn) will create, in the same order.
    ///
    /// The handle is [provisional](Handle::is_provisional), but later commands can name it. Returns `None`
    /// once the command has spawned 16 entities of this kind, or if no command is being predicted.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn spawn<K: Kind>(&mut self) -> Option<Handle<K>> {
        let (sequence, kinds) = self.creating.as_mut()?;
        let handle = provisional_handle(
            *sequence,
            kinds.iter().filter(|&&it| it == TypeId::of::<K>()).count() as u32,
        )?;
        kinds.push(TypeId::of::<K>());
        self.set_level(self.copy.schema.kind::<K>().index, handle, self.copy.schema.top_level());
        Some(Handle::wrap(handle))
    }

    /// Takes an entity out of the view.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn despawn<K: Kind>(&mut self, entity: impl Into<Handle<K>>) {
        let handle = entity.into();
        if self.view().entity(handle).is_some() {
            self.set_level(self.copy.schema.kind::<K>().index, handle.0, Level::UNKNOWN);
        }
    }

    fn set_level(&mut self, kind: usize, handle: u32, level: Level) {
        self.copy.kinds[kind].set_state(handle, KnowledgeState::default().at(level));
        self.touched.insert((kind, handle), u64::MAX);
    }
}
