//! What each target does with an input, and the valid inputs that it starts from.
//!
//! An input is several parts with separators between them: files, frames or messages. A target returns
//! an error for what is refused, which is fine. A panic, a hang or too much memory is a finding.

pub mod accounts;
#[allow(dead_code)]
#[path = "../../tests/present/carts.rs"]
mod carts;
pub mod datagrams;
mod entries;
pub mod frames;
pub mod lines;
#[allow(dead_code)]
#[path = "../../tests/saves/lively.rs"]
mod lively;
pub mod messages;
pub mod mutation;
mod playback;
#[allow(dead_code)]
#[path = "../../tests/scripts/realms.rs"]
mod realms;
#[allow(dead_code)]
#[path = "../../tests/saves/sample_game.rs"]
mod sample_game;
pub mod scenarios;
pub mod scripts;
pub mod stored;
#[allow(dead_code)]
#[path = "../../tests/framework/toy.rs"]
mod toy;
#[allow(dead_code)]
#[path = "../../src/web/url.rs"]
mod url;
mod values;

use std::path::Path;

pub type Outcome = Result<(), fogline::GameError>;
type Target = fn(&[u8]) -> Outcome;

const MARK: &[u8] = b"\n=====\n";

fn parts(mut input: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(end) = input.windows(MARK.len()).position(|it| it == MARK) {
        parts.push(&input[..end]);
        input = &input[end + MARK.len()..];
    }
    parts.push(input);
    parts
}

fn joined(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    Vec::from_iter(parts.into_iter().map(|it| it.as_ref().to_vec())).join(MARK)
}

/// Puts valid inputs in a target's corpus. Each must be accepted, or the fuzzer would get nowhere.
pub fn sow(name: &str) {
    let (seeds, target): (Vec<Vec<u8>>, Target) = match name {
        "script" => (scripts::scripts(), scripts::script),
        "scenario" => (scenarios::scenarios(), scenarios::scenario),
        "save" => (stored::saves(), stored::save),
        "record" => (stored::records(), stored::record),
        "journal" => (stored::journals(), stored::journal),
        "import" => (stored::imports(), stored::import),
        "datagrams" => (datagrams::replays(), datagrams::datagrams),
        "frames" => (frames::conversations(), frames::frames),
        "cache" => (stored::caches(), stored::cache),
        "accounts" => (accounts::samples(), accounts::accounts),
        "line" => (lines::lines(), lines::line),
        "to_server" => (messages::conversations(true), messages::to_server),
        _ => (messages::conversations(false), messages::to_client),
    };
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        target(seed).unwrap_or_else(|error| panic!("seed {number} is refused: {error}"));
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}
