//! Generated scenarios.

use fogline::strategy::{Scenario, Synthetic};

use super::support::{Folder, assert_warnings, is_connected};

fn generate(plan: Synthetic) -> Scenario {
    let folder = Folder::empty();
    plan.write(folder.path()).unwrap();
    folder.load()
}

#[test]
fn every_size_is_connected_with_whole_nations_at_war() {
    for (provinces, nations, units) in
        [(1, 1, 0), (2, 2, 5), (7, 3, 1), (50, 50, 50), (997, 31, 400)]
    {
        let scenario = generate(Synthetic::new(provinces, nations).units(units));
        assert_warnings(&scenario, &[]);
        assert_eq!((scenario.provinces.len(), scenario.nations.len()), (provinces, nations));
        assert_eq!(scenario.provinces.iter().map(|p| p.armies.len()).sum::<usize>(), units);
        assert!(is_connected(&scenario, |_| true));
        let owns = |nation, index: usize| scenario.provinces[index].owner == Some(nation);
        for (nation, setup) in scenario.nations.iter().enumerate() {
            assert!(owns(nation, setup.capital.unwrap()));
            assert!(is_connected(&scenario, |index| owns(nation, index)));
            let mut sides = scenario.wars.iter().flat_map(|war| [&war.attackers, &war.defenders]);
            assert_eq!(sides.any(|side| side.contains(&nation)), nations > 1);
        }
        for war in &scenario.wars {
            let fights = |index| owns(war.attackers[0], index) || owns(war.defenders[0], index);
            assert!(is_connected(&scenario, fights));
        }
    }
}

fn assert_loads(provinces: usize) {
    let scenario = generate(Synthetic::new(provinces, Scenario::MAX_NATIONS));
    assert_warnings(&scenario, &[]);
    assert_eq!((scenario.provinces.len(), scenario.nations.len()), (provinces, 4_096));
    assert!(is_connected(&scenario, |_| true));
}

#[test]
fn a_large_scenario_with_the_most_nations_loads() {
    assert_loads(250_000);
}

#[test]
#[ignore = "it takes a minute and two gigabytes, so `.ci/release` runs it"]
fn at_full_size_a_scenario_loads() {
    assert_loads(Scenario::MAX_PROVINCES);
}

#[test]
fn the_seed_fixes_the_files() {
    let [a, b, c] = [1, 1, 2].map(|seed| generate(Synthetic::new(60, 4).seed(seed)).digests);
    assert!(a == b && a != c);
}

#[test]
fn impossible_numbers_and_full_folders_are_refused() {
    let folder = Folder::empty().with("keep.txt", "mine");
    let refusal = |plan: Synthetic| plan.write(folder.path()).unwrap_err().to_string();
    assert_eq!(
        refusal(Synthetic::new(1_000_001, 1)),
        "a scenario has 1 to 1000000 provinces, not 1000001"
    );
    assert_eq!(refusal(Synthetic::new(5, 0)), "a scenario has 1 to 4096 nations, not 0");
    assert_eq!(refusal(Synthetic::new(5, 6)), "6 nations need as many provinces, not 5");
    assert!(refusal(Synthetic::new(5, 2).units(usize::MAX)).contains("0 to 1000000 units"));
    for (plan, noun) in [
        (Synthetic::new(5, 2).events(100_001), "events"),
        (Synthetic::new(5, 2).decisions(100_001), "decisions"),
        (Synthetic::new(5, 2).effects(100_001), "effect templates"),
    ] {
        assert_eq!(refusal(plan), format!("a scenario has 0 to 100000 {noun}, not 100001"));
    }
    assert!(refusal(Synthetic::new(5, 2)).contains("is not empty"));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
