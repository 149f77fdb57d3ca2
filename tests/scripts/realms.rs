//! The game that these tests play. Provinces 1 to 6 lie in a row. AAA owns 1 to 3, BBB owns 4 and 5, and CCC
//! owns 6.

use fogline::script::*;
use fogline::*;
use serde::{Deserialize, Serialize};

pub const AAA: Faction = Faction::new(0);
pub const BBB: Faction = Faction::new(1);

#[derive(Kind)]
pub struct Country;
#[derive(Kind)]
pub struct Province;

impl Modified for Country {
    type Slots = [i32; 4];
}

pub const MORALE: Modifier<Country> = Modifier::new("morale", Decimal::from_int(10));

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Country)]
#[know(public)]
pub struct Court {
    pub capital: PublicId<Province>,
    pub prestige: Decimal,
    #[know(owner)]
    pub treasury: Decimal,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Province)]
#[know(public)]
pub struct Land {
    #[owner]
    pub owner: Faction,
    pub tax: Decimal,
}

pub fn country(faction: Faction) -> PublicId<Country> {
    PublicId::new(faction.index() as u32)
}

pub fn province(number: u32) -> PublicId<Province> {
    PublicId::new(number - 1)
}

fn add_treasury(world: &mut World, id: PublicId<Country>, amount: Decimal) {
    world.edit(id, |court: &mut Court| court.treasury += amount);
}

fn keywords(words: &mut Keywords) {
    words.value("tag", |_, id: PublicId<Country>| Some(id));
    words.field("capital", field!(Court.capital)).also("capital_scope");
    words.field("prestige", field!(Court.prestige));
    words.field("treasury", field!(Court.treasury));
    words.effect("add_treasury", add_treasury);
    words.effect("add_prestige", |world, id: PublicId<Country>, amount: Decimal| {
        world.edit(id, |court: &mut Court| court.prestige += amount);
    });
    words.list("owned_province", |reader, id: PublicId<Country>, all: &mut Members<Province>| {
        reader.owned(Faction::new(id.index() as u16), |it| all.push(it))
    });

    words.field("owner", field!(Land.owner)).also("owned_by");
    words.field("base_tax", field!(Land.tax));
    words.effect("add_base_tax", |world, id: PublicId<Province>, amount: Decimal| {
        world.edit(id, |land: &mut Land| land.tax += amount);
    });
    words.effect("cede_province", |world, id: PublicId<Province>, to: Faction| {
        world.edit(id, |land: &mut Land| land.owner = to);
    });
    let group =
        |name, numbers: &[u32]| (name, Vec::from_iter(numbers.iter().map(|&n| province(n))));
    words.groups("area", [group("west_area", &[1, 2]), group("middle_area", &[3, 4])]);
    words.groups("region", [group("heart_region", &[1, 2, 3, 4])]);

    let funds = |reader: &Reader, of| reader.get(country(of), field!(Court.treasury)).copied();
    let pay = |world: &mut World, of, cost: Decimal| add_treasury(world, country(of), -cost);
    words.switches::<Country>("common/policies", funds, pay);
    words.switches::<Province>("common/buildings", funds, pay).known_at(Level::PUBLIC);
    words.triggered_effects::<Country>("common/triggered_modifiers", None);
    words.on_start::<Country>("on_startup");
    words.on_action::<Country>("on_insult", "It has been insulted.");
    words.pulse::<Country>("on_ten_days", 10);
}

fn set_up(world: &mut World) {
    for (number, owner) in (1..).zip([0, 0, 0, 1, 1, 2]) {
        world.insert(province(number), Land { owner: Faction::new(owner), tax: number.into() });
    }
    for (index, capital) in (0..).zip([1, 4, 6]) {
        let (capital, prestige) = (province(capital), Decimal::ZERO);
        world.insert(PublicId::new(index), Court { capital, prestige, treasury: 100.into() });
    }
}

pub fn files(texts: &[(&str, &str)]) -> Files {
    let mut files = Files::default();
    files.add_texts("the game", texts.iter().copied());
    files
}

pub fn game(texts: &[(&str, &str)]) -> SimBuilder {
    Sim::builder()
        .seed(1)
        .factions(["AAA", "BBB", "CCC"])
        .faction_kind::<Country>()
        .scenario_entities::<Province>((1..=6).map(|number| number.to_string()))
        .known_to_all::<Country>(Level::PUBLIC)
        .known_to_all::<Province>(Level::PUBLIC)
        .component::<Court>()
        .component::<Land>()
        .modifier(MORALE)
        .script_scope::<Country>("country")
        .script_scope::<Province>("province")
        .keywords(keywords)
        .set_up(set_up)
        .scripts(files(texts))
}

pub fn report(texts: &[(&str, &str)]) -> Report {
    game(texts).check_scripts().unwrap()
}

/// A match whose scripts have no problem.
#[track_caller]
pub fn sim(texts: &[(&str, &str)]) -> Sim {
    assert_eq!(report(texts).diagnostics, []);
    game(texts).build().unwrap()
}

/// Shorthand for tests, which are mostly about AAA.
pub trait Play {
    fn effect(&mut self, text: &str);
    fn holds(&mut self, text: &str) -> bool;
    fn name(&self, text: &str) -> Name;
    fn court(&self) -> &Court;
    /// Runs a command of AAA's.
    fn order(&mut self, command: impl Command) -> Result<(), ScriptRefusal>;
    /// Runs for `days`, and returns the id and tick of each event that fired.
    fn fired_in(&mut self, days: u32) -> Vec<(String, u32)>;

    #[track_caller]
    fn assert(&mut self, text: &str) {
        assert!(self.holds(text), "`{text}` does not hold");
    }
}

impl Play for Sim {
    #[track_caller]
    fn effect(&mut self, text: &str) {
        if let Err(error) = self.run_effect(country(AAA), text) {
            panic!("`{text}`: {error}");
        }
    }

    #[track_caller]
    fn holds(&mut self, text: &str) -> bool {
        match self.condition(text) {
            Ok(it) => it.test(&Reader::from(self.world()), country(AAA)) == Truth::Yes,
            Err(error) => panic!("`{text}`: {error}"),
        }
    }

    #[track_caller]
    fn name(&self, text: &str) -> Name {
        self.world().content::<Names>().find(text).unwrap()
    }

    fn court(&self) -> &Court {
        self.world().get(country(AAA)).unwrap()
    }

    fn order(&mut self, command: impl Command) -> Result<(), ScriptRefusal> {
        self.submit(AAA, command).unwrap();
        self.step();
        let refusal = &self.outcomes().last().unwrap().refusal;
        refusal.as_ref().map_or(Ok(()), |it| Err(*it.reason().unwrap()))
    }

    fn fired_in(&mut self, days: u32) -> Vec<(String, u32)> {
        let mut fired = Vec::new();
        for _ in 0..days {
            self.tick();
            let (names, tick) = (self.world().content::<Names>(), self.now().tick().0);
            let events = self.events::<EventFired>().iter();
            fired.extend(events.map(|it| (names.text(it.event).to_owned(), tick)));
        }
        fired
    }
}
