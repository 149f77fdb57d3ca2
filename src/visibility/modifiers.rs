//! Modifiers as a faction can work them out, from the effects that it knows.

use super::{Known, Memory, Origin, View};
use crate::ecs::{Column, Entries, Faction, Global, Kind, PublicId, Slot};
use crate::modifiers::Totals;
use crate::modifiers::{Active, EffectKey, Effects, Explanation, Modified, Modifier, Scope};
use crate::num::{Decimal, name_hash};

type KnownEffects<'a> = Entries<'a, EffectKey, Active>;

/// A function, stored as content, that reads a faction's effects without naming the kind that stands for
/// factions.
pub(crate) struct FactionEffectsInView(for<'a> fn(&View<'a>, Faction) -> Option<KnownEffects<'a>>);

impl FactionEffectsInView {
    pub fn of<K: Kind>() -> Self {
        Self(|view, faction| view.entity(PublicId::<K>::new(faction.index() as u32))?.effects())
    }
}

impl<'a, K: Kind> Known<'a, K> {
    fn effects(&self) -> Option<KnownEffects<'a>> {
        let (entry, info) = (&self.entry, self.view.schema.component::<Effects<K>>());
        entry.state.is_live().then(|| match self.view.origin {
            Origin::Server(world, _) => {
                let held = Column::<Effects<K>>::from_any(&*world.columns[info.index]);
                Entries::of(
                    held.now(entry.live_at as Slot).map(|it| &it.active),
                    Some(self.level()),
                )
            }
            Origin::Copy(copy) => {
                let held = copy.kinds[info.kind].rows.get::<Effects<K>>(info, entry.live_at);
                Entries::of_view(held.map(|it| &it.active))
            }
        })
    }

    /// Every effect that is known to reach the entity, widest scope first.
    fn effects_reaching(&self) -> impl Iterator<Item = (Scope, &'a EffectKey, &'a Active)> {
        self.note_wider_read();
        let (view, kind) = (&self.view, self.view.schema.kind::<K>());
        let is_own = self.level() == view.schema.top_level();
        let shown_owner = || view.with_source(&self.entry, |it| it.owner(view.schema, kind))?;
        let owner = is_own.then(|| view.faction()).or_else(shown_owner);
        let inherits = view.schema.faction_kind().is_some() && !kind.stands_for_factions;
        let of_owner = |owner| view.content::<FactionEffectsInView>().0(view, owner);
        let scopes = [
            (Scope::Global, view.entity(Global::ID).and_then(|it| it.effects())),
            (Scope::Owner, owner.filter(|_| inherits).and_then(of_owner)),
            (Scope::Own, self.effects()),
        ];
        scopes.into_iter().flat_map(|(scope, effects)| {
            effects
                .unwrap_or(Entries::EMPTY)
                .from(None)
                .map(move |(key, active)| (scope, key, active))
        })
    }
}

impl<K: Modified> Memory<'_, K> {
    /// Whether the entity is remembered to have had an effect of this template, from any source.
    ///
    /// # Panics
    /// If the kind's modifiers were never registered.
    #[track_caller]
    pub fn has_effect(&self, template: &str) -> bool {
        let (effects, template) = (self.get::<Effects<K>>(), name_hash(template));
        effects.is_some_and(|it| it.active.iter().any(|((name, _), _)| name.hash == template))
    }
}

impl<K: Modified> Known<'_, K> {
    /// A modifier's value and sources, as far as the faction knows them now.
    ///
    /// # Panics
    /// If the kind's modifiers were never registered.
    #[track_caller]
    pub fn explain(&self, modifier: Modifier<K>) -> Explanation {
        Explanation::new(modifier.definition, self.view.content(), self.effects_reaching())
    }

    /// A modifier's value, as far as the faction knows it now. This is quicker than
    /// [`explain`](Self::explain).
    ///
    /// # Panics
    /// If the kind's modifiers were never registered.
    #[track_caller]
    pub fn modifier(&self, modifier: Modifier<K>) -> Decimal {
        let totals =
            Totals::of(modifier.definition.hash, self.view.content(), self.effects_reaching());
        Decimal::from_raw(totals.slot_value(modifier.definition.base).into())
    }
}
