//! Each side's messages, as they are once decrypted. An input's first byte picks the game and the sort of
//! match, and the rest is what the other side says.

use std::time::Duration;

use fogline::net::*;
use fogline::present::Presenter;
use fogline::testing::{Conditions, Network, Tap, corrupt_copy, fix_identity};
use fogline::{Faction, SimBuilder};

use crate::carts::{self, Make, OWN, Reins, Stow};
use crate::playback::{CLIENT, MOST_MESSAGES, Playback};
use crate::stored::{self, EVENTFUL};
use crate::{Outcome, joined, parts, scripts};

pub const POLL: Duration = Duration::from_millis(50);
/// After this poll the server asks nothing new, so a client's silences are not kept.
const LAST_TIMED_POLL: usize = 42;

// The bits of the first byte, beside those of `stored::game`.
const SCRIPTED: u8 = 1;
const LOCKSTEP: u8 = 2;
const TURNS: u8 = 8;
/// The game of carts, which is steered and predicted.
const CARTS: u8 = 32;
/// Scripts are reloaded, the player asks for other roles and says too much, and the host quits or is replaced.
const RESTLESS: u8 = 64;
/// The match starts in a lobby.
const LOBBY: u8 = 128;

fn game(choice: u8) -> SimBuilder {
    if choice & CARTS != 0 { carts::game() } else { stored::game(choice) }
}

fn server(choice: u8, link: impl Link + 'static) -> Server {
    let mut options = ServerOptions::default();
    (options.lockstep, options.open_seats, options.quick_passwords) =
        (choice & LOCKSTEP != 0, true, true);
    options.turns = Some(choice & TURNS != 0);
    if choice & LOBBY != 0 {
        options.wait_for = 1;
    }
    Server::new(game(choice).build().unwrap(), link, options)
}

/// A client that acts only on what it is told, so that it does the same when the messages are played back.
struct Player {
    choice: u8,
    client: Client,
    presenter: Presenter,
}

impl Player {
    fn new(choice: u8, link: impl Link + 'static, listener: impl Link + 'static) -> Self {
        let (ruleset, role) = (game(choice).ruleset().unwrap(), Role::Player(Faction::new(0)));
        let mut client = Client::in_role(ruleset, link, role)
            .played_by_ai(1)
            .wanting_record()
            .waiting_for_consent();
        fix_identity(&mut client, 1);
        if choice & LOCKSTEP != 0 {
            client = client.replicating(move || game(choice));
            client.offer_to_host(listener);
        }
        Self { choice, client, presenter: Presenter::default() }
    }

    fn update(&mut self, now: Duration) -> Result<(), ClientError> {
        let Self { choice, client, presenter } = self;
        let events = if *choice & CARTS != 0 {
            let strength = (now.as_millis() / 200 % 5) as i8;
            _ = presenter.steer(client, OWN.into(), Reins(strength));
            presenter.poll(client, now)?.events().to_vec()
        } else {
            client.update(now)?;
            client.events().to_vec()
        };
        for event in events {
            match event {
                ClientEvent::Synchronised if *choice & CARTS != 0 => {
                    _ = client.submit(Make);
                    [1, 200].into_iter().for_each(|it| _ = client.submit(Stow(OWN.into(), it)));
                }
                ClientEvent::Chat(Chat { from: None, .. }) => {
                    _ = client.ask_for_role(Role::Overseer, "")
                }
                ClientEvent::Waiting(_) => client.withdraw_request(),
                ClientEvent::RoleRefused(_) => {
                    client.ask_for_role(Role::Player(Faction::new(1)), "");
                }
                _ => {}
            }
        }
        Ok(())
    }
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
    let link = network.connect_from((CLIENT, 1).into(), listener.local_address());
    let ((link, said), (listener, heard)) = (Tap::new(link), Tap::new(listener));
    let (mut server, mut player, mut error) = (
        server(choice, listener),
        Player::new(choice, link, network.listen_on((CLIENT, 2).into())),
        None,
    );
    player.client = cache.into_iter().fold(player.client, Client::with_cache);
    let mut sent = Vec::new();
    for poll in 0..200 {
        let client = &mut player.client;
        match (poll, choice & RESTLESS != 0) {
            (6, _) if choice & LOBBY != 0 => client.set_ready(true),
            (12, _) => client.say("hello"),
            (13, _) => client.rename("Ada"),
            (14 | 16, _) => client.ask_for_pause(poll == 14),
            (18, _) => _ = corrupt_copy(client, 1),
            (22, true) if choice & SCRIPTED != 0 => scripts::reload(server.sim_mut()),
            (26, true) => server.say("ask for another role"),
            (38, true) => (0..12).for_each(|_| client.say("hello")),
            (42, true) if choice & LOCKSTEP != 0 => network.partition([CLIENT]),
            (42, true) => server.close(network.now()).unwrap(),
            (43.., true) if client.take_over() => network.partition([]),
            (30, false) if choice & EVENTFUL == 0 => server.finish(),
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
        error = player.update(network.now()).err();
        // An answer that is played back before its question would end the conversation.
        for (_, message) in said.take() {
            sent.resize(sent.len().max(poll.min(LAST_TIMED_POLL)), Vec::new());
            sent.push(message);
        }
    }
    let sides = [sent, heard.take().into_iter().map(|(_, message)| message).collect()];
    Conversation { client: player.client, error, sides }
}

pub fn conversations(to_server: bool) -> Vec<Vec<u8>> {
    let seed = |choice| {
        [vec![choice], joined(&converse(choice, None).sides[usize::from(!to_server)])].concat()
    };
    let sorts = [
        0,
        SCRIPTED,
        EVENTFUL,
        EVENTFUL | TURNS,
        SCRIPTED | TURNS,
        CARTS,
        RESTLESS | SCRIPTED,
        LOBBY,
    ];
    let mut all = Vec::from_iter(sorts.into_iter().flat_map(|it| [it, it | LOCKSTEP]).map(seed));
    all.extend((!to_server).then(|| joined([seed(0), answer_to_another_game()])));
    all
}

fn answer_to_another_game() -> Vec<u8> {
    let hello = converse(CARTS, None).sides[0].iter().find(|it| !it.is_empty()).unwrap().clone();
    let (link, heard) = Tap::new(Playback::of(&[&hello]));
    let mut server = server(0, link);
    times(&[]).for_each(|now| _ = server.update(now));
    heard.take().remove(0).1
}

fn times(messages: &[&[u8]]) -> impl Iterator<Item = Duration> + use<> {
    (1..messages.len().min(MOST_MESSAGES) as u32 + 6).map(|poll| POLL * poll)
}

pub fn to_server(input: &[u8]) -> Outcome {
    let (&choice, messages) =
        input.split_first().map(|(it, rest)| (it, parts(rest))).ok_or("it is empty")?;
    let (mut server, mut has_joined) = (server(choice, Playback::of(&messages)), false);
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
    let mut player = Player::new(choice, Playback::of(&messages), Playback::default());
    let mut has_joined = false;
    for now in times(&messages) {
        has_joined |= player.update(now).is_ok() && player.client.status() == ClientStatus::Playing;
    }
    let client = player.client;
    if let Some(view) = client.view() {
        drop((view.to_json(), view.decisions(), view.open_events(), client.cache()));
    }
    has_joined.then_some(()).ok_or("it never joined".into())
}
