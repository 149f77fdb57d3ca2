//! The index of sight by radius: for each cell, the targets that are in it and how eyes cover it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Eye, Space, Target};
use crate::ecs::{Faction, FastMap, Key, Level, Slot};
use crate::num::scramble;
use crate::visibility::Sight;

/// A target or an eye, by its rule and its entity's slot.
type Entry = (u32, u32);

/// How an eye covers a cell.
#[derive(Clone, Copy, PartialEq)]
struct Cover {
    faction: Faction,
    level: Level,
    detection: u32,
    /// The eye, unless cells are exact. Then its place does not matter, and a whole stack of units makes one cover.
    eye: Entry,
}

impl Cover {
    fn of<S: Space>(entry: Entry, (faction, eye): (Faction, Eye<S::Place>)) -> Self {
        let Eye { level, detection, .. } = eye;
        Self { faction, level, detection, eye: if S::HAS_EXACT_CELLS { (0, 0) } else { entry } }
    }

    /// In an exact cell, whether this shows all that the other does.
    fn includes(&self, other: &Self) -> bool {
        self.faction == other.faction
            && self.level >= other.level
            && self.detection >= other.detection
    }
}

#[derive(Clone, Default)]
struct Cell {
    targets: SmallVec<[Entry; 2]>,
    /// Each with the number of eyes that make it.
    covers: SmallVec<[(Cover, u32); 2]>,
}

impl Cell {
    /// Returns whether no other eye makes this cover.
    fn add(&mut self, cover: Cover) -> bool {
        let is_new = self.covers.iter_mut().find(|it| it.0 == cover).map(|it| it.1 += 1).is_none();
        if is_new {
            self.covers.push((cover, 1));
        }
        is_new
    }

    /// Returns whether no other eye makes this cover.
    fn remove(&mut self, cover: Cover) -> bool {
        let place = self.covers.iter().position(|it| it.0 == cover).expect("it was added");
        self.covers[place].1 -= 1;
        let is_gone = self.covers[place].1 == 0;
        if is_gone {
            self.covers.swap_remove(place);
        }
        is_gone
    }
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
        if held.targets.is_empty() && held.covers.is_empty() {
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
        let [old, new] = [old, new].map(|it| Some(Cover::of::<S>(entry, it?)));
        let [before, after] = &self.buffers;
        // A cell that the eye covers before and after, and in the same way, needs no work.
        let is_kept = |cell: &u64, others: &[u64]| {
            S::HAS_EXACT_CELLS && old == new && others.binary_search(cell).is_ok()
        };
        for (&cell, cover) in after.iter().filter(|it| !is_kept(it, before)).zip(new.iter().cycle())
        {
            Self::edit_cell(&mut self.cells, cell, |it| {
                if it.add(*cover) || !S::HAS_EXACT_CELLS {
                    self.stale.extend(&it.targets);
                }
            });
        }
        for (&cell, cover) in before.iter().filter(|it| !is_kept(it, after)).zip(old.iter().cycle())
        {
            Self::edit_cell(&mut self.cells, cell, |it| {
                if it.remove(*cover) {
                    self.stale.extend(&it.targets);
                }
            });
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
        let entry = (rule as u32, slot as u32);
        let Some(&(faction, eye)) = self.eyes.get(entry) else { return };
        let (eye, cover) = (Eye { place, ..eye }, Cover::of::<S>(entry, (faction, eye)));
        self.buffers[0].clear();
        let is_by_cell = self.space.cells_within(place, eye.radius, &mut self.buffers[0]);
        let look_at = |entry: Entry| {
            if let Some(Placed { entity, target }) = self.targets.get(entry)
                && self.sees(&eye, target, is_by_cell)
            {
                sight.glimpse_slot(entity.0, entry.1 as Slot, faction, eye.level);
            }
        };
        if !is_by_cell {
            return self.targets.entries().for_each(look_at);
        }
        // What the faction sees already leaves it no memory.
        let is_seen =
            |it: &Cell| S::HAS_EXACT_CELLS && it.covers.iter().any(|it| it.0.includes(&cover));
        let cells = self.buffers[0].iter().filter_map(|&it| self.cells.get(&scramble(it)));
        cells.filter(|it| !is_seen(it)).flat_map(|it| &it.targets).copied().for_each(look_at);
    }

    /// Grants afresh whatever the changes since the last call may have touched.
    pub fn grant(&mut self, sight: &mut Sight<'_>) {
        self.former_targets.drain(..).for_each(|(kind, key)| _ = sight.of_key(kind, key));
        if std::mem::take(&mut self.are_all_stale) {
            self.stale.extend(self.targets.entries());
        }
        self.stale.sort_unstable();
        self.stale.dedup();
        for &entry in &self.stale {
            let Some(Placed { entity, target }) = self.targets.get(entry) else { continue };
            let mut grants = sight.of_slot(entity.0, Some(entry.1 as Slot));
            let seeing =
                |eye: Entry| self.eyes.get(eye).filter(|it| self.sees(&it.1, target, false));
            for (cover, _) in &self.cells[&scramble(self.space.cell(target.place))].covers {
                if target.stealth <= cover.detection
                    && (S::HAS_EXACT_CELLS || seeing(cover.eye).is_some())
                {
                    grants.grant(cover.level, cover.faction);
                }
            }
            for (faction, eye) in self.wide_eyes.iter().copied().filter_map(seeing) {
                grants.grant(eye.level, *faction);
            }
        }
        self.stale.clear();
    }
}
