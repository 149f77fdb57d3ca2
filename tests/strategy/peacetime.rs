//! Truces, opinions, colonies and hoards.

use fogline::strategy::*;
use fogline::*;

use super::strip::*;

fn opinion(strip: &Strip, holder: Faction, of: Faction) -> i64 {
    let opinions = strip.0.world().get::<Opinions>(Nation::of(holder)).unwrap();
    opinions.of.get(&of).map_or(0, |it| it.floor())
}

#[test]
fn a_peace_brings_five_years_of_truce_which_keeps_an_ally_out_too() {
    let mut strip = Strip::new();
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.sign(A, B, Treaty::Peace);
    assert_eq!(strip.order(B, DeclareWar { on: A }), Err(Objection::Truce));
    strip.sign(B, C, Treaty::Alliance);
    strip.order(A, DeclareWar { on: C }).unwrap();
    assert!(strip.diplomacy(A).wars.keys().eq(&[C]));
    strip.0.run_days(5 * 365 - 1);
    assert_eq!(strip.order(A, DeclareWar { on: B }), Err(Objection::Truce));
    strip.0.run_days(2);
    strip.order(A, DeclareWar { on: B }).unwrap();
}

#[test]
fn scripts_swear_and_break_truces() {
    Strip::new().assert_causes(&[
        ("add_truce_with = BBB", "BBB = { truce_with = AAA }"),
        ("BBB = { break_truce = AAA }", "NOT = { truce_with = BBB }"),
        ("swear_truce = { who = CCC years = 1 }", "truce_with = CCC"),
        ("declare_war = CCC", "war_with = CCC NOT = { truce_with = CCC }"),
    ]);
}

#[test]
fn deeds_change_opinions_which_are_secret_and_fade() {
    let mut strip = Strip::new();
    strip.order(A, SendEnvoy { to: C }).unwrap();
    strip.sign(A, D, Treaty::Alliance);
    strip.order(A, BreakAlliance { with: D }).unwrap();
    strip.order(A, DeclareWar { on: B }).unwrap();
    assert_eq!(strip.order(A, SendEnvoy { to: B }), Err(Objection::AtWar));
    assert_eq!([B, C, D].map(|it| opinion(&strip, it, A)), [-80, 25, -50]);
    assert_eq!((opinion(&strip, A, B), strip.means(A).treasury), (0, 85.into()));
    assert!(strip.0.view(A).get::<Opinions>(Nation::of(B)).is_none());

    strip.army(A, 4, 1_000);
    strip.0.run_days(18);
    strip.sign(A, B, Treaty::Peace);
    assert_eq!(opinion(&strip, B, A), -90);
    strip.run_months(60);
    assert_eq!([B, C, D].map(|it| opinion(&strip, it, A)), [-60, 0, -20]);
}

#[test]
fn the_first_settlers_to_finish_own_the_land() {
    let mut strip = Strip::new();
    let colonise = |strip: &mut Strip, by, at| strip.order(by, Colonise { province: province(at) });
    let refusals = [8, 11, 10].map(|at| colonise(&mut strip, A, at).unwrap_err());
    let [taken, far] = [Objection::NotFreeLand, Objection::TooFar];
    assert_eq!(refusals, [taken, taken, far]);
    colonise(&mut strip, A, 9).unwrap();
    assert_eq!(strip.means(A).treasury, 60.into());
    assert_eq!(colonise(&mut strip, A, 9), Err(Objection::Colonising));
    assert_eq!(colonise(&mut strip, D, 9), Err(Objection::TooPoor));
    strip.run_months(6);
    colonise(&mut strip, D, 9).unwrap();
    strip.run_months(17);
    assert_eq!(strip.holders(9), [None; 2]);
    strip.run_months(8);
    assert_eq!(strip.holders(9), [Some(A); 2]);
    assert_eq!(strip.0.world().values::<Colony>().iter().count(), 0);
    colonise(&mut strip, A, 10).unwrap();
}

#[test]
fn a_hoard_wastes_away_to_what_income_can_keep_up() {
    let mut strip = Strip::new();
    strip.edit::<Treasury>(A).treasury = 5_000.into();
    strip.run_months(120);
    let left = strip.means(A).treasury.floor();
    assert!((1_000..1_100).contains(&left), "{left}");
}
