//! Two crews run casks along a foggy coast.

use fogline::script::{Files, Keywords};
use fogline::*;
use serde::{Deserialize, Serialize};

const CREWS: [&str; 2] = ["Gulls", "Terns"];
const COVE: u8 = 0;
const MARKET: u8 = 20;

#[derive(Kind)]
struct Crew;

#[derive(Kind)]
struct Boat;

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Crew)]
#[know(owner)]
struct Purse {
    gold: Decimal,
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Boat)]
#[know(seen, remember)]
struct Voyage {
    #[owner]
    owner: Faction,
    league: u8,
    #[know(owner)]
    bound_for: u8,
    #[know(estimate = seen, exact = owner)]
    casks: u32,
}

fn set_up(world: &mut World) {
    for (index, league) in [(0, COVE), (1, MARKET)] {
        let owner = Faction::new(index);
        world.insert(PublicId::new(index.into()), Purse::default());
        world.spawn(owner, "boat", Voyage { owner, league, bound_for: league, casks: 0 });
    }
}

fn sail(row: &mut Row<Boat>, voyage: &mut Voyage) {
    voyage.league += u8::from(voyage.league < voyage.bound_for);
    voyage.league -= u8::from(voyage.league > voyage.bound_for);
    if voyage.league == COVE && voyage.casks == 0 {
        voyage.casks = 40 + row.dice("cargo").below(20) as u32;
    } else if voyage.league == MARKET && voyage.casks > 0 {
        let crew = PublicId::new(voyage.owner.index() as u32);
        let takings = std::mem::take(&mut voyage.casks).into();
        row.write(move |world| add_gold(world, crew, takings));
    }
}

fn add_gold(world: &mut World, crew: PublicId<Crew>, gold: Decimal) {
    if let Some(purse) = world.get_mut::<Purse>(crew) {
        purse.gold += gold;
    }
}

fn look_out(world: &Settled, sight: &mut Sight) {
    let boats = world.values::<Voyage>();
    for (id, boat) in boats.iter() {
        let mut grants = sight.of(id);
        for (_, near) in boats.iter().filter(|(_, it)| it.league.abs_diff(boat.league) <= 2) {
            grants.grant(Level::SEEN, near.owner);
        }
    }
}

#[derive(Command, Clone, Debug, PartialEq)]
struct SetCourse {
    boat: Handle<Boat>,
    league: u8,
}

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
enum Objection {
    #[error("that is not your boat")]
    NotYours,
    #[error("the coast ends at the market")]
    TooFar,
}

impl Command for SetCourse {
    type Refusal = Objection;

    fn check(&self, view: &View) -> Result<(), Objection> {
        let voyage = view.get::<Voyage>(self.boat);
        voyage.filter(|it| it.owner == view.faction()).ok_or(Objection::NotYours)?;
        if self.league <= MARKET { Ok(()) } else { Err(Objection::TooFar) }
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let boat = issuer.resolve(world, self.boat);
        if let Some(voyage) = boat.and_then(|it| world.get_mut::<Voyage>(it)) {
            voyage.bound_for = self.league;
        }
    }
}

fn skipper(view: &View, orders: &mut Orders) {
    for boat in view.owned::<Boat>() {
        let Some(voyage) = boat.get::<Voyage>() else { continue };
        let league = if voyage.casks.exact() == Some(0) { COVE } else { MARKET };
        if voyage.bound_for != Some(league) {
            orders.give(SetCourse { boat: boat.handle(), league });
        }
    }
}

fn keywords(words: &mut Keywords) {
    words.field("gold", field!(Purse.gold)).about("The crew's gold.");
    words.effect("add_gold", add_gold).about("Gives gold, or takes it.");
}

const CUSTOMS: &str = "
    crew_event = {
        id = customs
        trigger = { gold = 100 }
        mean_time_to_happen = { days = 30 }
        option = { name = bribe  add_gold = -25  set_crew_flag = known_to_customs }
    }
";

struct Smugglers(Files);

impl Game for Smugglers {
    fn load(source: &GameSource) -> Result<Self, GameError> {
        let mut files = Files::default();
        files.add_texts("the game", [("events/customs.txt", CUSTOMS)]);
        source.mods.iter().try_for_each(|it| files.add_folder(it))?;
        Ok(Self(files))
    }

    fn builder(&self) -> SimBuilder {
        Sim::builder()
            .factions(CREWS)
            .faction_kind::<Crew>()
            .component::<Purse>()
            .component::<Voyage>()
            .set_up(set_up)
            .system(Rate::Daily, sail)
            .sight(look_out)
            .discloses(
                "voyage.bound_for, voyage.league -> system sail -> voyage.league, voyage.casks",
            )
            .command::<SetCourse>()
            .ai(1, skipper)
            .script_scope::<Crew>("crew")
            .keywords(keywords)
            .scripts(self.0.clone())
    }

    fn seats(&self) -> Vec<String> {
        CREWS.map(String::from).into()
    }

    fn summary(&self, world: Settled) -> Vec<(&'static str, u64)> {
        vec![("boats", world.count::<Boat>() as u64)]
    }
}

fn main() -> std::process::ExitCode {
    fogline::cli::main::<Smugglers>()
}

#[test]
fn a_rival_is_seen_in_passing_and_then_remembered() -> Result<(), GameError> {
    use fogline::net::{Client, ClientStatus, Server, ServerOptions};
    use fogline::testing::{Conditions, Network};

    let game = Smugglers::load(&GameSource::default())?;
    let (rules, network) =
        (game.builder().ruleset()?, Network::new(1, Conditions::default().loss(0.2)));
    let link = network.listen();
    let [mut gulls, mut terns] =
        CREWS.map(|it| Client::new(rules.clone(), network.connect(&link), it));
    let mut options = ServerOptions::default();
    (options.wait_for, options.days, options.days_per_second) = (2, Some(30), 2.0);
    let (mut server, mut has_sailed) = (Server::new(game.builder().build()?, link, options), false);

    while gulls.status() != ClientStatus::Finished {
        network.advance(std::time::Duration::from_millis(10));
        server.update(network.now());
        gulls.update(network.now())?;
        terns.update(network.now())?;
        let own = gulls.view().and_then(|view| Some(view.owned::<Boat>().next()?.handle()));
        if let Some(boat) = own.filter(|_| !has_sailed) {
            gulls.submit(SetCourse { boat, league: MARKET })?;
            has_sailed = true;
        } else if let Some(boat) = own.filter(|_| server.sim().now().tick() == Tick(24)) {
            gulls.submit(SetCourse { boat, league: COVE })?;
        }
    }

    let view = gulls.view().unwrap();
    let rival = view.all::<Boat>().find_map(|boat| boat.memory()?.get::<Voyage>()).unwrap();
    assert_eq!((rival.league, rival.bound_for), (MARKET, None));
    assert_eq!(view.all::<Crew>().filter_map(|crew| crew.get::<Purse>()).count(), 1);
    Ok(())
}
