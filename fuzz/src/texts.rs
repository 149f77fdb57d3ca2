//! Scripts, from their text to their evaluation, and the files of a scenario.

use fogline::script::{Columns, Files, Reader, TakeDecision, Truth};
use fogline::strategy::{ScenarioSource, Synthetic};
use fogline::{Kind, Sim, SimBuilder};

use crate::realms::{self, AAA, Country, Province};
use crate::{Outcome, joined, parts};

const SCRIPTS: [(&str, &str); 9] = [
    (
        "events/a.txt",
        "namespace = a
        @sum = 5
        country_event = { id = a.1 title = a.t instant = yes
            trigger = { OR = { tag = AAA rich = { least = 50 } } NOT = { has_country_flag = seen } any_owned_province = { base_tax > 1 area = west_area } }
            immediate = { set_country_flag = seen save_event_target_as = host random_list = { 10 = { add_prestige = @sum } 5 = { bless = yes } } }
            option = { name = a.o ai_chance = { factor = 2 modifier = { factor = 0.5 prestige = 1 } } country_event = { id = a.2 days = 2 random = 1 } }
            option = { trigger = { calc_true_if = { amount = 1 all_owned_province = { owner = { treasury = 1 } } } } add_country_modifier = { name = joy duration = 2 } }
        }
        country_event = { id = a.2 is_triggered_only = yes option = {
            while = { limit = { NOT = { check_variable = { which = n value = 3 } } } change_variable = { which = n value = 1 } }
            if = { limit = { had_country_flag = { flag = seen days = 1 } } event_target:host = { add_honour = 2 } } else = { clr_country_flag = seen }
            every_owned_province = { limit = { owned_by = ROOT } add_base_tax = 1 } 4 = { cede_province = PREV } set_creed = old }
        }
        province_event = { id = a.3 trigger = { if = { limit = { owner = { creed = old } } region = heart_region } } mean_time_to_happen = { days = 2 } option = { add_province_modifier = { name = joy duration = 1 } } }",
    ),
    (
        "decisions/a.txt",
        "country_decisions = { feast = { potential = { capital_scope = { base_tax = 1 } } allow = { treasury >= 5 NOT = { has_country_modifier = joy } honour < 9 } cooldown = 1 effect = { add_treasury = -5 } } }",
    ),
    ("common/event_modifiers/a.txt", "joy = { morale = 1 }"),
    ("common/scripted_triggers/a.txt", "rich = { treasury = $least$ [[more] prestige = $more$ ] }"),
    ("common/scripted_effects/a.txt", "bless = { random = { chance = 50 add_treasury = 1 } }"),
    (
        "common/vocabulary/a.txt",
        "honour = { type = number scope = country test = honour add = add_honour }
        creed = { type = name scope = country test = creed set = set_creed }",
    ),
    ("common/triggered_modifiers/a.txt", "pride = { potential = { } trigger = { prestige = 1 } morale = 2 }"),
    ("common/on_actions/a.txt", "on_startup = { add_prestige = 1 random_events = { 1 = a.2 1 = 0 } }"),
    ("localisation/a_l_english.yml", "l_english:\n a.t:0 \"A title\" # and a comment"),
];

pub fn scripts() -> Vec<Vec<u8>> {
    vec![joined(SCRIPTS.map(|(_, text)| text))]
}

fn files(input: Option<&[u8]>) -> Files {
    let (mut files, usual) = (Files::default(), scripts().remove(0));
    files.add_texts(
        "the input",
        SCRIPTS.map(|(name, _)| name).into_iter().zip(parts(input.unwrap_or(&usual))),
    );
    files
}

/// A small game with every sort of script, or with the input's.
pub fn scripted(input: Option<&[u8]>) -> SimBuilder {
    realms::game(&[]).scripts(files(input)).threads(1).ai(2, fogline::script::play_scripts)
}

pub fn script(input: &[u8]) -> Outcome {
    let mut sim = scripted(Some(input)).build()?;
    sim.set_player(AAA, true);
    for _ in 0..5 {
        sim.tick();
        let (events, decisions) = (sim.view(AAA).open_events(), sim.view(AAA).decisions());
        std::hint::black_box(events);
        for decision in decisions.iter().take(3).map(|it| it.name) {
            std::hint::black_box(sim.view(AAA).explain_decision(decision));
            _ = sim.submit(AAA, TakeDecision { decision });
        }
    }
    assert_eq!(sim.check_caches(), Ok(()));
    compare_evaluators::<Country>(&sim, 3);
    compare_evaluators::<Province>(&sim, 6);
    // State that the input's scripts created must still work once those scripts are gone.
    sim.reload_from(&files(None))?;
    sim.run_days(2);
    assert_eq!(sim.check_caches(), Ok(()));
    Ok(())
}

fn compare_evaluators<K: Kind>(sim: &Sim, count: u32) {
    let (mut columns, reader) = (Columns::default(), Reader::from(sim.world()));
    for (event, trigger) in sim.polled_triggers::<K>() {
        let Some(selected) = trigger.select(sim.world(), &mut columns).map(Vec::from_iter) else {
            continue;
        };
        for id in (0..count).map(fogline::PublicId::new) {
            assert_ne!(
                trigger.test(&reader, id),
                Truth::from(!selected.contains(&id.into())),
                "{event}"
            );
        }
    }
}

const SCENARIO: [&str; 15] = [
    "map/default.map",
    "map/definition.csv",
    "map/adjacencies.csv",
    "map/provinces.png",
    "map/terrain.txt",
    "map/area.txt",
    "map/region.txt",
    "map/superregion.txt",
    "map/continent.txt",
    "map/climate.txt",
    "common/bookmarks/00_all.txt",
    "common/country_tags/00_all.txt",
    "history/countries/00_all.txt",
    "history/provinces/00_part_000.txt",
    "history/wars/00_all.txt",
];

pub fn scenarios() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    Synthetic::new(6, 2).write(folder.path()).unwrap();
    let mut files =
        SCENARIO.map(|name| std::fs::read(folder.path().join(name)).unwrap_or_default());
    (files[2], files[9]) = (b"From;To;Type\n1;6;sea;-1\n".into(), b"impassable = { }".into());
    vec![joined(files)]
}

pub fn scenario(input: &[u8]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in SCENARIO.into_iter().zip(parts(input)) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, bytes))
            .unwrap();
    }
    let game = fogline::strategy::Strategy::new(ScenarioSource::folder(folder.path()).load()?)?;
    // Starting a match takes a hundred times as long as reading these files.
    if blake3::hash(input).as_bytes()[0] < 8 {
        fogline::Game::builder(&game).seed(1).threads(1).build()?.run_days(12);
    }
    Ok(())
}
