//! Mutation of whole MessagePack values. A change of bytes seldom makes a number wider or a list longer and leaves the
//! rest readable.

use fogline::Dice;
use rmpv::Value;

use crate::mutation::index;
use crate::{joined, parts};

pub fn with_changed_part(input: &[u8], dice: &mut Dice) -> Option<Vec<u8>> {
    // A long part is chosen more often.
    let place = parts(&input[..index(input.len(), dice)?]).len() - 1;
    let mut all = parts(input);
    let part = with_changed_value(all[place], dice)?;
    all[place] = &part;
    Some(joined(all))
}

/// Changes one of the values that follow each other in `bytes`.
fn with_changed_value(bytes: &[u8], dice: &mut Dice) -> Option<Vec<u8>> {
    let (chosen, mut rest) = (index(bytes.len(), dice)?, bytes);
    loop {
        let before = &bytes[..bytes.len() - rest.len()];
        let mut value = rmpv::decode::read_value_with_max_depth(&mut rest, 100).ok()?;
        if bytes.len() - rest.len() > chosen {
            change(&mut value, dice)?;
            let mut out = before.to_vec();
            rmpv::encode::write_value(&mut out, &value).ok()?;
            return Some([&out, rest].concat());
        }
    }
}

fn change(value: &mut Value, dice: &mut Dice) -> Option<()> {
    let choice = dice.below(20);
    match value {
        Value::Array(items) if choice > 0 => {
            if let Some(item) = reorder_or_pick(items, dice) {
                change(item, dice)?;
            }
        }
        Value::Map(entries) if choice > 0 => {
            if let Some((key, item)) = reorder_or_pick(entries, dice) {
                change(if choice < 4 { key } else { item }, dice)?;
            }
        }
        Value::Binary(bytes) if choice > 0 => *bytes = with_changed_value(bytes, dice)?,
        Value::Boolean(flag) if choice > 0 => *flag = !*flag,
        Value::Integer(_) if choice > 2 => *value = number(dice),
        _ => {
            let lists = [vec![], vec![value.clone()]].map(Value::Array);
            let others = [Value::Nil, true.into(), "".into(), Value::Map(vec![]), number(dice)];
            *value = dice.pick(&[&lists[..], &others].concat())?.clone();
        }
    }
    Some(())
}

/// Removes, repeats or moves an item, or else returns it.
fn reorder_or_pick<'l, T: Clone>(items: &'l mut Vec<T>, dice: &mut Dice) -> Option<&'l mut T> {
    let (place, other) = (index(items.len(), dice)?, index(items.len(), dice)?);
    match dice.below(30) {
        0 => _ = items.remove(place),
        1 => items.insert(other, items[place].clone()),
        2 => items.swap(place, other),
        _ => return Some(&mut items[place]),
    }
    None
}

/// A small number, or one at the edge of a type.
fn number(dice: &mut Dice) -> Value {
    let edge = u64::MAX >> dice.pick(&[0, 1, 32, 33, 40, 48, 52, 56]).unwrap_or(&0);
    match dice.below(4) {
        0 => dice.below(12).into(),
        1 => (!edge).cast_signed().into(),
        _ => edge.wrapping_add_signed(dice.roll(-1..=1).into()).into(),
    }
}
