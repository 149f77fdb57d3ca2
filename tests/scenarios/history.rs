//! Bookmarks, nations, and the history of everything.

use fogline::{Date, Decimal};

use super::support::{Folder, assert_warnings, owner};

#[test]
fn start_is_the_earliest_default_bookmark() {
    let bookmarks =
        "bookmark = { date = 1700.1.1 default = yes } bookmark = { date = 1600.2.3 default = yes }";
    let folder = Folder::small().with("common/bookmarks/b.txt", bookmarks);
    assert_eq!(folder.load().start, Date::new(1600, 2, 3));
    let error = folder.source().starting(Date::new(1600, 2, 30)).load().unwrap_err();
    assert_eq!(error.to_string(), "cannot start on 1600.2.30: the calendar has no such day");
    let unmarked = Folder::small().without("common/bookmarks/a.txt").load();
    assert_warnings(&unmarked, &["common/bookmarks:1:1: warning: no bookmark"]);
}

#[test]
fn undated_keys_come_first_then_dates_in_order() {
    let history = "1500.1.1 = { owner = ccc } 1400.1.1 = { owner = BBB add_base_tax = 2 } \
                   1500.1.2 = { owner = --- } OWNER = AAA controller = AAA base_tax = 1.5 culture = x";
    let folder = Folder::small().with("history/provinces/1 - Bonn.txt", history);
    let scenario = folder.load();
    let province = &scenario.provinces[0];
    assert_eq!((&*province.name, province.owner, province.controller), ("Bonn", Some(2), Some(2)));
    assert_eq!(province.base_tax, Decimal::percent(350));
    assert_eq!(
        Vec::from_iter(province.history.iter().map(|it| it.entry().source())),
        ["culture = x"]
    );
    let on = |year| folder.source().starting(Date::new(year, 1, 1)).load().unwrap();
    assert_eq!(
        [1300, 1450, 1600].map(|year| on(year).provinces[0].owner),
        [Some(0), Some(1), None]
    );
}

#[test]
fn history_that_starts_late_leaves_the_defaults() {
    let late = Folder::small().with("history/provinces/2.txt", "1600.1.1 = { owner = AAA }");
    assert_eq!(late.load().provinces, Folder::small().load().provinces);
}

#[test]
fn one_file_may_hold_many_provinces() {
    let many = "1 = { owner = AAA controller = BBB fort_15th = yes fort_17th = yes } \
                2 = { owner = AAA infantry = AAA cavalry = BBB fort_16th = yes fort_16th = no }";
    let scenario = Folder::small()
        .with("history/provinces/00_all.txt", many)
        .with("history/provinces/2 - Two.txt", "owner = CCC")
        .load();
    let [first, second, ..] = &scenario.provinces[..] else { panic!("four are defined") };
    assert_eq!((first.owner, first.controller, first.fort), (Some(0), Some(1), 3));
    assert_eq!((second.owner, second.fort), (Some(2), 0));
    assert_eq!(second.armies, [(0, 1000), (1, 1000)]);
    assert_warnings(&scenario, &[]);
}

#[test]
fn wrong_values_are_located_and_the_rest_loads() {
    let scenario = Folder::small()
        .with("history/provinces/1-a.txt", "owner = ZZZ\nbase_tax = 1,5\n1400.1 = { }")
        .with("history/provinces/1-b.txt", "owner = BBB")
        .with("history/provinces/9.txt", "owner = AAA")
        .load();
    assert_eq!(owner(&scenario, 0), Some("BBB"));
    assert_warnings(
        &scenario,
        &[
            "history/provinces/1-a.txt:1:1: warning: expected a tag",
            "history/provinces/1-a.txt:2:1: warning: expected a number",
            "history/provinces/1-a.txt:3:1: warning: `1400.1` is not a date",
            "history/provinces/1-b.txt:1:1: warning: province 1 also has",
            "history/provinces/9.txt:1:1: warning: neither",
        ],
    );
}

#[test]
fn nations_have_names_colours_capitals_and_money() {
    let scenario = Folder::small()
        .with("common/country_tags/b.txt", "ccc = { color = rgb { 1.0 0.2 0 } }")
        .with("history/countries/aaa - Aland.txt", "capital = 2 treasury = 5 add_treasury = 2")
        .with("history/countries/00_all.txt", "BBB = { capital = 1 1450.1.1 = { capital = 4 } }")
        .load();
    let [a, b, c] = &scenario.nations[..] else { panic!("three are defined") };
    assert_eq!((&*a.name, a.colour, a.capital), ("Aland", [10, 20, 30], Some(1)));
    assert_eq!((a.treasury, b.treasury), (Some(Decimal::from_int(7)), None));
    assert_eq!((&*b.name, b.capital, c.colour), ("Bland", Some(3), [255, 51, 0]));
    assert_warnings(&scenario, &["common/country_tags/b.txt:1:1: warning: CCC is defined again"]);
}

#[test]
fn only_current_alliances_and_wars_load() {
    let alliances = "alliance = { first = BBB second = AAA start_date = 1500.1.1 end_date = 1600.1.1 } \
                     alliance = { first = AAA second = CCC end_date = 1500.1.1 } \
                     alliance = { first = BBB second = CCC start_date = 1500.1.2 }";
    let war = "name = \"Long War\" 1490.1.1 = { add_attacker = BBB add_defender = CCC } \
               1495.1.1 = { add_attacker = AAA } 1510.1.1 = { rem_defender = CCC }";
    let folder =
        Folder::small().with("history/diplomacy/a.txt", alliances).with("history/wars/a.txt", war);
    let scenario = folder.load();
    assert_eq!(scenario.alliances, [(0, 1)]);
    let [war] = &scenario.wars[..] else { panic!("one war is in progress") };
    assert_eq!(
        (&*war.name, &war.attackers[..], &war.defenders[..]),
        ("Long War", &[1, 0][..], &[2][..])
    );
    for year in [1480, 1510] {
        assert_eq!(folder.source().starting(Date::new(year, 1, 1)).load().unwrap().wars, []);
    }
}

#[test]
fn thread_count_changes_nothing() {
    let faulty = |folder: Folder, n| {
        folder.with(&format!("history/provinces/1-{n}.txt"), format!("}} base_tax = {n}"))
    };
    let folder = (0..60).fold(Folder::small(), faulty);
    let [one, eight] = [1, 8].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        format!("{:?}", pool.install(|| folder.load()))
    });
    assert_eq!(one, eight);
}
