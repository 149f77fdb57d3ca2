//! Checking passwords: one at a time, off the tick thread, and ever more slowly for whoever guesses.

use std::collections::BTreeMap;
use std::thread::JoinHandle;
use std::time::Duration;

use crate::ecs::Faction;
use crate::net::{Address, JoinRefusal, MemberId, Password};

const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// Short, or a stranger could keep a seat's own player out.
const LONGEST_SEAT_DELAY: Duration = Duration::from_secs(1);
const MEMORY: Duration = Duration::from_secs(600);

/// What a client has given, each with the hash that it must open.
pub(super) struct Login {
    pub server: (Password, Option<String>),
    pub seat: (Password, Option<String>),
}

/// The seat's hash that was opened, or a new one if it had none.
pub(super) type Verdict = Result<Option<String>, JoinRefusal>;

impl Login {
    pub fn is_trivial(&self) -> bool {
        self.server.1.is_none() && self.seat.0.is_none()
    }

    pub fn check(self, is_quick: bool) -> Verdict {
        match (self.server, self.seat) {
            ((given, Some(hash)), _) if !given.opens(&hash) => {
                Err(JoinRefusal::WrongServerPassword)
            }
            (_, (given, Some(hash))) if !given.opens(&hash) => Err(JoinRefusal::WrongPassword),
            (_, (given, hash)) => Ok(hash.or_else(|| given.hash(is_quick))),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspect {
    Origin(Option<Address>),
    Seat(Option<Faction>),
}

enum Work {
    Running(JoinHandle<Verdict>),
    Done(Verdict),
}

#[derive(Default)]
pub(super) struct Guard {
    current: Option<(MemberId, [Suspect; 2], Work)>,
    /// How often each has been wrong, and when last.
    failures: BTreeMap<Suspect, (u32, Duration)>,
}

impl Guard {
    /// If it can see to these now, how suspect they are. The least suspect should go first.
    pub fn rank(&self, suspects: [Suspect; 2], now: Duration) -> Option<u32> {
        let [origin, seat] = suspects.map(|it| self.failures.get(&it).copied());
        let is_due = |failures: Option<(u32, Duration)>, longest: Duration| {
            failures.is_none_or(|(count, last)| {
                now >= last + longest.min(FIRST_DELAY * (1 << (count - 1).min(8)))
            })
        };
        (self.current.is_none()
            && is_due(origin, LONGEST_DELAY)
            && is_due(seat, LONGEST_SEAT_DELAY))
        .then_some(origin.map_or(0, |it| it.0))
    }

    pub fn begin(&mut self, id: MemberId, suspects: [Suspect; 2], login: Login, is_quick: bool) {
        let work = if is_quick {
            Work::Done(login.check(true))
        } else {
            let thread = std::thread::Builder::new().spawn(|| login.check(false));
            thread.map_or(Work::Done(Err(JoinRefusal::Busy)), Work::Running)
        };
        self.current = Some((id, suspects, work));
    }

    /// A failure counts even if its client has gone.
    pub fn verdict(&mut self, now: Duration) -> Option<(MemberId, Verdict)> {
        let is_done =
            |it: &mut (_, _, Work)| !matches!(&it.2, Work::Running(it) if !it.is_finished());
        let (id, [origin, seat], work) = self.current.take_if(is_done)?;
        let verdict = match work {
            Work::Running(thread) => thread.join().unwrap_or(Err(JoinRefusal::Busy)),
            Work::Done(verdict) => verdict,
        };
        self.failures.retain(|_, (_, last)| now < *last + MEMORY);
        let blamed = match verdict {
            Err(JoinRefusal::WrongPassword) => &[origin, seat][..],
            Err(JoinRefusal::WrongServerPassword) => &[origin],
            _ => &[],
        };
        for &suspect in blamed {
            let (count, last) = self.failures.entry(suspect).or_default();
            (*count, *last) = (count.saturating_add(1), now);
        }
        Some((id, verdict))
    }
}
