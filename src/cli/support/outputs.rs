//! The files that `run` and `serve` leave behind.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::home::rescue;
use crate::net::Server;
use crate::sim::{AtomicFile, GameError, Recorder, SaveError, Sim};

/// How often a record is flushed to disk, which bounds what is lost if the process is killed.
const TIME_BETWEEN_SYNCS: Duration = Duration::from_secs(1);

#[derive(Args, Clone, Default)]
pub(crate) struct Outputs {
    /// Save the match here at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a record here, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// The outputs of a match that is running.
pub(crate) struct OpenOutputs {
    save: Option<PathBuf>,
    pub record: Option<PathBuf>,
    /// A failure ends the record, but not the match, and is reported at the end.
    recorder: Result<Option<Recorder>, SaveError>,
    next_sync: Duration,
}

/// Finds a bad path now, and not when a long match has ended.
pub(crate) fn check_writable(path: &Path) -> Result<(), String> {
    // Opening a pipe twice would end whatever reads it.
    let is_pipe_or_device = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    let opened = if is_pipe_or_device { Ok(()) } else { AtomicFile::create(path).map(drop) };
    opened.map_err(|error| cannot_write(path, &error))
}

/// Whether two paths name one file, which need not exist yet.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    let in_folder = |path: &Path| {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        Some(folder.join(path.file_name()?))
    };
    let resolved =
        |path: &Path| path.canonicalize().ok().or_else(|| in_folder(path)).unwrap_or(path.into());
    resolved(a) == resolved(b)
}

/// Refuses a record and a save at the same path, since one would replace the other.
pub(crate) fn check_distinct(record: Option<&Path>, save: Option<&Path>) -> Result<(), String> {
    match record.zip(save).filter(|&(record, save)| is_same_file(record, save)) {
        Some((path, _)) => Err(format!("{} cannot be both a record and a save", path.display())),
        None => Ok(()),
    }
}

pub(crate) fn cannot_write(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

/// If the file cannot be written, the match is kept in the user's home, and that is still an error.
pub(crate) fn save_or_rescue(sim: &Sim, path: &Path) -> Result<(), GameError> {
    let saved = sim.save()?.write(path);
    if saved.is_err() {
        rescue(sim, None).unwrap_or_else(|error| tracing::error!("{error}"));
    }
    Ok(saved?)
}

impl Outputs {
    /// Uses these paths for any output that no flag has named.
    pub fn or(self, [save, record]: [PathBuf; 2]) -> Self {
        Self { save: self.save.or(Some(save)), record: self.record.or(Some(record)) }
    }

    /// Renames a file that a loaded match's record would replace and not go on with, to `NAME.1` or to the next
    /// number that is free.
    fn keep_earlier_record(&self, sim: &Sim) -> Result<(), String> {
        let is_in_the_way = |it: &&PathBuf| {
            it.is_file() && sim.hosting.is_loaded && !Recorder::would_continue(sim, it)
        };
        let Some(path) = self.record.as_ref().filter(is_in_the_way) else { return Ok(()) };
        let numbered = (1_u32..).map(|number| path.with_added_extension(number.to_string()));
        let kept = numbered.into_iter().find(|it| !it.exists()).unwrap_or_default();
        std::fs::rename(path, &kept).map_err(|error| cannot_write(&kept, &error))
    }

    /// `loaded` is the save that the match has come from, if any.
    pub fn start(self, sim: &mut Sim, loaded: Option<&Path>) -> Result<OpenOutputs, GameError> {
        check_distinct(self.record.as_deref(), self.save.as_deref())?;
        check_distinct(self.record.as_deref(), loaded)?;
        self.save.iter().chain(&self.record).try_for_each(|path| check_writable(path))?;
        self.keep_earlier_record(sim)?;
        let recorder = self.record.as_ref().map(|path| Recorder::start(sim, path)).transpose()?;
        Ok(OpenOutputs {
            save: self.save,
            record: self.record,
            recorder: Ok(recorder),
            next_sync: Duration::ZERO,
        })
    }
}

impl OpenOutputs {
    pub fn has_save(&self) -> bool {
        self.save.is_some()
    }

    pub fn update(&mut self, now: Duration) {
        let syncs = now >= self.next_sync;
        if syncs {
            self.next_sync = now + TIME_BETWEEN_SYNCS;
        }
        if let Ok(Some(recorder)) = &mut self.recorder
            && let Err(error) = if syncs { recorder.sync() } else { recorder.update() }
        {
            tracing::error!("the match goes on without its record: {error}");
            self.recorder = Err(error);
        }
    }

    /// Once the rules have ended the match, finishes the record and sends it to the members that want it.
    pub fn share_record(&mut self, server: &mut Server) {
        let (Some(path), Ok(open)) = (
            self.record.as_ref().filter(|it| server.is_record_wanted() && it.is_file()),
            &mut self.recorder,
        ) else {
            return;
        };
        let Some(recorder) = open.take() else { return };
        if let Err(error) = recorder.finish(server.sim()) {
            self.recorder = Err(error);
        } else if let Err(error) =
            std::fs::read(path).map_err(SaveError::from).and_then(|it| server.share_record(&it))
        {
            tracing::warn!("the record is not sent to the players: {error}");
        }
    }

    /// Tries both files, even if one fails. A match that has gone on elsewhere is not saved, since its
    /// new host may save to the same file.
    pub fn finish(self, sim: &Sim, is_latest: bool) -> Result<(), GameError> {
        let saved =
            self.save.filter(|_| is_latest).map_or(Ok(()), |path| save_or_rescue(sim, &path));
        let recorded =
            self.recorder.and_then(|it| it.map_or(Ok(()), |recorder| recorder.finish(sim)));
        saved.and(recorded.map_err(Into::into))
    }
}
