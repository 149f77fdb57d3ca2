//! A small internet of network namespaces: a relay's machine, and homes that each have a router and a computer.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use crate::from_script;

pub const RELAY_IP: &str = "198.51.100.1";
pub const HOMES: [&str; 4] = ["host", "ann", "bob", "standby"];

pub struct Internet {
    prefix: String,
    homes: TempDir,
}

/// The address of a home's router, as the others see it.
pub fn public_ip(home: &str) -> String {
    format!("198.51.100.{}", 11 + HOMES.iter().position(|it| *it == home).unwrap())
}

impl Internet {
    /// `translation` is the statement by which each router rewrites what leaves its home.
    pub fn new(translation: &str) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        from_script("IROH_RELAY");
        let this = Self {
            prefix: format!("net{}", MADE.fetch_add(1, Ordering::Relaxed)),
            homes: tempfile::tempdir().unwrap(),
        };
        this.add("relay");
        this.sh("relay", &format!("ip link add name net type bridge; ip address add {RELAY_IP}/24 dev net; ip link set net up"));
        for (number, home) in HOMES.into_iter().enumerate() {
            let (router, prefix, ip) = (format!("{home}-router"), &this.prefix, public_ip(home));
            [home, &router].into_iter().for_each(|it| this.add(it));
            this.sh(
                &router,
                &format!(
                    "ip link add name wan type veth peer name to-{home} netns {prefix}-relay
                 ip link add name lan type veth peer name eth netns {prefix}-{home}
                 ip address add {ip}/24 dev wan; ip address add 192.168.{number}.1/24 dev lan
                 ip link set wan up; ip link set lan up
                 echo 1 >/proc/sys/net/ipv4/ip_forward
                 nft -f - <<END
                 table ip router {{
                     chain leaving {{ type nat hook postrouting priority srcnat; }}
                     chain forwarded {{ type nat hook prerouting priority dstnat; }}
                     chain own {{ type filter hook input priority filter; iifname wan drop; }}
                     chain through {{
                         type filter hook forward priority filter
                         iifname wan ct state new ct status & dnat == 0 drop
                     }}
                 }}\nEND"
                ),
            );
            this.sh("relay", &format!("ip link set to-{home} master net up"));
            this.sh(home, &format!("ip address add 192.168.{number}.2/24 dev eth; ip link set eth up; ip route add default via 192.168.{number}.1"));
            this.translate(home, translation);
        }
        this
    }

    fn add(&self, machine: &str) {
        assert!(
            Command::new("ip")
                .args(["netns", "add", &format!("{}-{machine}", self.prefix)])
                .status()
                .unwrap()
                .success()
        );
        self.sh(machine, "ip link set lo up");
    }

    /// Makes a home's router forget its mappings, and make new ones in this way.
    pub fn translate(&self, home: &str, translation: &str) {
        self.sh(&format!("{home}-router"), &format!(
            "nft 'flush chain router leaving; add rule router leaving oifname wan meta l4proto {{ tcp, udp }} {translation}'; conntrack -F"
        ));
    }

    pub fn command(&self, machine: &str, program: &str) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &format!("{}-{machine}", self.prefix), program]);
        command.env("FOGLINE_HOME", self.homes.path().join(machine));
        command
    }

    pub fn fogline(&self, machine: &str, arguments: &str) -> Command {
        let mut command = self.command(machine, env!("CARGO_BIN_EXE_fogline-iroh"));
        command.args(arguments.split_whitespace()).arg("--json");
        command
    }

    #[track_caller]
    pub fn sh(&self, machine: &str, script: &str) -> String {
        let output = self.command(machine, "sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The bytes that a machine's interface has received and sent, with all their headers.
    pub fn bytes(&self, machine: &str, interface: &str) -> [u64; 2] {
        ["rx", "tx"].map(|it| {
            self.sh(machine, &format!("cat /sys/class/net/{interface}/statistics/{it}_bytes"))
                .trim()
                .parse()
                .unwrap()
        })
    }
}
