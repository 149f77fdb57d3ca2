//! Damaging a client's copy on purpose, to test that it is repaired.

use super::Mirror;
use crate::ecs::{BitReader, BitWriter};
use crate::num::Dice;

impl Mirror {
    /// Overwrites one component of a random entity with another entity's value, or removes it. Returns
    /// whether it found a component to damage.
    pub(crate) fn corrupt(&mut self, dice: &mut Dice) -> bool {
        let schema = self.copy.schema.clone();
        (0..1_000).any(|attempt| {
            let held = &mut self.copy.kinds[dice.below(schema.kinds.len() as u64) as usize];
            let rows =
                Vec::from_iter(held.handles().filter_map(|handle| held.record(handle).rows()[0]));
            let (Some(&victim), Some(&donor), width @ 1..) =
                (dice.pick(&rows), dice.pick(&rows), held.rows.width())
            else {
                return false;
            };
            let column = dice.below(width as u64) as usize;
            let [old, other] = [victim, donor].map(|row| {
                let mut bits = BitWriter::default();
                held.rows.write_column(column, row, &mut bits);
                bits.into_bytes()
            });
            let new = if attempt < 500 { other } else { vec![0] };
            let is_found = old != [0] && old != new && (attempt >= 500 || new != [0]);
            is_found
                && held.rows.read_column(column, victim, &mut BitReader::new(&new, &schema)).is_ok()
        })
    }
}
