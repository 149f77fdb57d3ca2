//! One way to read the world or a view, so that a trigger is written once.

use std::any::Any;
use std::fmt::Debug;

use super::Scripts;
use super::keywords::{ABSENT, Location, Word};
use super::state::{Runtime, Store, Stores, Subject};
use crate::ecs::{
    Codec, Column, Component, Entities, Entries, Faction, Field, FieldOf, Id, Key, Kind, KindId,
    Level, Observer, Relation,
};
use crate::ecs::{ColumnSet, PublicId, Reads, Schema, SeenRows, Settled, Slot, SlotEntry, Source};
use crate::modifiers::{Active, Definition, EffectKey, Modifier, Scope, Templates, Totals};
use crate::num::{Decimal, Now, Tick, name_hash};
use crate::visibility::{Origin, View};

/// What a trigger reads: the world, or one faction's view of it.
///
/// Each method returns `None` where the faction does not know the answer, so a trigger that passes
/// that on with `?` is right on both. Nothing here allocates, and memories are not consulted.
///
/// On a view, the [`Id`] of a spawned entity stands for the faction's handle, and means nothing to another reader.
///
/// ```
/// # use fogline::{Component, Kind, PublicId, field};
/// # use fogline::script::Reader;
/// # #[derive(Kind)] struct Town;
/// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// # #[component(Town)]
/// # #[know(seen)]
/// # struct Stores { grain: u32, mouths: u32 }
/// fn is_starving(reader: &Reader, town: PublicId<Town>) -> Option<bool> {
///     Some(reader.get(town, field!(Stores.grain))? < reader.get(town, field!(Stores.mouths))?)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(super) schema: &'a Schema,
    pub(super) scripts: &'a Scripts,
    pub(super) tick: Tick,
    pub(super) source: ReadFrom<'a>,
    /// Where a view's reader notes the columns that it reads of the faction's own entities. To read anything else
    /// that can change counts as reading all columns.
    pub(super) reads: Option<&'a Reads>,
}

#[derive(Clone, Copy)]
pub(super) enum ReadFrom<'a> {
    World(&'a Entities, &'a Runtime),
    View(View<'a>),
}

/// Where an entity's values are stored: in the world, or in a client's copy.
enum Storage<'a> {
    World(&'a Entities, Slot, Option<Level>),
    Copy(&'a SeenRows, u32),
}

/// The world's value of any other field would tell a view too much.
const fn assert_plain<F: FieldOf>() {
    assert!(
        F::Value::SHAPE.is_plain(),
        "a reader cannot give a field with an `Id` or a `Keyed`; for an id use `follow`"
    );
}

/// # Panics
/// If the game has no scripts.
impl<'a> From<Settled<'a>> for Reader<'a> {
    #[track_caller]
    fn from(world: Settled<'a>) -> Self {
        Self::of_world(world.whole(), world.content())
    }
}

/// # Panics
/// If the game has no scripts.
impl<'a> From<View<'a>> for Reader<'a> {
    #[track_caller]
    fn from(view: View<'a>) -> Self {
        let (scripts, tick) = (view.content(), view.now().tick());
        Self { schema: view.schema, scripts, tick, source: ReadFrom::View(view), reads: None }
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn of_world(world: &'a Entities, scripts: &'a Scripts) -> Self {
        let source = ReadFrom::World(world, Runtime::of(world));
        Self { schema: &world.schema, scripts, tick: world.tick, source, reads: None }
    }

    #[inline]
    pub(super) fn noting(self, reads: &'a Reads) -> Self {
        Self { reads: Some(reads), ..self }
    }

    #[inline]
    pub(super) fn note(&self, columns: ColumnSet) {
        self.reads.inspect(|it| it.note(columns));
    }

    /// Whether reads must take the way that notes them. Once all columns count as read, they need not.
    #[inline]
    fn is_noting(&self) -> bool {
        self.reads.is_some_and(|it| it.columns() != ColumnSet::ALL)
    }

    /// Notes a read of what a faction owns of a kind.
    #[inline]
    fn note_owned(&self, kind: usize, owner: Faction) {
        let is_own = matches!(self.source, ReadFrom::View(view) if view.faction() == owner);
        self.note(if is_own { ColumnSet::ownership(kind) } else { ColumnSet::ALL });
    }

    #[inline]
    pub(super) fn tick(&self) -> Tick {
        self.note(ColumnSet::ALL);
        self.tick
    }

    /// The present moment.
    pub fn now(&self) -> Now<'a> {
        self.schema.calendar.at(self.tick())
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content).
    ///
    /// # Panics
    /// If the game has no content of type `T`.
    #[inline]
    #[track_caller]
    pub fn content<T: Any>(&self) -> &'a T {
        self.schema.content()
    }

    /// A field of an entity's component, if the entity has it and the faction knows it exactly.
    ///
    /// # Panics
    /// If the field's component is not registered.
    #[inline]
    #[track_caller]
    pub fn get<F: FieldOf>(
        &self,
        id: impl Into<Id<<F::Component as Component>::Kind>>,
        field: F,
    ) -> Option<&'a F::Value> {
        let info = self.schema.component::<F::Component>();
        const { assert_plain::<F>() };
        self.field_at(info.index, info.kind, self.index_of(info.kind, id.into().0)?, field)
    }

    /// A field that holds an [`Id`], or an `Option` of one, which [`get`](Self::get) cannot give. On the world, an
    /// entity that is gone counts as none.
    ///
    /// # Panics
    /// If the field's component is not registered.
    #[track_caller]
    pub fn follow<F: FieldOf<Value: Word>>(
        &self,
        id: impl Into<Id<<F::Component as Component>::Kind>>,
        field: F,
    ) -> Option<F::Value> {
        let info = self.schema.component::<F::Component>();
        match self.raw_field(
            (info.index, info.kind),
            self.index_of(info.kind, id.into().0)?,
            field,
        )? {
            ABSENT if !F::Value::IS_OPTIONAL => None,
            raw if raw == ABSENT || !F::Value::IS_ID => Some(Word::from_raw(raw)),
            index => Some(Word::from_raw(
                self.key_at(self.kind_of::<F::Value>()?, index as u32).0 as i64,
            )),
        }
    }

    /// A field's raw value, with an id turned into its slot or handle.
    #[inline]
    pub(super) fn raw_field<F: FieldOf<Value: Word>>(
        &self,
        (component, kind): Location,
        index: u32,
        field: F,
    ) -> Option<i64> {
        let (ReadFrom::View(view), true) = (&self.source, F::Value::IS_ID) else {
            return self.raw_of(*self.field_at(component, kind, index, field)?);
        };
        self.note(ColumnSet::ALL);
        let target = self.kind_of::<F::Value>()?;
        let handle = match self.reach(kind, index, F::Component::FIELDS[F::PLACE].1)? {
            Storage::World(world, slot, _) => {
                match field.of(Column::from_any(&*world.columns[component]).now(slot)?).to_raw() {
                    ABSENT => None,
                    key => Some(view.handle_of(
                        view.faction(),
                        KindId::Index(target),
                        Key(key as u64),
                    )?),
                }
            }
            Storage::Copy(rows, row) => {
                let seen = rows.get::<F::Component>(&self.schema.components[component], row)?;
                F::Value::handle_in(F::Component::seen_field(seen, F::PLACE)?)?
            }
        };
        handle.map_or(Some(ABSENT), |it| self.if_live(view, target, it).map(i64::from))
    }

    /// Visits each entity whose `field` is `to`, in no set order. On the world it uses the index of `L`, which must
    /// be the relation of that field. `None` means that there may be others.
    ///
    /// # Panics
    /// If the relation is not registered.
    #[track_caller]
    pub fn related<L: Relation, F>(
        &self,
        to: F::Value,
        field: F,
        mut visit: impl FnMut(Id<<L::Via as Component>::Kind>),
    ) -> Option<()>
    where
        F: FieldOf<Component = L::Via, Value: Word + Into<Id<L::To>>>,
    {
        let (info, wanted) = (self.schema.component::<L::Via>(), self.raw_of(to)?);
        let mut offer = |index: u32| {
            if self.raw_field((info.index, info.kind), index, field) == Some(wanted) {
                visit(self.id_at(info.kind, index));
            }
        };
        let ReadFrom::World(world, _) = self.source else {
            (0..self.public_count(info.kind as u8)).for_each(&mut offer);
            self.for_each_spawned(info.kind, &mut offer)?;
            return (self.is_common(info.kind, F::Component::FIELDS[F::PLACE].1)
                && !F::Value::IS_ID)
                .then_some(());
        };
        // The index is as of the last settling, so what has changed since is read directly.
        let changed = &world.marks[info.index].fresh;
        let index = world.settled().related::<L>();
        let indexed = index.to(to).filter_map(|id| self.index_of(info.kind, id.0));
        indexed
            .filter(|&it| !changed.contains(it as Slot))
            .chain(changed.iter().map(|it| it as u32))
            .for_each(offer);
        Some(())
    }

    /// Returns a function that reads a field as [`get`](Self::get) does. It is quicker for many entities,
    /// since the field is looked up once.
    ///
    /// # Panics
    /// If the field's component is not registered.
    #[inline]
    #[track_caller]
    pub fn column<F: FieldOf>(
        &self,
        field: F,
    ) -> impl Fn(PublicId<<F::Component as Component>::Kind>) -> Option<&'a F::Value> + use<'a, F>
    {
        self.note(ColumnSet::ALL);
        const { assert_plain::<F>() };
        let (reader, info) = (*self, self.schema.component::<F::Component>());
        let count = self.schema.kinds[info.kind].public_count();
        let world = self.world_at(info.kind, F::Component::FIELDS[F::PLACE].1);
        let column = world.map(|it| Column::from_any(&*it.columns[info.index]));
        move |id| match column {
            _ if id.0 >= count => None,
            Some(column) => Some(field.of(column.now(id.index())?)),
            None => reader.get(id, field),
        }
    }

    /// The world, if the reader is on it or knows every scenario entity of a kind at `level`.
    #[inline]
    fn world_at(&self, kind: usize, level: Level) -> Option<&'a Entities> {
        match self.source {
            ReadFrom::World(world, _) => Some(world),
            ReadFrom::View(view) => {
                view.server_world().filter(|_| self.is_common(kind, level) && !self.is_noting())
            }
        }
    }

    /// The world, if the reader knows an entity at `level`, and has its slot as its handle.
    #[inline]
    fn world_with(&self, kind: usize, handle: u32, level: Level) -> Option<&'a Entities> {
        let is_slot = matches!(self.source, ReadFrom::World(..))
            || handle < self.schema.kinds[kind].public_count();
        self.world_at(kind, level).filter(|_| is_slot)
    }

    /// Does what [`Self::reach`] does, for a read that is the same at any level that shows it. For a field that
    /// everyone knows, the faction's level need not be looked up.
    fn reach_field(&self, kind: usize, handle: u32, level: Level) -> Option<Storage<'a>> {
        if self.is_noting() && self.own_world(kind, handle).is_none() {
            self.note(ColumnSet::ALL);
            if let Some(world) = self.world_with(kind, handle, level)
                && world.entity_tables[kind].slot_entries[handle as Slot].entity.is_some()
            {
                return Some(Storage::World(world, handle as Slot, Some(level)));
            }
        }
        self.reach(kind, handle, level)
    }

    /// The world, if the reader is a view of it whose faction owns this scenario entity.
    #[inline]
    fn own_world(&self, kind: usize, handle: u32) -> Option<&'a Entities> {
        let ReadFrom::View(view) = &self.source else { return None };
        let world =
            view.server_world().filter(|_| handle < self.schema.kinds[kind].public_count())?;
        let SlotEntry { owner, entity, .. } =
            world.entity_tables[kind].slot_entries[handle as Slot];
        (entity.is_some() && owner == Some(view.faction())).then_some(world)
    }

    /// Whether every faction knows every entity of a kind at `level`.
    #[inline]
    pub(super) fn is_common(&self, kind: usize, level: Level) -> bool {
        level != Level::UNKNOWN && level <= self.schema.kinds[kind].floor
    }

    #[inline]
    pub(super) fn field_at<F: FieldOf>(
        &self,
        component: usize,
        kind: usize,
        handle: u32,
        field: F,
    ) -> Option<&'a F::Value> {
        match self.world_with(kind, handle, F::Component::FIELDS[F::PLACE].1) {
            Some(world) => {
                Some(field.of(Column::from_any(&*world.columns[component]).now(handle as Slot)?))
            }
            None => self.field_if_known(component, kind, handle, field),
        }
    }

    /// Reads a field through a view. It is out of line, so that reading the world does not pay for a view's
    /// registers.
    #[inline(never)]
    fn field_if_known<F: FieldOf>(
        &self,
        component: usize,
        kind: usize,
        handle: u32,
        field: F,
    ) -> Option<&'a F::Value> {
        self.note(ColumnSet::of([component]));
        match self.reach_field(kind, handle, F::Component::FIELDS[F::PLACE].1)? {
            Storage::World(world, slot, _) => {
                Some(field.of(Column::from_any(&*world.columns[component]).now(slot)?))
            }
            Storage::Copy(rows, row) => {
                let seen = rows.get::<F::Component>(&self.schema.components[component], row)?;
                F::Component::seen_field(seen, F::PLACE)?.downcast_ref()
            }
        }
    }

    /// Who owns an entity; `Some(None)` if nobody does.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn owner<K: Kind>(&self, id: impl Into<Id<K>>) -> Option<Option<Faction>> {
        self.owner_of(self.subject(id.into()))
    }

    /// Visits each of the scenario's entities of a kind that a faction owns, in order. `None`
    /// means that there may be others.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn owned<K: Kind>(&self, by: Faction, mut visit: impl FnMut(PublicId<K>)) -> Option<()> {
        self.owned_of_kind(self.schema.kind::<K>().index, by, |index| visit(PublicId::new(index)))
    }

    /// Visits all that a faction owns of a kind, spawned entities included, in no set order. `None` means that there may
    /// be others.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn all_owned<K: Kind>(&self, by: Faction, mut visit: impl FnMut(Id<K>)) -> Option<()> {
        let kind = self.schema.kind::<K>().index;
        self.all_owned_of_kind(kind, by, &mut |index| visit(self.id_at(kind, index)))
    }

    pub(super) fn all_owned_of_kind(
        &self,
        kind: usize,
        by: Faction,
        visit: &mut dyn FnMut(u32),
    ) -> Option<()> {
        let is_whole = self.owned_of_kind(kind, by, &mut *visit);
        let is_own = matches!(self.source, ReadFrom::View(view) if view.faction() == by);
        let world = match self.source {
            ReadFrom::World(world, _) => Some(world),
            ReadFrom::View(view) => view.server_world().filter(|_| is_own),
        };
        match world {
            Some(world) => {
                let owned = world.entity_tables[kind].owned_by(by).iter();
                owned
                    .filter(|it| it.public_index().is_none())
                    .filter_map(|&it| self.index_of(kind, it))
                    .for_each(visit);
            }
            None => {
                _ = self.for_each_spawned(kind, &mut |it| {
                    if self.owner_at(kind, it) == Some(Some(by)) {
                        visit(it);
                    }
                })
            }
        }
        is_whole
    }

    #[inline]
    pub(super) fn owned_of_kind(
        &self,
        kind: usize,
        by: Faction,
        visit: impl FnMut(u32),
    ) -> Option<()> {
        self.note_owned(kind, by);
        let kind = &self.schema.kinds[kind];
        let is_common = self.is_common(kind.index, self.owner_level(kind.index));
        let (world, is_whole) = match self.source {
            ReadFrom::World(world, _) => (Some(world), true),
            ReadFrom::View(view) => (view.server_world(), is_common || view.faction() == by),
        };
        match world.filter(|_| is_whole) {
            Some(world) => {
                let owned = world.entity_tables[kind.index].owned_by(by).iter();
                owned.map_while(|key| key.public_index()).for_each(visit);
            }
            None => (0..kind.public_count())
                .filter(|&it| self.owner_of(Subject::new(kind.index as u8, it)) == Some(Some(by)))
                .for_each(visit),
        }
        is_whole.then_some(())
    }

    /// The sum of a number from a field, over all that a faction owns, spawned entities included.
    /// A view knows it for its own faction, and for any if the field is common knowledge.
    ///
    /// # Panics
    /// If the field's component is not registered.
    #[track_caller]
    pub fn total<F: FieldOf>(
        &self,
        owner: Faction,
        field: F,
        number: impl Fn(&F::Value) -> Decimal,
    ) -> Option<Decimal> {
        let info = self.schema.component::<F::Component>();
        const { assert_plain::<F>() };
        let (kind, needed) = (&self.schema.kinds[info.kind], F::Component::FIELDS[F::PLACE].1);
        let in_world = |world: &'a Entities| {
            let values = Settled::new(world).values::<F::Component>();
            let owned = world.settled().owned().by(owner).filter_map(|id| values.get(id));
            owned.map(|component| number(field.of(component))).sum()
        };
        let view = match self.source {
            ReadFrom::World(world, _) => return Some(in_world(world)),
            ReadFrom::View(view) => view,
        };
        self.note_owned(kind.index, owner);
        self.note(ColumnSet::of([info.index]));
        let is_common = |level| self.is_common(kind.index, level);
        let is_own = view.faction() == owner && needed != Level::UNKNOWN;
        if !(is_own || is_common(needed) && is_common(self.owner_level(kind.index))) {
            return None;
        }
        Some(match view.origin {
            Origin::Server(world, _) => in_world(world),
            Origin::Copy(copy) => (copy.kinds[kind.index].handles())
                .filter(|&handle| self.owner_at(kind.index, handle) == Some(Some(owner)))
                .filter_map(|handle| self.field_at(info.index, kind.index, handle, field))
                .map(&number)
                .sum(),
        })
    }

    /// The value of a modifier, from the effects that are active at this moment. A view knows it
    /// for the faction's own entities, apart from any hidden effect on the whole match.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn modifier<K: Kind>(
        &self,
        id: impl Into<Id<K>>,
        modifier: Modifier<K>,
    ) -> Option<Decimal> {
        self.modifier_of(self.subject(id.into()), modifier.definition)
    }

    /// Whether an entity has an effect of this template, from any source.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn has_effect<K: Kind>(&self, id: impl Into<Id<K>>, template: &str) -> Option<bool> {
        let template = name_hash(template);
        let level = self.content::<Templates>().get(template).and_then(|it| it.level);
        let level = level.unwrap_or(self.schema.top_level());
        let effects = self.entries(self.subject(id.into()), level, |it| &it.effects)?;
        Some(effects.from(None).any(|((name, _), _)| name.hash == template))
    }

    /// The entity's values, if the reader knows it at `level`.
    #[inline]
    fn reach(&self, kind: usize, handle: u32, level: Level) -> Option<Storage<'a>> {
        let view = match &self.source {
            ReadFrom::World(world, _) => return Some(Storage::World(world, handle as Slot, None)),
            ReadFrom::View(view) => view,
        };
        // An owner knows all that can be known, and most of what scripts read is the faction's own.
        if let Some(world) = self.own_world(kind, handle) {
            self.note(ColumnSet::ownership(kind));
            let held = Storage::World(world, handle as Slot, Some(self.schema.top_level()));
            return (level != Level::UNKNOWN).then_some(held);
        }
        self.note(ColumnSet::ALL);
        let entry = view.entry(kind, handle)?;
        let known = entry.state.level();
        (level != Level::UNKNOWN && known >= level).then(|| match view.origin {
            Origin::Server(world, _) => Storage::World(world, entry.live_at as Slot, Some(known)),
            Origin::Copy(copy) => Storage::Copy(&copy.kinds[kind].rows, entry.live_at),
        })
    }

    /// Whether the reader knows a subject at `level`.
    #[inline]
    pub(super) fn knows(&self, subject: Subject, level: Level) -> bool {
        self.reach(subject.kind().into(), subject.index(), level).is_some()
    }

    /// The scripts' indexes, which a view may read only for what it [knows](Self::knows). The caller notes
    /// what it reads of them.
    #[inline]
    pub(super) fn runtime(&self) -> Option<&'a Runtime> {
        match self.source {
            ReadFrom::World(_, runtime) => Some(runtime),
            ReadFrom::View(view) => view.server_world().map(Runtime::of),
        }
    }

    /// One of a subject's collections, if the reader knows the subject at `level`.
    #[inline]
    pub(super) fn entries<K: Field + Ord + Debug, V: Field>(
        &self,
        subject: Subject,
        level: Level,
        store: impl FnOnce(&Stores) -> &Store<K, V>,
    ) -> Option<Entries<'a, K, V>> {
        let Some(scope) = self.scripts.lexicon.scope(subject.kind()) else {
            return Some(Entries::EMPTY);
        };
        self.entries_in(store(&scope.stores), subject, level)
    }

    #[inline]
    pub(super) fn entries_in<K: Field + Ord + Debug, V: Field>(
        &self,
        store: &Store<K, V>,
        subject: Subject,
        level: Level,
    ) -> Option<Entries<'a, K, V>> {
        self.note(ColumnSet::of(store.column()));
        Some(match self.reach(subject.kind().into(), subject.index(), level)? {
            Storage::World(world, slot, viewer) => store.in_world(world, slot as u32, viewer),
            Storage::Copy(rows, row) => store.in_copy(self.schema, rows, row),
        })
    }

    fn owner_level(&self, kind: usize) -> Level {
        let component = self.schema.kinds[kind].owner_component;
        component.map_or(Level::UNKNOWN, |index| self.schema.components[index].owner_level)
    }

    pub(super) fn owner_of(&self, subject: Subject) -> Option<Option<Faction>> {
        match self.schema.kinds.get(usize::from(subject.kind())) {
            Some(kind) if kind.stands_for_factions => {
                Some(Some(Faction::new(subject.index() as u16)))
            }
            Some(kind) if kind.owner_component.is_some() && subject.is_missing() => {
                (!subject.is_unknown()).then(|| subject.last_owner())
            }
            Some(kind) if kind.owner_component.is_some() => {
                self.owner_at(kind.index, subject.index())
            }
            _ => Some(None),
        }
    }

    fn owner_at(&self, kind: usize, handle: u32) -> Option<Option<Faction>> {
        if let Some(world) = self.world_with(kind, handle, self.owner_level(kind))
            && let Some(&SlotEntry { owner, entity: Some(_), .. }) =
                world.entity_tables[kind].slot_entries.get(handle as Slot)
        {
            return Some(owner);
        }
        let own = || {
            let ReadFrom::View(view) = self.source else { return None };
            let is_own = view.entry(kind, handle)?.state.level() == self.schema.top_level();
            is_own.then_some(Some(view.faction()))
        };
        match self.reach_field(kind, handle, self.owner_level(kind)) {
            Some(Storage::World(world, slot, _)) => Some(world.owner_in_slot(kind, slot)),
            Some(Storage::Copy(rows, row)) => own().or_else(|| {
                Some(Source::Stored(rows, row).owner(self.schema, &self.schema.kinds[kind]))
            }),
            None => own(),
        }
    }

    /// Every effect that reaches a subject, widest scope first.
    pub(super) fn effects_reaching(
        &self,
        subject: Subject,
    ) -> Option<impl Iterator<Item = (Scope, &'a EffectKey, &'a Active)> + use<'a>> {
        let (lexicon, top) = (&self.scripts.lexicon, self.schema.top_level());
        let global = lexicon.global();
        let owner = lexicon.faction_subject(self.owner_of(subject)?);
        let of = |holder: Subject, level| self.entries(holder, level, |it| &it.effects);
        let unless_own = |holder| if holder == subject { Subject::NOBODY } else { holder };
        let own = if subject == global { Subject::NOBODY } else { subject };
        let scopes = [
            (Scope::Global, of(global, Level::new(1))?),
            (Scope::Owner, of(unless_own(owner), top)?),
            (Scope::Own, of(own, top)?),
        ];
        Some(scopes.into_iter().flat_map(|(scope, effects)| {
            effects.from(None).map(move |(key, active)| (scope, key, active))
        }))
    }

    pub(super) fn modifier_of(&self, subject: Subject, modifier: Definition) -> Option<Decimal> {
        let totals = self.modifier_totals(subject, modifier.hash)?;
        Some(Decimal::from_raw(totals.slot_value(modifier.base).into()))
    }

    pub(super) fn modifier_totals(&self, subject: Subject, modifier: u64) -> Option<Totals> {
        Some(Totals::of(modifier, self.content(), self.effects_reaching(subject)?))
    }
}
