//! A whole match over Steam's link.

use fogline::net::steam::SteamLink;
use fogline::net::*;
use fogline::testing::FakeSteam;

use crate::table::*;
use crate::tally::*;

#[test]
fn a_lockstep_match_over_steam_outlives_its_host() {
    let mut table = Table::new(|_| ());
    let (steam, key) = (FakeSteam::new(&table.network), || ServerKey::generate().unwrap());
    let link = SteamLink::listen(&steam.sign_in("host"), &key()).unwrap();
    let server = Server::new(
        game().build().unwrap(),
        link,
        options(|it| (it.lockstep, it.wait_for) = (true, 2)),
    );
    let invitation = table.server.insert(server).invitation().unwrap();
    for name in ["red", "blue"] {
        let account = steam.sign_in(name);
        let link = SteamLink::connect(&account, invitation).unwrap();
        let mut client = Client::new(game().ruleset().unwrap(), link, name).replicating(game);
        client.offer_to_host(SteamLink::listen(&account, &key()).unwrap());
        table.add(client, table.address);
    }
    table.settle();
    table.play(2.0);
    table.server = None;
    table.play(10.0);
    assert!(table.guests.iter().all(Guest::is_playing));
    table.settle();
    let host = table.guests.iter().find_map(|it| it.server()).unwrap();
    table.guests.iter().for_each(|guest| guest.assert_exactly_once(host.sim()));
}
