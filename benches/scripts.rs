//! A real mod: loading Anbennar, and testing its polled events. `FOGLINE_MODS` must name a folder that
//! holds it unpacked as `anbennar`.

mod reference;

use std::path::Path;
use std::time::Duration;

use fogline::script::{Columns, Reader, Truth};
use fogline::strategy::{Nation, Province};
use fogline::{Id, Kind, Sim};
use reference::timed;

/// Tests each polled event's trigger for every subject in play, as the poll does and on the stack
/// machine. No dice thin the subjects out, and nothing is kept from one event to the next.
fn test_events<K: Kind>(sim: &mut Sim) -> (usize, [Duration; 2]) {
    let (mut columns, anyone) = (Columns::default(), sim.condition::<K>("always = yes").unwrap());
    let in_play: Vec<Id<K>> = anyone.select(sim.world(), &mut columns).unwrap().collect();
    let (triggers, reader) = (sim.polled_triggers::<K>(), Reader::from(sim.world()));
    let (polled, poll) = timed(|| {
        Vec::from_iter(
            triggers.iter().map(|(_, it)| it.select(sim.world(), &mut columns).unwrap().count()),
        )
    });
    let (tested, machine) = timed(|| {
        let passing = |(_, it): &(_, fogline::script::Condition<K>)| {
            in_play.iter().filter(|&&id| it.test(&reader, id) == Truth::Yes).count()
        };
        Vec::from_iter(triggers.iter().map(passing))
    });
    assert_eq!(polled, tested);
    (triggers.len(), [poll, machine])
}

fn main() {
    let Some(mods) = std::env::var_os("FOGLINE_MODS") else {
        return println!("FOGLINE_MODS is not set, so Anbennar was not measured.");
    };
    let (mut sim, loading) =
        timed(|| reference::start(&reference::load(&Path::new(&mods).join("anbennar")), 2, true));
    println!("loading Anbennar: {loading:.2?}");
    sim.run_days(reference::YEAR);
    let rounds =
        [(); 5].map(|()| [test_events::<Nation>(&mut sim), test_events::<Province>(&mut sim)]);
    let [nations, provinces] = rounds[0].map(|(count, _)| count);
    let [poll, machine] =
        [0, 1].map(|way| reference::median(rounds.map(|[a, b]| a.1[way] + b.1[way])));
    println!(
        "{nations} events for nations and {provinces} for provinces: the poll {poll:.1?}, \
         the stack machine {machine:.1?}, which is {:.1} times as long",
        machine.as_secs_f64() / poll.as_secs_f64(),
    );
}
