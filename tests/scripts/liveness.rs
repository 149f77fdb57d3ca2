//! Which scripts test state that nothing sets, and which events fire.

use super::realms::*;

fn event(id: &str, trigger: &str, effect: &str) -> String {
    format!(
        "country_event = {{ id = {id} trigger = {{ {trigger} }} immediate = {{ {effect} }} }}\n"
    )
}

#[test]
fn a_script_is_dormant_until_some_loaded_effect_sets_what_it_tests() {
    let waiting = event("waits", "has_country_flag = war", "")
        + &event("runs", "NOT = { has_country_flag = war }", "");
    let dormant = |more: &str| {
        let report = report(&[("events/a.txt", &(waiting.clone() + more))]);
        assert_eq!(report.events.dormant, report.dormant.len());
        Vec::from_iter(
            report
                .dormant
                .iter()
                .map(|it| format!("{} {} {:?} {}", it.place, it.name, it.clauses, it.can_run)),
        )
    };
    let both = [
        r#"events/a.txt:1 waits {"has_country_flag = war"} false"#,
        r#"events/a.txt:2 runs {"has_country_flag = war"} true"#,
    ];
    assert_eq!(dormant(""), both);
    assert_eq!(dormant(&event("off", "no_such_keyword = yes", "set_country_flag = war")), both);
    assert_eq!(
        dormant(&event("other", "always = yes", "set_country_flag = peace clr_country_flag = war")),
        both
    );
    assert_eq!(dormant(&event("sets", "prestige = 5", "set_country_flag = war")), [""; 0]);
}

#[test]
fn coverage_names_the_clause_that_most_often_stopped_an_event_and_changes_nothing() {
    let text = event("fires", "tag = AAA", "")
        + &event("stuck", "tag = AAA treasury = 5 prestige = 50", "")
        + "country_event = { id = unsent is_triggered_only = yes }";
    let [mut counted, mut plain] = [(); 2].map(|()| sim(&[("events/a.txt", &text)]));
    counted.start_coverage();
    counted.run_days(90);
    plain.run_days(90);
    assert_eq!((counted.hash(), plain.coverage()), (plain.hash(), Vec::new()));
    let coverage = counted.coverage();
    let fates = coverage.iter().map(|it| {
        (&*it.event, it.fired > 0, it.tried > 0, it.stopped_by.as_ref().map(|it| &*it.clause))
    });
    assert_eq!(
        Vec::from_iter(fates),
        [
            ("fires", true, true, None),
            ("stuck", false, true, Some("prestige = 50")),
            ("unsent", false, false, None)
        ]
    );
}
