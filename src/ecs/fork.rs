//! Copying a hecs world, an archetype at a time.

use std::any::TypeId;

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType};

use super::{FastMap, Schema, SlotOf};

/// How to copy the columns of one type.
#[derive(Clone, Copy)]
pub(crate) struct Copier {
    type_id: TypeId,
    declare: fn(&mut ColumnBatchType),
    copy: fn(&Archetype, &mut ColumnBatchBuilder),
}

impl Copier {
    pub fn of<T: hecs::Component + Clone>() -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            declare: |types| _ = types.add::<T>(),
            copy: |archetype, batch| {
                if let (Some(values), Some(mut out)) = (archetype.get::<&T>(), batch.writer::<T>())
                {
                    for value in values.iter() {
                        _ = out.push(value.clone());
                    }
                }
            },
        }
    }
}

/// A world with the same entities, under the same hecs handles.
pub(super) fn copy_world(world: &hecs::World, schema: &Schema) -> hecs::World {
    let of_kinds = schema.kinds.iter().flat_map(|it| &it.copiers).copied();
    let all = schema.components.iter().map(|it| it.copier).chain(of_kinds);
    let copiers =
        FastMap::from_iter(all.chain([Copier::of::<SlotOf>()]).map(|it| (it.type_id, it)));
    let (mut copy, mut handles) = (hecs::World::new(), Vec::new());
    // Both go through the archetypes in order, and through each one's rows.
    let mut entities = world.iter().map(|it| it.entity());
    for archetype in world.archetypes().filter(|it| !it.is_empty()) {
        let mut types = ColumnBatchType::new();
        archetype.component_types().for_each(|it| (copiers[&it].declare)(&mut types));
        let mut batch = types.into_batch(archetype.len());
        archetype.component_types().for_each(|it| (copiers[&it].copy)(archetype, &mut batch));
        handles.clear();
        handles.extend(entities.by_ref().take(archetype.len() as usize));
        debug_assert!(handles.iter().map(|it| it.id()).eq(archetype.ids().iter().copied()));
        // `spawn_column_batch_at` would search the free list for each handle.
        copy.set_freelist(&handles);
        copy.spawn_column_batch(batch.build().expect("every column was filled"));
        debug_assert!(handles.iter().all(|&it| copy.contains(it)));
    }
    copy.set_freelist(&Vec::from_iter(world.freelist()));
    copy
}
