//! Maintains scripts' state: removes what has expired, rebuilds caches, and catches up after a reload.

use std::sync::LazyLock;

use fogline_macros::Event;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{subjects, with_scripts};
use crate::ecs::{Entities, SlotSet};
use crate::script::definitions::Origin;
use crate::script::evaluate::Run;
use crate::script::lexicon::{Shape, Table};
use crate::script::state::{Context, FactKey, Name, Runtime, Subject};
use crate::script::{Reader, Scripts};
use crate::systems::World;

/// The scripts have been replaced. A mechanic that keeps something worked out from them can
/// [handle](crate::SimBuilder::on) this.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScriptsReloaded {
    /// How many reloads there have been, this one included.
    pub revision: u32,
}

pub(crate) fn begin_step(world: &mut Entities) {
    if Runtime::find(world).is_some() {
        Runtime::of_mut(world).faults.clear();
    }
}

impl Scripts {
    /// The table of a fact, unless a reload has taken it away.
    pub(super) fn table_of(&self, kind: u8, name: Name) -> Option<&Table> {
        self.lexicon.tables.iter().find(|table| table.kind == kind && table.name == name)
    }

    pub(super) fn remove_fact(&self, world: &mut Entities, holder: Subject, key: FactKey) {
        if let Some(table) = self.table_of(holder.kind(), key.table) {
            self.write_fact(world, table, holder, key, None);
        } else if let Some(scope) = self.lexicon.scope(holder.kind()) {
            scope.stores.facts.edit(world, holder.index(), |facts| facts.remove(&key));
        }
    }
}

static EXPIRY: LazyLock<Origin> =
    LazyLock::new(|| Origin::new(Name::NONE, "the end of an effect".into(), "", (1, 1)));

/// Removes the facts that have expired, and the expired effects that have a hook or a script to run.
pub(crate) fn remove_expired(world: &mut World) {
    with_scripts(world, |world, scripts| {
        let now = world.tick;
        while let Some(subject) = Runtime::of_mut(world).expiry_timers.pop_due(now) {
            let subject = Reader::of_world(world, scripts).find(subject);
            let Some(scope) = scripts.lexicon.scope(subject.kind()) else { continue };
            let facts = scope.stores.facts.in_world(world, subject.index(), None).from(None);
            let expired: SmallVec<[FactKey; 8]> = facts
                .filter(|it| it.1.until.is_some_and(|end| end <= now))
                .map(|it| *it.0)
                .collect();
            expired.into_iter().for_each(|key| scripts.remove_fact(world, subject, key));
            let effects = scope.stores.effects.in_world(world, subject.index(), None).from(None);
            let expired = effects.filter(|(key, active)| {
                !active.lasts_into(now) && scripts.has_effect_hooks(&key.0)
            });
            for key in expired.map(|(key, _)| key.clone()).collect::<SmallVec<[_; 4]>>() {
                Run::start(world, (scripts, &EXPIRY), Context::of(subject), |run| {
                    run.remove_effect(subject, &key)
                });
            }
        }
    });
}

/// Updates the index of effects from the world's latest changes. Native code adds and ends effects too, so
/// the index cannot be updated at each write.
pub(crate) fn index_effects(world: &mut World) {
    let scopes =
        world.schema.find_content::<Scripts>().into_iter().flat_map(|it| it.lexicon.scopes());
    if scopes.filter_map(|it| it.stores.effects.unsettled(world)).all(SlotSet::is_empty) {
        return;
    }
    with_scripts(world, |world, scripts| {
        let mut caches = std::mem::take(&mut world.extension_caches);
        let index: &mut Runtime = caches.find_mut::<Scripts, _>().expect("the game has scripts");
        for scope in scripts.lexicon.scopes() {
            let count = if scope.has_spawned {
                u32::MAX
            } else {
                world.schema.kinds[usize::from(scope.kind)].public_count()
            };
            scope.stores.effects.for_each_change(world, count, |entity, [before, after]| {
                for (one, other, holds) in [(before, after, false), (after, before, true)] {
                    let alone =
                        one.iter().filter(|it| !other.iter().any(|kept| kept.0.0 == it.0.0));
                    alone.for_each(|it| {
                        index.set_holder(
                            FactKey::of_effect(scope.kind, &it.0),
                            Subject::new(scope.kind, entity),
                            holds,
                        )
                    });
                }
            });
        }
        world.extension_caches = caches;
    });
}

/// Takes despawned entities out of the index of holders, since others will get their slots.
pub(crate) fn unindex_despawned(world: &mut World) {
    let Some(scripts) = world.schema.find_content::<Scripts>() else { return };
    let mut despawned = SmallVec::<[Subject; 16]>::new();
    for scope in scripts.lexicon.scopes().filter(|it| it.has_spawned) {
        let slots = &world.entity_tables[usize::from(scope.kind)].slot_entries;
        let changed = scope.stores.facts.unsettled(world).into_iter().flat_map(SlotSet::iter);
        despawned.extend(
            changed
                .filter(|&it| slots[it].entity.is_none())
                .map(|it| Subject::new(scope.kind, it as u32)),
        );
    }
    despawned.into_iter().for_each(|it| Runtime::of_mut(world).remove_holder(it));
}

/// Computes the scripts' caches from the world.
fn fresh_runtime(world: &Entities, scripts: &Scripts) -> Runtime {
    let (mut runtime, reader) = (Runtime::default(), Reader::of_world(world, scripts));
    for (scope, subject) in scripts
        .lexicon
        .scopes()
        .flat_map(|it| subjects(world, it).map(move |subject| (it, subject)))
    {
        let (stores, index) = (&scope.stores, subject.index());
        let stored = || reader.store(subject).without_owner();
        for (&key, fact) in stores.facts.in_world(world, index, None).from(None) {
            runtime.expiry_timers.extend(fact.until.map(|until| (until, stored())));
            let Some(table) = scripts.table_of(scope.kind, key.table) else { continue };
            runtime.index(table, (key, *fact), subject, true);
            runtime.has_swapped_names |=
                std::ptr::eq(table, &scripts.lexicon.tables[scripts.lexicon.own.bearers as usize]);
            if table.shape == Shape::Relation {
                runtime.set_holder(FactKey { name: Runtime::ANY_NAME, ..key }, subject, true);
            }
        }
        for (key, _) in stores.effects.in_world(world, index, None).from(None) {
            runtime.set_holder(FactKey::of_effect(scope.kind, key), subject, true);
        }
        let effects = stores.effects.in_world(world, index, None).from(None);
        let ends = effects
            .filter(|(key, _)| scripts.has_effect_hooks(&key.0))
            .filter_map(|(_, it)| it.until);
        runtime.expiry_timers.extend(ends.map(|until| (until, stored())));
        runtime.event_timers.extend(
            stores.agenda.in_world(world, index, None).from(None).map(|(key, _)| (key.0, stored())),
        );
        runtime
            .with_open_events
            .extend(stores.events.in_world(world, index, None).from(None).next().map(|_| subject));
    }
    runtime
}

/// Rebuilds the scripts' caches, for a world that has been restored or rolled back.
pub(crate) fn rebuild_caches(world: &mut World) {
    with_scripts(world, |world, scripts| {
        let fresh = fresh_runtime(world, scripts);
        Runtime::of_mut(world).adopt(fresh);
    });
}

/// Names a cache that differs from a fresh computation, if any does.
pub(crate) fn find_stale(world: &Entities) -> Option<String> {
    let fresh = fresh_runtime(world, world.schema.find_content()?);
    (!Runtime::of(world).covers(&fresh)).then(|| "the index of flags and pending events".into())
}

pub(super) fn mark_lists_stale(world: &mut Entities) {
    Runtime::of_mut(world).stale_lists = world.schema.all_factions().collect();
}

/// Brings what the world holds in line with new scripts. State is kept by name even where nothing
/// defines it any more, so that undoing an edit loses nothing.
pub(crate) fn after_reload(world: &mut World) {
    with_scripts(world, |world, scripts| {
        for scope in scripts.lexicon.scopes() {
            subjects(world, scope)
                .for_each(|subject| update_levels(world, scripts, scope, subject));
        }
        rebuild_caches(world);
        Runtime::of_mut(world).logged.clear();
        mark_lists_stale(world);
        world.emit(ScriptsReloaded { revision: scripts.revision() as u32 });
    });
}

/// Gives facts and effects the levels that the reloaded scripts declare for them.
fn update_levels(
    world: &mut World,
    scripts: &Scripts,
    scope: &crate::script::lexicon::Scope,
    subject: Subject,
) {
    let (stores, index, schema) = (&scope.stores, subject.index(), world.schema.clone());
    stores.facts.update_levels(world, index, |key| {
        Some(key.level(scripts.table_of(scope.kind, key.table)?.level))
    });
    if scope.kind != scripts.lexicon.global_kind {
        stores.effects.update_levels(world, index, |key| {
            Some(scripts.lexicon.effect_level(&schema, scope.kind, &key.0))
        });
    }
}
