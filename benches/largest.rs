//! The largest matches: their peak memory, and the time for each province beside the reference scenario's.
//! It reads the peak from `/proc`, so it needs Linux, and three gigabytes.

mod reference;

use std::path::Path;
use std::process::Command;

use reference::timed;

const DAYS: u32 = 60;

/// Plays a scenario, in a process of its own so that the peak is that match's alone.
fn play(folder: &Path) {
    let game = reference::load(folder);
    let mut sim = reference::start(&game, 1, true);
    let provinces = sim.world().count::<fogline::strategy::Province>();
    let tick = timed(|| sim.run_days(DAYS)).1 / DAYS;
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|it| it.strip_prefix("VmHWM:")).unwrap();
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!(
        "{provinces} provinces, {} nations: {tick:.1?} a tick, or {:?} a province; {} MB at the peak",
        sim.ruleset().factions().len(),
        tick / provinces as u32,
        kibibytes * 1024 / 1_000_000,
    );
}

fn main() {
    if let Some(folder) = std::env::args().nth(1).filter(|it| !it.starts_with('-')) {
        return play(folder.as_ref());
    }
    let crowded = fogline::strategy::Synthetic::new(10_000, 4_096).units(5_000).seed(1);
    let crowded = crowded.events(1_000).decisions(500).effects(2_000);
    for plan in [reference::plan(1), crowded, reference::plan(100)] {
        let folder = reference::write(plan);
        let played = Command::new(std::env::current_exe().unwrap()).arg(folder.path()).status();
        assert!(played.unwrap().success());
    }
}
