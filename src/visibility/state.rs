//! The level at which a faction knows and remembers an entity, without the entity's values.

use crate::ecs::{BitWriter, Level};
use crate::num::Tick;

/// A faction's level for an entity, and the date and level of its memory if it has one. The default means
/// that the faction does not know of the entity.
// One word, since replication copies and compares it in its innermost loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KnowledgeState(u64);

impl KnowledgeState {
    /// The state of an entity that is only remembered, as it was seen on `tick` at `level`.
    #[inline]
    pub fn remembering(tick: Tick, level: Level) -> Self {
        Self(u64::from(tick.0) << 32 | u64::from(level.0) << 8)
    }

    /// This state with its present level set to `level`. Any memory is kept.
    #[inline]
    pub fn at(self, level: Level) -> Self {
        Self(self.0 & !0xff | u64::from(level.0))
    }

    #[inline]
    pub fn level(self) -> Level {
        Level(self.0 as u8)
    }

    #[inline]
    pub fn memory_level(self) -> Level {
        Level((self.0 >> 8) as u8)
    }

    #[inline]
    pub fn memory_tick(self) -> Tick {
        Tick((self.0 >> 32) as u32)
    }

    /// Whether the faction knows the entity now, rather than only remembering it.
    #[inline]
    pub fn is_live(self) -> bool {
        self.level() != Level::UNKNOWN
    }

    #[inline]
    pub fn has_memory(self) -> bool {
        self.memory_level() != Level::UNKNOWN
    }

    #[inline]
    pub fn has_same_memory(self, other: Self) -> bool {
        self.0 >> 8 == other.0 >> 8
    }

    /// Whether the faction knows or remembers the entity.
    #[inline]
    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    pub fn write(self, out: &mut BitWriter) {
        out.bits(self.0, 64);
    }
}
