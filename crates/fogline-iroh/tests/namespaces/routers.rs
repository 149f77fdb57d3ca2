//! Matches of Earth between homes. A client says `finished` only if its copy has the digest of the server's view.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use crate::from_script;
use crate::processes::{Process, RelayServer};
use crate::topology::{HOMES, Internet, RELAY_IP, public_ip};

const ORDINARY: &str = "masquerade";
const RANDOM: &str = "masquerade fully-random";
const DAYS: u32 = 250;
/// Long enough for holes to be punched, and for the standby to be named.
const SETTLING: Duration = Duration::from_secs(5);

struct Match {
    internet: Internet,
    relay: Option<RelayServer>,
    host: Option<Process>,
    /// The example, which checks its orders.
    ann: Process,
    bob: Process,
    standby: Process,
}

impl Match {
    fn start(translation: &str) -> Self {
        let internet = Internet::new(translation);
        // Anything that is sent to an address outside these two networks is counted.
        for home in HOMES {
            internet.sh(home, "nft 'add table inet watch; add chain inet watch out { type filter hook output priority 0; }
                add rule inet watch out ip daddr != { 198.51.100.0/24, 192.168.0.2, 192.168.1.2, 192.168.2.2, 192.168.3.2, 127.0.0.1 } counter'");
        }
        let relay = Some(RelayServer::start(|it| internet.command("relay", it), RELAY_IP));
        let mut host = Process::start(&mut internet.fogline(
            "host",
            &format!("serve --relay https://{RELAY_IP} --manual-start --seed 1 --days {DAYS}"),
        ));
        let invitation = host.event("listening")["invitation"].as_str().unwrap().to_owned();
        let admin =
            |order| assert!(internet.fogline("host", order).output().unwrap().status.success());

        let mut standby = Process::start(
            &mut internet.fogline("standby", &format!("join {invitation} --standby")),
        );
        standby.event("waiting");
        admin("admin admit standby");
        host.event("successor");
        let mut bob = Process::start(
            &mut internet.fogline("bob", &format!("join {invitation} --as ESP --bot")),
        );
        bob.event("joined");
        let example =
            Path::new(env!("CARGO_BIN_EXE_fogline-iroh")).with_file_name("examples/player");
        let arguments =
            [invitation, "FRA".into(), (DAYS - 20).to_string(), from_script("FOGLINE_RELAY_CERT")];
        let mut ann =
            Process::start(internet.command("ann", example.to_str().unwrap()).args(arguments));
        println!("connected in {:.2} s", ann.event("connected")["seconds"].as_f64().unwrap());
        sleep(Duration::from_secs(1));
        admin("admin start");
        sleep(SETTLING);
        Self { internet, relay, host: Some(host), ann, bob, standby }
    }

    /// Returns how often Ann had to dial again.
    fn finish(&mut self) -> u64 {
        let ann = self.ann.event("finished");
        assert!(ann["orders"].as_u64().unwrap() > 100, "{ann}");
        for client in [&mut self.bob, &mut self.standby] {
            assert_eq!(client.event("finished")["tick"], DAYS);
        }
        for home in HOMES {
            assert!(
                self.internet.sh(home, "nft list table inet watch").contains("packets 0 "),
                "{home} has called a stranger"
            );
        }
        ann["reconnections"].as_u64().unwrap()
    }

    fn bytes_at_relay(&self) -> u64 {
        self.internet.bytes("relay", "net")[0]
    }

    /// The bytes a second that Bob's computer receives and sends.
    fn bob_s_rates(internet: &Internet) -> [u64; 2] {
        let before = internet.bytes("bob", "eth");
        sleep(Duration::from_secs(15));
        let after = internet.bytes("bob", "eth");
        [0, 1].map(|it| (after[it] - before[it]) / 15)
    }
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn ordinary_routers_give_a_direct_path_which_outlives_the_relay() {
    let mut game = Match::start(ORDINARY);
    game.relay = None;
    println!("direct: a player gets and sends {:?} B/s", Match::bob_s_rates(&game.internet));
    assert_eq!(game.finish(), 0);
    assert!(!game.bob.has_said("reconnecting") && !game.standby.has_said("reconnecting"));

    game.internet.sh("ann", "bash -c 'echo >/dev/udp/203.0.113.1/9'");
    assert!(
        game.internet.sh("ann", "nft list table inet watch").contains("packets 1 "),
        "a planted call is counted"
    );
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn random_ports_leave_the_match_to_the_relay() {
    let mut game = Match::start(RANDOM);
    let before = game.bytes_at_relay();
    let rates = Match::bob_s_rates(&game.internet);
    println!("relayed: a player gets and sends {rates:?} B/s");
    assert!(
        game.bytes_at_relay() - before > 15 * rates[0],
        "the relay has carried less than one player got"
    );
    assert_eq!(game.finish(), 0);
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn a_dropped_mapping_costs_no_seat_and_no_command() {
    let mut game = Match::start(ORDINARY);
    for home in ["ann", "host"] {
        // The old port is never given out again.
        game.internet.translate(home, "masquerade to :20000-20999");
        sleep(Duration::from_secs(7));
    }
    let host = game.host.as_mut().unwrap();
    assert!(!host.has_said("left") && !game.standby.has_said("hosting"), "{:?}", host.seen);
    println!("after dropped mappings, dialled again {} times", game.finish());
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn the_standby_takes_over_from_a_killed_host() {
    let mut game = Match::start(ORDINARY);
    game.host = None;
    let moved_to = game.standby.event("hosting")["address"].clone();
    assert_eq!(game.bob.event("migrated")["address"], moved_to);
    assert_eq!(game.finish(), 1);
}

#[test]
#[ignore = "`.ci/routers` runs it"]
fn plain_udp_needs_a_forwarded_port_and_names_it_in_its_invitation() {
    let (internet, public) = (Internet::new(ORDINARY), public_ip("host"));
    internet.sh(
        "host-router",
        "nft add rule router forwarded iifname wan udp dport 9999 dnat to 192.168.0.2:7777",
    );
    let serve = format!(
        "serve --listen 0.0.0.0:7777 --public-address {public}:9999 --wait-for 1 --seed 1 --days {DAYS}"
    );
    let mut host = Process::start(&mut internet.fogline("host", &serve));
    let invitation = host.event("listening")["invitation"].as_str().unwrap().to_owned();
    let mut bob =
        Process::start(&mut internet.fogline("bob", &format!("join {invitation} --as ESP --bot")));
    host.event("started");
    sleep(SETTLING);
    println!("plain UDP: a player gets and sends {:?} B/s", Match::bob_s_rates(&internet));
    assert_eq!(bob.event("finished")["tick"], DAYS);
}
