//! The components of a known entity. They are immutable, since only the view may change them. Each change is an
//! insertion, and so reaches both `Changed` filters and observers.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use fogline::{Handle, Kind, Level, Tick};

/// Marks an entity of kind `K` that the player knows or remembers. It is despawned when the view drops it.
///
/// An entity that a command is predicted to create has a [provisional](Handle::is_provisional) handle at first. It
/// stays the same Bevy entity when the server names it.
#[derive(Component)]
#[component(immutable)]
pub struct Known<K: Kind>(pub(crate) Handle<K>);

impl<K: Kind> Known<K> {
    /// What commands call the entity.
    pub fn handle(&self) -> Handle<K> {
        self.0
    }
}

/// How well the player knows an entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[non_exhaustive]
pub struct Knowledge {
    /// The level now: [`Level::UNKNOWN`] if the entity is only remembered.
    pub level: Level,
    /// The date and the level of the player's memory of it, if there is one.
    pub memory: Option<(Tick, Level)>,
}

/// What the player knows now of the component `T`. It is removed when that is nothing.
#[derive(Component)]
#[component(immutable)]
pub struct Seen<T: fogline::Component>(pub(crate) T::Seen);

/// What the player knew of the component `T` when the entity's level last fell.
#[derive(Component)]
#[component(immutable)]
pub struct Remembered<T: fogline::Component>(pub(crate) T::Seen);

impl<T: fogline::Component> Deref for Seen<T> {
    type Target = T::Seen;

    fn deref(&self) -> &T::Seen {
        &self.0
    }
}

impl<T: fogline::Component> Deref for Remembered<T> {
    type Target = T::Seen;

    fn deref(&self) -> &T::Seen {
        &self.0
    }
}

/// Queries the component `T` as it is [`Seen`], or else as it is [`Remembered`]. It matches each entity that has either.
#[derive(QueryData)]
pub struct Latest<T: fogline::Component> {
    either: AnyOf<(&'static Seen<T>, &'static Remembered<T>)>,
}

impl<'w, T: fogline::Component> LatestItem<'w, '_, T> {
    /// The component.
    #[expect(clippy::missing_panics_doc, reason = "the query matches no entity that has neither")]
    pub fn get(&self) -> &'w T::Seen {
        let (seen, remembered) = self.either;
        seen.map(Deref::deref).or(remembered.map(Deref::deref)).expect("one of the two is there")
    }

    /// Whether it is known now, and not from memory.
    pub fn is_seen(&self) -> bool {
        self.either.0.is_some()
    }
}

/// Triggered for a new [`Known`] entity, once it and all that came with it have their components.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Appeared {
    /// The entity.
    pub entity: Entity,
}
