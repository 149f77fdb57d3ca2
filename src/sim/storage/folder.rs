//! The state folder, which lets a match outlive its process: rotating autosaves, and a journal of the steps
//! since each.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::atomic::remove_abandoned;
use super::error::{InFile, SaveError};
use super::frames::is_damage;
use super::journal::{self, Journal};
use super::save::Save;
use super::source_copy::SourceCopy;
use super::step_stream::Steps;
use crate::ecs::{SaveProblem, SharedSort};
use crate::num::Tick;
use crate::sim::{Sim, SimBuilder, Task};

const AUTOSAVE: &str = "autosave";
const JOURNAL: &str = "journal";
const AUTOSAVES_KEPT: usize = 3;

/// A folder from which a match resumes, however its process ended.
///
/// Give it to [`Server::keep_in`](crate::net::Server::keep_in), or call [`commit`](Self::commit)
/// from a loop of your own.
///
/// ```
/// use fogline::{Sim, StateFolder, Tick};
///
/// # let path = tempfile::tempdir()?;
/// for days_so_far in [0, 5, 10] {
///     let mut folder = StateFolder::open(&path)?;
///     let mut sim = folder.resume(Sim::builder())?;
///     assert_eq!(sim.now().tick(), Tick(days_so_far));
///     sim.run_days(5);
///     folder.commit(&mut sim)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct StateFolder {
    files: FolderLayout,
    /// The lock file. The operating system unlocks it when the process ends, even in a crash.
    _lock: File,
    found: Option<(Save, Steps)>,
    journal: Option<Journal>,
    /// The autosave that is being written on another thread.
    saving: Option<Task<Result<(), SaveError>>>,
    autosave_days: u32,
    saved_on: Tick,
}

impl StateFolder {
    /// Makes the folder if need be, locks it, and reads what it holds.
    ///
    /// If the newest autosave is damaged, the one before is taken with its journal. A journal's torn
    /// last frame is dropped.
    ///
    /// # Errors
    /// If another server has the folder, it cannot be read, or damage to it would lose more than that.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::open_path(path.as_ref())
    }

    fn open_path(path: &Path) -> Result<Self, SaveError> {
        if path.is_file() {
            return Err(io::Error::other("this is a file, and not a folder")).in_file(path);
        }
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join("lock")));
        let lock = lock.and_then(|lock| match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => {
                Err(io::Error::other("another server is using this folder"))
            }
            Err(TryLockError::Error(error)) => Err(error),
        });
        let (_lock, files) = (lock.in_file(path)?, FolderLayout(path.into()));
        let (found, journal, saving) = (files.find()?, None, None);
        Ok(Self { files, _lock, found, journal, saving, autosave_days: 90, saved_on: Tick(0) })
    }

    /// Sets the number of days between autosaves. The default is 90.
    #[must_use]
    pub fn autosave_every(mut self, days: u32) -> Self {
        self.autosave_days = days.max(1);
        self
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        &self.files.0
    }

    /// The autosave that [`resume`](Self::resume) will start from; `None` in a new folder.
    pub fn autosave(&self) -> Option<&Save> {
        self.found.as_ref().map(|(save, _)| save)
    }

    /// Whether the journal has steps that the autosave lacks, as it does after a crash.
    pub fn has_unplayed_steps(&self) -> bool {
        self.found.as_ref().is_some_and(|(_, steps)| steps.count > 0)
    }

    /// The folder's match as of its last commit, or a new match if it has none. Scripts that have been
    /// edited since are reloaded once the journal has been played with the folder's copy of them.
    ///
    /// # Errors
    /// If the game cannot load the autosave, or has changed in more than its scripts while the journal
    /// has steps. The folder is then as it was, and can be resumed with another game.
    pub fn resume(&mut self, game: SimBuilder) -> Result<Sim, SaveError> {
        let mut sim = match &self.found {
            Some(found) => journal::recover(game, found, self.path())?,
            None => game.build().in_file(None)?,
        };
        self.found = None;
        self.save(&mut sim)?;
        Ok(sim)
    }

    /// Puts the steps since the last commit on the disk, and begins an autosave on another thread if one
    /// is due. Do it before telling anyone that their command has run.
    ///
    /// # Errors
    /// If the journal cannot be written. Drop the folder then, since the journal may end in a torn frame.
    /// An autosave that fails is only logged, since the journal goes on.
    pub fn commit(&mut self, sim: &mut Sim) -> Result<(), SaveError> {
        self.append(sim, true, sim.is_small())
    }

    /// Writes the steps since the last call, and starts an autosave if one is due. Without `syncs` it does
    /// not wait for the disk, so the steps survive a crash of the process but not a power cut.
    pub(crate) fn append(
        &mut self,
        sim: &mut Sim,
        syncs: bool,
        is_inline: bool,
    ) -> Result<(), SaveError> {
        let Some(journal) = &mut self.journal else { return self.save(sim) };
        journal.write(syncs)?;
        if self.saving.as_ref().is_some_and(Task::is_finished) {
            self.finish_autosave();
        }
        if self.saving.is_none() && sim.now().days_since(self.saved_on) >= self.autosave_days {
            self.saving = Some(self.start_autosave(sim, is_inline)?);
        }
        Ok(())
    }

    fn finish_autosave(&mut self) {
        let written = self.saving.take().map_or(Ok(()), |saving| saving.wait()?);
        if let Err(error) = written {
            tracing::error!("the autosave failed, and the journal goes on: {error}");
        }
    }

    /// Starts an autosave, and a new journal at once. Until the autosave is written, a crash is recovered
    /// from the previous autosave and both journals.
    pub(crate) fn start_autosave(
        &mut self,
        sim: &mut Sim,
        is_inline: bool,
    ) -> Result<Task<Result<(), SaveError>>, SaveError> {
        let Some(journal) = &mut self.journal else {
            return self.save(sim).map(|()| Task::start(true, || Ok(())));
        };
        journal.write(false)?;
        let (steps, files, snapshot) = (sim.steps(), self.files.clone(), sim.snapshot());
        if journal.first_step != steps {
            self.journal =
                Some(Journal::start(files.file(JOURNAL, steps), sim, self.journal.take())?);
        }
        self.saved_on = sim.now().tick();
        Ok(Task::start(is_inline, move || files.write_autosave(&snapshot.into_save()?)))
    }

    /// Writes an autosave, waits for it, and starts a new journal.
    ///
    /// # Errors
    /// If the autosave or the journal cannot be written.
    pub fn save(&mut self, sim: &mut Sim) -> Result<(), SaveError> {
        self.finish_autosave();
        self.journal.as_mut().map_or(Ok(()), |journal| journal.write(false))?;
        self.saved_on = sim.now().tick();
        self.files.write_autosave(&sim.save()?)?;
        if self.journal.is_none() {
            SourceCopy::write(self.path(), &sim.ruleset)?;
        }
        self.journal = Some(Journal::start(self.files.file(JOURNAL, sim.steps()), sim, None)?);
        Ok(())
    }
}

impl Drop for StateFolder {
    fn drop(&mut self) {
        // The next server to take the lock must find no writer at work.
        self.finish_autosave();
    }
}

/// Where a folder's autosaves and journals are.
#[derive(Clone)]
struct FolderLayout(PathBuf);

impl FolderLayout {
    fn write_autosave(&self, save: &Save) -> Result<(), SaveError> {
        save.write(self.file(AUTOSAVE, save.header.steps))?;
        self.remove_old_files()
            .unwrap_or_else(|error| tracing::warn!("old autosaves were not removed: {error}"));
        Ok(())
    }

    fn remove_old_files(&self) -> io::Result<()> {
        let oldest = self.list(AUTOSAVE)?.into_iter().rev().nth(AUTOSAVES_KEPT - 1).unwrap_or(0);
        for kind in [AUTOSAVE, JOURNAL] {
            let mut old = self.list(kind)?.into_iter().filter(|&steps| steps < oldest);
            old.try_for_each(|steps| fs::remove_file(self.file(kind, steps)))?;
        }
        Ok(())
    }

    fn file(&self, kind: &str, steps: u64) -> PathBuf {
        self.0.join(format!("{kind}-{steps:012}.fog"))
    }

    fn names(&self) -> io::Result<Vec<String>> {
        fs::read_dir(&self.0)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect()
    }

    /// The step numbers in the names of all files of one kind, in ascending order.
    fn list(&self, kind: &str) -> io::Result<Vec<u64>> {
        let steps_in = |name: &String| {
            let steps =
                name.strip_prefix(kind)?.strip_prefix('-')?.strip_suffix(".fog")?.parse().ok();
            steps.filter(|&it| self.file(kind, it).ends_with(name))
        };
        let mut all: Vec<u64> = self.names()?.iter().filter_map(steps_in).collect();
        all.shared_sort_by(Ord::cmp);
        Ok(all)
    }

    fn find(&self) -> Result<Option<(Save, Steps)>, SaveError> {
        remove_abandoned(&self.0);
        let journals = self.list(JOURNAL).in_file(&*self.0)?;
        let Some(save) = self.newest_whole_autosave()? else {
            let orphaned = SaveProblem::unusable("the folder", "it has a journal, but no autosave");
            return if journals.is_empty() { Ok(None) } else { Err(orphaned).in_file(&*self.0) };
        };
        let mut steps = Steps::default();
        for start in journals.into_iter().filter(|&start| start >= save.header.steps) {
            let path = self.file(JOURNAL, start);
            if start - save.header.steps != steps.count {
                return Err(SaveProblem::unusable(
                    "this journal",
                    "the steps before it are missing",
                ))
                .in_file(&*path);
            }
            journal::read(&path, &save, &mut steps).in_file(&*path)?;
        }
        Ok(Some((save, steps)))
    }

    fn newest_whole_autosave(&self) -> Result<Option<Save>, SaveError> {
        let mut first_damage = None;
        for steps in self.list(AUTOSAVE).in_file(&*self.0)?.into_iter().rev() {
            match Save::read(self.file(AUTOSAVE, steps)) {
                Err(error) if is_damage(error.problem()) => {
                    tracing::warn!("{error}; trying the autosave before it");
                    first_damage.get_or_insert(error);
                }
                other => return other.map(Some),
            }
        }
        first_damage.map_or(Ok(None), Err)
    }
}
