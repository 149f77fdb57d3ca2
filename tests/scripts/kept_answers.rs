//! Lists of decisions follow changes: what is slow to work out about a faction is kept until it may differ.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fogline::script::*;
use fogline::*;

use super::realms::*;

fn decisions(conditions: &[&str]) -> String {
    let one = |(number, text)| format!("d{number} = {{ allow = {{ {text} }} effect = {{ }} }}\n");
    format!(
        "country_decisions = {{ {} }}",
        String::from_iter(conditions.iter().enumerate().map(one))
    )
}

/// A game with three more keywords. It counts the calls of `total_tax` for AAA.
fn counting(conditions: &[&str]) -> (SimBuilder, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let game = game(&[("decisions/a.txt", &decisions(conditions))]).keywords(move |words| {
        let counter = counter.clone();
        words.value("total_tax", move |reader, id: PublicId<Country>| {
            counter.fetch_add(usize::from(id == country(AAA)), Ordering::Relaxed);
            reader.total(Faction::new(id.index() as u16), field!(Land.tax), |it| *it)
        });
        words.value("is_odd_week", |reader, _: PublicId<Country>| {
            Some(reader.now().tick().0 / 7 % 2 == 1)
        });
        words.value("last_tax", |reader, _: PublicId<Country>| {
            reader.column(field!(Land.tax))(province(6)).copied()
        });
    });
    (game, calls)
}

#[test]
fn an_answer_is_found_again_only_after_a_change_to_what_it_read() {
    let (game, calls) = counting(&["total_tax = 7"]);
    let mut sim = game.build().unwrap();
    let mut after = |effect: &str| {
        sim.effect(effect);
        calls.store(0, Ordering::Relaxed);
        sim.run_days(21);
        (calls.load(Ordering::Relaxed), sim.view(AAA).decisions()[0].allowed)
    };
    assert_eq!(after("add_treasury = 1"), (0, Truth::No));
    assert_eq!(after("4 = { add_base_tax = 1 }"), (0, Truth::No));
    assert_eq!(after("1 = { add_base_tax = 1 }"), (1, Truth::Yes));
    assert_eq!(after("3 = { cede_province = BBB }"), (1, Truth::No));
    assert_eq!(after("6 = { cede_province = AAA }"), (1, Truth::Yes));
}

#[test]
fn lists_agree_with_conditions_tested_afresh_whatever_changes() {
    const CONDITIONS: [&str; 12] = [
        "total_tax = 9",
        "BBB = { total_tax = 9 }",
        "any_owned_province = { base_tax = 5 }",
        "all_owned_province = { has_province_flag = fair }",
        "any_owned_province = { owner = { treasury = 101 } }",
        "any_owned_province = { ROOT = { total_tax = 9 } }",
        "check_variable = { which = count value = 1 }",
        "had_country_flag = { flag = old days = 10 }",
        "3 = { owned_by = ROOT }",
        "any_owned_province = { has_global_flag = peace }",
        "is_odd_week = yes",
        "last_tax = 6",
    ];
    const EFFECTS: [&str; 8] = [
        "PLACE = { add_base_tax = STEP }",
        "PLACE = { cede_province = TAG }",
        "TAG = { add_treasury = STEP }",
        "TAG = { change_variable = { which = count value = STEP } }",
        "TAG = { every_owned_province = { FLAG_province_flag = fair } }",
        "TAG = { FLAG_country_flag = old }",
        "FLAG_global_flag = peace",
        "add_prestige = 0",
    ];
    let mut sim = counting(&CONDITIONS).0.undo_log(30).build().unwrap();
    let (mut dice, mut answers) = (Seed::from(1).dice(Tick(0), "test", 0_u64), [[0; 3]; 12]);
    let allowed =
        |sim: &Sim, of| Vec::from_iter(sim.view(of).decisions().iter().map(|it| it.allowed));

    for round in 0..300 {
        let mut effect =
            dice.pick(&EFFECTS).unwrap().replace("PLACE", &dice.roll(1..=6).to_string());
        for (word, choices) in
            [("STEP", ["2", "-2"]), ("TAG", ["AAA", "BBB"]), ("FLAG", ["set", "clr"])]
        {
            effect = effect.replace(word, dice.pick(&choices).unwrap());
        }
        sim.effect(&effect);
        let conditions = CONDITIONS.map(|it| sim.condition(it).unwrap());
        // A list is made on one day of the week, and two of the conditions change with the date.
        let mut afresh = [Vec::new(), Vec::new()];
        for _ in 0..7 {
            sim.tick();
            for (faction, days) in [AAA, BBB].into_iter().zip(&mut afresh) {
                let reader = Reader::from(sim.view(faction));
                days.push(Vec::from_iter(
                    conditions.iter().map(|it| it.test(&reader, country(faction))),
                ));
            }
        }
        for (faction, days) in [AAA, BBB].into_iter().zip(afresh) {
            let list = allowed(&sim, faction);
            assert!(days.contains(&list), "round {round}, after `{effect}`: {list:?}");
            list.iter().zip(&mut answers).for_each(|(it, counts)| counts[*it as usize] += 1);
        }
        if round % 25 == 24 {
            sim.rewind(Tick(sim.now().tick().0 - 21)).unwrap();
        }
    }
    let is_varied = |counts: &[u32; 3]| counts.iter().filter(|&&it| it > 0).count() > 1;
    assert!(answers.iter().all(is_varied), "{answers:?}");
}
