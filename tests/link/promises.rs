//! What every link promises. The crate `fogline-iroh` includes this file too.

use std::time::Duration;

use fogline::net::Delivery::{Ordered, Unordered, Unreliable};
use fogline::net::DisconnectReason::{self, *};
use fogline::net::{Address, Invitation, Link, PeerId, SendError, ServerKey};
use fogline::testing::{Conditions, Network};

use super::pair::{STEP, Side, internet, message, ms};

/// Makes one kind of link, each on a machine of its own.
pub trait Rig {
    type Link: Link;

    /// Whether the wire under the link resends whatever is lost.
    const IS_LOSSLESS: bool = false;

    /// Whether a client that dials again comes from the same address.
    const KEEPS_ADDRESS: bool = true;

    fn network(&self) -> &Network;

    fn listen(&self) -> Self::Link;

    /// A client, and where its server should see it.
    fn connect(&self, server: Invitation) -> (Self::Link, Address);
}

struct Trial<R: Rig> {
    rig: R,
    server: Side<R::Link>,
    client: Side<R::Link>,
    client_address: Address,
    /// Run along with the two.
    others: Vec<Side<R::Link>>,
}

impl<R: Rig> Trial<R> {
    fn dialling(rig: R, conditions: Conditions) -> Self {
        rig.network().set_conditions(conditions);
        let server = Side::new(rig.listen());
        let (client, client_address) = rig.connect(server.link.invitation().unwrap());
        Self { rig, server, client: Side::new(client), client_address, others: vec![] }
    }

    fn connected(rig: R, conditions: Conditions) -> Self {
        let mut trial = Self::dialling(rig, conditions);
        trial.run_until(|it| !it.client.connected.is_empty());
        trial
    }

    fn invitation(&self) -> Invitation {
        self.server.link.invitation().unwrap()
    }

    fn run(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / STEP.as_millis() {
            let sides = [&mut self.server, &mut self.client].into_iter().chain(&mut self.others);
            sides.for_each(|side| side.poll(self.rig.network().now()));
            self.rig.network().advance(STEP);
        }
    }

    #[track_caller]
    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let end = self.rig.network().now() + ms(60_000);
        while !is_done(self) {
            assert!(self.rig.network().now() < end, "{:?}", self.endings());
            self.run(STEP);
        }
    }

    /// Runs until everything reliable has been acknowledged.
    #[track_caller]
    fn settle(&mut self) {
        self.run_until(|it| it.server.backlog() + it.client.backlog() == 0);
        self.run(ms(500));
    }

    fn redial(&mut self, server: Invitation) {
        let before = self.client.connected.len();
        assert!(self.client.link.dial(server));
        self.run_until(|it| it.client.connected.len() > before);
    }

    fn endings(&self) -> [&[DisconnectReason]; 2] {
        [&self.server.ended, &self.client.ended]
    }
}

fn hostile() -> Conditions {
    internet().loss(0.2).jitter(ms(30)).duplication(0.2).reordering(0.1, ms(80))
}

fn mixed_messages() -> Vec<Vec<u8>> {
    (0..100).map(|number| message(number, [0, 60, 1022, 1024, 5000][number % 5])).collect()
}

pub fn ordered_messages_arrive_once_and_in_order(rig: impl Rig) {
    let (mut trial, sent) = (Trial::connected(rig, hostile()), mixed_messages());
    for message in &sent {
        trial.server.send(Ordered, message);
        trial.client.send(Ordered, message);
        trial.run(ms(20));
    }
    trial.settle();
    assert!(trial.client.messages == sent && trial.server.messages == sent);
}

pub fn unordered_messages_arrive_once(rig: impl Rig) {
    let (mut trial, mut sent) = (Trial::connected(rig, hostile()), mixed_messages());
    sent.iter().for_each(|message| trial.client.send(Unordered, message));
    trial.settle();
    sent.sort();
    trial.server.messages.sort();
    assert!(trial.server.messages == sent);
}

pub fn unreliable_messages_are_neither_resent_nor_doubled<R: Rig>(rig: R) {
    let mut trial = Trial::connected(rig, internet().loss(0.3).duplication(1.0));
    for number in 0..1000_u16 {
        trial.server.send(Unreliable, &number.to_be_bytes());
        trial.run(STEP);
    }
    trial.run(ms(3000));
    let (arrived, lost) =
        if R::IS_LOSSLESS { (1000..=1000, 0.0..=0.0) } else { (640..=759, 0.24..=0.36) };
    assert!(arrived.contains(&trial.client.messages.len()));
    assert!(trial.client.messages.is_sorted_by(|earlier, later| earlier < later));
    assert!(lost.contains(&trial.client.stats().loss()));
}

pub fn big_messages_arrive_whole(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    let (datagram, down, up) = (message(0, 1024), message(1, 2 << 20), message(2, 1 << 20));
    trial.client.send(Unreliable, &datagram);
    trial.run(ms(100));
    trial.rig.network().set_conditions(internet().loss(0.05));
    trial.server.send(Ordered, &down);
    trial.client.send(Unordered, &up);
    assert!(trial.server.backlog() >= down.len());
    trial.settle();
    assert!(trial.client.messages == [down] && trial.server.messages == [datagram, up]);
}

pub fn what_exceeds_a_limit_is_refused(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    let too_large = |limit| Err(SendError::TooLarge { size: limit + 1, limit });
    for (side, limit) in [(&mut trial.server, 64 << 20), (&mut trial.client, 1 << 20)] {
        let (peer, link) = (side.peer(), &mut side.link);
        assert_eq!(link.send(peer, Unreliable, &[0; 1025]), too_large(1024));
        assert_eq!(link.send(peer, Ordered, &vec![0; limit + 1]), too_large(limit));
        assert_eq!(link.send(PeerId(9), Ordered, b""), Err(SendError::NotConnected));
        assert_eq!(link.backlog(peer), 0);
    }
    let (peer, link) = (trial.client.peer(), &mut trial.client.link);
    for (delivery, message, room) in [(Ordered, vec![0; 1 << 20], 4), (Unreliable, vec![], 256)] {
        (0..room).for_each(|_| link.send(peer, delivery, &message).unwrap());
        assert_eq!(link.send(peer, delivery, &message), Err(SendError::QueueFull));
    }
}

pub fn a_server_that_closes_delivers_first(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet().loss(0.2));
    trial.server.send(Ordered, &message(0, 30_000));
    trial.server.close();
    let refusal = trial.server.link.send(trial.server.peer(), Ordered, b"more");
    assert_eq!(refusal, Err(SendError::NotConnected));
    trial.run(ms(20_000));
    assert!(trial.client.messages == [message(0, 30_000)]);
    assert_eq!(trial.endings(), [[Closed], [ClosedByPeer]]);
}

pub fn a_client_that_closes_delivers_first(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet().loss(0.2));
    trial.client.send(Ordered, &message(0, 30_000));
    trial.client.close();
    trial.run(ms(20_000));
    assert!(trial.server.messages == [message(0, 30_000)]);
    assert_eq!(trial.endings(), [[ClosedByPeer], [Closed]]);
}

pub fn closing_does_not_wait_for_ever(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    trial.rig.network().set_conditions(internet().loss(1.0));
    trial.server.send(Ordered, b"unheard");
    trial.server.close();
    trial.run(ms(7100));
    assert_eq!(trial.server.ended, [Closed]);
}

pub fn a_silent_server_is_reported_once(rig: impl Rig) {
    let mut trial = Trial::dialling(rig, internet().loss(1.0));
    trial.run(ms(40_000));
    assert_eq!(trial.endings(), [&[][..], &[NoAnswer]]);
    assert_eq!(trial.client.connected, []);
}

pub fn only_a_lasting_outage_ends_a_connection(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    trial.run(ms(40_000));
    trial.rig.network().set_conditions(internet().loss(1.0));
    trial.server.send(Ordered, b"late");
    trial.run(ms(8000));
    trial.rig.network().set_conditions(internet());
    trial.settle();
    assert_eq!(trial.client.messages, [b"late"]);
    assert_eq!(trial.endings(), [[], []]);
    trial.rig.network().set_conditions(internet().loss(1.0));
    trial.run(ms(17_000));
    assert_eq!(trial.endings(), [[TimedOut], [TimedOut]]);
}

pub fn a_client_that_vanishes_times_out(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    trial.client = Side::new(trial.rig.listen());
    trial.run(ms(17_000));
    assert_eq!(trial.server.ended, [TimedOut]);
}

pub fn redialling_never_reuses_an_id<R: Rig>(rig: R) {
    let mut trial = Trial::connected(rig, internet().duplication(0.2));
    trial.server.send(Ordered, &message(0, 1 << 20));
    trial.redial(trial.invitation());
    trial.run_until(|it| !it.server.ended.is_empty());
    trial.client.close();
    trial.run(ms(5000));
    trial.redial(trial.invitation());
    let first_end = if R::KEEPS_ADDRESS { Replaced } else { TimedOut };
    assert_eq!(trial.endings(), [&[first_end, ClosedByPeer][..], &[Closed]]);
    for side in [&mut trial.server, &mut trial.client] {
        let [first, second, third] = side.connected[..] else { panic!("{:?}", side.connected) };
        assert!(first != second && second != third && first != third);
        assert_eq!(side.link.send(first, Ordered, b"stale"), Err(SendError::NotConnected));
        side.send(Ordered, b"again");
    }
    trial.settle();
    assert!(trial.server.messages == [b"again"] && trial.client.messages == [b"again"]);
}

pub fn a_client_can_dial_another_server(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    trial.others.push(Side::new(trial.rig.listen()));
    let heir = trial.others[0].link.invitation().unwrap();
    assert!(!trial.server.link.dial(heir));
    assert!(!trial.client.link.dial(Invitation::new(Address::Local, None)));
    trial.redial(Invitation::new(heir.address, None));
    assert_eq!(trial.client.link.invitation(), Some(heir));
    trial.client.send(Ordered, b"hail");
    trial.run(ms(17_000));
    assert_eq!(trial.others[0].messages, [b"hail"]);
    assert_eq!(trial.endings(), [&[TimedOut][..], &[]]);
}

pub fn a_server_with_another_key_is_refused(rig: impl Rig) {
    let mut trial = Trial::dialling(rig, internet());
    let (server, pinned) = (trial.invitation(), ServerKey::from_bytes([1; 32]).public());
    assert!(trial.client.link.dial(Invitation::new(server.address, Some(pinned))));
    trial.run(ms(20_000));
    assert_eq!(trial.client.ended, [KeyChanged { pinned, found: server.key.unwrap() }]);
    assert_eq!([trial.server.connected, trial.client.connected], [[], []]);
}

pub fn peers_are_told_apart_and_located_while_they_last(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    let (other, other_address) = trial.rig.connect(trial.invitation());
    trial.others.push(Side::new(other));
    trial.run_until(|it| !it.others[0].connected.is_empty());
    let [first, second] = trial.server.connected[..] else { panic!("two have connected") };
    let located = |it: &Trial<_>| [first, second].map(|peer| Link::address(&it.server.link, peer));
    assert_eq!(located(&trial), [Some(trial.client_address), Some(other_address)]);
    assert_eq!(trial.client.link.address(trial.client.peer()), Some(trial.invitation().address));
    assert_eq!(trial.client.link.invitation(), Some(trial.invitation()));

    trial.server.send(Ordered, b"second");
    trial.server.link.close(first);
    trial.run(ms(3000));
    assert!(trial.client.messages.is_empty() && trial.others[0].messages == [b"second"]);
    assert_eq!(located(&trial), [None, Some(other_address)]);
    assert_eq!(trial.server.link.stats(first), None);
    assert!((ms(100)..ms(130)).contains(&trial.server.stats().round_trip));
}

pub fn both_ends_know_a_connection_by_a_hash_that_no_other_has(rig: impl Rig) {
    let mut trial = Trial::connected(rig, internet());
    let hashes = |it: &Trial<_>| {
        [&it.server, &it.client].map(|side| Link::handshake_hash(&side.link, side.peer()))
    };
    let first = hashes(&trial);
    trial.redial(trial.invitation());
    let second = hashes(&trial);
    assert!(
        first[0].is_some() && first[0] == first[1] && second[0] == second[1] && first != second
    );
}

/// Calls a macro with the name of every check.
macro_rules! every_promise {
    ($with:ident) => {
        $with! {
            ordered_messages_arrive_once_and_in_order,
            unordered_messages_arrive_once,
            unreliable_messages_are_neither_resent_nor_doubled,
            big_messages_arrive_whole,
            what_exceeds_a_limit_is_refused,
            a_server_that_closes_delivers_first,
            a_client_that_closes_delivers_first,
            closing_does_not_wait_for_ever,
            a_silent_server_is_reported_once,
            only_a_lasting_outage_ends_a_connection,
            a_client_that_vanishes_times_out,
            redialling_never_reuses_an_id,
            a_client_can_dial_another_server,
            a_server_with_another_key_is_refused,
            peers_are_told_apart_and_located_while_they_last,
            both_ends_know_a_connection_by_a_hash_that_no_other_has,
        }
    };
}

pub(crate) use every_promise;
