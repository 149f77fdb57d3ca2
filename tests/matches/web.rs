//! Players on WebSockets, in one match with players on UDP.

use std::net::SocketAddr;

use fogline::net::*;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

/// A match that has a WebSocket link too, with a key of its own.
fn mixed(change: impl FnOnce(&mut ServerOptions)) -> (Harness, SocketAddr) {
    let mut harness = Harness::new(change);
    let web = harness.network.listen_web();
    let address = web.server_address();
    harness.server().add_link(web);
    (harness, address)
}

fn browse(harness: &mut Harness, server: SocketAddr, faction: Faction, installation: u8) -> usize {
    let (link, address) = harness.network.connect_web(server);
    let client = Client::in_role(game().ruleset().unwrap(), link, Role::Player(faction));
    harness.add(client.with_key(key(installation)), address)
}

#[test]
fn each_player_has_its_own_view_and_every_command_runs_once_through_an_outage() {
    let (mut harness, web) = mixed(|it| it.wait_for = 2);
    harness.network.set_conditions(internet().loss(0.05));
    harness.dial(Role::Player(RED), |it| it);
    let blue = browse(&mut harness, web, BLUE, 2);
    harness.run_until(|it| it.guests.iter().all(Guest::is_playing));
    harness.play(5.0);
    harness.network.partition([harness.guests[blue].address.ip()]);
    harness.play(8.0);
    harness.network.partition([]);
    harness.play(8.0);
    assert_eq!(harness.guests[blue].count(|it| *it == ClientEvent::Reconnecting), 1);
    let addresses = Vec::from_iter(harness.server().invitations().map(|it| it.address));
    assert!(matches!(addresses[..], [Address::Udp(_), Address::Web(_)]), "{addresses:?}");

    harness.settle();
    harness.finish();
    for (guest, faction) in harness.guests.iter().zip([RED, BLUE]) {
        guest.assert_exactly_once(harness.sim());
        assert_eq!(guest.view().unwrap().hash(), harness.sim().view(faction).hash());
    }
}

#[test]
fn a_seat_follows_its_key_through_a_reload_and_from_link_to_link() {
    let (mut harness, web) = mixed(|it| it.wait_for = 1);
    browse(&mut harness, web, BLUE, 2);
    harness.run(3.0);
    harness.guests.clear();
    let (stranger, owner) =
        (browse(&mut harness, web, BLUE, 3), browse(&mut harness, web, BLUE, 2));
    harness.run(3.0);
    assert!(harness.guests[owner].is_playing());
    assert!(matches!(harness.guests[stranger].error, Some(ClientError::Refused(_))));
    assert!(harness.guests[stranger].view().is_none());
    harness.guests.clear();
    harness.claim(BLUE, 2).unwrap();
}

#[test]
fn a_browser_that_cannot_reach_the_successor_still_finds_its_host_again() {
    let (mut harness, web) = mixed(|it| it.wait_for = 1);
    harness.replica(Role::Standby);
    let blue = browse(&mut harness, web, BLUE, 2);
    harness.run(3.0);
    harness.network.partition([harness.guests[blue].address.ip()]);
    harness.run(6.0);
    harness.network.partition([]);
    harness.run(6.0);
    assert_eq!(harness.guests[blue].error, None);
    assert!(harness.guests[blue].is_playing());
}

#[test]
fn an_offline_server_has_a_local_player_and_no_invitation() {
    let mut server = Server::offline(
        game().build().unwrap(),
        options(|it| (it.wait_for, it.days) = (1, Some(5))),
    );
    let mut client =
        Client::in_role(game().ruleset().unwrap(), server.local_link(), Role::Player(RED));
    for poll in 0..1_000 {
        server.update(POLL * poll);
        client.update(POLL * poll).unwrap();
    }
    assert_eq!((client.status(), server.invitation()), (ClientStatus::Finished, None));
}
