//! Packing and unpacking the cache: a client's copy of its view, kept on disk between connections.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::ecs::{Faction, MatchStatus, SaveProblem};
use crate::net::Mirror;
use crate::sim::{Ruleset, read_cache, write_cache};

#[derive(Serialize, Deserialize)]
struct Cache {
    /// A digest of the game's content and types, and of the faction.
    seat: [u8; 32],
    /// What each extension needs in order to read the copy, by its name.
    updates: BTreeMap<String, ByteBuf>,
    status: MatchStatus,
    #[serde(with = "serde_bytes")]
    copy: Vec<u8>,
}

/// Identifies the game and the faction that a cache is for. It leaves the scripts out, since reloading them
/// changes little of a view.
fn seat(ruleset: &Ruleset, mirror: &Mirror) -> [u8; 32] {
    let faction = u64::from(mirror.view().faction()).to_le_bytes();
    blake3::keyed_hash(&ruleset.content.all, &[&ruleset.fingerprint()[..], &faction].concat())
        .into()
}

pub(super) fn pack(ruleset: &Ruleset, mirror: &Mirror) -> Result<Vec<u8>, SaveProblem> {
    write_cache(&Cache {
        seat: seat(ruleset, mirror),
        updates: ruleset.collect_extensions(&|it| it.update_for_cache(ruleset)),
        status: ruleset.schema.status.stored.clone(),
        copy: mirror.pack(),
    })
}

/// Reads a cache into a mirror, and applies the cache's updates to the ruleset's extensions.
pub(super) fn unpack(
    ruleset: &mut Ruleset,
    faction: Faction,
    bytes: &[u8],
) -> Result<Mirror, SaveProblem> {
    let mut mirror = Mirror::new(ruleset, faction);
    let cache: Cache = read_cache(bytes)?;
    if cache.seat != seat(ruleset, &mirror) {
        return Err(SaveProblem::unusable("it", "it is of another game or faction"));
    }
    let schema = ruleset
        .schema
        .with_status(&cache.status)
        .map_err(|it| SaveProblem::unusable("its status", it))?;
    let mut then = ruleset.clone();
    then.schema = schema;
    mirror.adopt(&then);
    mirror.unpack(&cache.copy).map_err(|error| SaveProblem::unusable("its contents", error))?;
    for (name, update) in cache.updates {
        ruleset
            .update_extension(&name, &update)
            .map_err(|error| SaveProblem::unusable(name, error))?;
    }
    mirror.adopt(ruleset);
    Ok(mirror)
}
