//! Records, which hold what happened in a match as well as the commands that led to it.
//!
//! The match [captures](capture) the rows that each step changes. A [writer] on another thread keeps an [image] of
//! all rows, and stores how each differs from before. A [cursor] reads the image back at any step, and a [replay]
//! loads it as it would a save.

mod capture;
mod cursor;
mod earlier;
mod edits;
mod image;
mod import;
mod index;
mod parts;
mod recorder;
mod replay;
mod rules;
mod writer;

use std::fs::File;
use std::path::Path;

pub(in crate::sim) use capture::Capture;
use cursor::Cursor;
use index::{Contents, HEAD_RATIO, Position, Timeline};
use parts::Head;
pub(in crate::sim) use parts::RecordMark;
pub use recorder::Recorder;
pub use replay::Replay;

use super::Fitting;
use super::error::{InFile, SaveError};
use super::frames::{FileKind, Frame, FrameReader, FrameWriter};
use super::save::{Save, StoredSource};
use crate::ecs::SaveProblem;
use crate::sim::GameSource;

/// A recorded match, for [`SimBuilder::replay`](crate::SimBuilder::replay). It keeps its file open, and reads
/// from it what each seek needs.
pub struct Record {
    cursor: Cursor,
    start: Save,
}

impl Record {
    /// Opens a file, and checks all of it. One that was cut off is read up to its last whole part, with a warning
    /// in the log.
    ///
    /// # Errors
    /// If the file cannot be read, is not a record, is damaged before its last part, or is of 0.1.0 and
    /// [must be converted](SaveProblem::NeedsUpgrade).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::read_path(path.as_ref()).in_file(path.as_ref())
    }

    fn read_path(path: &Path) -> Result<Self, SaveProblem> {
        let file = File::open(path)?;
        let timeline = Timeline::of(Contents::scan(&file)?)?;
        if !timeline.contents.is_complete {
            tracing::warn!(
                "{}: the record was cut off, and is read as far as it goes",
                path.display()
            );
        }
        let (mut cursor, first) = (Cursor::new(file, timeline), Position::default());
        let (mut state, mut header) =
            (cursor.state_at(first)?, cursor.timeline.segment(first).header.clone());
        state.levels.take_if(|_| header.fitting == Fitting::Done);
        let state = Frame::of(&state)?;
        // A mod that was added on the way is needed for the days after that.
        header.source = cursor.timeline.segment(cursor.timeline.end()).header.source.clone();
        Ok(Self { cursor, start: Save { header, state, file: Some(path.into()) } })
    }

    /// A copy of a finished record's file that names another scenario and mods, or none. A record that has come from
    /// another machine needs this one's.
    ///
    /// # Errors
    /// If the bytes are not a whole record.
    pub fn with_source(record: &[u8], source: Option<&GameSource>) -> Result<Vec<u8>, SaveError> {
        let mut frames = FrameReader::new(record, FileKind::Record)?;
        if frames.format == 1 {
            return Err(SaveProblem::NeedsUpgrade.into());
        }
        let mut copy = FrameWriter::new(Vec::new(), FileKind::Record)?;
        while let Some(mut frame) = frames.next()? {
            if let Head::Keyframe(Some(mut segment)) = frame.value_within(HEAD_RATIO)? {
                segment.header.source = source.map(StoredSource::from);
                frame = Frame::of(&Head::Keyframe(Some(segment)))?;
            }
            copy.write(&frame)?;
            copy.write(&frames.required()?)?;
        }
        Ok(copy.finish()?)
    }

    /// Whether the recorder [finished](Recorder::finish) the record.
    pub fn is_complete(&self) -> bool {
        self.cursor.timeline.contents.is_complete
    }

    /// The match as the record starts. It names the scenario and the mods with which the record ends.
    pub fn start(&self) -> &Save {
        &self.start
    }
}
