//! Capitals, prestige, infamy, stability and war exhaustion.

use fogline::strategy::modifiers::*;
use fogline::strategy::*;
use fogline::*;

use super::strip::*;

#[test]
fn a_lost_capital_moves_to_the_most_developed_province() {
    let mut strip = Strip::new();
    let cede = |strip: &mut Strip, from, number, to| {
        strip.order(from, CedeProvince { province: province(number), to }).unwrap();
        [A, C, D].map(|it| strip.capital(it))
    };
    strip.0.world_mut().get_mut::<Economy>(province(3)).unwrap().tax += Decimal::percent(1);
    assert_eq!(cede(&mut strip, A, 1, C), [Some(3), Some(6), Some(8)]);
    assert_eq!(cede(&mut strip, C, 6, A), [Some(3), Some(1), Some(8)]);
    // Without land, D names the capital of its history, which is C's.
    assert_eq!(cede(&mut strip, D, 8, A), [Some(3), Some(1), Some(7)]);
    assert_eq!(cede(&mut strip, C, 1, A), [Some(3), Some(7), Some(7)]);
    assert_eq!(cede(&mut strip, A, 2, D), [Some(3), Some(7), Some(2)]);
    assert_eq!(strip.standing(A).infamy, Decimal::ZERO);
}

#[test]
fn conquest_earns_infamy_by_ae_impact() {
    let infamy = |mut strip: Strip, on, at| {
        strip.army(A, at, 1_000);
        strip.order(A, DeclareWar { on }).unwrap();
        strip.0.run_days(18);
        if strip.diplomacy(on).exists {
            assert_eq!(strip.standing(A).infamy, Decimal::ZERO);
            strip.sign(A, on, Treaty::Peace);
        }
        strip.standing(A).infamy
    };
    assert_eq!([infamy(Strip::new(), B, 4), infamy(Strip::new(), D, 8)], [6.into(); 2]);
    assert_eq!(infamy(Strip::modified(A, AE_IMPACT, -50), B, 4), 3.into());
}

#[test]
fn infamy_fades_to_nothing_and_faster_with_improved_relations() {
    let mut strip = Strip::modified(A, IMPROVE_RELATIONS, 100);
    [A, B].into_iter().for_each(|it| strip.edit::<Standing>(it).infamy = 10.into());
    strip.run_months(4);
    assert_eq!([A, B, C].map(|it| strip.standing(it).infamy), [8, 9, 0].map(Decimal::from));
}

#[test]
fn prestige_decays_toward_zero_and_grows_yearly_up_to_a_bound() {
    let mut strip = Strip::modified(A, YEARLY_PRESTIGE, 1_200);
    strip.edit::<Standing>(B).prestige = 100.into();
    strip.edit::<Standing>(C).prestige = (-100).into();
    strip.run_months(12);
    assert_eq!([A, B, C, D].map(|it| strip.standing(it).prestige.floor()), [11, 95, -96, 0]);
    strip.edit::<Standing>(A).prestige = 100.into();
    strip.run_months(1);
    assert_eq!(strip.standing(A).prestige, 100.into());
}

#[test]
fn war_exhaustion_grows_at_war_and_fades_in_peace_with_its_effect() {
    let mut strip = Strip::new();
    let unrest = |strip: &Strip| strip.0.world().explain(Nation::of(A), GLOBAL_UNREST);
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.run_months(12);
    assert_eq!(strip.domestic(A).war_exhaustion, Decimal::percent(240));
    assert_eq!(unrest(&strip).value, 2.into());
    strip.sign(A, B, Treaty::Peace);
    strip.run_months(13);
    assert_eq!((strip.domestic(A), unrest(&strip).contributions), (Domestic::default(), vec![]));
}

#[test]
fn stability_and_prestige_are_written_as_effects_only_when_their_strength_changes() {
    let mut strip = Strip::new();
    strip.edit::<Domestic>(A).stability = -2;
    strip.edit::<Standing>(A).prestige = 59.into();
    strip.run_months(1);
    let values = [TAX, TRADE_POWER].map(|it| strip.0.world().explain(province(2), it).value);
    assert_eq!(values.map(|it| it.to_string()), ["0.9", "1.075"]);
    assert!(strip.0.arrays_recomputed() > 0);
    strip.run_months(1);
    assert_eq!(strip.0.arrays_recomputed(), 0);

    let view = strip.0.view(B);
    assert!(view.get::<Standing>(Nation::of(A)).is_some());
    assert!(view.get::<Domestic>(Nation::of(A)).is_none());
}

#[test]
fn the_ai_allies_by_reputation_less_infamy() {
    let is_accepted = |reputation: i64, infamy: i32| {
        let mut strip = Strip::modified(A, DIPLOMATIC_REPUTATION, 100 * reputation);
        strip.edit::<Standing>(A).infamy = infamy.into();
        strip.run_months(1);
        strip.0.set_ai(D, true);
        strip.order(A, Propose { to: D, treaty: Treaty::Alliance }).unwrap();
        strip.0.run_days(60);
        strip.diplomacy(A).allies.contains(&D)
    };
    assert!(is_accepted(0, 0) && is_accepted(30, 20));
    assert!(!is_accepted(0, 20) && !is_accepted(-10, 0));
}

#[test]
fn the_ai_attacks_a_stronger_neighbour_only_if_it_is_infamous() {
    let is_attacked = |infamy: i32| {
        let mut strip = Strip::new();
        strip.army(D, 8, 1_000);
        strip.0.set_ai(D, true);
        (0..240).any(|_| {
            strip.edit::<Standing>(C).infamy = infamy.into();
            strip.run_months(1);
            strip.diplomacy(C).wars.contains_key(&D)
        })
    };
    assert_eq!([0, 100].map(is_attacked), [false, true]);
}
