//! `Save`: a match at the end of a step, and reading and writing its file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::atomic::write_atomically;
use super::error::{InFile, SaveError};
use super::fitting::Fitting;
use super::frames::{FORMAT, FileKind, Frame, FrameReader, FrameWriter};
use super::record::RecordMark;
use crate::commands::{CommandLayouts, StoredOrder};
use crate::ecs::{SaveProblem, StateHash, StoredWorld};
use crate::num::{Date, Tick};
use crate::sim::content::ValueDigest;
use crate::sim::directives::FORMAT_1_EXTENSION;
use crate::sim::receipts::Receipts;
use crate::sim::{GameSource, Ruleset, Sim};
use crate::systems::StoredTimers;
use crate::visibility::{RecordedLevels, StoredKnowledge};

/// What can be known of a save without its game.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Header {
    /// The version of Fogline that wrote the save.
    pub fogline: String,
    pub source: Option<StoredSource>,
    pub date: Date,
    pub tick: Tick,
    pub steps: u64,
    pub hash: [u8; 32],
    /// Digests of the game's files, and of its types and factions.
    pub content: [u8; 32],
    pub layout: [u8; 32],
    /// The format in which `content` was worked out, which a copy of the file keeps.
    #[serde(default = "first_format")]
    pub format: u32,
    /// The digest of each value that the game has given to `SimBuilder::content`.
    #[serde(default)]
    pub values: Vec<ValueDigest>,
    /// Who owns each seat, in a form that only a server reads. It is not hashed.
    #[serde(default)]
    pub accounts: Option<ByteBuf>,
    /// Where the match's record had got to.
    #[serde(default)]
    pub record: Option<RecordMark>,
    #[serde(default)]
    pub fitting: Fitting,
}

fn first_format() -> u32 {
    1
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredSource {
    scenario: Option<String>,
    mods: Vec<String>,
    start: Option<Date>,
}

impl From<&GameSource> for StoredSource {
    fn from(GameSource { scenario, mods, start }: &GameSource) -> Self {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        Self {
            scenario: scenario.as_ref().map(text),
            mods: mods.iter().map(text).collect(),
            start: *start,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub world: StoredWorld,
    pub timers: Vec<StoredTimers>,
    pub knowledge: StoredKnowledge,
    /// Only a state that a replay has shown has levels. Otherwise they follow from sight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<RecordedLevels>,
    #[serde(default)]
    pub extensions: BTreeMap<String, ByteBuf>,
    /// Format 1 stores its only extension's data here, as a plain value rather than as bytes.
    #[serde(default, skip_serializing)]
    pub scripts: Option<serde_json::Value>,
    pub commands: CommandLayouts,
    /// How many commands have run: the operator's, and then each faction's.
    pub executed: Vec<u64>,
    pub waiting: Vec<StoredOrder>,
    pub receipts: Receipts,
}

/// All that a match's future depends on, secrets and seed included, and who owns its seats.
/// [`SimBuilder::load`](crate::SimBuilder::load) resumes the match.
///
/// ```
/// use fogline::strategy::Strategy;
/// use fogline::{Game, Save};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("earth.fog");
/// let earth = Strategy::earth();
/// let mut played = earth.builder().build()?;
/// played.run_days(10);
/// played.save()?.write(&path)?;
///
/// let mut resumed = earth.builder().load(&Save::read(&path)?)?;
/// played.run_days(10);
/// resumed.run_days(10);
/// assert_eq!(resumed.hash(), played.hash());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Save {
    pub(super) header: Header,
    pub(super) state: Frame,
    pub(super) file: Option<PathBuf>,
}

impl Ruleset {
    pub(super) fn saved_extensions(&self) -> BTreeMap<String, ByteBuf> {
        self.collect_extensions(&|it| Some(it.save(self)))
    }
}

impl Header {
    /// Makes the header of a match. The caller must fill in `hash`.
    pub fn of(sim: &Sim) -> Self {
        Self {
            fogline: env!("CARGO_PKG_VERSION").into(),
            source: sim.source.as_ref().map(StoredSource::from),
            date: sim.now().date(),
            tick: sim.world.tick,
            steps: sim.steps(),
            hash: [0; 32],
            content: sim.ruleset.content_digest(),
            layout: sim.ruleset.layout_digest(),
            format: FORMAT,
            values: sim.ruleset.content.values.clone(),
            accounts: sim.hosting.accounts.as_ref().map(|it| it.to_vec().into()),
            record: sim.capture.mark(),
            fitting: sim.fitting,
        }
    }

    pub fn source(&self) -> Option<GameSource> {
        self.source.as_ref().map(|it| GameSource {
            scenario: it.scenario.as_ref().map(PathBuf::from),
            mods: it.mods.iter().map(PathBuf::from).collect(),
            start: it.start,
        })
    }

    /// How a game differs from the one that was saved, if it does.
    pub fn change_in(&self, ruleset: &Ruleset) -> Option<&'static str> {
        if !self.is_of_content(ruleset) {
            return Some("the game's content or a mod's files have changed");
        }
        (self.layout != ruleset.layout_digest())
            .then_some("the game's components or commands have changed")
    }

    /// Whether a game has the very content that was saved.
    pub fn is_of_content(&self, ruleset: &Ruleset) -> bool {
        let digest = if self.format == 1 {
            ruleset.format_1_content_digest()
        } else {
            ruleset.content_digest()
        };
        self.content == digest
    }
}

impl Save {
    /// Reads a file, and checks that it is whole.
    ///
    /// # Errors
    /// If the file cannot be read, is not a save, is damaged or too large, or has a newer format.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::read_path(path.as_ref())
    }

    fn read_path(path: &Path) -> Result<Self, SaveError> {
        let save =
            Self::read_from(BufReader::new(File::open(path).in_file(path)?)).in_file(path)?;
        Ok(Self { file: Some(path.into()), ..save })
    }

    /// Writes a file all at once. If that fails or is cut off, any earlier file is left whole.
    ///
    /// # Errors
    /// If the file cannot be written, or the save is over the size limit.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        write_atomically(path.as_ref(), &self.to_bytes()?).in_file(path.as_ref())
    }

    /// Reads a save from the bytes of its file, and checks that it is whole.
    ///
    /// # Errors
    /// If the bytes are not a save, are damaged or too large, or have a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        Ok(Self::read_from(bytes)?)
    }

    /// The bytes of the save's file.
    ///
    /// # Errors
    /// If the save is over the size limit, or cannot be compressed.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        let mut frames = FrameWriter::new(Vec::new(), FileKind::Save)?;
        frames.write(&Frame::of(&self.header)?)?;
        frames.write(&self.state)?;
        Ok(frames.finish()?)
    }

    /// The scenario and mods that were given to [`SimBuilder::source`](crate::SimBuilder::source), if any.
    pub fn source(&self) -> Option<GameSource> {
        self.header.source()
    }

    /// The match's date when it was saved.
    pub fn date(&self) -> Date {
        self.header.date
    }

    /// The match's [hash](Sim::hash) as it was saved.
    pub fn hash(&self) -> StateHash {
        StateHash(self.header.hash.into())
    }

    pub(super) fn state(&self) -> Result<State, SaveProblem> {
        let mut state = self.state.value::<State>()?;
        if let Some(scripts) = state.scripts.take() {
            let packed = rmp_serde::to_vec_named(&scripts).expect("JSON always serializes");
            state.extensions.insert(FORMAT_1_EXTENSION.into(), packed.into());
        }
        Ok(state)
    }

    /// Replaces the scenario and mod paths with another save's, or removes them.
    pub(crate) fn with_source_of(mut self, other: Option<&Self>) -> Self {
        self.header.source = other.and_then(|it| it.header.source.clone());
        self
    }

    /// Removes the accounts and the place of the record, since a record or a replica must not be given password
    /// hashes or the host's paths.
    pub(super) fn without_secrets_of_the_host(mut self) -> Self {
        (self.header.accounts, self.header.record) = (None, None);
        self
    }

    fn read_from(input: impl Read) -> Result<Self, SaveProblem> {
        let mut frames = FrameReader::new(input, FileKind::Save)?;
        let save =
            Self { header: frames.required()?.value()?, state: frames.required()?, file: None };
        frames.next()?.map_or(Ok(save), |_| {
            Err(SaveProblem::unusable("its contents", "there is a part too many"))
        })
    }
}
