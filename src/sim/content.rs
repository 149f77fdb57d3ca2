//! A game's fixed content, and the digests by which clients and saves are compared with it.

use std::any::{Any, TypeId, type_name};

use serde::{Deserialize, Serialize};

use super::digest::{self, digest_of};
use super::{PartDigests, SimBuilder};
use crate::ecs::{BuildError, SaveProblem, Schema, SharedSort};
use crate::num::Tick;

/// One value that a game has given to [`SimBuilder::content`].
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ValueDigest {
    /// The name of the value's type, without module paths.
    name: String,
    #[serde(with = "serde_bytes")]
    digest: [u8; 32],
}

/// The content that a builder has collected.
#[derive(Default)]
pub(super) struct ContentSetup {
    values: Vec<(TypeId, Result<ValueDigest, BuildError>)>,
    /// The digests of what was given to `content_hash`: each by its name, and all chained into one.
    named: (PartDigests, [u8; 32]),
    format_1: Option<[u8; 32]>,
    adaptable: Vec<String>,
}

pub(crate) struct ContentDigests {
    /// The digest of all content except scripts.
    pub all: [u8; 32],
    pub parts: PartDigests,
    pub values: Vec<ValueDigest>,
    /// The digest that files of format 1 hold in place of `all`.
    pub format_1: [u8; 32],
    /// The names of the values that may differ from a save's.
    adaptable: Vec<String>,
}

/// Strips the module paths from a type's name, since a client and its server may have one type in different
/// modules.
fn short_name(full_name: &str) -> String {
    let pieces = full_name.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ';', ' ', '&']);
    pieces.filter_map(|piece| piece.rsplit("::").next()).collect()
}

/// Content.
impl SimBuilder {
    /// Adds something fixed and public, such as a map. Systems and views can read it. It is never sent,
    /// since each client builds its own, so a client whose value differs is turned away. A save that was
    /// made with another value is refused too, unless the game [adapts](Self::adapts_to_changed).
    ///
    /// Values are compared as serde gives them, with maps and hash sets in any order. Mark what the rules
    /// do not read, such as translations, with `#[serde(skip)]`.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Grid { width: u32, height: u32 }
    ///
    /// let game = |width, height| fogline::Sim::builder().content(Grid { width, height });
    /// let save = game(40, 20).build()?.save()?;
    /// assert!(game(40, 20).load(&save).is_ok() && game(20, 40).load(&save).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn content<T: Any + Send + Sync + Serialize>(self, content: T) -> Self {
        let digest = digest_of(&content);
        self.with_content(content, digest)
    }

    /// Like [`content`](Self::content), for a value that cannot be serialized. `identity` is compared in its
    /// place. It can be any bytes that differ when the value does, and are the same on every platform.
    pub fn content_with_digest<T: Any + Send + Sync>(self, content: T, identity: &[u8]) -> Self {
        self.with_content(content, Ok(blake3::hash(identity).into()))
    }

    fn with_content<T: Any + Send + Sync>(
        mut self,
        content: T,
        digest: Result<[u8; 32], digest::Error>,
    ) -> Self {
        self.parts.content.set_value(TypeId::of::<T>(), type_name::<T>(), digest);
        self.parts.schema.set_content(content);
        self
    }

    /// Lets a save load although it was made with another value of this [content](Self::content).
    /// Use [`after_upgrade`](Self::after_upgrade) if its world must be fitted to the new one.
    pub fn adapts_to_changed<T: Any>(mut self) -> Self {
        self.parts.content.adaptable.push(short_name(type_name::<T>()));
        self
    }

    /// Adds bytes that identify some content, such as a file. A client whose content differs is
    /// turned away, and told this name. A save whose content differs loads as an upgrade.
    pub fn content_hash(mut self, name: &str, identity: &[u8]) -> Self {
        let (parts, chain) = &mut self.parts.content.named;
        parts.add(name, identity);
        *chain = blake3::keyed_hash(chain, identity).into();
        self
    }

    /// Sets the bytes that the game gave to [`content_hash`](Self::content_hash), in order, when it wrote
    /// files of format 1. This is needed only if those bytes have changed, so that old saves are recognised
    /// as of the same content.
    pub fn content_hashes_in_format_1<'i>(
        mut self,
        identities: impl IntoIterator<Item = &'i [u8]>,
    ) -> Self {
        let chain = |chain, identity| blake3::keyed_hash(&chain, identity).into();
        self.parts.content.format_1 = Some(identities.into_iter().fold([0; 32], chain));
        self
    }
}

impl ContentSetup {
    /// Records the digest of a value, in place of any earlier value of the same type.
    fn set_value(
        &mut self,
        type_id: TypeId,
        full_name: &str,
        digest: Result<[u8; 32], digest::Error>,
    ) {
        let name = short_name(full_name);
        let value = match digest {
            Ok(digest) => Ok(ValueDigest { name, digest }),
            Err(error) => Err(BuildError::Invalid(format!(
                "the content `{name}` cannot be serialized: {error}"
            ))),
        };
        self.values.retain(|it| it.0 != type_id);
        self.values.push((type_id, value));
    }

    pub fn seal(self, schema: &Schema) -> Result<ContentDigests, BuildError> {
        let (mut parts, chain) = self.named;
        let mut values = self.values.into_iter().map(|it| it.1).collect::<Result<Vec<_>, _>>()?;
        values.shared_sort_by_key(|it| it.digest);
        let mut all = blake3::Hasher::new_keyed(&chain);
        let mut add = |name: &str, digest: [u8; 32]| {
            parts.add(name, &digest);
            all.update(&digest);
        };
        values.iter().for_each(|it| add(&it.name, it.digest));
        let calendar = (schema.calendar.date(Tick(0)), schema.calendar.shape());
        add("the calendar", digest_of(&calendar).expect("numbers always serialize"));
        // The names of factions are left out, since the ruleset's fingerprint covers them.
        for kind in
            schema.kinds.iter().filter(|it| !it.stands_for_factions && it.public_count() > 0)
        {
            let names = digest_of(&kind.public_names).expect("texts always serialize");
            add(&format!("the names of the kind {}", kind.name), names);
        }
        let (format_1, adaptable) = (self.format_1.unwrap_or(chain), self.adaptable);
        Ok(ContentDigests { all: all.finalize().into(), parts, values, format_1, adaptable })
    }
}

impl ContentDigests {
    /// Refuses a save whose world was made for other values, which the game would misread.
    pub fn check_saved(&self, saved: &[ValueDigest]) -> Result<(), SaveProblem> {
        let has_changed = |old: &&ValueDigest| {
            self.values.iter().any(|it| it.name == old.name)
                && self.values.iter().all(|it| it.digest != old.digest)
                && !self.adaptable.contains(&old.name)
        };
        saved.iter().find(has_changed).map_or(Ok(()), |ValueDigest { name, .. }| {
            let cause = format!(
                "it was made with another `{name}`. If the game can go on with the new one, \
                 it must say `.adapts_to_changed::<{name}>()`"
            );
            Err(SaveProblem::unusable("the save", cause))
        })
    }
}
