//! A game of realms and towns, with fields at every level of knowledge, built from a plain model.

use std::fmt::Write;

use fogline::script::{Files, Keywords, Members};
use fogline::*;
use serde::{Deserialize, Serialize};

pub const TAGS: [&str; 3] = ["RED", "BLU", "GRN"];
pub const FLAGS: [&str; 2] = ["plague", "feast"];
pub const VARIABLES: [&str; 2] = ["omens", "debts"];
/// The groups of towns. Towns are assigned to them in rotation.
pub const SHIRES: [&str; 3] = ["north", "middle", "south"];

/// A scripted trigger that is whatever it is given, so that any tree can be a call.
const SCRIPTED_TRIGGERS: &str = "likewise = { $what$ }";

#[derive(Kind)]
pub struct Realm;
#[derive(Kind)]
pub struct Town;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Realm)]
#[know(public)]
pub struct Crown {
    pub capital: Option<PublicId<Town>>,
    #[know(detected)]
    pub exists: bool,
    #[know(estimate = public, exact = ally)]
    pub army: u32,
    #[know(owner)]
    pub gold: Decimal,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Town)]
#[know(detected)]
pub struct Holding {
    #[owner]
    pub owner: Option<Faction>,
    pub walls: i8,
    #[know(seen)]
    pub market: Option<PublicId<Town>>,
    #[know(estimate = detected, exact = seen)]
    pub people: u32,
    #[know(never)]
    pub unrest: Decimal,
}

/// A component that only some towns have.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Town)]
#[know(seen)]
pub struct Harbour {
    pub ships: u16,
}

/// What scripts have stored on an entity, and how well each faction knows it.
#[derive(Clone, Debug)]
pub struct Marks {
    pub flags: [bool; FLAGS.len()],
    pub variables: [Decimal; VARIABLES.len()],
    pub ranks: [u8; TAGS.len()],
}

#[derive(Clone, Debug)]
pub struct Model {
    pub realms: [(Crown, Marks); TAGS.len()],
    pub towns: Vec<(Holding, Option<Harbour>, Marks)>,
    pub global_flags: [bool; FLAGS.len()],
}

/// Towns lie along one road.
pub fn neighbours(town: usize, towns: usize) -> impl Iterator<Item = usize> {
    [town.wrapping_sub(1), town + 1].into_iter().filter(move |&it| it < towns)
}

pub fn factions() -> impl Iterator<Item = Faction> {
    (0..TAGS.len() as u16).map(Faction::new)
}

pub fn id<K>(index: usize) -> PublicId<K> {
    PublicId::new(index as u32)
}

fn keywords(words: &mut Keywords, towns: usize) {
    let faction = |realm: PublicId<Realm>| Faction::new(realm.index() as u16);
    words.field("exists", field!(Crown.exists));
    words.in_play::<Realm>("exists");
    words.field("capital", field!(Crown.capital));
    words.field("army", field!(Crown.army));
    words.field("gold", field!(Crown.gold));
    words.field("owner", field!(Holding.owner));
    words.field("market", field!(Holding.market));
    words.field("walls", field!(Holding.walls));
    words.field("people", field!(Holding.people));
    words.field("unrest", field!(Holding.unrest));
    words.field("ships", field!(Harbour.ships));
    words.value("defence", |reader, town: PublicId<Town>| {
        let people = *reader.get(town, field!(Holding.people))? as i32;
        Some(people + i32::from(*reader.get(town, field!(Holding.walls))?))
    });
    words.value("subjects", move |reader, realm| {
        reader.total(faction(realm), field!(Holding.people), |&it| it.into())
    });
    words.test("owns", move |reader, realm, town: PublicId<Town>| {
        Some(reader.owner(town)? == Some(faction(realm)))
    });
    words.list("owned_town", move |reader, realm, members: &mut Members<'_, Town>| {
        reader.owned(faction(realm), |town| members.push(town))
    });
    words.list("neighbour", move |_, town: PublicId<Town>, members: &mut Members<'_, Town>| {
        members.extend(neighbours(town.index(), towns).map(id));
        Some(())
    });
    let members = |shire| (shire..towns).step_by(SHIRES.len()).map(id::<Town>);
    words.groups("shire", SHIRES.into_iter().zip((0..).map(members)));
}

fn set_flags(scope: &str, flags: [bool; FLAGS.len()]) -> String {
    let set = FLAGS.iter().zip(flags).filter(|it| it.1);
    set.map(|(flag, _)| format!("set_{scope}_flag = {flag} ")).collect()
}

impl Marks {
    fn script(&self, scope: &str) -> String {
        let mut script = set_flags(scope, self.flags);
        for (name, value) in VARIABLES.iter().zip(self.variables) {
            write!(script, "set_variable = {{ which = {name} value = {value} }} ").unwrap();
        }
        script
    }

    fn reveal<K: Kind>(&self, world: &mut World, id: PublicId<K>) {
        for (faction, rank) in factions().zip(self.ranks).filter(|it| it.1 > 0) {
            world.reveal(id, faction, Level::new(rank));
        }
    }
}

impl Model {
    pub fn builder(&self, events: &str) -> SimBuilder {
        let (towns, mut files) = (self.towns.len(), Files::default());
        let texts =
            [("common/scripted_triggers/a.txt", SCRIPTED_TRIGGERS), ("events/a.txt", events)];
        files.add_texts("the game", texts.map(|(name, text)| (name, text.to_owned())));
        Sim::builder()
            .seed(1)
            .threads(1)
            .factions(TAGS)
            .faction_kind::<Realm>()
            .scenario_entities::<Town>((1..=towns).map(|number| number.to_string()))
            .component::<Crown>()
            .component::<Holding>()
            .component::<Harbour>()
            .script_scope::<Realm>("realm")
            .script_scope::<Town>("town")
            .keywords(|words| keywords(words, towns))
            .scripts(files)
    }

    /// A match in the model's state.
    pub fn start(&self, builder: SimBuilder) -> Sim {
        let (mut sim, mut script) = (builder.build().unwrap(), String::new());
        let world = sim.world_mut();
        for (index, (crown, marks)) in self.realms.iter().enumerate() {
            world.insert(id::<Realm>(index), crown.clone());
            marks.reveal(world, id::<Realm>(index));
            writeln!(script, "{} = {{ {} }}", TAGS[index], marks.script("realm")).unwrap();
        }
        for (index, (holding, harbour, marks)) in self.towns.iter().enumerate() {
            world.insert(id::<Town>(index), holding.clone());
            harbour.iter().for_each(|it| _ = world.insert(id::<Town>(index), it.clone()));
            marks.reveal(world, id::<Town>(index));
            writeln!(script, "{} = {{ {} }}", index + 1, marks.script("town")).unwrap();
        }
        sim.run_effect(Global::ID, &(script + &set_flags("global", self.global_flags))).unwrap();
        sim
    }

    pub fn sim(&self) -> Sim {
        self.start(self.builder(""))
    }
}
