//! The real Steam, through the steamworks crate. It is compiled, and has never been run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use steamworks::networking_sockets::{ListenSocket, NetConnection};
use steamworks::networking_types::{
    ListenSocketEvent, NetworkingConfigEntry, NetworkingConfigValue, NetworkingConnectionState,
    NetworkingIdentity, SendFlags,
};
use steamworks::{
    AuthSessionValidateError, AuthTicket, CallbackHandle, Client, FriendFlags,
    GameLobbyJoinRequested, LobbyType, SteamId, ValidateAuthTicketResponse,
};

use super::platform::{
    Listener, Lobbies, OnEntry, Session, Socket, Sockets, Ticket, Tickets, Verdict,
};
use super::{FriendLobby, LobbyAccess, LobbyId, Steam};

/// The virtual port on which a server listens. Port zero is left for the game's own sockets.
const VIRTUAL_PORT: i32 = 70;
/// Longer than the link's timeout, so that the link decides when to give up.
const TIMEOUT_MILLISECONDS: i32 = 20_000;
/// The send rate that Steam is told to allow. Its default is 256 KiB a second, but the link paces itself.
const BYTES_PER_SECOND: i32 = 2 << 20;

impl Steam {
    /// Wraps the real Steam client. Make only one, and go on calling `client.run_callbacks()` every frame.
    ///
    /// steamworks keeps one callback of each type, so do not register your own for
    /// `ValidateAuthTicketResponse` or `GameLobbyJoinRequested`. `process_callbacks` shows you both.
    pub fn new(client: &Client) -> Self {
        client.networking_utils().init_relay_network_access();
        let results = Arc::<Mutex<CallbackResults>>::default();
        let (verdicts, requests) = (results.clone(), results.clone());
        let _callbacks = [
            client.register_callback(move |it: ValidateAuthTicketResponse| {
                if let Some(latest) = lock(&verdicts).verdicts.get_mut(&it.steam_id.raw()) {
                    *latest = Some(verdict(&it));
                }
            }),
            client.register_callback(move |it: GameLobbyJoinRequested| {
                lock(&requests).join_request = Some(LobbyId(it.lobby_steam_id.raw()));
            }),
        ];
        Self::on(
            client.user().steam_id().raw(),
            Valve { _callbacks, client: client.clone(), results },
        )
    }
}

struct Valve {
    _callbacks: [CallbackHandle; 2],
    client: Client,
    results: Arc<Mutex<CallbackResults>>,
}

/// What Steam's callbacks have reported.
#[derive(Default)]
struct CallbackResults {
    /// The latest verdict, by account. There is an entry for each open session, and no other.
    verdicts: BTreeMap<u64, Option<Verdict>>,
    join_request: Option<LobbyId>,
}

fn lock(results: &Mutex<CallbackResults>) -> MutexGuard<'_, CallbackResults> {
    results.lock().unwrap_or_else(PoisonError::into_inner)
}

fn verdict(answer: &ValidateAuthTicketResponse) -> Verdict {
    use AuthSessionValidateError::{AuthTicketCancelled, UserNotConnectedToSteam};
    match answer.response {
        Ok(()) => Verdict::Valid,
        Err(AuthTicketCancelled | UserNotConnectedToSteam) => Verdict::Lapsed,
        Err(_) => Verdict::Invalid,
    }
}

fn socket_options() -> [NetworkingConfigEntry; 4] {
    [
        (NetworkingConfigValue::TimeoutInitial, TIMEOUT_MILLISECONDS),
        (NetworkingConfigValue::TimeoutConnected, TIMEOUT_MILLISECONDS),
        (NetworkingConfigValue::SendRateMin, BYTES_PER_SECOND),
        (NetworkingConfigValue::SendRateMax, BYTES_PER_SECOND),
    ]
    .map(|(option, value)| NetworkingConfigEntry::new_int32(option, value))
}

impl Sockets for Valve {
    fn listen(&self) -> Option<Box<dyn Listener>> {
        let sockets = self.client.networking_sockets();
        let socket = sockets.create_listen_socket_p2p(VIRTUAL_PORT, socket_options()).ok()?;
        Some(Box::new(ValveListener { socket, connecting: Vec::new(), abandoned: 0 }))
    }

    fn connect(&self, host: u64) -> Option<Box<dyn Socket>> {
        let host = NetworkingIdentity::new_steam_id(SteamId::from_raw(host));
        let sockets = self.client.networking_sockets();
        Some(Box::new(sockets.connect_p2p(host, VIRTUAL_PORT, socket_options()).ok()?))
    }
}

struct ValveListener {
    socket: ListenSocket,
    /// The account of each connection that is accepted but not yet established.
    connecting: Vec<SteamId>,
    abandoned: usize,
}

impl ValveListener {
    /// Returns whether the account had a connection that was not yet established.
    fn stop_waiting_for(&mut self, account: Option<SteamId>) -> bool {
        let place = self.connecting.iter().position(|&it| Some(it) == account);
        place.map(|it| self.connecting.swap_remove(it)).is_some()
    }
}

impl Listener for ValveListener {
    fn accept(&mut self) -> Option<(u64, Box<dyn Socket>)> {
        loop {
            match self.socket.try_receive_event()? {
                ListenSocketEvent::Connecting(request) => {
                    // Dropping a request rejects it.
                    let Some(account) = request.remote().steam_id() else { continue };
                    match request.accept() {
                        Ok(()) => self.connecting.push(account),
                        Err(error) => tracing::debug!(%error, "Steam connection not accepted"),
                    }
                }
                ListenSocketEvent::Connected(event) => {
                    self.stop_waiting_for(event.remote().steam_id());
                    if let Some(account) = event.remote().steam_id() {
                        return Some((account.raw(), Box::new(event.take_connection())));
                    }
                }
                // An established connection detects its own end, through `is_broken`.
                ListenSocketEvent::Disconnected(event) => {
                    self.abandoned += usize::from(self.stop_waiting_for(event.remote().steam_id()));
                }
            }
        }
    }

    fn abandoned(&self) -> usize {
        self.abandoned
    }

    fn is_connecting(&self) -> bool {
        !self.connecting.is_empty()
    }
}

impl Socket for NetConnection {
    fn send(&mut self, message: &[u8]) {
        if let Err(error) = self.send_message(message, SendFlags::UNRELIABLE_NO_DELAY) {
            tracing::trace!(%error, "Steam message not sent");
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let mut message = self.receive_messages(1).ok()?.pop()?;
        // An empty message may have a null buffer. `copy_data_into_buffer` checks for that, and `data`
        // does not.
        if message.copy_data_into_buffer(&[]).is_err() {
            return Some(0);
        }
        let length = message.data().len().min(buffer.len());
        buffer[..length].copy_from_slice(&message.data()[..length]);
        Some(length)
    }

    fn is_broken(&mut self) -> bool {
        use NetworkingConnectionState::{Connected, Connecting, FindingRoute};
        let state = self.info().ok().and_then(|info| info.state().ok());
        !matches!(state, Some(Connecting | FindingRoute | Connected))
    }
}

impl Tickets for Valve {
    fn issue_ticket(&self, host: u64) -> Box<dyn Ticket> {
        let (handle, bytes) =
            self.client.user().authentication_session_ticket_with_steam_id(SteamId::from_raw(host));
        Box::new(IssuedTicket { client: self.client.clone(), handle, bytes })
    }

    fn begin_session(&self, account: u64, ticket: &[u8]) -> Option<Box<dyn Session>> {
        // The lock is held throughout. Otherwise a callback on another thread could give a verdict before
        // the account has an entry.
        let mut results = lock(&self.results);
        (self.client.user().begin_authentication_session(SteamId::from_raw(account), ticket))
            .inspect_err(|error| tracing::debug!(account, %error, "Steam ticket refused"))
            .ok()?;
        results.verdicts.insert(account, None);
        let (client, results) = (self.client.clone(), self.results.clone());
        Some(Box::new(OpenSession { client, results, account }))
    }
}

struct IssuedTicket {
    client: Client,
    handle: AuthTicket,
    bytes: Vec<u8>,
}

impl Ticket for IssuedTicket {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for IssuedTicket {
    fn drop(&mut self) {
        self.client.user().cancel_authentication_ticket(self.handle);
    }
}

struct OpenSession {
    client: Client,
    results: Arc<Mutex<CallbackResults>>,
    account: u64,
}

impl Session for OpenSession {
    fn verdict(&self) -> Option<Verdict> {
        *lock(&self.results).verdicts.get(&self.account)?
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        lock(&self.results).verdicts.remove(&self.account);
        self.client.user().end_authentication_session(SteamId::from_raw(self.account));
    }
}

fn to_steamworks(lobby: LobbyId) -> steamworks::LobbyId {
    steamworks::LobbyId::from_raw(lobby.0)
}

impl Lobbies for Valve {
    fn create_lobby(&self, access: LobbyAccess, max_members: u32, then: OnEntry) {
        let kind = match access {
            LobbyAccess::Invited => LobbyType::Private,
            LobbyAccess::Friends => LobbyType::FriendsOnly,
            LobbyAccess::Public => LobbyType::Public,
        };
        self.client.matchmaking().create_lobby(kind, max_members, |created| {
            then(created.ok().map(|id| LobbyId(id.raw())));
        });
    }

    fn join_lobby(&self, lobby: LobbyId, then: OnEntry) {
        let matchmaking = self.client.matchmaking();
        matchmaking
            .join_lobby(to_steamworks(lobby), move |joined| then(joined.ok().map(|_| lobby)));
    }

    fn leave_lobby(&self, lobby: LobbyId) {
        self.client.matchmaking().leave_lobby(to_steamworks(lobby));
    }

    fn lobby_owner(&self, lobby: LobbyId) -> Option<u64> {
        Some(self.client.matchmaking().lobby_owner(to_steamworks(lobby)).raw())
            .filter(|&id| id != 0)
    }

    fn lobby_members(&self, lobby: LobbyId) -> Vec<u64> {
        self.client
            .matchmaking()
            .lobby_members(to_steamworks(lobby))
            .iter()
            .map(SteamId::raw)
            .collect()
    }

    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String> {
        self.client.matchmaking().lobby_data(to_steamworks(lobby), key)
    }

    fn set_lobby_data(&self, lobby: LobbyId, key: &str, value: &str) -> bool {
        self.client.matchmaking().set_lobby_data(to_steamworks(lobby), key, value)
    }

    fn open_invite_dialog(&self, lobby: LobbyId) {
        self.client.friends().activate_invite_dialog(to_steamworks(lobby));
    }

    fn friend_lobbies(&self) -> Vec<FriendLobby> {
        let app = self.client.utils().app_id();
        let friends = self.client.friends().get_friends(FriendFlags::IMMEDIATE);
        let in_lobby = friends.iter().filter_map(|friend| {
            let playing = friend.game_played().filter(|it| it.game.app_id() == app)?;
            let (account, lobby) = (friend.id().raw(), LobbyId(playing.lobby.raw()));
            (lobby.0 != 0).then(|| FriendLobby { account, name: friend.name(), lobby })
        });
        in_lobby.collect()
    }

    fn take_join_request(&self) -> Option<LobbyId> {
        lock(&self.results).join_request.take()
    }
}
