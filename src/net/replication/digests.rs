//! A digest of each entity that a client holds, and the root hash over them that server and client
//! compare.

use super::format::NetId;
use super::tree::Root;
use crate::ecs::BitWriter;
use crate::visibility::{PagedMap, ViewCopy};

/// The digests of the server's record of one client. They are kept between checks, so that only what has been
/// sent is hashed again.
#[derive(Default)]
pub(super) struct Digests {
    /// By kind and handle. An entity that has been written since the last root has none.
    kept: Vec<PagedMap<u64>>,
    /// The root hash, if nothing has been written since it was worked out.
    root: Option<Root>,
}

impl Digests {
    /// Notes that the copy's entity has changed.
    #[inline]
    pub fn note(&mut self, net_id: NetId) {
        if let Some(kept) = self.kept.get_mut(net_id.kind()) {
            kept.remove(net_id.handle());
            self.root = None;
        }
    }

    pub fn root(&mut self, copy: &ViewCopy) -> Root {
        *self.root.get_or_insert_with(|| {
            self.kept.resize_with(copy.kinds.len(), PagedMap::default);
            root_with(copy, &mut self.kept)
        })
    }
}

/// The root hash of a copy, from nothing that was kept. A client is looking for changes that it did not make.
pub(super) fn fresh_root(copy: &ViewCopy) -> Root {
    root_with(copy, &mut [])
}

fn root_with(copy: &ViewCopy, kept: &mut [PagedMap<u64>]) -> Root {
    let (mut leaves, mut bits) = (Vec::new(), BitWriter::default());
    for (kind, held) in copy.kinds.iter().enumerate() {
        let mut kept = kept.get_mut(kind);
        held.handles().for_each(|handle| {
            let digest = kept.as_ref().and_then(|it| it.get(handle).copied()).or_else(|| {
                let digest = held.digest(handle, &mut bits)?;
                kept.iter_mut().for_each(|it| it.insert(handle, digest));
                Some(digest)
            });
            leaves.extend(digest.map(|it| [NetId::new(kind, handle).0, it].map(u64::to_le_bytes)));
        });
    }
    blake3::hash(leaves.as_flattened().as_flattened()).into()
}
