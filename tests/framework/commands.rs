use fogline::*;

use super::toy::*;

fn refusals(sim: &Sim) -> Vec<Option<No>> {
    let reason =
        |outcome: &Outcome| Some(outcome.refusal.as_ref()?.reason::<No>().unwrap().clone());
    sim.outcomes().iter().map(reason).collect()
}

#[test]
fn each_check_sees_what_the_commands_before_it_did_while_paused() {
    let mut sim = sim();
    let id = launch(&mut sim, RED, 1);
    let ship = only_ship(&sim.view(RED)).handle();
    assert_eq!([VEGA, SOL].map(|to| sim.submit(RED, Jump { ship, to }).unwrap()), [0, 1]);
    sim.step();
    assert_eq!(refusals(&sim), [None, Some(No::Fuel(4))]);
    assert_eq!(sim.outcomes()[1].refusal.as_ref().unwrap().to_string(), "only 4 fuel");
    assert_eq!(sim.world().get::<Hull>(id).unwrap().at, VEGA);
    assert_eq!(sim.now().tick(), Tick(0));
}

#[test]
fn a_hidden_entity_is_refused_like_one_that_does_not_exist() {
    let mut other = sim();
    launch(&mut other, BLUE, 1);
    let ship = only_ship(&other.view(BLUE)).handle();
    for mut sim in [sim(), other] {
        sim.submit(RED, Jump { ship, to: VEGA }).unwrap();
        sim.step();
        assert_eq!(refusals(&sim), [Some(No::NoShip)]);
    }
}

#[test]
fn sequence_numbers_are_per_seat_and_other_commands_shift_no_key() {
    let (mut alone, mut crowded) = (sim(), sim());
    let ship = {
        launch(&mut crowded, GREEN, 1);
        only_ship(&crowded.view(GREEN)).handle()
    };
    crowded.submit(BLUE, Launch).unwrap();
    crowded.submit(RED, Jump { ship, to: SOL }).unwrap();
    let [(first, id), (second, same_id)] = [&mut alone, &mut crowded].map(|sim| {
        let sequence = sim.submit(RED, Launch).unwrap();
        sim.step();
        (sequence, sim.world().owned::<Ship>().by(RED).next().unwrap())
    });
    assert_eq!((first, second, id), (0, 1, same_id));
}

#[test]
fn the_log_replays_a_match_without_its_ai() {
    let ai = |view: &View, orders: &mut Orders| {
        let ships: Vec<_> = view.owned::<Ship>().map(|ship| ship.handle()).collect();
        if let Some(&ship) = orders.dice("pick").pick(&ships) {
            orders.give(Jump { ship, to: VEGA });
            orders.give(Jump { ship, to: SOL });
        }
        orders.give(Launch);
    };
    let mut played = game().ai(3, ai).build().unwrap();
    played.set_ai(GREEN, false);
    played.run_days(30);
    let log = played.take_log();
    assert_eq!(log.iter().filter(|it| it.command() == Some(Launch::ID)).count(), 20);
    assert!(log.iter().any(|it| !it.was_applied) && log.iter().all(|it| it.issuer != Some(GREEN)));

    let mut replayed = sim();
    for step in 1..=30 {
        for logged in log.iter().filter(|it| it.step == step) {
            assert_eq!(replayed.resubmit(logged), Ok(logged.sequence));
        }
        replayed.tick();
    }
    assert_eq!((replayed.hash(), replayed.log()), (played.hash(), &log[..]));
}

#[test]
fn a_command_s_id_is_fixed_by_its_name() {
    // FNV-1a of "launch", cut to 32 bits. Logs outlive builds, so this must never change.
    let expected = b"launch".iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    assert_eq!(format!("{:?}", Launch::ID), format!("CommandId({})", expected as u32));
}

#[test]
fn what_cannot_be_run_is_not_queued() {
    let mut sim = sim();
    launch(&mut sim, RED, 1);
    let ship = only_ship(&sim.view(RED)).handle();
    assert_eq!(sim.submit(RED, Jump { ship, to: PublicId::new(2) }), Err(SubmitError::Malformed));
    assert_eq!(sim.submit(Faction::new(3), Launch), Err(SubmitError::Malformed));
    let mut bare = Sim::builder().factions(["red"]).build().unwrap();
    assert_eq!(bare.submit(RED, Launch), Err(SubmitError::Unregistered("launch")));
    sim.step();
    assert!(sim.log().is_empty());
}
