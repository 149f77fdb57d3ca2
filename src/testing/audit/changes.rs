//! The changes with which a trial starts: one hidden field, varied on every entity that hides it.

use super::names::AuditedField;
use crate::ecs::{Cell, Donor, Faction, Global, Key, Lens, Level, Place, Slot, Timer};
use crate::num::Dice;
use crate::sim::Sim;
use crate::systems::World;

/// How many other entities (donors) are tried in search of a value that differs.
const DONORS: usize = 3;
/// Mutating is slow, and gives values that the game may never have, so few entities get one.
const MOST_MUTATIONS: usize = 8;

/// One difference between the match and a trial, as the tick begins. Each `usize` is a kind.
#[derive(Clone)]
pub(super) enum TrialChange {
    /// A component and an entity, with its value in the match and in the trial.
    Value((usize, Key), Place, [Cell; 2]),
    /// A copy of an entity, with a key of its own.
    Spawn {
        kind: usize,
        original: Key,
        copy: Key,
    },
    Despawn(usize, Key),
    /// A timer that only the trial has (`true`), or only the match.
    Timer(Timer, bool),
}

/// Chooses changes to a field that the faction's view does not show. There are none if nothing is hidden.
pub(super) fn choose(
    sim: &Sim,
    faction: Faction,
    field: AuditedField,
    may_mutate: bool,
    dice: &mut Dice,
) -> Vec<TrialChange> {
    match field {
        AuditedField::Value(component, place) => {
            let mutations = if may_mutate { MOST_MUTATIONS } else { 0 };
            vary_values(sim, faction, (component, place), mutations, dice)
        }
        AuditedField::Existence(kind) => vary_existence(sim, faction, kind, dice),
        AuditedField::Timers(_) | AuditedField::Knowledge(_) => Vec::new(),
    }
}

fn vary_values(
    sim: &Sim,
    faction: Faction,
    (component, place): (usize, Place),
    mutations: usize,
    dice: &mut Dice,
) -> Vec<TrialChange> {
    let (world, schema, view) = (&sim.world, &*sim.world.schema, sim.view(faction));
    let (info, column) = (&schema.components[component], &world.columns[component]);
    let exact_from = match place {
        Place::Field(field) => column.fields()[field].1,
        Place::Presence => info.fog.level,
    };
    let all = Vec::from_iter(
        world.entity_tables[info.kind]
            .in_key_order()
            .map(|(slot, key, _)| (slot, key, sim.knowledge.level(info.kind, slot, faction))),
    );
    // A donor at the same level has values that keep an entity at that level, such as an unseen location.
    let mut donors = vec![Vec::<Slot>::new(); Level::LIMIT + 1];
    for &(slot, _, level) in
        all.iter().filter(|it| place == Place::Presence || column.is_held(it.0))
    {
        donors[usize::from(level.rank())].push(slot);
    }
    let varied = |&(slot, key, level): &(Slot, Key, Level), donor, dice: &mut Dice| {
        let lens = Lens { faction, level, key: &key, observer: &view };
        let new = column.varied((slot, place), donor, &lens, (schema, dice))?;
        Some(TrialChange::Value((component, key), place, [column.cell(slot), new]))
    };
    let may_hide =
        |level| info.shape.has_levels || exact_from == Level::UNKNOWN || level < exact_from;
    let (mut changes, mut unvaried) = (Vec::new(), Vec::new());
    let hiding = all.iter().filter(|it| {
        may_hide(it.2) && !holds_own_scheduled_events(sim, faction, (component, it.1))
    });
    for entity @ &(slot, _, level) in hiding {
        let donated = (0..DONORS).find_map(|_| {
            let &donor = dice.pick(&donors[usize::from(level.rank())])?;
            varied(entity, Donor::Entity(donor), dice)
        });
        unvaried.extend((donated.is_none() && column.is_held(slot)).then_some(entity));
        changes.extend(donated);
    }
    for _ in 0..mutations.min(unvaried.len()) {
        let entity = unvaried.swap_remove(dice.below(unvaried.len() as u64) as usize);
        changes.extend(varied(entity, Donor::Mutation, dice));
    }
    changes
}

/// Kills about half of the unseen entities, and copies a different number of them.
fn vary_existence(sim: &Sim, faction: Faction, kind: usize, dice: &mut Dice) -> Vec<TrialChange> {
    let unseen = sim.world.entity_tables[kind].in_key_order().filter(|&(slot, key, _)| {
        key.public_index().is_none() && sim.knowledge.level(kind, slot, faction) == Level::UNKNOWN
    });
    let unseen = Vec::from_iter(unseen.map(|(_, key, _)| key));
    let victims = Vec::from_iter(unseen.iter().filter(|_| dice.below(2) == 0));
    let copies = if victims.is_empty() { 1 } else { victims.len() / 2 };
    let copy = |_| {
        let original = *dice.pick(&unseen)?;
        Some(TrialChange::Spawn { kind, original, copy: Key::spawned(dice.bits()) })
    };
    let deaths = victims.iter().map(|&&key| TrialChange::Despawn(kind, key));
    (0..copies).filter_map(copy).chain(deaths).collect()
}

/// Whether a cell holds scripted events that are scheduled for the faction. Varying such a cell would only
/// show that events happen. So it is not varied, and whatever is written to it counts as disclosed.
pub(super) fn holds_own_scheduled_events(
    sim: &Sim,
    faction: Faction,
    (component, key): (usize, Key),
) -> bool {
    let schema = &sim.world.schema;
    let info = &schema.components[component];
    let entity_table = &sim.world.entity_tables[info.kind];
    let is_own = || {
        entity_table
            .slot(key)
            .is_some_and(|it| entity_table.slot_entries[it].owner == Some(faction))
    };
    super::scripts::holds_scheduled_events(sim.ruleset(), info.type_id)
        && (info.kind == schema.kind::<Global>().index || is_own())
}

/// Makes changes between two ticks, and brings sight and the caches up to date with them.
pub(super) fn apply(sim: &mut Sim, changes: &[TrialChange]) {
    let apply_all = |world: &mut World| changes.iter().for_each(|it| it.apply(world));
    // Scripts keep all their state in keyed collections.
    let may_be_scripts = matches!(changes.first(), Some(&TrialChange::Value((component, _), ..))
        if sim.world.schema.components[component].shape.has_levels);
    if may_be_scripts {
        super::scripts::preserving_seat_state(&mut sim.world, apply_all);
        sim.settle();
        sim.rebuild_extension_caches();
    } else {
        apply_all(&mut sim.world);
        sim.settle();
    }
}

impl TrialChange {
    fn apply(&self, world: &mut World) {
        match *self {
            Self::Value(cell, _, [_, ref new]) => world.copy_place(cell, Place::Presence, new),
            Self::Spawn { kind, original, copy } => {
                let slot =
                    world.entity_tables[kind].slot(original).expect("it was chosen on this tick");
                world.spawn_copy(kind, slot, copy);
            }
            Self::Despawn(kind, key) => _ = world.remove_entity(kind, key),
            Self::Timer(ref timer, is_set) => {
                world.bus.edit_timer(timer, is_set, world.entities.logged_step);
            }
        }
    }

    /// Whether the change, once applied, is visible to the faction, as when it moves an army into sight.
    pub fn is_in_view(&self, sim: &Sim, faction: Faction) -> bool {
        let world = &sim.world;
        let level = |kind: usize, key| {
            let slot = world.entity_tables[kind].slot(key);
            slot.map_or(Level::UNKNOWN, |slot| sim.knowledge.level(kind, slot, faction))
        };
        match *self {
            Self::Value((component, ref key), place, ref cells) => {
                let level = level(world.schema.components[component].kind, *key);
                let lens = Lens { faction, level, key, observer: &sim.view(faction) };
                world.columns[component].shows(cells.each_ref(), place, &lens, &world.schema)
            }
            Self::Spawn { kind, copy, .. } => level(kind, copy) != Level::UNKNOWN,
            Self::Despawn(..) | Self::Timer(..) => false,
        }
    }
}
