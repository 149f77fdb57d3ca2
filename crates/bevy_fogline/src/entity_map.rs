//! From Fogline's handles to Bevy's entities.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use fogline::{Handle, Kind};

/// The Bevy entity of each [known](crate::Known) entity of kind `K`.
#[derive(Resource)]
pub struct EntityMap<K: Kind> {
    pub(crate) entities: BTreeMap<Handle<K>, Entity>,
    /// The entities whose components are all compared in this frame, whatever the frame lists as changed.
    pub(crate) unlisted: Vec<Handle<K>>,
}

impl<K: Kind> EntityMap<K> {
    pub(crate) fn new() -> Self {
        Self { entities: BTreeMap::new(), unlisted: Vec::new() }
    }

    /// The entity with this handle, if the player knows or remembers it.
    pub fn get(&self, handle: impl Into<Handle<K>>) -> Option<Entity> {
        self.entities.get(&handle.into()).copied()
    }
}
