//! Asking for a role, and being given it.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{JoinRefusal, Mismatch, pack, unpack};
use crate::ecs::DecodeError;
use crate::net::identity::{KeyProof, PlayerId};
use crate::net::{Member, MemberId, Password, Role};
use crate::script::{Edition, Names, Scripts};
use crate::sim::{ClientMark, Ruleset};

/// Raised whenever a message changes.
const VERSION: u16 = 2;
/// No match comes near this, and a counter that starts below it cannot overflow.
pub(in crate::net) const MOST_COMMANDS: u64 = 1 << 62;

/// What a client has loaded.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct GameDigests {
    content: [u8; 32],
    rules: [u8; 32],
    /// Only if it can be a replica.
    pub layout: Option<[u8; 32]>,
    scripts: Option<[u8; 32]>,
    /// Its scripts before any update, for a new host that never had the last one's reload.
    loaded_scripts: Option<[u8; 32]>,
    /// How many names its scripts have, and their digest.
    names: (u32, Option<[u8; 32]>),
}

impl GameDigests {
    pub fn of(ruleset: &Ruleset, loaded: Option<&Edition>, can_replicate: bool) -> Self {
        let names = ruleset.schema.find_content::<Names>();
        Self {
            content: ruleset.content.all,
            rules: ruleset.fingerprint(),
            layout: can_replicate.then(|| ruleset.layout_digest()),
            scripts: ruleset.scripts().map(Scripts::digest),
            loaded_scripts: loaded.map(|it| it.digest),
            names: names.map(|it| (it.len() as u32, it.digest(it.len()))).unwrap_or_default(),
        }
    }

    /// If it is the server's game: which revision of the match's scripts the client's files are, and
    /// how many of the match's names it has. One who joins after a reload may have loaded the files
    /// before the edit or after it, and in an edited or modded match may number the names otherwise.
    pub fn compare(&self, ruleset: &Ruleset, as_replica: bool) -> Result<(usize, usize), Mismatch> {
        if self.content != ruleset.content.all {
            return Err(Mismatch::Content);
        } else if self.rules != ruleset.fingerprint() {
            return Err(Mismatch::Rules);
        } else if as_replica && self.layout != Some(ruleset.layout_digest()) {
            return Err(Mismatch::HiddenRules);
        }
        match (ruleset.scripts(), self.scripts) {
            (Some(scripts), Some(digest)) => {
                let count = self.names.0 as usize;
                let names = ruleset.schema.content::<Names>().digest(count);
                let shared = if names.is_some() && names == self.names.1 { count } else { 0 };
                let as_loaded = || Some((scripts.revision_with(self.loaded_scripts?)?, 0));
                let as_it_is = scripts.revision_with(digest).map(|revision| (revision, shared));
                as_it_is.or_else(as_loaded).ok_or(Mismatch::Scripts)
            }
            (None, None) => Ok((0, 0)),
            _ => Err(Mismatch::Scripts),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::net) enum Entrance {
    New {
        seat: Password,
        server: Password,
        waits_for_consent: bool,
    },
    /// The client has been in before, so it needs no password.
    Return {
        /// The number of the oldest command that it can send again.
        oldest: u64,
        /// The term of the successor that it knows of, for which this hello is a vote.
        term: Option<u64>,
    },
}

#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Hello {
    pub game: GameDigests,
    pub proof: KeyProof,
    /// The key outlasts the client, and so can own a seat.
    pub keeps_key: bool,
    /// Tells apart the clients that have one key.
    #[serde(with = "serde_bytes")]
    pub instance: [u8; 16],
    pub name: String,
    pub role: Role,
    pub entrance: Entrance,
    pub is_ready: bool,
    pub has_cache: bool,
}

pub(in crate::net) fn mark_of(player: PlayerId, instance: &[u8; 16]) -> ClientMark {
    *blake3::keyed_hash(&player.0, instance).as_bytes().first_chunk().expect("a hash is longer")
}

impl Hello {
    const BYTE_LIMIT: usize = 2048;

    pub fn mark(&self) -> ClientMark {
        mark_of(self.proof.player, &self.instance)
    }

    pub(super) fn body(&self) -> Vec<u8> {
        [&VERSION.to_le_bytes()[..], &pack(self)].concat()
    }

    pub(super) fn read(body: &[u8]) -> Result<Result<Box<Self>, JoinRefusal>, DecodeError> {
        let (&version, rest) = body.split_first_chunk().ok_or(DecodeError::Truncated)?;
        let is_sound = |hello: &Self| {
            hello.name.len() <= Member::NAME_LIMIT
                && !matches!(hello.entrance, Entrance::Return { oldest: MOST_COMMANDS.., .. })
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

#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Welcome {
    pub id: MemberId,
    pub role: Role,
    /// Empty while it is kept in the lobby, until the match starts.
    pub feed: Option<FeedStart>,
    /// The number of the client's next command to run.
    pub sequence: u64,
    /// As its receipt has them.
    pub outcomes: Vec<(u64, ByteBuf)>,
}

/// What a member is about to be sent of the world.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::net) struct FeedStart {
    pub is_replica: bool,
    /// How many entities a fogged client's view has.
    pub entities: u32,
}
