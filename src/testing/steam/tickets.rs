//! The fake's tickets, and the sessions that check them.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::{AccountStatus, FakeSteam, User};
use crate::net::steam::Steam;
use crate::net::steam::platform::{Session, Ticket, Tickets, Verdict};

const VERDICT_DELAY: Duration = Duration::from_millis(200);
/// The most that steamworks returns.
const TICKET_BYTES: usize = 1024;

#[derive(Default)]
pub struct TicketState {
    statuses: HashMap<u64, AccountStatus>,
    /// By serial number.
    issued: Vec<IssuedTicket>,
    /// Each open session, as the host and the account that it checks.
    sessions: HashSet<(u64, u64)>,
}

struct IssuedTicket {
    account: u64,
    host: u64,
    is_used: bool,
    is_cancelled: bool,
}

impl TicketState {
    pub fn tickets_of(&self, account: u64) -> usize {
        self.issued.iter().filter(|it| it.account == account && !it.is_cancelled).count()
    }

    pub fn sessions_of(&self, host: u64) -> usize {
        self.sessions.iter().filter(|it| it.0 == host).count()
    }

    fn status(&self, account: u64) -> AccountStatus {
        self.statuses.get(&account).copied().unwrap_or_default()
    }
}

fn genuine(serial: usize) -> Vec<u8> {
    (serial as u64).to_le_bytes().repeat(TICKET_BYTES / 8)
}

impl FakeSteam {
    /// Changes how the account's tickets are treated from now on.
    pub fn set_account_status(&self, user: &Steam, status: AccountStatus) {
        self.state().tickets.statuses.insert(user.account(), status);
    }
}

impl Tickets for User {
    fn issue_ticket(&self, host: u64) -> Box<dyn Ticket> {
        let (account, tickets) = (self.account, &mut self.fake.state().tickets);
        let serial = tickets.issued.len();
        tickets.issued.push(IssuedTicket { account, host, is_used: false, is_cancelled: false });
        let mut bytes = genuine(serial);
        if tickets.status(account) == AccountStatus::Forger {
            bytes[TICKET_BYTES - 1] ^= 1;
        }
        Box::new(FakeTicket { fake: self.fake.clone(), serial, bytes })
    }

    fn begin_session(&self, account: u64, ticket: &[u8]) -> Option<Box<dyn Session>> {
        let tickets = &mut self.fake.state().tickets;
        let serial = usize::try_from(u64::from_le_bytes(*ticket.first_chunk()?)).ok()?;
        let issued = tickets.issued.get_mut(serial).filter(|it| it.account == account)?;
        if ticket != genuine(serial) || !tickets.sessions.insert((self.account, account)) {
            return None;
        }
        let is_misused =
            std::mem::replace(&mut issued.is_used, true) || issued.host != self.account;
        let due = self.fake.network.now() + VERDICT_DELAY;
        Some(Box::new(FakeSession { host: self.clone(), account, serial, is_misused, due }))
    }
}

struct FakeTicket {
    fake: FakeSteam,
    serial: usize,
    bytes: Vec<u8>,
}

impl Ticket for FakeTicket {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for FakeTicket {
    fn drop(&mut self) {
        self.fake.state().tickets.issued[self.serial].is_cancelled = true;
    }
}

struct FakeSession {
    host: User,
    account: u64,
    serial: usize,
    is_misused: bool,
    due: Duration,
}

impl Session for FakeSession {
    fn verdict(&self) -> Option<Verdict> {
        let (now, tickets) = (self.host.fake.network.now(), &self.host.fake.state().tickets);
        let status = tickets.status(self.account);
        if now < self.due || status == AccountStatus::Unanswered {
            None
        } else if self.is_misused || status == AccountStatus::Banned {
            Some(Verdict::Invalid)
        } else if tickets.issued[self.serial].is_cancelled || status == AccountStatus::Cancelled {
            Some(Verdict::Lapsed)
        } else {
            Some(Verdict::Valid)
        }
    }
}

impl Drop for FakeSession {
    fn drop(&mut self) {
        self.host.fake.state().tickets.sessions.remove(&(self.host.account, self.account));
    }
}
