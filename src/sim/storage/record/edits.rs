//! The difference between two values of one row, as a list of replaced ranges.
//!
//! Each range is three numbers: the bytes kept before it, the bytes that it puts in, and the bytes that it takes
//! out. Where it puts in as many as it takes out, their differences are stored, since a number that moves at a steady
//! rate then repeats itself. The numbers and the bytes go to separate streams, which compress better apart.

/// So many equal bytes end a range.
const ENOUGH_IN_COMMON: usize = 4;
/// How far the end of a range is looked for. A number takes at most nine bytes.
const FARTHEST: usize = 20;

pub(super) fn write_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(super) fn read_number(input: &mut &[u8]) -> Option<u64> {
    let length = input.iter().take(10).position(|&it| it < 0x80)? + 1;
    let bytes = input.split_off(..length)?;
    Some(bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

fn common_start(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// How many bytes must go from the start of each value before they agree again.
fn range_at_start(old: &[u8], new: &[u8]) -> Option<(usize, usize)> {
    let word =
        |bytes: &[u8], at: usize| bytes.get(at..)?.first_chunk::<ENOUGH_IN_COMMON>().copied();
    for longer in 1..=FARTHEST.min(old.len().max(new.len())) {
        for shorter in (longer.saturating_sub(8)..=longer).rev() {
            for (taken, put) in [(longer, shorter), (shorter, longer)] {
                if word(old, taken).is_some_and(|it| Some(it) == word(new, put)) {
                    return Some((taken, put));
                }
            }
        }
    }
    None
}

/// Writes what turns `old` into `new`.
pub(super) fn write(mut old: &[u8], mut new: &[u8], numbers: &mut Vec<u8>, bytes: &mut Vec<u8>) {
    let mut kept = common_start(old, new);
    (old, new) = (&old[kept..], &new[kept..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    while !(old.is_empty() && new.is_empty()) {
        let (taken, put) = range_at_start(old, new).unwrap_or((old.len(), new.len()));
        [kept + 1, put, taken].into_iter().for_each(|it| write_number(it as u64, numbers));
        if put == taken {
            bytes.extend(new[..put].iter().zip(old).map(|(new, old)| new.wrapping_sub(*old)));
        } else {
            bytes.extend_from_slice(&new[..put]);
        }
        kept = common_start(&old[taken..], &new[put..]);
        (old, new) = (&old[taken + kept..], &new[put + kept..]);
    }
    numbers.push(0);
}

/// Reads what [`write`] wrote, and makes the new value. Returns `None` if the ranges do not fit `old`.
pub(super) fn read(
    mut old: &[u8],
    (numbers, bytes): (&mut &[u8], &mut &[u8]),
    new: &mut Vec<u8>,
) -> Option<()> {
    let mut number = || usize::try_from(read_number(numbers)?).ok();
    new.clear();
    while let Some(kept) = number()?.checked_sub(1) {
        new.extend_from_slice(old.split_off(..kept)?);
        let (put, taken) = (bytes.split_off(..number()?)?, old.split_off(..number()?)?);
        if put.len() == taken.len() {
            new.extend(
                put.iter().zip(taken).map(|(difference, old)| old.wrapping_add(*difference)),
            );
        } else {
            new.extend_from_slice(put);
        }
    }
    new.extend_from_slice(old);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Tick};

    #[test]
    fn any_value_is_made_again_from_any_other() {
        let mut dice = Seed::from(1).dice(Tick(0), "edits", 0_u64);
        for _ in 0..5_000 {
            let alphabet = 1 << dice.roll(1..=8);
            let old = Vec::from_iter((0..dice.below(120)).map(|_| dice.below(alphabet) as u8));
            let mut new = old.clone();
            for _ in 0..dice.below(5) {
                let start = dice.below(new.len() as u64 + 1) as usize;
                let end = new.len().min(start + dice.below(30) as usize);
                let put = Vec::from_iter((0..dice.below(30)).map(|_| dice.below(alphabet) as u8));
                new.splice(start..end, put);
            }
            let [mut numbers, mut bytes, mut made] = Default::default();
            write(&old, &new, &mut numbers, &mut bytes);
            let (mut numbers, mut bytes) = (&numbers[..], &bytes[..]);
            assert_eq!(read(&old, (&mut numbers, &mut bytes), &mut made), Some(()));
            assert!(made == new && numbers.is_empty() && bytes.is_empty());
        }
    }

    #[test]
    fn two_changed_numbers_cost_only_their_own_bytes() {
        let [mut numbers, mut bytes] = Default::default();
        write(b"men 1000 morale 9 end", b"men 1003 morale 10 end", &mut numbers, &mut bytes);
        assert_eq!((numbers, bytes), (vec![8, 1, 1, 9, 2, 1, 0], vec![3, b'1', b'0']));
    }
}
