//! What the leak check reports when it fails.

use std::fmt;

use super::findings::declarations;
use crate::num::Tick;

/// How many further leaks a report describes. It always gives the declarations for all of them.
const MOST_DESCRIBED: usize = 9;

/// Something that a faction was told which depends on what it cannot know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leak {
    /// The tick on which the leak showed.
    pub tick: Tick,
    /// Where the leak showed: `the view`, the first message that differs, such as `message 412 (Diff)`, or
    /// another result that differs, such as `the AI's turn`.
    pub message: String,
    /// The entity that the leak is about, as its kind and its name, handle or key, if there is one.
    pub entity: Option<String>,
    /// The field that differs in the views, or if the views are equal, the hidden field that leaked.
    pub field: String,
    /// The field's value without the hidden change, and with it.
    pub values: [String; 2],
    /// For a leak through a rule, the hidden field that was changed, such as `army.location`.
    pub hidden: Option<String>,
    /// For a leak through a rule, that rule, such as `system march` or `event comet.1`.
    pub carrier: Option<String>,
    /// Every other leak through a rule that the audit found. These have no `others` or `declarations`.
    pub others: Vec<Leak>,
    /// The lines for [`SimBuilder::discloses`](crate::SimBuilder::discloses) that would declare this
    /// leak and the others. A leak that no rule carried cannot be declared.
    pub declarations: Vec<String>,
}

impl Leak {
    pub(super) fn new(
        tick: Tick,
        message: String,
        (entity, field): (Option<String>, String),
        values: [String; 2],
    ) -> Self {
        let (hidden, carrier, others, declarations) = Default::default();
        Self { tick, message, entity, field, values, hidden, carrier, others, declarations }
    }

    /// Merges the leaks of both phases into one, or returns `None` if there are none.
    pub(super) fn summarise(sent: Option<Box<Self>>, mut by_rules: Vec<Self>) -> Option<Box<Self>> {
        let declarations = declarations(&by_rules);
        let first = match sent {
            Some(mut sent) => {
                // The inert phase cannot tell which rule made two messages differ.
                if let Some(place) = by_rules.iter().position(|it| it.field == sent.field) {
                    let same = by_rules.remove(place);
                    (sent.hidden, sent.carrier) = (same.hidden, same.carrier);
                }
                *sent
            }
            None if by_rules.is_empty() => return None,
            None => by_rules.remove(0),
        };
        Some(Box::new(Self { others: by_rules, declarations, ..first }))
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, message, entity, field, values: [first, twin], .. } = self;
        let entity = entity.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        write!(f, "a leak on tick {}, in {message}: ", tick.0)?;
        match self.hidden.as_ref().zip(self.carrier.as_ref()) {
            Some((hidden, carrier)) => write!(
                f,
                "`{carrier}` carries the hidden `{hidden}` into `{field}`{entity}, which is {first}, and {twin} after a hidden change"
            ),
            None => write!(f, "{field}{entity} is {first} on one server and {twin} on its twin"),
        }
    }
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f)?;
        for other in self.others.iter().take(MOST_DESCRIBED) {
            writeln!(f)?;
            other.describe(f)?;
        }
        if let more @ 1.. = self.others.len().saturating_sub(MOST_DESCRIBED) {
            write!(f, "\nand {more} more")?;
        }
        if !self.declarations.is_empty() {
            write!(
                f,
                "\nTo declare what is meant, give these lines to `SimBuilder::discloses`{}:",
                super::scripts::advice_on_files()
            )?;
        }
        self.declarations.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}
