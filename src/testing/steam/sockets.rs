//! The fake's connections.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;

use super::{FakeSteam, User};
use crate::net::steam::Steam;
use crate::net::steam::platform::{Listener, Socket, Sockets};

const CLIENT: usize = 0;
const HOST: usize = 1;

#[derive(Default)]
pub struct SocketState {
    /// Each account that listens, and how many dead connections its listener keeps open.
    listening: HashMap<u64, usize>,
    connections: BTreeMap<u64, Connection>,
    /// The last serial number given to a connection or a message.
    count: u64,
}

struct Connection {
    ends: [End; 2],
    /// When the request to connect first reaches the host.
    requested: Option<Duration>,
    is_accepted: bool,
}

#[derive(Default)]
struct End {
    account: u64,
    is_open: bool,
    /// When this end learns that the connection is over.
    broken: Option<Duration>,
    inbox: BTreeMap<(Duration, u64), Vec<u8>>,
}

impl SocketState {
    pub fn held_by(&self, account: u64) -> usize {
        let ends = self.connections.values().flat_map(|it| &it.ends);
        ends.filter(|end| end.is_open && end.account == account).count()
            + self.listening.get(&account).unwrap_or(&0)
    }

    fn open(&mut self, client: u64, host: u64, requested: Option<Duration>) -> u64 {
        let end = |account, is_open| End { account, is_open, ..End::default() };
        let ends = [end(client, true), end(host, false)];
        self.count += 1;
        self.connections.insert(self.count, Connection { ends, requested, is_accepted: false });
        self.count
    }

    fn connection(&mut self, id: u64) -> &mut Connection {
        self.connections.get_mut(&id).expect("a connection lasts while an end is open")
    }
}

pub fn address_of(account: u64) -> SocketAddr {
    (Ipv6Addr::from_bits(0xfd << 120 | u128::from(account)), 1).into()
}

impl FakeSteam {
    /// Connects to `host` as a misbehaving client would: it sends only `messages`, and never closes the
    /// connection.
    pub fn connect_raw(&self, user: &Steam, host: &Steam, messages: &[&[u8]]) {
        let (now, sockets) = (self.network.now(), &mut self.state().sockets);
        let id = sockets.open(user.account(), host.account(), Some(now));
        let numbered = (0..).zip(messages).map(|(number, it)| ((now, number), it.to_vec()));
        sockets.connection(id).ends[HOST].inbox.extend(numbered);
    }

    /// Simulates a connection to `host` that dies after it is accepted and before it is established.
    pub fn abandon_connection(&self, host: &Steam) {
        self.state().sockets.listening.entry(host.account()).and_modify(|it| *it += 1);
    }

    /// When each copy of a message from one end would reach the other.
    fn carry(&self, connection: &Connection, side: usize, message: &[u8]) -> Vec<Duration> {
        let [from, to] = [side, 1 - side].map(|it| address_of(connection.ends[it].account));
        self.network.record();
        self.network.inject(from, to, message);
        let carried = self.network.take_recording().into_iter().filter(|it| it.from == from);
        carried.flat_map(|it| it.arrivals).collect()
    }
}

impl Sockets for User {
    fn listen(&self) -> Option<Box<dyn Listener>> {
        let listening = &mut self.fake.state().sockets.listening;
        let Entry::Vacant(entry) = listening.entry(self.account) else { return None };
        entry.insert(0);
        Some(Box::new(FakeListener(self.clone())))
    }

    fn connect(&self, host: u64) -> Option<Box<dyn Socket>> {
        let id = self.fake.state().sockets.open(self.account, host, None);
        Some(Box::new(FakeSocket { fake: self.fake.clone(), id, side: CLIENT }))
    }
}

struct FakeListener(User);

impl Listener for FakeListener {
    fn accept(&mut self) -> Option<(u64, Box<dyn Socket>)> {
        let User { fake, account } = &self.0;
        let (now, sockets) = (fake.network.now(), &mut fake.state().sockets);
        let (&id, connection) = sockets.connections.iter_mut().find(|(_, it)| {
            let is_waiting = !it.is_accepted && it.ends[CLIENT].broken.is_none();
            is_waiting && it.ends[HOST].account == *account && has_come(it.requested, now)
        })?;
        (connection.is_accepted, connection.ends[HOST].is_open) = (true, true);
        let socket = FakeSocket { fake: fake.clone(), id, side: HOST };
        Some((connection.ends[CLIENT].account, Box::new(socket)))
    }

    fn abandoned(&self) -> usize {
        self.0.fake.state().sockets.listening[&self.0.account]
    }

    fn is_connecting(&self) -> bool {
        false
    }
}

impl Drop for FakeListener {
    fn drop(&mut self) {
        self.0.fake.state().sockets.listening.remove(&self.0.account);
    }
}

fn has_come(time: Option<Duration>, now: Duration) -> bool {
    time.is_some_and(|time| time <= now)
}

struct FakeSocket {
    fake: FakeSteam,
    id: u64,
    side: usize,
}

impl Socket for FakeSocket {
    fn send(&mut self, message: &[u8]) {
        let sockets = &mut self.fake.state().sockets;
        for arrival in self.fake.carry(sockets.connection(self.id), self.side, message) {
            sockets.count += 1;
            let (number, connection) = (sockets.count, sockets.connection(self.id));
            if !connection.is_accepted {
                // The lost message stands in for Steam's own repeated request.
                connection.requested.get_or_insert(arrival);
            } else if connection.ends[1 - self.side].is_open {
                connection.ends[1 - self.side].inbox.insert((arrival, number), message.to_vec());
            }
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let (now, sockets) = (self.fake.network.now(), &mut self.fake.state().sockets);
        let first = sockets.connection(self.id).ends[self.side].inbox.first_entry()?;
        let message = (first.key().0 <= now).then(|| first.remove())?;
        let length = message.len().min(buffer.len());
        buffer[..length].copy_from_slice(&message[..length]);
        Some(length)
    }

    fn is_broken(&mut self) -> bool {
        let (now, sockets) = (self.fake.network.now(), &mut self.fake.state().sockets);
        let host = sockets.connection(self.id).ends[HOST].account;
        let is_listening = sockets.listening.contains_key(&host);
        let connection = sockets.connection(self.id);
        if !connection.is_accepted && !is_listening && has_come(connection.requested, now) {
            connection.ends[CLIENT].broken = Some(now);
        }
        has_come(connection.ends[self.side].broken, now)
    }
}

impl Drop for FakeSocket {
    fn drop(&mut self) {
        let sockets = &mut self.fake.state().sockets;
        let connection = sockets.connection(self.id);
        connection.ends[self.side].is_open = false;
        if connection.ends[1 - self.side].is_open {
            let notice = self.fake.carry(connection, self.side, &[]).into_iter().min();
            connection.ends[1 - self.side].broken = notice;
        } else {
            sockets.connections.remove(&self.id);
        }
    }
}
