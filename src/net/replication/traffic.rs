//! Counting the bytes of diffs by component.

use std::cmp::Reverse;

use crate::ecs::Schema;
use crate::visibility::ViewCopy;

/// What one component's values have taken of all diffs, from
/// [`Server::traffic`](crate::net::Server::traffic).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentTraffic {
    /// The name of its kind.
    pub kind: &'static str,
    /// Its name. An empty one, of no kind, stands for the rest: headers, handles, levels and masks.
    pub component: &'static str,
    /// To all clients together, those that have left included.
    pub bytes: u64,
}

pub(super) struct Meter {
    /// By component.
    bits: Vec<u64>,
    pub all_bytes: u64,
}

impl Meter {
    pub fn new(schema: &Schema) -> Self {
        Self { bits: vec![0; schema.components.len()], all_bytes: 0 }
    }

    /// Takes over what a client's columns have counted. They count, since they are at hand.
    pub fn collect(&mut self, held: &mut ViewCopy) {
        for (copy, kind) in held.kinds.iter_mut().zip(&held.schema.kinds) {
            for (place, &component) in kind.shown.iter().enumerate() {
                self.bits[component] += copy.rows.column_mut(place).take_bits_written();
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
        all.sort_by_key(|it| Reverse(it.bytes));
        all
    }
}
