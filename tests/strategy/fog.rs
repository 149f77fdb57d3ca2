//! What the starter game lets each nation learn.

use fogline::strategy::*;
use fogline::testing::{AuditError, audit};
use fogline::*;

/// A game in which a nation is at war with every neighbour from the first day.
fn at_war(game: &Strategy, tag: &str) -> SimBuilder {
    let own = Faction::new(game.scenario().nation_index(tag).unwrap() as u16);
    game.builder().seed(2).set_up(move |world| {
        let owner = |id| world.get::<Holding>(id).and_then(|it| it.owner);
        let land =
            world.all::<Province>().filter_map(Id::public).filter(|&it| owner(it) == Some(own));
        let neighbours =
            land.flat_map(|it| world.content::<Map>().neighbours(it)).filter_map(owner);
        for enemy in Vec::from_iter(neighbours.filter(|&it| it != own)) {
            for (one, other) in [(own, enemy), (enemy, own)] {
                let diplomacy = world.get_mut::<Diplomacy>(Nation::of(one)).unwrap();
                diplomacy.allies.remove(&other);
                diplomacy.wars.insert(other, Tick(0));
            }
        }
    })
}

#[track_caller]
fn assert_no_leak_in_a_year(game: &Strategy, tag: &str) {
    let found = audit(tag, 365, || at_war(game, tag)).unwrap_or_else(|error| panic!("{error}"));
    println!("{found}");
    assert!(
        found.inert_ticks == 365 && found.values_varied > 2_000 && found.hidden_deaths > 300,
        "{found}"
    );
    assert!(found.lasting_ticks == 217 && found.repairs > 0 && found.reconnections > 0, "{found}");
}

#[test]
fn earth_at_war_passes_the_leak_check() {
    assert_no_leak_in_a_year(&Strategy::earth(), "FRA");
}

#[test]
#[ignore = "needs the real mods"]
fn aveia_discloses_only_through_its_own_scripts() {
    let folder = std::path::Path::new(&std::env::var_os("FOGLINE_MODS").expect("set FOGLINE_MODS"))
        .join("aveia");
    let game = Strategy::new(ScenarioSource::folder(folder).load().unwrap()).unwrap();
    // The mod was not written for Fogline, so it declares nothing. Only its scripts may disclose.
    let leak = match audit("RAU", 365, || at_war(&game, "RAU")) {
        Err(AuditError::Leak(leak)) => *leak,
        other => panic!("{other:?}"),
    };
    let scripts = game.builder().ruleset().unwrap().scripts().unwrap().carriers();
    for leak in leak.others.iter().chain([&leak]).filter(|it| !it.message.contains("hidden field"))
    {
        assert!(leak.carrier.as_ref().is_some_and(|it| scripts.contains(it)), "{leak}");
    }
}

fn capital(sim: &Sim, tag: &str) -> ProvinceId {
    sim.world().get::<Standing>(Nation::of(sim.faction(tag).unwrap())).unwrap().capital.unwrap()
}

#[test]
fn a_route_preview_does_not_bend_round_a_hidden_blockade() {
    let mut sim = at_war(&Strategy::earth(), "FRA").build().unwrap();
    let [france, spain] = ["FRA", "ESP"].map(|tag| sim.faction(tag).unwrap());
    let preview = |sim: &Sim| {
        Route::find(&sim.view(france), capital(sim, "FRA"), capital(sim, "ESP")).unwrap()
    };
    let (open, before) = (preview(&sim), sim.view(france).hash());
    let is_hidden = |id: &&ProvinceId| sim.view(france).entity(**id).unwrap().level() < Level::SEEN;
    let hidden = Vec::from_iter(open.provinces.iter().filter(is_hidden).copied());
    for &province in &hidden {
        sim.world_mut().spawn(province, "blockade", Army::raise(spain, province, 90_000));
        sim.world_mut().get_mut::<Holding>(province).unwrap().fort = 4;
    }
    sim.step();
    assert!(!hidden.is_empty());
    assert_eq!((preview(&sim), sim.view(france).hash()), (open, before));
}

#[test]
fn a_battle_is_reported_army_by_army_to_those_who_saw_it() {
    let mut sim = at_war(&Strategy::earth(), "FRA").build().unwrap();
    sim.ruleset().factions().for_each(|it| _ = sim.set_ai(it, false));
    let ([france, spain, japan], paris) =
        (["FRA", "ESP", "JPN"].map(|tag| sim.faction(tag).unwrap()), capital(&sim, "FRA"));
    sim.world_mut().spawn(paris, "raid", Army::raise(spain, paris, 150));
    sim.run_days(30);
    let reports = |faction| {
        Vec::from_iter(
            sim.view(faction).all::<Dispatch>().filter_map(|it| it.get::<BattleReport>()),
        )
    };
    let [lost, won] = &reports(france)[..] else { panic!("{:?}", reports(france)) };
    assert_eq!((lost.owner, lost.province, lost.is_destroyed), (spain, paris, true));
    assert!(won.owner == france && !won.is_destroyed && won.survivors.exact().is_some());
    assert!(reports(spain).iter().all(|it| it.owner == spain || it.survivors.exact().is_none()));
    assert_eq!(sim.view(japan).all::<Dispatch>().count(), 0);
}

#[test]
fn a_province_s_private_name_is_its_giver_s_alone() {
    let mut sim = Strategy::earth().builder().build().unwrap();
    let ([france, spain, japan], province) =
        (["FRA", "ESP", "JPN"].map(|tag| sim.faction(tag).unwrap()), capital(&sim, "FRA"));
    let (before, long) = (sim.view(japan).hash(), "é".repeat(65));
    for (nation, name) in
        [(france, " <b>Lutèce</b> "), (spain, "Target"), (japan, "two\nlines"), (japan, &long)]
    {
        sim.submit(nation, Rename { province, name: name.into() }).unwrap();
    }
    sim.step();
    assert!(sim.outcomes().iter().map(|it| it.refusal.is_some()).eq([false, false, true, true]));
    let name =
        |sim: &Sim, nation| sim.view(nation).get::<PrivateName>(province).and_then(|it| it.name);
    assert_eq!(
        [name(&sim, france).unwrap(), name(&sim, spain).unwrap()],
        ["<b>Lutèce</b>", "Target"]
    );
    assert_eq!(sim.view(japan).hash(), before);
    sim.submit(spain, Rename { province, name: String::new() }).unwrap();
    sim.step();
    assert_eq!(sim.view(spain).get::<PrivateName>(province), None);
}
