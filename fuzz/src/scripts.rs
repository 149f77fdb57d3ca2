//! Scripts, from their text to their evaluation.

use fogline::script::{Columns, Files, Keywords, Reader, TakeDecision, Truth};
use fogline::{Kind, PublicId, Sim, SimBuilder};

use crate::realms::{self, AAA, Country, Province};
use crate::{Outcome, joined, parts};

const SCRIPTS: [(&str, &str); 20] = [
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
    (
        "localisation/replace/b_l_english.yml",
        "l_english:
 a.o:0 \"$a.t$ §Yof§! £adm£ [Root.Capital_scope.Owner.GetName]: [Root.GetMood], [BBB.GetTreasury], [Root.n.GetValue], [host.GetCreed]\\n\"
 glad:0 \"glad, by $a.t$\"
 trigger.honour:0 \"Have $least$ honour|Lack $value$\"
 effect.add_treasury:0 \"Gain $value*prestige$|Lose $value*2$\"
 effect.country.set_creed:0 \"Follow $value*name$\"",
    ),
    (
        "customizable_localization/a.txt",
        "defined_text = { name = GetMood random = no text = { localisation_key = glad trigger = { BBB = { treasury = 50 } } } text = { localisation_key = a.t } }",
    ),
    ("common/creeds/a.txt", "elder = { old = { zeal = 2 gifts = { alms = yes } } new = { zeal = 1 gifts = { alms = no psalms = yes } } }"),
    (
        "common/vocabulary/b.txt",
        "creed_group = { type = class of = creed from = common/creeds }
        unknown = { type = special called = { first_creed } of = { creed set_creed } }
        feud = { type = relation scope = country to = country known = public mutual = yes test = is_foe reverse_test = is_feared list = foe count = foes
            add = { add_foe = { target = $who$ months = $months$ } } remove = remove_foe }
        rite = { type = set scope = country known = owner test = has_rite add = add_rite remove = remove_rite }
        favour = { type = number scope = country min = 0 max = 9 default = 5 all = rite
            test = { favour = { rite = $name$ value = $value$ } } add = { add_favour = { rite = $name$ value = $value$ } } }
        preach = { type = effect scope = country from = common/creeds depth = 2 look_up = creed is = { add_prestige = $creed_zeal$ } }
        has_gift = { type = trigger scope = country from = common/creeds depth = 2 look_up = value within = { gifts }
            with = { creed = $key$ } is = { OR = { $with$ } } }
        revival = { type = rule scope = country start = yes from = common/creeds depth = 2 needs = { zeal }
            is = { trigger = { creed = $key$ } mean_time_to_happen = { days = 2 } immediate = { add_honour = $its_zeal$ } } }
        rich_province = { type = list of = owned_province pooled_with = foe where = { base_tax = 2 } }
        riches = { type = count of = owned_province where = { base_tax = 1 } }
        fame = { type = alias of = honour }",
    ),
    (
        "decisions/b.txt",
        "country_decisions = { crusade = {
            allow = { hidden_trigger = { fame < 9 } custom_trigger_tooltip = { tooltip = glad riches = { value = 1 } } any_rich_province = { base_tax = 1 }
                OR = { creed_group = elder has_gift = alms favour = { rite = a value = 1 } } }
            effect = { custom_tooltip = a.o hidden_effect = { set_creed = new } add_rite = a add_favour = { rite = all value = 1 } preach = { creed = old }
                add_foe = { target = BBB months = 1 } every_foe = { if = { limit = { is_foe = ROOT } add_prestige = -1 } } } } }",
    ),
    (
        "common/policies/a.txt",
        "drill = { cost = 3 potential = { prestige < 50 } trigger = { treasury = 0 } effect = { morale = 2 multiply = { morale = 0.5 } } }",
    ),
    (
        "common/buildings/a.txt",
        "mill = { cost = 7 build_trigger = { base_tax = 2 } ai_will_do = { factor = 2 modifier = { factor = 0 owned_by = BBB } } }
        great_mill = { cost = 9 make_obsolete = mill }",
    ),
    ("common/lands/a.txt", "hills = { provinces = { 1 3 } } dales = { provinces = { 2 } }"),
    (
        "common/vocabulary/c.txt",
        "land = { type = groups scope = province from = common/lands members = provinces }
        shrine = { type = yes_or_no scope = province known = public test = has_shrine set = set_shrine }
        has_holy_capital = { type = alias scope = country of = has_shrine via = capital_scope }
        hallow_capital = { type = alias scope = country of = set_shrine via = capital_scope first = feed }
        capital_tax = { type = alias scope = country of = base_tax via = capital_scope }
        is_old = { type = trigger scope = country only = { old elder } is = { creed = old } }
        play_music = { type = cosmetic }",
    ),
    (
        "common/scripted_effects/b.txt",
        "reckon = {
            export_to_variable = { which = $into$ value = treasury who = BBB } export_to_variable = { which = m value = modifier:morale }
            add_factors_to_variable = { which = m modifier = { factor = 2 outranks = BBB } } divide_variable = { which = m which = $into$ }
            trigger_switch = { on_trigger = creed old = { add_prestige = variable:m } new = { feed = yes } }
            random_owned_province = { amount = 2 limit = { land = hills } add_base_tax = 1 }
            if = { limit = { is_old = elder } hallow_capital = yes } else_if = { limit = { capital_tax = 2 } swap_names_with = BBB } }",
    ),
    (
        "decisions/c.txt",
        "country_decisions = { census = {
            allow = { NOT = { all_owned_province = { land = dales } any_owned_province = { base_tax <= 0 } has_holy_capital = yes }
                has_global_modifier_value = { which = morale value = 0 }
                if = { limit = { has_saved_global_event_target = seat } event_target:seat = { base_tax = 1 } } else = { always = yes }
                trigger_switch = { on_trigger = tag AAA = { calc_true_if = { amount = 1 prestige != 3 outranks = CCC } } }
                variable_arithmetic_trigger = { export_to_variable = { which = a value = treasury } multiply_variable = { which = a value = 2 }
                    check_variable = { which = a value = 1 } NOT = { is_variable_equal = { which = a which = n } } } }
            effect = { reckon = { into = k } tooltip = { add_treasury = 1 } play_music = \"a \\\"tune\\\"\"
                capital_scope = { save_global_event_target_as = seat } events = { a.2 } country_event = { id = a.2 days = 400 } } } }",
    ),
];

pub fn scripts() -> Vec<Vec<u8>> {
    let report = scripted(Some(&usual_scripts())).check_scripts().unwrap();
    assert_eq!(report.diagnostics, []);
    let mut padded = usual_scripts();
    padded.resize(padded.len().next_multiple_of(16), b' ');
    vec![usual_scripts(), padded]
}

fn usual_scripts() -> Vec<u8> {
    joined(SCRIPTS.map(|(_, text)| text))
}

fn files(input: Option<&[u8]>) -> Files {
    let (mut files, usual) = (Files::default(), usual_scripts());
    files.add_texts(
        "the input",
        SCRIPTS.map(|(name, _)| name).into_iter().zip(parts(input.unwrap_or(&usual))),
    );
    files
}

/// A small game with every sort of script, or with the input's.
pub fn scripted(input: Option<&[u8]>) -> SimBuilder {
    game_with(files(input))
}

fn game_with(files: Files) -> SimBuilder {
    let keywords = |words: &mut Keywords| {
        words.test("outranks", |_, id: PublicId<Country>, other: PublicId<Country>| {
            Some(id < other)
        });
        words.effect("feed", |_, _: PublicId<Country>, (): ()| {});
    };
    realms::game(&[])
        .keywords(keywords)
        .scripts(files)
        .threads(1)
        .ai(2, fogline::script::play_scripts)
}

/// The events of a large mod are compiled in shares, whose names are then renumbered. That must change nothing.
fn compare_with_large_mod(input: &[u8]) -> Outcome {
    let mut large = files(Some(input));
    let idle =
        |number| format!("country_event = {{ id = idle.{number} is_triggered_only = yes }}\n");
    large.add_texts("more", [("events/0.txt", String::from_iter((0..2_000).map(idle)))]);
    let (mut small, mut large) = (scripted(Some(input)).build()?, game_with(large).build()?);
    [&mut small, &mut large].into_iter().for_each(|it| it.run_days(5));
    assert_eq!(small.world().to_json(), large.world().to_json());
    Ok(())
}

/// Changes an event and a text, as a mod's author would in a running match.
pub fn reload(sim: &mut Sim) {
    let changed =
        SCRIPTS.map(|it| it.1.replace("@sum = 5", "@sum = 6").replace("A title", "Another"));
    assert!(sim.reload_from(&files(Some(&joined(changed)))).unwrap());
}

pub fn script(input: &[u8]) -> Outcome {
    let mut sim = scripted(Some(input)).build()?;
    std::hint::black_box(scripted(Some(input)).check_scripts()?);
    // It takes several times as long as the rest.
    if input.len().is_multiple_of(16) {
        compare_with_large_mod(input)?;
    }
    sim.set_player(AAA, true);
    sim.start_coverage();
    for _ in 0..5 {
        sim.tick();
        let (events, decisions) = (sim.view(AAA).open_events(), sim.view(AAA).decisions());
        for event in events.iter().take(3) {
            std::hint::black_box([0, 1].map(|it| sim.view(AAA).describe_option(event.number, it)));
        }
        for decision in decisions.iter().take(3).map(|it| it.name) {
            let view = sim.view(AAA);
            std::hint::black_box((
                view.explain_decision(decision),
                view.describe_decision(decision),
            ));
            _ = sim.submit(AAA, TakeDecision { decision });
        }
    }
    assert_eq!(sim.check_caches(), Ok(()));
    std::hint::black_box((sim.coverage(), sim.view(AAA).text("a.o")));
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
        for id in (0..count).map(PublicId::new) {
            assert_ne!(
                trigger.test(&reader, id),
                Truth::from(!selected.contains(&id.into())),
                "{event}"
            );
        }
    }
}
