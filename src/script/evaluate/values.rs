//! Reads the values, scopes and facts that scripts name, from the world or a view. `None` always means
//! unknown.

use std::ops::ControlFlow;

use crate::ecs::{ColumnSet, Level};
use crate::num::Decimal;
use crate::script::Reader;
use crate::script::bytecode::{FactQuery, KeywordId, Operand, PropertyId, TableId, Target};
use crate::script::keywords::{ABSENT, MAX_ARGUMENTS, Parameter, Sort, Word};
use crate::script::lexicon::{Property, PropertySource, Table};
use crate::script::reader::ReadFrom;
use crate::script::state::{
    Context, Datum, Fact, FactKey, Name, StoredSubject, Subject, bit_is_set,
};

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
    pub about: Option<StoredSubject>,
    pub name: Option<Name>,
}

impl Selection<'_> {
    /// The first key that the selection can match. It is the only one if `about` and `name` are both given.
    pub fn key(&self) -> FactKey {
        let (about, name) = (self.about.unwrap_or_default(), self.name.unwrap_or_default());
        FactKey { table: self.table.name, about, name }
    }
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
            PropertySource::Field(read, at) if subject.kind() == property.kind => read
                .one(self, *at, subject.index())
                .or_else(|| match subject.is_missing() && read.is_owner() {
                    true => Some(self.owner_of(subject)?.to_raw()),
                    false => self.absent(),
                }),
            _ => self.property_slow_path(property, subject),
        }
    }

    #[inline(never)]
    fn property_slow_path(&self, property: &Property, subject: Subject) -> Option<i64> {
        let subject = self.if_exists(self.as_kind(subject, property.kind)?)?;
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
    pub(in crate::script) fn absent(&self) -> Option<i64> {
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
            PropertySource::Total(table) => {
                self.facts(whole(table))?.map(|it| it.1.value.number()).sum::<Decimal>().to_raw()
            }
            PropertySource::Highest(table) => {
                // Names are numbered as the files have them, so the first wins a tie.
                let rank = |it: &(&FactKey, &Fact)| std::cmp::Reverse(it.1.value.number());
                self.facts(whole(table))?.min_by_key(rank).map(|it| it.0.name).to_raw()
            }
            PropertySource::Via(link, inner, otherwise) => match self.keyword(link, subject)? {
                Datum::Subject(other) => self.property(inner, other)?,
                _ => otherwise,
            },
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
                names.get(subject.index() as usize).copied().filter(|&it| it != Name::NONE).to_raw()
            }
            PropertySource::Class(of, ref classes) => {
                classes.get(&(self.property(of, subject)? as u64)).copied().to_raw()
            }
            PropertySource::Field(..) | PropertySource::Computed(..) | PropertySource::Identity => {
                unreachable!("read directly")
            }
        })
    }

    pub(in crate::script) fn keyword(&self, keyword: KeywordId, subject: Subject) -> Option<Datum> {
        let lexicon = &self.scripts.lexicon;
        let Some(&Some(property)) =
            lexicon.words[keyword as usize].properties.get(usize::from(subject.kind()))
        else {
            return Some(Datum::Nothing);
        };
        let (sort, raw) =
            (lexicon.properties[property as usize].sort, self.property(property, subject)?);
        // Native code may give an id that the scenario does not have.
        let exists = |kind| {
            (0..Subject::LIMIT as i64).contains(&raw)
                && self.exists(Subject::new(kind, raw as u32)) != Some(false)
        };
        let is_valid = if let Sort::Subject(kind) = sort { exists(kind) } else { true };
        Some(if is_valid { Datum::from_raw(sort, raw) } else { Datum::Nothing })
    }

    pub(in crate::script) fn is_in_play(&self, subject: Subject) -> Option<bool> {
        match self.scripts.lexicon.scope(subject.kind()) {
            None => Some(false),
            Some(_) if self.is_eliminated(subject) || !self.exists(subject)? => Some(false),
            Some(scope) => {
                scope.in_play.map_or(Some(true), |it| Some(self.property(it, subject)? > 0))
            }
        }
    }

    #[inline]
    pub(in crate::script) fn target(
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
            Target::Fixed(subject) => self.bearer(subject),
            Target::Keyword(keyword) => subject(self.keyword(keyword, frame.this)?),
            Target::Saved(name) => {
                self.if_exists(match context.targets.iter().find(|saved| saved.0 == name) {
                    Some(saved) => saved.1,
                    None => self.global_target(name)?,
                })?
            }
        })
    }

    fn global_target(&self, name: Name) -> Option<Subject> {
        let (lexicon, global) = (&self.scripts.lexicon, self.scripts.lexicon.global());
        Some(
            match (
                self.value(self.select_one(lexicon.own.saved_targets, global, name))?,
                &lexicon.spawned_targets,
            ) {
                (Datum::Subject(it), Some(store)) if it.is_unknown() => {
                    self.find(**self.entries_in(store, global, Level::new(1))?.get(&name)?)
                }
                (Datum::Subject(it), _) => it,
                _ => Subject::NOBODY,
            },
        )
    }

    pub(in crate::script) fn operand(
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
                let subject =
                    self.if_exists(kind.map_or(Some(found), |kind| self.as_kind(found, kind))?)?;
                if subject == Subject::NOBODY { Datum::Nothing } else { Datum::Subject(subject) }
            }
            Operand::Keyword(of, keyword) => self.keyword(keyword, target(of)?)?,
            Operand::Fact(ref query) => match self.select(query, frame, context)? {
                Some(selection) => self.value_with_additions(selection)?,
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
        for (place, operand) in operands.iter().enumerate() {
            let (raw, parameter) = (&mut raws[place], &parameters[place]);
            *raw = self.operand(operand, frame, context)?.to_raw(parameter.sort);
            if let (Sort::Subject(kind), 0..) = (parameter.sort, *raw) {
                *raw = match parameter.is_id {
                    true => self.key_at(kind.into(), *raw as u32).0 as i64,
                    false if *raw < i64::from(self.public_count(kind)) => *raw,
                    false => ABSENT,
                };
            }
            let is_left_out =
                matches!(operand, Operand::Constant(_) | Operand::Target(Target::Fixed(_), _));
            if *raw == ABSENT && !(parameter.is_optional && is_left_out) {
                return Some(None);
            }
        }
        Some(Some(raws))
    }

    pub(super) fn select_all(&self, table_id: TableId, holder: Subject) -> Selection<'a> {
        let table = &self.scripts.lexicon.tables[table_id as usize];
        Selection { table_id, table, holder, about: None, name: None }
    }

    fn select_one(&self, table: TableId, holder: Subject, name: Name) -> Selection<'a> {
        Selection {
            about: Some(Subject::NOBODY.into()),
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
                Some(self.if_exists(
                    table.partner.map_or(Some(about), |kind| self.as_kind(about, kind))?,
                )?)
            }
            None => None,
        };
        let holder = self.if_exists(self.as_kind(holder, table.kind)?)?;
        if holder == Subject::NOBODY || about == Some(Subject::NOBODY) {
            return Some(None);
        }
        // A name without `@` is about nobody, rather than about anybody.
        let about =
            about.or((table.partner.is_none() && name.is_some()).then_some(Subject::NOBODY));
        let about = about.map_or(Some(None), |it| self.fact_partner(it).map(Some))?;
        Some(Some(Selection { table_id, table, holder, about, name }))
    }

    /// What a fact's key holds of the entity that it is about. A view is shown no fact about a spawned one.
    pub(super) fn fact_partner(&self, subject: Subject) -> Option<StoredSubject> {
        (self.absent().is_some() || !subject.is_spawned(self.schema))
            .then(|| self.store(subject).without_owner())
    }

    #[inline]
    pub(super) fn facts(
        &self,
        selection: Selection<'a>,
    ) -> Option<impl Iterator<Item = (&'a FactKey, &'a Fact)> + use<'a>> {
        let (Selection { table, holder, about, name, .. }, first) = (selection, selection.key());
        let is_exact = about.is_some() && name.is_some();
        if about.is_none() && table.partner.is_some_and(|it| self.has_spawned(it)) {
            self.absent()?;
        }
        let reader = *self;
        let is_current =
            move |key: &FactKey| !key.about.is_spawned() || !reader.find(key.about).is_missing();
        let all = self.entries(holder, table.level, |stores| &stores.facts)?.from(Some(&first));
        let in_range = move |key: &FactKey| {
            key.table == table.name
                && about.is_none_or(|it| it == key.about)
                && (!is_exact || *key == first)
        };
        Some(
            all.take_while(move |it| in_range(it.0))
                .filter(move |it| name.is_none_or(|name| name == it.0.name) && is_current(it.0)),
        )
    }

    #[inline]
    pub(super) fn value(&self, selection: Selection<'a>) -> Option<Datum> {
        let facts =
            self.entries(selection.holder, selection.table.level, |stores| &stores.facts)?;
        Some(facts.get(&selection.key()).map_or(selection.table.default, |fact| fact.value))
    }

    fn value_with_additions(&self, selection: Selection<'a>) -> Option<Datum> {
        let own = self.value(selection)?;
        let Some((plus, name)) = selection.table.plus.zip(selection.name) else { return Some(own) };
        let names = self.content::<crate::script::Names>();
        let counts = |key: &FactKey| {
            names
                .text(key.name)
                .split_once('/')
                .is_some_and(|(it, _)| it == "all" || it == names.text(name))
        };
        let additions =
            self.facts(self.select_all(plus, selection.holder))?.filter(|it| counts(it.0));
        let sum = additions.fold(own.number(), |sum, it| sum + it.1.value.number());
        Some(selection.table.within_bounds(Datum::Number(sum)))
    }

    /// A number, or yes as 1, from one of the language's own tables.
    pub(in crate::script) fn own_number(&self, table: TableId, holder: Subject) -> Option<Decimal> {
        self.own_value(table, holder, Name::NONE).map(Datum::number)
    }

    pub(in crate::script) fn own_value(
        &self,
        table: TableId,
        holder: Subject,
        name: Name,
    ) -> Option<Datum> {
        self.value(self.select_one(table, holder, name))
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
                Some(bit_is_set(runtime.holders(table.kind, key), subject.index()))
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
            Some(runtime) if !holder.is_spawned(self.schema) => {
                bit_is_set(runtime.holders(table.kind, key), holder.index())
            }
            _ => self.entries(holder, table.level, |it| &it.facts)?.get(key).is_some(),
        })
    }
}
