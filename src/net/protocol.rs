//! The messages of a match, apart from the body of a diff. `docs/network.md` lists them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::replication::Root;
use crate::commands::{Packed, Refusal};
use crate::ecs::{BitReader, BitWriter, DecodeError, Faction};
use crate::num::Tick;
use crate::script::{Names, Scripts};
use crate::sim::Ruleset;

/// Raised whenever a message changes.
const VERSION: u16 = 1;
/// The most commands that a client may have sent and not yet heard about.
pub(super) const COMMAND_WINDOW: usize = 256;
/// The roots that each side keeps.
pub(super) const CHECKS_KEPT: usize = 256;

/// The type of a message from the server. A byte of it and the tick make the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ToClient {
    /// Numbered first, and never to change, so that every version can read why it was refused.
    Refused,
    Welcome,
    Diff,
    Synchronised,
    Heartbeat,
    Outcomes,
    Finished,
    Scripts,
    Check,
    Digests,
    Patch,
}

/// The type of a message from the server.
pub(crate) fn describe_message(message: &[u8]) -> String {
    ToClient::split(message)
        .map_or_else(|error| error.to_string(), |(kind, ..)| format!("{kind:?}"))
}

impl ToClient {
    pub const HEADER: usize = 5;

    pub fn header(self, tick: Tick) -> [u8; Self::HEADER] {
        let [a, b, c, d] = tick.0.to_le_bytes();
        [self as u8, a, b, c, d]
    }

    pub fn message(self, tick: Tick, body: &[u8]) -> Vec<u8> {
        [&self.header(tick), body].concat()
    }

    pub fn split(message: &[u8]) -> Result<(Self, Tick, &[u8]), DecodeError> {
        use ToClient::*;
        let (&[code, ref tick @ ..], body) =
            message.split_first_chunk::<{ Self::HEADER }>().ok_or(DecodeError::Truncated)?;
        let all = [
            Refused,
            Welcome,
            Diff,
            Synchronised,
            Heartbeat,
            Outcomes,
            Finished,
            Scripts,
            Check,
            Digests,
            Patch,
        ];
        let kind = all.get(usize::from(code)).ok_or(DecodeError::Invalid("message type"))?;
        Ok((*kind, Tick(u32::from_le_bytes(*tick)), body))
    }
}

/// Why a server turned a client away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum JoinRefusal {
    /// The two speak different versions of the protocol.
    #[error("the server speaks protocol version {server}, and this client version {client}")]
    Version {
        /// The server's.
        server: u16,
        /// The client's.
        client: u16,
    },
    /// They loaded different content.
    #[error("the server has other content: load the same scenario, mods and start date")]
    Content,
    /// They were built with different kinds, components or commands.
    #[error("the server runs another build of the game: its components or commands differ")]
    Rules,
    /// The game has no faction of that name.
    #[error("the match has no faction of that name")]
    NoSuchFaction,
    /// Another client plays the faction.
    #[error("another player has that seat")]
    SeatTaken,
    /// Taking a seat now would reveal its secrets.
    #[error("the match has started, and the server does not have open seats")]
    Started,
    /// The match is ending.
    #[error("the match is over")]
    Over,
    /// The client's scripts are none that the match has had.
    #[error(
        "the server runs other scripts: load the same mods, with no edit that it has not reloaded"
    )]
    Scripts,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    content: [u8; 32],
    rules: [u8; 32],
    scripts: Option<[u8; 32]>,
    /// How many names its scripts have, and their digest.
    names: (u32, Option<[u8; 32]>),
    faction: String,
    pub has_cache: bool,
}

impl Hello {
    /// Ample for any faction's name.
    const BYTE_LIMIT: usize = 1024;

    pub fn message(ruleset: &Ruleset, faction: &str, has_cache: bool) -> Vec<u8> {
        let (content, rules) = (ruleset.content_hash, ruleset.fingerprint());
        let scripts = ruleset.scripts().map(Scripts::digest);
        let names =
            ruleset.schema.find_content::<Names>().map(|it| (it.len() as u32, it.digest(it.len())));
        let hello = Self {
            content,
            rules,
            scripts,
            names: names.unwrap_or_default(),
            faction: faction.into(),
            has_cache,
        };
        [&[HELLO][..], &VERSION.to_le_bytes(), &pack(&hello)].concat()
    }

    fn read(body: &[u8]) -> Result<Result<Self, JoinRefusal>, DecodeError> {
        let (&version, rest) = body.split_first_chunk().ok_or(DecodeError::Truncated)?;
        match u16::from_le_bytes(version) {
            VERSION if rest.len() > Self::BYTE_LIMIT => Ok(Err(JoinRefusal::NoSuchFaction)),
            VERSION => unpack(rest).map(Ok),
            client => Ok(Err(JoinRefusal::Version { server: VERSION, client })),
        }
    }

    /// Which revision of the match's scripts the client's files are, and how many of the match's
    /// names it has. One who joins after a reload may have loaded the files before the edit or after
    /// it, and in a match that has been edited or modded may have numbered the names otherwise.
    pub fn scripts(&self, ruleset: &Ruleset) -> Result<(usize, usize), JoinRefusal> {
        match (ruleset.scripts(), self.scripts) {
            (Some(scripts), Some(digest)) => {
                let count = self.names.0 as usize;
                let names = ruleset.schema.content::<Names>().digest(count);
                let shared = if names.is_some() && names == self.names.1 { count } else { 0 };
                Ok((scripts.revision_with(digest).ok_or(JoinRefusal::Scripts)?, shared))
            }
            (None, None) => Ok((0, 0)),
            _ => Err(JoinRefusal::Rules),
        }
    }

    /// The faction that the client asks for, if it plays the same game.
    pub fn faction(&self, ruleset: &Ruleset) -> Result<Faction, JoinRefusal> {
        if self.content != ruleset.content_hash {
            Err(JoinRefusal::Content)
        } else if self.rules != ruleset.fingerprint() {
            Err(JoinRefusal::Rules)
        } else {
            ruleset.faction(&self.faction).ok_or(JoinRefusal::NoSuchFaction)
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Welcome {
    pub faction: Faction,
    /// The sequence number of the seat's next command.
    pub sequence: u64,
}

const HELLO: u8 = 0;
const COMMANDS: u8 = 1;
const VERDICT: u8 = 2;
const UNREADABLE: u8 = 3;
const DIGESTS: u8 = 4;

/// A message from a client.
pub(super) enum ToServer<'m> {
    Hello(Result<Hello, JoinRefusal>),
    /// Commands with consecutive sequence numbers.
    Commands {
        first: u64,
        commands: Vec<Packed>,
    },
    /// The client's root, in answer to a check or a patch.
    Verdict(Root),
    /// A diff made no sense for the client's copy.
    Unreadable,
    Digests(&'m [u8]),
}

impl<'m> ToServer<'m> {
    pub fn verdict(root: Root) -> Vec<u8> {
        [&[VERDICT], &root[..]].concat()
    }

    pub fn unreadable() -> Vec<u8> {
        vec![UNREADABLE]
    }

    pub fn digests(turn: &[u8]) -> Vec<u8> {
        [&[DIGESTS], turn].concat()
    }

    pub fn commands(first: u64, commands: &[Packed], ruleset: &Ruleset) -> Vec<u8> {
        let mut out = BitWriter::default();
        out.bits(COMMANDS.into(), 8);
        out.number(first, 64);
        out.golomb(commands.len() as u32, 1);
        commands.iter().for_each(|command| ruleset.commands.write(command, &mut out));
        out.into_bytes()
    }

    pub fn read(message: &'m [u8], ruleset: &Ruleset) -> Result<Self, DecodeError> {
        let mut input = match message.split_first().ok_or(DecodeError::Truncated)? {
            (&HELLO, body) => return Hello::read(body).map(Self::Hello),
            (&VERDICT, root) => {
                return root
                    .try_into()
                    .map(Self::Verdict)
                    .map_err(|_| DecodeError::Invalid("root"));
            }
            (&UNREADABLE, []) => return Ok(Self::Unreadable),
            (&DIGESTS, turn) => return Ok(Self::Digests(turn)),
            (&COMMANDS, body) => BitReader::new(body, &ruleset.schema),
            _ => return Err(DecodeError::Invalid("message type")),
        };
        let (first, count) = (input.number(64)?, read_count(&mut input)?);
        let commands = (0..count).map(|_| ruleset.commands.read(&mut input));
        let commands = commands.collect::<Result<_, _>>()?;
        input.finish().map(|()| Self::Commands { first, commands })
    }
}

/// The results of a client's oldest unanswered commands.
pub(super) fn write_outcomes(outcomes: &[Option<Refusal>], ruleset: &Ruleset) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.golomb(outcomes.len() as u32, 1);
    for outcome in outcomes {
        out.flag(outcome.is_some());
        outcome.iter().for_each(|refusal| ruleset.commands.write_refusal(refusal, &mut out));
    }
    out.into_bytes()
}

pub(super) fn read_outcomes(
    body: &[u8],
    ruleset: &Ruleset,
) -> Result<Vec<Option<Refusal>>, DecodeError> {
    let mut input = BitReader::new(body, &ruleset.schema);
    let outcomes = (0..read_count(&mut input)?)
        .map(|_| input.flag()?.then(|| ruleset.commands.read_refusal(&mut input)).transpose())
        .collect::<Result<_, _>>()?;
    input.finish().map(|()| outcomes)
}

fn read_count(input: &mut BitReader<'_>) -> Result<usize, DecodeError> {
    let count = input.golomb(1)? as usize;
    (count <= COMMAND_WINDOW).then_some(count).ok_or(DecodeError::Invalid("number of commands"))
}

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("messages hold nothing that can fail to serialize")
}

/// For flat types only: rmp-serde does not limit the depth of nested enums. It also accepts
/// trailing bytes, which this does not.
pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = rmp_serde::Deserializer::new(std::io::Cursor::new(bytes));
    reader.set_max_depth(8);
    let value = T::deserialize(&mut reader).map_err(|_| DecodeError::Invalid("body"))?;
    (reader.position() == bytes.len() as u64).then_some(value).ok_or(DecodeError::Trailing)
}
