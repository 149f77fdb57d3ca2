//! The members of the lists that iterators go through.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::values::Selection;
use crate::ecs::ColumnSet;
use crate::script::Reader;
use crate::script::bytecode::ListId;
use crate::script::lexicon::{ListSource, Shape, Table};
use crate::script::reader::ReadFrom;
use crate::script::state::{FactKey, Runtime, Subject};

thread_local! {
    /// Lists that earlier iterators have finished with, so that evaluation does not allocate.
    static SPARE_LISTS: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn with_spare_list<R>(work: impl FnOnce(&mut Vec<u32>) -> R) -> R {
    let mut list = SPARE_LISTS.with_borrow_mut(Vec::pop).unwrap_or_default();
    list.clear();
    let result = work(&mut list);
    SPARE_LISTS.with_borrow_mut(|spare| spare.push(list));
    result
}

impl<'a> Reader<'a> {
    /// The index of a relation's holders, if the reader may know them all.
    fn holder_index(&self, table: &Table) -> Option<&'a Runtime> {
        self.note(ColumnSet::ALL);
        let knows_all = matches!(self.source, ReadFrom::World(..))
            || self.is_common(table.kind.into(), table.level) && !self.has_spawned(table.kind);
        self.runtime().filter(|_| knows_all && table.shape == Shape::Relation)
    }

    /// Whether a list has all that are in play of a scenario's kind.
    pub(super) fn is_whole_kind(&self, list: ListId) -> bool {
        let list = &self.scripts.lexicon.lists[list as usize];
        matches!(list.source, ListSource::Everyone) && !self.has_spawned(list.of)
    }

    /// Visits the known members of a list in order, until `visit` breaks. `None` means that there
    /// may be others.
    pub(in crate::script) fn members(
        &self,
        list: ListId,
        subject: Subject,
        visit: &mut dyn FnMut(Subject) -> ControlFlow<()>,
    ) -> Option<()> {
        let of = self.scripts.lexicon.lists[list as usize].of;
        if !self.has_spawned(of) {
            return self.members_as_found(list, subject, visit);
        }
        with_spare_list(|members| {
            let is_whole = self.members_as_found(list, subject, &mut |member| {
                members.push(member.index());
                ControlFlow::Continue(())
            });
            self.sort(of, members);
            _ = members.iter().try_for_each(|&it| visit(Subject::new(of, it)));
            is_whole
        })
    }

    /// Scenario entities come in order, and spawned ones need not.
    fn members_as_found(
        &self,
        list: ListId,
        subject: Subject,
        visit: &mut dyn FnMut(Subject) -> ControlFlow<()>,
    ) -> Option<()> {
        let lexicon = &self.scripts.lexicon;
        let list = &lexicon.lists[list as usize];
        let from =
            list.from.map_or(Some(subject), |kind| self.if_exists(self.as_kind(subject, kind)?))?;
        if from == Subject::NOBODY {
            return Some(());
        }
        let count = self.public_count(list.of);
        let mut visit = |index: u32| visit(Subject::new(list.of, index));
        let mut those_for_which = |test: &dyn Fn(Subject) -> Option<bool>| {
            self.note(ColumnSet::ALL);
            let mut is_whole = true;
            let mut offer = |index| {
                let passes = test(Subject::new(list.of, index));
                is_whole &= passes.is_some();
                if passes == Some(true) { visit(index) } else { ControlFlow::Continue(()) }
            };
            _ = (0..count).try_for_each(&mut offer);
            if self.has_spawned(list.of) {
                self.for_each_spawned(list.of.into(), &mut |index| _ = offer(index))?;
            }
            is_whole.then_some(())
        };
        let about = |table, holder, about| Selection { about, ..self.select_all(table, holder) };
        match list.source {
            ListSource::Everyone => return those_for_which(&|member| self.is_in_play(member)),
            ListSource::Holders(table) => {
                match self.holder_index(&lexicon.tables[table as usize]) {
                    None => {
                        return those_for_which(&|it| {
                            Some(
                                self.facts(about(table, it, Some(self.fact_partner(from)?)))?
                                    .next()
                                    .is_some(),
                            )
                        });
                    }
                    Some(runtime) => {
                        let key = FactKey {
                            name: Runtime::ANY_NAME,
                            ..about(table, from, Some(self.fact_partner(from)?)).key()
                        };
                        let holders = super::indexes(runtime.holders(list.of, &key));
                        _ = holders
                            .filter(|&it| self.exists(Subject::new(list.of, it)) == Some(true))
                            .try_for_each(visit);
                    }
                }
            }
            ListSource::Partners(table) => {
                let mut last = Subject::NOBODY;
                let partners =
                    self.facts(about(table, from, None))?.map(|(key, _)| self.find(key.about));
                let distinct = partners
                    .filter(|&it| std::mem::replace(&mut last, it) != it && it.kind() == list.of);
                _ = distinct.map(Subject::index).try_for_each(visit);
            }
            ListSource::Owned => {
                let owner = self.owner_of(from)??;
                return self
                    .all_owned_of_kind(list.of.into(), owner, &mut |index| _ = visit(index));
            }
            ListSource::Group(ref members) => _ = members.iter().copied().try_for_each(visit),
            ListSource::SameGroup(property, ref groups) => {
                if let Some(&group) = groups.get(&(self.property(property, from)? as u64)) {
                    return self.members(group, from, &mut |member| visit(member.index()));
                }
            }
            ListSource::Pooled(own, others) => {
                return with_spare_list(|members| {
                    let mut is_whole = true;
                    let mut gather = |holder| {
                        let mut keep = |member: Subject| {
                            members.push(member.index());
                            ControlFlow::Continue(())
                        };
                        is_whole &= self.members(own, holder, &mut keep).is_some();
                        ControlFlow::Continue(())
                    };
                    _ = gather(from);
                    let are_all_found = self.members(others, from, &mut gather).is_some();
                    members.sort_unstable();
                    members.dedup();
                    _ = members.iter().copied().try_for_each(visit);
                    (is_whole && are_all_found).then_some(())
                });
            }
            ListSource::Native(ref fill) => {
                return with_spare_list(|members| {
                    let is_whole =
                        fill(self, from.index(), members).is_some() || self.absent().is_some();
                    members.sort_unstable();
                    members.dedup();
                    let is_member = |&it: &u32| {
                        it < count || self.exists(Subject::new(list.of, it)) == Some(true)
                    };
                    _ = members.iter().copied().filter(is_member).try_for_each(visit);
                    is_whole.then_some(())
                });
            }
        }
        Some(())
    }
}
