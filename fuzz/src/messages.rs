//! Each side's messages, as they are once decrypted. An input's first byte picks the game and the sort of
//! match, and the rest is what the other side says.

use std::collections::VecDeque;
use std::time::Duration;

use fogline::Faction;
use fogline::net::*;
use fogline::testing::{Conditions, Network, Tap, corrupt_copy, fix_identity};

use crate::stored::{EVENTFUL, game};
use crate::{Outcome, joined, parts};

pub const POLL: Duration = Duration::from_millis(50);
const PEER: PeerId = PeerId(0);
const MOST_MESSAGES: usize = 120;
/// The bit of the first byte for a match of turns.
const TURNS: u8 = 8;

/// A link that delivers one of its messages in each update, and discards whatever is sent on it.
#[derive(Default)]
struct Script {
    events: VecDeque<LinkEvent>,
    has_delivered: bool,
}

impl Script {
    fn of(messages: &[&[u8]]) -> Self {
        let said =
            messages.iter().take(MOST_MESSAGES).map(|it| LinkEvent::Message(PEER, it.to_vec()));
        Self {
            events: [LinkEvent::Connected(PEER)].into_iter().chain(said).collect(),
            has_delivered: false,
        }
    }
}

impl Link for Script {
    fn send(&mut self, _: PeerId, _: Delivery, _: &[u8]) -> Result<(), SendError> {
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Option<LinkEvent> {
        self.events.pop_front_if(|_| !std::mem::replace(&mut self.has_delivered, true))
    }

    fn flush(&mut self, _: Duration) {
        self.has_delivered = false;
    }

    fn backlog(&self, _: PeerId) -> usize {
        0
    }

    fn stats(&self, _: PeerId) -> Option<LinkStats> {
        None
    }

    fn close(&mut self, _: PeerId) {
        self.events.clear();
    }
}

fn is_lockstep(choice: u8) -> bool {
    choice & 2 != 0
}

fn server(choice: u8, link: impl Link + 'static) -> Server {
    let mut options = ServerOptions::default();
    (options.lockstep, options.open_seats, options.quick_passwords) =
        (is_lockstep(choice), true, true);
    options.turns = Some(choice & TURNS != 0);
    Server::new(game(choice).build().unwrap(), link, options)
}

fn client(choice: u8, link: impl Link + 'static) -> Client {
    let mut client =
        Client::in_role(game(choice).ruleset().unwrap(), link, Role::Player(Faction::new(0)))
            .played_by_ai(1)
            .wanting_record();
    fix_identity(&mut client, 1);
    if is_lockstep(choice) { client.replicating(move || game(choice)) } else { client }
}

pub struct Conversation {
    pub client: Client,
    pub error: Option<ClientError>,
    /// The messages that the client sent, and those that it received.
    sides: [Vec<Vec<u8>>; 2],
}

/// A short match with a chat, a new name, a pause and a repair in it.
pub fn converse(choice: u8, cache: Option<&[u8]>) -> Conversation {
    let network = Network::new(1, Conditions::default());
    let listener = network.listen();
    let ((link, said), (listener, heard)) =
        (Tap::new(network.connect(&listener)), Tap::new(listener));
    let (mut server, mut client, mut error) =
        (server(choice, listener), client(choice, link), None);
    client = cache.into_iter().fold(client, Client::with_cache);
    for poll in 0..200 {
        match poll {
            12 => client.say("hello"),
            13 => client.rename("Ada"),
            14 | 16 => client.ask_for_pause(poll == 14),
            18 => _ = corrupt_copy(&mut client, 1),
            30 if choice & EVENTFUL == 0 => server.finish(),
            _ if client.status() == ClientStatus::Finished => break,
            _ => {}
        }
        client.end_turn();
        network.advance(POLL);
        server.update(network.now());
        if server.is_record_wanted() {
            server
                .share_record(include_bytes!("../../tests/saves/samples/format-2/match.record"))
                .unwrap();
        }
        error = client.update(network.now()).err();
    }
    let sides = [said, heard].map(|it| it.take().into_iter().map(|(_, message)| message).collect());
    Conversation { client, error, sides }
}

pub fn conversations(to_server: bool) -> Vec<Vec<u8>> {
    let seed = |choice| {
        [vec![choice], joined(&converse(choice, None).sides[usize::from(!to_server)])].concat()
    };
    [0, 1, 2, 3, EVENTFUL, EVENTFUL | 2, EVENTFUL | TURNS, TURNS | 3].map(seed).into()
}

fn times(messages: &[&[u8]]) -> impl Iterator<Item = Duration> + use<> {
    (1..messages.len().min(MOST_MESSAGES) as u32 + 6).map(|poll| POLL * poll)
}

pub fn to_server(input: &[u8]) -> Outcome {
    let (&choice, messages) =
        input.split_first().map(|(it, rest)| (it, parts(rest))).ok_or("it is empty")?;
    let (mut server, mut has_joined) = (server(choice, Script::of(&messages)), false);
    for now in times(&messages) {
        server.update(now);
        has_joined |= server.lobby().members().count() > 0;
    }
    assert_eq!(server.sim().check_caches(), Ok(()));
    has_joined.then_some(()).ok_or("it never joined".into())
}

pub fn to_client(input: &[u8]) -> Outcome {
    let (&choice, messages) =
        input.split_first().map(|(it, rest)| (it, parts(rest))).ok_or("it is empty")?;
    let (mut client, mut has_joined) = (client(choice, Script::of(&messages)), false);
    for now in times(&messages) {
        has_joined |= client.update(now).is_ok() && client.status() == ClientStatus::Playing;
    }
    if let Some(view) = client.view() {
        drop((view.to_json(), view.decisions(), view.open_events(), client.cache()));
    }
    has_joined.then_some(()).ok_or("it never joined".into())
}
