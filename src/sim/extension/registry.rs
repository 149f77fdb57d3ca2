//! A game's extensions with their types erased: in the builder, in the ruleset and in saves.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_bytes::ByteBuf;

use super::{Extension, SavedExtension};
use crate::ecs::{BuildError, Entities, ExtensionCaches, Schema};
use crate::sim::{GameError, Ruleset, SimBuilder};
use crate::systems::World;

/// The functions of one extension that depend on its type, as pointers.
#[derive(Clone, Copy)]
struct Entry {
    name: &'static str,
    get: fn(&Schema) -> &dyn Extension,
    edit: fn(&mut Ruleset, &[u8]) -> Result<(), GameError>,
    update: fn(&mut Ruleset, &[u8]) -> Result<(), GameError>,
    /// Adds a copy of its cache, and returns `true`, or else adds an empty one.
    fork_cache: fn(&Entities, &mut ExtensionCaches) -> bool,
}

/// Replaces an extension's rules. After an error the ruleset is as it was.
fn replace<E: Extension>(
    ruleset: &mut Ruleset,
    make: impl FnOnce(&E, &mut Ruleset) -> Result<Option<E>, GameError>,
) -> Result<(), GameError> {
    let mut next = ruleset.clone();
    if let Some(rules) = make(ruleset.schema.content(), &mut next)? {
        Arc::make_mut(&mut next.schema).set_content(rules);
        *ruleset = next;
    }
    Ok(())
}

/// A ruleset's extensions, in order of name. Their rules are content of its schema.
#[derive(Clone, Default)]
pub(crate) struct Extensions(Arc<[Entry]>);

impl Ruleset {
    /// Each extension's rules, in order of name.
    #[inline]
    pub(crate) fn extensions(&self) -> impl Iterator<Item = &dyn Extension> {
        self.extensions.0.iter().map(|it| (it.get)(&self.schema))
    }

    pub(crate) fn named_extensions(&self) -> impl Iterator<Item = (&'static str, &dyn Extension)> {
        self.extensions.0.iter().map(|it| it.name).zip(self.extensions())
    }

    /// The caches for a fork of a world, and the extensions that must rebuild theirs.
    pub(in crate::sim) fn fork_caches(
        &self,
        world: &Entities,
    ) -> (ExtensionCaches, Vec<&dyn Extension>) {
        let mut caches = ExtensionCaches::default();
        let empty = self.extensions.0.iter().filter(|it| !(it.fork_cache)(world, &mut caches));
        let empty = empty.map(|it| (it.get)(&self.schema)).collect();
        (caches, empty)
    }

    /// Each extension's revision in this schema.
    pub(in crate::sim) fn revisions_in(&self, schema: &Schema) -> impl Iterator<Item = usize> {
        self.extensions.0.iter().map(move |it| (it.get)(schema).revision())
    }

    fn entry(&self, name: &str) -> Result<Entry, GameError> {
        let found = self.extensions.0.iter().find(|it| it.name == name);
        Ok(*found.ok_or_else(|| format!("the game has no {}", name.escape_debug()))?)
    }

    pub(in crate::sim) fn edit_extension(
        &mut self,
        name: &str,
        edit: &[u8],
    ) -> Result<(), GameError> {
        (self.entry(name)?.edit)(self, edit)
    }

    pub(crate) fn update_extension(&mut self, name: &str, update: &[u8]) -> Result<(), GameError> {
        (self.entry(name)?.update)(self, update)
    }

    /// Combines a digest of each extension. A single extension gives its own digest, and no extension gives
    /// zeros.
    pub(in crate::sim) fn extensions_digest(&self, of: fn(&dyn Extension) -> [u8; 32]) -> [u8; 32] {
        let chain = |chain, next: [u8; 32]| blake3::keyed_hash(&chain, &next).into();
        self.extensions().map(of).reduce(chain).unwrap_or_default()
    }

    /// Calls `bytes_of` for each extension, and collects the results by the extension's name.
    pub(crate) fn collect_extensions(
        &self,
        bytes_of: &dyn Fn(&dyn Extension) -> Option<Vec<u8>>,
    ) -> BTreeMap<String, ByteBuf> {
        let entry = |(name, it): (&str, _)| Some((name.into(), bytes_of(it)?.into()));
        self.named_extensions().filter_map(entry).collect()
    }
}

/// What is known of every extension while a save is being loaded.
#[derive(Default)]
pub(crate) struct SavedExtensions {
    pub states: BTreeMap<String, ByteBuf>,
    /// If steps are to be played again, each extension's edits among those steps; otherwise `None`.
    pub later_edits: Option<HashMap<String, Vec<Arc<[u8]>>>>,
    pub sources: BTreeMap<String, ByteBuf>,
    /// For a replay, each extension's state as the record ends.
    pub last_states: BTreeMap<String, ByteBuf>,
}

impl SavedExtensions {
    fn of(&self, name: &str) -> Option<SavedExtension<'_>> {
        Some(SavedExtension {
            state: self.states.get(name)?,
            is_exact: self.later_edits.is_some(),
            later_edits: self.later_edits.as_ref().and_then(|it| it.get(name)).map_or(&[], |it| it),
            source: self.sources.get(name).map(|it| &it[..]),
            last_state: self.last_states.get(name).map(|it| &it[..]),
        })
    }
}

/// An extension's source, from the builder until the match has started.
trait Pending: Any + Send {
    fn entry(&self) -> Entry;
    fn register(&self, builder: SimBuilder) -> SimBuilder;
    fn load(&mut self, ruleset: &mut Ruleset, saved: &SavedExtensions) -> Result<(), BuildError>;
    fn add_cache(&self, world: &mut Entities);
    fn start(self: Box<Self>, world: &mut World);
}

struct SourceOf<E: Extension>(E::Source);

impl<E: Extension> Pending for SourceOf<E> {
    fn entry(&self) -> Entry {
        Entry {
            name: E::name(),
            get: |schema| schema.content::<E>(),
            edit: |ruleset, edit| {
                replace::<E>(ruleset, |old, next| old.edited(next, edit).map(Some))
            },
            update: |ruleset, update| replace::<E>(ruleset, |old, next| old.updated(next, update)),
            fork_cache: |world, caches| {
                let copy = world.extension_cache::<E>().and_then(E::fork_cache);
                let is_copied = copy.is_some();
                caches.add::<E, _>(copy.unwrap_or_default());
                is_copied
            },
        }
    }

    fn register(&self, builder: SimBuilder) -> SimBuilder {
        E::register(&self.0, builder)
    }

    fn load(&mut self, ruleset: &mut Ruleset, saved: &SavedExtensions) -> Result<(), BuildError> {
        let rules = E::load(&mut self.0, ruleset, saved.of(E::name()))?;
        Arc::make_mut(&mut ruleset.schema).set_content(rules);
        Ok(())
    }

    fn add_cache(&self, world: &mut Entities) {
        world.extension_caches.add::<E, _>(E::Cache::default());
    }

    fn start(self: Box<Self>, world: &mut World) {
        world.schema.clone().content::<E>().start(self.0, world);
    }
}

/// A builder's extensions, in order of name.
#[derive(Default)]
pub(crate) struct PendingExtensions {
    all: Vec<Box<dyn Pending>>,
    pub saved: SavedExtensions,
}

impl PendingExtensions {
    pub fn source<E: Extension>(&mut self) -> Option<&mut E::Source> {
        let mut all = self.all.iter_mut().map(|it| &mut **it as &mut dyn Any);
        all.find_map(|it| it.downcast_mut::<SourceOf<E>>()).map(|it| &mut it.0)
    }

    pub fn source_or_default<E: Extension>(&mut self) -> &mut E::Source {
        if self.source::<E>().is_none() {
            let place = self.all.partition_point(|it| it.entry().name < E::name());
            self.all.insert(place, Box::new(SourceOf::<E>(E::Source::default())));
        }
        self.source::<E>().expect("it was just added")
    }

    pub fn register(&self, builder: SimBuilder) -> SimBuilder {
        self.all.iter().fold(builder, |builder, it| it.register(builder))
    }

    pub fn load(&mut self, ruleset: &mut Ruleset) -> Result<(), BuildError> {
        BuildError::unless_unique("extension", self.all.iter().map(|it| it.entry().name))?;
        let saved = std::mem::take(&mut self.saved);
        self.all.iter_mut().try_for_each(|it| it.load(ruleset, &saved))?;
        ruleset.extensions = Extensions(self.all.iter().map(|it| it.entry()).collect());
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn add_caches(&self, world: &mut Entities) {
        self.all.iter().for_each(|it| it.add_cache(world));
    }

    pub fn start(self, world: &mut World) {
        self.all.into_iter().for_each(|it| it.start(world));
    }
}
