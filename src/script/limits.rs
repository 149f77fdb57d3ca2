//! What no script may exceed. `docs/modding.md` lists these.

/// Blocks within blocks, through scripted triggers and effects too.
pub(super) const NESTING: u32 = 200;
/// Instructions in one script, if each call were written out.
pub(super) const INLINED_SIZE: u64 = 200_000_000;
/// The text that scripted triggers and effects may expand to, for one definition and for all.
pub(super) const EXPANSION_BYTES_EACH: usize = 32 << 20;
pub(super) const EXPANSION_BYTES: usize = 256 << 20;
/// All script files together.
pub(super) const SOURCE_BYTES: usize = 512 << 20;
/// The files that reloads have changed, which every client is sent.
pub(super) const PATCH_BYTES: usize = 32 << 20;
/// Beyond this many problems, further ones are only counted.
pub(super) const PROBLEMS: usize = 100_000;

/// Steps in testing one condition for one entity.
pub(super) const CONDITION_STEPS: u32 = 1_000_000;
/// Steps in polling one event for every entity, and in one effect with all the events that it
/// fires at once.
pub(super) const RUN_STEPS: u32 = 20_000_000;
/// Rounds of one `while`.
pub(super) const LOOP_ROUNDS: u32 = 10_000;
/// Events in a row, each fired at once by the last.
pub(super) const CHAIN_LENGTH: u32 = 100;
/// Scripts that the game's rules ask for at one time.
pub(super) const JOBS: usize = 200_000;
/// Events that one entity has waiting for their dates, and that one faction has open.
pub(super) const PENDING_EVENTS: usize = 2_000;
/// Event targets that one chain of events has saved.
pub(super) const SAVED_TARGETS: usize = 256;
