use fogline::strategy::modifiers::TAX;
use fogline::strategy::*;
use fogline::*;

use super::strip::*;

#[test]
fn a_province_s_hot_fields_take_eight_bytes() {
    assert_eq!(size_of::<Holding>(), 8);
}

#[test]
fn taxes_come_through_modifiers_and_armies_cost_upkeep() {
    let mut strip = Strip::new();
    strip.0.run_days(20);
    assert_eq!(strip.means(A).treasury.to_string(), "103.25");
    strip.army(A, 1, 2_000);
    strip.order(A, DeclareWar { on: D }).unwrap();
    assert_eq!(strip.0.world().explain(province(2), TAX).value, Decimal::percent(120));
    strip.0.run_days(31);
    assert_eq!(strip.means(A).treasury.to_string(), "106.15");
}

#[test]
fn recruiting_takes_money_and_men_and_disbanding_returns_the_men() {
    let mut strip = Strip::new();
    let recruit = |at, regiments| Recruit { province: province(at), regiments };
    assert_eq!(strip.order(A, recruit(4, 1)), Err(Objection::NotYourProvince));
    assert_eq!(strip.order(A, recruit(1, 0)), Err(Objection::ArmySize));
    assert_eq!(strip.order(A, recruit(1, 11)), Err(Objection::TooPoor));
    assert_eq!(strip.order(A, recruit(1, 10)), Ok(()));
    assert_eq!((strip.means(A).treasury, strip.means(A).manpower), (Decimal::ZERO, 20_000));
    strip.0.world_mut().get_mut::<Treasury>(Nation::of(A)).unwrap().treasury = Decimal::from(999);
    assert_eq!(strip.order(A, recruit(1, 21)), Err(Objection::TooFewMen));

    let army = strip.0.view(A).owned().next().unwrap().handle();
    assert_eq!(strip.order(B, Disband { army }), Err(Objection::NotYourArmy));
    assert_eq!(strip.order(A, Disband { army }), Ok(()));
    assert_eq!((strip.means(A).manpower, strip.0.world().count::<Unit>()), (30_000, 0));
}

#[test]
fn an_unpaid_army_melts_away() {
    let mut strip = Strip::new();
    let army = strip.army(D, 8, 100_000);
    strip.0.run_days(80);
    assert_eq!(strip.0.view(D).get::<Army>(army).unwrap().men.exact(), Some(81_000));
}

#[test]
fn a_route_is_the_quickest_that_the_nation_may_take() {
    let mut strip = Strip::new();
    let route = |strip: &Strip, to| {
        let route = Route::find(&strip.0.view(A), province(3), province(to))?;
        Some((route.provinces.iter().map(|it| it.index() + 1).collect::<Vec<_>>(), route.days))
    };
    assert_eq!(route(&strip, 9), Some((vec![2, 1, 11, 9], 18)));
    assert_eq!(route(&strip, 5), None);
    strip.sign(A, B, Treaty::Alliance);
    [C, D].into_iter().for_each(|on| strip.order(A, DeclareWar { on }).unwrap());
    assert_eq!(route(&strip, 9), Some((vec![4, 5, 6, 7, 8, 9], 12)));
}

#[test]
fn the_ai_finds_no_route_for_an_army_that_is_off_the_map() {
    let mut strip = Strip::new();
    let [lost, other] = [9_999, 3].map(|at| strip.army(A, at, 1_000));
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.0.set_ai(A, true);
    strip.0.run_days(30);
    let place = |army| Some(strip.0.view(A).get::<Army>(army)?.location);
    assert!(place(lost).is_none_or(|it| it == province(9_999)));
    assert_ne!(place(other), Some(province(3)));
}

#[test]
fn an_army_follows_its_queue_and_arrives_on_time() {
    let mut strip = Strip::new();
    let army = strip.army(A, 1, 1_000);
    assert_eq!(
        strip.order(A, Move { army, route: vec![province(3)], queued: false }),
        Err(Objection::NoWay)
    );
    let endless = Move { army, route: [2, 1].map(province).repeat(1_026), queued: false };
    assert_eq!(strip.order(A, endless), Err(Objection::RouteTooLong));
    strip.send(A, army, 3);
    let back = Move::then_to(&strip.0.view(A), army, province(1)).unwrap();
    strip.order(A, back).unwrap();
    let places = [(); 9].map(|()| {
        strip.0.tick();
        strip.location(A, army)
    });
    assert_eq!(places, [1, 2, 2, 3, 3, 2, 2, 1, 1]);
}

#[test]
fn an_order_that_comes_late_is_taken_up_where_the_army_is() {
    let mut strip = Strip::new();
    let army = strip.army(A, 3, 1_000);
    let late = Move::to(&strip.0.view(A), army, province(9)).unwrap();
    strip.send(A, army, 2);
    strip.0.run_days(2);
    strip.order(A, late).unwrap();
    strip.0.run_days(16);
    assert_eq!(strip.location(A, army), 9);
}

#[test]
fn a_march_stops_where_passage_has_lapsed() {
    let mut strip = Strip::new();
    let army = strip.army(A, 2, 1_000);
    strip.sign(A, B, Treaty::Alliance);
    strip.send(A, army, 5);
    strip.order(B, BreakAlliance { with: A }).unwrap();
    strip.0.run_days(10);
    assert_eq!(strip.location(A, army), 3);
}

#[test]
fn allies_defend_each_other_and_proposals_lapse() {
    let mut strip = Strip::new();
    let alliance = Treaty::Alliance;
    assert_eq!(strip.order(C, Accept { from: B, treaty: alliance }), Err(Objection::NoOffer));
    strip.order(B, Propose { to: D, treaty: alliance }).unwrap();
    strip.0.run_days(60);
    assert_eq!(strip.order(D, Accept { from: B, treaty: alliance }), Err(Objection::NoOffer));

    strip.sign(B, C, alliance);
    assert_eq!(strip.order(B, DeclareWar { on: C }), Err(Objection::Allied));
    assert_eq!(strip.order(B, DeclareWar { on: B }), Err(Objection::Yourself));
    strip.order(A, DeclareWar { on: B }).unwrap();
    assert!(strip.diplomacy(A).wars.keys().eq(&[B, C]));
    assert_eq!(strip.order(A, DeclareWar { on: C }), Err(Objection::AtWar));
    assert_eq!(strip.order(A, Propose { to: D, treaty: Treaty::Peace }), Err(Objection::NotAtWar));
}

#[test]
fn the_stronger_army_wins_occupies_and_keeps_the_province_at_the_peace() {
    let mut strip = Strip::new();
    let (attacker, defender) = (strip.army(A, 3, 5_000), strip.army(B, 4, 1_000));
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.send(A, attacker, 4);
    strip.0.run_days(3);
    assert_eq!(strip.order(B, Disband { army: defender }), Err(Objection::Fighting));
    strip.0.run_days(25);
    let men = strip.0.view(A).get::<Army>(attacker).unwrap().men.middle();
    assert!((4_500..5_000).contains(&men) && strip.0.world().count::<Unit>() == 1, "{men}");
    assert_eq!(strip.holders(4), [Some(B), Some(A)]);
    assert_eq!(&*strip.0.world().explain(province(4), TAX).contributions[2].effect, "devastation");

    strip.sign(B, A, Treaty::Peace);
    assert_eq!([strip.holders(4), strip.holders(5)], [[Some(A); 2], [Some(B); 2]]);
    assert_eq!(strip.0.events::<ProvinceChangedHands>()[0].from, Some(B));
    assert_eq!(strip.0.events::<PeaceMade>()[0].between, [A, B]);
    assert_eq!([A, B].map(|it| strip.standing(it).prestige.ceil()), [2, 0]);
    assert_eq!([A, B].map(|it| strip.capital(it)), [Some(1), Some(5)]);
}

#[test]
fn a_nation_that_is_wholly_occupied_ends_and_a_gift_revives_it() {
    let mut strip = Strip::new();
    strip.army(C, 8, 1_000);
    strip.army(D, 10, 1_000);
    strip.order(C, DeclareWar { on: D }).unwrap();
    strip.0.run_days(20);
    assert_eq!(strip.holders(8), [Some(C); 2]);
    assert!(!strip.diplomacy(D).exists && strip.diplomacy(C).wars.is_empty());
    assert_eq!(strip.0.world().count::<Unit>(), 1);
    assert_eq!(strip.order(A, DeclareWar { on: D }), Err(Objection::Landless));
    strip.order(A, CedeProvince { province: province(1), to: D }).unwrap();
    assert!(strip.diplomacy(D).exists && strip.holders(1) == [Some(D); 2]);
}

#[test]
fn armies_are_seen_in_and_next_to_one_s_own_and_one_s_allies_provinces_and_armies() {
    let mut strip = Strip::new();
    (2..=10).for_each(|at| _ = strip.army(D, at, 5_000));
    assert_eq!(strip.armies_seen_by(A), [2, 3, 4]);
    strip.sign(A, B, Treaty::Alliance);
    assert_eq!(strip.armies_seen_by(A), [2, 3, 4, 5, 6]);
    strip.army(B, 10, 700);
    assert_eq!(strip.armies_seen_by(A), [2, 3, 4, 5, 6, 9, 10, 10]);

    let view = strip.0.view(A);
    for army in view.all::<Unit>().filter_map(|unit| unit.get::<Army>()) {
        assert_eq!(army.men.exact(), (army.owner == B).then_some(700));
    }
    assert_eq!(
        view.get::<Holding>(province(8)).map(|it| (it.owner, it.fort)),
        Some((Some(D), None))
    );
    assert_eq!([A, B].map(|it| view.get::<Treasury>(Nation::of(it)).is_some()), [true, false]);
}

#[test]
fn an_army_is_remembered_until_its_place_is_seen_empty_or_half_a_year_passes() {
    let mut strip = Strip::new();
    strip.sign(A, B, Treaty::Alliance);
    let (_stays, leaves) = (strip.army(B, 5, 500), strip.army(C, 6, 500));
    strip.order(A, BreakAlliance { with: B }).unwrap();
    strip.send(C, leaves, 7);
    strip.0.run_days(10);
    let remembered = |strip: &Strip| -> Vec<_> {
        let armies = strip.0.view(A).all::<Unit>().filter_map(|unit| unit.memory()?.get::<Army>());
        armies.map(|army| army.location.index() + 1).collect()
    };
    assert_eq!((strip.armies_seen_by(A), remembered(&strip)), (vec![], vec![5, 6]));

    // From province 7, A sees province 6 but not province 5.
    strip.army(A, 7, 500);
    strip.0.run_days(170);
    assert_eq!(remembered(&strip), [5]);
    strip.0.run_days(1);
    assert!(remembered(&strip).is_empty());
}

#[test]
fn a_battle_in_sight_is_sent_in_every_send_and_a_quiet_army_in_every_fifth() {
    let sends_that_keep_up = |is_at_war: bool| {
        let mut strip = Strip::new();
        [B, C].into_iter().for_each(|owner| _ = strip.army(owner, 4, 100_000));
        if is_at_war {
            strip.order(B, DeclareWar { on: C }).unwrap();
        }
        let mut replicator = net::Replicator::new(&strip.0);
        let feed = replicator.add(&strip.0, A);
        replicator.catch_up(feed, &strip.0).unwrap();
        let army = strip.0.world().owned::<Unit>().by(B).next().unwrap();
        let has_diff = |&day: &u32| {
            // Far enough apart for A's estimate to move each day.
            let men = [20_000, 60_000][day as usize % 2] << (day / 4);
            let army = strip.0.world_mut().get_mut::<Army>(army).unwrap();
            (army.men, army.morale) = (men, Army::FULL_MORALE);
            strip.0.tick();
            replicator.diff(feed, &strip.0, usize::MAX).is_some()
        };
        (0..10).filter(has_diff).count()
    };
    assert_eq!([true, false].map(sends_that_keep_up), [10, 2]);
}

#[test]
fn a_broken_army_flees_to_friendly_land_and_recovers() {
    let mut strip = Strip::new();
    let (_, defender) = (strip.army(A, 4, 15_000), strip.army(B, 4, 10_000));
    let seen = |strip: &Strip| strip.0.view(B).get::<Army>(defender).unwrap();
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.0.run_days(8);
    assert_eq!(strip.location(B, defender), 5);
    let army = seen(&strip);
    assert!(army.morale <= Some(20) && (5_000..7_500).contains(&army.men.middle()), "{army:?}");
    let morales = strip.0.view(A).all::<Unit>().filter_map(|it| Some(it.get::<Army>()?.morale));
    assert_eq!(morales.filter(Option::is_none).count(), 1, "an enemy's morale is hidden");
    strip.0.run_days(80);
    assert_eq!(seen(&strip).morale, Some(Army::FULL_MORALE));
}
