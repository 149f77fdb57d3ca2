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
    option = { clr_country_flag = feasting every_owned_province = { add_unrest = 1 } country_event = { id = round.3 } }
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
const MODIFIERS: &str = "feast = { global_tax_modifier = 0.1 } fair = { local_tax_modifier = 0.2 }";
const DECISIONS: &str = "country_decisions = {
    clear_the_tables = { potential = { has_country_flag = feasting } allow = { has_country_modifier = feast } effect = { } }
    count_the_towns = { potential = { capital_scope = { development = 1 } } allow = { any_owned_province = { has_province_modifier = fair } } effect = { } }
}";

const WARM_UP: u32 = 3_000;
const MEASURED: u32 = 1_000;

/// The allocations of each measured tick, and then the events, moves and diffs that there were.
fn count(extra: impl FnOnce(SimBuilder) -> SimBuilder) -> (Vec<u64>, [usize; 3]) {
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
        sim.set_ai(faction, false);
        // With prestige from the start, its effect is first written during the warm-up, whatever the dice do.
        sim.run_effect(Nation::of(faction), "add_treasury = 900 add_prestige = 50").unwrap();
        patrol(&mut sim, faction);
    }
    let mut replicator = Replicator::new(&sim);
    let join = |&it: &Faction| {
        (replicator.add(&sim, it), Mirror::new(sim.ruleset(), it), Vec::with_capacity(1 << 16))
    };
    let (mut clients, mut seen) = (Vec::from_iter(factions.iter().map(join)), [0; 3]);
    let allocations = (0..WARM_UP + MEASURED).map(|tick| {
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
        let today = [sim.events::<EventFired>().len(), moves, diffs];
        seen.iter_mut().zip(today).filter(|_| tick >= WARM_UP).for_each(|(all, more)| *all += more);
        allocations.count_total
    });
    (allocations.collect::<Vec<_>>().split_off(WARM_UP as usize), seen)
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
    let (allocations, [events, moves, diffs]) = count(|builder| builder);
    assert!(
        events > 500 && moves > 500 && diffs > 1_000,
        "{events} events, {moves} moves, {diffs} diffs"
    );
    // A faction's handles only grow, so a table of them still doubles, ever more rarely.
    let longest = allocations.split(|&it| it > 0).map(<[u64]>::len).max();
    assert!(longest >= Some(365) && allocations.iter().sum::<u64>() <= 10, "{allocations:?}");
}

#[test]
fn a_system_that_allocates_is_noticed() {
    let wasteful = || drop(std::hint::black_box(Box::new(1)));
    let (allocations, _) = count(|builder| builder.system(Rate::Daily, wasteful));
    assert!(allocations.iter().all(|&it| it > 0));
}
