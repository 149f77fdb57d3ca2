//! What goes wrong, beside the network's own loss, duplication and reordering.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use fogline::net::{Client, ClientStatus, Role, ServerEvent};
use fogline::testing::corrupt_copy;
use fogline::{Dice, Faction, Record, Recorder, Save};

use super::games::{Ledger, with_omens};
use super::guest::Guest;
use super::harness::{Harness, POLL};
use super::invariants::Failure;
use super::plan::{Bug, Survival, calm, dice, millis};

pub const NAMES: [&str; 14] = [
    "partitions",
    "address changes",
    "stalled clients",
    "crashed clients",
    "crashed hosts",
    "corrupted clients",
    "reloads",
    "vandals",
    "stray datagrams",
    "suspended hosts",
    "cut-off successors",
    "late restarts",
    "loaded saves",
    "seat hoppers",
];

/// Each does nothing and returns nothing if it cannot happen just now.
const FAULTS: [fn(&mut FaultInjector<'_>) -> Option<()>; NAMES.len()] = [
    partition,
    change_address,
    stall,
    crash_client,
    crash_host,
    corrupt,
    reload,
    let_vandal_in,
    send_strays,
    suspend_host,
    cut_successor_off,
    restart_late,
    load_save,
    let_hopper_in,
];

struct FaultInjector<'s> {
    harness: &'s mut Harness,
    dice: Dice,
    /// Since when every guest has been playing, under a named successor.
    steady_since: Option<Duration>,
    /// When the first host is to die for good, while its successor is cut off.
    host_dies_at: Option<Duration>,
}

/// Players give commands while faults come and go. Then every fault ends.
pub fn inject(harness: &mut Harness) -> Result<(), Failure> {
    let (plan, end) = (harness.plan, harness.now() + harness.plan.fault_time);
    harness.network.set_conditions(plan.fault_conditions);
    let mut injector = FaultInjector {
        harness,
        dice: dice(plan.seed, "storm"),
        steady_since: None,
        host_dies_at: None,
    };
    while injector.harness.now() < end {
        for ((fault, name), rate) in FAULTS.iter().zip(NAMES).zip(plan.rates) {
            if injector.dice.below(100_000) < rate * POLL.as_millis() as u64
                && fault(&mut injector).is_some()
            {
                injector.harness.count(name);
            }
        }
        let now = injector.harness.now();
        let has_lost_host = |it: &Guest| it.client().is_some_and(Client::can_take_over);
        if injector.host_dies_at.take_if(|it| now >= *it).is_some()
            && injector.harness.guests.iter().any(has_lost_host)
        {
            injector.harness.first_host = None;
        }
        let awake = injector.harness.guests.iter_mut().filter(|it| now >= it.asleep_until);
        awake.filter(|_| injector.dice.below(10) == 0).for_each(Guest::give_note);
        injector.harness.poll()?;
        injector.watch_steadiness();
    }
    if plan.bug == Some(Bug::HostChangesTheWorldUnlogged) {
        harness.hosts().for_each(|(_, server)| {
            server.sim_mut().world_mut().resource_mut::<Ledger>().luck += 1
        });
    }
    harness.network.set_conditions(calm());
    harness.network.partition([]);
    harness.guests.retain(|it| !it.is_vandal);
    harness.hopper = None;
    Ok(())
}

impl FaultInjector<'_> {
    fn watch_steadiness(&mut self) {
        let is_in = |it: &Guest| {
            it.is_vandal || it.client().is_some_and(|it| it.status() == ClientStatus::Playing)
        };
        let is_named = |it: &ServerEvent| matches!(it, ServerEvent::Successor(_));
        let has_news =
            self.harness.first_host.as_ref().is_some_and(|it| it.0.events().iter().any(is_named));
        let is_awake = |it: &Guest| it.is_vandal || self.harness.now() >= it.asleep_until;
        let is_hosted = self.harness.now() >= self.harness.suspended_until;
        let is_whole = self.harness.heals_at.is_none() && is_hosted && !has_news;
        let is_steady = is_whole && self.harness.guests.iter().all(|it| is_in(it) && is_awake(it));
        self.steady_since = is_steady.then(|| self.steady_since.unwrap_or(self.harness.now()));
    }

    /// Until then the others may not have heard who the successor is.
    fn is_steady(&self) -> bool {
        self.steady_since.is_some_and(|it| self.harness.now() >= it + Duration::from_secs(6))
    }

    fn is_first_host_up(&self) -> bool {
        self.harness.first_host.is_some()
            && self.harness.now() >= self.harness.suspended_until
            && self.host_dies_at.is_none()
    }

    /// An honest guest whose process is running, and is not the host's.
    fn victim(&mut self) -> Option<usize> {
        let place = self.dice.below(self.harness.guests.len() as u64) as usize;
        let guest = &self.harness.guests[place];
        (!guest.is_vandal && guest.client()?.server().is_none()).then_some(place)
    }
}

fn partition(injector: &mut FaultInjector<'_>) -> Option<()> {
    let guests =
        injector.harness.guests.iter().filter_map(|it| Some(it.process.as_ref()?.address.ip()));
    let machines = guests.chain([injector.harness.first_address.ip()]);
    injector
        .harness
        .network
        .partition(Vec::from_iter(machines.filter(|_| injector.dice.below(3) == 0)));
    injector.harness.heals_at = Some(injector.harness.now() + millis(&mut injector.dice, 20_000));
    Some(())
}

fn change_address(injector: &mut FaultInjector<'_>) -> Option<()> {
    let victim = injector.victim()?;
    let (guest, plan) = (&injector.harness.guests[victim], &injector.harness.plan);
    // A successor must have a port that others can reach.
    let process = guest
        .process
        .as_ref()
        .filter(|_| !plan.survival.has_successor() || !guest.is_replica(plan))?;
    injector.harness.network.change_address(process.address);
    injector.steady_since = None;
    Some(())
}

fn stall(injector: &mut FaultInjector<'_>) -> Option<()> {
    let victim = injector.victim()?;
    injector.harness.guests[victim].asleep_until =
        injector.harness.now() + millis(&mut injector.dice, 20_000);
    injector.steady_since = None;
    Some(())
}

/// A match has no way to outlive its host and those who were to take over from it.
fn crash_client(injector: &mut FaultInjector<'_>) -> Option<()> {
    let victim = injector
        .victim()
        .filter(|_| injector.harness.restart_at.is_some() || injector.harness.hosts().count() > 0)
        .filter(|_| injector.host_dies_at.is_none())?;
    let guest = &mut injector.harness.guests[victim];
    guest.cache = guest.client().and_then(Client::cache).filter(|_| injector.dice.below(2) == 0);
    injector.harness.end_process(victim, millis(&mut injector.dice, 5_000));
    Some(())
}

fn crash_host(injector: &mut FaultInjector<'_>) -> Option<()> {
    injector.is_first_host_up().then_some(())?;
    match injector.harness.plan.survival {
        Survival::Successor if injector.is_steady() => injector.harness.first_host = None,
        Survival::None | Survival::Successor => return None,
        Survival::StateFolder | Survival::Both => {
            die_while_writing(injector.harness, &mut injector.dice);
            injector.harness.restart_at =
                Some(injector.harness.now() + millis(&mut injector.dice, 8_000));
        }
    }
    Some(())
}

/// By then its successor has long taken over.
fn restart_late(injector: &mut FaultInjector<'_>) -> Option<()> {
    (injector.harness.plan.survival == Survival::Both).then(|| crash_host(injector))??;
    injector.harness.restart_at =
        injector.harness.restart_at.map(|it| it + Duration::from_secs(12));
    Some(())
}

fn suspend_host(injector: &mut FaultInjector<'_>) -> Option<()> {
    injector.is_first_host_up().then_some(())?;
    injector.harness.suspended_until = injector.harness.now() + millis(&mut injector.dice, 20_000);
    Some(())
}

/// The host goes on without it, and unless it has a state folder it then dies.
fn cut_successor_off(injector: &mut FaultInjector<'_>) -> Option<()> {
    let (now, harness) = (injector.harness.now(), &*injector.harness);
    let guest =
        harness.guests.iter().find(|it| Some(it.role) == harness.successor && !it.is_vandal)?;
    harness.network.partition([guest.process.as_ref()?.address.ip()]);
    let outage = millis(&mut injector.dice, 12_000);
    if harness.plan.survival == Survival::Successor && injector.is_first_host_up() {
        injector.host_dies_at = Some(now + outage);
    }
    injector.harness.heals_at = Some(now + outage);
    Some(())
}

/// The operator stops the host, and starts another from its last save.
fn load_save(injector: &mut FaultInjector<'_>) -> Option<()> {
    (injector.harness.plan.survival == Survival::None && injector.is_first_host_up())
        .then_some(())?;
    let (now, harness) = (injector.harness.now(), &mut *injector.harness);
    let (mut server, _) = harness.first_host.take()?;
    server.close(now).unwrap();
    let mut bytes = server.sim().save().unwrap().to_bytes().unwrap();
    if harness.plan.bug == Some(Bug::SavesForgetOwners) {
        let path = harness.folder.path().join("ownerless");
        drop(Recorder::start(server.sim_mut(), &path).unwrap());
        bytes = Record::read(path).unwrap().start().to_bytes().unwrap();
    }
    harness.save = Some(Save::from_bytes(&bytes).unwrap());
    harness.restart_at = Some(now + millis(&mut injector.dice, 1_000));
    harness.let_hopper_in();
    Some(())
}

fn let_hopper_in(injector: &mut FaultInjector<'_>) -> Option<()> {
    injector.harness.hopper.is_none().then(|| injector.harness.let_hopper_in())
}

fn newest_journal(folder: &Path) -> (PathBuf, usize) {
    let files = folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let path = files
        .filter(|it| it.file_name().unwrap().to_string_lossy().starts_with("journal"))
        .max()
        .unwrap();
    (path.clone(), path.metadata().unwrap().len() as usize)
}

/// The host's last write stops anywhere, and nothing that it would have sent afterwards leaves.
fn die_while_writing(harness: &mut Harness, dice: &mut Dice) {
    let (mut server, interceptor) = harness.first_host.take().unwrap();
    let (journal, whole) = newest_journal(&harness.state_path());
    interceptor.lock().unwrap().is_mute = true;
    server.update(harness.now() + Duration::from_millis(100));
    drop(server);
    let (newest, length) = newest_journal(&harness.state_path());
    let mut bytes = fs::read(&newest).unwrap();
    if harness.plan.bug == Some(Bug::JournalLosesAcknowledgedSteps) {
        bytes.truncate(length / 2);
    } else if newest == journal && length > whole && dice.below(3) > 0 {
        bytes.truncate(whole + dice.below((length - whole) as u64) as usize);
        bytes.resize(
            bytes.len() + *dice.pick(&[0, 0, 7, 90]).unwrap(),
            *dice.pick(&[0, 0xa5]).unwrap(),
        );
        harness.count("torn writes");
    }
    fs::write(newest, bytes).unwrap();
}

fn corrupt(injector: &mut FaultInjector<'_>) -> Option<()> {
    let victim = injector.victim()?;
    let process = injector.harness.guests[victim].process.as_mut()?;
    process.glitch.store(true, Ordering::Relaxed);
    (process.client.sim().is_some() || corrupt_copy(&mut process.client, injector.dice.bits()))
        .then_some(())
}

fn reload(injector: &mut FaultInjector<'_>) -> Option<()> {
    let (edition, sim) = (injector.dice.below(5), injector.harness.hosts().last()?.1.sim_mut());
    let files = with_omens(sim.ruleset().scripts()?.files().clone(), edition);
    sim.reload_from(&files).unwrap().then_some(())
}

/// A player with a seat of its own, a quarter of whose messages are garbled.
fn let_vandal_in(injector: &mut FaultInjector<'_>) -> Option<()> {
    let vandal = Guest::new(Role::Player(Faction::new(injector.harness.plan.players)), true);
    injector
        .harness
        .guests
        .iter()
        .all(|it| !it.is_vandal)
        .then(|| injector.harness.guests.push(vandal))
}

/// Noise between a guest and its host, under either's address.
fn send_strays(injector: &mut FaultInjector<'_>) -> Option<()> {
    let victim = injector.victim()?;
    let ends =
        [injector.harness.guests[victim].process.as_ref()?.address, injector.harness.address];
    for round in 0..40 {
        let length = injector.dice.below(300) as usize;
        let mut noise = Vec::from_iter((0..=length).map(|_| injector.dice.bits() as u8));
        noise[0] %= 8;
        injector.harness.network.inject(ends[round % 2], ends[1 - round % 2], &noise);
    }
    Some(())
}
