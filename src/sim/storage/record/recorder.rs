//! `Recorder`: writing a record on a thread of its own, from a match's start or on from a save.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::super::atomic::AtomicFile;
use super::super::error::{InFile, SaveError};
use super::super::frames::{FileKind, FrameWriter};
use super::super::save::Header;
use super::super::step_stream::StepEntry;
use super::capture::{Backlog, Message, StateRows};
use super::earlier::Earlier;
use super::parts::{RecordMark, Segment, SegmentId, rules_digest, this_program};
use super::writer::PartWriter;
use crate::ecs::SaveProblem;
use crate::sim::{Sim, Task};

/// How often the writing thread looks for steps. Waking it for each would cost the match's thread more than
/// sending them does.
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(50);

struct Writer {
    messages: Sender<Message>,
    wake: Sender<()>,
    backlog: Arc<Backlog>,
    thread: Task<Result<(), SaveProblem>>,
}

fn write_messages(
    mut parts: PartWriter<File>,
    (messages, wake): (Receiver<Message>, Receiver<()>),
    backlog: &Backlog,
) -> Result<(), SaveProblem> {
    // A pipe or a device cannot be synced.
    let is_file = parts.frames.out.metadata()?.is_file();
    let sync = |file: &File| if is_file { Ok(file.sync_data()?) } else { Ok(()) };
    loop {
        match messages.try_recv() {
            Err(_) => _ = wake.recv_timeout(TIME_BETWEEN_LOOKS),
            Ok(Message::Step(step)) => {
                parts.add(&step)?;
                backlog.bytes.fetch_sub(step.size(), Ordering::Relaxed);
            }
            Ok(Message::Undo { steps, rollbacks }) => parts.undo(steps, rollbacks)?,
            Ok(Message::Sync) => parts.flush().and_then(|()| sync(&parts.frames.out))?,
            Ok(Message::End(None)) => return parts.flush().and_then(|()| sync(&parts.frames.out)),
            Ok(Message::End(hash)) => return sync(&parts.finish(hash)?),
        }
    }
}

pub(super) fn new_segment_id() -> Result<SegmentId, SaveProblem> {
    let mut id = SegmentId::default();
    getrandom::fill(&mut id).map_err(io::Error::from)?;
    Ok(id)
}

/// Writes a match's [`Record`](super::Record) as it is played, on a thread of its own. If the process is killed,
/// the file holds the match up to the last [`sync`](Self::sync).
///
/// A change through [`Sim::world_mut`] or [`Sim::run_effect`] is no command, so a replay shows it but cannot
/// verify it.
pub struct Recorder {
    /// `None` once the recorder has failed or finished.
    writer: Option<Writer>,
    path: PathBuf,
}

impl Recorder {
    /// Starts recording from the match's present state, and replaces any file at `path`.
    ///
    /// If the match was loaded from a save that was made while it was recorded, the new record starts with all
    /// that led up to that save. It is taken from the file at `path`, from the file that was being written, or
    /// from another record beside that.
    ///
    /// # Errors
    /// If the match cannot be saved, the file cannot be written, or it is this match's own record and is damaged. Any
    /// earlier file is then left whole.
    pub fn start(sim: &mut Sim, path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::start_at(sim, path.as_ref()).in_file(path.as_ref())
    }

    /// Whether the file at `path` is a record that [`start`](Self::start) would go on with.
    #[cfg(feature = "cli")]
    pub(crate) fn would_continue(sim: &Sim, path: &Path) -> bool {
        Earlier::is_in(sim, path)
    }

    fn start_at(sim: &mut Sim, path: &Path) -> Result<Self, SaveProblem> {
        let (id, rollbacks) = (new_segment_id()?, sim.capture.rollbacks());
        let (earlier, rules) = (Earlier::find(sim, path)?, rules_digest(&sim.ruleset));
        let parent = earlier.as_ref().map(|it| it.mark.clone());
        let mut out = AtomicFile::create(path)?;
        let frames = match earlier {
            None => FrameWriter::new(out, FileKind::Record)?,
            Some(Earlier { mut file, end, .. }) => {
                io::Seek::rewind(&mut file)?;
                io::copy(&mut file.take(end.offset), out.file())?;
                FrameWriter::resume_record(out, end)
            }
        };
        let header =
            Header { hash: sim.hash().0.into(), accounts: None, record: None, ..Header::of(sim) };
        let has_same_game = parent.as_ref().is_some_and(|it| it.rules == rules);
        let (earlier, parent) =
            (parent.clone().map(Box::new), parent.map(|it| RecordMark { path: None, ..it }));
        let segment = Segment {
            id,
            parent,
            has_same_game,
            has_commands: true,
            program: this_program(),
            header,
        };
        let parts = PartWriter::start(frames, segment, &StateRows::whole(sim)?, rollbacks)?;
        let parts = parts.continue_in(AtomicFile::finish)?;

        let ((messages, steps), (wake, calls)) = (channel(), channel());
        // A path that is not text cannot be stored.
        let named = path.canonicalize().ok().filter(|it| it.is_file() && it.to_str().is_some());
        let mark = RecordMark {
            segment: id,
            steps: sim.steps(),
            rollbacks,
            rules,
            is_open: true,
            path: named,
            earlier,
        };
        sim.step_senders.send(&StepEntry::Recording(mark.clone().into()));
        let backlog = sim.capture_to(messages.clone(), Some(mark));
        sim.capture.is_just_loaded = false;
        // A rollback could otherwise go back to before the segment starts.
        sim.restart_undo_log();
        let shared = backlog.clone();
        let thread = Task::start(false, move || write_messages(parts, (steps, calls), &shared));
        Ok(Self { writer: Some(Writer { messages, wake, backlog, thread }), path: path.into() })
    }

    /// Reports whether writing has failed. Call it now and then. It never waits.
    ///
    /// # Errors
    /// If a write has failed, or the disk has stalled while 256 MiB waited for it. The record then ends there.
    pub fn update(&mut self) -> Result<(), SaveError> {
        match &self.writer {
            Some(it)
                if !it.thread.is_finished() && !it.backlog.is_given_up.load(Ordering::Relaxed) =>
            {
                Ok(())
            }
            _ => self.close(None),
        }
    }

    /// Asks the writing thread to put every step so far on the disk. This call does not wait for that.
    ///
    /// # Errors
    /// As for [`update`](Self::update).
    pub fn sync(&mut self) -> Result<(), SaveError> {
        if let Some(writer) = &self.writer {
            _ = writer.messages.send(Message::Sync);
        }
        self.update()
    }

    /// Ends the record, and waits for the thread unless that has stalled.
    fn close(&mut self, hash: Option<(u64, [u8; 32])>) -> Result<(), SaveError> {
        let failed = || io::Error::other("an earlier write has failed");
        let writer = self.writer.take().ok_or_else(failed).in_file(&*self.path)?;
        let is_given_up = writer.backlog.is_given_up.load(Ordering::Relaxed);
        _ = (
            writer.messages.send(Message::End(hash.filter(|_| !is_given_up))),
            writer.wake.send(()),
        );
        let written = match is_given_up {
            true => Err(io::Error::other("it is written too slowly")),
            false => writer.thread.wait(),
        };
        written.in_file(&*self.path)?.in_file(&*self.path)
    }

    /// Ends the record with the match's present hash, and waits until it is on the disk.
    ///
    /// # Errors
    /// If any write has failed.
    pub fn finish(mut self, sim: &Sim) -> Result<(), SaveError> {
        self.close(Some((sim.steps(), sim.hash().0.into())))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.close(None);
    }
}
