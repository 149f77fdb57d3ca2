//! Tests of the changes to the world that no command can ask for.

use super::capital::move_capital;
use super::development::set_economy;
use super::domestic::{add_stability, add_war_exhaustion};
use super::relations::{declare_war, exists, make_alliance, make_white_peace};
use super::standing::{add_infamy, add_prestige};
use super::territory::{change_controller, change_owner, search_map};
use super::unrest::add_unrest;
use super::{
    Diplomacy, Domestic, Economy, Holding, Nation, ProvinceId, Standing, Strategy, Unrest,
};
use crate::{Decimal, Faction, Sim, World};

/// Runs a test on Earth with France, Spain and landless Antarctica. The world never settles in it.
fn on_earth(test: impl FnOnce(&mut World, [Faction; 3])) {
    let mut sim = Sim::builder().plugin(&Strategy::earth()).seed(1).build().unwrap();
    let nations = ["FRA", "ESP", "ATA"].map(|tag| sim.faction(tag).unwrap());
    test(sim.world_mut(), nations);
    sim.step();
    assert_eq!(sim.check_caches(), Ok(()));
}

fn capital(world: &World, nation: Faction) -> ProvinceId {
    world.get::<Standing>(Nation::of(nation)).unwrap().capital.unwrap()
}

fn holders(world: &World, province: ProvinceId) -> [Option<Faction>; 2] {
    world.get::<Holding>(province).map(|it| [it.owner, it.controller]).unwrap()
}

#[test]
fn land_passes_to_and_from_nobody_but_water_never_does() {
    on_earth(|world, [france, spain, _]| {
        let (paris, madrid) = (capital(world, france), capital(world, spain));
        let land = search_map(world, |it| it.owner == Some(spain));
        change_controller(world, paris, spain);
        land.iter().for_each(|&it| change_owner(world, it, None));
        assert!(!exists(world, spain) && capital(world, spain) == madrid);
        assert_eq!([holders(world, paris), holders(world, madrid)], [[Some(france); 2], [None; 2]]);

        let sea = search_map(world, |it| it.flags & Holding::SEA != 0)[0];
        change_owner(world, sea, Some(spain));
        change_controller(world, sea, france);
        assert!(!exists(world, spain) && holders(world, sea) == [None; 2]);

        [paris, madrid].into_iter().for_each(|it| change_owner(world, it, Some(spain)));
        assert_eq!(capital(world, spain), paris);
        change_owner(world, paris, Some(france));
        assert!(exists(world, spain) && capital(world, spain) == madrid);
    });
}

#[test]
fn a_capital_moves_only_within_its_nation() {
    on_earth(|world, [france, spain, _]| {
        let other = search_map(world, |it| it.owner == Some(france) && it.flags == 0)[0];
        [other, capital(world, spain)].into_iter().for_each(|it| move_capital(world, france, it));
        let flagged = search_map(world, |it| it.owner == Some(france) && it.flags != 0);
        assert_eq!((capital(world, france), flagged), (other, vec![other]));
    });
}

#[test]
fn a_war_on_an_ally_ends_the_alliance_and_a_white_peace_returns_the_land() {
    on_earth(|world, [france, spain, landless]| {
        let (madrid, before) = (capital(world, spain), world.get::<Diplomacy>(Nation::of(france)));
        for other in [france, landless, spain] {
            make_alliance(world, [france, other]);
            declare_war(world, france, other);
        }
        make_alliance(world, [france, spain]);
        let at_war = world.get::<Diplomacy>(Nation::of(france)).unwrap();
        assert!(at_war.wars.keys().eq(&[spain]) && at_war.allies.is_empty());

        [france, landless].into_iter().for_each(|it| change_controller(world, madrid, it));
        assert_eq!(holders(world, madrid), [Some(spain), Some(france)]);
        make_white_peace(world, [france, spain]);
        assert_eq!(holders(world, madrid), [Some(spain); 2]);
        let mut after = world.get::<Diplomacy>(Nation::of(france)).unwrap();
        assert!(after.truces.remove(&spain).is_some());
        assert_eq!(Some(after), before);
    });
}

#[test]
fn amounts_stay_within_their_bounds() {
    on_earth(|world, [france, ..]| {
        let (paris, nation) = (capital(world, france), Nation::of(france));
        let ends = [(Decimal::MAX, i32::MAX), (Decimal::MIN, i32::MIN)].map(|(amount, points)| {
            for add in [add_prestige, add_infamy, add_war_exhaustion] {
                add(world, france, amount);
            }
            add_stability(world, france, points);
            add_unrest(world, paris, amount);
            set_economy(
                world,
                paris,
                Economy { tax: amount, production: 2.into(), manpower: amount },
            );
            let Standing { prestige, infamy, .. } = world.get(nation).unwrap();
            let Domestic { stability, war_exhaustion } = world.get(nation).unwrap();
            let Unrest { stirred } = world.get(paris).unwrap();
            let amounts = [prestige, infamy, war_exhaustion, stirred];
            (
                amounts.map(Decimal::floor),
                stability,
                world.get::<Holding>(paris).unwrap().development,
            )
        });
        assert_eq!(ends, [([100, 100, 20, 50], 3, 255), ([-100, 0, 0, -50], -3, 2)]);
    });
}
