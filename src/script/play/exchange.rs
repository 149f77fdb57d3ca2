//! Exchanging all that scripts know of two factions.

use std::fmt::Debug;

use super::maintenance::{mark_lists_stale, rebuild_caches};
use super::{subjects, with_scripts};
use crate::ecs::{Faction, Field, Level};
use crate::script::state::{Datum, Fact, FactKey, Store, StoredContext, StoredSubject, Subject};
use crate::script::{Name, Reader};
use crate::systems::World;

type Held<K, V> = Vec<(K, V, Level)>;

/// Replaces an entity's entries, and leaves it untouched if they are the same.
fn replace<K: Field + Ord + Debug, V: Field>(
    world: &mut World,
    store: &Store<K, V>,
    holder: Subject,
    entries: Held<K, V>,
) {
    if store.held(world, holder.index()) != entries {
        store.edit(world, holder.index(), |all| {
            all.retain(|_, _| false);
            entries.into_iter().for_each(|(key, value, level)| all.insert(key, value, level));
        });
    }
}

fn change<K: Field + Ord + Debug, V: Field>(
    world: &mut World,
    store: &Store<K, V>,
    holder: Subject,
    each: impl Fn(&mut K, &mut V),
) {
    let mut entries = store.held(world, holder.index()).to_vec();
    entries.iter_mut().for_each(|(key, value, _)| each(key, value));
    replace(world, store, holder, entries);
}

fn swap<K: Field + Ord + Debug, V: Field>(
    world: &mut World,
    store: &Store<K, V>,
    [a, b]: [Subject; 2],
) {
    let [of_a, of_b] = [a, b].map(|it| store.held(world, it.index()).to_vec());
    replace(world, store, a, of_b);
    replace(world, store, b, of_a);
}

impl World {
    /// Gives each of two factions the other's name in scripts, stored state, effects, events and decisions, and makes
    /// whatever named one name the other. Each keeps its seat. With the game's own state exchanged too, that lets a
    /// player take over another faction's position. Call it from a handler, and not while a script runs.
    pub fn exchange_scripted_state(&mut self, factions: [Faction; 2]) {
        with_scripts(self, |world, scripts| {
            world.refresh_shadows();
            let lexicon = &scripts.lexicon;
            let (both, (ai, _)) =
                (factions.map(|it| lexicon.faction_subject(Some(it))), lexicon.own.seats?);
            let seats = both.map(|it| Reader::of_world(world, scripts).own_number(ai, it));
            let other = |it: Subject| {
                both.iter().position(|&one| one == it).map_or(it, |place| both[1 - place])
            };
            let turn = |it: &mut StoredSubject| {
                if !it.is_spawned() {
                    *it = other(it.fallback()).into();
                }
            };
            let turn_all = |StoredContext { root, from, targets }: &mut StoredContext| {
                [root, from]
                    .into_iter()
                    .chain(targets.iter_mut().map(|it| &mut it.1))
                    .for_each(turn);
            };
            let bearers = lexicon.tables[lexicon.own.bearers as usize].name;
            let turn_fact = |key: &mut FactKey, fact: &mut Fact| {
                if key.table != bearers {
                    turn(&mut key.about);
                    fact.value = if let Datum::Subject(it) = fact.value {
                        Datum::Subject(other(it))
                    } else {
                        fact.value
                    };
                }
            };
            for scope in lexicon.scopes() {
                for holder in subjects(world, scope) {
                    change(world, &scope.stores.facts, holder, turn_fact);
                    change(world, &scope.stores.agenda, holder, |_, it| turn_all(&mut it.context));
                    change(world, &scope.stores.events, holder, |_, it| turn_all(&mut it.context));
                }
            }
            let stores = &lexicon.scope(both[0].kind())?.stores;
            swap(world, &stores.facts, both);
            swap(world, &stores.agenda, both);
            swap(world, &stores.effects, both);
            swap(world, &stores.events, both);
            swap(world, &stores.decisions, both);
            for (holder, seat) in both.into_iter().zip(seats) {
                scripts.write_own(world, ai, holder, Name::NONE, seat.map(Datum::Number));
            }
            scripts.swap_names(world, both);
            rebuild_caches(world);
            mark_lists_stale(world);
            Some(())
        });
    }
}
