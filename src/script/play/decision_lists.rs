//! Listing the decisions that each faction can take, from its view.

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::{due_subjects, with_scripts};
use crate::ecs::{Entities, Faction, Keyed, Pooled, Work, ones};
use crate::script::evaluate::{Answers, BatchBuffers, BatchEvaluator, KeptAnswers};
use crate::script::state::{Listing, Name, Runtime, Subject};
use crate::script::{Reader, Scripts};
use crate::sim::Views;
use crate::systems::World;
use crate::visibility::{Knowledge, View};

pub(crate) const DAYS_BETWEEN_LISTS: u32 = 7;
/// If lists × decisions is below this, waking other threads costs more than it saves.
const PARALLEL_TESTS: usize = 8_000;

const PREFETCH_DISTANCE: usize = 3;

/// The factions whose lists are made together.
#[derive(Default)]
struct Batch {
    owners: Vec<Subject>,
    /// Each owner's kept answers, on loan from the runtime.
    kept: Vec<KeptAnswers>,
    /// A new list for each owner, and the lanes in which that differs from the old.
    lists: Vec<Keyed<Name, Listing>>,
    changed: u64,
    buffers: BatchBuffers,
}

impl Batch {
    fn list(&mut self, world: &Entities, knowledge: &Knowledge, scripts: &Scripts) {
        let view =
            |it: &Subject| View::on_server(world, knowledge, Faction::new(it.index() as u16));
        let readers: SmallVec<[Reader<'_>; BatchEvaluator::LANES]> =
            self.owners.iter().map(|it| view(it).into()).collect();
        let level = world.schema.top_level();
        self.lists.resize_with(self.lists.len().max(readers.len()), Keyed::default);
        self.lists.iter_mut().for_each(|list| list.clear());

        let is_in_play = |&lane: &usize| readers[lane].is_in_play(self.owners[lane]) != Some(false);
        let in_play: u64 = (0..readers.len()).filter(is_in_play).map(|lane| 1 << lane).sum();
        let mut evaluator =
            BatchEvaluator::new(&readers, &self.owners, &mut self.kept, &mut self.buffers);
        let all = &scripts.definitions.decisions.all;
        for (place, decision) in all.iter().enumerate() {
            // Each decision's code is read only once a tick, so it is prefetched into the processor's cache.
            let coming = all
                .get(place + PREFETCH_DISTANCE)
                .into_iter()
                .flat_map(|it| [&it.potential, &it.allow]);
            coming
                .flatten()
                .for_each(|it| [0, 1, 2].into_iter().for_each(|at| prefetch_index(&it.code, at)));
            let _lap = world.stopwatch.lap(Work::Script, &decision.origin.title);
            evaluator.restart();
            let potential = evaluator.holds(decision.potential.as_ref(), in_play);
            let listed = in_play & !potential.no;
            let allow = evaluator.holds(decision.allow.as_ref(), listed);
            let both = Answers { yes: potential.yes & allow.yes, no: allow.no };
            for lane in ones(listed) {
                let listing = Listing { allowed: Some(both.in_lane(lane)), cooldown: None };
                self.lists[lane].insert(decision.origin.name, listing, level);
            }
        }

        self.changed = 0;
        for (lane, (reader, list)) in readers.iter().zip(&mut self.lists).enumerate() {
            let old = reader.listings(self.owners[lane]);
            for (&name, listing) in old.from(None).filter(|it| reader.cooldown(it.1).is_some()) {
                let allowed = list.get(&name).and_then(|it| it.allowed);
                list.insert(name, Listing { allowed, ..*listing }, level);
            }
            self.changed |= u64::from(!list.iter().eq(old.from(None))) << lane;
        }
    }
}

/// Tells the factions' kept answers of the world's latest changes.
pub(crate) fn outdate_answers(world: &mut Entities) {
    let mut kept = std::mem::take(&mut Runtime::of_mut(world).kept_answers);
    if !kept.is_empty() {
        KeptAnswers::follow_changes(&mut kept, world);
    }
    Runtime::of_mut(world).kept_answers = kept;
}

/// Rebuilds the lists that are out of date, and after a tick also those whose weekly turn it is. The world
/// must be settled.
pub(crate) fn list_decisions(world: &mut World, views: Views<'_>, is_tick: bool) {
    let (knowledge, workers) = (views.knowledge, world.workers.clone());
    with_scripts(world, |world, scripts| {
        let _lap = world.stopwatch.lap(Work::Engine, "listing decisions");
        let scope = scripts.lexicon.scope(scripts.lexicon.faction_kind?)?;
        let mut wanted = std::mem::take(&mut Runtime::of_mut(world).stale_lists);
        let due = due_subjects(world, scope, DAYS_BETWEEN_LISTS).filter(|_| is_tick);
        wanted.extend(due.map(|it| Faction::new(it.index() as u16)));
        if views.will_be_rewritten() {
            // An empty list is made all the same, since the state hash shows whether it was ever filled.
            let list =
                |it: Faction| scope.stores.decisions.in_world(world, it.index() as u32, None);
            wanted = wanted.iter().filter(|&it| list(it).from(None).next().is_none()).collect();
        }

        let count = wanted.iter().count();
        let workers =
            workers.if_large(count * scripts.definitions.decisions.all.len() >= PARALLEL_TESTS);
        let threads = workers.threads().clamp(1, count.max(1));
        let (mut all, needed) = (
            Pooled::<Vec<Batch>>::default(),
            count.div_ceil(BatchEvaluator::LANES).next_multiple_of(threads),
        );
        let length = all.len().max(needed);
        all.resize_with(length, Batch::default);
        let batches = &mut all[..needed];
        // A panic in a keyword may have left another match's answers in a batch.
        for batch in &mut *batches {
            batch.owners.clear();
            batch.kept.clear();
        }
        let factions = world.schema.factions.len();
        let kept = &mut Runtime::of_mut(world).kept_answers;
        kept.resize_with(factions, KeptAnswers::default);
        for (place, faction) in wanted.iter().enumerate() {
            let batch = &mut batches[place * needed / count];
            batch.owners.push(scripts.lexicon.faction_subject(Some(faction)));
            batch.kept.push(std::mem::take(&mut kept[faction.index()]));
        }

        workers.for_each(batches.iter_mut(), |batch| batch.list(world, knowledge, scripts));
        for Batch { owners, kept, lists, changed, .. } in batches {
            for (owner, kept) in owners.iter().zip(kept.drain(..)) {
                Runtime::of_mut(world).kept_answers[owner.index() as usize] = kept;
            }
            for lane in ones(*changed) {
                scope
                    .stores
                    .decisions
                    .edit(world, owners[lane].index(), |held| held.copy_entries(&lists[lane]));
            }
        }
        Some(())
    });
}
