use fogline::*;

use super::toy::*;

#[derive(Kind)]
struct Empire;

const SPEED: Modifier<Ship> = Modifier::new("speed", Decimal::from_int(10));
const RED_EMPIRE: PublicId<Empire> = PublicId::new(0);

fn modified_game() -> SimBuilder {
    game()
        .faction_kind::<Empire>()
        .known_to_all::<Empire>(Level::PUBLIC)
        .modifier(SPEED)
        .effect(EffectTemplate::new("engine").add(SPEED, Decimal::from(2)))
        .effect(
            EffectTemplate::new("storm")
                .multiply(SPEED, Decimal::percent(-25))
                .known_at(Level::PUBLIC),
        )
}

/// A ship's speed, on which its array and its explanation must agree.
#[track_caller]
fn speed(sim: &mut Sim, ship: Id<Ship>) -> String {
    let value = sim.world().explain(ship, SPEED).value;
    assert_eq!(sim.world().modifier(ship, SPEED), Some(value));
    assert_eq!(sim.check_caches(), Ok(()));
    value.to_string()
}

fn add<K: Kind>(sim: &mut Sim, id: impl Into<Id<K>>, effect: Effect) {
    sim.world_mut().add_effect(id, effect).unwrap();
    sim.step();
}

#[test]
fn effects_are_inherited_from_the_match_and_the_owner() {
    let mut sim = modified_game().build().unwrap();
    let [red, blue] = [(RED, 1), (BLUE, 2)].map(|(owner, cause)| launch(&mut sim, owner, cause));
    add(&mut sim, red, Effect::new("engine").source("refit").strength(Decimal::percent(50)));
    add(&mut sim, RED_EMPIRE, Effect::new("engine"));
    add(&mut sim, Global::ID, Effect::new("storm"));
    assert_eq!([speed(&mut sim, red), speed(&mut sim, blue)], ["9.75", "7.5"]);

    let explained = sim.world().explain(red, SPEED);
    let scopes: Vec<_> = explained.contributions.iter().map(|it| it.scope).collect();
    assert_eq!(scopes, [Scope::Global, Scope::Owner, Scope::Own]);
    let lines: Vec<_> = explained.to_string().lines().map(|line| line.trim().to_owned()).collect();
    assert_eq!(
        lines,
        ["10  base", "-25%  storm", "+2  engine", "+1  engine (refit)", "9.75  in all"]
    );

    edit(&mut sim, blue, |hull| hull.owner = RED);
    let newcomer = launch(&mut sim, RED, 3);
    assert_eq!([speed(&mut sim, blue), speed(&mut sim, newcomer)], ["9", "9"]);
    assert!(sim.world_mut().remove_effect(RED_EMPIRE, Effect::new("engine")));
    sim.step();
    assert_eq!(speed(&mut sim, blue), "7.5");
}

#[test]
fn an_effect_ends_on_its_date_before_the_systems_run() {
    fn note(_: &mut Row<Ship>, (hull, modifiers): (&mut Hull, &Modifiers<Ship>)) {
        hull.fuel = modifiers.get(SPEED).floor() as u32;
    }
    let mut sim = modified_game().system(Rate::Daily, note).build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    add(&mut sim, ship, Effect::new("engine").until(Tick(2)));
    add(&mut sim, ship, Effect::new("engine").source("over already").until(Tick(0)));
    add(&mut sim, RED_EMPIRE, Effect::new("engine").until(Tick(3)));
    // Given again, an effect takes the new date.
    add(&mut sim, RED_EMPIRE, Effect::new("engine").until(Tick(4)));
    let speeds = [(); 5].map(|()| {
        sim.tick();
        sim.world().get::<Hull>(ship).unwrap().fuel
    });
    assert_eq!(speeds, [14, 12, 12, 10, 10]);
}

#[test]
fn only_dirty_arrays_are_recomputed() {
    let mut sim = modified_game().build().unwrap();
    let ships: Vec<_> =
        (0..10).map(|n| launch(&mut sim, if n < 3 { RED } else { BLUE }, n)).collect();
    edit(&mut sim, ships[0], |hull| hull.crew = 1);
    assert_eq!(sim.arrays_recomputed(), 0);
    add(&mut sim, ships[9], Effect::new("engine"));
    assert_eq!(sim.arrays_recomputed(), 1);
    add(&mut sim, RED_EMPIRE, Effect::new("engine"));
    assert_eq!(sim.arrays_recomputed(), 3);
    add(&mut sim, Global::ID, Effect::new("engine"));
    assert_eq!(sim.arrays_recomputed(), 10);
    sim.tick();
    assert_eq!(sim.arrays_recomputed(), 0);
}

#[test]
fn no_effect_is_dropped_however_many_there_are() {
    let mut sim = modified_game().build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    for source in 0..5_000 {
        sim.world_mut()
            .add_effect(ship, Effect::new("engine").source(&source.to_string()))
            .unwrap();
    }
    sim.step();
    assert_eq!(speed(&mut sim, ship), "10010");
    add(&mut sim, ship, Effect::new("engine").strength(Decimal::MAX));
    assert_eq!(speed(&mut sim, ship), "214748.3647");
}

#[test]
fn a_view_computes_from_the_effects_that_it_knows() {
    let mut sim = modified_game().build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    show(&mut sim, ship, BLUE, Level::SEEN);
    let before = sim.view(BLUE).hash();
    add(&mut sim, ship, Effect::new("engine"));
    add(&mut sim, RED_EMPIRE, Effect::new("engine"));
    assert_eq!(sim.view(BLUE).hash(), before);
    add(&mut sim, RED_EMPIRE, Effect::new("storm"));
    assert_eq!(only_ship(&sim.view(RED)).explain(SPEED), sim.world().explain(ship, SPEED));
    assert_eq!(only_ship(&sim.view(BLUE)).explain(SPEED).value.to_string(), "7.5");
}

#[test]
fn mistakes_are_errors() {
    let other = |name| Modifier::<Ship>::new(name, Decimal::ZERO);
    assert_build_error(
        modified_game().modifier(other("a")).modifier(other("b")),
        "3 modifiers of `ship`, and the limit is 2",
    );
    assert_build_error(modified_game().modifier(other("speed")), "two modifiers are named `speed`");
    assert_build_error(
        modified_game().effect(EffectTemplate::new("storm")),
        "two effects are named `storm`",
    );
    let typo = EffectTemplate::new("wind").add(other("sped"), Decimal::ONE);
    assert_build_error(modified_game().effect(typo), "`wind` needs the modifier `sped`");
    assert_build_error(
        game().system(Rate::Daily, |_: Query<&Modifiers<Ship>>| ()),
        "modifier array `ship`",
    );

    let mut sim = modified_game().build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    let world = sim.world_mut();
    assert_eq!(
        world.add_effect(ship, Effect::new("gale")),
        Err(EffectError::UnknownTemplate("gale".into()))
    );
    world.despawn(ship);
    assert_eq!(world.add_effect(ship, Effect::new("storm")), Err(EffectError::NoSuchEntity));
}
