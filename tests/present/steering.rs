//! Continuous input.

use fogline::net::{Address, Delivery, Link as _, LinkEvent};
use fogline::present::*;
use fogline::*;

use super::carts::*;
use super::rig::*;

const INPUT: u8 = 9;

impl Rig {
    fn pull(&mut self, strength: i8) {
        self.presenter.steer(&self.client, OWN.into(), Reins(strength)).unwrap();
    }

    fn inputs_sent(&self) -> Vec<Vec<u8>> {
        self.to_server.take().into_iter().map(|it| it.1).filter(|it| it[0] == INPUT).collect()
    }

    fn reins(&self) -> i8 {
        self.server.sim().world().get::<Reins>(OWN).map_or(0, |it| it.0)
    }
}

#[test]
fn an_input_shows_at_once_is_sent_only_as_it_changes_and_is_repeated_by_the_server() {
    let mut rig = Rig::new();
    rig.pull(0);
    rig.run(1.0);
    rig.server.sim_mut().take_log();
    rig.pull(3);
    assert!(rig.positions(OWN, 0.03)[3] > 0.0 && rig.true_x(OWN) == 0.0);
    rig.run(1.0);
    rig.inputs_sent();
    let before = rig.true_x(OWN);
    for _ in 0..144 * 5 {
        rig.pull(3);
        rig.frame();
    }
    assert!(
        (147.0..=153.0).contains(&(rig.true_x(OWN) - before)) && rig.server.sim().log().len() == 1
    );
    let reports = rig.inputs_sent();
    assert!(
        reports.len() == 10 && reports.iter().all(|it| it.len() < 16),
        "a delta every fifth tick: {reports:?}"
    );
    assert!(rig.corrections.is_empty());
    let (low, high) = steps(&rig.positions(OWN, 2.0));
    assert!(low > 0.17 && high < 0.25, "{low} to {high}");
}

#[test]
fn it_survives_loss_and_the_wrap_of_its_stamps() {
    let mut rig = Rig::of(game, poor().loss(0.2).duplication(0.2), |it| it.days_per_second = 60.0);
    let mut dice = Seed::from(1).dice(Tick(0), "", 0_u64);
    while rig.server.sim().now().tick().0 < 3 * 2_048 {
        let strength = dice.roll(-9..=9) as i8;
        (0..3).for_each(|it| (rig.pull(it), rig.run(0.02)).1);
        rig.pull(strength);
        rig.run(1.0);
        assert_eq!(rig.reins(), strength, "on {:?}", rig.server.sim().now().tick());
    }
    // Idle for more than half of what a stamp can count, and then for more than all.
    for (seconds, strength) in [(20.0, 4), (40.0, -4)] {
        rig.run(seconds);
        rig.pull(strength);
        rig.run(1.0);
        assert_eq!(rig.reins(), strength);
    }
    rig.pull(0);
    rig.run(1.0);
    rig.assert_settles();
}

#[test]
fn a_change_that_is_lost_for_over_a_thousand_ticks_or_to_a_reconnection_still_counts() {
    for outage in [2.5, 7.0] {
        let mut rig = Rig::of(game, calm(), |it| it.days_per_second = 144.0);
        rig.pull(1);
        rig.run(1.0);
        rig.network.set_conditions(calm().loss(1.0));
        rig.pull(2);
        for _ in 0..1_200 {
            rig.server.sim_mut().tick();
        }
        rig.run(outage);
        rig.network.set_conditions(calm());
        rig.run(5.0);
        assert_eq!(rig.reins(), 2, "after {outage} s");
    }
}

#[test]
fn the_server_corrects_a_wrong_report_and_never_adopts_it() {
    let honest = |rig: &mut Rig| {
        rig.pull(1);
        rig.run(3.0);
        rig.server.sim().hash()
    };
    let (mut plain, mut cheat) = (Rig::new(), Rig::new());
    let wishful = Filter::new(0, |mut it: Predicted<Wheels>, below| {
        it.after.iter_mut().for_each(|it| it.x += 100.into());
        below.pass(it)
    });
    cheat.presenter.filter(&cheat.client, wishful).unwrap();
    assert_eq!(honest(&mut cheat), honest(&mut plain));
    let counted = |rig: &Rig| rig.server.reports(rig.network.now()).next().unwrap().corrections;
    assert!(plain.corrections.is_empty() && counted(&plain) == 0 && counted(&cheat) >= 5);
    assert!(
        matches!(cheat.corrections[..], [Correction::Steered { entity: 0, tick, .. }, ..] if tick.0 % 5 == 0)
    );
}

#[test]
fn a_push_that_the_client_could_not_foresee_is_blended_in() {
    let mut rig = Rig::new();
    rig.pull(0);
    rig.run(1.0);
    for _ in 0..5 {
        rig.edit::<Wheels>(OWN, |it| it.x += 100.into());
        let film = rig.positions(OWN, 1.1);
        assert!(steps(&film).1 < 10.0 && (film.last().unwrap() - rig.true_x(OWN)).abs() < 0.1);
    }
    assert!(!rig.corrections.is_empty());
}

#[test]
fn nobody_steers_another_s_entity_or_beyond_what_is_allowed() {
    let mut rig = Rig::new();
    rig.pull(10);
    rig.presenter.steer(&rig.client, OTHER.into(), Reins(1)).unwrap();
    assert_eq!([runs(rig.positions(OWN, 1.0)), runs(rig.positions(OTHER, 1.0))], [[0.0], [0.0]]);
    assert!(
        rig.server.sim().log().len() == 2
            && rig.server.sim().log().iter().all(|it| !it.was_applied)
    );
}

#[test]
fn garbled_input_changes_nothing_but_its_own_connection() {
    let mut rig = Rig::new();
    // Through a link that names no connection, a hello is one that any connection can repeat.
    let Address::Udp(address) = rig.server.invitation().unwrap().address else { panic!() };
    let (link, sent) = testing::Tap::new(super::unbound::Unbound(rig.network.connect_to(address)));
    let mut stranger =
        net::Client::in_role(game().ruleset().unwrap(), link, net::Role::Player(RED));
    for _ in 0..100 {
        rig.frame();
        _ = stranger.update(rig.network.now());
    }
    let hello = sent.take().remove(0).1;
    rig.pull(0);
    rig.run(2.0);
    let (sound, mut dice) = (rig.inputs_sent(), Seed::from(1).dice(Tick(0), "", 0_u64));
    let mut survivors = 0;
    for _ in 0..60 {
        let (mut link, mut input) =
            (rig.network.connect_to(address), dice.pick(&sound).unwrap().clone());
        let place = 1 + dice.below(input.len() as u64 - 1) as usize;
        input[place] = dice.bits() as u8;
        for _ in 0..100 {
            rig.network.advance(FRAME);
            rig.server.update(rig.network.now());
            if let Some(LinkEvent::Connected(peer)) = link.receive(rig.network.now()) {
                [&hello, &input]
                    .into_iter()
                    .for_each(|it| link.send(peer, Delivery::Ordered, it).unwrap());
            }
            link.flush(rig.network.now());
        }
        survivors += rig.server.players().count();
        rig.server.reset_seat(RED);
    }
    assert!((5..55).contains(&survivors) && rig.true_x(OTHER) == 0.0, "{survivors}");
}

#[test]
fn an_input_gets_through_although_its_entity_is_let_go() {
    let mut rig = Rig::of(game, poor().loss(0.2), |_| ());
    for strength in 1..=9 {
        rig.pull(-strength);
        rig.frame();
        rig.presenter.let_go::<Reins>(OWN.into());
        rig.pull(strength);
        rig.presenter.let_go::<Reins>(OWN.into());
        rig.run(1.0);
        assert_eq!(rig.reins(), strength);
    }
    rig.inputs_sent();
    rig.run(2.0);
    assert_eq!(rig.inputs_sent().len(), 0, "it reports nothing");
}

#[test]
fn an_input_that_the_server_has_replaced_is_sent_again() {
    let mut rig = Rig::new();
    rig.pull(3);
    rig.run(1.0);
    rig.edit::<Reins>(OWN, |it| it.0 = 0);
    rig.run(3.0);
    rig.corrections.clear();
    rig.run(2.0);
    assert_eq!((rig.reins(), rig.corrections.len()), (3, 0));
}

#[test]
fn taking_the_helm_of_what_is_moving_needs_no_correction() {
    for wait in 0..5 {
        let mut rig = Rig::new();
        rig.set_speed(OWN, 7);
        rig.run(1.0 + f64::from(wait) / 10.0);
        rig.pull(2);
        rig.run(2.0);
        assert_eq!((rig.reins(), rig.corrections.len()), (2, 0));
    }
}

#[test]
fn a_seventeenth_input_is_refused_until_one_is_let_go_or_its_entity_is_gone() {
    let mut rig = Rig::new();
    let carts = Vec::from_iter(
        (0..18)
            .map(|_| rig.server.sim_mut().world_mut().spawn(RED, "test", (wheels(RED), Load(0)))),
    );
    rig.run(1.0);
    let view = rig.server.sim().view(RED);
    let handles = Vec::from_iter(view.owned::<Cart>().map(|it| it.handle()));
    let handles = &handles[handles.len() - carts.len()..];
    let steer = |rig: &mut Rig, it: usize| rig.presenter.steer(&rig.client, handles[it], Reins(1));
    (0..16).for_each(|it| steer(&mut rig, it).unwrap());
    assert_eq!(steer(&mut rig, 16), Err(SubmitError::TooManySteered));
    rig.presenter.let_go::<Reins>(handles[0]);
    steer(&mut rig, 16).unwrap();
    assert_eq!(steer(&mut rig, 0), Err(SubmitError::TooManySteered));
    carts.into_iter().for_each(|it| _ = rig.server.sim_mut().world_mut().despawn(it));
    rig.run(1.0);
    rig.pull(1);
}
