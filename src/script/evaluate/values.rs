//! Reads the values, scopes, facts and lists that scripts name, from the world or a view. `None` always means
//! unknown.

use std::cell::RefCell;
use std::ops::ControlFlow;

use crate::ecs::ColumnSet;
use crate::num::Decimal;
use crate::script::Reader;
use crate::script::bytecode::{FactQuery, KeywordId, ListId, Operand, PropertyId, TableId, Target};
use crate::script::keywords::{ABSENT, MAX_ARGUMENTS, Parameter, Sort, Word};
use crate::script::lexicon::{ListSource, Property, PropertySource, Shape, Table};
use crate::script::reader::ReadFrom;
use crate::script::state::{Context, Datum, Fact, FactKey, Name, Runtime, Subject, bit_is_set};

/// The scopes that change as a script goes deeper.
#[derive(Clone, Copy)]
pub(in crate::script) struct Frame {
    pub this: Subject,
    pub prev: Subject,
}

impl Frame {
    pub fn of(this: Subject) -> Self {
        Self { this, prev: Subject::NOBODY }
    }

    #[inline]
    pub fn entering(self, subject: Subject) -> Self {
        Self { this: subject, prev: self.this }
    }
}

/// The facts of one holder that a query selects. A part that is `None` matches anything.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub table_id: TableId,
    pub table: &'a Table,
    pub holder: Subject,
    pub about: Option<Subject>,
    pub name: Option<Name>,
}

impl Selection<'_> {
    /// The first key that the selection can match. It is the only one if `about` and `name` are both given.
    pub fn key(&self) -> FactKey {
        let (about, name) = (self.about.unwrap_or_default(), self.name.unwrap_or_default());
        FactKey { table: self.table.name, about, name }
    }
}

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
    /// The entity of a kind that a subject stands for: itself, its owner's, or the world.
    #[inline]
    pub(in crate::script) fn as_kind(&self, subject: Subject, kind: u8) -> Option<Subject> {
        if subject.kind() == kind { Some(subject) } else { self.as_other_kind(subject, kind) }
    }

    fn as_other_kind(&self, subject: Subject, kind: u8) -> Option<Subject> {
        let lexicon = &self.scripts.lexicon;
        Some(match kind {
            _ if kind == lexicon.global_kind => lexicon.global(),
            _ if Some(kind) == lexicon.faction_kind => {
                lexicon.faction_subject(self.owner_of(subject)?)
            }
            _ => Subject::NOBODY,
        })
    }

    #[inline(always)]
    pub(in crate::script) fn property(
        &self,
        property: PropertyId,
        subject: Subject,
    ) -> Option<i64> {
        let property = &self.scripts.lexicon.properties[property as usize];
        match &property.source {
            PropertySource::Field(read, at) if subject.kind() == property.kind => {
                read.one(self, *at, subject.index()).or_else(|| self.absent())
            }
            _ => self.property_slow_path(property, subject),
        }
    }

    #[inline(never)]
    fn property_slow_path(&self, property: &Property, subject: Subject) -> Option<i64> {
        let subject = self.as_kind(subject, property.kind)?;
        match &property.source {
            _ if subject == Subject::NOBODY => Some(ABSENT),
            PropertySource::Field(read, at) | PropertySource::Computed(read, at) => {
                read.one(self, *at, subject.index()).or(self.absent())
            }
            PropertySource::Identity => Some(subject.index().into()),
            source => self.derived_property(source, property.sort, subject),
        }
    }

    /// What it means when native code has no answer: on the world the value is absent, and on a view it is
    /// unknown.
    #[inline]
    pub(super) fn absent(&self) -> Option<i64> {
        matches!(self.source, ReadFrom::World(..)).then_some(ABSENT)
    }

    fn derived_property(
        &self,
        source: &PropertySource,
        sort: Sort<u8>,
        subject: Subject,
    ) -> Option<i64> {
        let count = |count: usize| match sort {
            Sort::YesOrNo => (count > 0).to_raw(),
            _ => (count as u32).to_raw(),
        };
        let whole = |table| self.select_all(table, subject);
        Some(match *source {
            PropertySource::Stored(table) => self.value(whole(table))?.to_raw(sort),
            PropertySource::Facts(table) => count(self.facts(whole(table))?.count()),
            PropertySource::Members(list) => {
                let mut members = 0;
                self.members(list, subject, &mut |_| {
                    members += 1;
                    ControlFlow::Continue(())
                })?;
                count(members)
            }
            PropertySource::First(list) => {
                let mut first = ABSENT;
                self.members(list, subject, &mut |member| {
                    first = member.index().into();
                    ControlFlow::Break(())
                })?;
                first
            }
            PropertySource::Fixed(ref names) => {
                Some(names[subject.index() as usize]).filter(|&it| it != Name::NONE).to_raw()
            }
            PropertySource::Class(of, ref classes) => {
                classes.get(&(self.property(of, subject)? as u64)).copied().to_raw()
            }
            PropertySource::Field(..) | PropertySource::Computed(..) | PropertySource::Identity => {
                unreachable!("read directly")
            }
        })
    }

    pub(super) fn keyword(&self, keyword: KeywordId, subject: Subject) -> Option<Datum> {
        let lexicon = &self.scripts.lexicon;
        let Some(&Some(property)) =
            lexicon.words[keyword as usize].properties.get(usize::from(subject.kind()))
        else {
            return Some(Datum::Nothing);
        };
        let (sort, raw) =
            (lexicon.properties[property as usize].sort, self.property(property, subject)?);
        // Native code may give an id that the scenario does not have.
        let exists =
            |kind| lexicon.scope(kind).is_some_and(|it| (0..it.count.into()).contains(&raw));
        let is_valid = if let Sort::Subject(kind) = sort { exists(kind) } else { true };
        Some(if is_valid { Datum::from_raw(sort, raw) } else { Datum::Nothing })
    }

    pub(in crate::script) fn is_in_play(&self, subject: Subject) -> Option<bool> {
        match self.scripts.lexicon.scope(subject.kind()) {
            None => Some(false),
            Some(scope) => {
                scope.in_play.map_or(Some(true), |it| Some(self.property(it, subject)? > 0))
            }
        }
    }

    #[inline]
    pub(super) fn target(
        &self,
        target: Target,
        frame: Frame,
        context: &Context,
    ) -> Option<Subject> {
        let subject = |datum| if let Datum::Subject(it) = datum { it } else { Subject::NOBODY };
        Some(match target {
            Target::This => frame.this,
            Target::Root => context.root,
            Target::From => context.from,
            Target::Prev => frame.prev,
            Target::Fixed(subject) => subject,
            Target::Keyword(keyword) => subject(self.keyword(keyword, frame.this)?),
            Target::Saved(name) => match context.targets.iter().find(|saved| saved.0 == name) {
                Some(saved) => saved.1,
                None => {
                    let lexicon = &self.scripts.lexicon;
                    subject(self.value(self.select_one(
                        lexicon.own.saved_targets,
                        lexicon.global(),
                        name,
                    ))?)
                }
            },
        })
    }

    pub(super) fn operand(
        &self,
        operand: &Operand,
        frame: Frame,
        context: &Context,
    ) -> Option<Datum> {
        let target = |target| self.target(target, frame, context);
        Some(match *operand {
            Operand::Constant(datum) => datum,
            Operand::Target(which, kind) => {
                let found = target(which)?;
                let subject = kind.map_or(Some(found), |kind| self.as_kind(found, kind))?;
                if subject == Subject::NOBODY { Datum::Nothing } else { Datum::Subject(subject) }
            }
            Operand::Keyword(of, keyword) => self.keyword(keyword, target(of)?)?,
            Operand::Fact(ref query) => match self.select(query, frame, context)? {
                Some(selection) => self.value(selection)?,
                None => Datum::Nothing,
            },
            Operand::Modifier(of, hash) => {
                Datum::Number(self.modifier_totals(target(of)?, hash)?.sum())
            }
            Operand::Local(_) => Datum::Number(Decimal::ZERO),
        })
    }

    /// The raw arguments of native code; `Some(None)` if one that it needs is missing.
    pub(super) fn arguments(
        &self,
        (operands, parameters): (&[Operand], &[Parameter<u8>]),
        frame: Frame,
        context: &Context,
    ) -> Option<Option<[i64; MAX_ARGUMENTS]>> {
        let mut raws = [ABSENT; MAX_ARGUMENTS];
        for ((raw, operand), parameter) in raws.iter_mut().zip(operands).zip(parameters) {
            *raw = self.operand(operand, frame, context)?.to_raw(parameter.sort);
            let is_left_out =
                matches!(operand, Operand::Constant(_) | Operand::Target(Target::Fixed(_), _));
            if *raw == ABSENT && !(parameter.is_optional && is_left_out) {
                return Some(None);
            }
        }
        Some(Some(raws))
    }

    fn select_all(&self, table_id: TableId, holder: Subject) -> Selection<'a> {
        let table = &self.scripts.lexicon.tables[table_id as usize];
        Selection { table_id, table, holder, about: None, name: None }
    }

    fn select_one(&self, table: TableId, holder: Subject, name: Name) -> Selection<'a> {
        Selection {
            about: Some(Subject::NOBODY),
            name: Some(name),
            ..self.select_all(table, holder)
        }
    }

    /// What a query picks out; `Some(None)` if a scope or name in it is nothing.
    pub(super) fn select(
        &self,
        query: &FactQuery,
        frame: Frame,
        context: &Context,
    ) -> Option<Option<Selection<'a>>> {
        let (lexicon, holder) = (&self.scripts.lexicon, self.target(query.holder, frame, context)?);
        let Some(table_id) = query.table.or_else(|| Some(lexicon.scope(holder.kind())?.variables))
        else {
            return Some(None);
        };
        let table = &lexicon.tables[table_id as usize];
        let name = match query.name.as_ref().map(|name| self.operand(name, frame, context)) {
            None => None,
            Some(None) => return None,
            Some(Some(Datum::Name(name))) => Some(name),
            Some(Some(_)) => return Some(None),
        };
        let about = match query.about {
            Some(about) => {
                let about = self.target(about, frame, context)?;
                Some(table.partner.map_or(Some(about), |kind| self.as_kind(about, kind))?)
            }
            None => None,
        };
        let holder = self.as_kind(holder, table.kind)?;
        if holder == Subject::NOBODY || about == Some(Subject::NOBODY) {
            return Some(None);
        }
        // A name without `@` is about nobody, rather than about anybody.
        let about =
            about.or((table.partner.is_none() && name.is_some()).then_some(Subject::NOBODY));
        Some(Some(Selection { table_id, table, holder, about, name }))
    }

    pub(super) fn facts(
        &self,
        selection: Selection<'a>,
    ) -> Option<impl Iterator<Item = (&'a FactKey, &'a Fact)> + use<'a>> {
        let (Selection { table, holder, about, name, .. }, first) = (selection, selection.key());
        let is_exact = about.is_some() && name.is_some();
        let all = self.entries(holder, table.level, |stores| &stores.facts)?.from(Some(&first));
        let in_range = move |key: &FactKey| {
            key.table == table.name
                && about.is_none_or(|it| it == key.about)
                && (!is_exact || *key == first)
        };
        Some(
            all.take_while(move |it| in_range(it.0))
                .filter(move |it| name.is_none_or(|name| name == it.0.name)),
        )
    }

    pub(super) fn value(&self, selection: Selection<'a>) -> Option<Datum> {
        let facts =
            self.entries(selection.holder, selection.table.level, |stores| &stores.facts)?;
        Some(facts.get(&selection.key()).map_or(selection.table.default, |fact| fact.value))
    }

    /// A number, or yes as 1, from one of the language's own tables.
    pub(in crate::script) fn own_number(&self, table: TableId, holder: Subject) -> Option<Decimal> {
        Some(self.value(self.select_one(table, holder, Name::NONE))?.number())
    }

    #[inline(always)]
    pub(in crate::script) fn has_flag(
        &self,
        table: TableId,
        key: &FactKey,
        subject: Subject,
    ) -> Option<bool> {
        let table = &self.scripts.lexicon.tables[table as usize];
        match self.source {
            ReadFrom::World(_, runtime) if subject.kind() == table.kind => {
                Some(bit_is_set(runtime.holders(key), subject.index()))
            }
            _ => self.has_flag_slow_path(table, key, subject),
        }
    }

    #[inline(never)]
    fn has_flag_slow_path(&self, table: &Table, key: &FactKey, subject: Subject) -> Option<bool> {
        let holder = self.as_kind(subject, table.kind)?;
        let facts = self.scripts.lexicon.scope(table.kind).and_then(|it| it.stores.facts.column());
        self.note(ColumnSet::of(facts));
        Some(match self.runtime() {
            _ if holder == Subject::NOBODY => false,
            _ if !self.knows(holder, table.level) => return None,
            Some(runtime) => bit_is_set(runtime.holders(key), holder.index()),
            None => self.entries(holder, table.level, |it| &it.facts)?.get(key).is_some(),
        })
    }

    /// The index of a relation's holders, if the reader may know them all.
    fn index_of(&self, table: &Table) -> Option<&'a Runtime> {
        self.note(ColumnSet::ALL);
        let knows_all = matches!(self.source, ReadFrom::World(..))
            || self.is_common(table.kind.into(), table.level);
        self.runtime().filter(|_| knows_all && table.shape == Shape::Relation)
    }

    /// Visits the known members of a list in order, until `visit` breaks. `None` means that there
    /// may be others.
    pub(super) fn members(
        &self,
        list: ListId,
        subject: Subject,
        visit: &mut dyn FnMut(Subject) -> ControlFlow<()>,
    ) -> Option<()> {
        let lexicon = &self.scripts.lexicon;
        let list = &lexicon.lists[list as usize];
        let from = list.from.map_or(Some(subject), |kind| self.as_kind(subject, kind))?;
        if from == Subject::NOBODY {
            return Some(());
        }
        let count = lexicon.scope(list.of).map_or(0, |scope| scope.count);
        let mut visit = |index: u32| visit(Subject::new(list.of, index));
        let mut those_for_which = |test: &dyn Fn(Subject) -> Option<bool>| {
            let mut is_whole = true;
            _ = (0..count).try_for_each(|index| {
                let passes = test(Subject::new(list.of, index));
                is_whole &= passes.is_some();
                if passes == Some(true) { visit(index) } else { ControlFlow::Continue(()) }
            });
            is_whole.then_some(())
        };
        let about = |table, holder, about| Selection { about, ..self.select_all(table, holder) };
        match list.source {
            ListSource::Everyone => return those_for_which(&|member| self.is_in_play(member)),
            ListSource::Holders(table) => match self.index_of(&lexicon.tables[table as usize]) {
                None => {
                    return those_for_which(&|it| {
                        Some(self.facts(about(table, it, Some(from)))?.next().is_some())
                    });
                }
                Some(runtime) => {
                    let key =
                        FactKey { name: Runtime::ANY_NAME, ..about(table, from, Some(from)).key() };
                    _ = super::indexes(runtime.holders(&key)).try_for_each(visit);
                }
            },
            ListSource::Partners(table) => {
                let mut last = Subject::NOBODY;
                let partners = self.facts(about(table, from, None))?.map(|(key, _)| key.about);
                let distinct = partners
                    .filter(|&it| std::mem::replace(&mut last, it) != it && it.kind() == list.of);
                _ = distinct.map(Subject::index).try_for_each(visit);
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
                    _ = members.iter().copied().take_while(|&it| it < count).try_for_each(visit);
                    is_whole.then_some(())
                });
            }
        }
        Some(())
    }
}
