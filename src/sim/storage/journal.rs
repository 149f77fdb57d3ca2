//! The journal, which holds the steps since an autosave: writing it, reading it, and recovering a match from
//! it.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::atomic::sync_folder;
use super::error::{InFile, SaveError};
use super::frames::{Ending, FileKind, Frame, FrameReader, FrameWriter};
use super::save::Save;
use super::source_copy::SourceCopy;
use super::step_stream::{StepEntry, StepStream, Steps};
use crate::ecs::SaveProblem;
use crate::sim::extension::SavedExtensions;
use crate::sim::{Sim, SimBuilder};

pub(super) struct Journal {
    stream: StepStream,
    frames: FrameWriter<File>,
    path: PathBuf,
    pub first_step: u64,
    /// The earlier journal, whose steps this one depends on and which is synced with it; `None` after the
    /// first sync.
    unsynced: Option<Vec<File>>,
}

impl Journal {
    /// Starts a file for the steps from now on, without waiting for the disk.
    pub fn start(path: PathBuf, sim: &mut Sim, earlier: Option<Self>) -> Result<Self, SaveError> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(&path).in_file(&*path)?;
        let mut frames = FrameWriter::new(file, FileKind::Journal).in_file(&*path)?;
        Frame::of(&sim.ruleset.layout_digest()).and_then(|it| frames.write(&it)).in_file(&*path)?;
        // Only the previous journal needs a sync. Autosaves are written one at a time, so one covers all
        // older journals.
        let unsynced = Some(Vec::from_iter(earlier.map(|it| it.frames.out)));
        Ok(Self { stream: StepStream::new(sim), frames, path, first_step: sim.steps(), unsynced })
    }

    /// Writes the steps since the last call. With `syncs` it waits until all steps so far are on the disk.
    pub fn write(&mut self, syncs: bool) -> Result<(), SaveError> {
        let mut write = || {
            if let Some(entries) = self.stream.take(1) {
                self.frames.write(&Frame::of(&entries)?)?;
            }
            if let Some(earlier) = self.unsynced.take_if(|_| syncs) {
                earlier.iter().try_for_each(File::sync_data)?;
                self.path.parent().into_iter().for_each(sync_folder);
            }
            if syncs {
                self.frames.out.sync_data()?;
            }
            Ok::<_, SaveProblem>(())
        };
        let written = write();
        written.in_file(&*self.path)
    }
}

/// Appends a journal's steps to `steps`. A journal has no final frame: it stops wherever its process did.
pub(super) fn read(path: &Path, save: &Save, steps: &mut Steps) -> Result<(), SaveProblem> {
    let mut frames = match FrameReader::new(BufReader::new(File::open(path)?), FileKind::Journal) {
        Err(SaveProblem::Truncated { .. }) => return Ok(()),
        other => other?,
    };
    let (mut is_first, earlier) = (true, steps.count);
    let ending = frames.read_appended(|frame, _| match std::mem::take(&mut is_first) {
        false => steps.add(&frame),
        true if frame.value::<[u8; 32]>()? == save.header.layout => Ok(()),
        true => Err(SaveProblem::unusable("this journal", "it is not of its autosave's game")),
    })?;
    if frames.format == 1 && steps.count != earlier {
        return Err(SaveProblem::NeedsUpgrade);
    }
    if let Ending::TornAt(start) = ending {
        tracing::warn!(
            "{}: the last write was torn at byte {start}, and is dropped",
            path.display()
        );
    }
    Ok(())
}

/// Loads an autosave and plays its journal. Commands give the same results only in exactly the game that ran
/// them, so they are played with the folder's copy of the scripts. Any edit since is then reloaded.
pub(super) fn recover(
    game: SimBuilder,
    (save, steps): &(Save, Steps),
    folder: &Path,
) -> Result<Sim, SaveError> {
    let has_steps = steps.count > 0;
    let kept = has_steps.then(|| SourceCopy::read(folder)).flatten();
    let (sources, parts) = kept.map(|it| (it.sources, it.parts)).unzip();
    let exact = || SavedExtensions { sources: sources.unwrap_or_default(), ..steps.exact_rules() };
    let (mut sim, loaded) = game.load_with(save, has_steps.then(exact).unwrap_or_default())?;
    let refuse = |why: &str| {
        let advice = "move the journal away to resume from this autosave, and lose the steps since";
        Err(SaveProblem::unusable("its journal", format!("{why}. Otherwise, {advice}")))
            .in_file(save.file.as_deref())
    };
    if let Some(change) = loaded.change.filter(|_| has_steps) {
        let names = parts.map(|it| it.differences(&sim.ruleset.content.parts)).unwrap_or_default();
        let names = names.first().map(|it| format!(", among them {it}")).unwrap_or_default();
        return refuse(&format!(
            "{change} since the crash{names}. Start once as before, and stop cleanly"
        ));
    }
    for entry in &steps.entries {
        if let StepEntry::Recording(mark) = entry {
            sim.capture.note_load(Some((**mark).clone()));
        }
        if !entry.play(&mut sim, &loaded).in_file(save.file.as_deref())? {
            let date = sim.now().date();
            return refuse(&format!(
                "it has come out otherwise by {date}. Start the build that wrote it"
            ));
        }
        sim.commands.log.clear();
    }
    if has_steps {
        sim.capture.follow_journal(sim.steps, &sim.ruleset);
        sim.apply_edits_after_recovery();
    }
    Ok(sim)
}
