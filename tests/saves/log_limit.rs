//! The limit on the length of the command log.

use fogline::net::{Server, ServerOptions};
use fogline::testing::{Conditions, Network};
use fogline::*;

const KEPT: usize = 65_536;
/// This does not divide `KEPT`, so a cut at an exact count would split a step.
const PER_TICK: usize = 5_000;
/// The first tick that starts with more than twice `KEPT` commands in the log.
const FIRST_TRIM: usize = 2 * KEPT / PER_TICK + 2;
const RED: Faction = Faction::new(0);

/// Always refused, which is logged like any other command and is quick to run.
#[derive(Command, Clone, Debug, PartialEq)]
struct Ping;

impl Command for Ping {
    type Refusal = bool;

    fn check(&self, _: &View) -> Result<(), bool> {
        Err(true)
    }

    fn apply(&self, _: &mut World, _: &Issuer) {}
}

fn game() -> SimBuilder {
    Sim::builder().seed(1).threads(1).factions(["red"]).command::<Ping>().undo_log(30)
}

fn busy_tick(sim: &mut Sim) {
    (0..PER_TICK).for_each(|_| _ = sim.submit(RED, Ping).unwrap());
    sim.tick();
}

#[test]
fn the_log_drops_whole_old_steps_and_disturbs_neither_records_nor_rollback() {
    let (mut bounded, mut whole) =
        (game().build().unwrap(), game().keep_whole_log().build().unwrap());
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let recorder = Recorder::start(&mut bounded, &path).unwrap();
    for ticks in 1..=FIRST_TRIM + 1 {
        [&mut bounded, &mut whole].into_iter().for_each(busy_tick);
        let (kept, all) = (bounded.log().len(), whole.log().len());
        assert_eq!(all, ticks * PER_TICK);
        assert_eq!(kept < all, ticks >= FIRST_TRIM);
        assert!((KEPT.min(all)..=2 * KEPT + PER_TICK).contains(&kept));
        assert_eq!(kept % PER_TICK, 0, "a step was split");
    }
    assert!(whole.log().ends_with(bounded.log()));

    // The rollback runs steps again that the bounded log has dropped.
    let late = Tick(10);
    assert!(bounded.log()[0].tick > late);
    for sim in [&mut bounded, &mut whole] {
        sim.submit_late(late, RED, Ping).unwrap();
    }
    assert_eq!(bounded.hash(), whole.hash());
    assert!(bounded.log().len() >= KEPT && whole.log().ends_with(bounded.log()));

    recorder.finish(&bounded).unwrap();
    let mut replay = game().replay(Record::read(&path).unwrap()).unwrap();
    replay.verify().unwrap();
    assert_eq!(replay.sim().hash(), whole.hash());
}

#[test]
fn a_server_that_keeps_its_log_keeps_all_of_it() {
    let mut options = ServerOptions::default();
    options.keeps_log = true;
    let link = Network::new(1, Conditions::default()).listen();
    let mut server = Server::new(game().build().unwrap(), link, options);
    (0..FIRST_TRIM).for_each(|_| busy_tick(server.sim_mut()));
    assert_eq!(server.sim().log().len(), FIRST_TRIM * PER_TICK);
}
