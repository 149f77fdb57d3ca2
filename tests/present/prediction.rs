//! Commands that show before they are answered.

use fogline::present::*;
use fogline::*;

use super::carts::*;
use super::rig::*;

fn rigs() -> [Rig; 3] {
    [(calm(), false), (poor(), false), (calm(), true)]
        .map(|(it, lockstep)| Rig::of(game, it, |it| it.lockstep = lockstep))
}

fn made(view: View) -> Vec<(bool, u32)> {
    let carts = view.owned::<Cart>().skip(1);
    carts.map(|it| (it.handle().is_provisional(), it.get::<Load>().unwrap().0)).collect()
}

#[test]
fn a_command_shows_at_once_and_never_flickers_or_doubles() {
    for mut rig in rigs() {
        for (cart, round) in
            [OWN, OTHER].into_iter().flat_map(|cart| (1..=10).map(move |it| (cart, it)))
        {
            rig.client.submit(Stow(cart.into(), 10)).unwrap();
            assert_eq!(runs(rig.loads(cart, f64::from(round) * 0.13)), [round * 10]);
        }
        assert!(rig.corrections.is_empty() && rig.outcomes.len() == 20);
        rig.assert_settles();
    }
}

#[test]
fn a_refused_command_is_withdrawn_and_the_others_are_replayed() {
    for mut rig in rigs() {
        rig.edit::<Load>(OWN, |it| it.0 = 50);
        let [big, small] = [60, 30].map(|it| rig.client.submit(Stow(OWN.into(), it)).unwrap());
        let film = rig.loads(OWN, 2.0);
        assert_eq!((film[0], film.last()), (90, Some(&80)));
        assert!(
            film.is_sorted_by(|a, b| a >= b) && runs(film).len() > 5,
            "it should blend from one to the other"
        );
        let [Correction::Withdrawn { sequence, refusal, .. }] = &rig.corrections[..] else {
            panic!()
        };
        assert_eq!(
            (*sequence, refusal.reason(), rig.outcomes[1].sequence),
            (big, Some(&No), small)
        );
        rig.assert_settles();
    }
}

#[test]
fn a_pending_command_is_played_over_what_comes_meanwhile() {
    let mut rig = Rig::of(game, calm().delay(ms(400)), |_| ());
    rig.edit::<Load>(OWN, |it| it.0 = 5);
    rig.run(0.2);
    rig.client.submit(Stow(OWN.into(), 50)).unwrap();
    let film = rig.loads(OWN, 0.7);
    assert!(film[0] == 50 && film.last() == Some(&55) && rig.outcomes.is_empty(), "{film:?}");
}

#[test]
fn a_created_entity_shows_at_once_can_be_given_orders_and_keeps_its_local_state() {
    for (mut rig, is_replica) in rigs().into_iter().zip([false, false, true]) {
        rig.client.submit(Make).unwrap();
        let cart = rig.frame().view().unwrap().owned::<Cart>().last().unwrap().handle();
        *rig.presenter.local::<u8, _>(cart) = 9;
        rig.client.submit(Stow(cart, 7)).unwrap();
        let (mut film, mut renamed) = (Vec::new(), Vec::new());
        for _ in 0..300 {
            let frame = rig.frame();
            film.push(made(frame.view().unwrap()));
            renamed.extend(frame.renamed::<Cart>());
        }
        assert_eq!(runs(film), [[(true, 7)], [(false, 7)]], "as a replica: {is_replica}");
        let named = rig.outcomes[0].created::<Cart>().next().unwrap();
        assert_eq!((renamed, *rig.presenter.local::<u8, _>(named)), (vec![(cart, named)], 9));

        rig.client.submit(Scrap(cart)).unwrap();
        assert_eq!(runs(rig.film(2.0, made)), [[]]);
        assert!(rig.corrections.is_empty() && *rig.presenter.local::<u8, _>(named) == 0);
        rig.assert_settles();
    }
}

#[test]
fn an_entity_whose_command_is_refused_goes_with_the_orders_that_it_was_given() {
    let mut rig = Rig::new();
    rig.edit::<Load>(OWN, |it| it.0 = 1);
    rig.client.submit(Make).unwrap();
    let cart = rig.frame().view().unwrap().owned::<Cart>().last().unwrap().handle();
    rig.client.submit(Stow(cart, 7)).unwrap();
    assert_eq!(runs(rig.film(2.0, made)), [vec![(true, 7)], vec![]]);
    assert_eq!(rig.corrections.len(), 2);
    rig.assert_settles();
}

#[test]
fn only_the_latest_provisional_handles_stand_for_their_entities() {
    let (mut rig, mut carts) = (Rig::new(), Vec::new());
    for _ in 0..41 {
        (0..25).for_each(|_| _ = rig.client.submit(Make).unwrap());
        let handles = rig.frame().view().unwrap().owned::<Cart>().map(|it| it.handle());
        carts.extend(handles.filter(|it| it.is_provisional()));
        rig.run(0.4);
    }
    assert_eq!((carts.len(), rig.outcomes.len()), (1_025, 1_025));
    carts[..2].iter().for_each(|&it| _ = rig.client.submit(Stow(it, 7)).unwrap());
    rig.run(1.0);
    let loads = made(rig.server.sim().view(RED));
    assert_eq!(loads[..2], [(false, 0), (false, 7)]);
    assert!(rig.outcomes[1_025].refusal.is_some());
}

#[test]
fn a_provisional_handle_outlasts_an_outage_that_loses_its_answer() {
    let mut rig = Rig::new();
    rig.client.submit(Make).unwrap();
    let cart = rig.frame().view().unwrap().owned::<Cart>().last().unwrap().handle();
    rig.client.submit(Stow(cart, 7)).unwrap();
    rig.network.set_conditions(calm().loss(1.0));
    rig.run(6.0);
    assert_eq!(made(rig.server.sim().view(RED)), [(false, 0)]);
    rig.network.set_conditions(calm());
    rig.run(6.0);
    assert_eq!(made(rig.server.sim().view(RED)), [(false, 7)]);
    rig.assert_settles();
}

#[test]
fn commands_show_while_the_match_is_paused() {
    let mut rig = Rig::new();
    rig.server.set_paused(true);
    rig.run(1.0);
    rig.client.submit(Stow(OWN.into(), 10)).unwrap();
    assert_eq!(runs(rig.loads(OWN, 1.0)), [10]);
    rig.server.sim_mut().submit(BLUE, Stow(OTHER.into(), 3)).unwrap();
    rig.assert_settles();
}
