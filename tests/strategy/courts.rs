//! Characters over the years, players who change nations, and what players read.

use fogline::script::{Names, Truth};
use fogline::strategy::*;

use super::strip::*;

#[test]
fn in_a_century_rulers_marry_have_heirs_die_and_are_succeeded() {
    let count =
        |name| format!("on_{name} = {{ change_variable = {{ which = {name} value = 1 }} }}");
    let actions = ["monarch_death", "new_monarch", "new_heir", "new_consort"].map(count).join(" ");
    let history = "AAA = { government = monarchy monarch = { name = Ann dynasty = Oak age = 60 } }
        BBB = { monarch = { name = Zed age = 60 } add_ruler_personality = immortal_personality }";
    let mut strip = Strip::with_files(&[
        ("history/countries/more.txt", history),
        ("common/on_actions/a.txt", &actions),
    ]);
    strip.0.run_days(100 * 365);
    for name in ["monarch_death", "new_monarch", "new_heir", "new_consort"] {
        let is_in_range = format!(
            "check_variable = {{ which = {name} value = 2 }} check_variable = {{ which = {name} value < 25 }}"
        );
        assert!(strip.holds(&is_in_range), "{name}");
    }
    assert!(strip.holds("has_monarch = yes NOT = { has_ruler = Ann } adm_tech > 6"));
    assert!(strip.holds("BBB = { has_ruler = Zed ruler_age == 160 } CCC = { has_monarch = no }"));
    assert!(strip.0.world().count::<Character>() <= 4);
    assert_eq!(strip.0.check_caches(), Ok(()));
}

#[test]
fn a_player_who_switches_tags_sees_what_the_other_nation_saw() {
    let mut strip = Strip::new();
    strip.0.set_player(A, true);
    strip.run("infantry = 1 DDD = { infantry = 8 }");
    assert_eq!(strip.armies_seen_by(A), [1]);
    strip.run("switch_tag = DDD");
    assert!(strip.holds("tag = DDD ai = no capital = 8 AAA = { ai = yes treasury == 100 }"));
    assert_eq!((strip.armies_seen_by(A), strip.armies_seen_by(D)), (vec![8], vec![1]));
}

#[test]
fn a_ruler_that_a_nation_stored_becomes_a_character_when_the_save_loads() {
    let old = "ruler_name = { type = name scope = country known = public set = name_old_ruler }
        ruler_adm = { type = number scope = country known = public default = 3 set = set_old_adm }
        heir = { type = yes_or_no scope = country known = public set = set_old_heir }
        heir_age = { type = number scope = country known = public set = set_old_heir_age }";
    let history =
        ("history/countries/more.txt", "AAA = { monarch = { name = Ann } queen = { name = Bob } }");
    let mut strip = Strip::with_files(&[("common/vocabulary/old.txt", old), history]);
    strip.run("name_old_ruler = Tom set_old_adm = 6 set_old_heir = yes set_old_heir_age = 9");
    let save = strip.0.save().unwrap();
    let mut loaded = Strip(Strip::builder(&[history], |it| it.load(&save).unwrap()));
    assert!(loaded.holds("has_ruler = Tom adm == 6 heir_age == 9 has_consort = no"));
    assert_eq!(loaded.0.world().count::<Character>(), 2);
}

#[test]
fn a_decision_explains_itself_from_the_view() {
    let decision = "country_decisions = { feast = {
        allow = { is_at_war = yes prestige = 10 DDD = { treasury = 5 } hidden_trigger = { stability = 0 } }
        effect = { add_treasury = -287 add_years_of_income = 1 hidden_effect = { add_prestige = 1 }
            custom_tooltip = toast add_country_modifier = { name = boon duration = 730 } } } }";
    let text = "l_english:\n AAA:0 \"Aland\"\n saint:0 \"<Tib>\"\n
        toast:0 \"To $saint$ and [Root.Monarch.GetName] of [Root.GetName], and [Root.Monarch.GetHerHis] [DDD.hoard.GetValue] jewels\"";
    let mut strip = Strip::with_files(&[
        ("decisions/a.txt", decision),
        ("localisation/a_l_english.yml", text),
        ("common/event_modifiers/a.txt", "boon = { tax_efficiency = 0.5 }"),
        (
            "history/countries/more.txt",
            "AAA = { monarch = { name = \"Ann II\" female = yes } } DDD = { set_variable = { which = hoard value = 7 } }",
        ),
    ]);
    strip.0.step();
    let tooltip = strip
        .0
        .view(A)
        .describe_decision(strip.0.world().content::<Names>().find("feast").unwrap())
        .unwrap();
    let text = String::from_iter(
        tooltip.requirements.iter().chain(&tooltip.effects).map(ToString::to_string),
    );
    let expected = [
        "Be at war (you are not)",
        "Have at least 10 prestige (now 0)",
        "DDD:",
        "  Have at least 5 in the treasury",
        "Lose 287 from the treasury",
        "Gain 36 for the treasury",
        "To <Tib> and Ann II of Aland, and her ? jewels",
        "Gain Boon for 2 years",
        "  Tax +50%",
    ];
    assert_eq!(Vec::from_iter(text.lines()), expected);
    assert_eq!(tooltip.requirements[2].truth, Some(Truth::Unknown));
    let own = strip.0.view(D).text("toast").unwrap();
    assert!(own.ends_with(" 7 jewels"), "{own}");
}

#[test]
fn an_effect_knows_when_it_began_and_tax_efficiency_raises_tax() {
    let mut strip =
        Strip::with_files(&[("common/event_modifiers/a.txt", "boon = { tax_efficiency = 0.5 }")]);
    strip.0.run_days(5);
    strip.run("add_country_modifier = { name = boon duration = 99 }");
    strip.0.run_days(5);
    let explanation = strip.0.world().explain(province(2), modifiers::TAX);
    assert_eq!(
        (explanation.value, explanation.contributions[0].since),
        (fogline::Decimal::percent(150), Some(fogline::Tick(5)))
    );
}

#[test]
fn a_script_that_raises_regiments_without_end_is_stopped() {
    let mut strip = Strip::new();
    let effect =
        "while = { limit = { always = yes } every_province = { infantry = ROOT infantry = ROOT } }";
    strip.0.run_effect(Nation::of(A), effect).ok();
    assert!(strip.0.script_faults()[0].message.contains("100000"), "{:?}", strip.0.script_faults());
    assert!(strip.0.world().count::<Unit>() <= 100_000);
}

#[test]
fn five_overseas_cities_form_a_colonial_nation_that_takes_in_later_ones() {
    let mut strip = Strip::with_files(&[
        ("map/continent.txt", "old = { 1 2 3 4 } new = { 5 6 7 8 9 10 }"),
        ("common/colonial_regions/a.txt", "far = { provinces = { 5 6 7 8 9 10 } }"),
    ]);
    let settle = |strip: &mut Strip, provinces: &[u32]| {
        provinces.iter().for_each(|it| strip.run(&format!("{it} = {{ cede_province = ROOT }}")));
        strip.run_months(2);
    };
    strip.run("set_government = monarchy change_primary_culture = elf");
    settle(&mut strip, &[6, 7, 8, 9]);
    assert!(strip.holds("num_of_cities == 7 NOT = { colony = 1 }"));
    settle(&mut strip, &[10]);
    assert!(strip.holds(
        "num_of_cities == 3 10 = { owner = { is_colonial_nation_of = AAA primary_culture = elf } }"
    ));
    settle(&mut strip, &[5]);
    assert!(
        strip
            .holds("num_of_subjects == 1 any_subject_country = { num_of_cities == 6 is_core = 5 }")
    );
}

#[test]
fn a_nation_with_a_government_launches_ships_up_to_its_limit() {
    let mut strip = Strip::new();
    strip.run("set_government = monarchy BBB = { set_government = monarchy }");
    strip.run_months(240);
    assert!(strip.holds("navy_size == 7 BBB = { navy_size == 0 }"));
}

#[test]
fn charting_many_provinces_at_once_is_as_charting_each() {
    // A second statement keeps an iterator from passing all its members in one call.
    let [together, singly] = ["", "add_base_tax = 0"].map(|second| {
        let mut strip = Strip::new();
        let chart = |tag| format!("every_province = {{ discover_country = {tag} {second} }}");
        strip.run("2 = { discover_country = DDD }");
        strip.run(&["AAA", "BBB", "CCC"].map(chart).join(" "));
        assert!(strip.holds(
            "all_province = { is_charted_by = AAA is_charted_by = BBB is_charted_by = CCC }"
        ));
        assert!(strip.holds("2 = { is_charted_by = DDD } 3 = { NOT = { is_charted_by = DDD } }"));
        (strip.0.hash(), strip.0.view(A).to_json())
    });
    assert_eq!(together, singly);
}

#[test]
fn charts_of_format_1_are_kept() {
    let old = "discovery = { type = relation scope = province to = country known = public add = chart_as_before }";
    let mut strip = Strip::with_files(&[("common/vocabulary/old.txt", old)]);
    strip.run("6 = { chart_as_before = ROOT chart_as_before = BBB }");
    let save = strip.0.save().unwrap();
    let mut loaded = Strip(Strip::builder(&[], |it| it.load(&save).unwrap()));
    assert!(
        loaded
            .holds("6 = { is_charted_by = AAA is_charted_by = BBB NOT = { is_charted_by = DDD } }")
    );
}
