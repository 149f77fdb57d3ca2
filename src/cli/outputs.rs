//! The files that `run` and `serve` leave behind.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::sim::{AtomicFile, GameError, Recorder, Sim};

#[derive(Args)]
pub(super) struct Outputs {
    /// Save the match here at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a record here, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// The outputs of a match that is running.
pub(super) struct Writing {
    save: Option<PathBuf>,
    recorder: Option<Recorder>,
}

/// Finds a bad path now, and not when a long match has ended.
pub(super) fn check_writable(path: &Path) -> Result<(), String> {
    // Opening a pipe twice would end whatever reads it.
    let is_pipe_or_device = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    let opened = if is_pipe_or_device { Ok(()) } else { AtomicFile::create(path).map(drop) };
    opened.map_err(|error| cannot_write(path, &error))
}

pub(super) fn cannot_write(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

impl Outputs {
    pub fn start(self, sim: &mut Sim) -> Result<Writing, GameError> {
        if self.save.is_some() && self.save == self.record {
            return Err("--save and --record name the same file".into());
        }
        self.save.iter().chain(&self.record).try_for_each(|path| check_writable(path))?;
        let recorder = self.record.map(|path| Recorder::start(sim, path)).transpose()?;
        Ok(Writing { save: self.save, recorder })
    }
}

impl Writing {
    pub fn update(&mut self) -> Result<(), GameError> {
        Ok(self.recorder.as_mut().map_or(Ok(()), Recorder::update)?)
    }

    /// Tries both files, even if one fails.
    pub fn finish(self, sim: &Sim) -> Result<(), GameError> {
        let saved = self.save.map_or(Ok(()), |path| sim.save()?.write(path));
        Ok(saved.and(self.recorder.map_or(Ok(()), |recorder| recorder.finish(sim)))?)
    }
}
