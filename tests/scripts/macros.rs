//! Scripted triggers and effects.

use super::realms::*;

const EFFECTS: &str = "
    twice = { $body$ $body$ }
    gift = { [[big] add_treasury = 90 ] add_treasury = 10 }
    either = { [[!quiet] add_prestige = 1 ] }
    mark = { set_country_flag = seen_$what$_here }
    pay = { add_$what$ = $amount$ }
    pay_both = { pay = { what = prestige amount = $amount$ } pay = { what = treasury amount = $amount$ } }
    plain = { add_prestige = 5 }
";
const TRIGGERS: &str = "
    is_rich = { treasury = 100 }
    outdoes = { $who$ = { treasury < ROOT } }
";

fn with_macros() -> fogline::Sim {
    sim(&[("common/scripted_effects/a.txt", EFFECTS), ("common/scripted_triggers/a.txt", TRIGGERS)])
}

#[test]
fn parameters_are_text_wherever_they_stand() {
    for (effect, trigger) in [
        (r#"twice = { body = "add_prestige = 1" }"#, "prestige == 2"),
        ("gift = { big = yes }", "treasury == 200"),
        ("gift = yes", "treasury == 110"),
        ("either = yes", "prestige == 1"),
        ("either = { quiet = yes }", "prestige == 0"),
        ("mark = { WHAT = comet }", "has_country_flag = seen_comet_here"),
        ("pay_both = { amount = -2.5 }", "prestige == -2.5 treasury == 97.5"),
        ("BBB = { plain = yes }", "prestige == 0 BBB = { prestige == 5 }"),
    ] {
        let mut sim = with_macros();
        sim.effect(effect);
        sim.assert(trigger);
    }
}

#[test]
fn a_scripted_trigger_can_be_denied_and_given_a_scope() {
    let mut sim = with_macros();
    sim.effect("BBB = { add_treasury = -1 }");
    sim.assert("is_rich = yes BBB = { is_rich = no } outdoes = { who = BBB }");
    sim.assert("NOT = { is_rich = no outdoes = { who = CCC } }");
}

#[test]
fn a_missing_parameter_is_named() {
    let error = with_macros().run_effect(country(AAA), "pay = { what = prestige }").unwrap_err();
    assert!(error.to_string().contains("amount"), "{error}");
}
