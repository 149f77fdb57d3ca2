//! How a reader finds entities: by id, by what scripts have stored, and by kind.

use super::Reader;
use super::keywords::{ABSENT, KindName, Sort, Word};
use super::reader::ReadFrom;
use super::state::{Context, Spawned, StoredContext, StoredSubject, Subject};
use crate::ecs::{
    ColumnSet, Entities, Faction, FactionStatus, Handle, Id, Key, Kind, KindId, Level, Observer,
    Slot,
};
use crate::visibility::View;

/// The id that stands for a spawned entity's handle. A true key is all but never so small.
fn key_for_handle(handle: u32) -> Key {
    Key::spawned(u64::from(handle) + 1)
}

fn handle_in(key: Key) -> Option<u32> {
    u32::try_from(key.0 - Key::spawned(0).0).ok()?.checked_sub(1)
}

impl Entities {
    /// The owner of the entity in a slot. One that has been despawned since the world last settled has its last owner.
    pub(super) fn owner_in_slot(&self, kind: usize, slot: Slot) -> Option<Faction> {
        let table = &self.entity_tables[kind];
        let entry = table.slot_entries.get(slot)?;
        if entry.entity.is_some() {
            entry.owner
        } else {
            entry.last_owner.filter(|_| table.dirty.contains(slot))
        }
    }

    /// How scripts' state names an entity, which may just have been despawned.
    pub(super) fn stored_subject(&self, kind: usize, key: Key) -> StoredSubject {
        match (key.public_index(), self.entity_tables[kind].slot(key)) {
            (Some(index), slot) => {
                slot.map_or(Subject::NOBODY, |_| Subject::new(kind as u8, index)).into()
            }
            (None, slot) => StoredSubject::by_key(
                kind as u8,
                key,
                slot.and_then(|it| self.owner_in_slot(kind, it)),
            ),
        }
    }
}

impl Reader<'_> {
    /// The id by which a view's reader knows the entity behind a handle. It means nothing to any other reader.
    pub fn id<K: Kind>(&self, handle: Handle<K>) -> Id<K> {
        Id::wrap(self.schema.kind::<K>().public_key(handle.0).unwrap_or(key_for_handle(handle.0)))
    }

    /// Visits each entity of a kind that the reader knows to exist, in no set order. `None` means that there may be others.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn all<K: Kind>(&self, mut visit: impl FnMut(Id<K>)) -> Option<()> {
        let kind = self.schema.kind::<K>().index;
        (0..self.public_count(kind as u8)).for_each(|index| visit(self.id_at(kind, index)));
        self.for_each_spawned(kind, &mut |index| visit(self.id_at(kind, index)))
    }

    #[inline]
    pub(super) fn public_count(&self, kind: u8) -> u32 {
        self.schema.kinds[usize::from(kind)].public_count()
    }

    /// Whether scripts are about a kind's spawned entities.
    #[inline]
    pub(super) fn has_spawned(&self, kind: u8) -> bool {
        self.scripts.lexicon.scope(kind).is_some_and(|it| it.has_spawned)
    }

    /// Visits the spawned entities in order of key, or on a view of handle. `None` means that there may be others.
    pub(super) fn for_each_spawned(&self, kind: usize, visit: &mut dyn FnMut(u32)) -> Option<()> {
        self.note(ColumnSet::ALL);
        match self.source {
            ReadFrom::World(world, _) => {
                world.entity_tables[kind].spawned().for_each(|it| visit(it.0 as u32))
            }
            ReadFrom::View(view) => {
                let handles = view.handles_from(kind, self.public_count(kind as u8));
                handles.filter_map(|it| self.if_live(&view, kind, it)).for_each(visit);
                (self.schema.kinds[kind].floor != Level::UNKNOWN).then_some(())?;
            }
        }
        Some(())
    }

    /// A handle, unless it is of a spawned entity that is not known to exist now.
    pub(super) fn if_live(&self, view: &View<'_>, kind: usize, handle: u32) -> Option<u32> {
        self.note(ColumnSet::ALL);
        let is_live = || {
            handle < Subject::LIMIT as u32
                && view.entry(kind, handle).is_some_and(|it| it.state.is_live())
        };
        (handle < self.public_count(kind as u8) || is_live()).then_some(handle)
    }

    /// The slot or handle of an entity that exists, as far as the reader knows.
    #[inline]
    pub(super) fn index_of(&self, kind: usize, key: Key) -> Option<u32> {
        match key.public_index() {
            Some(index) => (index < self.schema.kinds[kind].public_count()).then_some(index),
            None => self.index_of_spawned(kind, key),
        }
    }

    #[inline(never)]
    fn index_of_spawned(&self, kind: usize, key: Key) -> Option<u32> {
        match self.source {
            ReadFrom::World(world, _) => Some(world.entity_tables[kind].find(key)?.0 as u32),
            ReadFrom::View(view) => {
                let handle = handle_in(key)
                    .or_else(|| view.handle_of(view.faction(), KindId::Index(kind), key));
                self.note(ColumnSet::ALL);
                self.if_live(&view, kind, handle?)
            }
        }
    }

    /// The key that native code is given for a slot or handle.
    #[inline]
    pub(super) fn key_at(&self, kind: usize, index: u32) -> Key {
        self.schema.kinds[kind].public_key(index).unwrap_or_else(|| match self.source {
            ReadFrom::World(world, _) => world.entity_tables[kind]
                .slot_entries
                .get(index as Slot)
                .map_or(Key::spawned(0), |it| it.key),
            ReadFrom::View(_) => key_for_handle(index),
        })
    }

    #[inline]
    pub(super) fn id_at<K: Kind>(&self, kind: usize, index: u32) -> Id<K> {
        Id::wrap(self.key_at(kind, index))
    }

    /// On the world, a subject's key, which dice and orders go by. Nobody's is zero.
    pub(super) fn key_of(&self, subject: Subject) -> Key {
        if subject == Subject::NOBODY {
            Key::default()
        } else {
            self.key_at(subject.kind().into(), subject.index())
        }
    }

    /// The subject with an id. If there is none, that is nobody on the world, and may be unknown on a view.
    #[inline]
    #[track_caller]
    pub(super) fn subject<K: Kind>(&self, id: Id<K>) -> Subject {
        let kind = self.schema.kind::<K>().index;
        match (self.index_of(kind, id.0), self.source) {
            (Some(index), _) => Subject::new(kind as u8, index),
            (None, ReadFrom::View(_)) if id.public().is_none() => Subject::unknown(kind as u8),
            (None, _) => Subject::NOBODY,
        }
    }

    /// The index of the kind that a type of word names.
    pub(super) fn kind_of<W: Word>(&self) -> Option<usize> {
        let Sort::Subject(KindName::Of(type_id, _)) = W::sort() else { return None };
        self.schema.kind_index(type_id)
    }

    /// A word's raw form, with an id turned into its slot or handle.
    #[inline]
    pub(super) fn raw_of<W: Word>(&self, word: W) -> Option<i64> {
        match word.to_raw() {
            raw if !W::IS_ID || raw == ABSENT => Some(raw),
            raw => self
                .index_of(self.kind_of::<W>()?, Key(raw as u64))
                .map(i64::from)
                .or(self.absent()),
        }
    }

    /// Whether a subject is an entity that exists. A scenario entity always counts as one.
    #[inline]
    pub(super) fn exists(&self, subject: Subject) -> Option<bool> {
        if subject.is_spawned(self.schema) {
            self.spawned_exists(subject)
        } else {
            Some(subject != Subject::NOBODY)
        }
    }

    fn spawned_exists(&self, subject: Subject) -> Option<bool> {
        let (kind, index) = (usize::from(subject.kind()), subject.index());
        match self.source {
            _ if !self.has_spawned(subject.kind()) => Some(false),
            ReadFrom::World(world, _) => Some(
                world.entity_tables[kind]
                    .slot_entries
                    .get(index as Slot)
                    .is_some_and(|it| it.entity.is_some()),
            ),
            ReadFrom::View(view) => self.if_live(&view, kind, index).map(|_| true),
        }
    }

    /// The subject if it exists, and otherwise nobody.
    #[inline]
    pub(super) fn if_exists(&self, subject: Subject) -> Option<Subject> {
        Some(if self.exists(subject)? { subject } else { Subject::NOBODY })
    }

    /// Whether a subject stands for a faction that has been eliminated.
    pub(super) fn is_eliminated(&self, subject: Subject) -> bool {
        Some(subject.kind()) == self.scripts.lexicon.faction_kind
            && self.schema.status.of(Faction::new(subject.index() as u16))
                == FactionStatus::Eliminated
    }

    /// A subject of the world, in a form that outlasts the step.
    #[inline]
    pub(super) fn store(&self, subject: Subject) -> StoredSubject {
        match self.source {
            ReadFrom::World(world, _)
                if subject.is_spawned(self.schema) && !subject.is_missing() =>
            {
                world.stored_subject(subject.kind().into(), self.key_of(subject))
            }
            _ => subject.into(),
        }
    }

    /// The subject that was stored. A spawned one may be gone from the world, or unknown to a view.
    #[inline]
    pub(super) fn find(&self, stored: StoredSubject) -> Subject {
        if stored.is_spawned() { self.find_spawned(stored) } else { stored.fallback() }
    }

    fn find_spawned(&self, stored: StoredSubject) -> Subject {
        let kind = usize::from(stored.kind());
        let (index, otherwise) = match (stored.spawned(), self.source) {
            (Some(Spawned::Key(key)), ReadFrom::World(..)) => {
                (self.index_of(kind, key), stored.fallback())
            }
            (_, ReadFrom::World(..)) => {
                (None, Subject::gone(stored.kind(), stored.fallback().last_owner()))
            }
            (Some(Spawned::Key(key)), _) => {
                (self.index_of(kind, key), Subject::unknown(stored.kind()))
            }
            (Some(Spawned::Handle(it)), ReadFrom::View(view)) => {
                (self.if_live(&view, kind, it), Subject::unknown(stored.kind()))
            }
            (None, _) => (None, Subject::unknown(stored.kind())),
        };
        index.map_or(otherwise, |index| Subject::new(stored.kind(), index))
    }

    pub(super) fn store_context(&self, Context { root, from, targets }: &Context) -> StoredContext {
        let targets = targets.iter().map(|&(name, it)| (name, self.store(it))).collect();
        StoredContext { root: self.store(*root), from: self.store(*from), targets }
    }

    pub(super) fn find_context(
        &self,
        StoredContext { root, from, targets }: &StoredContext,
    ) -> Context {
        let targets = targets.iter().map(|&(name, it)| (name, self.find(it))).collect();
        Context { root: self.find(*root), from: self.find(*from), targets }
    }

    /// Puts slots in order of key, or handles in their own order, so that storage decides nothing.
    pub(super) fn sort(&self, kind: u8, indexes: &mut Vec<u32>) {
        match self.source {
            ReadFrom::World(..) if self.has_spawned(kind) => {
                indexes.sort_unstable_by_key(|&it| self.key_at(kind.into(), it))
            }
            _ => indexes.sort_unstable(),
        }
        indexes.dedup();
    }
}
