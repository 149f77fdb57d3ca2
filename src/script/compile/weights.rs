//! Compiling numbers that conditions multiply: AI weights, and the mean time to happen.

use super::{Assembler, Clause, Compiler, Scopes};
use crate::num::Decimal;
use crate::script::bytecode::{Test, Trigger, Weight};
use crate::script::problems::Candidates;
use crate::script::{Block, Entry};

const WEIGHT_KEYS: &[&str] = &["factor", "base", "modifier"];
const TIME_KEYS: &[&str] = &["days", "months", "years", "factor", "modifier"];

impl Compiler<'_> {
    /// Compiles a weight: `{ factor = N modifier = { factor = N … } }`, or a number alone.
    pub fn weight(&mut self, clause: &Clause<'_>, scopes: Scopes) -> Weight {
        let Some(block) = clause.value.block() else {
            return Weight::constant(self.note(self.number(clause)).unwrap_or_default());
        };
        let mut weight = Weight::constant(Decimal::ONE);
        for part in self.parts(block).filter(|part| !part.key.is("modifier")) {
            let factor = match part.key.is("factor") || part.key.is("base") {
                true => self.number(&part),
                false => Err(self.unknown_key(
                    &part,
                    clause.name(),
                    Some(Candidates::Words(WEIGHT_KEYS)),
                )),
            };
            weight.base *= self.note(factor).unwrap_or_default();
        }
        self.add_factors(block, &mut weight, scopes);
        weight
    }

    /// Compiles a mean time to happen, which is a half-life in ticks. Returns `None` if the block gives no time.
    pub fn mean_time(&mut self, clause: &Clause<'_>, scopes: Scopes) -> Option<Weight> {
        let block = self.note(self.block(clause))?;
        let (mut days, mut factor) = (None, Decimal::ONE);
        for part in self.parts(block) {
            match TIME_KEYS.iter().position(|key| part.key.is(key)) {
                Some(unit @ 0..3) => {
                    let amount = self.note(self.number(&part))? * self.unit_days()[unit];
                    *days.get_or_insert(Decimal::ZERO) += amount;
                }
                Some(3) => factor *= self.note(self.number(&part))?,
                Some(_) => {}
                None => self.note(Err(self.unknown_key(
                    &part,
                    clause.name(),
                    Some(Candidates::Words(TIME_KEYS)),
                )))?,
            }
        }
        let mut weight = Weight::constant(days? * factor * self.schema.calendar.ticks_in(1).into());
        self.add_factors(block, &mut weight, scopes);
        Some(weight)
    }

    /// Adds the factor of each `modifier` in a block.
    pub(super) fn add_factors(&mut self, block: Block<'_>, weight: &mut Weight, scopes: Scopes) {
        for modifier in
            block.entries().filter(|entry| entry.has_key("modifier")).filter_map(Clause::of)
        {
            let Some(block) = self.note(self.block(&modifier)) else { continue };
            let factor = block
                .get("factor")
                .and_then(Clause::of)
                .map_or(Ok(Decimal::ONE), |it| self.number(&it));
            let condition = self.trigger_of_block(block, "factor", scopes);
            weight.factors.extend(self.note(factor).map(|factor| (factor, condition)));
        }
    }

    /// The condition that the contents of these blocks do not all hold.
    pub(super) fn unless(&mut self, blocks: &[Entry<'_>], scopes: Scopes) -> Option<Trigger> {
        let (trigger, mut out) = (self.trigger_of_blocks(blocks, scopes)?, Assembler::default());
        let negation = out.open(Test::Neither, None);
        out.count_call(&trigger);
        out.leaf(Test::Call(trigger), None);
        out.close(negation);
        Some(out.finish())
    }
}
