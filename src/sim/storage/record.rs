//! Writing and reading the record of a match: a save, every step since, and hashes.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::atomic::AtomicFile;
use super::error::{InFile, SaveError};
use super::frames::{FrameReader, FrameWriter, Sort};
use super::save::Save;
use super::tape::{Entry, Steps, Tape};
use crate::ecs::SaveProblem;
use crate::sim::Sim;

/// Fewer would compress badly.
const ENTRIES_A_FRAME: usize = 256;

/// Writes a match's [`Record`] as it is played.
///
/// It has only what is logged: a change through [`Sim::world_mut`] or [`Sim::run_effect`] makes the
/// replay differ.
pub struct Recorder {
    tape: Tape<AtomicFile>,
    path: PathBuf,
}

impl Recorder {
    /// Starts from the match as it is now. The file appears once it is [finished](Self::finish).
    pub fn start(sim: &mut Sim, path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let path = path.as_ref();
        let file = AtomicFile::create(path).in_file(path)?;
        let mut frames = FrameWriter::new(file, Sort::Record).in_file(path)?;
        sim.save()?.write_frames(&mut frames).in_file(path)?;
        Ok(Self { tape: Tape::new(sim, frames), path: path.into() })
    }

    /// Moves steps from memory to the file, if enough have gathered. Call it now and then.
    pub fn update(&mut self) -> Result<(), SaveError> {
        self.tape.write(ENTRIES_A_FRAME).in_file(&*self.path)
    }

    /// Ends the record with the match's present hash.
    pub fn finish(mut self, sim: &Sim) -> Result<(), SaveError> {
        self.tape.write(1).in_file(&*self.path)?;
        self.tape.unwritten.push(Entry::Hash(sim.hash().0.into()));
        self.tape.write(1).in_file(&*self.path)?;
        self.tape.frames.finish().in_file(&*self.path)?.finish().in_file(&*self.path)
    }
}

/// A recorded match, for [`SimBuilder::replay`](crate::SimBuilder::replay).
pub struct Record {
    pub(super) start: Save,
    pub(super) steps: Steps,
}

impl Record {
    /// Reads a file, and checks that it is whole.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let path = path.as_ref();
        let read = || {
            let mut frames = FrameReader::new(BufReader::new(File::open(path)?), Sort::Record)?;
            let start = Save { file: Some(path.into()), ..Save::read_frames(&mut frames)? };
            let mut steps = Steps::default();
            while let Some(frame) = frames.next()? {
                steps.add(&frame)?;
            }
            Ok::<_, SaveProblem>(Self { start, steps })
        };
        read().in_file(path)
    }

    /// The match as the record starts.
    pub fn start(&self) -> &Save {
        &self.start
    }
}
