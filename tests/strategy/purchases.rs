//! Buying development, stability and spies.

use fogline::strategy::modifiers::{DEVELOPMENT_COST, SPY_COST};
use fogline::strategy::*;
use fogline::*;

use super::strip::*;

fn develop(number: u32, aspect: Aspect) -> Develop {
    Develop { province: province(number), aspect }
}

fn spent(mut strip: Strip, command: impl Command) -> Decimal {
    let before = strip.means(A).treasury;
    strip.order(A, command).unwrap();
    before - strip.means(A).treasury
}

#[test]
fn prices_follow_their_modifiers() {
    let order = develop(2, Aspect::Tax);
    assert_eq!(spent(Strip::new(), order), 42.into());
    let cheap = Strip::modified(A, DEVELOPMENT_COST, -50);
    assert_eq!(order.price(&cheap.0.view(A)), Ok(21.into()));
    assert_eq!(spent(cheap, order), 21.into());

    assert_eq!(spent(Strip::new(), Spy { on: C }), 20.into());
    assert_eq!(spent(Strip::modified(A, SPY_COST, 50), Spy { on: C }), 30.into());
    assert_eq!(Strip::modified(A, SPY_COST, 500).order(A, Spy { on: C }), Err(Objection::TooPoor));
}

#[test]
fn developing_raises_one_aspect_and_the_public_sum() {
    let mut strip = Strip::new();
    assert_eq!(strip.order(A, develop(4, Aspect::Tax)), Err(Objection::NotYourProvince));
    strip.order(A, develop(2, Aspect::Production)).unwrap();
    strip.order(A, develop(2, Aspect::Manpower)).unwrap();
    assert_eq!(strip.order(A, develop(2, Aspect::Tax)), Err(Objection::TooPoor));
    let grown = strip.0.world().get::<Economy>(province(2)).unwrap();
    assert_eq!([grown.tax, grown.production, grown.manpower], [24, 1, 41].map(Into::into));
    assert_eq!(strip.0.view(D).get::<Holding>(province(2)).unwrap().development, 66);
}

#[test]
fn stability_can_be_bought_up_to_three() {
    let mut strip = Strip::new();
    let answers = [(); 4].map(|()| strip.order(A, Stabilise).err());
    assert_eq!(answers, [None, None, None, Some(Objection::FullyStable)]);
    assert_eq!((strip.domestic(A).stability, strip.means(A).treasury), (3, 16.into()));
    assert_eq!([(); 3].map(|()| strip.order(D, Stabilise))[2], Err(Objection::TooPoor));
}

/// The provinces beyond A's sight whose economy it knows.
fn spied(strip: &Strip) -> Vec<u32> {
    (5..=10).filter(|&it| strip.0.view(A).get::<Economy>(province(it)).is_some()).collect()
}

#[test]
fn a_spy_shows_provinces_until_a_year_after_the_last_renewal() {
    let mut strip = Strip::new();
    assert_eq!(strip.order(A, Spy { on: A }), Err(Objection::Yourself));
    strip.order(A, Spy { on: C }).unwrap();
    assert_eq!(spied(&strip), [6, 7]);
    strip.0.run_days(100);
    strip.order(A, Spy { on: C }).unwrap();
    strip.0.run_days(364);
    assert_eq!(spied(&strip), [6, 7]);
    strip.0.run_days(1);
    assert!(spied(&strip).is_empty());
}

#[test]
fn a_spy_reports_on_a_vast_nation_in_parts() {
    let provinces = (1..=600).map(|it| format!("{it};{};{};0;P{it}\n", it % 256, it / 256));
    let owners = (12..=600).map(|it| format!("{it} = {{ owner = CCC base_tax = 1 }}\n"));
    let (provinces, owners) = (String::from_iter(provinces), String::from_iter(owners));
    let files = [("map/definition.csv", &*provinces), ("history/provinces/vast.txt", &owners)];
    let mut strip = Strip::with_files(&files);
    strip.order(A, Spy { on: C }).unwrap();
    let seen_after = [0, 19, 1, 20, 324, 1].map(|days| {
        strip.0.run_days(days);
        let is_theirs = |it: &Known<Province>| it.get::<Holding>().unwrap().owner == Some(C);
        let view = strip.0.view(A);
        view.all::<Province>().filter(|it| is_theirs(it) && it.level() >= Level::SEEN).count()
    });
    assert_eq!(seen_after, [250, 250, 500, 591, 591, 0]);
}

#[test]
fn a_spy_follows_the_borders() {
    let mut strip = Strip::new();
    strip.order(A, Spy { on: C }).unwrap();
    strip.order(C, CedeProvince { province: province(7), to: D }).unwrap();
    strip.order(B, CedeProvince { province: province(5), to: C }).unwrap();
    assert_eq!(spied(&strip), [5, 6]);
    strip.0.run_days(365);
    assert!(spied(&strip).is_empty());
}

#[test]
fn the_ai_spends_what_it_can_spare() {
    let bought = |treasury: i32| {
        let mut strip = Strip::new();
        strip.edit::<Treasury>(D).treasury = treasury.into();
        strip.0.set_ai(D, true);
        strip.0.run_days(40);
        let holding = strip.0.world().get::<Holding>(province(8)).unwrap();
        (strip.domestic(D).stability, holding.development)
    };
    assert_eq!([30, 1_000].map(bought), [(0, 64), (3, 65)]);
}
