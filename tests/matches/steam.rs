//! A whole match over Steam's link.

use fogline::net::steam::SteamLink;
use fogline::net::*;
use fogline::testing::FakeSteam;

use super::harness::*;
use super::ledger_game::*;

#[test]
fn a_lockstep_match_over_steam_outlives_its_host() {
    let mut harness = Harness::new(|_| ());
    let (steam, key) = (FakeSteam::new(&harness.network), || ServerKey::generate().unwrap());
    let link = SteamLink::listen(&steam.sign_in("host"), &key()).unwrap();
    let server = Server::new(
        game().build().unwrap(),
        link,
        options(|it| (it.lockstep, it.wait_for) = (true, 2)),
    );
    let invitation = harness.server.insert(server).invitation().unwrap();
    for name in ["red", "blue"] {
        let account = steam.sign_in(name);
        let link = SteamLink::connect(&account, invitation).unwrap();
        let mut client = Client::new(game().ruleset().unwrap(), link, name).replicating(game);
        client.offer_to_host(SteamLink::listen(&account, &key()).unwrap());
        harness.add(client, harness.address);
    }
    harness.settle();
    harness.play(2.0);
    harness.server = None;
    harness.play(10.0);
    assert!(harness.guests.iter().all(Guest::is_playing));
    harness.settle();
    let host = harness.guests.iter().find_map(|it| it.server()).unwrap();
    harness.guests.iter().for_each(|guest| guest.assert_exactly_once(host.sim()));
}
