//! A digest of each entity that a client holds, and the root over those that it is checked against.

use std::collections::BTreeMap;

use super::format::Place;
use super::tree::Root;
use crate::ecs::BitWriter;
use crate::visibility::ViewCopy;

/// With more writes than this since the last root, it is quicker to start afresh.
const MOST_WRITES: usize = 1 << 16;

/// The server keeps them from check to check, and so pays for what it has sent. A client starts afresh
/// each time, since it is looking for changes that it did not make.
#[derive(Default)]
pub(super) struct Digests {
    /// Empty until a root is asked for.
    kept: Option<BTreeMap<Place, u64>>,
    written: Vec<Place>,
}

impl Digests {
    /// Notes that the copy's entity has changed.
    #[inline]
    pub fn note(&mut self, place: Place) {
        if self.kept.is_some() {
            self.written.push(place);
            self.kept.take_if(|_| self.written.len() > MOST_WRITES);
        }
    }

    pub fn root(&mut self, copy: &ViewCopy) -> Root {
        let mut bits = BitWriter::default();
        let mut digest = |it: Place| copy.kinds[it.kind()].digest(it.handle(), &mut bits);
        let kept = self.kept.get_or_insert_with(|| {
            let kinds = copy.kinds.iter().enumerate();
            let all =
                kinds.flat_map(|(kind, held)| held.handles().map(move |it| Place::new(kind, it)));
            all.filter_map(|place| Some((place, digest(place)?))).collect()
        });
        self.written.sort_unstable();
        self.written.dedup();
        for place in self.written.drain(..) {
            match digest(place) {
                Some(digest) => kept.insert(place, digest),
                None => kept.remove(&place),
            };
        }
        let leaves =
            Vec::from_iter(kept.iter().map(|(place, it)| [place.0, *it].map(u64::to_le_bytes)));
        blake3::hash(leaves.as_flattened().as_flattened()).into()
    }
}
