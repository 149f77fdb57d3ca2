//! What each nation privately calls a province.

use serde::{Deserialize, Serialize};

use super::{Objection, Province, ProvinceId};
use crate::{Command, Component, Issuer, PerFaction, Prediction, View, World};

/// The names that nations have given a province. Each nation sees only its own.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(public)]
#[non_exhaustive]
pub struct PrivateName {
    /// Each nation's name for the province.
    pub name: PerFaction<String>,
}

/// Gives any province a name that only the issuer sees.
#[derive(Command, Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    /// The province.
    pub province: ProvinceId,
    /// One line of at most [`Self::LONGEST`] characters. An empty one takes the name away.
    pub name: String,
}

impl Rename {
    /// The most characters in a name.
    pub const LONGEST: usize = 64;
}

impl Command for Rename {
    type Refusal = Objection;

    fn check(&self, _: &View<'_>) -> Result<(), Objection> {
        let is_fit =
            self.name.chars().count() <= Self::LONGEST && !self.name.contains(char::is_control);
        is_fit.then_some(()).ok_or(Objection::UnfitName)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let mut names = world.get::<PrivateName>(self.province).unwrap_or_default();
        match self.name.trim() {
            "" => names.name.remove(issuer.faction()),
            name => names.name.insert(issuer.faction(), name.into()),
        };
        world.insert(self.province, names);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let mut names = PrivateName::default();
        if !self.name.trim().is_empty() {
            names.name.insert(prediction.view().faction(), self.name.trim().into());
        }
        prediction.insert(self.province, &names);
    }
}
