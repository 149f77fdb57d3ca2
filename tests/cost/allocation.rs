//! Once every buffer and collection has been as large as it gets, a tick allocates nothing.

use allocation_counter::measure;
use fogline::net::{Mirror, Replicator};
use fogline::script::EventFired;
use fogline::strategy::*;
use fogline::*;

use super::generated;

/// Stories that go round and round, with most of what scripts can do.
const EVENTS: &str = "
namespace = round
country_event = {
    id = round.1
    trigger = { NOT = { has_country_flag = feasting } num_of_cities = 1 any_owned_province = { development = 3 } }
    mean_time_to_happen = { days = 27.7 modifier = { factor = 0.5 is_at_war = yes } }
    immediate = { set_country_flag = feasting country_event = { id = round.2 days = 20 } }
    option = {
        ai_chance = { factor = 2 modifier = { factor = 2 treasury = 50 } }
        add_country_modifier = { name = feast duration = 15 }
        change_variable = { which = feasts value = 1 }
    }
    option = { trigger = { any_neighbor_country = { exists = yes } } add_prestige = 1 }
}
country_event = {
    id = round.2
    is_triggered_only = yes
    option = { clr_country_flag = feasting every_owned_province = { add_unrest = 1 } every_owned_province = { discover_country = ROOT } country_event = { id = round.3 } }
}
country_event = { id = round.3 is_triggered_only = yes option = { random = { chance = 50 add_treasury = 5 } } }
province_event = {
    id = round.4
    trigger = { owner = { exists = yes } NOT = { has_province_modifier = fair } }
    mean_time_to_happen = { days = 41.6 }
    option = { add_province_modifier = { name = fair duration = 25 } }
}
country_event = { id = round.5 trigger = { prestige = -100 } mean_time_to_happen = { days = 416 } option = { add_prestige = -1 } }
";
const MODIFIERS: &str = "
feast = { global_tax_modifier = 0.1 }
fair = { local_tax_modifier = 0.2 }
stagnation = { development_cost = 10000 }
";
const DECISIONS: &str = "country_decisions = {
    clear_the_tables = { potential = { has_country_flag = feasting } allow = { has_country_modifier = feast } effect = { } }
    count_the_towns = { potential = { capital_scope = { development = 1 } } allow = { any_owned_province = { has_province_modifier = fair } } effect = { } }
}";

const WARM_UP: u32 = 3_000;
/// The warm-up begins with parades and with a fair in every province, which make collections larger than chance will later.
const PARADES: u32 = 8;
const FAIRS: &str =
    "every_owned_province = { add_province_modifier = { name = fair duration = 1000 } }";
const MEASURED: u32 = 1_000;

/// What happened in one tick.
#[derive(Debug)]
struct Count {
    allocations: u64,
    events: usize,
    moves: usize,
    diffs: usize,
    commands: usize,
}

fn count(has_ai: bool, extra: impl FnOnce(SimBuilder) -> SimBuilder) -> Vec<Count> {
    let files = [
        ("events/a.txt", EVENTS),
        ("common/event_modifiers/a.txt", MODIFIERS),
        ("decisions/a.txt", DECISIONS),
        ("history/wars/00_all.txt", ""),
    ];
    let (game, _folder) = generated(Synthetic::new(120, 6).units(12), &files);
    let mut sim = extra(game.builder()).seed(1).threads(1).build().unwrap();
    let factions = Vec::from_iter(sim.ruleset().factions());
    for &faction in &factions {
        sim.set_ai(faction, has_ai);
        // With prestige from the start, its effect is first written during the warm-up, whatever the dice do.
        sim.run_effect(Nation::of(faction), "add_treasury = 900 add_prestige = 50").unwrap();
        sim.run_effect(Nation::of(faction), FAIRS).unwrap();
        if has_ai {
            stop_growth(&mut sim, faction);
        }
        patrol(&mut sim, faction);
    }
    let mut replicator = Replicator::new(&sim);
    let join = |&it: &Faction| {
        (replicator.add(&sim, it), Mirror::new(sim.ruleset(), it), Vec::with_capacity(1 << 16))
    };
    let (mut clients, mut parading) = (Vec::from_iter(factions.iter().map(join)), Vec::new());
    let counts = (0..WARM_UP + MEASURED).map(|tick| {
        if tick < PARADES {
            parade(&mut sim, &mut parading);
        }
        let allocations = measure(|| {
            sim.tick();
            for (feed, _, diff) in &mut clients {
                diff.extend(replicator.diff(*feed, &sim, usize::MAX).unwrap_or_default());
            }
        });
        let (moves, mut diffs) = (sim.world().values::<March>().changed_in_step().len(), 0);
        for (_, mirror, diff) in clients.iter_mut().filter(|it| !it.2.is_empty()) {
            mirror.apply(&std::mem::replace(diff, Vec::with_capacity(1 << 16))).unwrap();
            diffs += 1;
        }
        let (events, commands) = (sim.events::<EventFired>().len(), sim.outcomes().len());
        Count { allocations: allocations.count_total, events, moves, diffs, commands }
    });
    counts.collect::<Vec<_>>().split_off(WARM_UP as usize)
}

/// Asserts that the ticks were busy, and that none of them allocated.
#[track_caller]
fn assert_allocate_nothing(ticks: &[Count]) {
    let total = |of: fn(&Count) -> usize| ticks.iter().map(of).sum::<usize>();
    let (events, moves, diffs) =
        (total(|it| it.events), total(|it| it.moves), total(|it| it.diffs));
    assert!(
        events > 500 && moves > 500 && diffs > 1_000,
        "{events} events, {moves} moves, {diffs} diffs"
    );
    let wasteful = Vec::from_iter(ticks.iter().enumerate().filter(|it| it.1.allocations > 0));
    assert!(wasteful.is_empty(), "{wasteful:?}");
}

/// Raises hundreds of armies for each nation, or sends the last parade home.
fn parade(sim: &mut Sim, armies: &mut Vec<Id<Unit>>) {
    if !armies.is_empty() {
        return armies.drain(..).for_each(|it| _ = sim.world_mut().despawn(it));
    }
    for faction in Vec::from_iter(sim.ruleset().factions()).repeat(400) {
        let capital = sim.world().get::<Standing>(Nation::of(faction)).unwrap().capital.unwrap();
        armies.push(sim.world_mut().spawn(faction, "parade", Army::raise(faction, capital, 1_000)));
    }
}

/// Keeps the AI from war and from development, with which its armies would never have been as many as they get.
fn stop_growth(sim: &mut Sim, faction: Faction) {
    let (nation, others) = (Nation::of(faction), sim.ruleset().factions());
    let truces = others.map(|it| (it, Tick(u32::MAX))).collect();
    sim.world_mut().get_mut::<Diplomacy>(nation).unwrap().truces = truces;
    sim.run_effect(nation, "add_country_modifier = stagnation").unwrap();
}

/// Sends each army to and fro between a border and the interior, in and out of a neighbour's sight.
fn patrol(sim: &mut Sim, faction: Faction) {
    let view = sim.view(faction);
    let land =
        Vec::from_iter(view.owned::<Province>().map(|it| ProvinceId::new(it.handle().number())));
    let orders = view.owned::<Unit>().map(|unit| {
        let camp = unit.get::<Army>().unwrap().location;
        let routes = land.iter().filter_map(|&it| Route::find(&view, camp, it));
        let out = routes.max_by_key(|it| it.provinces.len()).unwrap().provinces;
        let back = out.iter().rev().skip(1).chain([&camp]);
        let route = out.iter().chain(back).copied().cycle().take(Move::LONGEST_ROUTE).collect();
        Move { army: unit.handle(), route, queued: true }
    });
    Vec::from_iter(orders).into_iter().for_each(|order| _ = sim.submit(faction, order).unwrap());
}

#[test]
fn a_warm_tick_of_rules_scripts_sight_and_diffs_allocates_nothing() {
    assert_allocate_nothing(&count(false, |builder| builder));
}

#[test]
fn a_warm_tick_in_which_the_ai_gives_no_command_allocates_nothing() {
    let (quiet, busy): (Vec<_>, Vec<_>) =
        count(true, |builder| builder).into_iter().partition(|it| it.commands == 0);
    assert!(busy.len() > 100);
    assert_allocate_nothing(&quiet);
}

#[test]
fn walking_over_a_view_allocates_nothing() {
    let (game, _folder) = generated(Synthetic::new(120, 6).units(12), &[]);
    let sim = game.builder().build().unwrap();
    let (view, mut counts) = (sim.view(Faction::new(0)), [0; 2]);
    let walk = || counts = [view.all::<Province>().count(), view.all::<Unit>().count()];
    assert_eq!(measure(walk).count_total, 0);
    assert!(counts[0] == 120 && counts[1] > 0);
}

#[test]
fn a_system_that_allocates_is_noticed() {
    let wasteful = || drop(std::hint::black_box(Box::new(1)));
    let ticks = count(false, |builder| builder.system(Rate::Daily, wasteful));
    assert!(ticks.iter().all(|it| it.allocations > 0));
}
