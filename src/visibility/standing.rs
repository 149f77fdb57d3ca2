//! How a faction knows an entity, apart from its values.

use crate::ecs::{BitWriter, Level};
use crate::num::Tick;

/// A faction's level for an entity, and the date and level of its memory if it has one.
/// The default is not to know of the entity.
// One word, since replication copies and compares it in its innermost loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Standing(u64);

impl Standing {
    /// A standing with a memory, which was true on `tick` and seen at `level`. It is not live.
    #[inline]
    pub fn remembering(tick: Tick, level: Level) -> Self {
        Self(u64::from(tick.0) << 32 | u64::from(level.0) << 8)
    }

    /// The same memory, if any, with this level now.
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

    #[inline]
    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    pub fn write(self, out: &mut BitWriter) {
        out.bits(self.0, 64);
    }
}
