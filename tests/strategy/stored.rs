//! The starter game's own vocabulary, in `data/base`.

use std::fs;

use fogline::script::Document;

use super::strip::*;

#[test]
fn all_stored_state_can_be_read_and_changed_and_everything_is_described() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/base/common/vocabulary");
    let mut tables = 0;
    for file in fs::read_dir(folder).unwrap() {
        let (document, _) = Document::parse("", &fs::read(file.unwrap().path()).unwrap());
        for declaration in document.root() {
            let (name, block) =
                (declaration.key().unwrap().raw(), declaration.value().block().unwrap());
            let has =
                |key: &&str| block.get(key).or(block.get(&format!("reverse_{key}"))).is_some();
            assert!(has(&"about"), "{name}");
            let sort = block.get("type").unwrap().value().scalar().unwrap().raw();
            if ["number", "name", "yes_or_no", "set", "relation"].contains(&sort) {
                tables += 1;
                assert!(["test", "any", "link"].iter().any(has), "nothing reads {name}");
                assert!(["set", "add"].iter().any(has), "nothing changes {name}");
                assert!(
                    has(&"known") && (sort != "number" || has(&"min") && has(&"max")),
                    "{name}"
                );
            }
        }
    }
    assert!(tables > 100, "{tables}");
    assert_eq!(Strip::report(&[]).diagnostics, []);
}

#[test]
fn cores_claims_and_colonies() {
    Strip::new().assert_causes(&[
        ("add_core = 2", "owns_core_province = 2 2 = { is_core = AAA }"),
        ("4 = { add_claim = ROOT }", "is_claim = 4 NOT = { is_permanent_claim = 4 }"),
        ("add_permanent_claim = 4", "4 = { is_permanent_claim = AAA }"),
        ("remove_claim = 4", "NOT = { is_claim = 4 }"),
        ("9 = { create_colony = 400 }", "owns = 9 9 = { is_colony = yes is_city = no }"),
        ("9 = { add_colonysize = 900 }", "9 = { is_city = yes } 10 = { is_city = no }"),
        ("3 = { add_core = DDD } release = DDD", "DDD = { owns = 3 }"),
        (
            "2 = { spawn_rebels = { type = peasants size = 2 leader = \"Big Tom\" } }",
            "has_spawned_rebels = peasants num_of_rebel_armies = 1 2 = { unrest = 2 }",
        ),
    ]);
}

#[test]
fn the_court_and_the_estates() {
    let history =
        "AAA = { primary_culture = elf monarch = { name = \"Ann II\" dynasty = Oak adm = 5 } }";
    let mut strip = Strip::with_files(&[
        ("history/countries/more.txt", history),
        ("common/advisortypes/a.txt", "cook = { monarch_power = ADM }"),
    ]);
    assert!(strip.holds("has_ruler = \"Ann II\" adm == 5 ruler_culture = elf has_heir = no"));
    strip.assert_causes(&[
        ("2 = { change_culture = ROOT }", "2 = { culture = elf has_owner_culture = yes }"),
        (
            "set_ruler_flag = old define_heir = { mil = 6 age = 15 }",
            "heir_dynasty = oak has_ruler_flag = old",
        ),
        ("kill_ruler = yes", "mil == 6 has_heir = no NOT = { has_ruler_flag = old }"),
        (
            "define_advisor = { type = cook skill = 2 }",
            "cook = 2 employed_advisor = { category = ADM }",
        ),
        (
            "change_estate_land_share = { estate = monks share = 30 }",
            "has_estate = monks crown_land_share == 70",
        ),
        (
            "add_estate_loyalty = { estate = all loyalty = 10 }",
            "estate_loyalty = { estate = monks loyalty == 60 }",
        ),
        (
            "add_estate_influence_modifier = { estate = monks desc = \"A Gift\" influence = 5 }",
            "has_estate_influence_modifier = { estate = monks modifier = \"A Gift\" }",
        ),
    ]);
}

#[test]
fn subjects_opinions_and_prices() {
    let mut strip = Strip::with_files(&[
        ("history/diplomacy/a.txt", "union = { first = CCC second = DDD }"),
        ("common/opinion_modifiers/a.txt", "insult = { opinion = -25 }"),
    ]);
    assert!(strip.holds("DDD = { is_lesser_in_union = yes overlord = { tag = CCC } }"));
    let insult = "add_opinion = { who = BBB modifier = insult }";
    strip.assert_causes(&[
        ("vassalize = BBB", "BBB = { vassal_of = AAA } owns_or_subject_of = 4"),
        ("BBB = { grant_independence = yes }", "num_of_subjects == 0"),
        (&format!("{insult} {insult}"), "has_opinion = { who = BBB value = -25 } NOT = { has_opinion = { who = BBB value = -24 } }"),
        (
            "remove_opinion = { who = BBB modifier = insult }",
            "has_opinion = { who = BBB value = 0 }",
        ),
        ("set_emperor = yes", "is_emperor = yes emperor = { tag = AAA }"),
        ("set_emperor = no", "is_emperor = no"),
        (
            "change_price = { trade_goods = tea key = craze value = 0.5 duration = -1 }",
            "has_price_change = { name = tea_craze value = 0.5 }",
        ),
    ]);
}

#[test]
fn loops_and_arithmetic() {
    let is_below_ten = "variable_arithmetic_trigger = {
        export_to_variable = { which = sum value = prestige }
        change_variable = { which = sum value = 4 }
        NOT = { check_variable = { which = sum value = 10 } }
    }";
    Strip::new().assert_causes(&[
        ("for = { amount = 3 effect = \"add_prestige = 2\" }", "prestige == 6"),
        ("add_prestige = -1", is_below_ten),
    ]);
}
