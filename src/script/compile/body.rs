//! Sorting the entries of a block: its limits, its chains of `if` and `else`, and the rest.

use smallvec::{SmallVec, smallvec};

use crate::script::{Entry, Scalar};

/// A few entries, which mostly need no allocation.
pub(in crate::script) type Entries<'d> = SmallVec<[Entry<'d>; 2]>;

pub(in crate::script) enum Statement<'d> {
    One(Entry<'d>),
    /// An `if`, and each `else_if` and `else` that follows it.
    Chain(Entries<'d>),
}

impl<'d> Statement<'d> {
    pub fn first(&self) -> Entry<'d> {
        match self {
            Self::One(entry) => *entry,
            Self::Chain(entries) => entries[0],
        }
    }
}

#[derive(Default)]
pub(in crate::script) struct Body<'d> {
    pub statements: SmallVec<[Statement<'d>; 4]>,
    /// The `limit` blocks. A limit need not come first, and there may be several.
    pub limits: Entries<'d>,
    /// In the body of a branch, the branches that are written inside it.
    inner_branches: Vec<Entry<'d>>,
}

/// Returns whether an entry is a lone `$parameter$` that was not given, and so stands for no statements.
#[inline]
pub(super) fn is_blank(entry: Entry<'_>) -> bool {
    let is_parameter =
        |word: Scalar<'_>| matches!(word.raw().as_bytes(), [b'$'] | [b'$', .., b'$']);
    entry.operator().is_none() && entry.value().scalar().is_some_and(is_parameter)
}

#[inline]
fn is_else(entry: Entry<'_>) -> bool {
    entry.has_key("else") || entry.has_key("else_if")
}

impl<'d> Body<'d> {
    /// Sorts a block's entries. Those with one of the `own_keys` belong to the enclosing construct, and are
    /// left out.
    pub fn of(entries: impl IntoIterator<Item = Entry<'d>>, own_keys: &[&str]) -> Self {
        Self::sort(entries, own_keys, false)
    }

    fn sort(
        entries: impl IntoIterator<Item = Entry<'d>>,
        own_keys: &[&str],
        is_branch: bool,
    ) -> Self {
        let mut body = Self::default();
        for entry in entries.into_iter().filter(|&entry| !is_blank(entry)) {
            if entry.has_key("limit") {
                body.limits.push(entry);
            } else if entry.has_key("if") {
                body.statements.push(Statement::Chain(smallvec![entry]));
            } else if is_else(entry) {
                body.add_else(entry, is_branch);
            } else if !own_keys.iter().any(|key| entry.has_key(key)) {
                body.statements.push(Statement::One(entry));
            }
        }
        body
    }

    fn add_else(&mut self, entry: Entry<'d>, is_branch: bool) {
        // Outside a branch, other statements may come between an `if` and its `else`.
        let reach = if is_branch { 1 } else { usize::MAX };
        let chain = self.statements.iter_mut().rev().take(reach).find_map(|it| match it {
            Statement::Chain(chain) => Some(chain),
            Statement::One(_) => None,
        });
        match chain.filter(|chain| !chain[chain.len() - 1].has_key("else")) {
            Some(chain) => chain.push(entry),
            None if is_branch => self.inner_branches.push(entry),
            None => self.statements.push(Statement::Chain(smallvec![entry])),
        }
    }

    /// Each branch of a chain in the order in which it is tried, with its body.
    pub fn branches(chain: &[Entry<'d>]) -> Vec<(Entry<'d>, Self)> {
        let (mut waiting, mut branches) =
            (Entries::from_iter(chain.iter().rev().copied()), Vec::with_capacity(chain.len()));
        while let Some(branch) = waiting.pop() {
            let mut body = Self::sort(branch.value().block().into_iter().flatten(), &[], true);
            waiting.extend(body.inner_branches.drain(..).rev());
            branches.push((branch, body));
        }
        branches
    }
}
