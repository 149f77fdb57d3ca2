//! What goes wrong, beside the network's own loss, duplication and reordering.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use fogline::net::{Client, ClientStatus, Role, ServerEvent};
use fogline::testing::corrupt_copy;
use fogline::{Dice, Faction, Record, Recorder, Save};

use crate::games::{Ledger, with_omens};
use crate::guest::Guest;
use crate::plan::{Bug, Survival, calm, dice, millis};
use crate::stage::{POLL, Stage};
use crate::verdict::Failure;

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
const FAULTS: [fn(&mut Storm<'_>) -> Option<()>; NAMES.len()] = [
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

struct Storm<'s> {
    stage: &'s mut Stage,
    dice: Dice,
    /// Since when every guest has been playing, under a named successor.
    steady_since: Option<Duration>,
    /// When the first host is to die for good, while its successor is cut off.
    doom: Option<Duration>,
}

/// Players give commands while faults come and go. Then every fault ends.
pub fn blow(stage: &mut Stage) -> Result<(), Failure> {
    let (plan, end) = (stage.plan, stage.now() + stage.plan.storm);
    stage.network.set_conditions(plan.weather);
    let mut storm = Storm { stage, dice: dice(plan.seed, "storm"), steady_since: None, doom: None };
    while storm.stage.now() < end {
        for ((fault, name), rate) in FAULTS.iter().zip(NAMES).zip(plan.rates) {
            if storm.dice.below(100_000) < rate * POLL.as_millis() as u64
                && fault(&mut storm).is_some()
            {
                storm.stage.count(name);
            }
        }
        let now = storm.stage.now();
        let has_lost_host = |it: &Guest| it.client().is_some_and(Client::can_take_over);
        if storm.doom.take_if(|it| now >= *it).is_some()
            && storm.stage.guests.iter().any(has_lost_host)
        {
            storm.stage.first_host = None;
        }
        let awake = storm.stage.guests.iter_mut().filter(|it| now >= it.asleep_until);
        awake.filter(|_| storm.dice.below(10) == 0).for_each(Guest::give_note);
        storm.stage.poll()?;
        storm.watch_steadiness();
    }
    if plan.bug == Some(Bug::HostChangesTheWorldUnlogged) {
        stage.hosts().for_each(|(_, server)| {
            server.sim_mut().world_mut().resource_mut::<Ledger>().luck += 1
        });
    }
    stage.network.set_conditions(calm());
    stage.network.partition([]);
    stage.guests.retain(|it| !it.is_vandal);
    stage.hopper = None;
    Ok(())
}

impl Storm<'_> {
    fn watch_steadiness(&mut self) {
        let is_in = |it: &Guest| {
            it.is_vandal || it.client().is_some_and(|it| it.status() == ClientStatus::Playing)
        };
        let is_named = |it: &ServerEvent| matches!(it, ServerEvent::Successor(_));
        let has_news =
            self.stage.first_host.as_ref().is_some_and(|it| it.0.events().iter().any(is_named));
        let is_awake = |it: &Guest| it.is_vandal || self.stage.now() >= it.asleep_until;
        let is_hosted = self.stage.now() >= self.stage.suspended_until;
        let is_whole = self.stage.heals_at.is_none() && is_hosted && !has_news;
        let is_steady = is_whole && self.stage.guests.iter().all(|it| is_in(it) && is_awake(it));
        self.steady_since = is_steady.then(|| self.steady_since.unwrap_or(self.stage.now()));
    }

    /// Until then the others may not have heard who the successor is.
    fn is_steady(&self) -> bool {
        self.steady_since.is_some_and(|it| self.stage.now() >= it + Duration::from_secs(6))
    }

    fn is_first_host_up(&self) -> bool {
        self.stage.first_host.is_some()
            && self.stage.now() >= self.stage.suspended_until
            && self.doom.is_none()
    }

    /// An honest guest whose process is running, and is not the host's.
    fn victim(&mut self) -> Option<usize> {
        let place = self.dice.below(self.stage.guests.len() as u64) as usize;
        let guest = &self.stage.guests[place];
        (!guest.is_vandal && guest.client()?.server().is_none()).then_some(place)
    }
}

fn partition(storm: &mut Storm<'_>) -> Option<()> {
    let guests = storm.stage.guests.iter().filter_map(|it| Some(it.process.as_ref()?.address.ip()));
    let machines = guests.chain([storm.stage.first_address.ip()]);
    storm.stage.network.partition(Vec::from_iter(machines.filter(|_| storm.dice.below(3) == 0)));
    storm.stage.heals_at = Some(storm.stage.now() + millis(&mut storm.dice, 20_000));
    Some(())
}

fn change_address(storm: &mut Storm<'_>) -> Option<()> {
    let victim = storm.victim()?;
    let (guest, plan) = (&storm.stage.guests[victim], &storm.stage.plan);
    // A successor must have a port that others can reach.
    let process = guest
        .process
        .as_ref()
        .filter(|_| !plan.survival.has_successor() || !guest.is_replica(plan))?;
    storm.stage.network.change_address(process.address);
    storm.steady_since = None;
    Some(())
}

fn stall(storm: &mut Storm<'_>) -> Option<()> {
    let victim = storm.victim()?;
    storm.stage.guests[victim].asleep_until = storm.stage.now() + millis(&mut storm.dice, 20_000);
    storm.steady_since = None;
    Some(())
}

/// A match has no way to outlive its host and those who were to take over from it.
fn crash_client(storm: &mut Storm<'_>) -> Option<()> {
    let victim = storm
        .victim()
        .filter(|_| storm.stage.restart_at.is_some() || storm.stage.hosts().count() > 0)
        .filter(|_| storm.doom.is_none())?;
    let guest = &mut storm.stage.guests[victim];
    guest.cache = guest.client().and_then(Client::cache).filter(|_| storm.dice.below(2) == 0);
    storm.stage.end_process(victim, millis(&mut storm.dice, 5_000));
    Some(())
}

fn crash_host(storm: &mut Storm<'_>) -> Option<()> {
    storm.is_first_host_up().then_some(())?;
    match storm.stage.plan.survival {
        Survival::Successor if storm.is_steady() => storm.stage.first_host = None,
        Survival::None | Survival::Successor => return None,
        Survival::StateFolder | Survival::Both => {
            die_while_writing(storm.stage, &mut storm.dice);
            storm.stage.restart_at = Some(storm.stage.now() + millis(&mut storm.dice, 8_000));
        }
    }
    Some(())
}

/// By then its successor has long taken over.
fn restart_late(storm: &mut Storm<'_>) -> Option<()> {
    (storm.stage.plan.survival == Survival::Both).then(|| crash_host(storm))??;
    storm.stage.restart_at = storm.stage.restart_at.map(|it| it + Duration::from_secs(12));
    Some(())
}

fn suspend_host(storm: &mut Storm<'_>) -> Option<()> {
    storm.is_first_host_up().then_some(())?;
    storm.stage.suspended_until = storm.stage.now() + millis(&mut storm.dice, 20_000);
    Some(())
}

/// The host goes on without it, and unless it has a state folder it then dies.
fn cut_successor_off(storm: &mut Storm<'_>) -> Option<()> {
    let (now, stage) = (storm.stage.now(), &*storm.stage);
    let guest = stage.guests.iter().find(|it| Some(it.role) == stage.successor && !it.is_vandal)?;
    stage.network.partition([guest.process.as_ref()?.address.ip()]);
    let outage = millis(&mut storm.dice, 12_000);
    if stage.plan.survival == Survival::Successor && storm.is_first_host_up() {
        storm.doom = Some(now + outage);
    }
    storm.stage.heals_at = Some(now + outage);
    Some(())
}

/// The operator stops the host, and starts another from its last save.
fn load_save(storm: &mut Storm<'_>) -> Option<()> {
    (storm.stage.plan.survival == Survival::None && storm.is_first_host_up()).then_some(())?;
    let (now, stage) = (storm.stage.now(), &mut *storm.stage);
    let (mut server, _) = stage.first_host.take()?;
    server.close(now).unwrap();
    let mut bytes = server.sim().save().unwrap().to_bytes().unwrap();
    if stage.plan.bug == Some(Bug::SavesForgetOwners) {
        let path = stage.folder.path().join("ownerless");
        drop(Recorder::start(server.sim_mut(), &path).unwrap());
        bytes = Record::read(path).unwrap().start().to_bytes().unwrap();
    }
    stage.save = Some(Save::from_bytes(&bytes).unwrap());
    stage.restart_at = Some(now + millis(&mut storm.dice, 1_000));
    stage.let_hopper_in();
    Some(())
}

fn let_hopper_in(storm: &mut Storm<'_>) -> Option<()> {
    storm.stage.hopper.is_none().then(|| storm.stage.let_hopper_in())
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
fn die_while_writing(stage: &mut Stage, dice: &mut Dice) {
    let (mut server, wire) = stage.first_host.take().unwrap();
    let (journal, whole) = newest_journal(&stage.state_path());
    wire.lock().unwrap().is_mute = true;
    server.update(stage.now() + Duration::from_millis(100));
    drop(server);
    let (newest, length) = newest_journal(&stage.state_path());
    let mut bytes = fs::read(&newest).unwrap();
    if stage.plan.bug == Some(Bug::JournalLosesAcknowledgedSteps) {
        bytes.truncate(length / 2);
    } else if newest == journal && length > whole && dice.below(3) > 0 {
        bytes.truncate(whole + dice.below((length - whole) as u64) as usize);
        bytes.resize(
            bytes.len() + *dice.pick(&[0, 0, 7, 90]).unwrap(),
            *dice.pick(&[0, 0xa5]).unwrap(),
        );
        stage.count("torn writes");
    }
    fs::write(newest, bytes).unwrap();
}

fn corrupt(storm: &mut Storm<'_>) -> Option<()> {
    let victim = storm.victim()?;
    let process = storm.stage.guests[victim].process.as_mut()?;
    process.glitch.store(true, Ordering::Relaxed);
    (process.client.sim().is_some() || corrupt_copy(&mut process.client, storm.dice.bits()))
        .then_some(())
}

fn reload(storm: &mut Storm<'_>) -> Option<()> {
    let (edition, sim) = (storm.dice.below(5), storm.stage.hosts().last()?.1.sim_mut());
    let files = with_omens(sim.ruleset().scripts()?.files().clone(), edition);
    sim.reload_from(&files).unwrap().then_some(())
}

/// A player with a seat of its own, a quarter of whose messages are garbled.
fn let_vandal_in(storm: &mut Storm<'_>) -> Option<()> {
    let vandal = Guest::new(Role::Player(Faction::new(storm.stage.plan.players)), true);
    storm.stage.guests.iter().all(|it| !it.is_vandal).then(|| storm.stage.guests.push(vandal))
}

/// Noise between a guest and its host, under either's address.
fn send_strays(storm: &mut Storm<'_>) -> Option<()> {
    let victim = storm.victim()?;
    let ends = [storm.stage.guests[victim].process.as_ref()?.address, storm.stage.address];
    for round in 0..40 {
        let length = storm.dice.below(300) as usize;
        let mut noise = Vec::from_iter((0..=length).map(|_| storm.dice.bits() as u8));
        noise[0] %= 8;
        storm.stage.network.inject(ends[round % 2], ends[1 - round % 2], &noise);
    }
    Some(())
}
