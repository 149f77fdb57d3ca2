//! What a match costs, where that is exact: allocations, bytes, and delays in virtual time.

mod allocation;
mod bandwidth;
#[allow(dead_code)]
#[path = "../../benches/reference/crowd.rs"]
mod crowd;
mod crowds;
mod latency;
mod reports;

use fogline::strategy::{ScenarioSource, Strategy, Synthetic};

/// A made-up world with further files, each a name and a text. They last as long as the folder.
fn generated(plan: Synthetic, files: &[(&str, &str)]) -> (Strategy, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    plan.write(folder.path()).unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    (Strategy::new(ScenarioSource::folder(folder.path()).load().unwrap()).unwrap(), folder)
}
