//! Checking passwords. Checks run one at a time on another thread, and each wrong guess delays the next.

use std::collections::HashMap;
use std::time::Duration;

use crate::ecs::Faction;
use crate::net::{Address, JoinRefusal, MemberId, Password};
use crate::sim::Task;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// The longest delay for a seat. It is short, since a stranger could otherwise lock the seat's own player
/// out.
const LONGEST_SEAT_DELAY: Duration = Duration::from_secs(1);
/// How long wrong guesses are remembered.
const MEMORY: Duration = Duration::from_secs(600);

/// The passwords that a client has given, each with the hash that it must match.
pub(super) struct Login {
    pub server: (Password, Option<String>),
    pub seat: (Password, Option<String>),
}

/// The result of a login. On success it holds the seat's hash that was matched, or a new hash if the seat
/// had none, or `None` if the client gave no seat password.
pub(super) type LoginResult = Result<Option<String>, JoinRefusal>;

impl Login {
    pub fn is_trivial(&self) -> bool {
        self.server.1.is_none() && self.seat.0.is_none()
    }

    pub fn check(self, is_quick: bool) -> LoginResult {
        match (self.server, self.seat) {
            ((given, Some(hash)), _) if !given.matches(&hash) => {
                Err(JoinRefusal::WrongServerPassword)
            }
            (_, (given, _)) if given.is_none() => Ok(None),
            (_, (given, Some(hash))) if !given.matches(&hash) => Err(JoinRefusal::WrongPassword),
            (_, (given, hash)) => Ok(hash.or_else(|| given.hash(is_quick))),
        }
    }
}

/// What wrong guesses are counted against: the address that they come from, or the seat that they are for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ThrottleKey {
    Origin(Option<Address>),
    Seat(Option<Faction>),
}

#[derive(Default)]
pub(super) struct LoginThrottle {
    current: Option<(MemberId, [ThrottleKey; 2], Task<LoginResult>)>,
    /// For each key, how many guesses have been wrong and when the last was.
    failures: HashMap<ThrottleKey, (u32, Duration)>,
}

impl LoginThrottle {
    /// A login's place in the queue, which is the number of wrong guesses from its address; the lowest goes
    /// first. Returns `None` while a check is running, or the address or the seat must still wait.
    pub fn rank(&self, throttle_keys: [ThrottleKey; 2], now: Duration) -> Option<u32> {
        let [origin, seat] = throttle_keys.map(|it| self.failures.get(&it).copied());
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

    pub fn begin(
        &mut self,
        id: MemberId,
        throttle_keys: [ThrottleKey; 2],
        login: Login,
        is_quick: bool,
    ) {
        self.current =
            Some((id, throttle_keys, Task::start(is_quick, move || login.check(is_quick))));
    }

    /// Returns the result of the running check once it has finished. A failure counts even if its client has
    /// left.
    pub fn poll(&mut self, now: Duration) -> Option<(MemberId, LoginResult)> {
        let (id, [origin, seat], check) = self.current.take_if(|it| it.2.is_finished())?;
        let login_result = check.wait().unwrap_or(Err(JoinRefusal::Busy));
        self.failures.retain(|_, (_, last)| now < *last + MEMORY);
        let blamed = match login_result {
            Err(JoinRefusal::WrongPassword) => &[origin, seat][..],
            Err(JoinRefusal::WrongServerPassword) => &[origin],
            _ => &[],
        };
        for &key in blamed {
            let (count, last) = self.failures.entry(key).or_default();
            (*count, *last) = (count.saturating_add(1), now);
        }
        Some((id, login_result))
    }
}
