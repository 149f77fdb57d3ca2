//! The wire format of a diff's entity ids and knowledge states. The derive packs component values.
//!
//! A diff is runs of entities of one kind, in rising order of handle. Each entity has its handle as a gap
//! from the last, its knowledge state if that changed, its memory's changes if it has a memory, and its
//! live changes if it is known now.

use crate::ecs::{BitReader, BitWriter, DecodeError, Level, width_of};
use crate::num::Tick;
use crate::visibility::KnowledgeState;

/// Bounds the table that a server can make a client allocate. A faction that met a hundred new
/// entities on every tick would take 670,000 ticks to get here.
const HANDLE_LIMIT: u32 = 1 << HANDLE_BITS;
pub(super) const HANDLE_BITS: u32 = 26;

/// Identifies an entity in one faction's view by its kind and handle, ordered by kind first. It uses only
/// the low 54 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NetId(pub u64);

impl NetId {
    #[inline]
    pub fn new(kind: usize, handle: u32) -> Self {
        Self((kind as u64) << 32 | u64::from(handle))
    }

    #[inline]
    pub fn kind(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline]
    pub fn handle(self) -> u32 {
        self.0 as u32
    }
}

/// The state of the delta coding of entity ids and knowledge states within one diff.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    kind_bits: u32,
    last: Option<NetId>,
    /// A running mean of the gaps between handles, which picks the Golomb code for the next gap.
    usual_gap: u32,
    /// The last knowledge state that was written. Sight mostly changes for many entities alike.
    last_state: KnowledgeState,
}

impl Cursor {
    pub fn new(kinds: usize) -> Self {
        Self {
            kind_bits: width_of(kinds),
            last: None,
            usual_gap: 32,
            last_state: KnowledgeState::default(),
        }
    }

    #[inline]
    fn scale(&self) -> u32 {
        (self.usual_gap | 1).ilog2()
    }

    #[inline]
    fn advance(&mut self, net_id: NetId, gap: u32) {
        self.last = Some(net_id);
        self.usual_gap = (self.usual_gap * 3 + gap.min(self.usual_gap * 4 + 16)) / 4;
    }

    #[inline(always)]
    pub fn write_net_id(&mut self, net_id: NetId, out: &mut BitWriter) {
        let continues = |last: &NetId| out.flag(last.kind() == net_id.kind() && *last < net_id);
        let gap = match self.last.filter(continues) {
            Some(last) => net_id.handle() - last.handle() - 1,
            None => {
                out.flag(true);
                out.bits(net_id.kind() as u64, self.kind_bits);
                net_id.handle()
            }
        };
        out.golomb(gap, self.scale());
        self.advance(net_id, gap);
    }

    /// Ends the last run and the diff. Returns whether the diff has any entity.
    pub fn finish(self, out: &mut BitWriter) -> bool {
        out.bits(0, 2);
        self.last.is_some()
    }

    pub fn read_net_id(&mut self, input: &mut BitReader<'_>) -> Result<Option<NetId>, DecodeError> {
        let (kind, first) = match self.last {
            Some(last) if input.flag()? => (last.kind(), last.handle() + 1),
            _ if input.flag()? => (input.bits(self.kind_bits)? as usize, 0),
            _ => return Ok(None),
        };
        let gap = input.golomb(self.scale())?;
        let handle = first.saturating_add(gap);
        if kind >= input.schema.kinds.len() || handle >= HANDLE_LIMIT {
            return Err(DecodeError::Invalid("entity"));
        }
        self.advance(NetId::new(kind, handle), gap);
        Ok(self.last)
    }

    #[inline(always)]
    pub fn write_state(
        &mut self,
        new: KnowledgeState,
        held: KnowledgeState,
        now: Tick,
        out: &mut BitWriter,
    ) {
        if out.flag(new != held) && out.flag(new != std::mem::replace(&mut self.last_state, new)) {
            write_new_state(new, held, now, out);
        }
    }

    pub fn read_state(
        &mut self,
        held: KnowledgeState,
        now: Tick,
        input: &mut BitReader<'_>,
    ) -> Result<KnowledgeState, DecodeError> {
        if !input.flag()? {
            return Ok(held);
        }
        if input.flag()? {
            self.last_state = read_new_state(held, now, input)?;
        }
        Ok(self.last_state)
    }
}

#[inline(always)]
fn write_new_state(new: KnowledgeState, held: KnowledgeState, now: Tick, out: &mut BitWriter) {
    out.bits(
        u64::from(new.level().0) | u64::from(new.has_memory()) << Level::BITS,
        Level::BITS + 1,
    );
    if !new.has_memory() {
        return;
    }
    if out.flag(new.memory_level() != held.level()) {
        out.bits(new.memory_level().0.into(), Level::BITS);
    }
    out.golomb(now - new.memory_tick(), 1);
}

fn read_new_state(
    held: KnowledgeState,
    now: Tick,
    input: &mut BitReader<'_>,
) -> Result<KnowledgeState, DecodeError> {
    let read_level = |input: &mut BitReader<'_>| {
        let level = Level(input.bits(Level::BITS)? as u8);
        (level <= input.schema.top_level()).then_some(level).ok_or(DecodeError::Invalid("level"))
    };
    let level = read_level(input)?;
    if !input.flag()? {
        return Ok(KnowledgeState::default().at(level));
    }
    let remembered = if input.flag()? { read_level(input)? } else { held.level() };
    let tick = now.0.checked_sub(input.golomb(1)?).ok_or(DecodeError::Invalid("date"))?;
    let state = KnowledgeState::remembering(Tick(tick), remembered).at(level);
    state.has_memory().then_some(state).ok_or(DecodeError::Invalid("level"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_beyond_the_limit_is_refused() {
        let ruleset = crate::Sim::builder().ruleset().unwrap();
        let read = |handle| {
            let (mut out, schema) = (BitWriter::default(), &*ruleset.schema);
            Cursor::new(1).write_net_id(NetId::new(0, handle), &mut out);
            Cursor::new(1).read_net_id(&mut BitReader::new(&out.into_bytes(), schema)).is_ok()
        };
        assert_eq!([HANDLE_LIMIT - 1, HANDLE_LIMIT].map(read), [true, false]);
    }
}
