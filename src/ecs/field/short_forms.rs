//! The forms that decimals and ticks have in a diff. They are shortest for the values that games mostly have.

use crate::ecs::{BitReader, BitWriter, DecodeError};

/// What a decimal's raw value may be divided by, for none of its places, two, three or all four.
const SCALES: [i64; 4] = [1, 100, 1_000, 10_000];
/// The place of a number's top bit takes this many bits. The highest code means that the ordinary form follows.
const TOP_BITS: u32 = 4;
const LONG: u32 = (1 << TOP_BITS) - 1;

#[inline]
pub(super) fn write_signed(value: i64, out: &mut BitWriter) {
    let zigzag = ((value << 1) ^ (value >> 63)).cast_unsigned();
    if zigzag >> LONG == 0 {
        out.number(zigzag, 1 << TOP_BITS);
    } else {
        out.bits(LONG.into(), TOP_BITS);
        out.number(zigzag, 64);
    }
}

pub(super) fn read_signed(input: &mut BitReader<'_>) -> Result<i64, DecodeError> {
    let zigzag = match input.bits(TOP_BITS)? as u32 {
        0 => input.bits(1)?,
        LONG => input.number(64)?,
        top => 1 << top | input.bits(top)?,
    };
    Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
}

/// The place in [`SCALES`] of the largest that divides a raw value, and the quotient.
#[inline]
fn reduced(raw: i64) -> (u64, i64) {
    match raw {
        _ if raw % SCALES[1] != 0 => (0, raw),
        _ if raw % SCALES[2] != 0 => (1, raw / SCALES[1]),
        _ if raw % SCALES[3] != 0 => (2, raw / SCALES[2]),
        _ => (3, raw / SCALES[3]),
    }
}

#[inline]
fn write_reduced((scale, quotient): (u64, i64), out: &mut BitWriter) {
    out.bits(scale, 2);
    write_signed(quotient, out);
}

#[inline]
pub(super) fn write_decimal(raw: i64, out: &mut BitWriter) {
    write_reduced(reduced(raw), out);
}

pub(super) fn read_decimal(input: &mut BitReader<'_>) -> Result<i64, DecodeError> {
    let scale = SCALES[input.bits(2)? as usize];
    read_signed(input)?.checked_mul(scale).ok_or(DecodeError::Invalid("number"))
}

/// Writes the new value, or its difference from the old one if that is shorter.
#[inline]
pub(super) fn write_decimal_change(new: i64, old: i64, out: &mut BitWriter) {
    let [whole, difference] = [new, new.wrapping_sub(old)].map(reduced);
    let is_difference = out.flag(difference.1.unsigned_abs() < whole.1.unsigned_abs());
    write_reduced(if is_difference { difference } else { whole }, out);
}

pub(super) fn read_decimal_change(old: i64, input: &mut BitReader<'_>) -> Result<i64, DecodeError> {
    let base = if input.flag()? { old } else { 0 };
    Ok(base.wrapping_add(read_decimal(input)?))
}

#[test]
fn every_change_of_a_decimal_reads_back() {
    let edges = (0..63).flat_map(|bit| [-1, 0, 1].map(|it| (1_i64 << bit) + it));
    let sizes = edges.flat_map(|it| SCALES.map(|scale| it.saturating_mul(scale)));
    let values = Vec::from_iter(sizes.flat_map(|it| [it, -it]).chain([i64::MIN]));
    let pairs =
        || values.iter().flat_map(|&new| values.iter().step_by(31).map(move |&old| (new, old)));
    let mut out = BitWriter::default();
    pairs().for_each(|(new, old)| write_decimal_change(new, old, &mut out));
    let (bytes, schema) = (out.into_bytes(), crate::ecs::Schema::default());
    let mut input = BitReader::new(&bytes, &schema);
    pairs().for_each(|(new, old)| assert_eq!(read_decimal_change(old, &mut input), Ok(new)));
    assert_eq!(input.finish(), Ok(()));
}
