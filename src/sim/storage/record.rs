//! Writing and reading the record of a match: a save, every step since, and hashes.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use super::atomic::AtomicFile;
use super::error::{InFile, SaveError};
use super::frames::{Ending, FileKind, Frame, FrameReader, FrameWriter};
use super::save::Save;
use super::step_stream::{StepEntry, StepStream, Steps};
use crate::ecs::SaveProblem;
use crate::sim::{Sim, Task};

/// The fewest entries that `update` writes as one frame. Fewer would compress badly.
const ENTRIES_A_FRAME: usize = 256;
/// The frames that may wait for the writing thread. Further steps wait in the recorder.
const FRAMES_QUEUED: usize = 64;
const MAX_UNWRITTEN: usize = 100_000;

/// What the writing thread is given.
enum Part {
    /// Entries to write, and whether to sync them to the disk.
    Steps(Vec<StepEntry>, bool),
    End,
}

struct Writer {
    parts: SyncSender<Part>,
    thread: Task<Result<(), SaveProblem>>,
}

impl Writer {
    fn close(self) -> Result<(), SaveProblem> {
        drop(self.parts);
        self.thread.wait()?
    }
}

fn write_parts(mut frames: FrameWriter<File>, parts: Receiver<Part>) -> Result<(), SaveProblem> {
    // A pipe or a device cannot be synced.
    let is_file = frames.out.metadata()?.is_file();
    for part in parts {
        let (frame, syncs) = match part {
            Part::Steps(entries, syncs) => (Frame::of(&entries)?, syncs),
            Part::End => (Frame::default(), true),
        };
        frames.write(&frame)?;
        if syncs && is_file {
            frames.out.sync_data()?;
        }
    }
    Ok(())
}

/// Writes a match's [`Record`] as it is played, on a thread of its own. If the process is killed, the
/// file holds the match up to the last [`sync`](Self::sync).
///
/// A record holds only what is logged: a change through [`Sim::world_mut`] or [`Sim::run_effect`] makes the
/// replay differ.
pub struct Recorder {
    stream: StepStream,
    /// The writing thread; `None` once the recorder has failed or finished.
    writer: Option<Writer>,
    path: PathBuf,
}

impl Recorder {
    /// Starts recording from the match's present state, and replaces any file at `path`.
    ///
    /// # Errors
    /// If the match cannot be saved, or the file cannot be written. Any earlier file is then left whole.
    pub fn start(sim: &mut Sim, path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::start_at(sim, path.as_ref())
    }

    fn start_at(sim: &mut Sim, path: &Path) -> Result<Self, SaveError> {
        let start = sim.save()?.without_accounts();
        let begin = || {
            let mut frames = FrameWriter::new(AtomicFile::create(path)?, FileKind::Record)?;
            start.write_frames(&mut frames)?;
            Ok::<_, SaveProblem>(frames.continue_in(AtomicFile::finish)?)
        };
        let (frames, (parts, queue)) = (begin().in_file(path)?, sync_channel(FRAMES_QUEUED));
        let writer = Writer { parts, thread: Task::start(false, || write_parts(frames, queue)) };
        Ok(Self { stream: StepStream::new(sim), writer: Some(writer), path: path.into() })
    }

    /// Passes steps on to be written, if enough have gathered. Call it now and then. It never waits.
    ///
    /// # Errors
    /// If a write has failed, or the disk has fallen 100,000 steps behind. The record then ends there.
    pub fn update(&mut self) -> Result<(), SaveError> {
        self.pass_on(ENTRIES_A_FRAME, false)
    }

    /// Asks the writing thread to put every step so far on the disk. This call does not wait for that.
    ///
    /// # Errors
    /// If a write has failed, or the disk has fallen 100,000 steps behind. The record then ends there.
    pub fn sync(&mut self) -> Result<(), SaveError> {
        self.pass_on(1, true)
    }

    fn pass_on(&mut self, least: usize, syncs: bool) -> Result<(), SaveError> {
        let Some(entries) = self.stream.take(least) else { return Ok(()) };
        match self.writer.as_ref().map(|it| it.parts.try_send(Part::Steps(entries, syncs))) {
            Some(Ok(())) => Ok(()),
            Some(Err(TrySendError::Full(Part::Steps(entries, _))))
                if entries.len() < MAX_UNWRITTEN =>
            {
                self.stream.unwritten = entries;
                Ok(())
            }
            Some(Err(TrySendError::Full(_))) => {
                self.writer = None;
                Err(io::Error::other("it is written too slowly")).in_file(&*self.path)
            }
            _ => self.close([]),
        }
    }

    /// Writes these parts, and waits for the thread.
    fn close(&mut self, parts: impl IntoIterator<Item = Part>) -> Result<(), SaveError> {
        let failed = || io::Error::other("an earlier write has failed");
        let writer = self.writer.take().ok_or_else(failed).in_file(&*self.path)?;
        _ = parts.into_iter().try_for_each(|part| writer.parts.send(part));
        writer.close().in_file(&*self.path)
    }

    /// Ends the record with the match's present hash, and waits until it is on the disk.
    ///
    /// # Errors
    /// If any write has failed.
    pub fn finish(mut self, sim: &Sim) -> Result<(), SaveError> {
        let mut entries = self.stream.take(0).unwrap_or_default();
        entries.push(StepEntry::Hash(sim.hash().0.into()));
        self.close([Part::Steps(entries, false), Part::End])
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let rest = self.stream.take(1).map(|entries| Part::Steps(entries, true));
        _ = self.close(rest);
    }
}

/// A recorded match, for [`SimBuilder::replay`](crate::SimBuilder::replay).
pub struct Record {
    pub(super) start: Save,
    pub(super) steps: Steps,
    is_complete: bool,
}

impl Record {
    /// Reads a file. One that was cut off is read up to its last whole part, with a warning in the log.
    ///
    /// # Errors
    /// If the file cannot be read, is not a record, or is damaged before its last part.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::read_path(path.as_ref())
    }

    fn read_path(path: &Path) -> Result<Self, SaveError> {
        let read = || {
            let mut frames = FrameReader::new(BufReader::new(File::open(path)?), FileKind::Record)?;
            let start = Save { file: Some(path.into()), ..Save::read_frames(&mut frames)? };
            let mut steps = Steps::default();
            let is_complete = frames.read_appended(|frame| steps.add(&frame))? == Ending::Whole;
            if !is_complete {
                tracing::warn!(
                    "{}: the record was cut off, and is read as far as it goes",
                    path.display()
                );
            }
            Ok::<_, SaveProblem>(Self { start, steps, is_complete })
        };
        read().in_file(path)
    }

    /// Whether the recorder [finished](Recorder::finish) the record.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The match as the record starts.
    pub fn start(&self) -> &Save {
        &self.start
    }
}
