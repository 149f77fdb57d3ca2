//! Finding where a hidden change went, by comparing each rule's run in a trial with its run in the control,
//! which is the same tick without the change.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use super::alignment::align;
use super::changes::TrialChange;
use super::names::AuditedField;
use super::trial::TracedTick;
use crate::ecs::{Carrier, Cell, Entities, Faction, FastMap, Key, Lens, Level, Place};
use crate::ecs::{SideEffect, Timer, TracedRun};
use crate::sim::Sim;
use crate::visibility::{ReportLapses, SharedSight};

/// What the control had, and what the trial had.
pub(super) enum Evidence {
    Cells([Cell; 2]),
    Exists([bool; 2]),
    Levels([Level; 2]),
    /// Only the trial (`true`) or only the control set this timer.
    Timer(Timer, bool),
    /// Only the trial (`true`) or only the control gave or took a map.
    Map(bool),
}

/// A difference that one carrier made in one field of one entity.
pub(super) struct Flow {
    pub carrier: Carrier,
    pub field: AuditedField,
    /// The entity's kind and key.
    pub entity: Option<(usize, Key)>,
    /// Whether the faction can see the difference at the end of the tick.
    pub is_shown: bool,
    pub evidence: Evidence,
    /// The flow's position in the tick. All flows of one run share a position.
    pub order: usize,
    /// The trial's run that made the difference. If only the control had that run, the trial's previous run.
    pub trial_run: Option<usize>,
}

/// The state of a comparison of two ticks. Each array has the control first, and then the trial.
struct Comparison<'a> {
    sim: &'a Sim,
    faction: Faction,
    outcomes: [&'a TracedTick; 2],
    /// The present value of each cell that was varied or written.
    cells: FastMap<(usize, Key), [Cell; 2]>,
    /// Whether each entity that was varied, spawned or despawned now exists.
    exists: FastMap<(usize, Key), [bool; 2]>,
    /// The field that the trial varied on each entity. It is no leak if that same field comes into view.
    varied: FastMap<Key, AuditedField>,
    /// The last rule that spawned or revealed each entity differently, or that spawned it at all.
    revealers: FastMap<(usize, Key), Carrier>,
    /// The last rule that shared sight differently.
    sharer: Option<Carrier>,
    flows: Vec<Flow>,
}

/// Every difference that the changes caused through the rules, in the order of the tick.
pub(super) fn find(
    sim: &Sim,
    faction: Faction,
    changes: &[TrialChange],
    outcomes: [&TracedTick; 2],
) -> Vec<Flow> {
    let (cells, exists, varied, revealers, sharer, flows) = Default::default();
    let mut all =
        Comparison { sim, faction, outcomes, cells, exists, varied, revealers, sharer, flows };
    changes.iter().for_each(|change| all.start_with(change));
    let ids =
        outcomes.map(|it| Vec::from_iter(it.runs.iter().map(|it| (&it.id.carrier, it.id.subject))));
    let (pairs, mut trial_run) = (align([&ids[0], &ids[1]]), None);
    for (order, pair) in pairs.iter().enumerate() {
        trial_run = pair[1].or(trial_run);
        let runs = [0, 1].map(|side| pair[side].map(|it| &outcomes[side].runs[it]));
        let carrier = &runs[0].or(runs[1]).expect("a pair has a run").id.carrier;
        let mut found = all.compare_side_effects(carrier, runs);
        found.extend(all.compare_writes(carrier, runs));
        all.flows.extend(found.into_iter().map(|(field, entity, evidence)| {
            let carrier = carrier.clone();
            Flow { carrier, field, entity, is_shown: false, evidence, order, trial_run }
        }));
    }
    let mut flows = std::mem::take(&mut all.flows);
    flows.iter_mut().for_each(|flow| flow.is_shown = all.is_shown(flow));
    flows.extend(all.compare_sight(pairs.len()));
    flows
}

type Found = (AuditedField, Option<(usize, Key)>, Evidence);

impl Comparison<'_> {
    fn world(&self) -> &Entities {
        &self.sim.world
    }

    fn start_with(&mut self, change: &TrialChange) {
        let (kind, key, exists) = match *change {
            TrialChange::Value(cell, place, ref cells) => {
                self.varied.insert(cell.1, AuditedField::Value(cell.0, place));
                self.cells.insert(cell, cells.clone());
                return;
            }
            TrialChange::Spawn { kind, copy, .. } => (kind, copy, [false, true]),
            TrialChange::Despawn(kind, key) => (kind, key, [true, false]),
            TrialChange::Timer(..) => return,
        };
        self.varied.insert(key, AuditedField::Existence(kind));
        self.exists.insert((kind, key), exists);
    }

    fn exists_in_one_only(&self, entity: (usize, Key)) -> bool {
        self.exists.get(&entity).is_some_and(|[control, trial]| control != trial)
    }

    fn exists_in_both(&self, entity: (usize, Key)) -> bool {
        self.exists.get(&entity).is_none_or(|it| *it == [true; 2])
    }

    fn compare_side_effects(
        &mut self,
        carrier: &Carrier,
        runs: [Option<&TracedRun>; 2],
    ) -> Vec<Found> {
        let effects = runs.map(|it| it.map_or(&[][..], |run| &run.side_effects));
        let (mut found, mut entities) = (Vec::new(), BTreeSet::new());
        // A report's end is part of the report, which is compared as it is spawned.
        let lapses = self.sim.world.bus.index(TypeId::of::<ReportLapses>());
        for side in [0, 1] {
            for effect in effects[side] {
                let is_alone = || !effects[1 - side].contains(effect);
                match *effect {
                    SideEffect::Spawn(kind, key) | SideEffect::Despawn(kind, key) => {
                        let is_spawn = matches!(effect, SideEffect::Spawn(..));
                        self.exists.entry((kind, key)).or_insert([!is_spawn; 2])[side] = is_spawn;
                        self.revealers.extend(is_spawn.then(|| ((kind, key), carrier.clone())));
                        entities.insert((kind, key));
                    }
                    SideEffect::Reveal(kind, key, _) if is_alone() => {
                        self.revealers.insert((kind, key), carrier.clone());
                    }
                    SideEffect::Map(kind, _) if is_alone() => {
                        found.push((AuditedField::Knowledge(kind), None, Evidence::Map(side == 1)));
                    }
                    SideEffect::Timer(ref timer) if Some(timer.event) != lapses && is_alone() => {
                        let evidence = Evidence::Timer(timer.clone(), side == 1);
                        found.push((AuditedField::Timers(timer.event), None, evidence));
                    }
                    _ => {}
                }
            }
        }
        for entity @ (kind, key) in entities {
            let field = AuditedField::Existence(kind);
            if self.exists_in_one_only(entity) && self.varied.get(&key) != Some(&field) {
                found.push((field, Some(entity), Evidence::Exists(self.exists[&entity])));
            }
        }
        found
    }

    fn compare_writes(&mut self, carrier: &Carrier, runs: [Option<&TracedRun>; 2]) -> Vec<Found> {
        let (world, mut found) = (&self.sim.world, Vec::new());
        let mut written = BTreeMap::<_, Vec<&[Cell; 2]>>::new();
        for (side, run) in runs.into_iter().enumerate() {
            for (cell, change @ [old, new]) in run.into_iter().flat_map(|it| &it.writes) {
                self.cells.entry(*cell).or_insert_with(|| [old.clone(), old.clone()])[side] =
                    new.clone();
                written.entry(*cell).or_default().push(change);
            }
        }
        for (cell @ (component, key), changes) in written {
            let (info, cells) = (&world.schema.components[component], &self.cells[&cell]);
            let differing =
                |it: &[Cell; 2]| world.columns[component].differing(it.each_ref(), &world.schema);
            let places = differing(cells);
            if places.is_empty() || !self.exists_in_both((info.kind, key)) {
                continue;
            } else if info.type_id == TypeId::of::<SharedSight>() {
                self.sharer = Some(carrier.clone());
                continue;
            }
            // A field that differed already, and that this run left alone, is not attributed to it.
            let changed = Vec::from_iter(changes.into_iter().flat_map(differing));
            for place in places {
                let field = AuditedField::Value(component, place);
                let is_changed = changed.contains(&place) || changed.contains(&Place::Presence);
                if is_changed && self.varied.get(&key) != Some(&field) {
                    found.push((field, Some((info.kind, key)), Evidence::Cells(cells.clone())));
                }
            }
        }
        found
    }

    fn levels(&self, entity: (usize, Key)) -> [Level; 2] {
        let floor = self.world().schema.kinds[entity.0].floor;
        self.outcomes.map(|it| it.sightings.get(&entity).map_or(floor, |it| it.level))
    }

    /// Whether the two values that a cell ends with look different to the faction at `place`.
    fn shows(&self, cell @ (component, key): (usize, Key), place: Place) -> bool {
        let (world, view) = (self.world(), self.sim.view(self.faction));
        let [control, trial] = self.levels((world.schema.components[component].kind, key));
        let lens =
            Lens { faction: self.faction, level: control.max(trial), key: &key, observer: &view };
        world.columns[component].shows(self.cells[&cell].each_ref(), place, &lens, &world.schema)
    }

    fn is_shown(&self, flow: &Flow) -> bool {
        match (flow.field, flow.entity) {
            (AuditedField::Value(component, place), Some(entity)) => {
                self.exists_in_both(entity) && self.shows((component, entity.1), place)
            }
            (AuditedField::Existence(_), Some(entity)) => {
                self.exists_in_one_only(entity) && self.levels(entity) != [Level::UNKNOWN; 2]
            }
            (field, _) => matches!(field, AuditedField::Knowledge(_)),
        }
    }

    /// Whether the higher of an entity's two levels shows that the entity itself differs. An army
    /// that is in sight in only one run, since it is elsewhere in the other, is no leak through sight.
    fn looks_different(&self, (kind, key): (usize, Key)) -> bool {
        let world = self.world();
        world.schema.kinds[kind].shown.iter().any(|&component| {
            let cells = self.cells.get(&(component, key)).map(|it| it.each_ref());
            let places = cells.map(|it| world.columns[component].differing(it, &world.schema));
            places.into_iter().flatten().any(|place| self.shows((component, key), place))
        })
    }

    fn compare_sight(&self, order: usize) -> Vec<Flow> {
        let known =
            BTreeSet::from_iter(self.outcomes.iter().flat_map(|it| it.sightings.keys().copied()));
        let flow = |entity: (usize, Key)| {
            let levels = self.levels(entity);
            if levels[0] == levels[1]
                || self.exists_in_one_only(entity)
                || self.looks_different(entity)
            {
                return None;
            }
            let grants =
                self.outcomes.map(|it| it.sightings.get(&entity).map_or(&[][..], |it| &it.grants));
            let higher = usize::from(levels[1] > levels[0]);
            let system = grants[higher].iter().position(|&it| it == levels[higher]);
            let by_rule = || self.revealers.get(&entity).or(self.sharer.as_ref()).cloned();
            Some(Flow {
                carrier: system
                    .map(Carrier::Sight)
                    .or_else(by_rule)
                    .unwrap_or(Carrier::SHARED_SIGHT),
                field: AuditedField::Knowledge(entity.0),
                entity: Some(entity),
                is_shown: true,
                evidence: Evidence::Levels(levels),
                order,
                trial_run: None,
            })
        };
        known.into_iter().filter_map(flow).collect()
    }
}
