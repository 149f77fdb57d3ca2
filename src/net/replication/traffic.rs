//! Counting the bytes of diffs by component.

use std::cmp::Reverse;

use crate::ecs::{Schema, SharedSort};
use crate::visibility::ViewCopy;

/// How many bytes one component's values have taken in all diffs, from
/// [`Server::traffic`](crate::net::Server::traffic).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentTraffic {
    /// The name of the component's kind.
    pub kind: &'static str,
    /// The component's name. An entry with an empty name and kind counts everything else: headers,
    /// handles, levels and masks.
    pub component: &'static str,
    /// The bytes sent to all clients together, including clients that have left.
    pub bytes: u64,
}

pub(super) struct TrafficMeter {
    /// The bits written, by component index.
    bits: Vec<u64>,
    pub all_bytes: u64,
}

impl TrafficMeter {
    pub fn new(schema: &Schema) -> Self {
        Self { bits: vec![0; schema.components.len()], all_bytes: 0 }
    }

    /// Moves the counts from a client's columns into the totals. The columns do the counting because they
    /// are already in the cache when a value is written.
    pub fn collect(&mut self, held: &mut ViewCopy) {
        for (copy, kind) in held.kinds.iter_mut().zip(&held.schema.kinds) {
            for (column, &component) in kind.shown.iter().enumerate() {
                self.bits[component] += copy.rows.column_mut(column).take_bits_written();
            }
        }
    }

    pub fn report(&self, schema: &Schema) -> Vec<ComponentTraffic> {
        let shown = schema.components.iter().filter(|it| it.shown_index.is_some());
        let mut all = Vec::from_iter(shown.map(|it| ComponentTraffic {
            kind: schema.kinds[it.kind].name,
            component: it.name,
            bytes: self.bits[it.index] / 8,
        }));
        let rest = self.all_bytes - all.iter().map(|it| it.bytes).sum::<u64>();
        all.push(ComponentTraffic { kind: "", component: "", bytes: rest });
        all.shared_sort_by_key(|it| Reverse(it.bytes));
        all
    }
}
