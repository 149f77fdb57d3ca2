//! `Strategy`, which registers the starter game's components, commands, systems and fog, and implements `Game`.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use super::{Accept, BreakAlliance, CedeProvince, DeclareWar, Disband, Move, Propose, Recruit};
use super::{Army, Diplomacy, Economy, Holding, Location, March, Offers, Treasury, Unrest};
use super::{ArmyDestroyed, PeaceMade, ProvinceChangedHands, SiegeWon, WarDeclared};
use super::{Develop, Domestic, Spies, Spy, Stabilise, Standing};
use super::{Map, Nation, Province, Scenario, ScenarioError, ScenarioSource, Synthetic, Unit};
use super::{
    ai, battles, conditions, domestic, economy, espionage, goal, modifiers, movement, proposals,
};
use super::{
    charts, devastation, fervor, keywords, religion, set_up, sieges, sight, standing, unrest,
};
use super::{colonies, construction, court, exchange, morale, naming, opinions, subjects, truces};
use crate::{Calendar, Decimal, Game, GameError, GameSource, IntoSystem, Level, Plugin, Rate};
use crate::{ContentCheck, MapRequest, Settled, Sim, SimBuilder, SyntheticSize};

/// How many of a scenario's warnings, and of its unused keys, are logged above debug level.
const NAMED_IN_LOG: usize = 5;

/// The starter game on some scenario. A reference to it is a [`Plugin`].
#[derive(Clone, Debug)]
pub struct Strategy {
    scenario: Arc<Scenario>,
    calendar: Calendar,
    /// What the game was loaded from, if that is known. Saves record it.
    source: Option<GameSource>,
}

impl Strategy {
    /// The game on the built-in Earth.
    #[allow(clippy::missing_panics_doc, reason = "a test loads the built-in Earth")]
    pub fn earth() -> Self {
        ScenarioSource::earth().load().and_then(Self::new).expect("the built-in Earth is valid")
    }

    /// The game on a scenario.
    ///
    /// # Errors
    /// If the scenario's first day is not in the calendar.
    pub fn new(scenario: Scenario) -> Result<Self, ScenarioError> {
        let calendar = Calendar::starting(scenario.start);
        let calendar = calendar.map_err(|_| ScenarioError::NoSuchDay(scenario.start))?;
        Ok(Self { scenario: Arc::new(scenario), calendar, source: None })
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }
}

impl Plugin for &Strategy {
    fn install(self, builder: SimBuilder) -> SimBuilder {
        let scenario = self.scenario.clone();
        builder
            .plugin(|builder| keywords::install(builder, &scenario))
            .plugin(fervor::install)
            .calendar(self.calendar.clone())
            .factions(scenario.nations.iter().map(|nation| &nation.tag))
            .faction_kind::<Nation>()
            .scenario_entities::<Province>(
                scenario.provinces.iter().map(|it| it.number.to_string()),
            )
            // The digests of the scenario's files stand for the map, and let a save load with other mods.
            .content_with_digest(Map::new(scenario.clone()), &[])
            .content_hashes_in_format_1(scenario.format_1_digests.iter().map(|it| &it[..]))
            .plugin(|builder: SimBuilder| {
                let digests = scenario.digests.iter();
                digests.fold(builder, |it, (name, digest)| it.content_hash(name, digest))
            })
            .set_up(move |world| set_up::fill(world, &scenario))
            .after_upgrade(set_up::reconcile)
            .plugin(|builder| self.source.iter().fold(builder, SimBuilder::source))
            .plugin(state)
            .plugin(modifiers::install)
            .plugin(commands)
            .plugin(rules)
            .plugin(court::install)
            .plugin(charts::install)
            .plugin(subjects::install)
            .plugin(exchange::install)
            .plugin(goal::install)
            .plugin(fog)
            .plugin(super::disclosures::install)
            .ai(ai::DAYS_PER_TURN, ai::play)
    }
}

fn state(builder: SimBuilder) -> SimBuilder {
    builder
        .component::<Holding>()
        .component::<Economy>()
        .component::<Unrest>()
        .component::<devastation::Devastation>()
        .component::<Treasury>()
        .component::<Diplomacy>()
        .component::<Offers>()
        .component::<proposals::Proposals>()
        .component::<Spies>()
        .component::<Standing>()
        .component::<Domestic>()
        .component::<conditions::Conditions>()
        .component::<Army>()
        .component::<March>()
        .component::<battles::BattleReport>()
        .component::<battles::BattleLosses>()
        .component::<battles::Engaged>()
        .component::<naming::PrivateName>()
        .component::<religion::Faith>()
        .component::<religion::StateFaith>()
        .component::<colonies::Colony>()
        .component::<construction::Construction>()
        .component::<opinions::Opinions>()
        .relation::<Location>()
}

fn commands(builder: SimBuilder) -> SimBuilder {
    builder
        .command::<Recruit>()
        .command::<Disband>()
        .command::<Move>()
        .command::<DeclareWar>()
        .command::<Propose>()
        .command::<Accept>()
        .command::<proposals::Decline>()
        .command::<BreakAlliance>()
        .command::<CedeProvince>()
        .command::<Develop>()
        .command::<Stabilise>()
        .command::<Spy>()
        .command::<naming::Rename>()
        .command::<colonies::Colonise>()
        .command::<opinions::SendEnvoy>()
}

fn rules(builder: SimBuilder) -> SimBuilder {
    builder
        .system(Rate::Daily, battles::fight)
        .system(Rate::Daily, movement::march.after(battles::fight))
        .system(Rate::Daily, sieges::besiege.after(movement::march))
        .system(Rate::Daily, truces::lapse.after(sieges::besiege))
        .system(Rate::Daily, colonies::settle)
        .system(Rate::Daily, construction::finish)
        .system(Rate::Monthly, opinions::fade)
        .system(Rate::Monthly, economy::collect_taxes)
        .system(Rate::Monthly, unrest::fade.after(economy::collect_taxes))
        .system(Rate::Monthly, standing::drift)
        .system(Rate::Monthly, domestic::tire)
        .system(Rate::Monthly, conditions::refresh.after(standing::drift).after(domestic::tire))
        .bucketed(Rate::Days(30), economy::desert)
        .bucketed(Rate::Days(morale::DAYS_PER_REST), morale::recover.after(economy::desert))
        .on::<SiegeWon, _>(sieges::occupy)
        .on::<proposals::OfferLapses, _>(proposals::lapse)
        .on::<espionage::SpyReports, _>(espionage::report)
        .on::<espionage::SpyReturns, _>(espionage::recall)
        .event::<ArmyDestroyed>()
        .event::<ProvinceChangedHands>()
        .event::<WarDeclared>()
        .event::<PeaceMade>()
        .event::<religion::Converted>()
}

fn fog(builder: SimBuilder) -> SimBuilder {
    builder
        .known_to_all::<Province>(Level::PUBLIC)
        .known_to_all::<Nation>(Level::PUBLIC)
        .sight(sight::watch)
        .plugin(sight::forget_armies)
        .priority(sight::army_priority)
}

impl Game for Strategy {
    fn load(source: &GameSource) -> Result<Self, GameError> {
        let scenario = scenario_source(source).load()?;
        report(&scenario);
        Ok(Self { source: Some(source.clone()), ..Self::new(scenario)? })
    }

    fn load_for_check(source: &GameSource, check: &mut ContentCheck) -> Result<Self, GameError> {
        let loaded = scenario_source(source).load_leniently();
        if let Err(ScenarioError::Invalid(error)) = &loaded {
            check.diagnostics.push(error.clone());
        }
        let scenario = loaded?;
        check.files = scenario.script_files;
        check.counts = vec![
            ("provinces", scenario.provinces.len() as u64),
            ("nations", scenario.nations.len() as u64),
        ];
        check.diagnostics.clone_from(&scenario.diagnostics);
        Ok(Self::new(scenario)?)
    }

    fn builder(&self) -> SimBuilder {
        Sim::builder().plugin(self)
    }

    fn seats(&self) -> Vec<String> {
        let mut wealth: Vec<_> = self.scenario.nations.iter().map(|it| (None, &it.tag)).collect();
        for province in &self.scenario.provinces {
            if let Some(owner) = province.owner {
                *wealth[owner].0.get_or_insert(Decimal::ZERO) += province.base_tax;
            }
        }
        wealth.sort_by_key(|&(tax, _)| Reverse(tax));
        wealth.into_iter().filter_map(|(tax, tag)| tax.map(|_| tag.clone())).collect()
    }

    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)> {
        let counts = [world.count::<Province>(), world.count::<Nation>(), world.count::<Unit>()];
        ["provinces", "nations", "units"].into_iter().zip(counts.map(|it| it as u64)).collect()
    }

    fn draw_map(&self, sim: &Sim, request: &MapRequest) -> Result<Vec<u8>, GameError> {
        super::map_image::draw(sim, request)
    }

    fn generate(folder: &Path, size: SyntheticSize) -> Result<(), GameError> {
        let scenario = Synthetic::new(size.provinces as usize, size.nations as usize)
            .units(size.units as usize)
            .events(size.events as usize)
            .decisions(size.decisions as usize)
            .effects(size.effects as usize);
        scenario.seed(size.seed).write(folder)?;
        super::disclosures::declare_generated(folder)
    }
}

fn scenario_source(source: &GameSource) -> ScenarioSource {
    let base = source.scenario.as_ref().map_or_else(ScenarioSource::earth, ScenarioSource::folder);
    let files = source.mods.iter().fold(base, ScenarioSource::with_mod);
    source.start.into_iter().fold(files, ScenarioSource::starting)
}

/// Logs the scenario's warnings and unused keys: the first few of each sort, and the rest at debug level.
fn report(scenario: &Scenario) {
    let (named, rest) = scenario.diagnostics.split_at(scenario.diagnostics.len().min(NAMED_IN_LOG));
    named.iter().for_each(|warning| tracing::warn!("{warning}"));
    rest.iter().for_each(|warning| tracing::debug!("{warning}"));
    if !rest.is_empty() {
        tracing::warn!("{} more warnings; RUST_LOG=debug shows them", rest.len());
    }
    if !scenario.has_borders {
        tracing::warn!("the scenario has no province image, so it has no borders");
    }
    let mut unused: Vec<_> = scenario.unused_keys.iter().collect();
    unused.sort_by_key(|&(_, count)| Reverse(count));
    let describe = |(key, count): &(&String, &usize)| format!("{} ({count})", key.escape_debug());
    unused.iter().for_each(|key| tracing::debug!("unused key {}", describe(key)));
    if !unused.is_empty() {
        let commonest: Vec<_> = unused.iter().take(NAMED_IN_LOG).map(describe).collect();
        tracing::info!(
            "the game has no use for {} keys, such as {}",
            unused.len(),
            commonest.join(", ")
        );
    }
}
