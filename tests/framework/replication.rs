use std::sync::atomic::{AtomicUsize, Ordering};

use fogline::net::{FeedId, Mirror, Replicator};
use fogline::*;

use super::toy::*;

/// A match, and Blue's client, with no network between them.
struct Pipe {
    sim: Sim,
    replicator: Replicator,
    feed: FeedId,
    mirror: Mirror,
}

impl Pipe {
    fn new(builder: SimBuilder) -> Self {
        let sim = builder.forget(forget_after_five_days).build().unwrap();
        let mut replicator = Replicator::new(&sim);
        let (feed, mirror) = (replicator.add(&sim, BLUE), Mirror::new(sim.ruleset(), BLUE));
        let mut pipe = Self { sim, replicator, feed, mirror };
        pipe.catch_up();
        pipe
    }

    fn tick(&mut self) {
        self.sim.tick();
        self.replicator.note_step(&self.sim);
    }

    fn send(&mut self, bytes: usize) -> Option<Vec<u8>> {
        let diff = self.replicator.diff(self.feed, &self.sim, bytes)?;
        self.mirror.apply(diff).unwrap();
        Some(diff.to_vec())
    }

    fn catch_up(&mut self) {
        if let Some(diff) = self.replicator.catch_up(self.feed, &self.sim) {
            self.mirror.apply(diff).unwrap();
        }
    }

    #[track_caller]
    fn assert_equal(&self) {
        let (held, view) = (self.mirror.view(), self.sim.view(BLUE));
        assert_eq!(held.to_json()["entities"], view.to_json()["entities"]);
        assert_eq!(held.hash(), view.hash());
        let owned = |view: View| view.owned::<Ship>().map(|it| it.handle()).collect::<Vec<_>>();
        assert_eq!(owned(held), owned(view));
    }
}

#[track_caller]
fn assert_references_resolve(view: &View) {
    for ship in view.all::<Ship>() {
        let escorts = [ship.get::<Escort>(), ship.memory().and_then(|it| it.get::<Escort>())];
        for target in escorts.into_iter().flatten().filter_map(|escort| escort.0.handle()) {
            assert!(view.entity(target).is_some(), "{:?} refers to {target:?}", ship.handle());
        }
    }
}

#[test]
fn a_client_converges_whatever_happens_and_however_little_it_is_sent() {
    for seed in 0..90 {
        let (mut pipe, mut ships, mut dice) = (Pipe::new(game()), Vec::new(), dice(seed));
        for round in 1..=300 {
            churn(pipe.sim.world_mut(), &mut ships, &mut dice);
            // A step that the replicator is not told of must be harmless.
            if dice.below(50) == 0 {
                pipe.sim.step();
            }
            pipe.tick();
            if dice.below(4) > 0 {
                pipe.send([0, 10, 1_000][seed as usize % 3]);
            }
            assert_references_resolve(&pipe.mirror.view());
            assert_references_resolve(&pipe.sim.view(BLUE));
            if round % 100 == 0 {
                (0..200).for_each(|_| drop(pipe.send(0)));
                pipe.assert_equal();
                assert_eq!(pipe.sim.check_caches(), Ok(()));
            }
        }
        assert!(handles(&pipe.mirror.view()).len() > 5, "seed {seed} tested little");
    }
}

/// Every send to Blue in a random match, while `meddle` also acts on the world.
fn sends(budget: usize, mut meddle: impl FnMut(&mut World, &[Id<Ship>])) -> Vec<Option<Vec<u8>>> {
    let (mut pipe, mut ships, mut dice) = (Pipe::new(game()), Vec::new(), dice(7));
    let round = |_| {
        churn(pipe.sim.world_mut(), &mut ships, &mut dice);
        meddle(pipe.sim.world_mut(), &ships);
        pipe.tick();
        pipe.send(budget)
    };
    (0..600).map(round).collect()
}

#[test]
fn hidden_changes_alter_no_byte_and_no_timing() {
    for budget in [0, 8, 1_000] {
        let (mut ghosts, mut dice) = (Vec::new(), dice(99));
        let meddled = sends(budget, |world, ships| {
            ghosts.push(world.spawn(dice.bits(), "ghost", hull(RED)));
            if dice.below(3) == 0 {
                world.despawn(ghosts.swap_remove(dice.below(ghosts.len() as u64) as usize));
            }
            world.get_mut::<Beacon>(SOL).unwrap().secret += 1;
            for &ship in ships.iter().filter(|_| dice.below(2) == 0) {
                world.get_mut::<Hull>(ship).unwrap().mutinous ^= true;
            }
        });
        assert!(meddled.iter().flatten().count() > 200);
        assert!(meddled == sends(budget, |_, _| ()), "with a budget of {budget}");
    }
}

#[test]
fn the_comparison_of_sends_notices_one_visible_change() {
    let meddled = sends(1_000, |world, _| {
        let is_due = world.now().tick() == Tick(500);
        world.get_mut::<Beacon>(SOL).unwrap().signal += u32::from(is_due);
    });
    assert!(meddled != sends(1_000, |_, _| ()));
}

#[test]
fn nothing_is_sent_unless_the_view_changed() {
    let mut pipe = Pipe::new(game().priority::<Ship>(|_| Priority::Top));
    let ship = launch(&mut pipe.sim, RED, 1);
    show(&mut pipe.sim, ship, BLUE, Level::SEEN);
    assert!(pipe.send(1_000).is_some());
    let band = only_ship(&pipe.mirror.view()).get::<Hull>().unwrap().crew.unwrap();
    for crew in [band.low(), band.high()].repeat(20) {
        edit(&mut pipe.sim, ship, |hull| (hull.crew, hull.fuel) = (crew, crew));
        pipe.tick();
        assert_eq!(pipe.send(1_000), None);
    }
}

/// On how many of 100 sends a value that changes on every tick arrives: of Blue's own ship, of a
/// ship in sight, and of a star.
fn updates(builder: SimBuilder, budget: usize) -> [usize; 3] {
    let mut pipe = Pipe::new(builder);
    let ships = [(BLUE, 1), (RED, 2)].map(|(owner, cause)| launch(&mut pipe.sim, owner, cause));
    show(&mut pipe.sim, ships[1], BLUE, Level::SEEN);
    pipe.catch_up();
    let mut counts = [0; 3];
    for value in 1..=100 {
        ships.iter().for_each(|&ship| _ = pipe.sim.world_mut().insert(ship, Heading(value)));
        pipe.sim.world_mut().get_mut::<Beacon>(SOL).unwrap().signal = value.into();
        pipe.tick();
        pipe.send(budget);
        let view = pipe.mirror.view();
        let held = view.all::<Ship>().map(|ship| ship.get::<Heading>().map(|it| it.0.into()));
        let held = held.chain([view.get::<Beacon>(SOL).map(|it| it.signal)]);
        counts
            .iter_mut()
            .zip(held)
            .for_each(|(count, it)| *count += usize::from(it == Some(value.into())));
    }
    counts
}

#[test]
fn priority_sets_how_often_a_change_is_sent() {
    assert_eq!(updates(game(), 1_000), [100, 20, 5]);
    assert_eq!(updates(game().priority::<Star>(|_| Priority::Top), 1_000), [100, 20, 100]);
}

#[test]
fn no_priority_starves_when_the_budget_is_always_spent() {
    let counts = updates(game(), 0);
    assert!(counts[0] > 70 && counts[1] >= 4 && counts[2] >= 2, "{counts:?}");
}

#[test]
fn the_loss_of_one_s_own_entity_is_sent_at_once() {
    let mut pipe = Pipe::new(game());
    let ship = launch(&mut pipe.sim, BLUE, 1);
    pipe.send(1_000).unwrap();
    pipe.sim.world_mut().despawn(ship);
    pipe.tick();
    pipe.send(1_000).unwrap();
    pipe.assert_equal();
}

#[test]
fn a_chain_of_references_stays_within_the_budget() {
    let mut pipe = Pipe::new(game());
    let world = pipe.sim.world_mut();
    let ships: Vec<_> = (0..500_u64).map(|cause| world.spawn(cause, "line", hull(BLUE))).collect();
    ships.windows(2).for_each(|pair| _ = world.insert(pair[0], Escort(pair[1])));
    pipe.tick();
    while let Some(diff) = pipe.send(100) {
        assert!(diff.len() < 130, "{}", diff.len());
        assert_references_resolve(&pipe.mirror.view());
    }
    pipe.catch_up();
    pipe.assert_equal();
}

#[test]
fn meeting_an_entity_looks_only_at_what_may_refer_to_it() {
    static LOOKED_AT: AtomicUsize = AtomicUsize::new(0);
    let mut pipe = Pipe::new(game().priority::<Ship>(|_| {
        LOOKED_AT.fetch_add(1, Ordering::Relaxed);
        Priority::Top
    }));
    let (flagship, stranger) = (launch(&mut pipe.sim, BLUE, 1), launch(&mut pipe.sim, RED, 2));
    for cause in 0..500_u64 {
        let escorted = if cause == 0 { stranger } else { flagship };
        pipe.sim.world_mut().spawn(cause, "fleet", (hull(BLUE), Escort(escorted)));
    }
    pipe.tick();
    pipe.catch_up();
    LOOKED_AT.store(0, Ordering::Relaxed);
    show(&mut pipe.sim, stranger, BLUE, Level::SEEN);
    pipe.send(1_000);
    pipe.assert_equal();
    assert!(LOOKED_AT.load(Ordering::Relaxed) < 10);
}

#[test]
fn a_damaged_diff_is_an_error_or_some_view_and_never_a_panic() {
    let (diffs, ruleset) = (sends(1_000, |_, _| ()), game().ruleset().unwrap());
    let (mut dice, mut errors) = (dice(3), 0);
    for _ in 0..60 {
        let mut mirror = Mirror::new(&ruleset, BLUE);
        for mut diff in diffs.iter().flatten().take(100).cloned() {
            let place = dice.below(diff.len() as u64) as usize;
            match dice.below(8) {
                0 => diff[place] = dice.bits() as u8,
                1 => diff.truncate(place),
                _ => {}
            }
            errors += usize::from(mirror.apply(&diff).is_err());
        }
        assert!(mirror.view().to_json().is_object());
    }
    assert!(errors > 500);
}

#[test]
fn the_id_of_a_removed_feed_is_never_given_another_faction_s_diff() {
    let Pipe { sim, mut replicator, feed: stale, .. } = Pipe::new(game());
    replicator.remove(stale);
    let red_s = replicator.add(&sim, RED);
    replicator.remove(stale);
    assert_eq!([stale, red_s].map(|it| replicator.contains(it)), [false, true]);
    let ask = std::panic::AssertUnwindSafe(|| replicator.catch_up(stale, &sim).map(<[u8]>::len));
    let error = std::panic::catch_unwind(ask).unwrap_err();
    assert!(error.downcast_ref::<String>().unwrap().contains("was removed"));
}

#[test]
fn a_mirror_follows_a_rollback_that_leaves_the_count_of_steps_as_it_was() {
    let mut pipe = Pipe::new(game().undo_log(9));
    (0..5).for_each(|_| pipe.tick());
    pipe.sim.submit_late(Tick(2), BLUE, Launch).unwrap();
    pipe.replicator.note_step(&pipe.sim);
    pipe.send(1_000);
    pipe.assert_equal();

    pipe.sim.rewind(Tick(4)).unwrap();
    pipe.sim.submit(BLUE, Launch).unwrap();
    pipe.tick();
    pipe.send(1_000);
    pipe.assert_equal();
    assert_eq!(pipe.mirror.view().owned::<Ship>().count(), 2);
}

/// A ship in Blue's sight, whose priority is the top one while `is_urgent` holds and the lowest otherwise.
fn watched_ship(is_urgent: fn(&Known<Ship>) -> bool) -> (Pipe, Id<Ship>) {
    let rule = move |it: &Known<Ship>| if is_urgent(it) { Priority::Top } else { Priority::Low };
    let mut pipe = Pipe::new(game().priority(rule));
    let ship = launch(&mut pipe.sim, RED, 1);
    show(&mut pipe.sim, ship, BLUE, Level::SEEN);
    pipe.catch_up();
    (pipe, ship)
}

fn held_heading(pipe: &Pipe) -> Option<u16> {
    only_ship(&pipe.mirror.view()).get::<Heading>().map(|it| it.0)
}

#[test]
fn a_waiting_change_is_sent_as_soon_as_its_entity_s_priority_rises() {
    let by_its_place = |it: &Known<Ship>| it.get::<Hull>().unwrap().at == VEGA;
    let by_a_star = |it: &Known<Ship>| it.view().get::<Beacon>(SOL).unwrap().signal > 0;
    for rule in [by_its_place, by_a_star] {
        let (mut pipe, ship) = watched_ship(rule);
        pipe.sim.world_mut().insert(ship, Heading(7));
        pipe.tick();
        pipe.send(1_000);
        assert_eq!(held_heading(&pipe), None);
        pipe.sim.world_mut().get_mut::<Beacon>(SOL).unwrap().signal = 1;
        pipe.tick();
        if !rule(&only_ship(&pipe.sim.view(BLUE))) {
            edit(&mut pipe.sim, ship, |hull| hull.at = VEGA);
            // Both steps are noted, so that nothing but the marks can find the heading.
            pipe.replicator.note_step(&pipe.sim);
        }
        pipe.send(1_000);
        assert_eq!(held_heading(&pipe), Some(7));
    }
}

#[test]
fn a_rule_that_reads_only_its_entity_is_not_asked_again_while_a_change_waits() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let (mut pipe, ship) = watched_ship(|_| ASKED.fetch_add(1, Ordering::Relaxed) == usize::MAX);
    pipe.sim.world_mut().insert(ship, Heading(7));
    pipe.tick();
    ASKED.store(0, Ordering::Relaxed);
    let sends = (1..=20).find(|_| pipe.send(1_000).is_some()).unwrap();
    assert!(sends > 10 && held_heading(&pipe) == Some(7));
    // When it is marked, when its turn comes, and as it is written, since a ship can refer to others.
    assert_eq!(ASKED.load(Ordering::Relaxed), 3);
}
