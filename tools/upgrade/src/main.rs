//! Plays a record or a journal with the rules of Fogline 0.1.0. `tools/upgrade-record` builds and runs it.

mod game;

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use fogline::{GameError, Record, Save, SimBuilder, StateFolder, Tick};

/// The game of a save, with any `--scenario` and `--mod` flags in place of the folders that it names.
fn game_of(save: &Save, flags: &[OsString]) -> Result<SimBuilder, GameError> {
    let mut source = save.source().unwrap_or_default();
    let values = |name: &str| {
        Vec::from_iter(flags.chunks_exact(2).filter(|it| it[0] == name).map(|it| (&it[1]).into()))
    };
    source.scenario = values("--scenario").pop().or(source.scenario);
    source.mods = Some(values("--mod")).filter(|it| !it.is_empty()).unwrap_or(source.mods);
    Ok(game::builder(&source)?.source(&source))
}

/// Writes each tick's save and levels, each after its length. A length of zero says that all went well.
fn stream_record(path: &Path, flags: &[OsString]) -> Result<(), GameError> {
    let record = Record::read(path)?;
    let mut replay = game_of(record.start(), flags)?.replay(record)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut write = |bytes: &[u8]| {
        out.write_all(&(bytes.len() as u32).to_le_bytes()).and_then(|()| out.write_all(bytes))
    };
    for tick in replay.first_tick().0..=replay.last_tick().0 {
        replay.seek(Tick(tick))?;
        write(&replay.sim().save()?.to_bytes()?)?;
        write(&replay.sim().packed_levels())?;
    }
    write(&[])?;
    Ok(out.flush()?)
}

/// Prints a line for each tick: the world, and each view as `replay --as` prints it. Tests compare with these.
fn dump_record(path: &Path, flags: &[OsString]) -> Result<(), GameError> {
    let record = Record::read(path)?;
    let mut replay = game_of(record.start(), flags)?.replay(record)?;
    for tick in replay.first_tick().0..=replay.last_tick().0 {
        replay.seek(Tick(tick))?;
        let sim = replay.sim();
        let views = sim.ruleset().factions().map(|it| format!(",{}", sim.view(it).to_json()));
        println!("[{}{}]", sim.world().to_json(), String::from_iter(views));
    }
    Ok(())
}

/// Copies a state folder, and leaves the copy as a clean stop would.
fn play_journal(old: &Path, new: &Path, flags: &[OsString]) -> Result<(), GameError> {
    // Its lock keeps a server from writing while the files are copied.
    let original = StateFolder::open(old)?;
    let autosave = original.autosave().ok_or(format!("{} has no autosave", old.display()))?;
    let beside = std::path::absolute(new)?.with_file_name("");
    let copy = tempfile::tempdir_in(beside)?;
    for file in fs::read_dir(old)? {
        let file = file?;
        if file.path().is_file() && file.file_name() != "lock" {
            fs::copy(file.path(), copy.path().join(file.file_name()))?;
        }
    }
    let sim = StateFolder::open(&copy)?.resume(game_of(autosave, flags)?)?;
    fs::set_permissions(&copy, old.metadata()?.permissions())?;
    fs::rename(&copy, new)?;
    println!("{} resumes on {}", new.display(), sim.now().date());
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [mode, old, flags @ ..] if mode == "record" => stream_record(old.as_ref(), flags),
        [mode, old, flags @ ..] if mode == "dump" => dump_record(old.as_ref(), flags),
        [mode, old, new, flags @ ..] if mode == "folder" => {
            play_journal(old.as_ref(), new.as_ref(), flags)
        }
        _ => Err("run tools/upgrade-record".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
