//! One entity, as a faction knows and remembers it.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Entry, KnowledgeState, View};
use crate::ecs::{Component, Derived, Handle, Kind, Level, Schema, Source};
use crate::num::Tick;

/// An entity in a [`View`]: what the faction knows of it now, and what it remembers.
pub struct Known<'a, K> {
    pub(super) view: View<'a>,
    handle: Handle<K>,
    pub(super) entry: Entry,
    /// For a rule of priority, set when anything is read that can change while the entity does not.
    reads_more: Option<&'a AtomicBool>,
}

impl<'a, K: Kind> Known<'a, K> {
    #[inline]
    pub(super) fn new(view: View<'a>, handle: Handle<K>, entry: Entry) -> Self {
        Self { view, handle, entry, reads_more: None }
    }

    /// Calls a rule, and also returns whether it read nothing but the entity's level and present values.
    #[inline]
    pub(crate) fn watching<R>(&self, rule: impl Fn(&Known<'_, K>) -> R) -> (R, bool) {
        let reads_more = AtomicBool::new(false);
        let result = rule(&Known { reads_more: Some(&reads_more), ..*self });
        (result, !reads_more.into_inner())
    }

    #[inline]
    pub(super) fn note_wider_read(&self) {
        self.reads_more.inspect(|it| it.store(true, Ordering::Relaxed));
    }

    /// The view that the entity is part of.
    pub fn view(&self) -> View<'a> {
        self.note_wider_read();
        self.view
    }

    /// The faction's handle for the entity.
    pub fn handle(&self) -> Handle<K> {
        self.handle
    }

    /// How well the faction knows the entity now: [`Level::UNKNOWN`] if it only remembers it.
    pub fn level(&self) -> Level {
        self.entry.state.level()
    }

    /// What the faction knows now of a component.
    ///
    /// # Panics
    /// If the component was never registered.
    #[inline]
    #[track_caller]
    pub fn get<T: Component<Kind = K>>(&self) -> Option<T::Seen> {
        // A reference becomes known when its target does.
        if const { T::SHAPE.has_ids } {
            self.note_wider_read();
        }
        self.view.read::<T>(&self.entry)
    }

    /// A [`Derived`] value for the present tick, from what the faction knows now.
    ///
    /// # Panics
    /// If the component that it derives from was never registered.
    #[track_caller]
    pub fn derived<D: Derived<From: Component<Kind = K>>>(&self) -> Option<D> {
        self.note_wider_read();
        let known = self.get::<D::From>()?;
        Some(match self.view.server_world() {
            Some(world) => world.derive_once(*self.view.lens(world, &self.entry).key, known),
            None => D::derive(&known, self.view.now()),
        })
    }

    /// What the faction knew when its level last fell.
    pub fn memory(&self) -> Option<Memory<'a, K>> {
        self.note_wider_read();
        let (rows, row) = self.view.memory(&self.entry)?;
        let (state, source) = (self.entry.state, Source::Stored(rows, row));
        Some(Memory { schema: self.view.schema, state, source, kind: PhantomData })
    }

    /// A component as it is now if the faction knows that, or else as it is remembered.
    ///
    /// # Panics
    /// If the component was never registered.
    #[track_caller]
    pub fn latest<T: Component<Kind = K>>(&self) -> Option<T::Seen> {
        self.get::<T>().or_else(|| self.memory()?.get::<T>())
    }

    /// The entity's priority if the game gives no rule for its kind.
    pub fn default_priority(&self) -> Priority {
        Priority::by_default(self.view.schema, self.view.schema.kind::<K>().index, self.level())
    }
}

/// An entity's remembered components, all as they were on one tick.
///
/// A memory stays frozen whatever becomes of the entity, until the faction sees as much again, its level
/// falls once more, or the kind's [rule](crate::SimBuilder::forget) forgets it.
pub struct Memory<'a, K> {
    schema: &'a Schema,
    state: KnowledgeState,
    source: Source<'a>,
    kind: PhantomData<fn() -> K>,
}

impl<K: Kind> Memory<'_, K> {
    /// The tick on which the entity was as it is remembered.
    pub fn tick(&self) -> Tick {
        self.state.memory_tick()
    }

    /// How well the faction knew the entity when the memory was taken.
    pub fn level(&self) -> Level {
        self.state.memory_level()
    }

    /// A component as it is remembered.
    ///
    /// # Panics
    /// If the component was never registered.
    #[track_caller]
    pub fn get<T: Component<Kind = K>>(&self) -> Option<T::Seen> {
        self.source.get::<T>(self.schema.component::<T>())
    }

    /// A [`Derived`] value for the memory's tick, from the remembered component.
    ///
    /// # Panics
    /// If the component that it derives from was never registered.
    #[track_caller]
    pub fn derived<D: Derived<From: Component<Kind = K>>>(&self) -> Option<D> {
        Some(D::derive(&self.get::<D::From>()?, self.schema.calendar.at(self.tick())))
    }
}

/// How soon a change to an entity reaches a client. A server sends ten times a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Priority {
    /// In every 20th send. By default: what is remembered, or known only as everyone knows it.
    #[default]
    Low,
    /// In every 5th send. By default: what is in sight.
    Normal,
    /// In every send. By default: the faction's own, and resources.
    Top,
}

impl Priority {
    /// The number of sends from one update at this priority to the next.
    pub(crate) const fn period(self) -> u32 {
        match self {
            Self::Top => 1,
            Self::Normal => 5,
            Self::Low => 20,
        }
    }

    #[inline]
    pub(crate) fn by_default(schema: &Schema, kind: usize, level: Level) -> Self {
        let kind = &schema.kinds[kind];
        if level == schema.top_level()
            || kind.type_id == std::any::TypeId::of::<crate::ecs::Global>()
        {
            Self::Top
        } else if level > kind.floor {
            Self::Normal
        } else {
            Self::Low
        }
    }
}

/// A game's function of a [`Known`], with the kind erased.
pub(crate) type EntityRule<R> = std::sync::Arc<dyn Fn(&View<'_>, u32, Entry) -> R + Send + Sync>;

/// Gives a priority, and whether it follows from the entity alone.
pub(crate) type PriorityRule = EntityRule<(Priority, bool)>;

pub(crate) fn entity_rule<K: Kind, R>(
    rule: impl Fn(&Known<'_, K>) -> R + Send + Sync + 'static,
) -> EntityRule<R> {
    std::sync::Arc::new(move |view, handle, entry| {
        rule(&Known::new(*view, Handle::wrap(handle), entry))
    })
}
