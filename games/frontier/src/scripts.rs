//! The words that scripts and mods can use, and the game's own scripts.

use fogline::script::{Files, Keywords};
use fogline::{Decimal, Operation, PublicId, SimBuilder, field};

use crate::cities::{City, DEFENCE, FOOD, INDUSTRY, SCIENCE, Town, WATCH, Works};
use crate::empires::{self, Court, Empire};
use crate::units::{self, PROWESS, SIGHT, Troop, Unit};

pub(crate) fn built_in() -> Files {
    macro_rules! texts {
        ($($path:literal),*) => { [$(($path, include_str!(concat!("../data/", $path)))),*] };
    }
    let mut files = Files::default();
    files.add_texts(
        "frontier",
        texts![
            "common/on_actions/frontier.txt",
            "common/static_modifiers/frontier.txt",
            "decisions/frontier.txt",
            "events/frontier.txt",
            "localisation/frontier_l_english.yml"
        ],
    );
    files
}

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    game.script_scope::<Empire>("empire")
        .script_scope::<City>("city")
        .script_scope::<Unit>("unit")
        .keywords(empire_words)
        .keywords(city_words)
        .keywords(unit_words)
}

fn empire_words(words: &mut Keywords) {
    words.field("science", field!(Court.science)).about("Its unspent science.");
    words
        .effect("add_science", |world, empire: PublicId<Empire>, science: Decimal| {
            world.get_mut::<Court>(empire).into_iter().for_each(|it| it.science += science);
        })
        .about("Gives science, or takes it.");
    words
        .value("num_of_cities", |reader, empire: PublicId<Empire>| {
            let mut count = 0;
            reader.all_owned::<City>(reader.owner(empire)??, |_| count += 1)?;
            Some(count)
        })
        .about("How many cities it has.");
}

fn city_words(words: &mut Keywords) {
    for modifier in [FOOD, INDUSTRY, SCIENCE, DEFENCE, WATCH] {
        words.modifier(modifier.name(), modifier, Operation::Add);
    }
    words.field("owner", field!(Town.owner)).about("Whose city it is.");
    words.field("size", field!(Town.size)).about("Its people.");
    words.on_action::<City>("on_city_taken", "A city has been conquered. `FROM` has lost it.");
    let mut cities = words.by_id::<City>();
    cities
        .effect("add_size", |world, city, people: i8| {
            let change = |it: &mut Town| it.size = it.size.saturating_add_signed(people).max(1);
            world.get_mut(city).into_iter().for_each(change);
        })
        .about("Adds people, or takes all but the last.");
    cities
        .effect("add_work", |world, city, work: Decimal| {
            world.get_mut::<Works>(city).into_iter().for_each(|it| it.work += work);
        })
        .about("Adds to the work on its queue.");
    cities
        .effect("secede", |world, city, ()| _ = empires::secede(world, city))
        .about("Makes it a new empire.");
}

fn unit_words(words: &mut Keywords) {
    words.modifier("prowess", PROWESS, Operation::Add);
    words.modifier("sight", SIGHT, Operation::Add);
    words.field("owner", field!(Troop.owner)).about("Whose unit it is.");
    words.field("health", field!(Troop.health)).about("From 1 to 100.");
    words.on_action::<Unit>("on_unit_victory", "A unit has destroyed another, which is `FROM`.");
    words
        .by_id::<Unit>()
        .effect("add_health", |world, unit, health: i8| {
            _ = units::change_health(world, unit, health)
        })
        .about("Heals or wounds it. It dies at 0.");
}
