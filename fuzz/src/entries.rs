//! Mutation of whole words and entries of script, which a change of bytes seldom leaves in balance.

use std::ops::Range;

use fogline::Dice;

use crate::mutation::index;

const ODD_VALUES: &str = "0 -1 0.00001 99999999999 yes no {} \"\" ROOT PREV FROM THIS $a$ @a [[a] event_target:a 1.1.1 all";

/// Replaces a word or an entry, or puts another before it. That comes from the input, or from a manual.
pub fn with_changed_entry(input: &[u8], manual: &str, dice: &mut Dice) -> Option<Vec<u8>> {
    let donor = *dice.pick(&[input, input, manual.as_bytes(), ODD_VALUES.as_bytes()])?;
    let is_whole = dice.below(2) == 0;
    let (old, new) = (pick(input, is_whole, dice)?, &donor[pick(donor, is_whole, dice)?]);
    let kept = if is_whole && dice.below(2) == 0 { old.start } else { old.end };
    Some([&input[..old.start], new, b" ", &input[kept..]].concat())
}

/// A word, or an entry with its key and all of its value.
fn pick(text: &[u8], is_whole: bool, dice: &mut Dice) -> Option<Range<usize>> {
    let from = index(text.len(), dice)?;
    if !is_whole {
        return Some(word_at(text, from + text[from..].iter().position(is_in_word)?));
    }
    let sign = from + text[from..].windows(3).position(|it| it == b" = ")?;
    let (key, value) = (word_at(text, sign), word_at(text, sign + 3));
    let mut depths = text[value.start..].iter().scan(0, |depth, &byte| {
        *depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        Some(*depth)
    });
    Some(key.start..value.end.max(value.start + depths.position(|it| it <= 0)? + 1))
}

fn is_in_word(byte: &u8) -> bool {
    !byte.is_ascii_whitespace() && !b"={}`".contains(byte)
}

fn word_at(text: &[u8], place: usize) -> Range<usize> {
    let before = text[..place].iter().rev().take_while(|it| is_in_word(it)).count();
    place - before..place + text[place..].iter().take_while(|it| is_in_word(it)).count()
}
