//! Starting in a browser: the link that was opened, and what the browser keeps across a reload.

use bevy::prelude::*;
use bevy_fogline::{ClientMessage, Session};
use fogline::net::{Client, ClientEvent, PlayerKey, Role, Server, ServerOptions};
use fogline::web::WebSocketLink;
use fogline::{Game, GameError, GameSource};
use frontier::Frontier;
use web_sys::{Storage, window};

const KEY_ITEM: &str = "frontier.key";
const SEAT_ITEM: &str = "frontier.seat";

pub fn add(app: &mut App) {
    app.add_systems(Startup, || report("")).add_systems(Update, (keep_seat, copy_title));
}

/// Puts a message in place of the page's "Loading".
pub fn report(text: &str) {
    if let Some(status) = window().and_then(|it| it.document()?.get_element_by_id("status")) {
        status.set_text_content(Some(text));
    }
}

pub fn start() -> Result<Session, GameError> {
    let (game, location) =
        (Frontier::load(&GameSource::default())?, window().ok_or("there is no window")?.location());
    let [page, fragment] = [location.href(), location.hash()].map(Result::unwrap_or_default);
    let pinned = match fragment.trim_start_matches('#') {
        "alone" => {
            let mut options = ServerOptions::default();
            options.wait_for = usize::MAX;
            return Ok(Session::host(
                Server::offline(game.builder().build_for_lobby()?, options),
                &game.seats()[0],
            ));
        }
        "" => None,
        key => Some(
            key.parse().map_err(|error| format!("The link is damaged after its #: {error}."))?,
        ),
    };
    let client = Client::in_role(
        game.builder().ruleset()?,
        WebSocketLink::connect(&page, pinned)?,
        Role::Visitor,
    );
    let key = player_key().ok_or(
        "The browser does not let this page store anything, so it could not keep your seat.",
    )?;
    Ok(Session::join(client.with_key(key).waiting_for_consent()))
}

fn player_key() -> Option<PlayerKey> {
    let storage = window()?.local_storage().ok()??;
    let stored =
        storage.get_item(KEY_ITEM).ok()?.and_then(|it| hex::decode(it).ok()?.try_into().ok());
    let key = stored.map_or_else(PlayerKey::generate, PlayerKey::from_bytes);
    storage.set_item(KEY_ITEM, &hex::encode(key.to_bytes())).ok().map(|()| key)
}

fn tab_storage() -> Option<Storage> {
    window()?.session_storage().ok()?
}

/// Notes this tab's seat, and asks for it again after a reload. The player's key is what earns it.
fn keep_seat(mut messages: MessageReader<ClientMessage>, mut session: ResMut<Session>) {
    let arrivals = messages.read().filter(|it| it.0 == ClientEvent::Synchronised).count();
    let (client, Some(storage)) =
        (session.client_mut(), (arrivals > 0).then(tab_storage).flatten())
    else {
        return;
    };
    if let Some(seat) = client.role().seat() {
        _ = storage.set_item(SEAT_ITEM, client.ruleset().faction_name(seat));
    } else if let Some(seat) =
        storage.get_item(SEAT_ITEM).ok().flatten().and_then(|it| client.ruleset().faction(&it))
    {
        client.ask_for_role(Role::Player(seat), "");
    }
}

fn copy_title(own: Single<&Window, Changed<Window>>) {
    window().and_then(|it| it.document()).inspect(|it| it.set_title(&own.title));
}
