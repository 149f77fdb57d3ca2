//! The handshake's messages: a client's hello, which asks for a role, and the server's welcome.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{JoinRefusal, Mismatch, pack, unpack};
use crate::ecs::{DecodeError, MatchStatus};
use crate::net::identity::{KeyProof, PlayerId};
use crate::net::{Member, MemberId, Password, Role};
use crate::num::Tick;
use crate::sim::{ClientId, Ruleset};

/// The protocol's version. Raise it whenever a message changes.
const VERSION: u16 = 2;
/// A bound on sequence numbers. No match comes near it, and a counter that starts below it cannot overflow.
pub(in crate::net) const MAX_COMMANDS: u64 = 1 << 62;

/// Digests of the game that a client has loaded.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct GameDigests {
    content: [u8; 32],
    rules: [u8; 32],
    /// The digest of all components, hidden ones included; `None` unless the client can be a replica.
    pub layout: Option<[u8; 32]>,
    /// Each extension's version, by its name.
    extensions: BTreeMap<String, ByteBuf>,
}

impl GameDigests {
    pub fn of(ruleset: &Ruleset, can_replicate: bool) -> Self {
        Self {
            content: ruleset.content.all,
            rules: ruleset.fingerprint(),
            layout: can_replicate.then(|| ruleset.layout_digest()),
            extensions: ruleset.collect_extensions(&|it| Some(it.version(ruleset))),
        }
    }

    /// Compares the client's game with the server's. If they match, returns the position of each of the
    /// client's extensions, as `Extension::admit` gives it.
    pub fn compare(&self, ruleset: &Ruleset, as_replica: bool) -> Result<Vec<u64>, Mismatch> {
        if self.content != ruleset.content.all {
            return Err(Mismatch::Content);
        } else if self.rules != ruleset.fingerprint() {
            return Err(Mismatch::Rules);
        } else if as_replica && self.layout != Some(ruleset.layout_digest()) {
            return Err(Mismatch::HiddenRules);
        }
        let admitted = ruleset
            .named_extensions()
            .map(|(name, it)| it.admit(ruleset, self.extensions.get(name)?));
        let positions = admitted.collect::<Option<Vec<_>>>();
        positions.filter(|it| it.len() == self.extensions.len()).ok_or(Mismatch::Scripts)
    }
}

/// Whether a client joins for the first time or reconnects.
#[derive(Serialize, Deserialize)]
pub(in crate::net) enum JoinKind {
    New {
        seat: Password,
        server: Password,
        waits_for_consent: bool,
    },
    /// The client has been admitted before, so it needs no password.
    Return {
        /// The number of the oldest command that the client can send again.
        oldest: u64,
        /// The term of the successor that the client knows of. This hello is a vote for that successor.
        term: Option<u64>,
    },
}

#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Hello {
    pub game: GameDigests,
    pub proof: KeyProof,
    /// Whether the key outlasts the client, and so can own a seat.
    pub keeps_key: bool,
    /// Tells apart the clients that have one key.
    #[serde(with = "serde_bytes")]
    pub instance: [u8; 16],
    pub name: String,
    pub role: Role,
    /// The name of the role's faction, if the client's game lacks it. The rules may have created it.
    pub faction: Option<String>,
    pub join_kind: JoinKind,
    pub is_ready: bool,
    pub has_cache: bool,
    pub wants_record: bool,
}

/// The id of one run of a client. It needs the secret `instance`, so no other client can claim it.
pub(in crate::net) fn client_id_of(player: PlayerId, instance: &[u8; 16]) -> ClientId {
    *blake3::keyed_hash(&player.0, instance).as_bytes().first_chunk().expect("a hash is longer")
}

impl Hello {
    const BYTE_LIMIT: usize = 2048;

    pub fn client_id(&self) -> ClientId {
        client_id_of(self.proof.player, &self.instance)
    }

    pub(super) fn body(&self) -> Vec<u8> {
        [&VERSION.to_le_bytes()[..], &pack(self)].concat()
    }

    pub(super) fn read(body: &[u8]) -> Result<Result<Box<Self>, JoinRefusal>, DecodeError> {
        let (&version, rest) = body.split_first_chunk().ok_or(DecodeError::Truncated)?;
        let is_sound = |hello: &Self| {
            hello.name.len() <= Member::NAME_LIMIT
                && !matches!(hello.join_kind, JoinKind::Return { oldest: MAX_COMMANDS.., .. })
        };
        match u16::from_le_bytes(version) {
            VERSION if rest.len() > Self::BYTE_LIMIT => Err(DecodeError::Invalid("hello's size")),
            VERSION => {
                let hello = Some(unpack(rest)?).filter(is_sound);
                Ok(Ok(hello.ok_or(DecodeError::Invalid("hello"))?.into()))
            }
            client => Ok(Err(JoinRefusal::Version { server: VERSION, client })),
        }
    }
}

/// The server's answer to a client that it has admitted.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Welcome {
    pub id: MemberId,
    pub role: Role,
    pub status: MatchStatus,
    /// `None` if the client is kept in the lobby until the match starts.
    pub feed: Option<FeedStart>,
    /// The number of the client's next command to run.
    pub sequence: u64,
    /// The packed outcomes that the client's receipt holds, by sequence number.
    pub outcomes: Vec<(u64, ByteBuf)>,
    /// When the AI took the seat over from its last player, if it has.
    pub ai_since: Option<Tick>,
}

/// Describes the feed that a member is about to be sent: a view or the whole match.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::net) struct FeedStart {
    pub is_replica: bool,
    /// How many entities a fogged client's view has.
    pub entities: u32,
}
