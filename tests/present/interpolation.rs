//! Between keyframes, and beyond the last.

use fogline::present::*;
use fogline::*;

use super::carts::*;
use super::rig::*;

/// At a speed of 144 a tick, and ten ticks a second.
const STEP: f64 = 10.0;

#[test]
fn quantities_move_evenly_at_every_priority_and_speed() {
    for (lockstep, days_per_second) in [(false, 10.0), (false, 2.0), (false, 60.0), (true, 10.0)] {
        for cart in [OWN, OTHER] {
            let mut rig = Rig::of(game, calm(), |it| {
                (it.lockstep, it.days_per_second) = (lockstep, days_per_second)
            });
            rig.set_speed(cart, 144);
            rig.run(4.0);
            let (low, high) = steps(&rig.positions(cart, 5.0));
            let range = days_per_second * 0.7..days_per_second * 1.3;
            assert!(
                range.contains(&low) && range.contains(&high),
                "{cart:?} at {days_per_second}: {low} to {high}"
            );
            rig.assert_settles();
        }
    }
}

#[test]
fn all_else_steps_at_the_keyframe_that_changes_it() {
    let mut rig = Rig::new();
    rig.edit::<Wheels>(OWN, |it| (it.x, it.towing, it.is_lit) = (1_000.into(), Some(OTHER), true));
    let film = rig.film(1.0, |view| view.get::<Wheels>(OWN).unwrap());
    assert!(
        film.iter()
            .all(|it| (it.x == 1_000.into()) == it.is_lit && it.is_lit == it.towing.is_some()),
        "{film:?}"
    );
    assert!(
        (13..=17).contains(&runs(film.iter().map(|it| it.x).collect()).len()),
        "it should take one send"
    );
}

#[test]
fn the_delay_grows_with_jitter_and_shrinks_again() {
    let mut rig = Rig::new();
    let mut delay_with = |jitter| {
        rig.network.set_conditions(calm().jitter(ms(jitter)));
        rig.run(20.0);
        rig.presenter.delay().as_millis()
    };
    let delays = [0, 100, 0].map(&mut delay_with);
    assert!(delays[0] < 115 && delays[1] > 145 && delays[2] < 115, "{delays:?}");
}

#[test]
fn in_an_outage_a_quantity_carries_on_for_a_while_and_comes_back_without_a_jump() {
    let mut rig = Rig::new();
    rig.set_speed(OWN, 144);
    rig.run(2.0);
    rig.network.set_conditions(calm().loss(1.0));
    let mut film = rig.positions(OWN, 2.0);
    let last = rig.client.view().unwrap().get::<Wheels>(OWN).unwrap().x.to_f64();
    let furthest = film.iter().copied().fold(0.0, f64::max) - last;
    assert!((3.8..=4.0).contains(&(furthest / 144.0)) && film.last() == Some(&last), "{furthest}");
    assert!(steps(&film).0 > -STEP * 1.2 && steps(&film).1 < STEP * 1.2, "{:?}", steps(&film));

    rig.network.set_conditions(calm());
    film = [vec![last], rig.positions(OWN, 6.0)].concat();
    let gap = 144.0 * 20.0;
    assert!(steps(&film).1 < gap / 8.0 && steps(&film).0 >= -STEP * 1.2, "{:?}", steps(&film));
    assert!(rig.true_x(OWN) - film.last().unwrap() < 144.0 * 5.0);
    rig.assert_settles();
}

#[test]
fn a_wrong_guess_is_blended_away() {
    let jump_with = |blend| {
        let (mut rig, mut smoothing) = (Rig::new(), Smoothing::default());
        smoothing.blend = ms(blend);
        rig.presenter = Presenter::new(smoothing);
        rig.set_speed(OWN, 144);
        rig.run(2.0);
        rig.network.set_conditions(calm().loss(1.0));
        rig.set_speed(OWN, -144);
        let mut film = rig.positions(OWN, 0.25);
        rig.network.set_conditions(calm());
        film.extend(rig.positions(OWN, 2.0));
        -steps(&film).0
    };
    let [blended, raw] = [250, 0].map(jump_with);
    assert!(raw > 20.0 * STEP && blended < raw / 6.0, "{blended} and {raw}");
}

#[test]
fn what_has_stopped_is_not_carried_on() {
    let mut rig = Rig::new();
    rig.set_speed(OWN, 144);
    rig.run(2.0);
    rig.set_speed(OWN, 0);
    let film = rig.positions(OWN, 2.0);
    assert!(
        film.iter().all(|&it| it <= rig.true_x(OWN) + STEP)
            && film.last() == Some(&rig.true_x(OWN))
    );
}

#[test]
fn a_memory_stays_still_and_a_sighting_comes_from_nowhere() {
    let mut rig = Rig::new();
    rig.set_speed(OTHER, 144);
    rig.run(2.0);
    rig.server.sim_mut().world_mut().reveal(OTHER, RED, Level::UNKNOWN);
    let mut film = rig.film(3.0, |view| {
        view.entity(OTHER).map(|it| (it.level(), it.latest::<Wheels>().unwrap().x)).unwrap()
    });
    rig.network.set_conditions(calm().loss(1.0));
    film.extend(rig.film(1.0, |view| {
        (Level::UNKNOWN, view.entity(OTHER).unwrap().latest::<Wheels>().unwrap().x)
    }));
    let remembered =
        rig.server.sim().view(RED).entity(OTHER).unwrap().latest::<Wheels>().unwrap().x;
    assert_eq!(
        runs(film.into_iter().filter(|it| it.0 == Level::UNKNOWN).map(|it| it.1).collect()),
        [remembered]
    );

    rig.network.set_conditions(calm());
    let hidden_until = rig.true_x(OTHER);
    rig.server.sim_mut().world_mut().reveal(OTHER, RED, Level::SEEN);
    assert!(
        rig.positions(OTHER, 3.0).iter().all(|&it| it == remembered.to_f64() || it >= hidden_until)
    );
}

#[test]
fn each_frame_has_one_change_set_that_is_enough_to_keep_a_texture_right() {
    (0..6).for_each(keep_a_texture);
}

fn keep_a_texture(seed: u64) {
    let mut rig = Rig::of(game, poor(), |_| ());
    let (mut texture, mut dice) =
        (vec![Some(0), Some(0)], Seed::from(seed).dice(Tick(0), "", 0_u64));
    let mut carts = vec![OWN.into(), OTHER.into()];
    for count in 0..1_000 + seed * 7 {
        let world = rig.server.sim_mut().world_mut();
        match dice.below(12) {
            0 => carts.push(world.spawn(count, "cart", (wheels(RED), Load(0)))),
            1 if carts.len() > 9 => {
                _ = world.despawn(carts.swap_remove(2 + dice.below(7) as usize))
            }
            2 => {
                world.get_mut::<Load>(*dice.pick(&carts).unwrap()).unwrap().0 =
                    dice.below(999) as u32
            }
            3 => world.get_mut::<Wheels>(*dice.pick(&carts).unwrap()).unwrap().is_lit ^= true,
            _ => {}
        }
        // A slow frame has several sends in it.
        for _ in 0..if count % 100 == 0 { 60 } else { 0 } {
            rig.network.advance(FRAME);
            rig.server.update(rig.network.now());
        }
        let frame = rig.frame();
        let (view, span, changed) = (
            frame.view().unwrap(),
            frame.changed_span::<Cart>(),
            Vec::from_iter(frame.changed::<Load>()),
        );
        assert!(
            changed.is_sorted_by(|a, b| a < b)
                && changed.iter().all(|it| span.contains(&it.number()))
        );
        texture.resize(texture.len().max(span.end as usize), None);
        for cart in changed {
            let load = view.get::<Load>(cart).map(|it| it.0);
            assert_ne!(std::mem::replace(&mut texture[cart.number() as usize], load), load);
        }
        assert!(
            view.all::<Cart>()
                .map(|it| it.get::<Load>().unwrap().0)
                .eq(texture.iter().flatten().copied())
        );
    }
    rig.assert_settles();
}

#[test]
fn local_state_is_never_sent_or_hashed() {
    #[derive(Default)]
    struct Hover(u32);
    let play = |hovers: bool| {
        let mut rig = Rig::new();
        rig.to_server.take();
        for _ in 0..500 {
            rig.presenter.local::<Hover, _>(OWN).0 += u32::from(hovers);
            rig.frame();
        }
        assert_eq!(rig.presenter.local::<Hover, _>(OWN).0, u32::from(hovers) * 500);
        (rig.to_server.take(), rig.server.sim().hash(), rig.frame().view().unwrap().hash())
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn a_frame_follows_a_repair_and_a_reconnection() {
    let mut rig = Rig::new();
    rig.set_speed(OTHER, 1);
    assert!(testing::corrupt_copy(&mut rig.client, 3));
    rig.run(5.0);
    rig.network.set_conditions(calm().loss(1.0));
    rig.edit::<Load>(OWN, |it| it.0 = 5);
    rig.run(6.0);
    rig.network.set_conditions(calm());
    rig.run(6.0);
    assert_eq!(rig.client.traffic().repairs, 1);
    rig.assert_settles();
}

#[test]
fn a_pause_leaves_nothing_extrapolated() {
    for ticks in 0..8 {
        let mut rig = Rig::new();
        rig.set_speed(OTHER, 144);
        rig.run(3.0);
        rig.set_speed(OTHER, 0);
        rig.run(f64::from(ticks) * 0.1);
        rig.assert_settles();
    }
}

#[test]
fn a_manual_tick_on_a_paused_server_leaves_the_delay_bounded() {
    let mut rig = Rig::new();
    rig.server.set_paused(true);
    rig.run(2.0);
    rig.server.sim_mut().tick();
    let longest = (0..288).map(|_| (rig.run(0.01), rig.presenter.delay()).1).max().unwrap();
    assert!(longest > ms(0) && longest < ms(1_000), "{longest:?}");
}

#[test]
fn nothing_is_interpolated_between_turns_unless_the_game_asks() {
    let places = |interpolates_turns| {
        let mut rig = Rig::of(game, calm(), |it| (it.turns, it.wait_for) = (Some(true), 1));
        let mut smoothing = Smoothing::default();
        smoothing.interpolates_turns = interpolates_turns;
        rig.presenter = Presenter::new(smoothing);
        rig.set_speed(OWN, 10);
        rig.run(1.0);
        assert!(rig.client.end_turn());
        let mut places = rig.positions(OWN, 3.0);
        places.dedup();
        assert_eq!(
            (places.last(), rig.server.sim().now().tick()),
            (Some(&rig.true_x(OWN)), Tick(1))
        );
        places.len()
    };
    assert_eq!(places(false), 2);
    assert!(places(true) > 4);
}
