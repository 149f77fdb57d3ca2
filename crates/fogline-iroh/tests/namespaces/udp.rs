//! Plain UDP on a machine with several addresses.

use crate::processes::Process;
use crate::topology::{Internet, RELAY_IP};

/// Serves on `machine`, and returns the invitation's address once each client has played to the end.
fn play(
    internet: &Internet,
    (machine, listen): (&str, &str),
    clients: &[(&str, &str, &str)],
) -> String {
    let serve = format!("serve --listen {listen} --wait-for {} --days 3", clients.len());
    let mut host = Process::start(&mut internet.fogline(machine, &serve));
    let invitation = host.event("listening")["invitation"].as_str().unwrap().to_owned();
    let join = |&(home, address, tag)| {
        Process::start(&mut internet.fogline(home, &format!("join {address}:7777 --as {tag}")))
    };
    Vec::from_iter(clients.iter().map(join)).iter_mut().for_each(|it| _ = it.event("finished"));
    invitation[65..].into()
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn a_wildcard_answers_from_the_address_that_was_dialled_in_either_family() {
    let internet = Internet::new("masquerade");
    internet.sh("relay", "ip address add 198.51.100.2/24 dev net; ip address add 2001:db8::1/64 dev lo; echo 1 >/proc/sys/net/ipv6/bindv6only");
    let clients = [
        ("ann", RELAY_IP, "FRA"),
        ("bob", "198.51.100.2", "ESP"),
        ("relay", "[2001:db8::1]", "ITA"),
    ];
    // This machine has no default route.
    assert_eq!(
        play(&internet, ("relay", "0.0.0.0:7777"), &clients[..2]),
        format!("{RELAY_IP}:7777")
    );
    assert_eq!(play(&internet, ("relay", "[::]:7777"), &clients), format!("{RELAY_IP}:7777"));
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn an_invitation_names_the_address_of_the_default_route() {
    let internet = Internet::new("masquerade");
    internet.sh("host", "ip address add 10.0.0.1/8 dev lo");
    assert_eq!(
        play(&internet, ("host", "0.0.0.0:7777"), &[("host-router", "192.168.0.2", "FRA")]),
        "192.168.0.2:7777"
    );
}
