//! What the leak check needs to know of scripts: their names, and the files that declare what they
//! disclose.

use std::any::TypeId;

use crate::ecs::{Carrier, Entities};
use crate::script::definitions::Origin;
use crate::script::state::{Name, Subject};
use crate::script::{File, Scripts};

impl Origin {
    fn carrier_name(&self) -> String {
        self.title.trim_start_matches("the ").replace('`', "")
    }

    /// If a trace is on, puts the latest changes down to this script.
    #[inline]
    pub(in crate::script) fn trace(&self, world: &mut Entities, root: Subject) {
        world.trace(|| {
            // The only nameless script in a tick is the one that ends lapsed effects.
            let carrier = match self.name {
                Name::NONE => Carrier::EXPIRY,
                _ => Carrier::Script(self.carrier_name().into()),
            };
            (carrier, root.bits().into())
        });
    }
}

impl Scripts {
    /// The folder of a game, scenario or mod whose `.txt` files hold lines for
    /// [`SimBuilder::discloses`](crate::SimBuilder::discloses). Only the audit reads them.
    pub const DISCLOSURES_FOLDER: &'static str = "common/disclosures";

    /// Every active event, decision, on-action and effect with conditions, as a
    /// [disclosure](crate::SimBuilder::discloses) names it.
    ///
    /// ```
    /// use fogline::Game;
    ///
    /// let rules = fogline::strategy::Strategy::earth().builder().ruleset()?;
    /// assert!(rules.scripts().unwrap().carriers().contains(&"event economy.1".into()));
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn carriers(&self) -> Vec<String> {
        let all = &self.definitions;
        (all.events.all.iter().map(|it| &it.origin))
            .chain(all.decisions.all.iter().map(|it| &it.origin))
            .chain(all.on_actions.all.iter().map(|it| &it.origin))
            .chain(all.effects.all.iter().map(|it| &it.origin))
            .map(Origin::carrier_name)
            .collect()
    }

    /// Each file of disclosures, and whether a later layer may have replaced the scripts that it names.
    pub(crate) fn disclosure_files(&self) -> impl Iterator<Item = (&File, bool)> {
        let top = self.files().all().map(|file| file.layer).max();
        let files = self.files().scripts_in(Self::DISCLOSURES_FOLDER);
        files.into_iter().map(move |file| (file, Some(file.layer) < top))
    }

    /// Whether a component holds factions' open events or lists of decisions. One faction's would
    /// make no sense as another's.
    pub(crate) fn is_faction_inbox(&self, component: TypeId) -> bool {
        let is_inbox = |scope: &crate::script::lexicon::Scope| {
            [scope.stores.events.component(), scope.stores.decisions.component()]
                .contains(&component)
        };
        self.lexicon.scopes().any(is_inbox)
    }
}
