//! Repair patches: entities and components written in full, for a copy whose contents cannot be trusted.

use super::format::NetId;
use super::tree::{Digest, Node, digest, read_digest, write_digest};
use crate::ecs::{BitReader, BitWriter, DecodeError, Level};
use crate::num::Tick;
use crate::visibility::{KindCopy, KnowledgeState, ViewCopy};

/// One component's digest.
fn digest_of(held: &KindCopy, row: Option<u32>, column: usize, salt: u32) -> Digest {
    let mut bits = BitWriter::default();
    held.rows.write_column(column, row?, &mut bits);
    Some(bits.into_bytes()).filter(|bytes| *bytes != [0]).map(|bytes| digest(salt, &bytes))
}

/// Writes the digest of each component of an entity, live and then remembered.
pub(super) fn write_digests(copy: &ViewCopy, net_id: NetId, salt: u32, out: &mut BitWriter) {
    let held = &copy.kinds[net_id.kind()];
    for row in held.record(net_id.handle()).rows() {
        (0..held.rows.width())
            .for_each(|column| write_digest(digest_of(held, row, column, salt), out));
    }
}

/// Writes an entity's knowledge state, and each component whose digest differs from the client's. `theirs`
/// is the client's digests and their salt; without it, every component that is present is written.
pub(super) fn write_entity(
    copy: &ViewCopy,
    net_id: NetId,
    mut theirs: Option<(&mut BitReader<'_>, u32)>,
    out: &mut BitWriter,
) -> Result<(), DecodeError> {
    let held = &copy.kinds[net_id.kind()];
    let (record, salt) = (held.record(net_id.handle()), theirs.as_ref().map_or(0, |it| it.1));
    [record.state.level(), record.state.memory_level()]
        .into_iter()
        .for_each(|it| out.bits(it.0.into(), Level::BITS));
    if record.state.has_memory() {
        out.number(record.state.memory_tick().0.into(), 32);
    }
    for row in record.rows() {
        for column in 0..held.rows.width() {
            let theirs = theirs.as_mut().map_or(Ok(None), |(input, _)| read_digest(input))?;
            if let Some(row) = row
                && out.flag(theirs != digest_of(held, Some(row), column, salt))
            {
                held.rows.write_column(column, row, out);
            }
        }
    }
    Ok(())
}

/// Reads what [`write_entity`] wrote. Returns how many components were set.
pub(super) fn read_entity(
    held: &mut KindCopy,
    handle: u32,
    input: &mut BitReader<'_>,
) -> Result<usize, DecodeError> {
    let [level, remembered] =
        [Level(input.bits(Level::BITS)? as u8), Level(input.bits(Level::BITS)? as u8)];
    if level.max(remembered) > input.schema.top_level() {
        return Err(DecodeError::Invalid("level"));
    }
    let memory = match remembered {
        Level::UNKNOWN => KnowledgeState::default(),
        _ => KnowledgeState::remembering(Tick(input.number(32)? as u32), remembered),
    };
    let mut components = 0;
    for row in held.set_state(handle, memory.at(level)).rows().into_iter().flatten() {
        for column in 0..held.rows.width() {
            if input.flag()? {
                held.rows.read_column(column, row, input)?;
                components += 1;
            }
        }
    }
    Ok(components)
}

/// Writes the entities of one node in order, for a copy that has none in that node.
pub(super) fn write_node(copy: &ViewCopy, node: Node, net_ids: &[NetId], out: &mut BitWriter) {
    let mut next = node.first.handle();
    for &net_id in net_ids {
        out.flag(true);
        out.golomb(net_id.handle() - std::mem::replace(&mut next, net_id.handle() + 1), 0);
        write_entity(copy, net_id, None, out).expect("it reads nothing");
    }
    out.flag(false);
}

/// Reads what [`write_node`] wrote. Returns how many entities and components were set.
pub(super) fn read_node(
    held: &mut KindCopy,
    node: Node,
    input: &mut BitReader<'_>,
) -> Result<[usize; 2], DecodeError> {
    let (mut next, mut counts) = (node.first.handle(), [0, 0]);
    while input.flag()? {
        let handle = next.saturating_add(input.golomb(0)?);
        if handle >= node.end().handle() {
            return Err(DecodeError::Invalid("entity"));
        }
        counts = [counts[0] + 1, counts[1] + read_entity(held, handle, input)?];
        next = handle + 1;
    }
    Ok(counts)
}
