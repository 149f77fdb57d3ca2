//! The limits that no script may exceed. `docs/limits.md` lists them.

/// The deepest nesting of blocks, counting those in scripted triggers and effects.
pub(super) const NESTING: u32 = 200;
/// The most instructions in one script, if every call were inlined.
pub(super) const INLINED_SIZE: u64 = 200_000_000;
/// The text that scripted triggers and effects may expand to, for one definition and for all.
pub(super) const EXPANSION_BYTES_EACH: usize = 32 << 20;
pub(super) const EXPANSION_BYTES: usize = 256 << 20;
/// The most bytes in all script files together.
pub(super) const SOURCE_BYTES: usize = 512 << 20;
/// The most bytes in the files that reloads have changed, which every client is sent.
pub(super) const PATCH_BYTES: usize = 32 << 20;
/// Beyond this many problems, further ones are only counted.
pub(super) const PROBLEMS: usize = 100_000;

/// The most steps in testing one condition for one entity.
pub(super) const CONDITION_STEPS: u32 = 1_000_000;
/// The most steps in polling one event for every entity, or in one effect with all the events that it fires
/// at once.
pub(super) const RUN_STEPS: u32 = 20_000_000;
/// The most rounds of one `while`.
pub(super) const LOOP_ROUNDS: u32 = 10_000;
/// The most events in a row, each fired at once by the one before.
pub(super) const CHAIN_LENGTH: u32 = 100;
/// The most scripts that the game's rules may queue at one time.
pub(super) const JOBS: usize = 200_000;
/// The most events that one entity may have scheduled, and that one faction may have open.
pub(super) const PENDING_EVENTS: usize = 2_000;
/// The most event targets that one chain of events may save.
pub(super) const SAVED_TARGETS: usize = 256;
/// The most entities of a kind beyond which a script may spawn none.
pub(super) const SPAWNED: usize = 100_000;

/// The deepest that texts may name other texts, the most names in all, and the most bytes of the result.
pub(super) const TEXT_NESTING: u32 = 16;
pub(super) const TEXT_PARTS: u32 = 2_000;
pub(super) const TEXT_BYTES: usize = 64 << 10;
/// The most instructions that one tooltip reads.
pub(super) const TOOLTIP_STEPS: u32 = 5_000;
/// The words of one definition for which a search repeats its pattern.
pub(super) const OTHER_WORDS: usize = 1_000;
