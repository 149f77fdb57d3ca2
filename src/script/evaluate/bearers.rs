//! Which faction bears which name. Two may swap names, as when one nation takes another's tag.

use super::values::Selection;
use crate::ecs::{Entities, Faction};
use crate::script::bytecode::{Interval, PropertyId, Test};
use crate::script::evaluate::KeptAnswers;
use crate::script::state::{Datum, Fact, FactKey, Name, Runtime, Subject};
use crate::script::{Reader, Scripts};

impl Reader<'_> {
    /// The faction whose name this one now has in scripts and texts. That is itself, unless a script has swapped names.
    pub fn known_as(&self, faction: Faction) -> Faction {
        let named = self.named_as(self.scripts.lexicon.faction_subject(Some(faction)));
        if named == Subject::NOBODY { faction } else { Faction::new(named.index() as u16) }
    }

    /// A swap outdates all kept answers, so this read is not noted.
    #[inline]
    fn bearers_for(&self, subject: Subject) -> Option<(Self, Selection<'_>)> {
        let lexicon = &self.scripts.lexicon;
        let may_differ = Some(subject.kind()) == lexicon.faction_kind
            && self.runtime().is_none_or(|it| it.has_swapped_names);
        may_differ.then(|| {
            (Self { reads: None, ..*self }, self.select_all(lexicon.own.bearers, lexicon.global()))
        })
    }

    /// The entity that now has the name which `named` began with.
    #[inline]
    pub(in crate::script) fn bearer(&self, named: Subject) -> Subject {
        let Some((reader, all)) = self.bearers_for(named) else { return named };
        match reader.value(Selection { about: Some(named.into()), name: Some(Name::NONE), ..all }) {
            Some(Datum::Subject(bearer)) => bearer,
            _ => named,
        }
    }

    /// The entity that began with the name which `bearer` now has.
    pub(in crate::script) fn named_as(&self, bearer: Subject) -> Subject {
        let found = self.bearers_for(bearer).and_then(|(reader, all)| {
            reader
                .facts(all)?
                .find(|it| it.1.value == Datum::Subject(bearer))
                .map(|it| it.0.about.fallback())
        });
        found.unwrap_or(bearer)
    }

    /// A test as the range in which a property must lie, if it is of that sort.
    #[inline]
    pub(super) fn as_interval(&self, test: &Test) -> Option<(PropertyId, Interval)> {
        match *test {
            Test::Inside(property, interval) => Some((property, interval)),
            Test::Bears(property, named) => {
                Some((property, Interval::of_subject(self.bearer(named))))
            }
            _ => None,
        }
    }
}

impl Scripts {
    pub(in crate::script) fn swap_names(&self, world: &mut Entities, [a, b]: [Subject; 2]) {
        let (table, reader) = (
            &self.lexicon.tables[self.lexicon.own.bearers as usize],
            Reader::of_world(world, self),
        );
        for (named, bearer) in [(reader.named_as(a), b), (reader.named_as(b), a)] {
            let fact =
                (named != bearer).then_some(Fact { value: Datum::Subject(bearer), until: None });
            let key = FactKey { about: named.into(), ..FactKey::of(table.name) };
            self.write_fact(world, table, self.lexicon.global(), key, fact);
        }
        let runtime = Runtime::of_mut(world);
        runtime.has_swapped_names = true;
        runtime.kept_answers.iter_mut().for_each(KeptAnswers::forget);
    }
}
