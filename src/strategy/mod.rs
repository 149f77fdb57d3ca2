//! The starter game: provinces, nations and armies on a map, with an AI that plays under fog.
//!
//! It is built on the public API alone, and is meant to be read and copied.
//!
//! ```
//! use fogline::Sim;
//! use fogline::strategy::{Nation, Strategy, Treasury};
//!
//! let mut sim = Sim::builder().plugin(&Strategy::earth()).seed(1).build()?;
//! sim.run_days(31);
//!
//! let [france, germany] = ["FRA", "DEU"].map(|tag| sim.faction(tag).unwrap());
//! let view = sim.view(france);
//! assert!(view.get::<Treasury>(Nation::of(france)).is_some());
//! assert!(view.get::<Treasury>(Nation::of(germany)).is_none());
//! # Ok::<(), fogline::BuildError>(())
//! ```

mod ai;
mod battles;
mod budget;
mod capital;
mod charts;
mod colonies;
mod conditions;
mod construction;
mod court;
mod devastation;
mod development;
mod diplomacy;
mod disclosures;
mod domestic;
mod economy;
mod espionage;
mod exchange;
pub mod fervor;
mod game;
mod goal;
mod keywords;
mod map;
mod map_image;
pub mod modifiers;
mod morale;
mod movement;
mod naming;
mod objection;
mod opinions;
mod proposals;
mod relations;
mod religion;
mod routes;
mod scenario;
mod set_up;
mod sieges;
mod sight;
mod standing;
mod state;
mod subjects;
mod territory;
mod truces;
mod unrest;

pub use battles::{ArmyDestroyed, BattleLosses, BattleReport, Dispatch};
pub use budget::Budget;
pub use colonies::{Colonise, Colony, ColonyView};
pub use construction::{Construction, ConstructionView};
pub use court::{Character, Court, CourtView, Person, PersonView};
pub use development::{Aspect, Develop};
pub use diplomacy::{BreakAlliance, DeclareWar};
pub use domestic::Stabilise;
pub use economy::{Disband, Recruit};
pub use espionage::Spy;
pub use exchange::NationsExchanged;
pub use game::Strategy;
pub use goal::{Scores, ScoresView};
pub use map::Map;
pub use movement::Move;
pub use naming::{PrivateName, Rename};
pub use objection::Objection;
pub use opinions::{Opinions, OpinionsView, SendEnvoy};
pub use proposals::{Accept, Decline, Grounds, Proposal, Proposals, ProposalsView, Propose};
pub use relations::{PeaceMade, WarDeclared};
pub use religion::{Converted, Faith, FaithView, StateFaith, StateFaithView};
pub use routes::Route;
pub use scenario::{
    NationSetup, ProvinceGroup, ProvinceKind, ProvinceMap, ProvinceSetup, Scenario, ScenarioError,
    ScenarioSource, Synthetic, Terrain, WarSetup,
};
pub use sieges::SiegeWon;
pub use state::{
    Activity, Army, ArmyView, Diplomacy, DiplomacyView, Domestic, DomesticView, Economy,
    EconomyView, Holding, HoldingView, Location, March, MarchView, Nation, Offers, OffersView,
    Province, ProvinceId, Spies, SpiesView, Standing, StandingView, Treasury, TreasuryView, Treaty,
    Unit, Unrest, UnrestView,
};
pub use subjects::{Aggressions, AggressionsView};
pub use territory::{CedeProvince, ProvinceChangedHands};
