//! Mutators that know an input's syntax. Half of their changes are still libFuzzer's own.

use fogline::{Dice, Seed, Tick};

use crate::entries::with_changed_entry;
use crate::values::with_changed_part;

#[derive(Clone, Copy)]
pub enum Syntax {
    /// Parts of MessagePack, after a byte that is a choice.
    MessagePack,
    /// Paradox script, with a manual that shows more of it.
    Script(&'static str),
}

pub fn mutate(syntax: Syntax, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut dice = Seed::from(u64::from(seed)).dice(Tick(0), "mutate", 0_u64);
    let changed = match (syntax, &data[..size]) {
        _ if dice.below(2) == 0 => None,
        (Syntax::MessagePack, []) => None,
        (Syntax::MessagePack, [choice, rest @ ..]) => {
            with_changed_part(rest, &mut dice).map(|rest| [vec![*choice], rest].concat())
        }
        (Syntax::Script(manual), input) => with_changed_entry(input, manual, &mut dice),
    };
    let Some(changed) = changed.filter(|it| it.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..changed.len()].copy_from_slice(&changed);
    changed.len()
}

pub(crate) fn index(length: usize, dice: &mut Dice) -> Option<usize> {
    (length > 0).then(|| dice.below(length as u64) as usize)
}
