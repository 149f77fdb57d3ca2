//! How many matches of Earth fit in a core and in a gigabyte. Each is a `serve` of its own, with metrics and a state
//! folder. It reads their processor time and memory from `/proc`, so it needs Linux.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The matches that run side by side, so that they share the program's pages as a fleet's do.
const MATCHES: usize = 4;
const SETTLING: Duration = Duration::from_secs(8);
const MEASURING: Duration = Duration::from_secs(20);

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn fogline(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fogline"));
    command.args(arguments.split_whitespace()).current_dir(home).env("FOGLINE_HOME", home);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Starts a server and its players, and returns them in that order.
fn start(home: &Path, (flags, players, is_paused): (&str, &[&str], bool)) -> Vec<Process> {
    let mut serve = fogline(
        home,
        &format!("serve --listen 0 --metrics 0 --state state --seed 1 --json {flags}"),
    );
    let mut server = Process(serve.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let listening: serde_json::Value = lines.next().unwrap().parse().unwrap();
    let join = |tag| {
        format!("join {} --as {tag} --bot --no-cache", listening["address"].as_str().unwrap())
    };
    let mut processes =
        Vec::from_iter(players.iter().map(|it| Process(fogline(home, &join(it)).spawn().unwrap())));
    if is_paused {
        lines.find(|it| it.contains("started")).unwrap();
        assert!(fogline(home, "admin pause").status().unwrap().success());
    }
    processes.insert(0, server);
    processes
}

fn number_in(text: &str) -> f64 {
    text.split_whitespace().find_map(|it| it.parse().ok()).unwrap()
}

/// The seconds for which a process has run, and its share of memory in bytes.
fn usage(process: &Process) -> [f64; 2] {
    let folder = Path::new("/proc").join(process.0.id().to_string());
    let stat = std::fs::read_to_string(folder.join("stat")).unwrap();
    // The time in user mode and in the kernel, in hundredths of a second, with that of threads which have ended.
    let times = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(2);
    let memory = std::fs::read_to_string(folder.join("smaps_rollup")).unwrap();
    [
        times.map(number_in).sum::<f64>() / 100.0,
        number_in(memory.split_once("Pss:").unwrap().1) * 1024.0,
    ]
}

fn main() {
    let four = &["FRA", "ESP", "DEU", "ITA"][..];
    for (name, case) in [
        ("waiting for players", ("--wait-for 1", &[][..], false)),
        ("paused, with four players", ("--wait-for 4", four, true)),
        ("running, with no players", ("", &[], false)),
        ("running, with four players", ("--wait-for 4", four, false)),
    ] {
        let homes = [(); MATCHES].map(|()| tempfile::tempdir().unwrap());
        let matches = homes.each_ref().map(|home| start(home.path(), case));
        let total = |part: usize| {
            matches.iter().map(|it| usage(&it[0])[part]).sum::<f64>() / MATCHES as f64
        };
        std::thread::sleep(SETTLING);
        let (before, since) = (total(0), Instant::now());
        std::thread::sleep(MEASURING);
        let (share, bytes) = ((total(0) - before) / since.elapsed().as_secs_f64(), total(1));
        println!(
            "{name}: {:.2}% of a core and {:.0} MB; {:.0} in a core, {:.0} in a gigabyte",
            share * 100.0,
            bytes / 1e6,
            share.recip(),
            1e9 / bytes
        );
    }
}
