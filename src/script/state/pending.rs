//! Events that wait for a date or an answer, and the decisions that a faction may take.

use fogline_macros::Field;
use serde::{Deserialize, Serialize};

use super::stored_subject::HoldsSubjects;
use super::{Name, StoredSubject, Subject};
use crate::num::Tick;
use crate::script::Truth;

/// The scopes that a script starts with.
#[derive(Clone, Default)]
pub(in crate::script) struct Context {
    pub root: Subject,
    pub from: Subject,
    /// The saved event targets.
    pub targets: Vec<(Name, Subject)>,
}

impl Context {
    pub fn of(root: Subject) -> Self {
        Self { root, from: Subject::NOBODY, targets: Vec::new() }
    }
}

/// A [`Context`] that outlasts the step.
#[derive(Field, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) struct StoredContext {
    pub root: StoredSubject,
    pub from: StoredSubject,
    pub targets: Vec<(Name, StoredSubject)>,
}

/// An event that will fire on a tick, if its trigger then holds.
#[derive(Field, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) struct Waiting {
    pub event: Name,
    pub context: StoredContext,
}

/// An event that a faction has yet to answer. Showing it discloses those of its scopes that are the scenario's.
#[derive(Field, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) struct Open {
    pub event: Name,
    pub context: StoredContext,
    pub deadline: Tick,
    /// The options that were tried, and that hidden facts prevented.
    pub barred: Vec<u16>,
}

impl HoldsSubjects for Open {
    fn for_each_subject(&mut self, visit: &mut dyn FnMut(&mut StoredSubject)) {
        let StoredContext { root, from, targets } = &mut self.context;
        [root, from].into_iter().chain(targets.iter_mut().map(|it| &mut it.1)).for_each(visit);
    }
}

/// How a decision stands for a faction.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) struct Listing {
    /// Whether the decision can be taken, or `None` if its potential is known not to hold.
    pub allowed: Option<Truth>,
    /// When it may next be tried.
    pub cooldown: Option<Tick>,
}
