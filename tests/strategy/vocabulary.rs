//! Each type of declaration in `common/vocabulary`.

use fogline::script::Truth;

use super::strip::*;

const FILE: &str = "common/vocabulary/test.txt";

fn declaring(vocabulary: &str) -> Strip {
    declaring_with(vocabulary, ("common/things/none.txt", ""))
}

fn declaring_with(vocabulary: &str, other: (&str, &str)) -> Strip {
    let files = [(FILE, vocabulary), other];
    assert_eq!(Strip::report(&files).diagnostics, []);
    Strip::with_files(&files)
}

#[test]
fn a_number_has_a_default_and_bounds() {
    let mut strip = declaring(
        "mana = { type = number scope = country min = -5 max = 10 default = 2
            test = mana set = set_mana add = add_mana subtract = spend_mana }",
    );
    assert!(strip.holds("mana == 2"));
    strip.assert_causes(&[
        ("add_mana = 0.5", "mana == 2.5 mana > BBB"),
        ("add_mana = 99", "mana == 10"),
        ("spend_mana = 99", "mana == -5"),
        ("set_mana = BBB", "mana == 2"),
    ]);
}

#[test]
fn numbers_can_be_kept_by_name_and_partner_and_for_a_time() {
    let mut strip = declaring(
        "guild = { type = set scope = country add = add_guild test = has_guild }
        dues = { type = number scope = country all = guild
            test = { dues = { guild = $name$ value = $value$ } }
            add = { add_dues = { guild = $name$ value = $value$ days = $days$ } } }
        debt = { type = number scope = country to = country
            reverse_test = { is_owed = { by = $who$ value = $value$ } }
            add = { owe = { to = $who$ value = $value$ } } }",
    );
    strip.assert_causes(&[
        ("add_dues = { guild = masons value = 3 }", "dues = { guild = masons value == 3 }"),
        (
            "add_guild = masons add_guild = smiths add_dues = { guild = all value = 1 }",
            "dues = { guild = masons value == 4 } dues = { guild = smiths value == 1 }",
        ),
        ("owe = { to = BBB value = 4 }", "BBB = { is_owed = { by = AAA value = 4 } }"),
        ("add_dues = { guild = cooks value = 1 days = 5 }", "dues = { guild = cooks value = 1 }"),
    ]);
    strip.0.run_days(6);
    assert!(strip.holds("dues = { guild = cooks value == 0 } dues = { guild = smiths value = 1 }"));
}

#[test]
fn names_answers_and_sets_can_come_from_history() {
    let mut strip = declaring_with(
        "tongue = { type = name scope = province test = tongue set = set_tongue history = speaks }
        walled = { type = yes_or_no scope = province default = yes test = is_walled set = wall }
        relic = { type = set scope = global test = has_relic add = add_relic
            remove = { lose_relic lose_relics = yes } count = num_of_relics any = has_relics }",
        ("history/provinces/more.txt", "4 = { speaks = elvish }"),
    );
    strip.assert_causes(&[
        ("1 = { set_tongue = 4 }", "1 = { tongue = elvish }"),
        ("1 = { wall = no }", "1 = { is_walled = no } 2 = { is_walled = yes }"),
        ("add_relic = cup add_relic = axe add_relic = cup", "has_relic = axe num_of_relics == 2"),
        ("lose_relic = axe", "has_relic = cup NOT = { has_relic = axe }"),
        ("lose_relics = yes", "has_relics = no"),
    ]);
}

#[test]
fn a_relation_is_a_test_a_scope_and_a_list_from_both_ends() {
    let mut strip = declaring(
        "patron = { type = relation scope = country to = country single = yes
            test = is_client_of add = set_patron link = patron
            reverse_list = client reverse_count = num_of_clients reverse_remove = drop_client }
        feud = { type = relation scope = country to = country mutual = yes
            test = feud_with add = start_feud remove = end_feud }",
    );
    strip.assert_causes(&[
        ("set_patron = BBB", "patron = { tag = BBB any_client = { tag = AAA } }"),
        ("set_patron = CCC", "is_client_of = CCC BBB = { num_of_clients == 0 }"),
        ("CCC = { drop_client = ROOT }", "NOT = { is_client_of = CCC }"),
        ("start_feud = DDD", "DDD = { feud_with = AAA }"),
        ("DDD = { end_feud = AAA }", "NOT = { feud_with = DDD }"),
    ]);
}

#[test]
fn stored_state_is_known_at_its_level() {
    use Truth::{Unknown, Yes};
    for (level, expected) in [
        ("public", [Yes, Yes, Yes]),
        ("seen", [Yes, Yes, Unknown]),
        ("owner", [Yes, Unknown, Unknown]),
        ("never", [Unknown; 3]),
    ] {
        let mut strip = declaring(&format!(
            "gold = {{ type = number scope = province known = {level} test = gold add = bury }}"
        ));
        strip.assert_causes(&[("3 = { bury = 5 }", "3 = { gold = 5 }")]);
        let answers = [A, B, D].map(|viewer| strip.truth("3 = { gold = 5 }", Some(viewer)));
        assert_eq!(answers, expected, "{level}");
    }
}

#[test]
fn keywords_can_be_built_from_others() {
    let mut strip = declaring(
        r#"title = { type = name scope = country test = title set = set_title }
        gift = { type = effect scope = country text = note
            is = { add_treasury = $gold$ [[fame] add_prestige = $fame$ ] } }
        crown = { type = effect is = { set_title = $value$ } }
        crowned = { type = trigger called = crown is = { title = "King of $value$" } }
        cash = { type = alias of = treasury }
        rich_province = { type = list of = owned_province where = { base_tax = 30 } }
        tax_where = { type = count of = owned_province weight = base_tax }
        allied_land = { type = count of = owned_province pooled_with = ally }
        fanfare = { type = cosmetic }"#,
    );
    strip.assert_causes(&[
        ("gift = { gold = 5 note = hello } fanfare = loud", "cash == 105 prestige == 0"),
        ("gift = { gold = 0 fame = 2 }", "prestige == 2"),
        (r#"crown = "King of All Ur""#, r#"crown = "All Ur""#),
        ("create_alliance = CCC", "allied_land = { value == 3 is_capital = no }"),
        ("2 = { add_base_tax = 6 }", "any_rich_province = { province_id = 2 }"),
        (
            "every_rich_province = { add_base_tax = 1 }",
            "tax_where = { value == 55 is_capital = no }",
        ),
    ]);
}

#[test]
fn keywords_can_be_built_from_a_folder_of_definitions() {
    let mut strip = declaring_with(
        "pet = { type = name scope = country test = pet set = set_pet }
        pet_family = { type = class of = pet from = common/things }
        holy_land = { type = groups scope = province from = common/things members = land }
        each = { type = trigger from = common/things is = { pet_family = $key$ } }
        buy = { type = effect look_up = what from = common/things
            is = { [[what_price] add_treasury = -$what_price$ ] } }",
        (
            "common/things/a.txt",
            "cats = { lion = {} price = 30 land = { 2 9 } } dogs = { pug = {} }",
        ),
    );
    strip.assert_causes(&[
        ("set_pet = lion", "pet_family = cats cats = yes dogs = no"),
        ("buy = { what = cats } buy = { what = dogs }", "treasury == 70"),
        (
            "9 = { cede_province = ROOT }",
            "num_of_owned_provinces_with = { value = 2 holy_land = cats }",
        ),
    ]);
}

#[test]
fn a_mistake_in_a_declaration_is_located() {
    for (vocabulary, place, words) in [
        ("x = { scope = country }", (1, 1), "`x` needs `type`"),
        ("x = { type = numeral }", (1, 7), "expected number, name"),
        ("x = { type = number\n scope = town }", (2, 2), "found `scope = town`"),
        ("x = { type = number scope = country\n known = all }", (2, 2), "expected never, public"),
        ("x = { type = number scope = country\n max = lots }", (2, 2), "expected a number"),
        ("x = { type = set scope = country\n tesst = y }", (2, 2), "did you mean `test`"),
        ("x = { type = set scope = country add = {\n y = $what$ } }", (2, 2), "one of $name$"),
        ("x = { type = number scope = country\n all = y }", (2, 2), "a set that is already"),
        ("x = { type = number scope = country test = prestige }", (1, 1), "already a keyword"),
        ("x = { type = relation scope = country }", (1, 1), "`x` needs `to`"),
        ("x = { type = alias\n of = nothing }", (2, 2), "a keyword that is already declared"),
        ("x = { type = trigger is = {\n presteege = 1 } }", (2, 2), "unknown trigger"),
    ] {
        let found = Strip::report(&[(FILE, vocabulary)]).diagnostics;
        let [only] = &found[..] else { panic!("{vocabulary}: {found:?}") };
        assert_eq!((&*only.file, (only.line, only.column)), (FILE, place), "{only}");
        assert!(only.message.contains(words), "{only}");
    }
}

#[test]
fn a_search_repeats_its_pattern_for_only_so_many_other_words() {
    let vocabulary = "greet = { type = effect look_up = value from = common/things within = members
        with = { add_treasury = 1 set_country_flag = $other$ } is = { $with$ } }";
    let members = String::from_iter((0..1_100).map(|n| format!("m{n} ")));
    let mut strip = declaring_with(
        vocabulary,
        ("common/things/a.txt", &format!("club = {{ members = {{ {members} }} }}")),
    );
    strip.assert_causes(&[(
        "greet = m1",
        "treasury == 1100 has_country_flag = m0 NOT = { has_country_flag = m1 }",
    )]);
}
