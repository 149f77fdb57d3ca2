//! The systems that keep Bevy's entities equal to the view. They visit only what the frame lists as changed.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use fogline::Kind;
use fogline::present::Frame;

use crate::components::{Appeared, Knowledge, Known, Remembered, Seen};
use crate::entity_map::EntityMap;
use crate::session::Session;

/// Which entities may have changed in this frame.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) enum Extent {
    #[default]
    Listed,
    All,
    /// The view is another faction's or another match's, or is gone. No handle means what it did.
    NewView,
}

/// The entities that were spawned in this frame.
#[derive(Resource, Default)]
pub(crate) struct Newcomers(Vec<Entity>);

pub(crate) fn mirror_entities<K: Kind>(
    (session, extent): (Option<Res<Session>>, Res<Extent>),
    (mut map, mut newcomers): (ResMut<EntityMap<K>>, ResMut<Newcomers>),
    held: Query<&Knowledge>,
    mut commands: Commands,
) {
    map.bypass_change_detection().unlisted.clear();
    if *extent == Extent::NewView {
        std::mem::take(&mut map.entities)
            .into_values()
            .for_each(|it| commands.entity(it).try_despawn());
    }
    let Some((frame, view)) = session.as_ref().and_then(|it| Some((it.frame(), it.view()?))) else {
        return;
    };
    rename(frame, &mut map, &mut commands);
    if *extent != Extent::Listed {
        let mut all = Vec::from_iter(
            view.all::<K>().map(|it| it.handle()).chain(map.entities.keys().copied()),
        );
        all.sort_unstable();
        all.dedup();
        map.bypass_change_detection().unlisted = all;
    }
    let listed = frame.changed_entities::<K>().filter(|_| *extent == Extent::Listed);
    for handle in Vec::from_iter(listed.chain(map.unlisted.iter().copied())) {
        let knowledge = view.entity(handle).map(|it| Knowledge {
            level: it.level(),
            memory: it.memory().map(|it| (it.tick(), it.level())),
        });
        match (map.get(handle), knowledge) {
            (Some(entity), Some(knowledge)) if held.get(entity) != Ok(&knowledge) => {
                _ = commands.entity(entity).try_insert(knowledge)
            }
            (Some(entity), None) => {
                map.entities.remove(&handle);
                commands.entity(entity).try_despawn();
            }
            (None, Some(knowledge)) => {
                let entity = commands.spawn((Known(handle), knowledge)).id();
                map.entities.insert(handle, entity);
                newcomers.0.push(entity);
            }
            _ => {}
        }
    }
}

/// Moves each predicted entity to the handle that the server has given it.
fn rename<K: Kind>(frame: Frame<'_>, map: &mut ResMut<EntityMap<K>>, commands: &mut Commands) {
    for (provisional, real) in frame.renamed::<K>() {
        if let Some(entity) = map.get(provisional).filter(|_| map.get(real).is_none()) {
            map.entities.remove(&provisional);
            map.entities.insert(real, entity);
            map.unlisted.push(real);
            commands.entity(entity).try_insert(Known(real));
        }
    }
}

pub(crate) fn mirror_component<T: fogline::Component>(
    (session, map): (Option<Res<Session>>, Res<EntityMap<T::Kind>>),
    (seen, remembered): (Query<&Seen<T>>, Query<&Remembered<T>>),
    mut commands: Commands,
) {
    let Some((frame, view)) = session.as_ref().and_then(|it| Some((it.frame(), it.view()?))) else {
        return;
    };
    let mut handles = Vec::from_iter(frame.changed::<T>().chain(map.unlisted.iter().copied()));
    if !map.unlisted.is_empty() {
        handles.sort_unstable();
        handles.dedup();
    }
    for handle in handles {
        let Some((entity, known)) = map.get(handle).zip(view.entity(handle)) else { continue };
        // The memory goes first, so that an observer of `Seen`'s removal finds it.
        let mut commands = commands.entity(entity);
        assign(
            &mut commands,
            remembered.get(entity).ok(),
            known.memory().and_then(|it| it.get::<T>()).map(Remembered::<T>),
        );
        assign(&mut commands, seen.get(entity).ok(), known.get::<T>().map(Seen::<T>));
    }
}

fn assign<C: Component + Deref<Target: PartialEq>>(
    entity: &mut EntityCommands,
    held: Option<&C>,
    wanted: Option<C>,
) {
    if held.map(Deref::deref) != wanted.as_deref() {
        match wanted {
            Some(component) => entity.try_insert(component),
            None => entity.try_remove::<C>(),
        };
    }
}

pub(crate) fn announce(mut newcomers: ResMut<Newcomers>, mut commands: Commands) {
    newcomers.0.drain(..).for_each(|entity| commands.trigger(Appeared { entity }));
}
