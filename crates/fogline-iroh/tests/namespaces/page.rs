//! Two pages behind routers: one shows an invitation, and the other is given it.

use serde_json::{Value, json};

use crate::processes::{Process, RelayServer};
use crate::topology::{Internet, RELAY_IP};

/// Asks a home's page server what its page would.
fn ask(internet: &Internet, (home, process): &mut (&str, Process), request: Value) -> Value {
    let url = process.event("map")["url"].clone();
    let (address, token) = url.as_str().unwrap().split_once("/#").unwrap();
    let mut curl = internet.command(home, "curl");
    curl.args([
        "--silent",
        "--oauth2-bearer",
        token,
        "--data",
        &request.to_string(),
        &format!("{address}/api"),
    ]);
    serde_json::from_slice(&curl.output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn an_invitation_from_one_page_is_pasted_into_another() {
    let internet = Internet::new("masquerade");
    let _relay = RelayServer::start(|it| internet.command("relay", it), RELAY_IP);
    let [mut host, mut ann] =
        [("host", format!("--relay https://{RELAY_IP}")), ("ann", String::new())].map(
            |(home, flags)| {
                (
                    home,
                    Process::start(&mut internet.fogline(home, &format!("play --no-open {flags}"))),
                )
            },
        );
    let mut look_until = |is_wanted: fn(&Value) -> bool| {
        let look = |_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            ask(&internet, &mut host, json!({ "look": {} }))
        };
        (0..600).map(look).find(is_wanted).expect("it never came")
    };
    let invitation = look_until(|it| it["invitation"].is_string())["invitation"].clone();
    ask(
        &internet,
        &mut ann,
        json!({ "wish": { "join": { "address": invitation, "name": "Ann", "password": "" } } }),
    );
    look_until(|it| it["members"][1]["name"] == "Ann");
}
