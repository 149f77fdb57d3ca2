//! Tests of eight bytes at once, which spare the processor a guess at where each word ends.

use std::ops::RangeInclusive;

const TOP_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

/// A mask has the top bit of each byte that passes, with the first byte lowest.
#[derive(Clone, Copy)]
pub(in crate::script) struct EightBytes(u64);

impl EightBytes {
    #[inline(always)]
    pub fn of(bytes: &[u8; 8]) -> Self {
        Self(u64::from_le_bytes(*bytes))
    }

    #[inline(always)]
    pub fn not_ascii(self) -> u64 {
        self.0 & TOP_BITS
    }

    /// The mask of the bytes in a range of ASCII.
    #[inline(always)]
    pub fn within(self, range: RangeInclusive<u8>) -> u64 {
        let at_least = |least: u8| (self.0 & !TOP_BITS) + u64::from_ne_bytes([0x80 - least; 8]);
        at_least(*range.start()) & !at_least(range.end() + 1) & !self.0 & TOP_BITS
    }

    /// How many bytes at the start are all in a mask.
    #[inline(always)]
    pub fn leading(mask: u64) -> usize {
        (!mask & TOP_BITS).trailing_zeros() as usize / 8
    }
}

#[test]
fn each_byte_is_tested_by_itself() {
    for (byte, other) in (0..=255).flat_map(|it| [0, b'a', 0x7f, 0xff].map(|other| (it, other))) {
        let mask = EightBytes::of(&[other, byte, other, 0, 0, 0, 0, 0]).within(b'A'..=b'Z');
        assert_eq!(mask, u64::from(byte.is_ascii_uppercase()) << 15);
    }
    assert_eq!([0, 0x80_0080, TOP_BITS].map(EightBytes::leading), [0, 1, 8]);
}
