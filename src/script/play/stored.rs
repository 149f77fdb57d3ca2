//! How a game's rules reach the state that vocabulary files declare.

use super::with_scripts;
use crate::ecs::{Id, Kind, PublicId};
use crate::num::Decimal;
use crate::script::state::{Datum, Fact, FactKey};
use crate::script::{Name, Names, Reader, lower_case};
use crate::systems::World;

/// What one entity had of one declaration, from [`World::take_stored`].
#[derive(Clone, Debug, Default)]
pub struct StoredState(Vec<(FactKey, Fact)>);

impl StoredState {
    /// The scenario's entities that it relates to. `K` is the kind that the declaration had as `to`.
    pub fn partners<K>(&self) -> impl Iterator<Item = PublicId<K>> {
        let partners = self.0.iter().map(|it| it.0.about.fallback()).filter(|it| !it.is_missing());
        partners.map(|it| PublicId::new(it.index()))
    }

    /// Whether the entity had nothing, or only the default.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value, if it is a number. Yes is 1.
    pub fn number(&self) -> Option<Decimal> {
        self.0
            .iter()
            .find_map(|it| if let Datum::Number(number) = it.1.value { Some(number) } else { None })
    }
}

impl Reader<'_> {
    /// The number that a trigger such as `local_autonomy` compares, whether it is simulated or stored. Yes is 1.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn number<K: Kind>(&self, id: impl Into<Id<K>>, keyword: &str) -> Option<Decimal> {
        let (keyword, _) = self.scripts.lexicon.word(&lower_case(keyword))?;
        let Datum::Number(number) = self.keyword(keyword, self.subject(id.into()))? else {
            return None;
        };
        Some(number)
    }

    /// The name that a trigger such as `dynasty` compares, whether it is simulated or stored. `Some(None)` means that the
    /// entity has none.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn name<K: Kind>(&self, id: impl Into<Id<K>>, keyword: &str) -> Option<Option<Name>> {
        let (keyword, _) = self.scripts.lexicon.word(&lower_case(keyword))?;
        Some(if let Datum::Name(name) = self.keyword(keyword, self.subject(id.into()))? {
            Some(name)
        } else {
            None
        })
    }
}

/// Methods for [`after_upgrade`](crate::SimBuilder::after_upgrade), where a declaration has a new name or scope.
impl World {
    /// Removes and returns what an entity has of a declaration, even of one that no file has any more.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn take_stored<K: Kind>(&mut self, id: impl Into<Id<K>>, declaration: &str) -> StoredState {
        let taken = with_scripts(self, |world, scripts| {
            world.refresh_shadows();
            let (holder, name) = (
                Reader::of_world(world, scripts).subject(id.into()),
                world.content::<Names>().find(declaration)?,
            );
            let store = &scripts.lexicon.scope(holder.kind())?.stores.facts;
            let all = store.in_world(world, holder.index(), None).from(Some(&FactKey::of(name)));
            let facts = Vec::from_iter(
                all.take_while(|it| it.0.table == name).map(|(&key, &fact)| (key, fact)),
            );
            facts.iter().for_each(|it| scripts.remove_fact(world, holder, it.0));
            Some(facts)
        });
        StoredState(taken.unwrap_or_default())
    }

    /// Gives an entity what was taken, under a declaration of the same type.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn put_stored<K: Kind>(
        &mut self,
        id: impl Into<Id<K>>,
        declaration: &str,
        state: StoredState,
    ) {
        with_scripts(self, |world, scripts| {
            world.refresh_shadows();
            let holder = Reader::of_world(world, scripts).subject(id.into());
            let table =
                scripts.table_of(holder.kind(), world.content::<Names>().find(declaration)?)?;
            for (key, fact) in state.0 {
                scripts.write_fact(
                    world,
                    table,
                    holder,
                    FactKey { table: table.name, ..key },
                    Some(fact),
                );
            }
            Some(())
        });
    }
}
