//! Playing a plan from its lobby to its end, and all that must hold then.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fogline::net::ClientStatus;
use fogline::testing::corrupt_copy;
use fogline::{Record, Sim, StateHash};

use super::games::{Ledger, Note, game};
use super::guest::Guest;
use super::harness::Harness;
use super::hopper::{HOPPER, TIME_IN_A_SEAT};
use super::plan::{Bug, Plan};

/// What the heap may have gained by the end, for each guest: after a reload each has scripts of its own,
/// and after a snapshot a replica has a whole game of its own.
const MOST_GROWTH: i64 = 7 << 20;
/// A connection costs 2 MB at each end, and one that is dead lingers until it times out.
const MOST_PEAK: u64 = 96 << 20;

#[derive(Debug)]
#[expect(dead_code, reason = "the texts are printed")]
pub enum Failure {
    Panic,
    /// A client ended in a way that no fault excuses.
    Client(String),
    Stuck(String),
    /// The match went on in two places.
    Hosts(String),
    View(String),
    /// One was lost, doubled, reordered or answered wrongly.
    Commands(String),
    Leak(String),
    Replay(String),
    Memory(String),
}

/// A summary of how a match went.
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub counts: BTreeMap<String, u64>,
    hash: StateHash,
    /// A digest of the time, ends and size of every datagram while faults were injected.
    traffic: u64,
}

pub fn play_and_judge(plan: Plan) -> Result<Summary, Failure> {
    let (mut harness, mut traffic) = (Harness::new(plan), DefaultHasher::new());
    let is_settled = |harness: &mut Harness| harness.guests.iter().all(Guest::is_settled);
    if plan.has_lobby {
        browse(&mut harness)?;
    }
    harness.run_until("joining", is_settled)?;
    harness.run_until("starting", |harness| harness.hosts().all(|it| it.1.clock().has_started))?;
    let mut outcome = Ok(());
    let heap = allocation_counter::measure(|| {
        harness.network.record();
        outcome = super::injector::inject(&mut harness);
        for it in harness.network.take_recording() {
            (it.sent, it.from, it.to, it.bytes.len()).hash(&mut traffic);
        }
        if outcome.is_ok() {
            outcome = recover(&mut harness);
        }
    });
    outcome?;
    if heap.bytes_current > MOST_GROWTH * (harness.guests.len() + 1) as i64
        || heap.bytes_max > MOST_PEAK
    {
        return Err(Failure::Memory(format!("{heap:?}")));
    }
    let hash = finish(&mut harness)?;
    Ok(Summary { counts: harness.counts, hash, traffic: traffic.finish() })
}

/// Before any player comes, someone sits in each seat.
fn browse(harness: &mut Harness) -> Result<(), Failure> {
    let end = harness.now() + TIME_IN_A_SEAT * u32::from(harness.plan.players + 1);
    harness.guests.iter_mut().for_each(|it| it.asleep_until = end + TIME_IN_A_SEAT);
    harness.let_hopper_in();
    harness.run_until("browsing", |harness| harness.now() > end)?;
    harness.hopper.take().into_iter().for_each(|it| it.leave(harness.now()));
    Ok(())
}

/// Waits until everyone is back, has had a new command answered, and every dead connection is gone.
fn recover(harness: &mut Harness) -> Result<(), Failure> {
    let is_settled = |harness: &mut Harness| {
        let (now, guests) = (harness.now(), &harness.guests);
        guests.iter().all(|it| now > it.asleep_until && it.is_settled())
            && harness.restart_at.is_none()
            && now > harness.suspended_until
    };
    harness.run_until("coming back", is_settled)?;
    let later = harness.now() + std::time::Duration::from_secs(18);
    harness.guests.iter_mut().for_each(Guest::give_note);
    harness.run_until("settling", |harness| harness.now() > later && is_settled(harness))
}

fn finish(harness: &mut Harness) -> Result<StateHash, Failure> {
    let hosts = Vec::from_iter(harness.hosts().map(|it| it.0));
    if hosts != [harness.address] {
        return Err(Failure::Hosts(format!(
            "it ends at {hosts:?}, not only at {}",
            harness.address
        )));
    }
    harness.hosts().for_each(|(_, server)| server.finish());
    let is_finished =
        |it: &Guest| it.client().is_some_and(|it| it.status() == ClientStatus::Finished);
    harness.run_until("finishing", |harness| harness.guests.iter().all(is_finished))?;
    if harness.plan.bug == Some(Bug::CopyIsWrongInTheEnd) {
        corrupt_copy(&mut harness.guests[0].process.as_mut().unwrap().client, 1);
    }

    let (plan, was_forced) =
        (harness.plan, harness.counts.contains_key("takeovers by the operator"));
    let held = |it: &Guest| it.client().unwrap().view().map(|view| (view.faction(), view.hash()));
    let claims =
        Vec::from_iter(harness.guests.iter().map(|it| (held(it), it.seat(), it.lives.clone())));
    let (recorder, path) =
        (harness.recorders.remove(&harness.address).unwrap(), harness.record_path(harness.address));
    let (_, server) = harness.hosts().next().unwrap();
    let sim = server.sim();
    for (held, seat, lives) in claims {
        if held.is_some_and(|(faction, hash)| sim.view(faction).hash() != hash)
            || server.missed_changes() > 0
        {
            return Err(Failure::View(format!(
                "{held:?}, with {} missed changes",
                server.missed_changes()
            )));
        }
        let notes = seat.and_then(|it| sim.world().resource::<Ledger>().notes.get(it));
        notes.map_or(Ok(()), |notes| check_notes(notes, &lives, was_forced))?;
    }
    recorder.finish(sim).unwrap();
    check_replay(&plan, &path, sim).map_err(|error| Failure::Replay(error.to_string()))?;
    Ok(sim.hash())
}

/// Each life's notes ran once and in order: all of the last's, and of the others all that were
/// acknowledged. Only the operator's word can make a host of a replica that lacks some of those.
fn check_notes(
    notes: &[Note],
    lives: &[super::guest::Life],
    was_forced: bool,
) -> Result<(), Failure> {
    if notes.iter().any(|it| it.life == HOPPER) {
        return Err(Failure::Commands("a seat hopper's command ran".into()));
    }
    for (life, told) in (0..).zip(lives) {
        let kept =
            |count| (0..count).map(|number| Note { life, number }).filter(|it| !it.is_refused());
        let least = match life as usize + 1 == lives.len() {
            true => told.given,
            false if was_forced => 0,
            false => told.acknowledged,
        };
        let ran = Vec::from_iter(notes.iter().copied().filter(|it| it.life == life));
        if !Vec::from_iter(kept(told.given)).starts_with(&ran) || ran.len() < kept(least).count() {
            let numbers = Vec::from_iter(ran.iter().map(|it| it.number));
            return Err(Failure::Commands(format!("life {life} of {lives:?} ran {numbers:?}")));
        }
    }
    Ok(())
}

fn check_replay(plan: &Plan, path: &std::path::Path, sim: &Sim) -> Result<(), fogline::GameError> {
    let mut replay = game(plan, Default::default()).replay(Record::read(path)?)?;
    replay.verify()?;
    replay.sim().check_caches()?;
    (replay.sim().hash() == sim.hash()).then_some(()).ok_or("it ends otherwise".into())
}
