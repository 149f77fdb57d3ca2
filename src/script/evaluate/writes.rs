//! Writes facts, and keeps the index of their holders up to date.

use crate::ecs::Entities;
use crate::script::bytecode::TableId;
use crate::script::lexicon::{Shape, Table};
use crate::script::state::{Datum, Fact, FactKey, Name, Runtime, Subject};
use crate::script::{Reader, Scripts};

impl Scripts {
    /// Sets or removes a fact of one of the language's own tables.
    pub(in crate::script) fn write_own(
        &self,
        world: &mut Entities,
        table: TableId,
        holder: Subject,
        name: Name,
        value: Option<Datum>,
    ) {
        let table = &self.lexicon.tables[table as usize];
        let fact =
            value.filter(|&value| value != table.default).map(|value| Fact { value, until: None });
        self.write_fact(world, table, holder, FactKey { name, ..FactKey::of(table.name) }, fact);
    }

    /// Sets or removes a fact. Every write to a declared table goes through here, to keep the indexes right.
    pub(in crate::script) fn write_fact(
        &self,
        world: &mut Entities,
        table: &Table,
        holder: Subject,
        key: FactKey,
        fact: Option<Fact>,
    ) {
        let Some(scope) = self.lexicon.scope(holder.kind()) else { return };
        let (store, index) = (&scope.stores.facts, holder.index());
        let old = store.in_world(world, index, None).get(&key).copied();
        if old == fact {
            return;
        }
        let exists = store.edit_entry(world, index, &|facts| match fact {
            Some(fact) => facts.insert(key, fact, key.level(table.level)),
            None => _ = facts.remove(&key),
        });
        let any_name = FactKey { name: Name::NONE, ..key };
        let is_related = table.shape == Shape::Relation && {
            let next = store.in_world(world, index, None).from(Some(&any_name)).next();
            next.is_some_and(|(next, _)| (next.table, next.about) == (key.table, key.about))
        };
        let stored = Reader::of_world(world, self).store(holder).without_owner();
        let (runtime, fact) = (Runtime::of_mut(world), fact.filter(|_| exists));
        runtime.expiry_timers.extend(fact.and_then(|fact| fact.until).map(|until| (until, stored)));
        old.into_iter().for_each(|old| runtime.index(table, (key, old), holder, false));
        fact.into_iter().for_each(|new| runtime.index(table, (key, new), holder, true));
        if table.shape == Shape::Relation {
            runtime.set_holder(FactKey { name: Runtime::ANY_NAME, ..key }, holder, is_related);
        }
    }
}
