//! What the busiest players of Earth are sent at ten days a second, and how old their knowledge gets.

use std::time::Duration;

use fogline::strategy::Strategy;
use fogline::testing::Staleness;
use fogline::{Component, Game, Kind, Level, Priority, PublicId, Rate, Row, Sim, World};
use serde::{Deserialize, Serialize};

use super::crowd::{Crowd, POLL};

const POLLS_A_SECOND: usize = 1_000 / POLL.as_millis() as usize;

#[derive(Debug, Default)]
struct Worst {
    mean: u64,
    second: u64,
    staleness: Duration,
}

/// The richest nations have players, and the AI has the rest.
fn play(seconds: u32, players: usize, loss: f64) -> Worst {
    let game = Strategy::earth();
    let crowd =
        Crowd::losing(loss, game.builder().seed(1).build().unwrap(), &game.seats()[..players]);
    let worst = measure(crowd, seconds);
    println!("{seconds} s of Earth with {players} players, at a loss of {loss}: {worst:?}");
    worst
}

fn measure(mut crowd: Crowd, seconds: u32) -> Worst {
    let follow =
        |it: &fogline::net::Client| Staleness::new(crowd.server.sim(), it.role().seat().unwrap());
    let mut followers = Vec::from_iter(crowd.clients.iter().map(follow));
    let (mut worst, mut sent) = (Worst::default(), vec![Vec::new(); crowd.clients.len()]);
    for _ in 0..seconds as usize * POLLS_A_SECOND {
        crowd.poll();
        for (all, report) in sent.iter_mut().zip(crowd.server.reports(crowd.now())) {
            all.push(report.link.bytes_sent);
        }
        for (follower, client) in followers.iter_mut().zip(&crowd.clients) {
            let staleness =
                follower.measure(crowd.now(), crowd.server.sim(), &client.view().unwrap());
            worst.staleness = worst.staleness.max(staleness);
        }
    }
    for all in sent {
        worst.mean = worst.mean.max((all[all.len() - 1] - all[0]) / u64::from(seconds));
        let each_second = all.windows(POLLS_A_SECOND + 1).map(|it| it[POLLS_A_SECOND] - it[0]);
        worst.second = each_second.fold(worst.second, u64::max);
    }
    assert!(crowd.tick() + 1 >= seconds * 10);
    crowd.finish();
    worst
}

#[track_caller]
fn assert_is_within_budget(worst: Worst) {
    assert!(worst.mean <= 2_000 && worst.second <= 5_000, "{worst:?}");
    // Low priorities wait for two seconds, so a measure of less would be broken.
    assert!((1_900..=2_500).contains(&worst.staleness.as_millis()), "{worst:?}");
}

#[test]
fn half_a_minute_of_earth_is_within_budget() {
    assert_is_within_budget(play(30, 2, 0.01));
}

#[test]
#[ignore = "it takes minutes, so `benches/run` runs it"]
fn an_hour_of_earth_is_within_budget() {
    assert_is_within_budget(play(3_600, 3, 0.0));
}

#[test]
#[ignore = "it takes minutes, so `benches/run` runs it"]
fn an_hour_with_loss_is_within_budget() {
    assert_is_within_budget(play(3_600, 3, 0.01));
}

#[derive(Kind)]
struct Buoy;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Buoy)]
#[know(public)]
struct Swell(u64);

#[test]
fn a_client_that_always_fills_its_budget_is_not_left_behind_by_resends() {
    let heave = |row: &mut Row<Buoy>, swell: &mut Swell| swell.0 = row.dice("swell").bits();
    let fill = |world: &mut World| {
        (0..2_000).for_each(|it| _ = world.insert(PublicId::new(it), Swell(0)));
    };
    let builder = Sim::builder().seed(1).factions(["Ur"]).component::<Swell>().set_up(fill);
    let builder = builder.scenario_entities::<Buoy>((0..2_000).map(|it| it.to_string()));
    let sim = builder.known_to_all::<Buoy>(Level::PUBLIC).system(Rate::Daily, heave).build();
    let mut crowd = Crowd::losing(0.02, sim.unwrap(), &["Ur".into()]);
    let lags = Vec::from_iter((0..1_200).map(|_| {
        crowd.play(1);
        crowd.lag()
    }));
    let sent = crowd.server.reports(crowd.now()).next().unwrap().link.bytes_sent;
    let tenths_of_a_day = lags.iter().sum::<u32>() / 120;
    println!(
        "{sent} bytes; {tenths_of_a_day} tenths of a day behind; {:?} at most",
        lags.iter().max()
    );
    assert!(sent > 120 * 4_000, "{sent}");
    // Without loss it is two days behind, and resends may cost one more.
    assert!(tenths_of_a_day <= 30, "{tenths_of_a_day}");
}

#[test]
fn bursts_of_top_priority_do_not_put_off_the_low_priority() {
    const QUIET: usize = 64;
    let heave = |row: &mut Row<Buoy>, swell: &mut Swell| {
        let is_quiet = row.id().public().unwrap().index() < QUIET;
        if is_quiet || row.now().tick().0.is_multiple_of(47) {
            swell.0 = row.dice("swell").bits();
        }
    };
    let fill = |world: &mut World| {
        (0..600).for_each(|it| _ = world.insert(PublicId::new(it), Swell(0)));
    };
    let sim = (Sim::builder().seed(1).factions(["Ur"]).component::<Swell>().set_up(fill))
        .scenario_entities::<Buoy>((0..600).map(|it| it.to_string()))
        .known_to_all::<Buoy>(Level::PUBLIC)
        .priority::<Buoy>(|it| match (it.handle().number() as usize) < QUIET {
            true => Priority::Low,
            false => Priority::Top,
        })
        .system(Rate::Daily, heave);
    let worst = measure(Crowd::losing(0.0, sim.build().unwrap(), &["Ur".into()]), 60);
    assert!(worst.second > 4_400, "the bursts fill the budget: {worst:?}");
    assert_is_within_budget(worst);
}

#[test]
fn on_a_lossy_link_the_low_priority_goes_early_enough_for_resends() {
    let heave = |row: &mut Row<Buoy>, swell: &mut Swell| swell.0 = row.dice("swell").bits();
    let fill = |world: &mut World| {
        (0..64).for_each(|it| _ = world.insert(PublicId::new(it), Swell(0)));
    };
    let sim = (Sim::builder().seed(1).factions(["Ur"]).component::<Swell>().set_up(fill))
        .scenario_entities::<Buoy>((0..64).map(|it| it.to_string()))
        .known_to_all::<Buoy>(Level::PUBLIC)
        .priority::<Buoy>(
            |it| if it.handle().number() == 0 { Priority::Top } else { Priority::Low },
        )
        .system(Rate::Daily, heave);
    // A diff is lost twice in a row about once in ten seconds.
    let worst = measure(Crowd::losing(0.1, sim.build().unwrap(), &["Ur".into()]), 300);
    assert!((1_200..=2_500).contains(&worst.staleness.as_millis()), "{worst:?}");
}
