//! The container of every stored format: a preamble, and frames of compressed MessagePack whose
//! checksums are chained, so that none can be lost, repeated or moved unnoticed.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ecs::{SaveProblem, from_message_pack};

const MAGIC: &[u8; 7] = b"FOGLINE";
/// The version of the stored formats. Raise it whenever a stored type changes, and keep earlier formats
/// readable.
pub(super) const FORMAT: u32 = 2;
/// The most that all the frames of a file may unpack to, in MiB. In a record it is the most for each frame.
pub(super) const LIMIT_MIB: usize = 512;
/// How many bytes of its own hash end a preamble or the head of a frame. They keep a damaged length or
/// format from being trusted.
const CHECK_BYTES: usize = 4;
const HEAD: usize = 8 + CHECK_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    Save = b'S' as isize,
    Record = b'R' as isize,
    Journal = b'J' as isize,
    Cache = b'C' as isize,
    SourceCopy = b'K' as isize,
}

impl FileKind {
    /// The kind's names in error messages: as the file that was wanted, and as the file that was found.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Save => ("save", "a save"),
            Self::Record => ("record", "a record"),
            Self::Journal => ("journal", "a journal"),
            Self::Cache => ("cache", "a cache"),
            Self::SourceCopy => ("copy of scripts", "a state folder's copy of scripts"),
        }
    }
}

fn with_check_bytes(bytes: &[u8]) -> Vec<u8> {
    [bytes, &blake3::hash(bytes).as_bytes()[..CHECK_BYTES]].concat()
}

fn has_valid_check_bytes(bytes: &[u8]) -> bool {
    let (body, check) = bytes.split_at(bytes.len() - CHECK_BYTES);
    blake3::hash(body).as_bytes().starts_with(check)
}

fn number_at(bytes: &[u8], place: usize) -> u32 {
    u32::from_le_bytes(*bytes[place..].first_chunk().expect("heads have a fixed length"))
}

pub(super) fn too_large() -> SaveProblem {
    SaveProblem::TooLarge { limit_mib: LIMIT_MIB }
}

/// How many more bytes a file's frames may unpack to.
#[derive(Clone, Copy)]
struct Budget {
    left: usize,
    is_for_each_frame: bool,
}

impl Budget {
    fn of(kind: FileKind) -> Self {
        Self { left: LIMIT_MIB << 20, is_for_each_frame: kind == FileKind::Record }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), SaveProblem> {
        let left = self.left.checked_sub(bytes).ok_or_else(too_large)?;
        self.left = if self.is_for_each_frame { self.left } else { left };
        Ok(())
    }
}

/// A place between two frames, with the checksum that the second builds on.
#[derive(Clone, Copy)]
pub(super) struct FramePlace {
    pub offset: u64,
    checksum: [u8; 32],
}

/// One value, compressed. The default is the empty frame, which ends a file.
#[derive(Clone, Default)]
pub(super) struct Frame {
    packed: Vec<u8>,
    unpacked_length: u32,
}

impl Frame {
    pub fn of(value: &impl Serialize) -> Result<Self, SaveProblem> {
        Self::compact(value, 1)
    }

    /// A frame that is compressed at a level of zstd.
    pub fn compact(value: &impl Serialize, level: i32) -> Result<Self, SaveProblem> {
        Self::compress(rmp_serde::to_vec_named(value), level)
    }

    fn compress(
        encoded: Result<Vec<u8>, rmp_serde::encode::Error>,
        level: i32,
    ) -> Result<Self, SaveProblem> {
        let bytes = encoded.map_err(|it| SaveProblem::unusable("the match", it))?;
        Budget::of(FileKind::Save).spend(bytes.len())?;
        Ok(Self {
            packed: zstd::bulk::compress(&bytes, level)?,
            unpacked_length: bytes.len() as u32,
        })
    }

    /// Reads and checks one frame of a record.
    pub fn of_record_at(
        mut file: &File,
        FramePlace { offset, checksum }: FramePlace,
    ) -> Result<Self, SaveProblem> {
        file.seek(SeekFrom::Start(offset))?;
        let (input, budget) = (BufReader::new(file), Budget::of(FileKind::Record));
        FrameReader { input, offset, checksum, budget, format: FORMAT }.required()
    }

    /// The value, if it is at most `ratio` times as large as the frame is in its file.
    pub fn value_within<T: DeserializeOwned>(&self, ratio: usize) -> Result<T, SaveProblem> {
        if self.unpacked_length as usize > (self.packed.len() + HEAD + 32) * ratio {
            return Err(Self::unreadable("a head is impossibly large".into()));
        }
        self.value()
    }

    pub fn value<T: DeserializeOwned>(&self) -> Result<T, SaveProblem> {
        from_message_pack(&self.decompress()?).map_err(Self::unreadable)
    }

    fn decompress(&self) -> Result<Vec<u8>, SaveProblem> {
        zstd::bulk::decompress(&self.packed, self.unpacked_length as usize)
            .map_err(|error| Self::unreadable(error.to_string()))
    }

    fn unreadable(cause: String) -> SaveProblem {
        SaveProblem::unusable("its contents", cause)
    }

    pub fn cost(&self) -> usize {
        self.packed.len().max(self.unpacked_length as usize)
    }

    fn head(&self) -> Vec<u8> {
        with_check_bytes(
            [self.packed.len() as u32, self.unpacked_length].map(u32::to_le_bytes).as_flattened(),
        )
    }

    fn checksum(&self, previous: &[u8; 32]) -> [u8; 32] {
        blake3::Hasher::new_keyed(previous)
            .update(&self.head())
            .update(&self.packed)
            .finalize()
            .into()
    }
}

pub(super) struct FrameWriter<W> {
    pub out: W,
    checksum: [u8; 32],
    /// This is the reader's limit, so that every file can be read again.
    budget: Budget,
}

impl<W: Write> FrameWriter<W> {
    pub fn new(mut out: W, kind: FileKind) -> Result<Self, SaveProblem> {
        let preamble =
            with_check_bytes(&[&MAGIC[..], &[kind as u8], &FORMAT.to_le_bytes()].concat());
        out.write_all(&preamble)?;
        Ok(Self { out, checksum: blake3::hash(&preamble).into(), budget: Budget::of(kind) })
    }

    /// Goes on with a record of which `out` has been given all up to a place.
    pub fn resume_record(out: W, FramePlace { checksum, .. }: FramePlace) -> Self {
        Self { out, checksum, budget: Budget::of(FileKind::Record) }
    }

    pub fn write(&mut self, frame: &Frame) -> Result<(), SaveProblem> {
        self.budget.spend(frame.cost())?;
        self.checksum = frame.checksum(&self.checksum);
        Ok(self.out.write_all(&[&frame.head(), &frame.packed, &self.checksum[..]].concat())?)
    }

    /// Goes on with the same file through another writer.
    pub fn continue_in<V>(
        self,
        convert: impl FnOnce(W) -> std::io::Result<V>,
    ) -> std::io::Result<FrameWriter<V>> {
        Ok(FrameWriter { out: convert(self.out)?, checksum: self.checksum, budget: self.budget })
    }

    pub fn finish(mut self) -> Result<W, SaveProblem> {
        self.write(&Frame::default()).map(|()| self.out)
    }
}

pub(super) struct FrameReader<R> {
    input: R,
    offset: u64,
    checksum: [u8; 32],
    budget: Budget,
    pub format: u32,
}

impl<R: Read> FrameReader<R> {
    pub fn new(input: R, wanted: FileKind) -> Result<Self, SaveProblem> {
        let mut reader =
            Self { input, offset: 0, checksum: [0; 32], budget: Budget::of(wanted), format: 0 };
        let foreign = |found| SaveProblem::Foreign { found, wanted: wanted.names().0 };
        let mut preamble = reader.take_up_to(MAGIC.len())?;
        if !MAGIC.starts_with(&preamble) {
            return Err(foreign(SaveProblem::OF_ANOTHER_PROGRAM));
        }
        preamble.extend(reader.take(5 + CHECK_BYTES)?);
        let (code, found) = (preamble[MAGIC.len()], number_at(&preamble, MAGIC.len() + 1));
        match [
            FileKind::Save,
            FileKind::Record,
            FileKind::Journal,
            FileKind::Cache,
            FileKind::SourceCopy,
        ]
        .into_iter()
        .find(|&it| it as u8 == code)
        {
            _ if !has_valid_check_bytes(&preamble) => Err(SaveProblem::Damaged { offset: 0 }),
            _ if found > FORMAT => Err(SaveProblem::Newer { found, known: FORMAT }),
            Some(kind) if kind == wanted => {
                Ok(Self { checksum: blake3::hash(&preamble).into(), format: found, ..reader })
            }
            other => Err(foreign(other.map_or("another of Fogline's files", |it| it.names().1))),
        }
    }

    /// Reads at most `length` bytes. Memory grows with the bytes that exist, not with the length that a file
    /// claims.
    fn take_up_to(&mut self, length: usize) -> Result<Vec<u8>, SaveProblem> {
        let mut bytes = Vec::new();
        self.offset += (&mut self.input).take(length as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    fn take(&mut self, length: usize) -> Result<Vec<u8>, SaveProblem> {
        let bytes = Some(self.take_up_to(length)?).filter(|bytes| bytes.len() == length);
        bytes.ok_or(SaveProblem::Truncated { length: self.offset })
    }

    /// Reads the next frame. Returns `None` at the end of the file.
    pub fn next(&mut self) -> Result<Option<Frame>, SaveProblem> {
        let damaged = SaveProblem::Damaged { offset: self.offset };
        let head = self.take(HEAD)?;
        if !has_valid_check_bytes(&head) {
            return Err(damaged);
        }
        let (length, unpacked_length) = (number_at(&head, 0), number_at(&head, 4));
        self.budget.spend(length.max(unpacked_length) as usize)?;
        let frame = Frame { packed: self.take(length as usize)?, unpacked_length };
        self.checksum = frame.checksum(&self.checksum);
        if self.take(32)? != self.checksum {
            Err(damaged)
        } else if length > 0 {
            Ok(Some(frame))
        } else if self.take_up_to(1)?.is_empty() {
            Ok(None)
        } else {
            Err(SaveProblem::unusable("its end", "more bytes follow it"))
        }
    }

    pub fn place(&self) -> FramePlace {
        FramePlace { offset: self.offset, checksum: self.checksum }
    }

    pub fn required(&mut self) -> Result<Frame, SaveProblem> {
        self.next()?.ok_or_else(|| SaveProblem::unusable("its contents", "a part is missing"))
    }

    /// After a damaged frame, whether another follows. If so, the damage is not a torn last write.
    fn has_later_frame(&mut self) -> Result<bool, SaveProblem> {
        let mut bytes = Vec::new();
        while let more @ [_, ..] = &self.take_up_to(1 << 16)?[..] {
            bytes.drain(..bytes.len().saturating_sub(HEAD - 1));
            bytes.extend_from_slice(more);
            if bytes.windows(HEAD).any(has_valid_check_bytes) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes on each frame of a file that is appended to, with the place after it. It drops a last one that a crash
    /// has torn.
    pub fn read_appended(
        &mut self,
        mut take: impl FnMut(Frame, FramePlace) -> Result<(), SaveProblem>,
    ) -> Result<Ending, SaveProblem> {
        loop {
            let start = self.offset;
            match self.next() {
                Ok(Some(frame)) => take(frame, self.place())?,
                Ok(None) => return Ok(Ending::Whole),
                Err(problem) if !is_damage(&problem) || self.has_later_frame()? => {
                    return Err(problem);
                }
                Err(_) if self.offset > start => return Ok(Ending::TornAt(start)),
                Err(_) => return Ok(Ending::Open),
            }
        }
    }
}

/// How a file that is appended to ends.
#[derive(PartialEq)]
pub(super) enum Ending {
    /// The file ends with the empty frame.
    Whole,
    /// The file ends after a whole frame, but lacks the empty frame.
    Open,
    /// The file ends in a torn frame, which starts at this offset.
    TornAt(u64),
}

pub(super) fn is_damage(problem: &SaveProblem) -> bool {
    matches!(
        problem,
        SaveProblem::Truncated { .. } | SaveProblem::Damaged { .. } | SaveProblem::Foreign { .. }
    )
}

/// Encodes the file of a client's cache, which holds one frame.
pub(crate) fn write_cache(cache: &impl Serialize) -> Result<Vec<u8>, SaveProblem> {
    let mut frames = FrameWriter::new(Vec::new(), FileKind::Cache)?;
    frames.write(&Frame::of(cache)?)?;
    frames.finish()
}

pub(crate) fn read_cache<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, SaveProblem> {
    FrameReader::new(bytes, FileKind::Cache)?.required()?.value()
}
