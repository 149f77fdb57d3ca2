//! Reading and writing values that do not end on byte boundaries.

use std::any::TypeId;
use std::sync::Arc;

use super::{KindInfo, Schema, Translation};
use crate::num::Tick;

/// Why bytes from outside are not a valid message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end in the middle of a value.
    #[error("the message ends too early")]
    Truncated,
    /// Bytes remain after the last value.
    #[error("the message has bytes left over")]
    Trailing,
    /// A value of this sort is impossible, or out of place.
    #[error("it holds an invalid {0}")]
    Invalid(&'static str),
}

/// The bits needed to tell `choices` things apart.
pub const fn width_of(choices: usize) -> u32 {
    usize::BITS - choices.saturating_sub(1).leading_zeros()
}

#[inline]
const fn low_bits(value: u64, count: u32) -> u64 {
    if count < 64 { value & ((1 << count) - 1) } else { value }
}

/// The most texts of one message that later parts of it can refer to.
const SHARED_TEXTS: usize = 256;

/// Packs bits, least significant first.
#[derive(Debug, Default, PartialEq)]
pub struct BitWriter {
    words: Vec<u64>,
    open_word: u64,
    open_bits: u32,
    /// The tick of the diff that is being written, if one is. A diff has shorter forms of texts, ticks and round
    /// numbers than hashes and records have, whose bits must never change.
    pub(super) diff_tick: Option<Tick>,
    /// The hash and position of each text that the diff has in full.
    shared: Vec<(u64, usize)>,
}

impl BitWriter {
    /// Drops what has been written, and begins a diff.
    pub(crate) fn begin_diff(&mut self, tick: Tick) {
        self.rewind(0);
        self.shared.reserve(SHARED_TEXTS);
        self.diff_tick = Some(tick);
    }

    /// Appends `value`, which must fit in `count` bits.
    #[inline(always)]
    pub fn bits(&mut self, value: u64, count: u32) {
        debug_assert_eq!(value, low_bits(value, count));
        self.open_word |= value << self.open_bits;
        self.open_bits += count;
        if self.open_bits >= 64 {
            self.close_word(value, count);
        }
    }

    #[inline(never)]
    fn close_word(&mut self, value: u64, count: u32) {
        self.words.push(self.open_word);
        self.open_bits -= 64;
        self.open_word = value.checked_shr(count - self.open_bits).unwrap_or(0);
    }

    /// Appends one bit, and returns it so that a caller can branch on it.
    #[inline(always)]
    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    /// Appends a number of up to `max_bits` bits: the place of its top bit, then the bits below.
    #[inline(always)]
    pub(crate) fn number(&mut self, value: u64, max_bits: u32) {
        let top = (value | 1).ilog2();
        let (prefix, rest) = (max_bits.ilog2(), top.max(1));
        if max_bits < 64 {
            self.bits(u64::from(top) | low_bits(value, rest) << prefix, prefix + rest);
        } else {
            self.bits(top.into(), prefix);
            self.bits(low_bits(value, rest), rest);
        }
    }

    /// Appends an exponential Golomb code, which is shortest for values below `2^scale`.
    #[inline]
    pub(crate) fn golomb(&mut self, value: u32, scale: u32) {
        let shifted = u64::from(value) + (1 << scale);
        let top = shifted.ilog2();
        let (prefix, rest) = (top - scale + 1, low_bits(shifted, top));
        if prefix + top < 64 {
            self.bits(1 << (prefix - 1) | rest << prefix, prefix + top);
        } else {
            self.bits(1 << (prefix - 1), prefix);
            self.bits(rest, top);
        }
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64, 32);
        bytes.iter().for_each(|&byte| self.bits(byte.into(), 8));
    }

    /// Appends a text, or in a diff its place among the earlier ones.
    pub(crate) fn shared_text(&mut self, text: &str, hash: u64) {
        if self.diff_tick.is_some() {
            let (position, shared) = (self.position(), &mut self.shared);
            let (count, place) = (shared.len(), shared.iter().position(|it| it.0 == hash));
            shared.extend((place.is_none() && count < SHARED_TEXTS).then_some((hash, position)));
            self.flag(place.is_some());
            if let Some(place) = place {
                return self.bits(place as u64, width_of(count));
            }
        }
        self.bytes(text.as_bytes());
    }

    pub(crate) fn append(&mut self, other: &Self) {
        other.words.iter().for_each(|&word| self.bits(word, 64));
        self.bits(other.open_word, other.open_bits);
    }

    /// The number of bits written.
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.words.len() * 64 + self.open_bits as usize
    }

    /// Takes back everything written after `position`.
    #[inline]
    pub(crate) fn rewind(&mut self, position: usize) {
        let word = self.words.get(position / 64).copied().unwrap_or(self.open_word);
        self.words.truncate(position / 64);
        self.open_bits = (position % 64) as u32;
        self.open_word = low_bits(word, self.open_bits);
        while self.shared.pop_if(|it| it.1 >= position).is_some() {}
    }

    /// Moves the bits to the end of `bytes`, padded with zeros.
    pub(crate) fn drain_into(&mut self, bytes: &mut Vec<u8>) {
        bytes.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        bytes.extend(&self.open_word.to_le_bytes()[..self.open_bits.div_ceil(8) as usize]);
        self.rewind(0);
    }

    pub(crate) fn into_bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.drain_into(&mut bytes);
        bytes
    }

    /// A 64-bit digest, which detects accidental differences but not forged ones.
    pub(crate) fn short_digest(&self) -> u64 {
        let mut hasher = siphasher::sip::SipHasher13::new();
        for word in self.words.iter().chain(&[self.open_word, self.open_bits.into()]) {
            std::hash::Hasher::write(&mut hasher, &word.to_le_bytes());
        }
        std::hash::Hasher::finish(&hasher)
    }

    pub(crate) fn digest(self) -> blake3::Hash {
        StateHasher { bits: self, hasher: blake3::Hasher::new() }.finish()
    }
}

/// Works out the digest of a [`BitWriter`] as it is written, so that the state of a large match is never held whole.
#[derive(Default)]
pub(crate) struct StateHasher {
    bits: BitWriter,
    hasher: blake3::Hasher,
}

impl StateHasher {
    /// blake3 is quickest on this many words at once.
    const PIECE: usize = 4 << 10;

    /// Where to write the next part.
    pub fn bits(&mut self) -> &mut BitWriter {
        self.take_in(self.bits.words.len() / Self::PIECE * Self::PIECE);
        &mut self.bits
    }

    fn take_in(&mut self, words: usize) {
        for piece in self.bits.words[..words].chunks(Self::PIECE) {
            self.hasher
                .update(Vec::from_iter(piece.iter().map(|it| it.to_le_bytes())).as_flattened());
        }
        self.bits.words.drain(..words);
    }

    pub fn finish(mut self) -> blake3::Hash {
        self.take_in(self.bits.words.len());
        self.hasher.update(&self.bits.into_bytes()).finalize()
    }
}

/// Unpacks what a [`BitWriter`] packed, trusting none of it.
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The game, which decides the factions and public ids that exist.
    pub(crate) schema: &'a Schema,
    /// Set if the bits come from a save, whose numbers may not be this game's.
    pub(crate) translation: Option<&'a Translation>,
    /// Replaces each handle, given its kind.
    pub(crate) rename: Option<&'a dyn Fn(TypeId, u32) -> u32>,
    /// The tick of the diff that is being read, if one is.
    pub(super) diff_tick: Option<Tick>,
    /// The texts that the diff has had in full.
    shared: Vec<Arc<str>>,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8], schema: &'a Schema) -> Self {
        let (translation, rename, diff_tick, shared) = Default::default();
        Self { bytes, position: 0, schema, translation, rename, diff_tick, shared }
    }

    /// For the bits that followed [`BitWriter::begin_diff`].
    pub(crate) fn of_diff(self, tick: Tick) -> Self {
        Self { diff_tick: Some(tick), ..self }
    }

    pub(crate) fn through(self, translation: &'a Translation) -> Self {
        Self { translation: Some(translation), ..self }
    }

    /// This game's number for a scenario entity, if there is one.
    #[inline]
    pub(crate) fn public_id(&self, kind: &KindInfo, index: u32) -> Option<u32> {
        let index = self.translation.map_or(Some(index), |it| it.public_id(kind, index));
        index.filter(|&index| index < kind.public_count())
    }

    fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// Takes `count` bits, at most 64.
    ///
    /// # Errors
    /// If fewer bits are left.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count as usize > self.remaining() {
            return Err(DecodeError::Truncated);
        }
        let rest = &self.bytes[self.position / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let value = u128::from_le_bytes(window) >> (self.position % 8);
        self.position += count as usize;
        Ok(low_bits(value as u64, count))
    }

    /// Takes one bit.
    ///
    /// # Errors
    /// If no bit is left.
    #[inline]
    pub fn flag(&mut self) -> Result<bool, DecodeError> {
        Ok(self.bits(1)? == 1)
    }

    #[inline]
    pub(crate) fn number(&mut self, max_bits: u32) -> Result<u64, DecodeError> {
        match self.bits(max_bits.ilog2())? as u32 {
            0 => self.bits(1),
            top => Ok(1 << top | self.bits(top)?),
        }
    }

    pub(crate) fn golomb(&mut self, scale: u32) -> Result<u32, DecodeError> {
        let too_large = DecodeError::Invalid("number");
        let mut top = scale;
        while !self.flag()? {
            top = Some(top + 1).filter(|&top| top <= 32).ok_or(too_large)?;
        }
        u32::try_from((1 << top | self.bits(top)?) - (1 << scale)).map_err(|_| too_large)
    }

    pub(crate) fn bytes(&mut self) -> Result<Vec<u8>, DecodeError> {
        let length = self.number(32)?;
        if length > self.remaining() as u64 / 8 {
            return Err(DecodeError::Truncated);
        }
        (0..length).map(|_| Ok(self.bits(8)? as u8)).collect()
    }

    pub(crate) fn text(&mut self) -> Result<String, DecodeError> {
        String::from_utf8(self.bytes()?).map_err(|_| DecodeError::Invalid("text"))
    }

    pub(crate) fn shared_text(&mut self) -> Result<Arc<str>, DecodeError> {
        let is_diff = self.diff_tick.is_some();
        if is_diff && self.flag()? {
            let place = self.bits(width_of(self.shared.len()))? as usize;
            return self.shared.get(place).cloned().ok_or(DecodeError::Invalid("text"));
        }
        let text = Arc::<str>::from(self.text()?);
        if is_diff && self.shared.len() < SHARED_TEXTS {
            self.shared.push(text.clone());
        }
        Ok(text)
    }

    /// Checks that only padding is left.
    pub(crate) fn finish(mut self) -> Result<(), DecodeError> {
        match self.remaining() {
            padding @ 0..8 if self.bits(padding as u32)? == 0 => Ok(()),
            _ => Err(DecodeError::Trailing),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::Seed;

    #[test]
    fn every_code_reads_back_around_rewinds() {
        let mut dice = Seed::from(1).dice(Tick(0), "bits", 0_u64);
        let values: Vec<(u64, u32)> = (0..5_000)
            .map(|_| dice.roll(0..=64) as u32)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|count| (low_bits(dice.bits(), count), count))
            .chain([(u64::MAX, 64), (u32::MAX.into(), 40)])
            .collect();
        let mut out = BitWriter::default();
        for &(value, count) in &values {
            let mark = out.position();
            out.number(!value, 64);
            out.rewind(mark);
            out.bits(value, count);
            out.number(value, 64);
            out.golomb(value as u32, count % 20);
        }
        let (bytes, schema) = (out.into_bytes(), Schema::default());
        let mut input = BitReader::new(&bytes, &schema);
        for &(value, count) in &values {
            assert_eq!(input.bits(count), Ok(value));
            assert_eq!(input.number(64), Ok(value));
            assert_eq!(input.golomb(count % 20), Ok(value as u32));
        }
        assert_eq!(input.finish(), Ok(()));
    }

    #[test]
    fn shared_texts_read_back_around_rewinds_and_past_their_limit() {
        let texts = Vec::from_iter((0..2_000).map(|it| (it * it % 601).to_string()));
        let mut out = BitWriter::default();
        out.begin_diff(Tick(0));
        for text in &texts {
            let mark = out.position();
            out.shared_text("taken back", 0);
            out.rewind(mark);
            out.shared_text(text, crate::num::name_hash(text));
        }
        assert_eq!(out.shared.len(), SHARED_TEXTS);
        let (bytes, schema) = (out.into_bytes(), Schema::default());
        let mut input = BitReader::new(&bytes, &schema).of_diff(Tick(0));
        texts.iter().for_each(|text| assert_eq!(*input.shared_text().unwrap(), **text));
        let unknown = BitReader::new(&[1], &schema).of_diff(Tick(0)).shared_text();
        assert_eq!(unknown, Err(DecodeError::Invalid("text")));
    }

    #[test]
    fn impossible_input_is_refused() {
        let schema = Schema::default();
        let reader = |bytes| BitReader::new(bytes, &schema);
        assert_eq!(reader(&[0xff; 6]).bytes(), Err(DecodeError::Truncated));
        assert_eq!(reader(&[0; 9]).golomb(0), Err(DecodeError::Invalid("number")));
        assert_eq!(reader(&[0]).bits(9), Err(DecodeError::Truncated));
        assert_eq!(reader(&[0]).finish(), Err(DecodeError::Trailing));
    }
}
