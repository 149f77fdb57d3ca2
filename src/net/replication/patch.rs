//! Entities and components written whole, for a copy whose contents cannot be trusted.

use super::format::Place;
use super::tree::{Digest, Node, digest, read_digest, write_digest};
use crate::ecs::{BitReader, BitWriter, DecodeError, Level};
use crate::num::Tick;
use crate::visibility::{KindCopy, Standing, ViewCopy};

/// One component's digest.
fn digest_of(held: &KindCopy, row: Option<u32>, column: usize, salt: u32) -> Digest {
    let mut bits = BitWriter::default();
    held.rows.write_column(column, row?, &mut bits);
    Some(bits.into_bytes()).filter(|bytes| *bytes != [0]).map(|bytes| digest(salt, &bytes))
}

/// The digest of each component of an entity, live and then remembered.
pub(super) fn write_digests(copy: &ViewCopy, place: Place, salt: u32, out: &mut BitWriter) {
    let held = &copy.kinds[place.kind()];
    for row in held.record(place.handle()).rows() {
        (0..held.rows.width())
            .for_each(|column| write_digest(digest_of(held, row, column, salt), out));
    }
}

/// An entity's standing, and the components whose digests are not those that `theirs` reads.
pub(super) fn write_entity(
    copy: &ViewCopy,
    place: Place,
    mut theirs: Option<(&mut BitReader<'_>, u32)>,
    out: &mut BitWriter,
) -> Result<(), DecodeError> {
    let held = &copy.kinds[place.kind()];
    let (record, salt) = (held.record(place.handle()), theirs.as_ref().map_or(0, |it| it.1));
    [record.standing.level(), record.standing.memory_level()]
        .into_iter()
        .for_each(|it| out.bits(it.0.into(), Level::BITS));
    if record.standing.has_memory() {
        out.number(record.standing.memory_tick().0.into(), 32);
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

/// Returns how many components it has set.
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
        Level::UNKNOWN => Standing::default(),
        _ => Standing::remembering(Tick(input.number(32)? as u32), remembered),
    };
    let mut components = 0;
    for row in held.set_standing(handle, memory.at(level)).rows().into_iter().flatten() {
        for column in 0..held.rows.width() {
            if input.flag()? {
                held.rows.read_column(column, row, input)?;
                components += 1;
            }
        }
    }
    Ok(components)
}

/// Entities of one node, in order, for a copy that has none there.
pub(super) fn write_node(copy: &ViewCopy, node: Node, places: &[Place], out: &mut BitWriter) {
    let mut next = node.first.handle();
    for &place in places {
        out.flag(true);
        out.golomb(place.handle() - std::mem::replace(&mut next, place.handle() + 1), 0);
        write_entity(copy, place, None, out).expect("it reads nothing");
    }
    out.flag(false);
}

/// Returns how many entities and components it has set.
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
