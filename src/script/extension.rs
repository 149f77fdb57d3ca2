//! Scripts as an [`Extension`]: the one way in which a match and its network reach them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::load::{History, LoadMode, Setup};
use super::revisions::StoredScripts;
use super::sources::Patch;
use super::state::Runtime;
use super::{Names, Scripts, play};
use crate::ecs::{BuildError, Entities, Faction, from_message_pack};
use crate::sim::{Extension, GameError, Ruleset, SavedExtension, SimBuilder, Views};
use crate::systems::World;

/// What a builder has been given for its scripts.
#[derive(Default)]
pub struct ScriptSource {
    pub(super) setup: Setup,
    pub(super) history: History,
    pub(super) mode: LoadMode,
}

/// A reload: the new texts, and the texts that they replace, which a replay needs and the disk no longer has.
#[derive(Serialize, Deserialize)]
pub(super) enum Edit {
    Edit(Patch, Patch),
    /// As stored in format 1, where the state hash covers the scripts' exact texts after a reload.
    Reload(Patch, Patch),
}

/// What a client tells a server of its scripts.
#[derive(Serialize, Deserialize)]
struct Version {
    digest: [u8; 32],
    /// The digest before any update, for a new host that never had the last host's reload.
    first_digest: [u8; 32],
    /// How many names the client's scripts have, and their digest.
    names: (u32, Option<[u8; 32]>),
}

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("texts and numbers always serialize")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BuildError> {
    from_message_pack(bytes)
        .map_err(|it| BuildError::Invalid(format!("the stored scripts cannot be read: {it}")))
}

/// A client's position: the revision of its files, and how many of the match's names it has.
fn position(revision: usize, names: usize) -> u64 {
    (revision as u64) << 32 | names as u64
}

fn restore(saved: SavedExtension<'_>) -> Result<StoredScripts, BuildError> {
    let mut stored: StoredScripts = unpack(saved.state)?;
    if let Some(last) = saved.last_state {
        stored.take_names_of(unpack(last)?);
    }
    if saved.is_exact {
        let replaced = |edit: &_| {
            let (Edit::Edit(_, undo) | Edit::Reload(_, undo)) = unpack(edit).ok()?;
            Some(undo)
        };
        stored.pin(
            saved.later_edits.iter().filter_map(|it| replaced(it)),
            saved.source.and_then(|it| unpack(it).ok()),
        );
    }
    Ok(stored)
}

impl Extension for Scripts {
    type Source = ScriptSource;
    type Cache = Runtime;

    fn name() -> &'static str {
        "scripts"
    }

    fn register(source: &ScriptSource, mut builder: SimBuilder) -> SimBuilder {
        let components = source.setup.components(&builder.parts.schema);
        builder.parts.schema.components.extend(components);
        builder
    }

    fn load(
        source: &mut ScriptSource,
        ruleset: &mut Ruleset,
        saved: Option<SavedExtension<'_>>,
    ) -> Result<Self, BuildError> {
        let (setup, stored) = (std::mem::take(&mut source.setup), saved.map(restore).transpose()?);
        let schema = std::sync::Arc::make_mut(&mut ruleset.schema);
        let start = web_time::Instant::now();
        let scripts = setup.load(schema, stored, &mut source.history, source.mode)?;
        tracing::info!(
            "loaded {} script files in {:.2} s",
            scripts.findings.files,
            start.elapsed().as_secs_f32()
        );
        if source.mode == LoadMode::Play {
            if let Some(error) = scripts.errors().next() {
                return Err(BuildError::Invalid(error.to_string()));
            }
            scripts.log_summary();
        }
        Ok(scripts)
    }

    fn digest(&self) -> [u8; 32] {
        self.revisions().digest()
    }

    fn part_digests(&self) -> Vec<(String, [u8; 32])> {
        self.digests().files.clone()
    }

    fn start(&self, source: ScriptSource, world: &mut World) {
        play::start(world, source.history);
    }

    fn begin_match(&self, world: &mut World) {
        play::begin_match(world);
    }

    fn begin_step(&self, world: &mut World) {
        play::begin_step(world);
    }

    fn before_systems(&self, world: &mut World) {
        play::remove_expired(world);
    }

    fn after_systems(&self, world: &mut World) {
        play::run_tick(world);
    }

    fn after_handlers(&self, world: &mut World, round: u32) -> bool {
        play::run_jobs(world, round)
    }

    fn update_cache(&self, world: &mut World) {
        play::index_effects(world);
        play::unindex_despawned(world);
        play::outdate_answers(world);
    }

    fn decide(&self, world: &mut World, views: Views<'_>) -> bool {
        play::answer_due(world, views.knowledge)
    }

    fn end_step(&self, world: &mut World, views: Views<'_>, is_tick: bool) {
        play::list_decisions(world, views, is_tick);
    }

    fn days_to_rewrite(&self) -> u32 {
        play::DAYS_BETWEEN_LISTS
    }

    fn rebuild_cache(&self, world: &mut World) {
        play::rebuild_caches(world);
    }

    fn fork_cache(cache: &Runtime) -> Option<Runtime> {
        Some(cache.fork())
    }

    fn find_stale_cache(&self, world: &Entities) -> Option<String> {
        play::find_stale(world)
    }

    fn set_player(&self, world: &mut World, faction: Faction, has_player: bool) {
        play::set_player(world, faction, has_player);
    }

    fn has_player(&self, world: &Entities, faction: Faction) -> bool {
        play::has_player(world, faction)
    }

    fn awaited_answer(&self, world: &Entities, faction: Faction) -> Option<u32> {
        play::major_event_of(world, faction)
    }

    fn revision(&self) -> usize {
        Scripts::revision(self)
    }

    fn edited(&self, ruleset: &mut Ruleset, edit: &[u8]) -> Result<Self, GameError> {
        let (patch, hashes_text) = match from_message_pack(edit)? {
            Edit::Edit(patch, _) => (patch, false),
            Edit::Reload(patch, _) => (patch, true),
        };
        Ok(self.reloaded(&mut ruleset.schema, &patch, hashes_text)?)
    }

    fn after_edit(&self, world: &mut World) {
        play::after_reload(world);
    }

    fn save(&self, ruleset: &Ruleset) -> Vec<u8> {
        pack(&StoredScripts::of(self, ruleset.schema.content()))
    }

    fn copy_source(&self) -> Vec<u8> {
        pack(&self.copy())
    }

    fn edit_after_recovery(&self) -> Result<Option<Vec<u8>>, GameError> {
        Ok(self.edit_for(self.edits_since_start()?))
    }

    fn version(&self, ruleset: &Ruleset) -> Vec<u8> {
        let names = ruleset.schema.content::<Names>();
        let names = (names.len() as u32, names.digest(names.len()));
        pack(&Version { digest: self.digest(), first_digest: self.revisions().first(), names })
    }

    /// A client that joins after a reload may have loaded the files before the edit or after it. In an
    /// edited or modded match it may also number the names otherwise.
    fn admit(&self, ruleset: &Ruleset, version: &[u8]) -> Option<u64> {
        let Version { digest, first_digest, names: (count, names) } = unpack(version).ok()?;
        let own_names = ruleset.schema.content::<Names>().digest(count as usize);
        let shared = if own_names.is_some() && own_names == names { count as usize } else { 0 };
        let as_it_is = self.revisions().find(digest).map(|revision| position(revision, shared));
        as_it_is.or_else(|| Some(position(self.revisions().find(first_digest)?, 0)))
    }

    fn update_for(&self, ruleset: &Ruleset, client: &mut u64) -> Option<Vec<u8>> {
        let names = ruleset.schema.content::<Names>();
        let had = std::mem::replace(client, position(self.revision(), names.len()));
        (had != *client).then(|| pack(&self.update_since((had >> 32) as usize, names, had as u32)))
    }

    fn update_for_cache(&self, ruleset: &Ruleset) -> Option<Vec<u8>> {
        Some(pack(&Self::renumbering(ruleset.schema.content())))
    }

    fn updated(&self, ruleset: &mut Ruleset, update: &[u8]) -> Result<Option<Self>, GameError> {
        self.apply_update(&mut ruleset.schema, from_message_pack(update)?)
    }

    fn format_1_digest(&self) -> [u8; 32] {
        self.sources.text_digest()
    }

    fn hashed_digest(&self) -> [u8; 32] {
        self.revisions().text_digest.unwrap_or(self.digest())
    }
}
