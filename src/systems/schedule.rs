//! Ordering systems into stages, and running them.

use std::any::TypeId;
use std::time::Duration;

use web_time::Instant;

use smallvec::SmallVec;

use super::deferred::WriteQueue;
use super::function::Context;
use super::written::WrittenRows;
use super::{Need, Rate, System, World};
use crate::ecs::{BuildError, Carrier, Global, Id, Schema, SharedSort, Work, Workers};

/// For less work than this, waking other threads costs more than it saves.
const PARALLEL_TIME: Duration = Duration::from_micros(150);
/// Until a system has been timed, so many rows count as that much work. In a debug build they always
/// do, so that tests run on several threads however quick their systems are.
const PARALLEL_ROWS: usize = 4096;
/// After a row system has changed most of its rows, so many runs compare them all without noting which.
const RUNS_OF_MOST_WRITES: u8 = 127;
/// How many times handlers may answer events with further events in one step.
const EVENT_ROUNDS: usize = 64;

/// When a system runs.
#[derive(Clone, Copy)]
pub(crate) enum Trigger {
    Every(Rate),
    Bucketed(Rate),
    On(TypeId),
}

struct Scheduled {
    /// How many systems were added before it.
    index: usize,
    system: System,
    trigger: Trigger,
    buckets: u32,
    written_columns: Vec<usize>,
    /// The kinds whose size is a measure of its work.
    kinds: Vec<usize>,
    writes: WriteQueue,
    written: WrittenRows,
    /// For how many more runs it is expected to change most of its rows. That changes no result.
    runs_of_most_writes: u8,
    /// The rows that it will visit, if it is due.
    due: Option<usize>,
    /// How long its last run would have taken on one thread. It decides only where the next one runs.
    work: Option<Duration>,
}

impl Scheduled {
    fn new(
        index: usize,
        trigger: Trigger,
        system: System,
        world: &World,
    ) -> Result<Self, BuildError> {
        check_needs(&system, trigger, world)?;
        let schema = &*world.schema;
        let written_columns = system.access.components(Need::Write, schema);
        let read_columns = system.access.components(Need::Read, schema);
        let mut kinds: Vec<usize> = match system.rows_of {
            Some(kind) => schema.kind_index(kind).into_iter().collect(),
            None => (written_columns.iter().chain(&read_columns))
                .map(|&column| schema.components[column].kind)
                .collect(),
        };
        kinds.sort_unstable();
        kinds.dedup();
        let buckets = buckets(&system, trigger, schema)?;
        let writes = WriteQueue::default();
        Ok(Self {
            index,
            system,
            trigger,
            buckets,
            written_columns,
            kinds,
            writes,
            written: WrittenRows::default(),
            runs_of_most_writes: 0,
            due: None,
            work: None,
        })
    }

    fn is_large(&self) -> bool {
        let Some(rows) = self.due else { return false };
        let goes_by_rows = self.work.is_none() || cfg!(debug_assertions);
        goes_by_rows && rows >= PARALLEL_ROWS || self.work >= Some(PARALLEL_TIME)
    }

    fn run(&mut self, world: &World, workers: &Workers, is_timed: bool) {
        let Some(rows) = self.due else { return };
        let _lap = world.stopwatch.lap(Work::System, &self.system.name);
        let (writes, buckets, start) = (&self.writes, self.buckets, is_timed.then(Instant::now));
        let context = Context {
            world,
            writes,
            written: &self.written,
            writes_most: self.runs_of_most_writes > 0,
            buckets,
            workers,
            rows: rows * buckets as usize,
            busy: 0.into(),
        };
        (self.system.run)(&context);
        // The time for which one thread waits for another is no measure of the work.
        let shared = Duration::from_nanos(context.busy.into_inner());
        self.work = start.map(|it| if workers.threads() > 1 { shared } else { it.elapsed() });
    }

    fn touch_written_rows(&mut self, world: &mut World) {
        let Some(rows) = self.due else { return };
        let wrote_most = self.written.touch(&self.written_columns, world) > rows / 2;
        let runs_left = self.runs_of_most_writes.saturating_sub(1);
        self.runs_of_most_writes = if wrote_most { RUNS_OF_MOST_WRITES } else { runs_left };
    }
}

fn buckets(system: &System, trigger: Trigger, schema: &Schema) -> Result<u32, BuildError> {
    let invalid = |problem| Err(BuildError::Invalid(format!("`{}` {problem}", system.name)));
    match trigger {
        Trigger::On(_) | Trigger::Every(Rate::Monthly) => Ok(1),
        Trigger::Bucketed(_) if system.rows_of.is_none() => {
            invalid("is bucketed, so it must be a row system")
        }
        Trigger::Bucketed(Rate::Monthly) => {
            invalid("is bucketed, and months differ in length; use `Rate::Days(30)`")
        }
        Trigger::Every(rate) | Trigger::Bucketed(rate) => match rate.period(&schema.calendar) {
            None => invalid("has a period of zero"),
            Some(ticks) => Ok(if matches!(trigger, Trigger::Bucketed(_)) { ticks } else { 1 }),
        },
    }
}

fn check_needs(system: &System, trigger: Trigger, world: &World) -> Result<(), BuildError> {
    if let Some(data) = system.access.self_conflict() {
        return Err(BuildError::Conflict { system: system.name.clone(), data });
    }
    let schema = &*world.schema;
    let is_resource = |id| {
        let global = world.entity_table::<Global>().find(Id::from(Global::ID).0);
        let row = global.and_then(|(_, entity)| world.hecs.entity(entity).ok());
        row.is_some_and(|row| row.component_types().any(|held| held == id))
    };
    for &(need, id, name) in &system.access.needs {
        let (is_met, sort) = match need {
            Need::Read | Need::Write => (schema.component_index(id).is_some(), "component"),
            Need::Modifiers => (schema.content.contains_key(&id), "modifier array"),
            Need::Resource => (is_resource(id), "resource"),
            Need::Content => (schema.content.contains_key(&id), "content"),
            Need::Relation => {
                (schema.relations.iter().any(|relation| relation.type_id == id), "relation")
            }
            Need::Kind => (schema.kind_index(id).is_some(), "kind"),
            Need::Event if matches!(trigger, Trigger::On(event) if event == id) => continue,
            Need::Event => {
                let problem = format!("`{}` reads `{name}`, so add it with `on`", system.name);
                return Err(BuildError::Invalid(problem));
            }
        };
        if !is_met {
            return Err(BuildError::unregistered(&system.name, sort, name));
        }
    }
    Ok(())
}

/// For each system, those that it is ordered after.
fn predecessors(systems: &[Scheduled]) -> Result<Vec<Vec<usize>>, BuildError> {
    let mut predecessors = vec![Vec::new(); systems.len()];
    for (index, Scheduled { system, .. }) in systems.iter().enumerate() {
        let find = |name: &String| {
            let mut named = (0..systems.len()).filter(|&other| systems[other].system.name == *name);
            match (named.next(), named.next()) {
                (Some(other), None) => Ok(other),
                (None, _) => Err(BuildError::unregistered(&system.name, "system", name)),
                _ => Err(BuildError::Duplicate { sort: "system", name: name.clone() }),
            }
        };
        for name in &system.after {
            predecessors[index].push(find(name)?);
        }
        for name in &system.before {
            predecessors[find(name)?].push(index);
        }
    }
    Ok(predecessors)
}

/// Systems in stages. Those of one stage do not conflict, and run side by side.
pub(crate) struct Schedule {
    stages: Vec<Vec<Scheduled>>,
}

impl Schedule {
    pub fn new(systems: Vec<(Trigger, System)>, world: &World) -> Result<Self, BuildError> {
        let systems = (systems.into_iter().enumerate())
            .map(|(index, (when, system))| Scheduled::new(index, when, system, world));
        let systems: Vec<Scheduled> = systems.collect::<Result<_, _>>()?;
        let predecessors = predecessors(&systems)?;
        let mut stage_of: Vec<Option<usize>> = vec![None; systems.len()];
        let everyone = || 0..systems.len();
        while let Some(next) = everyone().find(|&index| {
            stage_of[index].is_none() && predecessors[index].iter().all(|&p| stage_of[p].is_some())
        }) {
            let access = &systems[next].system.access;
            let waits_for = everyone().filter(|other| {
                predecessors[next].contains(other)
                    || access.conflicts_with(&systems[*other].system.access)
            });
            let last = waits_for.filter_map(|other| stage_of[other]).max();
            stage_of[next] = Some(last.map_or(0, |stage| stage + 1));
        }
        let (mut stages, mut stuck) = (Vec::<Vec<Scheduled>>::new(), Vec::new());
        for (scheduled, stage) in systems.into_iter().zip(stage_of) {
            let Some(stage) = stage else {
                stuck.push(scheduled.system.name);
                continue;
            };
            stages.resize_with(stages.len().max(stage + 1), Vec::new);
            stages[stage].push(scheduled);
        }
        if stuck.is_empty() { Ok(Self { stages }) } else { Err(BuildError::Cycle(stuck)) }
    }

    pub fn fork(&self) -> Self {
        let fork = |it: &Scheduled| Scheduled {
            system: it.system.clone(),
            written_columns: it.written_columns.clone(),
            kinds: it.kinds.clone(),
            writes: WriteQueue::default(),
            written: WrittenRows::default(),
            ..*it
        };
        Self { stages: self.stages.iter().map(|stage| stage.iter().map(fork).collect()).collect() }
    }

    /// The systems' names, in the order in which they were added.
    pub fn names(&self) -> Vec<&str> {
        let mut all = Vec::from_iter(self.stages.iter().flatten());
        all.shared_sort_by_key(|it| it.index);
        all.into_iter().map(|it| &*it.system.name).collect()
    }

    /// Runs the systems that are due on the world's present tick.
    pub fn run_tick(&mut self, world: &mut World, workers: &Workers) {
        self.run(world, workers, |trigger, world| match trigger {
            Trigger::Every(rate) => rate.is_due(world.now()),
            Trigger::Bucketed(_) => true,
            Trigger::On(_) => false,
        });
    }

    /// Runs handlers until no event is left waiting.
    pub fn handle_events(&mut self, world: &mut World, workers: &Workers) {
        for round in 0.. {
            let Some(event) = world.bus.begin_round() else { return };
            if round == EVENT_ROUNDS {
                tracing::error!("a chain of {EVENT_ROUNDS} events was cut short at `{event}`");
                return;
            }
            self.run(world, workers, |trigger, world| {
                matches!(trigger, Trigger::On(event) if world.bus.round_has(event))
            });
        }
    }

    fn run(&mut self, world: &mut World, workers: &Workers, is_due: fn(Trigger, &World) -> bool) {
        for stage in &mut self.stages {
            for scheduled in stage.iter_mut() {
                scheduled.due = is_due(scheduled.trigger, world).then(|| {
                    let rows =
                        scheduled.kinds.iter().map(|&kind| world.entity_tables[kind].living());
                    rows.sum::<usize>() / scheduled.buckets as usize
                });
            }
            if stage.iter().all(|it| it.due.is_none()) {
                continue;
            }
            run_stage(stage, world, workers);
            for scheduled in stage.iter_mut().filter(|it| it.due.is_some()) {
                // One system at a time, so that a probe sees only the changes of the one that it names.
                scheduled.touch_written_rows(world);
                let Scheduled { index, system, written_columns, .. } = scheduled;
                world.probe(|| format!("the system `{}`", system.name), written_columns);
                world.trace_columns(*index, written_columns);
            }
            for Scheduled { index, system, writes, .. } in
                stage.iter_mut().filter(|it| it.due.is_some())
            {
                let _lap = world.stopwatch.lap(Work::System, &system.name);
                writes.apply(world);
                world.probe(|| format!("the system `{}`", system.name), &[]);
                world.trace(|| (Carrier::System(*index), 0));
            }
        }
    }
}

/// Runs one stage. Each large row system is split among all threads, one system at a time. The others run
/// side by side if at least two are large.
fn run_stage(stage: &mut [Scheduled], world: &World, workers: &Workers) {
    let is_timed = workers.threads() > 1;
    let is_split = |it: &Scheduled| is_timed && it.is_large() && it.system.rows_of.is_some();
    let large = stage.iter().filter(|it| it.is_large() && !is_split(it)).count();
    let (split, whole): (SmallVec<[_; 32]>, SmallVec<[_; 32]>) =
        stage.iter_mut().filter(|it| it.due.is_some()).partition(|it| is_split(it));
    split.into_iter().for_each(|system| system.run(world, workers, is_timed));
    workers
        .if_large(large > 1)
        .for_each(whole.into_iter(), |it| it.run(world, &Workers::One, is_timed));
}
