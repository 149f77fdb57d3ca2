//! Every evaluator gives a condition the meaning that a plain walk of its tree does.

use std::cell::RefCell;
use std::collections::BTreeMap;

use fogline::net::{Mirror, Replicator};
use fogline::script::{Columns, Condition, Reader, Truth};
use fogline::{Kind, Sim};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestError, TestRunner};

use super::game::{Model, Realm, TAGS, Town, factions, id};
use super::generate::{Case, case};
use super::tree::{Entity, Scope, Tree};
use super::walk;

/// A kind of the game, as trees and models know it.
trait Subject: Kind {
    const SCOPE: Scope;
    const WORD: &str;
    const ENTITY: fn(usize) -> Entity;

    fn count(model: &Model) -> usize;
    fn trees(case: &Case) -> &[Tree];
}

impl Subject for Realm {
    const SCOPE: Scope = Scope::Realm;
    const WORD: &str = "realm";
    const ENTITY: fn(usize) -> Entity = Entity::Realm;

    fn count(_: &Model) -> usize {
        TAGS.len()
    }

    fn trees(case: &Case) -> &[Tree] {
        &case.for_realms
    }
}

impl Subject for Town {
    const SCOPE: Scope = Scope::Town;
    const WORD: &str = "town";
    const ENTITY: fn(usize) -> Entity = Entity::Town;

    fn count(model: &Model) -> usize {
        model.towns.len()
    }

    fn trees(case: &Case) -> &[Tree] {
        &case.for_towns
    }
}

/// How often each answer was given.
#[derive(Debug, Default)]
struct Answers(RefCell<BTreeMap<Truth, usize>>);

impl Answers {
    fn note(&self, truth: Truth) {
        *self.0.borrow_mut().entry(truth).or_default() += 1;
    }

    /// A property proves little if its cases nearly all come out one way.
    #[track_caller]
    fn assert_each_is_common(&self, truths: &[Truth]) {
        let counts = self.0.borrow();
        let total: usize = counts.values().sum();
        let is_common = |truth| counts.get(truth).is_some_and(|count| count * 8 > total);
        assert!(truths.iter().all(is_common), "{counts:?}");
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for a longer or another search.
fn config() -> Config {
    let usual = Config::default();
    let rng_seed =
        if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    Config { rng_seed, failure_persistence: None, ..usual }
}

#[track_caller]
fn for_all_cases(property: impl Fn(Case) -> TestCaseResult) {
    TestRunner::new(config()).run(&case(), property).unwrap_or_else(|error| panic!("{error}"));
}

fn compile<K: Kind>(sim: &mut Sim, script: &str) -> Condition<K> {
    sim.condition(script).unwrap_or_else(|error| panic!("{error}\nin {script}"))
}

/// The entities in play for which a walk finds that the tree holds.
fn walked<K: Subject>(model: &Model, tree: &Tree) -> Vec<Entity> {
    model.in_play(K::SCOPE).into_iter().filter(|&it| walk::holds(model, tree, it)).collect()
}

fn agree_on_the_world<K: Subject>(
    case: &Case,
    sim: &mut Sim,
    print: fn(&Tree) -> String,
    answers: &Answers,
) -> TestCaseResult {
    let mut columns = Columns::default();
    for tree in K::trees(case) {
        let condition = compile::<K>(sim, &print(tree));
        let reader = Reader::from(sim.world());
        for index in 0..K::count(&case.model) {
            let (entity, truth) = (K::ENTITY(index), condition.test(&reader, id(index)));
            let expected = Truth::from(walk::holds(&case.model, tree, entity));
            prop_assert_eq!(truth, expected, "the machine, for {:?}: {}", entity, tree);
            answers.note(truth);
        }
        let selected = condition.select(sim.world(), &mut columns).unwrap();
        let selected: Vec<Entity> =
            selected.map(|it| K::ENTITY(it.public().unwrap().index())).collect();
        prop_assert_eq!(selected, walked::<K>(&case.model, tree), "the columns: {}", tree);
    }
    Ok(())
}

#[test]
fn the_machine_and_the_columns_agree_with_a_walk() {
    let answers = Answers::default();
    for_all_cases(|case| {
        let mut sim = case.model.sim();
        agree_on_the_world::<Realm>(&case, &mut sim, Tree::to_string, &answers)?;
        agree_on_the_world::<Town>(&case, &mut sim, Tree::to_string, &answers)
    });
    answers.assert_each_is_common(&[Truth::No, Truth::Yes]);
}

#[test]
fn an_engine_that_misread_one_construct_would_be_caught() {
    let misreadings: [fn(&Tree) -> String; 4] = [
        |tree| tree.to_string().replace(" <= ", " < "),
        |tree| tree.to_string().replace("= PREV ", "= THIS "),
        |tree| tree.to_string().replace("else_if", "if"),
        |tree| tree.to_string().replace("any_neighbour", "all_neighbour"),
    ];
    for (place, misread) in misreadings.into_iter().enumerate() {
        let mut runner = TestRunner::new(Config { max_shrink_iters: 0, ..config() });
        let result = runner.run(&case(), |case| {
            agree_on_the_world::<Town>(&case, &mut case.model.sim(), misread, &Answers::default())
        });
        let is_caught = matches!(&result, Err(TestError::Fail(why, _)) if why.message().contains("the machine"));
        assert!(is_caught, "misreading {place}");
    }
}

/// An event for each tree, which leaves a flag of its own on those that it fires for.
fn events<K: Subject>(case: &Case) -> String {
    let event = |(place, tree)| {
        format!(
            "{0}_event = {{
                id = {0}.{place} instant = yes hidden = yes trigger = {{ {tree} }}
                immediate = {{ set_{0}_flag = fired_{place} }} option = {{ name = fine }}
            }}\n",
            K::WORD
        )
    };
    K::trees(case).iter().enumerate().map(event).collect()
}

fn fired_as_walked<K: Subject>(case: &Case, sim: &mut Sim) -> TestCaseResult {
    for (place, tree) in K::trees(case).iter().enumerate() {
        let has_fired = compile::<K>(sim, &format!("has_{}_flag = fired_{place}", K::WORD));
        let reader = Reader::from(sim.world());
        let fired = (0..K::count(&case.model))
            .filter(|&index| has_fired.test(&reader, id(index)) == Truth::Yes);
        let fired: Vec<Entity> = fired.map(K::ENTITY).collect();
        prop_assert_eq!(fired, walked::<K>(&case.model, tree), "{}", tree);
    }
    Ok(())
}

/// Unlike a lone selection, the events of one poll share what they gather.
#[test]
fn a_poll_fires_events_for_just_those_that_a_walk_finds() {
    for_all_cases(|case| {
        let events = events::<Realm>(&case) + &events::<Town>(&case);
        let mut sim = case.model.start(case.model.builder(&events));
        sim.tick();
        fired_as_walked::<Realm>(&case, &mut sim)?;
        fired_as_walked::<Town>(&case, &mut sim)
    });
}

fn never_wrong_on_a_view<K: Subject>(
    case: &Case,
    sim: &mut Sim,
    answers: &Answers,
) -> TestCaseResult {
    let compiled = |tree: &Tree| compile::<K>(sim, &tree.to_string());
    let conditions: Vec<Condition<K>> = K::trees(case).iter().map(compiled).collect();
    let faction = factions().nth(case.model.towns.len() % TAGS.len()).unwrap();
    let (mut replicator, mut mirror) = (Replicator::new(sim), Mirror::new(sim.ruleset(), faction));
    let feed = replicator.add(sim, faction);
    mirror.apply(replicator.catch_up(feed, sim).unwrap()).unwrap();
    let [on_server, on_client] = [sim.view(faction), mirror.view()].map(Reader::from);
    for (tree, condition) in K::trees(case).iter().zip(&conditions) {
        for index in 0..K::count(&case.model) {
            let (entity, truth) = (K::ENTITY(index), condition.test(&on_server, id(index)));
            let wrong = Truth::from(!walk::holds(&case.model, tree, entity));
            prop_assert_ne!(truth, wrong, "{:?} on {:?}: {}", faction, entity, tree);
            // A client has only what it was sent, so no hidden fact can have shaped this answer.
            let clients = condition.test(&on_client, id(index));
            prop_assert_eq!(truth, clients, "{:?}'s client on {:?}: {}", faction, entity, tree);
            answers.note(truth);
        }
    }
    Ok(())
}

#[test]
fn a_view_gives_the_worlds_answer_or_none_alike_on_server_and_client() {
    let answers = Answers::default();
    for_all_cases(|case| {
        let mut sim = case.model.sim();
        never_wrong_on_a_view::<Realm>(&case, &mut sim, &answers)?;
        never_wrong_on_a_view::<Town>(&case, &mut sim, &answers)
    });
    answers.assert_each_is_common(&[Truth::No, Truth::Unknown, Truth::Yes]);
}
