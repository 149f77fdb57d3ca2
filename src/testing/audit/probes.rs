//! Probes: commands whose refusals might reveal something. They are made up, or borrowed from other factions.

use crate::commands::{Logged, Order, Packed};
use crate::ecs::BitReader;
use crate::num::Dice;
use crate::sim::Ruleset;

const MADE_UP: usize = 6;
const BORROWED: usize = 2;

pub(super) fn make(ruleset: &Ruleset, others: &[Logged], dice: &mut Dice) -> Vec<Packed> {
    let mut probes = Vec::new();
    for _ in 0..BORROWED {
        if let Some(Order::Command(_, packed)) = dice.pick(others).map(|it| &it.order) {
            probes.push(packed.clone());
        }
    }
    let attempts = (0..MADE_UP * 20).filter_map(|_| {
        // Sparse bits make small numbers and short lists, which are likelier to name something.
        let sparseness = dice.roll(1..=3);
        let words = [(); 8]
            .map(|()| (0..sparseness).fold(u64::MAX, |bits, _| bits & dice.bits()).to_le_bytes());
        let info = dice.pick(ruleset.commands.all())?;
        (info.read)(&mut BitReader::new(words.as_flattened(), &ruleset.schema)).ok()
    });
    probes.extend(attempts.take(MADE_UP));
    probes
}
