//! The messages of a match, apart from the body of a diff. `docs/network.md` lists them.

mod hello;
mod input;
mod migration;
mod refusal;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use hello::{
    FeedStart, GameDigests, Hello, JoinKind, MAX_COMMANDS, Welcome, client_id_of,
};
pub(crate) use input::{
    Acknowledgement, INPUT_BYTES, Input, MAX_INPUT_STREAMS, Report, STAMP_REACH, Steered,
};
pub(super) use migration::{
    Checkpoint, Confirmation, LEASE, SuccessorNotice, TakeoverNotice, Token, VOTE_TIME, Voter,
    votes_needed,
};
pub(super) use refusal::{DisconnectNotice, Mismatch};
pub use refusal::{Dismissal, JoinRefusal};

use super::Invitation;
use super::replication::Root;
use crate::commands::{Outcome, Packed};
use crate::ecs::{BitReader, BitWriter, Codec, DecodeError, Faction, Span, from_message_pack};
use crate::num::Tick;
use crate::sim::{COMMAND_WINDOW, Ruleset};

/// How many of the latest checks the server and the client each keep.
pub(super) const CHECKS_KEPT: usize = 256;

/// The type of a message from the server. A message's header is this type as one byte, and then the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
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
    Mismatch,
    Waiting,
    DisconnectNotice,
    LobbyUpdate,
    Chat,
    Throttled,
    Successor,
    MigrationState,
    Snapshot,
    Steps,
    /// Outcomes that count only with the diff that follows them.
    EarlyOutcomes,
    Steered,
    Correction,
    /// The match has started, and a member that was kept in the lobby is now sent the world.
    FeedStart,
    /// The owners of the seats, without passwords, for a replica's saves.
    Owners,
    Checkpoint,
    /// The answer to a [`TakeoverNotice`]: whether this host has stopped.
    Yielded,
    /// The match's settings, factions and result. It comes before any message that needs them.
    Status,
    /// In a match of turns, all of the header's tick has been sent.
    TurnArrived,
    /// A [`RecordPiece`].
    Record,
}

/// A part of the record of a match that has ended.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordPiece {
    pub offset: usize,
    /// The length of the whole record.
    pub total: usize,
    pub bytes: serde_bytes::ByteBuf,
}

impl RecordPiece {
    /// The largest record that is sent.
    pub const MAX_TOTAL: usize = 256 << 20;
}

/// Names the type of a message from the server, or says why its header cannot be read.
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
        let (&[code, ref tick @ ..], body) =
            message.split_first_chunk::<{ Self::HEADER }>().ok_or(DecodeError::Truncated)?;
        let kind = Self::from_repr(code).ok_or(DecodeError::Invalid("message type"))?;
        Ok((kind, Tick(u32::from_le_bytes(*tick)), body))
    }
}

/// What a member may ask at any time.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Ready(bool),
    Pause(bool),
    Say(String),
    /// The client predicts its commands, so their results must arrive together with their outcomes.
    Promptness,
    /// The client listens at this address, and will host if it is named the successor. The flag says whether
    /// it asks to be preferred.
    Offer(Invitation, bool),
    Confirm(Confirmation),
    /// The client will neither vote for nor be the successor of this term.
    ForgetSuccessor(u64),
    /// The player has ended the turn of this tick, or takes that back.
    EndTurn(Tick, bool),
    Rename(String),
    /// The member no longer wants the role for which it waits.
    Withdraw,
}

impl Request {
    const BYTE_LIMIT: usize = 2048;
}

const HELLO: u8 = 0;
const COMMANDS: u8 = 1;
const VERDICT: u8 = 2;
const UNREADABLE: u8 = 3;
const DIGESTS: u8 = 4;
const REQUEST: u8 = 5;
const FOLLOWED: u8 = 6;
const SWITCHED: u8 = 7;
const SWITCH: u8 = 8;
const INPUT: u8 = 9;
const TAKEOVER: u8 = 10;

/// A message from a client.
pub(super) enum ToServer<'m> {
    Hello(Result<Box<Hello>, JoinRefusal>),
    /// A member asks for another role.
    Switch(Result<Box<Hello>, JoinRefusal>),
    /// The client has read the welcome to its new role. Its earlier messages were meant for the old role.
    Switched,
    Request(Request),
    /// A replica has played a batch or loaded a snapshot, and says whether it still agrees.
    Followed(bool),
    Input(&'m [u8]),
    /// Commands with consecutive sequence numbers.
    Commands {
        first: u64,
        commands: Vec<Packed>,
    },
    /// The root hash of the client's view, in answer to a check or a patch.
    Verdict(Root),
    /// A diff made no sense for the client's copy.
    Unreadable,
    Digests(&'m [u8]),
    /// A new host sends this in place of a hello.
    Takeover(TakeoverNotice),
}

impl<'m> ToServer<'m> {
    pub fn hello(hello: &Hello, is_switch: bool) -> Vec<u8> {
        [vec![if is_switch { SWITCH } else { HELLO }], hello.body()].concat()
    }

    pub fn input(body: &[u8]) -> Vec<u8> {
        [&[INPUT], body].concat()
    }

    pub fn switched() -> Vec<u8> {
        vec![SWITCHED]
    }

    pub fn request(request: &Request) -> Vec<u8> {
        [vec![REQUEST], pack(request)].concat()
    }

    pub fn takeover(notice: &TakeoverNotice) -> Vec<u8> {
        [vec![TAKEOVER], pack(notice)].concat()
    }

    pub fn followed(agrees: bool) -> Vec<u8> {
        vec![FOLLOWED, agrees.into()]
    }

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
            (&SWITCH, body) => return Hello::read(body).map(Self::Switch),
            (&INPUT, body) => return Ok(Self::Input(body)),
            (&SWITCHED, []) => return Ok(Self::Switched),
            (&REQUEST, body) if body.len() <= Request::BYTE_LIMIT => {
                return unpack(body).map(Self::Request);
            }
            (&TAKEOVER, body) if body.len() <= Request::BYTE_LIMIT => {
                return unpack(body).map(Self::Takeover);
            }
            (&FOLLOWED, &[agrees @ (0 | 1)]) => return Ok(Self::Followed(agrees == 1)),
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

/// Encodes the outcomes of a client's oldest unanswered commands.
pub(super) fn write_outcomes(outcomes: &[Outcome], ruleset: &Ruleset) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.golomb(outcomes.len() as u32, 1);
    for Outcome { refusal, created, .. } in outcomes {
        out.flag(refusal.is_some());
        refusal.iter().for_each(|refusal| ruleset.commands.write_refusal(refusal, &mut out));
        let created =
            created.iter().filter_map(|it| Some((ruleset.schema.kind_index(it.0)? as u32, it.1)));
        Vec::from_iter(created).write(Span::ANY, &mut out);
    }
    out.into_bytes()
}

/// Decodes outcomes. The message has no sequence numbers, so those are left at zero.
pub(super) fn read_outcomes(
    body: &[u8],
    issuer: Faction,
    ruleset: &Ruleset,
) -> Result<Vec<Outcome>, DecodeError> {
    let mut input = BitReader::new(body, &ruleset.schema);
    let typed = |(kind, handle): (u32, u32)| {
        Some((ruleset.schema.kinds.get(kind as usize)?.type_id, handle))
    };
    let outcomes = (0..read_count(&mut input)?).map(|_| {
        let refusal =
            input.flag()?.then(|| ruleset.commands.read_refusal(&mut input)).transpose()?;
        let created =
            Vec::read(Span::ANY, &mut input)?.into_iter().map(typed).collect::<Option<_>>();
        Ok(Outcome {
            issuer,
            sequence: 0,
            refusal,
            created: created.ok_or(DecodeError::Invalid("kind"))?,
        })
    });
    let outcomes = outcomes.collect::<Result<_, _>>()?;
    input.finish().map(|()| outcomes)
}

fn read_count(input: &mut BitReader<'_>) -> Result<usize, DecodeError> {
    let count = input.golomb(1)? as usize;
    (count <= COMMAND_WINDOW).then_some(count).ok_or(DecodeError::Invalid("number of commands"))
}

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("messages hold nothing that can fail to serialize")
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    from_message_pack(bytes).map_err(|_| DecodeError::Invalid("body"))
}
