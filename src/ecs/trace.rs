//! Recording which rule wrote what during a tick, for the leak check.

use std::collections::HashMap;
use std::sync::Arc;

use super::Marks;
use super::{
    Cell, Disclosure, Entities, Erased, Faction, FastMap, Key, Level, Place, SharedSort, Slot,
    SlotSet,
};
use crate::num::Tick;

/// A rule that can carry information from one field to another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Carrier {
    /// A system or handler, by the order in which they were added.
    System(usize),
    Command(&'static str),
    /// A script's sort and name, such as `event comet.1`.
    Script(Arc<str>),
    /// A sight system, by the order in which they were added.
    Sight(usize),
    /// Fogline's own work.
    Engine(&'static str),
}

impl Carrier {
    /// Ending effects and flags whose time has come.
    pub const EXPIRY: Self = Self::Engine("expiry");
    /// What the script layer writes outside any one script.
    pub const SCRIPTS: Self = Self::Engine("scripts");
    /// Passing one faction's sight on to another.
    pub const SHARED_SIGHT: Self = Self::Engine("shared_sight");
}

/// One run of a carrier, named so that it can be found in another run of the same tick.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct RunId {
    pub carrier: Carrier,
    /// A command's issuer or a script's root.
    pub subject: u64,
    /// How many runs of the tick had this carrier and subject before it.
    pub repeat: u32,
}

/// A timer that was set. Two are equal if their events pack to the same bits.
#[derive(Clone)]
pub(crate) struct Timer {
    /// The index of the event's type.
    pub event: usize,
    pub when: Tick,
    pub bits: Vec<u8>,
    pub value: Erased,
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        (self.event, self.when, &self.bits) == (other.event, other.when, &other.bits)
    }
}

/// A change that is not to a component. Each `usize` is a kind.
#[derive(Clone, PartialEq)]
pub(crate) enum SideEffect {
    Spawn(usize, Key),
    Despawn(usize, Key),
    /// The traced faction was given a level outright.
    Reveal(usize, Key, Level),
    /// The traced faction was given another's map up to a level, or lost its own.
    Map(usize, Option<(Faction, Level)>),
    Timer(Timer),
}

/// What one run of a carrier did.
pub(crate) struct TracedRun {
    pub id: RunId,
    /// By component and entity, the old value and the new.
    pub writes: Vec<((usize, Key), [Cell; 2])>,
    pub side_effects: Vec<SideEffect>,
}

/// A value that replaces whatever a run wrote, so that later runs do not see that it differed.
pub(crate) struct Override {
    /// The run after which the value is applied; `None` for the first run of the tick.
    pub after: Option<RunId>,
    pub cell: (usize, Key),
    pub place: Place,
    pub value: Cell,
}

pub(crate) struct Tracer {
    faction: Faction,
    overrides: Vec<Override>,
    /// The last value of each cell that has been written.
    latest: FastMap<(usize, Key), Cell>,
    /// By component, the rows that were written since the last run and are no longer marked as touched.
    refreshed: Vec<SlotSet>,
    repeats: HashMap<(Carrier, u64), u32>,
    /// The side effects of the current run.
    side_effects: Vec<SideEffect>,
    /// How many of the world's waiting disclosures earlier runs asked for.
    disclosures_seen: usize,
    runs: Vec<TracedRun>,
}

impl Tracer {
    #[cold]
    pub fn note(&mut self, side_effect: SideEffect) {
        self.side_effects.push(side_effect);
    }

    #[cold]
    pub fn note_reveal(&mut self, (kind, key): (usize, Key), to: Faction, level: Level) {
        self.side_effects
            .extend((to == self.faction).then_some(SideEffect::Reveal(kind, key, level)));
    }

    /// Keeps the marks that a refresh of the shadows is about to clear.
    #[cold]
    pub fn note_touched(&mut self, marks: &Marks) {
        self.refreshed
            .iter_mut()
            .zip(marks.iter())
            .for_each(|(rows, it)| rows.insert_all(&it.touched));
    }

    /// Notes a row that was written together with its shadow.
    #[cold]
    pub fn note_row(&mut self, component: usize, slot: Slot) {
        self.refreshed[component].insert(slot);
    }

    fn note_maps(&mut self, waiting: &[Disclosure]) {
        let first = std::mem::replace(&mut self.disclosures_seen, waiting.len());
        self.side_effects.extend(waiting.iter().skip(first).filter_map(|it| match *it {
            Disclosure::Map { kind, from, to, up_to } if to == self.faction => {
                Some(SideEffect::Map(kind, Some((from, up_to))))
            }
            Disclosure::LossOfMap { kind, faction } if faction == self.faction => {
                Some(SideEffect::Map(kind, None))
            }
            _ => None,
        }));
    }
}

impl Entities {
    /// Starts tracing for one faction. The world must be settled.
    pub(crate) fn start_trace(&mut self, faction: Faction, overrides: Vec<Override>) {
        let (latest, repeats, side_effects, runs) = Default::default();
        let (refreshed, disclosures_seen) =
            (self.marks.iter().map(|_| SlotSet::default()).collect(), 0);
        let tracer = Tracer {
            faction,
            overrides,
            latest,
            refreshed,
            repeats,
            side_effects,
            disclosures_seen,
            runs,
        };
        self.tracer = Some(Box::new(tracer));
    }

    pub(crate) fn finish_trace(&mut self) -> Vec<TracedRun> {
        self.tracer.take().map(|it| it.runs).unwrap_or_default()
    }

    /// If a trace is on, attributes every row that was written alone since the last call to a carrier
    /// and a subject.
    #[inline]
    pub(crate) fn trace(&mut self, run: impl FnOnce() -> (Carrier, u64)) {
        if self.tracer.is_some() {
            self.end_run(Some(run()), None);
        }
    }

    /// If a trace is on, attributes every change in these columns to a system.
    #[inline]
    pub(crate) fn trace_columns(&mut self, system: usize, columns: &[usize]) {
        if self.tracer.is_some() {
            self.end_run(Some((Carrier::System(system), 0)), Some(columns));
        }
    }

    /// Leaves the latest changes out of the trace, because they were worked out from views alone.
    #[inline]
    pub(crate) fn skip_in_trace(&mut self) {
        if self.tracer.is_some() {
            self.end_run(None, None);
        }
    }

    /// Only the `testing` feature starts a trace.
    #[cfg(not(feature = "testing"))]
    fn end_run(&mut self, _: Option<(Carrier, u64)>, _: Option<&[usize]>) {}
}

#[cfg(feature = "testing")]
impl Entities {
    #[cold]
    fn end_run(&mut self, run: Option<(Carrier, u64)>, columns: Option<&[usize]>) {
        let Some(mut tracer) = self.tracer.take() else { return };
        let id = run.map(|(carrier, subject)| {
            let count = tracer.repeats.entry((carrier.clone(), subject)).or_default();
            RunId { carrier, subject, repeat: std::mem::replace(count, *count + 1) }
        });
        let is_due = |it: &mut Override| id.is_some() && (it.after.is_none() || it.after == id);
        for Override { cell, place, value, .. } in tracer.overrides.extract_if(.., is_due) {
            self.copy_place(cell, place, &value);
        }
        let writes = self.new_writes(&mut tracer, columns);
        tracer.note_maps(&self.disclosures);
        let side_effects = std::mem::take(&mut tracer.side_effects);
        // The engine's runs are many, and would only make two traces harder to align.
        let is_idle = writes.is_empty() && side_effects.is_empty();
        if let Some(id) = id.filter(|it| !(is_idle && matches!(it.carrier, Carrier::Engine(_)))) {
            tracer.runs.push(TracedRun { id, writes, side_effects });
        }
        self.tracer = Some(tracer);
    }

    fn new_writes(
        &self,
        Tracer { latest, refreshed, .. }: &mut Tracer,
        columns: Option<&[usize]>,
    ) -> Vec<((usize, Key), [Cell; 2])> {
        let (mut writes, mut slots) = (Vec::new(), SlotSet::default());
        for (info, marks) in self.schema.components.iter().zip(self.marks.iter()) {
            let slot_entries = &self.entity_tables[info.kind].slot_entries;
            slots.clear();
            match columns {
                Some(columns) if columns.contains(&info.index) => {
                    slots.extend(0..slot_entries.len())
                }
                // Another system of the same stage may have written this one.
                Some(_) => continue,
                None => [&marks.touched, &refreshed[info.index]]
                    .iter()
                    .for_each(|it| slots.insert_all(it)),
            }
            refreshed[info.index].clear();
            for slot in slots.iter() {
                let (cell, row) =
                    ((info.index, slot_entries[slot].key), (&self.hecs, slot_entries[slot].entity));
                // A free slot keeps the key of an entity that may since have come back in another.
                if row.1.is_none() && self.entity_tables[info.kind].slot(cell.1) != Some(slot) {
                    continue;
                }
                let shadow = (slot, marks.fresh.contains(slot));
                let change = self.columns[info.index].live_change(row, shadow, latest.get(&cell));
                if let Some(change) = change {
                    latest.insert(cell, change[1].clone());
                    writes.push((cell, change));
                }
            }
        }
        writes.shared_sort_by_key(|&(cell, _)| cell);
        writes
    }

    /// Makes one place of a component as it is in `source`, if the entity exists.
    pub(crate) fn copy_place(
        &mut self,
        (component, key): (usize, Key),
        place: Place,
        source: &Cell,
    ) {
        let entity_table = &self.entity_tables[self.schema.components[component].kind];
        if let Some((slot, entity)) = entity_table.find(key) {
            let row = (&mut self.hecs, entity);
            self.columns[component].copy_place(row, source, place, &self.schema);
            self.marks.touch(component, slot);
        }
    }
}
