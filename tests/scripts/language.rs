//! Conditions, control flow, scopes, iterators, variables and flags.

use fogline::script::*;

use super::realms::*;

#[track_caller]
fn assert_answers(cases: &[(&str, bool)]) {
    let mut sim = sim(&[]);
    for &(trigger, expected) in cases {
        assert_eq!(sim.holds(trigger), expected, "{trigger}");
    }
}

/// Each effect, run for AAA in a new match, leaves it with that prestige.
#[track_caller]
fn assert_prestige(cases: &[(&str, i32)]) {
    for &(effect, expected) in cases {
        let mut sim = sim(&[]);
        sim.effect(effect);
        assert_eq!(sim.court().prestige, expected.into(), "{effect}");
    }
}

#[test]
fn blocks_combine_conditions() {
    assert_answers(&[
        ("", true),
        ("tag = AAA tag = BBB", false),
        ("AND = { tag = AAA treasury = 1 }", true),
        ("OR = { tag = BBB tag = AAA }", true),
        ("OR = { tag = BBB tag = CCC }", false),
        ("NOT = { tag = BBB tag = CCC }", true),
        ("NOT = { tag = BBB tag = AAA }", false),
        ("nOt = { Not = { TAG = aaa } }", true),
        ("always = no", false),
        ("calc_true_if = { amount = 2 tag = AAA tag = BBB treasury = 1 }", true),
        ("calc_true_if = { tag = AAA tag = BBB treasury = 1 amount = 3 }", false),
        ("calc_true_if = { amount = 2 all_owned_province = { base_tax = 2 } }", true),
        ("calc_true_if = { amount = 3 all_owned_province = { base_tax = 2 } }", false),
        ("hidden_trigger = { tag = BBB }", false),
        ("custom_trigger_tooltip = { tooltip = words tag = AAA }", true),
    ]);
}

#[test]
fn numbers_mean_at_least_and_take_every_comparison() {
    for (operator, answers) in [
        ("=", [true, true, false]),
        (">=", [true, true, false]),
        (">", [true, false, false]),
        ("<=", [false, true, true]),
        ("<", [false, false, true]),
        ("==", [false, true, false]),
        ("!=", [true, false, true]),
    ] {
        for (value, expected) in ["99.9999", "100", "100.0001"].into_iter().zip(answers) {
            assert_answers(&[(&format!("treasury {operator} {value}"), expected)]);
        }
    }
    assert_answers(&[
        ("3 = { base_tax = 2 }", true),
        ("treasury = BBB", true),
        ("treasury > BBB", false),
    ]);
}

#[test]
fn conditions_branch() {
    assert_answers(&[
        ("if = { limit = { tag = BBB } always = no }", true),
        ("if = { always = no limit = { tag = AAA } }", false),
        ("if = { limit = { tag = BBB } always = yes } else = { always = no }", false),
        ("if = { limit = { tag = BBB } else_if = { limit = { tag = AAA } always = no } }", false),
        (
            "trigger_switch = { on_trigger = tag BBB = { always = no } AAA = { treasury = 5 } }",
            true,
        ),
        ("trigger_switch = { on_trigger = tag AAA = { always = no } }", false),
    ]);
}

#[test]
fn effects_branch_and_loop() {
    let chain = |first, second| {
        format!(
            "if = {{ limit = {{ tag = {first} }} add_prestige = 1 }}
             else_if = {{ limit = {{ tag = {second} }} add_prestige = 2 }}
             else = {{ add_prestige = 4 }}"
        )
    };
    assert_prestige(&[
        (&chain("AAA", "AAA"), 1),
        (&chain("BBB", "AAA"), 2),
        (&chain("BBB", "CCC"), 4),
        ("if = { limit = { tag = BBB } add_prestige = 1 else = { add_prestige = 2 } }", 2),
        ("if = { add_prestige = 1 limit = { prestige < 1 } add_prestige = 1 }", 2),
        (
            "trigger_switch = { on_trigger = treasury 500 = { add_prestige = 1 } 50 = { add_prestige = 2 } 5 = { add_prestige = 4 } }",
            2,
        ),
        ("while = { limit = { prestige < 7 } add_prestige = 2 }", 8),
        ("hidden_effect = { add_prestige = 1 }", 1),
        ("tooltip = { add_prestige = 1 } custom_tooltip = words", 0),
        ("random = { chance = 100 add_prestige = 1 } random = { chance = 0 add_prestige = 2 }", 1),
        (
            "random_list = { 5 = { trigger = { tag = BBB } add_prestige = 1 } 1 = { add_prestige = 2 } }",
            2,
        ),
        (
            "random_list = { 5 = { modifier = { factor = 0 tag = AAA } add_prestige = 1 } 1 = { add_prestige = 2 } }",
            2,
        ),
    ]);
}

#[test]
fn chances_and_repeated_weights_are_kept() {
    let share = |effect: &str| {
        let mut sim = sim(&[]);
        sim.effect(&format!(
            "while = {{ limit = {{ treasury < 4100 }} add_treasury = 1 {effect} }}"
        ));
        sim.court().prestige.floor() / 40
    };
    assert!((27..33).contains(&share("random = { chance = 30 add_prestige = 1 }")));
    let list = "random_list = { 1 = { add_prestige = 1 } 1 = { add_prestige = 1 } 6 = { } }";
    assert!((22..28).contains(&share(list)));
    let one_of_three = "random_owned_province = {
        if = { limit = { province_id = 2 } ROOT = { add_prestige = 1 } }
    }";
    assert!((30..36).contains(&share(one_of_three)));
}

#[test]
fn scopes_lead_where_they_should() {
    assert_answers(&[
        ("BBB = { tag = BBB ROOT = { tag = AAA } }", true),
        ("BBB = { CCC = { PREV = { tag = BBB } } }", true),
        ("BBB = { tag = ROOT }", false),
        ("BBB = { tag = THIS 5 = { owned_by = PREV } }", true),
        ("4 = { owner = { tag = BBB } }", true),
        ("capital_scope = { base_tax == 1 area = west_area region = heart_region }", true),
        ("CCC = { capital_scope = { region = heart_region } }", false),
        ("west_area = { type = all owned_by = AAA }", true),
        ("middle_area = { type = all owned_by = AAA }", false),
        ("middle_area = { owned_by = AAA }", true),
        ("FROM = { always = yes }", false),
        // A country's keyword, used in a province, is about its owner.
        ("6 = { tag = CCC }", true),
    ]);
    let mut sim = sim(&[]);
    sim.effect("heart_region = { limit = { owned_by = ROOT } add_base_tax = 10 }");
    sim.assert("3 = { base_tax == 13 } 4 = { base_tax == 4 }");
    sim.effect(
        "5 = { save_event_target_as = prize } event_target:prize = { cede_province = ROOT }",
    );
    sim.assert("5 = { owned_by = AAA } NOT = { has_saved_event_target = prize }");
    sim.effect("CCC = { save_global_event_target_as = heir }");
    sim.assert("event_target:heir = { tag = CCC } 6 = { owned_by = event_target:heir }");
    sim.effect("clear_global_event_target = heir");
    sim.assert("NOT = { has_saved_global_event_target = heir }");
}

#[test]
fn a_loop_is_run_once_for_all_only_if_its_prev_is_never_the_subject() {
    let mut sim = sim(&[]);
    let mut selected = |trigger: &str| {
        let condition = sim.condition::<Country>(trigger).unwrap();
        condition.select(sim.world(), &mut Columns::default()).unwrap().count()
    };
    let everyone = selected("always = yes");
    for (trigger, expected) in [
        ("any_province = { base_tax == 6 owned_by = PREV }", 1),
        ("any_province = { base_tax == 6 PREV = { tag = CCC } }", 1),
        ("any_country = { any_owned_province = { base_tax == 6 owned_by = ROOT } }", 1),
        ("any_country = { any_owned_province = { base_tax == 6 owned_by = PREV } }", everyone),
        ("any_country = { any_owned_province = { base_tax == 6 } PREV = { tag = CCC } }", 1),
    ] {
        assert_eq!(selected(trigger), expected, "{trigger}");
    }
    assert!(everyone > 1);
}

#[test]
fn iterators_visit_their_members() {
    assert_answers(&[
        ("any_owned_province = { base_tax = 3 }", true),
        ("any_owned_province = { base_tax = 4 }", false),
        ("all_owned_province = { base_tax = 1 }", true),
        ("all_owned_province = { base_tax = 2 }", false),
        ("all_province = { limit = { owned_by = BBB } base_tax = 4 }", true),
        ("any_country = { any_owned_province = { base_tax = 6 owned_by = PREV } }", true),
    ]);
    assert_prestige(&[
        ("every_owned_province = { ROOT = { add_prestige = 1 } }", 3),
        ("every_province = { limit = { base_tax = 3 } ROOT = { add_prestige = 1 } }", 4),
        ("every_country = { every_owned_province = { ROOT = { add_prestige = 1 } } }", 6),
        ("random_country = { limit = { tag = AAA } add_prestige = 1 }", 1),
        ("random_country = { limit = { always = no } ROOT = { add_prestige = 1 } }", 0),
        // A list follows what the same script has just done.
        ("6 = { cede_province = AAA } every_owned_province = { owner = { add_prestige = 1 } }", 4),
    ]);
}

#[test]
fn variables_belong_to_their_scope_and_do_exact_arithmetic() {
    let mut sim = sim(&[]);
    sim.assert("is_variable_equal = { which = x value = 0 }");
    sim.effect(
        "set_variable = { which = x value = 5 } multiply_variable = { which = x value = 0.2 }
         set_variable = { y = 7 } change_variable = { which = y which = x }
         divide_variable = { which = y value = 2 } divide_variable = { which = y value = 0 }
         subtract_variable = { which = y value = 1 }
         BBB = { set_variable = { which = y which = ROOT } }
         export_to_variable = { which = z value = base_tax who = 5 }",
    );
    sim.assert(
        "check_variable = { which = x value = 1 } is_variable_equal = { which = y value = 3 }
         BBB = { is_variable_equal = { y = 3 } NOT = { check_variable = { x = 1 } } }
         is_variable_equal = { z = 5 }",
    );
    sim.assert(
        "variable_arithmetic_trigger = {
            export_to_variable = { variable_name = x value = treasury }
            divide_variable = { which = x value = 4 }
            is_variable_equal = { which = x value = 25 }
         }
         is_variable_equal = { x = 1 }",
    );
}

#[test]
fn flags_belong_to_their_scope_and_know_their_age() {
    let mut sim = sim(&[]);
    sim.effect("set_country_flag = Omen 2 = { set_province_flag = omen } set_global_flag = age");
    sim.assert("has_country_flag = OMEN has_global_flag = age 2 = { has_province_flag = omen }");
    sim.assert("NOT = { BBB = { has_country_flag = omen } 1 = { has_province_flag = omen } }");
    sim.run_days(9);
    sim.assert("NOT = { had_country_flag = { flag = omen days = 10 } }");
    sim.run_days(1);
    sim.assert("had_country_flag = { flag = omen days = 10 }");
    sim.effect("clr_country_flag = omen clr_global_flag = age");
    sim.assert("NOT = { has_country_flag = omen has_global_flag = age }");
    sim.check_caches().unwrap();
}

#[test]
fn seventy_thousand_flags_are_all_distinct() {
    let mut sim = sim(&[]);
    let flags = |keyword: &str, parity| -> String {
        (0..70_000).filter(|n| n % 70 == parity).map(|n| format!("{keyword} = f{n} ")).collect()
    };
    let all: String = (0..70_000).map(|n| format!("has_country_flag = f{n} ")).collect();
    sim.assert(&format!("NOT = {{ {all} }}"));
    sim.effect(&flags("set_country_flag", 69));
    sim.assert(&format!("calc_true_if = {{ amount = 1000 {all} }}"));
    sim.assert(&format!("NOT = {{ calc_true_if = {{ amount = 1001 {all} }} }}"));
    sim.assert(&flags("has_country_flag", 69));
}

#[test]
fn a_view_answers_unknown_where_it_cannot_know() {
    let mut sim = sim(&[]);
    sim.effect("BBB = { set_country_flag = plot } set_global_flag = age");
    for (trigger, expected) in [
        ("treasury = 100 has_global_flag = age", Truth::Yes),
        ("BBB = { treasury = 1 }", Truth::Unknown),
        ("BBB = { has_country_flag = plot }", Truth::Unknown),
        ("BBB = { NOT = { has_country_flag = none } }", Truth::Unknown),
        ("OR = { BBB = { treasury = 1 } tag = AAA }", Truth::Yes),
        ("BBB = { treasury = 1 } tag = BBB", Truth::No),
    ] {
        let condition = sim.condition(trigger).unwrap();
        assert_eq!(condition.test(&sim.view(AAA).into(), country(AAA)), expected, "{trigger}");
    }
    assert!(!sim.view(AAA).to_json().to_string().contains("plot"));
    assert!(sim.view(BBB).to_json().to_string().contains("plot"));
}

#[test]
fn on_actions_run_at_the_start_in_pulses_and_when_called() {
    let mut sim = sim(&[
        (
            "common/on_actions/a.txt",
            "on_startup = { add_treasury = 1 }
             on_ten_days = { add_prestige = 1 }
             on_insult = { FROM = { set_country_flag = rude } events = { hurt } random_events = { 1 = rage 0 = hurt } }",
        ),
        (
            "events/a.txt",
            "country_event = { id = hurt is_triggered_only = yes option = { add_treasury = 10 } }
             country_event = { id = rage is_triggered_only = yes option = { FROM = { add_treasury = -100 } } }",
        ),
    ]);
    sim.assert("all_country = { treasury == 101 }");
    sim.run_days(30);
    sim.assert("all_country = { prestige == 3 }");
    sim.world_mut().run_on_action("on_insult", country(AAA), Some(country(BBB)));
    sim.step();
    sim.assert("treasury == 111 BBB = { has_country_flag = rude treasury == 1 }");
}

#[test]
fn a_condition_that_is_written_twice_keeps_each_place_s_scope_and_faults() {
    let event = |id: &str, kind: &str, test: &str| {
        format!(
            "{kind}_event = {{ id = {id} is_triggered_only = yes trigger = {{ {test} }} immediate = {{ add_prestige = 1 }} }}\n"
        )
    };
    let texts = [
        event("a", "province", "base_tax = 1"),
        event("b", "country", "base_tax = 1"),
        event("c", "country", "base_tax = 1"),
    ];
    let report = report(&[("events/a.txt", &texts.concat())]);
    let lines = Vec::from_iter(report.diagnostics.iter().map(|it| it.line));
    assert_eq!((report.events.active, lines), (1, vec![2, 3]));
}

#[test]
fn an_iterator_gives_an_effect_its_arguments_as_they_are_for_each_member() {
    let mut sim = sim(&[]);
    sim.effect("BBB = { every_province = { limit = { area = west_area } cede_province = PREV } }");
    sim.assert("1 = { owner = BBB } 2 = { owner = BBB } 3 = { owner = AAA }");
    // A limit's cheap clauses see what the same script has just done.
    sim.effect("3 = { add_base_tax = 9 set_province_flag = rich } every_province = { limit = { base_tax = 10 has_province_flag = rich } add_base_tax = 1 }");
    sim.assert("3 = { base_tax == 13 } 6 = { base_tax == 6 }");
}
