//! Why the starter game refuses a command.

use crate::Field;

/// Why a command of the starter game is refused.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Objection {
    /// The army is foreign, hidden or gone. These are not told apart.
    #[error("you have no such army")]
    NotYourArmy,
    /// The issuer does not both own and control the province.
    #[error("you must own and control the province")]
    NotYourProvince,
    /// The number of regiments is out of bounds.
    #[error("an army has 1 to {} regiments", super::Recruit::MOST_REGIMENTS)]
    ArmySize,
    /// The treasury is short.
    #[error("there is not enough money")]
    TooPoor,
    /// Manpower is short.
    #[error("there are not enough men")]
    TooFewMen,
    /// The army is in a battle.
    #[error("the army is in a battle")]
    Fighting,
    /// No way leads there, or a step of the route is not a border that the army may cross.
    #[error("the army cannot go that way")]
    NoWay,
    /// The route is longer than any march.
    #[error("a route has at most {} provinces", super::Move::LONGEST_ROUTE)]
    RouteTooLong,
    /// The other nation is the issuer's own.
    #[error("that is your own nation")]
    Yourself,
    /// One of the two nations owns no land.
    #[error("both nations must own land")]
    Landless,
    /// The two are at war.
    #[error("you are at war with them")]
    AtWar,
    /// The two are not at war.
    #[error("you are not at war with them")]
    NotAtWar,
    /// The two are allies.
    #[error("they are your ally")]
    Allied,
    /// The two are not allies.
    #[error("they are not your ally")]
    NotAllied,
    /// There is no such proposal to accept.
    #[error("they have not proposed that")]
    NoOffer,
    /// Stability can rise no further.
    #[error("stability is at its highest")]
    FullyStable,
    /// The name is too long, or is not one line of text.
    #[error("a name is one line of at most 64 characters")]
    UnfitName,
    /// The two have a truce.
    #[error("you have a truce with them")]
    Truce,
    /// The province has an owner, or cannot have one.
    #[error("only land that nobody owns can be settled")]
    NotFreeLand,
    /// The land touches neither the issuer's, nor a sea that does.
    #[error("it must touch your land, or a sea that does")]
    TooFar,
    /// The issuer has a colony already.
    #[error("your settlers are busy with another colony")]
    Colonising,
}

impl Objection {
    /// Returns this objection as an error, unless `holds` is true.
    pub(super) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}
