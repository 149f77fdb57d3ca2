//! The leak check. Its inert phase compares what two servers send, whose worlds differ only in what one
//! faction cannot know. Its lasting phase lets the rules read such differences, and follows them.

mod alignment;
mod changes;
mod declarations;
mod findings;
mod flows;
mod leak;
mod names;
mod pipe;
mod probes;
mod rounds;
#[cfg_attr(not(feature = "script"), path = "no_scripts.rs")]
mod scripts;
mod side;
mod trial;
mod twins;
mod variation;
mod verdict;

use std::fmt;

use declarations::Declarations;
pub use leak::Leak;
use names::NameTable;
use rounds::Rounds;
use twins::Twins;
use variation::Decoys;

use crate::ecs::BuildError;
use crate::sim::{SaveError, SimBuilder};

/// How much an [`audit`] that found no leak has tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The ticks for which inert changes left the views equal.
    pub inert_ticks: u32,
    /// The ticks of the rounds on which rules read hidden changes, and disclosed only what is declared.
    pub lasting_ticks: u32,
    /// Components in which a hidden field or entry was changed.
    pub values_varied: u64,
    /// Entities with no components that only the twin had.
    pub decoys: u64,
    /// Copies of hidden entities that only the twin had.
    pub hidden_spawns: u64,
    /// Entities that died only in the twin.
    pub hidden_deaths: u64,
    /// The messages that were compared.
    pub messages: u64,
    /// The total size of the compared messages, in bytes.
    pub bytes: u64,
    /// Made-up commands whose answers were compared.
    pub probes: u64,
    /// Joins without a cache.
    pub joins: u32,
    /// Joins with a cache.
    pub reconnections: u32,
    /// Repairs of a copy that was damaged on purpose.
    pub repairs: u32,
    /// Lasting rounds in which some field was given up, because rules kept panicking at its values.
    pub rounds_cut_short: u32,
    /// Runs of a tick with one hidden field varied.
    pub trials: u64,
    /// Further trials that ended in a rule's panic.
    pub trials_abandoned: u64,
    /// How often a trial reached the view in a way that is declared.
    pub disclosures: u64,
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            inert_ticks, lasting_ticks, values_varied, hidden_spawns, hidden_deaths, ..
        } = self;
        let Self { messages, bytes, probes, joins, reconnections, repairs, .. } = self;
        let Self { decoys, rounds_cut_short, trials, trials_abandoned, disclosures, .. } = self;
        writeln!(
            f,
            "varied: {values_varied} hidden values, {hidden_spawns} hidden spawns, {hidden_deaths} hidden deaths, {decoys} decoys"
        )?;
        writeln!(
            f,
            "compared: {inert_ticks} ticks under inert changes, {lasting_ticks} under lasting ones"
        )?;
        writeln!(
            f,
            "followed: {trials} trials of one field, with {disclosures} declared disclosures"
        )?;
        writeln!(
            f,
            "identical: {messages} messages of {bytes} bytes, and the answers to {probes} probes"
        )?;
        write!(f, "through: {joins} joins, {reconnections} reconnections, {repairs} repairs")?;
        if *trials_abandoned == 0 {
            Ok(())
        } else {
            write!(
                f,
                "\ncut short by a rule's panic: {trials_abandoned} trials, {rounds_cut_short} rounds"
            )
        }
    }
}

/// Why an [`audit`] did not pass.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// The audit found a leak.
    #[error("{0}")]
    Leak(Box<Leak>),
    /// Nothing hidden could be varied, so a pass would have meant nothing.
    #[error("nothing that is hidden from the faction could be varied, so nothing was checked")]
    NothingVaried,
    /// The game has no faction of this name.
    #[error("the game has no faction {0:?}")]
    NoSuchFaction(String),
    /// A [disclosure](SimBuilder::discloses) is malformed, or names something that the game lacks.
    #[error("{place}: {problem}")]
    Declaration {
        /// The file and line, or for one that was given to the builder, its text.
        place: String,
        /// What is wrong with the disclosure.
        problem: String,
    },
    /// The game cannot be built.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The game cannot be saved and loaded.
    #[error(transparent)]
    Save(#[from] SaveError),
}

/// Shows that a faction is told nothing that depends on what it cannot know, beyond what the game
/// [declares](SimBuilder::discloses), or names the leak.
///
/// First a server plays the game with its AI, and a twin replays its commands while hidden things are
/// changed between ticks. A client of each joins, plays, probes, is repaired and reconnects, and every
/// message must be equal. Then ticks are run again with one hidden field changed at a time, and each
/// difference that a system, command, script or sight system then makes must be declared. `docs/fog.md` has
/// the details.
///
/// # Errors
/// [`AuditError::Leak`] if the audit finds a leak. The other errors mean that the game could not be checked.
///
/// # Panics
/// If a rule panics in the game as it is played, with nothing changed.
///
/// ```
/// use fogline::Game;
/// use fogline::strategy::Strategy;
///
/// let earth = Strategy::earth();
/// let audit = fogline::testing::audit("FRA", 10, || earth.builder())?;
/// assert!(audit.values_varied > 10 && audit.inert_ticks == 10);
/// # Ok::<(), fogline::testing::AuditError>(())
/// ```
pub fn audit(faction: &str, days: u32, game: impl Fn() -> SimBuilder) -> Result<Audit, AuditError> {
    run(faction, days, &game)
}

fn run(faction: &str, days: u32, game: &dyn Fn() -> SimBuilder) -> Result<Audit, AuditError> {
    // Logging is off, since each repair that the audit causes on purpose would be logged as a fault.
    let _silence = tracing::dispatcher::set_default(&tracing::Dispatch::none());
    let game = || game().seed_unless_given(1).threads(1);
    let mut builder = game();
    let (given, sim) = (builder.take_disclosures(), builder.build()?);
    let faction = sim.faction(faction).ok_or_else(|| AuditError::NoSuchFaction(faction.into()))?;
    let names = NameTable::new(&sim, &given.sight_names);
    let declared = Declarations::read(&given.texts, sim.ruleset(), &names)?;

    let inert = |sim, exempt| {
        let mut twins = Twins::new([sim, game().build()?], faction, Decoys::except_for(exempt));
        let mut audit = Audit::default();
        Ok::<_, BuildError>((twins.play(days, &mut audit).err(), audit))
    };
    let (mut sent, mut audit) = inert(sim, Vec::new())?;
    // Rules can count decoys, and a game may have declared that they do.
    if sent.is_some() && !declared.counted_kinds().is_empty() {
        (sent, audit) = inert(game().build()?, declared.counted_kinds())?;
    }
    let findings = Rounds::new(&game, faction, (&names, &declared))?.play(days, &mut audit)?;
    if let Some(leak) = Leak::summarise(sent, findings.leaks(&names)) {
        return Err(AuditError::Leak(leak));
    }
    let has_varied = audit.values_varied + audit.hidden_spawns + audit.trials > 0;
    has_varied.then_some(audit).ok_or(AuditError::NothingVaried)
}
