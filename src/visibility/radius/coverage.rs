//! The index of sight by radius: for each cell, the targets that are in it and the eyes that cover it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Eye, Space, Target};
use crate::ecs::{Faction, FastMap, Key, Slot};
use crate::num::scramble;
use crate::visibility::Sight;

/// A target or an eye, by its rule and its entity's slot.
type Entry = (u32, u32);

#[derive(Clone, Default)]
struct Cell {
    targets: SmallVec<[Entry; 2]>,
    eyes: SmallVec<[Entry; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
struct Placed<P> {
    /// Its kind and key.
    entity: (usize, Key),
    target: Target<P>,
}

/// Values by rule and slot.
#[derive(Clone)]
struct Table<T>(Vec<Vec<Option<T>>>);

impl<T: Copy> Table<T> {
    fn get(&self, (rule, slot): Entry) -> Option<&T> {
        self.0.get(rule as usize)?.get(slot as usize)?.as_ref()
    }

    fn replace(&mut self, (rule, slot): (usize, Slot), value: Option<T>) -> Option<T> {
        self.0.resize(self.0.len().max(rule + 1), Vec::new());
        let row = &mut self.0[rule];
        row.resize(row.len().max(slot + 1), None);
        std::mem::replace(&mut row[slot], value)
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        let of_rule =
            |(rule, row): (u32, &Vec<_>)| (0..row.len() as u32).map(move |slot| (rule, slot));
        (0..).zip(&self.0).flat_map(of_rule).filter(|&it| self.get(it).is_some())
    }
}

pub(super) struct Coverage<S: Space> {
    space: Arc<S>,
    /// By the scrambled number of the cell, since a table picks a bucket by the low bits. An empty cell is removed.
    cells: FastMap<u64, Cell>,
    targets: Table<Placed<S::Place>>,
    eyes: Table<(Faction, Eye<S::Place>)>,
    /// The eyes that cover too many cells to list.
    wide_eyes: Vec<Entry>,
    /// The targets whose grants may have changed, and the entities that are no longer targets.
    stale: Vec<Entry>,
    former_targets: Vec<(usize, Key)>,
    are_all_stale: bool,
    /// The cells of one eye, before and after a change.
    buffers: [Vec<u64>; 2],
}

impl<S: Space> Clone for Coverage<S> {
    fn clone(&self) -> Self {
        Self {
            cells: self.cells.clone(),
            targets: self.targets.clone(),
            eyes: self.eyes.clone(),
            wide_eyes: self.wide_eyes.clone(),
            ..Self::new(self.space.clone())
        }
    }
}

impl<S: Space> Coverage<S> {
    pub fn new(space: Arc<S>) -> Self {
        let (cells, wide_eyes, stale, former_targets, buffers) = Default::default();
        let (targets, eyes) = (Table(Vec::new()), Table(Vec::new()));
        Self {
            space,
            cells,
            targets,
            eyes,
            wide_eyes,
            stale,
            former_targets,
            are_all_stale: false,
            buffers,
        }
    }

    fn edit_cell(cells: &mut FastMap<u64, Cell>, cell: u64, edit: impl FnOnce(&mut Cell)) {
        let held = cells.entry(scramble(cell)).or_default();
        edit(held);
        if held.targets.is_empty() && held.eyes.is_empty() {
            cells.remove(&scramble(cell));
        }
    }

    pub fn set_target(
        &mut self,
        at: (usize, Slot),
        entity: (usize, Key),
        target: Option<Target<S::Place>>,
    ) {
        let (entry, new) =
            ((at.0 as u32, at.1 as u32), target.map(|target| Placed { entity, target }));
        let old = self.targets.replace(at, new);
        if let Some(old) = old.filter(|_| old != new) {
            let cell = self.space.cell(old.target.place);
            Self::edit_cell(&mut self.cells, cell, |it| it.targets.retain(|it| *it != entry));
            self.former_targets.extend(new.is_none().then_some(old.entity));
        }
        if let Some(new) = new.filter(|_| old != new) {
            Self::edit_cell(&mut self.cells, self.space.cell(new.target.place), |it| {
                it.targets.push(entry)
            });
            self.stale.push(entry);
        }
    }

    pub fn set_eye(&mut self, at: (usize, Slot), new: Option<(Faction, Eye<S::Place>)>) {
        let (entry, old) = ((at.0 as u32, at.1 as u32), self.eyes.replace(at, new));
        if old == new {
            return;
        }
        self.wide_eyes.retain(|it| *it != entry);
        for ((eye, cells), is_new) in [old, new].iter().zip(&mut self.buffers).zip([false, true]) {
            cells.clear();
            if eye.is_some_and(|(_, it)| !self.space.cells_within(it.place, it.radius, cells)) {
                cells.clear();
                self.are_all_stale = true;
                self.wide_eyes.extend(is_new.then_some(entry));
            }
            cells.sort_unstable();
        }
        // A cell that the eye covers before and after, and in the same way, needs no work.
        let sense = |it: Option<(Faction, Eye<_>)>| {
            it.map(|(faction, it)| (faction, it.level, it.detection))
        };
        let sees_alike = S::HAS_EXACT_CELLS && sense(old) == sense(new);
        let [before, after] = &self.buffers;
        for &cell in before.iter().filter(|it| after.binary_search(it).is_err()) {
            Self::edit_cell(&mut self.cells, cell, |it| {
                it.eyes.retain(|it| *it != entry);
                self.stale.extend(&it.targets);
            });
        }
        for (&cell, is_kept) in after.iter().map(|it| (it, before.binary_search(it).is_ok())) {
            if !(is_kept && sees_alike) {
                Self::edit_cell(&mut self.cells, cell, |it| {
                    it.eyes.extend((!is_kept).then_some(entry));
                    self.stale.extend(&it.targets);
                });
            }
        }
    }

    fn sees(&self, eye: &Eye<S::Place>, target: &Target<S::Place>, is_by_cell: bool) -> bool {
        target.stealth <= eye.detection
            && (is_by_cell && S::HAS_EXACT_CELLS
                || self.space.is_within(eye.place, eye.radius, target.place))
    }

    /// Leaves an eye's faction memories of what it would see from a place.
    pub fn look_from(
        &mut self,
        (rule, slot): (usize, Slot),
        place: S::Place,
        sight: &mut Sight<'_>,
    ) {
        let Some(&(faction, eye)) = self.eyes.get((rule as u32, slot as u32)) else { return };
        self.buffers[0].clear();
        let is_by_cell = self.space.cells_within(place, eye.radius, &mut self.buffers[0]);
        let cells = self.buffers[0].iter().filter_map(|&it| self.cells.get(&scramble(it)));
        let near = cells.flat_map(|it| &it.targets).copied().take_while(|_| is_by_cell);
        let all = (!is_by_cell).then(|| self.targets.entries()).into_iter().flatten();
        for placed in near.chain(all).filter_map(|it| self.targets.get(it)) {
            if self.sees(&Eye { place, ..eye }, &placed.target, is_by_cell) {
                sight.glimpse_key(placed.entity, faction, eye.level);
            }
        }
    }

    /// Grants afresh whatever the changes since the last call may have touched.
    pub fn grant(&mut self, sight: &mut Sight<'_>) {
        self.former_targets.drain(..).for_each(|(kind, key)| _ = sight.of_key(kind, key));
        if std::mem::take(&mut self.are_all_stale) {
            self.stale.extend(self.targets.entries());
        }
        self.stale.sort_unstable();
        self.stale.dedup();
        for Placed { entity, target } in self.stale.iter().filter_map(|&it| self.targets.get(it)) {
            let mut grants = sight.of_key(entity.0, entity.1);
            let near = self.cells[&scramble(self.space.cell(target.place))]
                .eyes
                .iter()
                .map(|&it| (it, true));
            for (eye, is_by_cell) in near.chain(self.wide_eyes.iter().map(|&it| (it, false))) {
                if let Some((faction, eye)) =
                    self.eyes.get(eye).filter(|it| self.sees(&it.1, target, is_by_cell))
                {
                    grants.grant(eye.level, *faction);
                }
            }
        }
        self.stale.clear();
    }
}
