//! A state folder's copy of its match's scripts, so that a journal can be played after their files were
//! edited.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::atomic::write_atomically;
use super::error::{InFile, SaveError};
use super::frames::{FileKind, Frame, FrameReader, FrameWriter};
use crate::ecs::SaveProblem;
use crate::sim::{PartDigests, Ruleset};

const FILE: &str = "scripts.fog";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SourceCopy {
    /// Each extension's source, by the extension's name.
    pub sources: BTreeMap<String, ByteBuf>,
    /// Digests of the game's other content, so that an error can name what has changed.
    pub parts: PartDigests,
}

/// Opens the file. Returns the content digest in its first frame, and a reader that is at the copy itself.
fn open(folder: &Path) -> Result<([u8; 32], FrameReader<BufReader<File>>), SaveProblem> {
    let mut frames =
        FrameReader::new(BufReader::new(File::open(folder.join(FILE))?), FileKind::SourceCopy)?;
    Ok((frames.required()?.value()?, frames))
}

impl SourceCopy {
    /// Reads the copy. Returns `None` if it is missing or damaged; the game's own files may then still
    /// match.
    pub fn read(folder: &Path) -> Option<Self> {
        open(folder).and_then(|(_, mut frames)| frames.required()?.value()).ok()
    }

    /// Writes the copy, unless the one that is there is whole and of the same content.
    pub fn write(folder: &Path, ruleset: &Ruleset) -> Result<(), SaveError> {
        let digest = ruleset.content_digest();
        if open(folder).is_ok_and(|(kept, mut frames)| kept == digest && frames.required().is_ok())
        {
            return Ok(());
        }
        let (sources, parts) = (
            ruleset.collect_extensions(&|it| Some(it.copy_source())),
            ruleset.content.parts.clone(),
        );
        let path = folder.join(FILE);
        let write = || {
            let mut frames = FrameWriter::new(Vec::new(), FileKind::SourceCopy)?;
            frames.write(&Frame::of(&digest)?)?;
            frames.write(&Frame::of(&Self { sources, parts })?)?;
            Ok::<_, SaveProblem>(write_atomically(&path, &frames.finish()?)?)
        };
        write().in_file(&*path)
    }
}
