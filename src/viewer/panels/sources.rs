//! Tooltips that say where a number comes from.

use super::{Line, PanelBuilder, Tone};
use crate::viewer::text::{number, percent, signed};
use crate::{Contribution, Decimal, Explanation, Known, Modified, Modifier, Operation};

impl PanelBuilder<'_> {
    /// A line for each effect behind a value. A value whose base is 1 is a factor, shown as a percentage.
    pub(super) fn sources(&self, explanation: &Explanation) -> Vec<Line> {
        let source = |it: &Contribution| {
            let is_share = explanation.base == Decimal::ONE || it.operation == Operation::Multiply;
            let amount = if is_share { percent(it.amount, signed) } else { signed(it.amount) };
            let ends = [("since", it.since), ("until", it.until)];
            let ends = ends
                .into_iter()
                .filter_map(|(word, tick)| Some(format!("{word} {}", self.date(tick?))));
            Line::new(self.title(&it.effect), amount).note(ends.reduce(|a, b| format!("{a}, {b}")))
        };
        explanation
            .contributions
            .iter()
            .filter(|it| it.amount != Decimal::ZERO)
            .map(source)
            .collect()
    }

    /// A modifier's value, with its base and sources as the tooltip.
    pub(super) fn modifier<K: Modified>(
        &self,
        entity: &Known<'_, K>,
        (label, modifier): (&str, Modifier<K>),
    ) -> Line {
        let explanation = entity.explain(modifier);
        let write = |value| match explanation.base == Decimal::ONE {
            true => percent(value, number),
            false => number(value),
        };
        let base = Line::new("Base", write(explanation.base)).tone(Tone::Faint);
        Line::new(label, write(explanation.value)).tip([base]).tip(self.sources(&explanation))
    }

    /// What an effect would do, in the words of scripts.
    pub(super) fn template(&self, name: &str) -> Vec<Line> {
        let entries =
            self.perspective.ruleset.effect_template(name).into_iter().flat_map(|it| it.entries());
        let line = |(modifier, operation, amount)| match operation {
            Operation::Multiply => Line::new(self.title(modifier), percent(amount, signed)),
            _ => Line::new(self.title(modifier), signed(amount)),
        };
        entries.map(line).collect()
    }
}
