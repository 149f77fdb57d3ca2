//! Scripts about entities that are spawned in play.

use fogline::script::*;
use fogline::*;
use serde::{Deserialize, Serialize};

use super::realms::*;

#[derive(Kind)]
struct Band;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Band)]
#[know(seen)]
struct Ranks {
    #[owner]
    owner: Faction,
    camp: PublicId<Province>,
    #[know(owner)]
    men: i32,
    foe: Option<Id<Band>>,
}

fn with_bands(texts: &[(&str, &str)]) -> SimBuilder {
    let keywords = |words: &mut Keywords| {
        words.field("owner", field!(Ranks.owner));
        words.field("camp", field!(Ranks.camp));
        words.field("men", field!(Ranks.men));
        words.field("foe", field!(Ranks.foe));
        words.on_action::<Band>("on_rout", "");
        let mut bands = words.by_id::<Band>();
        bands.effect("add_men", |world, id, men: i32| {
            world.get_mut::<Ranks>(id).unwrap().men += men
        });
        bands.effect("disband", |world, id, ()| _ = world.despawn(id));
    };
    game(texts).component::<Ranks>().script_scope::<Band>("band").keywords(keywords)
}

fn start(texts: &[(&str, &str)]) -> Sim {
    assert_eq!(with_bands(texts).check_scripts().unwrap().diagnostics, []);
    let mut sim = with_bands(texts).check_caches_every_step().build().unwrap();
    sim.set_player(AAA, true);
    sim.step();
    sim
}

fn raise(sim: &mut Sim, owner: Faction, men: i32) -> Id<Band> {
    let ranks = Ranks { owner, camp: province(men as u32 % 6 + 1), men, foe: None };
    let band = sim.world_mut().spawn(men as u32, "band", ranks);
    sim.step();
    band
}

fn men(sim: &Sim, band: Id<Band>) -> i32 {
    sim.world().get::<Ranks>(band).unwrap().men
}

#[test]
fn iterators_flags_variables_and_targets_reach_spawned_entities() {
    let mut sim = start(&[]);
    let [small, large, rival] =
        [(AAA, 5), (AAA, 50), (BBB, 60)].map(|it| raise(&mut sim, it.0, it.1));
    sim.effect(
        "every_owned_band = { limit = { men = 10 } set_band_flag = large save_event_target_as = pick
            set_variable = { which = drill value = 3 } }
         event_target:pick = { add_men = 1 camp = { add_base_tax = 100 } }",
    );
    assert_eq!([small, large, rival].map(|it| men(&sim, it)), [5, 51, 60]);
    sim.assert("any_owned_band = { has_band_flag = large check_variable = { which = drill value = 3 } camp = { base_tax = 100 } }");
    sim.assert("NOT = { all_owned_band = { has_band_flag = large } }");

    sim.effect("every_owned_band = { limit = { has_band_flag = large } disband = yes }");
    raise(&mut sim, AAA, 7);
    sim.assert("NOT = { any_owned_band = { has_band_flag = large } }");
}

#[test]
fn the_columns_agree_with_the_machine_as_entities_come_and_go() {
    let (mut sim, mut bands, mut columns) = (start(&[]), Vec::new(), Columns::default());
    let texts = [
        "men = 20",
        "foe = { men = 20 }",
        "NOT = { foe = { always = yes } }",
        "OR = { has_band_flag = marked camp = { owner = BBB } }",
        "check_variable = { which = drill value = 1 }",
        "owner = { any_owned_band = { foe = ROOT } }",
    ];
    let (conditions, mut yeses) = (texts.map(|it| sim.condition::<Band>(it).unwrap()), [0; 6]);
    for round in 0..90u32 {
        let mut dice = Seed::from(1).dice(Tick(round), "", 0u32);
        let band = raise(&mut sim, Faction::new(dice.below(3) as u16), dice.roll(1..=40));
        sim.world_mut().get_mut::<Ranks>(band).unwrap().foe = dice.pick(&bands).copied();
        bands.push(band);
        let effect = [
            "set_band_flag = marked",
            "set_variable = { which = drill value = 1 }",
            "disband = yes",
        ];
        sim.run_effect(*dice.pick(&bands).unwrap(), effect[round as usize % 3]).unwrap();
        sim.run_effect(province(round % 6 + 1), "set_variable = { which = drill value = 1 }")
            .unwrap();
        bands.retain(|&it| sim.world().get::<Ranks>(it).is_some());
        bands.sort();
        for ((condition, text), yeses) in conditions.iter().zip(texts).zip(&mut yeses) {
            let mut selected = Vec::from_iter(condition.select(sim.world(), &mut columns).unwrap());
            selected.sort();
            let passes =
                |it: &Id<Band>| condition.test(&Reader::from(sim.world()), *it) == Truth::Yes;
            assert_eq!(selected, Vec::from_iter(bands.iter().copied().filter(passes)), "{text}");
            *yeses += usize::from(!selected.is_empty() && selected.len() < bands.len());
        }
    }
    assert!(yeses.iter().all(|&it| it > 20), "{yeses:?}");
}

#[test]
fn a_view_answers_through_handles_and_knows_only_what_it_sees() {
    let mut sim = start(&[]);
    let [own, rival] = [(AAA, 5), (BBB, 60)].map(|it| raise(&mut sim, it.0, it.1));
    sim.world_mut().get_mut::<Ranks>(own).unwrap().foe = Some(rival);
    let conditions = ["men = 5", "foe = { owner = BBB }", "foe = { men = 5 }"];
    let conditions = conditions.map(|it| sim.condition::<Band>(it).unwrap());
    let answers = |sim: &mut Sim| {
        sim.step();
        let (view, reader) = (sim.view(AAA), Reader::from(sim.view(AAA)));
        let band = reader.id(view.owned::<Band>().next().unwrap().handle());
        conditions.each_ref().map(|it| it.test(&reader, band))
    };
    assert_eq!(answers(&mut sim), [Truth::Yes, Truth::Unknown, Truth::Unknown]);
    sim.world_mut().reveal(rival, AAA, Level::SEEN);
    assert_eq!(answers(&mut sim), [Truth::Yes, Truth::Yes, Truth::Unknown]);
}

const MUTINY: (&str, &str) = (
    "events/a.txt",
    "band_event = { id = mutiny instant = yes trigger = { men = 10 NOT = { has_band_flag = asked } }
        immediate = { set_band_flag = asked }
        option = { name = pay add_men = 1 owner = { add_prestige = 7 } } }",
);

#[test]
fn an_event_about_a_spawned_entity_is_answered_by_its_owner_after_a_load() {
    let mut sim = start(&[MUTINY]);
    let band = [5, 50].map(|men| raise(&mut sim, AAA, men))[1];
    sim.run_days(2);
    let mut sim = with_bands(&[MUTINY]).load(&sim.save().unwrap()).unwrap();
    sim.set_player(AAA, true);
    let [event] = &sim.view(AAA).open_events()[..] else { panic!("not one event") };
    let handle = event.handle::<Band>(&sim.view(AAA)).unwrap();
    assert_eq!(sim.view(AAA).get::<Ranks>(handle).unwrap().men, Some(50));
    sim.order(AnswerEvent { number: event.number, option: Some(0) }).unwrap();
    assert_eq!(men(&sim, band), 51);
}

#[test]
fn an_event_outlives_its_subject_and_never_reaches_the_next_in_its_slot() {
    let mut sim = start(&[MUTINY]);
    let band = raise(&mut sim, AAA, 50);
    sim.run_days(2);
    sim.run_effect(band, "disband = yes").unwrap();
    sim.tick();
    let (next, prestige) = (raise(&mut sim, AAA, 3), sim.court().prestige);
    let number = sim.view(AAA).open_events()[0].number;
    sim.order(AnswerEvent { number, option: Some(0) }).unwrap();
    assert_eq!((men(&sim, next), sim.court().prestige - prestige), (3, 7.into()));
}

#[test]
fn an_on_action_still_knows_the_owner_of_an_entity_that_has_died() {
    let rout = "on_rout = { add_men = 1 FROM = { add_men = 100 owner = { add_prestige = 7 } } }";
    let mut sim = start(&[("common/on_actions/a.txt", rout)]);
    let [loser, winner] = [(AAA, 5), (BBB, 60)].map(|it| raise(&mut sim, it.0, it.1));
    let prestige = sim.court().prestige;
    sim.world_mut().run_on_action_from("on_rout", winner, loser);
    sim.world_mut().despawn(loser);
    sim.tick();
    assert_eq!((men(&sim, winner), sim.court().prestige - prestige), (61, 7.into()));
}

#[test]
fn each_entity_has_its_own_decisions_and_cooldowns() {
    let drill = "band_decisions = { drill = { allow = { men = 10 } effect = { add_men = 1 } cooldown = 5 } }";
    let mut sim = start(&[("decisions/a.txt", drill)]);
    let bands = [(AAA, 5), (AAA, 50), (AAA, 60), (BBB, 70)].map(|it| raise(&mut sim, it.0, it.1));
    sim.world_mut().reveal(bands[3], AAA, Level::SEEN);
    sim.step();
    let handles = Vec::from_iter(sim.view(AAA).all::<Band>().map(|it| it.handle()));
    let listed =
        handles.iter().map(|&it| sim.view(AAA).decisions_for(it).pop().map(|it| it.allowed));
    assert_eq!(Vec::from_iter(listed), [Some(Truth::No), Some(Truth::Yes), Some(Truth::Yes), None]);

    let name = sim.name("drill");
    let take = |sim: &mut Sim, index: usize| sim.order(TakeDecisionFor::new(name, handles[index]));
    let outcomes = [0, 1, 1, 2].map(|it| take(&mut sim, it));
    assert_eq!(
        outcomes,
        [Err(ScriptRefusal::NotAllowed), Ok(()), Err(ScriptRefusal::TooSoon), Ok(())]
    );
    assert!(take(&mut sim, 3).is_err());
    sim.run_days(5);
    take(&mut sim, 1).unwrap();
    assert_eq!(bands.map(|it| men(&sim, it)), [5, 52, 61, 70]);
}

#[test]
fn scripts_about_spawned_entities_are_deterministic_and_leak_nothing() {
    let events = "band_event = { id = fate mean_time_to_happen = { days = 5 }
        immediate = { owner = { random_owned_band = { add_men = 1 save_event_target_as = other } } }
        option = { name = wait event_target:other = { band_event = { id = end days = 3 } } } }
        band_event = { id = end is_triggered_only = yes option = { name = go disband = yes } }";
    fn recruit(now: Now, mut deferred: Deferred) {
        for owner in [AAA, BBB] {
            let ranks = Ranks { owner, camp: province(1), men: now.tick().0 as i32, foe: None };
            deferred.spawn(owner, "recruit", ranks);
        }
    }
    let game = || with_bands(&[("events/a.txt", events)]).system(Rate::Daily, recruit);
    let mut sim = game().build().unwrap();
    assert!(sim.fired_in(60).iter().filter(|it| it.0 == "end").count() > 20);
    testing::check_determinism(60, game).unwrap();
    testing::audit("AAA", 60, game).unwrap();
}
