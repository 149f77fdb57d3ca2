//! The inert phase's changes to what one faction cannot know. New values are other entities', or lie in
//! the same band, so that they are ones which the game can have.

use super::Audit;
use crate::ecs::{Entities, Faction, Key, KindInfo, Lens, Level, Slot};
use crate::num::Dice;
use crate::sim::Sim;
use crate::visibility::View;

const ATTEMPTS: u32 = 3;
const MOST_DECOYS: usize = 40;

type InertChange = Box<dyn FnOnce(&mut Entities, &mut Audit)>;

/// Makes hidden changes, which the caller must undo with [`put_back`]. The match must have begun a step.
///
/// Sight is a rule too. If it reads the changes and so moves one of the faction's levels, they are
/// not hidden, and others are tried.
pub(super) fn vary(
    sim: &mut Sim,
    faction: Faction,
    (count, decoys): (usize, &Decoys),
    dice: &mut Dice,
    audit: &mut Audit,
) {
    for attempt in 0..ATTEMPTS {
        let mut tally = *audit;
        sim.world.logged_step = Some(sim.steps());
        let mut changes = choose(sim, faction, (count, decoys), dice);
        // One visible change spoils the whole attempt, so each attempt keeps fewer changes.
        changes.retain(|_| dice.below(4_u64.pow(attempt)) == 0);
        changes.into_iter().for_each(|change| change(&mut sim.world, &mut tally));
        sim.settle();
        if sim.knowledge.changes.iter().all(|change| change.faction != faction) {
            *audit = tally;
            return sim.rebuild_extension_caches();
        }
        put_back(sim);
    }
}

pub(super) fn put_back(sim: &mut Sim) {
    sim.undo_changes_after(sim.steps() - 1);
}

fn choose(
    sim: &Sim,
    faction: Faction,
    (count, decoys): (usize, &Decoys),
    dice: &mut Dice,
) -> Vec<InertChange> {
    let (world, view, mut changes) = (&sim.world, sim.view(faction), Vec::<InertChange>::new());
    for kind in &world.schema.kinds {
        let entity_table = &world.entity_tables[kind.index];
        let is_real = |&slot: &Slot| {
            !decoys.living.contains(&(kind.index, entity_table.slot_entries[slot].key))
        };
        let all =
            Vec::from_iter(entity_table.in_key_order().map(|(slot, ..)| slot).filter(is_real));
        let level = |slot| sim.knowledge.level(kind.index, slot, faction);
        // What is in sight is rare, and is where a filter has most to get wrong.
        let in_sight = Vec::from_iter(all.iter().copied().filter(|&slot| level(slot) > kind.floor));
        let tries = (0..count * 4).filter_map(|attempt| {
            let &slot = dice.pick(if attempt % 2 == 0 { &in_sight } else { &all })?;
            vary_value(world, &view, kind, (slot, level(slot)), *dice.pick(&all)?, dice)
        });
        changes.extend(tries.take(count));

        let is_unseen =
            |&slot: &Slot| slot >= kind.public_names.len() && level(slot) == Level::UNKNOWN;
        let unseen = Vec::from_iter(all.iter().copied().filter(is_unseen));
        let Some((&original, &victim)) = dice.pick(&unseen).zip(dice.pick(&unseen)) else {
            continue;
        };
        let (kind, key, victim) = (
            kind.index,
            Key::spawned(dice.bits()),
            world.entity_tables[kind.index].slot_entries[victim].key,
        );
        changes.push(Box::new(move |world, tally| {
            world.spawn_copy(kind, original, key);
            world.remove_entity(kind, victim);
            (tally.hidden_spawns, tally.hidden_deaths) =
                (tally.hidden_spawns + 1, tally.hidden_deaths + 1);
        }));
    }
    changes
}

fn vary_value(
    world: &Entities,
    view: &View<'_>,
    kind: &KindInfo,
    (slot, level): (Slot, Level),
    donor: Slot,
    dice: &mut Dice,
) -> Option<InertChange> {
    let slot_entry = &world.entity_tables[kind.index].slot_entries[slot];
    let lens = Lens { faction: view.faction(), level, key: &slot_entry.key, observer: view };
    // An entity lacks many of its kind's components, and others hide nothing.
    let (earlier, later) =
        kind.components.split_at(dice.below(kind.components.len().max(1) as u64) as usize);
    let (component, new) = later.iter().chain(earlier).find_map(|&component| {
        Some((component, world.columns[component].vary([slot, donor], &lens, dice.bits())?))
    })?;
    let entity = slot_entry.entity?;
    Some(Box::new(move |world, tally| {
        world.columns[component].set_live(&mut world.hecs, entity, new.as_deref());
        world.marks.touch(component, slot);
        tally.values_varied += 1;
    }))
}

/// Entities with no components, which no faction sees and no correct rule is affected by.
pub(super) struct Decoys {
    living: Vec<(usize, Key)>,
    /// The kinds that get no decoys.
    exempt: Vec<usize>,
}

impl Decoys {
    pub fn except_for(exempt: Vec<usize>) -> Self {
        Self { living: Vec::new(), exempt }
    }

    pub fn come_and_go(&mut self, world: &mut Entities, dice: &mut Dice, audit: &mut Audit) {
        let is_fit =
            |kind: &&KindInfo| kind.floor == Level::UNKNOWN && kind.public_names.is_empty();
        let schema = world.schema.clone();
        for kind in schema.kinds.iter().filter(is_fit).filter(|it| !self.exempt.contains(&it.index))
        {
            let &mut (kind, key) = self.living.push_mut((kind.index, Key::spawned(dice.bits())));
            world.add_entity(kind, key);
            audit.decoys += 1;
        }
        while self.living.len() > dice.below(MOST_DECOYS as u64 * 2) as usize + MOST_DECOYS / 4 {
            let (kind, key) =
                self.living.swap_remove(dice.below(self.living.len() as u64) as usize);
            world.remove_entity(kind, key);
        }
    }
}
