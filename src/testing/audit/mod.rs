//! The leak check: two servers whose worlds differ only in what one faction cannot know.

mod pipe;
mod probes;
mod side;
#[cfg(test)]
mod tests;
mod twins;
mod variation;

use std::fmt;

use twins::{Mode, Twins};

use crate::ecs::BuildError;
use crate::num::Tick;
use crate::sim::{SaveError, SimBuilder};

/// After the inert days, one round in which changes last for each so many of them.
const DAYS_A_ROUND: u32 = 60;
const MOST_DAYS_OF_A_ROUND: u32 = 30;

/// How much an [`audit`] that found no leak has tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The ticks for which inert changes left the views equal.
    pub inert_ticks: u32,
    /// The further ticks for which the views were equal although rules could read the changes.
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
    /// Their bytes.
    pub bytes: u64,
    /// Made-up commands whose answers were compared.
    pub probes: u64,
    /// Joins with nothing.
    pub joins: u32,
    /// Joins with a cache.
    pub reconnections: u32,
    /// Repairs of a copy that was damaged on purpose.
    pub repairs: u32,
    /// Lasting rounds that ended early because a rule panicked at a changed value.
    pub rounds_cut_short: u32,
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            inert_ticks, lasting_ticks, values_varied, hidden_spawns, hidden_deaths, ..
        } = self;
        let Self { messages, bytes, probes, joins, reconnections, repairs, .. } = self;
        let Self { decoys, rounds_cut_short, .. } = self;
        writeln!(
            f,
            "varied: {values_varied} hidden values, {hidden_spawns} hidden spawns, {hidden_deaths} hidden deaths, {decoys} decoys"
        )?;
        writeln!(
            f,
            "views equal: {inert_ticks} ticks under inert changes, {lasting_ticks} under lasting ones"
        )?;
        writeln!(
            f,
            "identical: {messages} messages of {bytes} bytes, and the answers to {probes} probes"
        )?;
        write!(f, "through: {joins} joins, {reconnections} reconnections, {repairs} repairs")?;
        if *rounds_cut_short == 0 {
            Ok(())
        } else {
            write!(f, "\ncut short by a rule's panic: {rounds_cut_short} rounds")
        }
    }
}

/// Something that a faction was told which depends on what it cannot know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leak {
    /// When.
    pub tick: Tick,
    /// The first message that differs, such as `message 412, a Diff`, or what else does.
    pub message: String,
    /// The entity that it is about, as its kind and the faction's name for it, if there is one.
    pub entity: Option<String>,
    /// The field that differs in the views, or if they are equal, the hidden one that it betrays.
    pub field: String,
    /// What the two servers had there.
    pub values: [String; 2],
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, message, entity, field, values: [first, twin] } = self;
        let entity = entity.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        write!(
            f,
            "a leak on tick {}, in {message}: {field}{entity} is {first} on one server and {twin} on its twin",
            tick.0
        )
    }
}

/// Why an [`audit`] did not pass.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// It found a leak.
    #[error("{0}")]
    Leak(Box<Leak>),
    /// It would have passed by checking nothing.
    #[error("nothing that is hidden from the faction could be varied, so nothing was checked")]
    NothingVaried,
    /// The game has no faction of this name.
    #[error("the game has no faction {0:?}")]
    NoSuchFaction(String),
    /// The game cannot be built.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The game cannot be saved and loaded.
    #[error(transparent)]
    Save(#[from] SaveError),
}

/// Shows that nothing a faction is sent depends on what it cannot know, or names the leak.
///
/// A server plays the game with its AI, and a twin replays its commands while hidden things are
/// changed. A client of each joins, plays, probes, is repaired and reconnects. For so many days the
/// changes are inert, and the views must stay equal. Then they last, and the views may part. While
/// they are equal, every message must be. `docs/fog.md` has the details.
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
    // Or each repair that is caused on purpose would be logged as a fault.
    let _silence = tracing::dispatcher::set_default(&tracing::Dispatch::none());
    let game = || game().seed_unless_given(1).threads(1);
    let (mut audit, mut twins) =
        (Audit::default(), Twins::new([game().build()?, game().build()?], faction, 0)?);
    twins.play(Mode::Inert, days, &mut audit)?;
    for round in 0..days.div_ceil(DAYS_A_ROUND) {
        let save = twins.first().save()?;
        twins = Twins::new([game().load(&save)?, game().load(&save)?], faction, round + 1)?;
        twins.play(Mode::Lasting, MOST_DAYS_OF_A_ROUND, &mut audit)?;
    }
    let has_varied = audit.values_varied + audit.hidden_spawns > 0 && audit.inert_ticks > 0;
    has_varied.then_some(audit).ok_or(AuditError::NothingVaried)
}
