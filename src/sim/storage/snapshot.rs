//! Making a save: at once, or from a copy of the match on another thread.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use super::error::SaveError;
use super::fitting::Fitting;
use super::frames::Frame;
use super::save::{Header, Save, State};
use crate::commands::{CommandLayouts, StoredOrder};
use crate::ecs::{
    BitWriter, Entities, EntityTable, SaveProblem, Settled, StateHasher, StoredWorld,
};
use crate::sim::Sim;
use crate::sim::receipts::Receipts;
use crate::systems::StoredTimers;
use crate::visibility::{Knowledge, KnowledgeSnapshot, RecordedLevels};

/// A match with fewer entities than this is saved in about a millisecond.
const SMALL_MATCH: usize = 1_000;

/// A copy of a match as of one step, which takes a fraction of the time of a [`Save`] to make. Another
/// thread can turn it into one while the match goes on.
///
/// ```
/// let mut sim = fogline::Sim::builder().build()?;
/// let (snapshot, hash) = (sim.snapshot(), sim.hash());
/// let saving = std::thread::spawn(|| snapshot.into_save());
/// sim.run_days(3);
/// assert_eq!(saving.join().unwrap()?.hash(), hash);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshot {
    world: Entities,
    knowledge: KnowledgeSnapshot,
    small_parts: SmallParts,
}

/// The parts of a save that are small enough to be put in their stored form at once.
struct SmallParts {
    header: Header,
    timers: Result<Vec<StoredTimers>, SaveProblem>,
    extensions: BTreeMap<String, ByteBuf>,
    commands: CommandLayouts,
    executed: Vec<u64>,
    waiting: Vec<StoredOrder>,
    receipts: Receipts,
    levels: Option<RecordedLevels>,
    /// The encoded state that the hash covers: the part between the world and knowledge, and the part after.
    hashed: [BitWriter; 2],
}

impl SmallParts {
    fn of(sim: &Sim) -> Self {
        let (schema, mut hashed) = (&*sim.world.schema, <[BitWriter; 2]>::default());
        sim.world.bus.write_state(&mut hashed[0]);
        sim.write_orders_state(&mut hashed[1]);
        Self {
            header: Header::of(sim),
            timers: sim.world.bus.store(schema),
            extensions: sim.ruleset.saved_extensions(),
            commands: CommandLayouts::of(&sim.ruleset.commands),
            executed: sim.issuers().map(|it| sim.commands.executed(it)).collect(),
            waiting: sim.commands.waiting().map(StoredOrder::from).collect(),
            receipts: sim.receipts.clone(),
            levels: (sim.fitting != Fitting::Done)
                .then(|| sim.knowledge.recorded_levels(&sim.world)),
            hashed,
        }
    }

    fn save_with(self, world: &Entities, knowledge: &Knowledge) -> Result<Save, SaveError> {
        let mut out = StateHasher::default();
        Settled::new(world).write_state(out.bits());
        out.bits().append(&self.hashed[0]);
        knowledge.write_state(world, &mut out);
        out.bits().append(&self.hashed[1]);
        let header = Header { hash: out.finish().into(), ..self.header.clone() };
        Ok(Save { header, state: Frame::of(&self.state_with(world, knowledge)?)?, file: None })
    }

    fn state_with(self, world: &Entities, knowledge: &Knowledge) -> Result<State, SaveProblem> {
        let Self { timers, extensions, commands, executed, waiting, receipts, levels, .. } = self;
        let (timers, knowledge, world) =
            (timers?, knowledge.store(world)?, StoredWorld::of(world)?);
        Ok(State {
            world,
            timers,
            knowledge,
            levels,
            extensions,
            scripts: None,
            commands,
            executed,
            waiting,
            receipts,
        })
    }
}

impl Sim {
    /// Saves the match as of its last step, with any commands that are waiting for the next.
    ///
    /// # Errors
    /// If a component cannot be serialized, or the match is over the limit of a save's size.
    pub fn save(&self) -> Result<Save, SaveError> {
        SmallParts::of(self).save_with(&self.world, &self.knowledge)
    }

    pub(super) fn stored_state(&self) -> Result<State, SaveProblem> {
        SmallParts::of(self).state_with(&self.world, &self.knowledge)
    }

    /// Copies what [`save`](Self::save) would hold, and leaves the slow part for later.
    pub fn snapshot(&self) -> Snapshot {
        let (world, (knowledge, small_parts)) = self.workers.if_large(!self.is_small()).join(
            || self.world.settled_copy(),
            || (KnowledgeSnapshot::of(&self.knowledge), SmallParts::of(self)),
        );
        Snapshot { world, knowledge, small_parts }
    }

    /// Whether the match is so small that saving it is not worth another thread.
    pub(crate) fn is_small(&self) -> bool {
        self.world.entity_tables.iter().map(|it| it.living()).sum::<usize>() < SMALL_MATCH
    }
}

impl Snapshot {
    /// Makes the save, by serializing, hashing and compressing the snapshot.
    ///
    /// # Errors
    /// If a component cannot be serialized, or the match is over the limit of a save's size.
    pub fn into_save(mut self) -> Result<Save, SaveError> {
        self.world.entity_tables.iter_mut().for_each(EntityTable::order_copy);
        self.small_parts.save_with(&self.world, &self.knowledge.unpack(&self.world))
    }
}
