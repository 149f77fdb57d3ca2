//! What lets a server outlive its process: rotating autosaves, and a journal of the steps since each.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use super::atomic::{UNFINISHED, sync_folder};
use super::error::{InFile, SaveError};
use super::frames::{Frame, FrameReader, FrameWriter, Sort};
use super::save::Save;
use super::tape::{Steps, Tape};
use crate::ecs::SaveProblem;
use crate::num::Tick;
use crate::sim::{Sim, SimBuilder};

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
    path: PathBuf,
    /// The system unlocks it when the process ends, in whatever way.
    _lock: File,
    found: Option<(Save, Steps)>,
    journal: Option<(Tape<File>, PathBuf)>,
    autosave_days: u32,
    saved_on: Tick,
}

impl StateFolder {
    /// Makes the folder if need be, locks it, and reads what it holds.
    ///
    /// If the newest autosave is damaged, the one before is taken with its journal. A journal's torn
    /// last frame is dropped. Any damage that would lose more is an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let path = path.as_ref();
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
        let (found, journal, saved_on) = Default::default();
        let mut folder = Self {
            path: path.into(),
            _lock: lock.in_file(path)?,
            found,
            journal,
            autosave_days: 90,
            saved_on,
        };
        folder.found = folder.find()?;
        Ok(folder)
    }

    /// Sets the days between autosaves, which are 90 unless told.
    #[must_use]
    pub fn autosave_every(self, days: u32) -> Self {
        Self { autosave_days: days.max(1), ..self }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The autosave that [`resume`](Self::resume) will start from; empty in a new folder.
    pub fn autosave(&self) -> Option<&Save> {
        self.found.as_ref().map(|(save, _)| save)
    }

    /// The folder's match as of its last commit, or a new match if it has none.
    pub fn resume(&mut self, game: SimBuilder) -> Result<Sim, SaveError> {
        let mut sim = match self.found.take() {
            Some((save, steps)) => recover(game, &save, &steps)?,
            None => game.build().in_file(None)?,
        };
        self.save(&mut sim)?;
        Ok(sim)
    }

    /// Puts the steps since the last commit on the disk, and autosaves if that is due. Do it before
    /// telling anyone that their command has run.
    ///
    /// An autosave that fails is only logged, since the journal goes on. After an error, drop the
    /// folder: its journal may end in a torn frame.
    pub fn commit(&mut self, sim: &mut Sim) -> Result<(), SaveError> {
        self.append(sim, true)
    }

    /// Without `outlasts_power_cut` it does not wait for the disk, and outlasts only the process.
    pub(crate) fn append(
        &mut self,
        sim: &mut Sim,
        outlasts_power_cut: bool,
    ) -> Result<(), SaveError> {
        let Some((tape, path)) = &mut self.journal else { return self.save(sim) };
        tape.write(1).in_file(&**path)?;
        if outlasts_power_cut {
            tape.frames.out.sync_data().in_file(&**path)?;
        }
        if sim.now().days_since(self.saved_on) < self.autosave_days {
            return Ok(());
        }
        match self.write_autosave(sim) {
            Ok(()) => return self.start_journal(sim),
            Err(error) => tracing::error!("the autosave failed, and the journal goes on: {error}"),
        }
        Ok(())
    }

    /// Autosaves now, and starts a new journal.
    pub fn save(&mut self, sim: &mut Sim) -> Result<(), SaveError> {
        if let Some((tape, path)) = &mut self.journal {
            tape.write(1).in_file(&**path)?;
        }
        self.write_autosave(sim)?;
        self.start_journal(sim)
    }

    fn write_autosave(&mut self, sim: &Sim) -> Result<(), SaveError> {
        self.saved_on = sim.now().tick();
        sim.save()?.write(self.file(AUTOSAVE, sim.steps()))
    }

    fn start_journal(&mut self, sim: &mut Sim) -> Result<(), SaveError> {
        let path = self.file(JOURNAL, sim.steps());
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(&path).in_file(&*path)?;
        let mut frames = FrameWriter::new(file, Sort::Journal).in_file(&*path)?;
        Frame::of(&sim.ruleset.layout_digest()).and_then(|it| frames.write(&it)).in_file(&*path)?;
        frames.out.sync_data().in_file(&*path)?;
        sync_folder(&self.path);
        self.journal = Some((Tape::new(sim, frames), path));
        self.tidy()
            .unwrap_or_else(|error| tracing::warn!("old autosaves were not removed: {error}"));
        Ok(())
    }

    fn tidy(&self) -> io::Result<()> {
        let oldest = self.list(AUTOSAVE)?.into_iter().rev().nth(AUTOSAVES_KEPT - 1).unwrap_or(0);
        for sort in [AUTOSAVE, JOURNAL] {
            let mut old = self.list(sort)?.into_iter().filter(|&steps| steps < oldest);
            old.try_for_each(|steps| fs::remove_file(self.file(sort, steps)))?;
        }
        Ok(())
    }

    fn file(&self, sort: &str, steps: u64) -> PathBuf {
        self.path.join(format!("{sort}-{steps:012}.fog"))
    }

    fn names(&self) -> io::Result<Vec<String>> {
        fs::read_dir(&self.path)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect()
    }

    /// The steps at which there are files of a sort, in order.
    fn list(&self, sort: &str) -> io::Result<Vec<u64>> {
        let steps_in = |name: &String| {
            let steps =
                name.strip_prefix(sort)?.strip_prefix('-')?.strip_suffix(".fog")?.parse().ok();
            steps.filter(|&it| self.file(sort, it).ends_with(name))
        };
        let mut all: Vec<u64> = self.names()?.iter().filter_map(steps_in).collect();
        all.sort_unstable();
        Ok(all)
    }

    fn find(&self) -> Result<Option<(Save, Steps)>, SaveError> {
        for name in
            self.names().in_file(&*self.path)?.iter().filter(|it| it.starts_with(UNFINISHED))
        {
            _ = fs::remove_file(self.path.join(name));
        }
        let journals = self.list(JOURNAL).in_file(&*self.path)?;
        let Some(save) = self.newest_whole_autosave()? else {
            let orphaned = SaveProblem::unusable("the folder", "it has a journal, but no autosave");
            return if journals.is_empty() { Ok(None) } else { Err(orphaned).in_file(&*self.path) };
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
            read_journal(&path, &save, &mut steps).in_file(&*path)?;
        }
        Ok(Some((save, steps)))
    }

    fn newest_whole_autosave(&self) -> Result<Option<Save>, SaveError> {
        let mut first_damage = None;
        for steps in self.list(AUTOSAVE).in_file(&*self.path)?.into_iter().rev() {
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

fn is_damage(problem: &SaveProblem) -> bool {
    matches!(
        problem,
        SaveProblem::Truncated { .. } | SaveProblem::Damaged { .. } | SaveProblem::Foreign { .. }
    )
}

/// A journal has no end: it stops wherever its process did.
fn read_journal(path: &Path, save: &Save, steps: &mut Steps) -> Result<(), SaveProblem> {
    let mut frames = match FrameReader::new(BufReader::new(File::open(path)?), Sort::Journal) {
        Err(SaveProblem::Truncated { .. }) => return Ok(()),
        other => other?,
    };
    for place in 0.. {
        let start = frames.offset();
        match frames.next() {
            Ok(Some(frame)) if place > 0 => steps.add(&frame)?,
            Ok(Some(frame)) if frame.value::<[u8; 32]>()? == save.header.layout => {}
            Ok(Some(_)) => {
                return Err(SaveProblem::unusable(
                    "this journal",
                    "it is not of its autosave's game",
                ));
            }
            Err(problem) if !is_damage(&problem) || frames.has_later_frame()? => {
                return Err(problem);
            }
            Err(_) if frames.offset() > start => {
                tracing::warn!(
                    "{}: the last write was torn at byte {start}, and is dropped",
                    path.display()
                );
                break;
            }
            Ok(None) | Err(_) => break,
        }
    }
    Ok(())
}

/// A journal's commands mean what they did only in the very game that ran them. In another, they
/// would rewrite what players have been told.
fn recover(game: SimBuilder, save: &Save, steps: &Steps) -> Result<Sim, SaveError> {
    let (mut sim, loaded) = game.load_pinned(save, (steps.count > 0).then(|| steps.undos()))?;
    let refuse = |why: &str| {
        let advice = "move the journal away to resume from this autosave, and lose the steps since";
        Err(SaveProblem::unusable("its journal", format!("{why}. Otherwise, {advice}")))
            .in_file(save.file.as_deref())
    };
    if let Some(change) = loaded.change.filter(|_| steps.count > 0) {
        return refuse(&format!(
            "{change} since the crash. Start once as before, and stop cleanly"
        ));
    }
    for entry in &steps.entries {
        if !entry.play(&mut sim, &loaded).in_file(save.file.as_deref())? {
            return refuse(&format!(
                "it has come out otherwise by {}. Start the build that wrote it",
                sim.now().date()
            ));
        }
        sim.commands.log.clear();
    }
    Ok(sim)
}
