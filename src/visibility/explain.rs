//! Modifiers as a faction can work them out, from the effects that it knows.

use super::{Known, View};
use crate::ecs::{Faction, Global, Kind, PublicId};
use crate::modifiers::{Effects, EffectsView, Explanation, Modified, Modifier, Scope};

/// Content that reads a faction's effects without naming the kind that stands for it.
pub(crate) struct FactionEffectsInView(fn(&View<'_>, Faction) -> Option<EffectsView>);

impl FactionEffectsInView {
    pub fn of<K: Kind>() -> Self {
        Self(|view, faction| view.get::<Effects<K>>(PublicId::new(faction.index() as u32)))
    }
}

impl<K: Modified> Known<'_, K> {
    /// A modifier's value and sources, as far as the faction knows them now.
    #[track_caller]
    pub fn explain(&self, modifier: Modifier<K>) -> Explanation {
        let (view, kind) = (&self.view, self.view.schema.kind::<K>());
        let is_own = self.level() == view.schema.top_level();
        let shown_owner = || view.with_source(&self.entry, |it| it.owner(view.schema, kind))?;
        let owner = is_own.then(|| view.faction()).or_else(shown_owner);
        let inherits = view.schema.faction_kind().is_some() && !kind.stands_for_factions;
        let of_owner = |owner| view.content::<FactionEffectsInView>().0(view, owner);
        let scopes = [
            (Scope::Global, view.resource::<Effects<Global>>()),
            (Scope::Owner, owner.filter(|_| inherits).and_then(of_owner)),
            (Scope::Own, self.get::<Effects<K>>()),
        ];
        let effects = scopes.iter().flat_map(|(scope, effects)| {
            effects.iter().flat_map(|it| &it.active).map(|(key, active)| (*scope, key, active))
        });
        Explanation::new(modifier.definition, view.content(), effects)
    }
}
