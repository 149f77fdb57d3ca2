//! One member of a match, through all the lives of its process.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Network, fix_identity};
use fogline::{Faction, Ruleset};

use super::games::{Note, game, secret_mark};
use super::interceptor::{self, Interceptor};
use super::invariants::Failure;
use super::plan::{Plan, dice};

pub const HONEST: &str = "an honest member";

/// What one life gave and was told.
#[derive(Clone, Copy, Debug, Default)]
pub struct Life {
    pub given: u32,
    pub acknowledged: u32,
}

pub struct Process {
    pub client: Client,
    pub address: SocketAddr,
    pub glitch: Arc<AtomicBool>,
    interceptor: interceptor::Shared,
    /// The sequence number of each note that waits for its outcome.
    unanswered: std::collections::VecDeque<u64>,
}

pub struct Guest {
    pub role: Role,
    pub is_vandal: bool,
    pub process: Option<Process>,
    pub lives: Vec<Life>,
    /// Until then its process is stopped, or is not started again.
    pub asleep_until: Duration,
    pub cache: Option<Vec<u8>>,
}

/// Where a process listens, in case it takes over.
pub fn listening_place(address: SocketAddr) -> SocketAddr {
    (address.ip(), 2).into()
}

impl Guest {
    pub fn new(role: Role, is_vandal: bool) -> Self {
        Self {
            role,
            is_vandal,
            process: None,
            lives: Vec::new(),
            asleep_until: Duration::ZERO,
            cache: None,
        }
    }

    pub fn client(&self) -> Option<&Client> {
        self.process.as_ref().map(|it| &it.client)
    }

    pub fn is_replica(&self, plan: &Plan) -> bool {
        !self.is_vandal
            && (self.role == Role::Standby || plan.is_lockstep && self.role.seat().is_some())
    }

    pub fn is_settled(&self) -> bool {
        self.process.as_ref().is_some_and(|it| {
            it.client.status() == ClientStatus::Playing && it.unanswered.is_empty()
        })
    }

    pub fn start(
        &mut self,
        plan: Plan,
        ruleset: &Ruleset,
        network: &Network,
        (link, address): (Box<dyn Link>, SocketAddr),
    ) {
        let glitch = Arc::<AtomicBool>::default();
        let dice = &mut dice(plan.seed, &format!("{address}"));
        let garbling = self.is_vandal.then(|| dice.clone());
        let (link, interceptor) = Interceptor::new(
            link,
            interceptor::State { garbling, bug: plan.bug, ..Default::default() },
        );
        let mut client = Client::in_role(ruleset.clone(), link, self.role)
            .named(if self.is_vandal { "a vandal" } else { HONEST })
            .waiting_for_consent();
        let secret = format!("{:?}", self.role);
        client = match super::plan::dice(plan.seed, &secret).below(2) {
            0 => client.with_password(secret),
            _ => client.with_key(PlayerKey::from_bytes(blake3::hash(secret.as_bytes()).into())),
        };
        fix_identity(&mut client, dice.bits());
        if dice.below(2) == 0 {
            client = client.played_by_ai(dice.bits());
        }
        if self.is_replica(&plan) {
            let own = glitch.clone();
            client = client.replicating(move || game(&plan, own.clone()));
            if dice.below(4) == 0 {
                client = client.running_ahead(2);
            }
            if plan.survival.has_successor() {
                client.offer_to_host(network.listen_on(listening_place(address)));
            }
        } else if let Some(cache) = self.cache.take() {
            client = client.with_cache(&cache);
        }
        self.process =
            Some(Process { client, address, glitch, interceptor, unanswered: Default::default() });
        self.lives.push(Life::default());
    }

    pub fn give_note(&mut self) {
        let (Some(process), life) = (&mut self.process, self.lives.len().saturating_sub(1)) else {
            return;
        };
        let note = Note { life: life as u32, number: self.lives[life].given };
        if let Ok(sequence) = process.client.submit(note) {
            process.unanswered.push_back(sequence);
            self.lives[life].given += 1;
        }
    }

    /// Returns the error that has ended its process, if that is one that faults can cause.
    pub fn update(&mut self, plan: &Plan, now: Duration) -> Result<Option<ClientError>, Failure> {
        let is_trusted = self.is_replica(plan);
        let Some(Process { client, unanswered, interceptor, .. }) = &mut self.process else {
            return Ok(None);
        };
        let outcomes = match client.update(now) {
            Ok(_) if self.is_vandal => return Ok(None),
            Ok(outcomes) => outcomes,
            Err(error) if self.is_vandal || is_forgivable(&error) => return Ok(Some(error)),
            Err(error) => {
                return Err(Failure::Client(format!("{:?} at {now:?}: {error:?}", self.role)));
            }
        };
        let life = self.lives.last_mut().unwrap();
        for outcome in outcomes {
            // Others are of its AI's commands.
            if unanswered.pop_front_if(|it| *it <= outcome.sequence).is_some_and(|it| {
                let note = Note { life: 0, number: life.acknowledged };
                life.acknowledged += 1;
                it != outcome.sequence || outcome.refusal.is_some() != note.is_refused()
            }) {
                return Err(Failure::Commands(format!(
                    "{:?} at {now:?} was told {outcome:?} in {life:?}",
                    self.role
                )));
            }
        }
        // Otherwise the deadline ends the turn.
        if !life.given.is_multiple_of(3) {
            client.end_turn();
        }
        let own = self.role.faction().map(secret_mark);
        match interceptor.lock().unwrap().secrets.iter().find(|&&it| Some(it) != own && !is_trusted)
        {
            Some(&mark) => Err(Failure::Leak(format!(
                "{:?} was sent the secret of {}",
                self.role,
                char::from(mark)
            ))),
            None => Ok(None),
        }
    }

    pub fn seat(&self) -> Option<Faction> {
        self.role.seat().filter(|_| !self.is_vandal)
    }
}

fn is_forgivable(error: &ClientError) -> bool {
    use JoinRefusal::{Busy, Forgotten};
    matches!(
        error,
        ClientError::Disconnected(_)
            | ClientError::Refused(Busy | Forgotten)
            | ClientError::Dismissed(
                Dismissal::Unstable | Dismissal::HostQuit | Dismissal::Moved(_)
            )
    )
}
