use fogline::*;
use serde::{Deserialize, Serialize};

use super::toy::*;

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
struct Diary(Vec<String>);

#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
struct Signal(u32);

fn with_diary() -> SimBuilder {
    game().resource(Diary::default())
}

fn diary_after(builder: SimBuilder, days: u32) -> Vec<String> {
    let mut sim = builder.build().unwrap();
    sim.run_days(days);
    sim.world().resource::<Diary>().0.clone()
}

fn note_date(mut diary: ResMut<Diary>, now: Now) {
    diary.0.push(now.date().to_string());
}

#[test]
fn each_rate_runs_on_its_dates() {
    let start = Date::new(1444, 11, 11);
    for ticks_per_day in [1, 4] {
        let months = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let calendar = Calendar::new(start, &months, ticks_per_day).unwrap();
        let dates = |rate, days| {
            diary_after(with_diary().calendar(calendar.clone()).system(rate, note_date), days)
        };
        assert_eq!(dates(Rate::Daily, 2), ["1444.11.12", "1444.11.13"]);
        assert_eq!(dates(Rate::Weekly, 20), ["1444.11.18", "1444.11.25"]);
        assert_eq!(dates(Rate::Monthly, 82), ["1444.12.1", "1445.1.1", "1445.2.1"]);
        assert_eq!(dates(Rate::Yearly, 730), ["1445.1.1", "1446.1.1"]);
        assert_eq!(dates(Rate::Days(10), 25), ["1444.11.21", "1444.12.1"]);
        assert_eq!(dates(Rate::Ticks(2), 10).len() as u32, 5 * ticks_per_day);
    }
}

#[test]
fn a_bucketed_system_visits_each_entity_once_in_any_period() {
    let visit = |_: &mut Row<Ship>, hull: &mut Hull| hull.crew += 1;
    let mut sim = game().bucketed(Rate::Days(30), visit).build().unwrap();
    (0..600).for_each(|cause| _ = sim.world_mut().spawn(cause as u64, "test", hull(RED)));
    for late_start in [0, 11, 3] {
        sim.run_days(late_start);
        launch(&mut sim, RED, 0);
        let crews =
            |sim: &Sim| sim.world().values::<Hull>().iter().map(|it| it.1.crew).collect::<Vec<_>>();
        let before = crews(&sim);
        for _ in 0..30 {
            sim.tick();
            assert!((5..45).contains(&sim.world().values::<Hull>().changed_in_step().len()));
        }
        assert!(crews(&sim).iter().zip(before).all(|(after, before)| *after == before + 1));
    }
}

fn first(mut diary: ResMut<Diary>) {
    diary.0.push("first".into());
}

fn second(mut diary: ResMut<Diary>) {
    diary.0.push("second".into());
}

#[test]
fn systems_run_as_added_unless_they_are_ordered() {
    let order = |a: System, b: System| {
        diary_after(with_diary().system(Rate::Daily, a).system(Rate::Daily, b), 1)
    };
    assert_eq!(order(second.named("b"), first.named("a")), ["second", "first"]);
    assert_eq!(order(second.after(first), first.into_system()), ["first", "second"]);
    assert_eq!(order(second.into_system(), first.before(second)), ["first", "second"]);
}

#[test]
fn deferred_writes_land_before_a_later_system() {
    fn build(mut deferred: Deferred) {
        deferred.spawn(1_u64, "yard", hull(RED));
    }
    fn count(ships: Query<&Hull>, mut diary: ResMut<Diary>) {
        diary.0.push(ships.iter().count().to_string());
    }
    let builder = with_diary().system(Rate::Daily, count.after(build)).system(Rate::Daily, build);
    assert_eq!(diary_after(builder, 2), ["1", "2"]);
}

#[test]
fn queries_and_deferred_writes_go_in_key_order() {
    fn by_row(row: &mut Row<Ship>, _: &Hull) {
        let id = row.id();
        row.write(move |world| world.resource_mut::<Diary>().0.push(format!("{id:?}")));
    }
    fn by_query(ships: Query<&Hull>, mut diary: ResMut<Diary>) {
        diary.0.extend(ships.iter().map(|(id, _)| format!("{id:?}")));
    }
    fn by_mutable_query(mut ships: Query<(&mut Hull, Option<&Heading>)>, mut diary: ResMut<Diary>) {
        diary.0.extend(ships.iter_mut().map(|(id, _)| format!("{id:?}")));
    }
    for system in [by_row.into_system(), by_query.into_system(), by_mutable_query.into_system()] {
        let mut sim = with_diary().system(Rate::Daily, system).build().unwrap();
        let mut ships: Vec<_> = (0..50).map(|cause| launch(&mut sim, RED, cause)).collect();
        sim.world_mut().insert(ships[7], Heading(0));
        sim.tick();
        ships.sort();
        assert!(
            ships.iter().map(|id| format!("{id:?}")).eq(sim.world().resource::<Diary>().0.clone())
        );
    }
}

fn count_down(signals: Events<Signal>, mut diary: ResMut<Diary>, now: Now, mut deferred: Deferred) {
    for Signal(left) in signals.iter() {
        diary.0.push(format!("{left} on {}", now.date()));
        left.checked_sub(1).into_iter().for_each(|left| deferred.emit(Signal(left)));
    }
}

#[test]
fn a_timer_fires_on_its_date_and_handlers_finish_the_chain() {
    let builder = with_diary().on::<Signal, _>(count_down).set_up(|world| {
        world.schedule(world.now().calendar().tick(Date::new(1, 2, 3)).unwrap(), Signal(1));
    });
    assert_eq!(diary_after(builder, 100), ["1 on 1.2.3", "0 on 1.2.3"]);
}

#[test]
fn events_are_handled_while_paused_and_last_one_step() {
    let mut sim = with_diary().on::<Signal, _>(count_down).build().unwrap();
    sim.world_mut().emit(Signal(2));
    sim.step();
    assert_eq!((sim.events::<Signal>().len(), sim.world().resource::<Diary>().0.len()), (3, 3));
    sim.step();
    assert!(sim.events::<Signal>().is_empty());
}

#[test]
fn a_waiting_timer_is_part_of_the_hash() {
    let hash = |when, value| {
        let builder =
            game().event::<Signal>().set_up(move |world| world.schedule(Tick(when), Signal(value)));
        builder.build().unwrap().hash()
    };
    assert!(hash(5, 0) == hash(5, 0) && hash(5, 0) != hash(6, 0) && hash(5, 0) != hash(5, 1));
}

#[test]
fn an_endless_chain_of_events_is_cut() {
    let builder =
        with_diary().on::<Signal, _>(count_down).set_up(|world| world.emit(Signal(u32::MAX)));
    assert_eq!(diary_after(builder, 3).len(), 64);
}

#[test]
fn one_system_s_rolls_do_not_shift_another_s() {
    fn roll(rolls: Rolls, mut diary: ResMut<Diary>) {
        diary.0.push(rolls.dice("weather", SOL).bits().to_string());
    }
    fn gamble(rolls: Rolls) {
        rolls.dice("cards", SOL).bits();
    }
    let alone = diary_after(with_diary().system(Rate::Daily, roll), 2);
    assert_eq!(
        diary_after(with_diary().system(Rate::Daily, gamble).system(Rate::Daily, roll), 2),
        alone
    );
    assert_ne!(alone[0], alone[1]);
}

#[test]
fn mistakes_in_systems_are_named_when_the_game_is_built() {
    fn greedy(_: Query<&mut Hull>, _: Query<&Hull>) {}
    fn row_reads_its_own(_: &mut Row<Ship>, _: &mut Hull, _: &Query<&Hull>) {}
    fn row_shares_a_write(_: &mut Row<Ship>, _: &Hull, _: &ResMut<Diary>) {}
    fn needs_content(_: Content<String>) {}
    fn row(_: &mut Row<Ship>, _: &Hull) {}
    let daily = |system: System| with_diary().system(Rate::Daily, system);

    assert_build_error(
        daily(greedy.into_system()),
        "greedy` writes `engine::framework::toy::Hull`",
    );
    assert_build_error(daily(row_reads_its_own.into_system()), "row_reads_its_own` writes");
    assert_build_error(daily(row_shares_a_write.into_system()), "row_shares_a_write` writes");
    assert_build_error(
        daily(needs_content.into_system()),
        "needs the content `alloc::string::String`",
    );
    assert_build_error(daily(count_down.into_system()), "add it with `on`");
    assert_build_error(
        daily(first.after(second)),
        "needs the system `engine::framework::systems::second`",
    );
    assert_build_error(
        daily(first.after(second)).system(Rate::Daily, second.after(first)),
        "circular",
    );
    assert_build_error(
        game().component::<Diary>().system(Rate::Daily, first),
        "needs the resource",
    );
    assert_build_error(Sim::builder().system(Rate::Daily, row), "needs the component");
    assert_build_error(with_diary().bucketed(Rate::Weekly, first), "must be a row system");
    assert_build_error(game().bucketed(Rate::Monthly, row), "months differ in length");
    assert_build_error(game().system(Rate::Days(0), row), "a period of zero");
}
