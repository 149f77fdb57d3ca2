//! Making a record from a save of each tick, which is how a record of 0.1.0 is converted. It needs no game.

use std::io::Read;
use std::path::Path;

use super::super::atomic::AtomicFile;
use super::super::error::{InFile, SaveError};
use super::super::frames::{FileKind, FrameWriter, LIMIT_MIB, too_large};
use super::super::loading::MAX_COUNTER;
use super::super::save::{Header, Save};
use super::Record;
use super::capture::{CapturedStep, StateRows};
use super::parts::Segment;
use super::recorder::new_segment_id;
use super::writer::PartWriter;
use crate::ecs::{SaveProblem, from_message_pack};

fn unusable(cause: impl ToString) -> SaveProblem {
    SaveProblem::unusable("the saves that it is to be made of", cause)
}

/// Reads bytes that follow their length.
fn read_piece(input: &mut dyn Read) -> Result<Vec<u8>, SaveProblem> {
    let (mut length, mut bytes) = ([0; 4], Vec::new());
    input.read_exact(&mut length).map_err(|_| unusable("they stop before their end"))?;
    let length = Some(u32::from_le_bytes(length) as usize)
        .filter(|&it| it <= LIMIT_MIB << 20)
        .ok_or_else(too_large)?;
    input.take(length as u64).read_to_end(&mut bytes)?;
    if bytes.len() == length { Ok(bytes) } else { Err(unusable("they stop before their end")) }
}

/// Reads a save and its levels. Returns `None` at the end.
fn read_tick(input: &mut dyn Read) -> Result<Option<(Header, StateRows)>, SaveProblem> {
    let bytes = read_piece(input)?;
    if bytes.is_empty() {
        return Ok(None);
    }
    let save = Save::from_bytes(&bytes).map_err(unusable)?.without_secrets_of_the_host();
    let mut state = save.state()?;
    state.receipts = Default::default();
    state.levels = Some(from_message_pack(&read_piece(input)?).map_err(unusable)?);
    Ok(Some((save.header, StateRows::of(state))))
}

fn import(input: &mut dyn Read, path: &Path) -> Result<(), SaveProblem> {
    let (header, whole) = read_tick(input)?.ok_or_else(|| unusable("there are none"))?;
    let (frames, mut last) = (
        FrameWriter::new(AtomicFile::create(path)?, FileKind::Record)?,
        (header.steps, header.tick),
    );
    let segment = Segment {
        id: new_segment_id()?,
        parent: None,
        has_same_game: false,
        has_commands: false,
        program: None,
        header,
    };
    let mut parts = PartWriter::start(frames, segment, &whole, 0)?;
    while let Some((Header { steps, tick, .. }, whole)) = read_tick(input)? {
        if steps <= last.0 || steps > MAX_COUNTER || last.1.0.checked_add(1) != Some(tick.0) {
            return Err(unusable("they are not in order"));
        }
        last = (steps, tick);
        parts.add(&CapturedStep {
            steps,
            tick,
            is_tick: true,
            orders: Vec::new(),

            state: Ok(whole),
        })?;
    }
    Ok(parts.finish(None)?.finish().map(drop)?)
}

impl Record {
    /// Writes a record from the saves that `tools/upgrade-record` streams from a record of 0.1.0. The new record has
    /// no commands, so it is shown and not verified.
    ///
    /// # Errors
    /// If the stream is cut off or holds something else, or the file cannot be written. No file is then left.
    pub fn import(mut saves: impl Read, path: impl AsRef<Path>) -> Result<(), SaveError> {
        import(&mut saves, path.as_ref()).in_file(path.as_ref())
    }
}
