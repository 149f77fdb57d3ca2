//! What a system reads and writes.

use std::any::{TypeId, type_name};

use crate::ecs::Schema;

/// How a system uses a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Read,
    Write,
    /// A modifier array of the kind.
    Modifiers,
    Resource,
    Content,
    Relation,
    Kind,
    Event,
}

/// Everything that one system's parameters borrow.
#[derive(Clone, Default)]
pub struct Access {
    pub(crate) needs: Vec<(Need, TypeId, &'static str)>,
}

impl Access {
    pub(crate) fn need<T: 'static>(&mut self, need: Need) {
        self.needs.push((need, TypeId::of::<T>(), type_name::<T>()));
    }

    /// Lists every borrow so far twice, because each thread makes it. A write among them then conflicts with
    /// itself.
    pub(crate) fn share(&mut self) {
        self.needs.extend_from_within(..);
    }

    pub(crate) fn of(&self, wanted: Need) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.needs.iter().filter(move |need| need.0 == wanted).map(|need| (need.1, need.2))
    }

    fn borrows(&self, component: TypeId) -> usize {
        self.of(Need::Read).chain(self.of(Need::Write)).filter(|(id, _)| *id == component).count()
    }

    /// A component that the system writes and also borrows otherwise, on which hecs would panic.
    pub(crate) fn self_conflict(&self) -> Option<&'static str> {
        self.of(Need::Write).find(|(id, _)| self.borrows(*id) > 1).map(|(_, name)| name)
    }

    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| a.of(Need::Write).any(|(id, _)| b.borrows(id) > 0);
        disturbs(self, other) || disturbs(other, self)
    }

    /// The schema's indexes of the components that the system reads, or writes.
    pub(crate) fn components(&self, need: Need, schema: &Schema) -> Vec<usize> {
        self.of(need).filter_map(|(id, _)| schema.component_index(id)).collect()
    }
}
