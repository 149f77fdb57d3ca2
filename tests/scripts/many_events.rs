//! A mod with thousands of events is compiled in shares, which must mean what one compiler makes of it.

use fogline::*;

use super::realms::*;

const VOCABULARY: &str = "mood = { type = name scope = country test = mood set = set_mood }";
const MACROS: &str = "mark = { set_country_flag = marked_$as$ }  tally = { change_variable = { which = tallies value = 1 } }";

/// An event that uses names of its own in every sort of instruction, and gains prestige only if they all work.
fn story(n: usize) -> String {
    format!(
        "country_event = {{ id = story.{n} is_triggered_only = yes
            trigger = {{ NOT = {{ has_country_flag = over_{n} }} }}
            immediate = {{
                mark = {{ as = {n} }} tally = yes tally = yes set_mood = glad_{n}
                set_variable = {{ which = count_{n} value = {n} }}
                capital = {{ save_event_target_as = seat_{n} }}
                random_list = {{ 1 = {{ modifier = {{ factor = 0 NOT = {{ mood = glad_{n} }} }} events = {{ sequel.{n} }} }} }}
            }}
        }}
        country_event = {{ id = sequel.{n} is_triggered_only = yes
            trigger = {{ has_country_flag = marked_{n} mood = glad_{n} check_variable = {{ which = count_{n} value = {n} }} }}
            option = {{
                event_target:seat_{n} = {{ add_base_tax = 1 }}
                while = {{ limit = {{ NOT = {{ had_country_flag = {{ flag = over_{n} days = 0 }} }} }} set_country_flag = over_{n} }}
                country_event = {{ id = end.{n} days = 1 }}
            }}
        }}
        country_event = {{ id = end.{n} is_triggered_only = yes immediate = {{ add_prestige = 1 }} }}\n"
    )
}

/// Ten stories, with this many other events after each.
fn play(between: usize, threads: usize) -> Sim {
    let other = |n| {
        format!(
            "country_event = {{ id = other.{n} is_triggered_only = yes immediate = {{ mark = {{ as = x{n} }} }} }}\n"
        )
    };
    let part = |n| story(n) + &String::from_iter((n * between..(n + 1) * between).map(other));
    let events = String::from_iter((0..10).map(part));
    let texts = [
        ("common/vocabulary/a.txt", VOCABULARY),
        ("common/scripted_effects/a.txt", MACROS),
        ("events/a.txt", &events),
    ];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let mut sim = pool.install(|| sim(&texts));
    sim.set_ai(AAA, true);
    for n in 0..10 {
        sim.effect(&format!("country_event = {{ id = story.{n} }}"));
        sim.run_days(3);
        sim.assert(&format!("has_country_flag = over_{n} mood = glad_{n}"));
    }
    sim
}

#[test]
fn shares_give_the_match_that_one_compiler_gives() {
    let [mut whole, one_thread, three_threads] = [play(0, 1), play(250, 1), play(250, 3)];
    whole.assert("prestige == 10 capital = { base_tax == 11 } check_variable = { which = tallies value = 20 }");
    assert_eq!(one_thread.world().to_json(), whole.world().to_json());
    assert_eq!(one_thread.hash(), three_threads.hash());
}

#[test]
fn one_share_may_take_most_of_what_macros_may_expand_to() {
    let padded = format!("pad = {{ add_prestige = $x$ {} }}", " ".repeat(20 << 20));
    let event = |n: usize| {
        let effect =
            if n < 8 { format!("pad = {{ x = {n} }}") } else { "nonsense = yes".repeat(n / 2_499) };
        format!("country_event = {{ id = e{n} immediate = {{ {effect} }} }}\n")
    };
    let events = String::from_iter((0..2_500).map(event));
    let report = report(&[("common/scripted_effects/a.txt", &padded), ("events/a.txt", &events)]);
    assert_eq!((report.events.active, report.diagnostics.len()), (2_499, 1));
}

#[test]
fn an_endless_macro_is_reported_alike_with_and_without_shares() {
    let diagnostics = |count: usize| {
        let event = |n: usize| {
            let effect =
                if n.is_multiple_of(count - 1) { "again = yes" } else { "add_prestige = 1" };
            format!("country_event = {{ id = e{} immediate = {{ {effect} }} }}\n", count - n)
        };
        let events = String::from_iter((0..count).map(event));
        let macros = "again = { again = yes }";
        let report =
            report(&[("common/scripted_effects/a.txt", macros), ("events/a.txt", &events)]);
        assert_eq!(report.events.active, count - 2);
        Vec::from_iter(report.diagnostics.into_iter().map(|it| (it.severity, it.file)))
    };
    assert_eq!(diagnostics(2_500), diagnostics(5));
}
