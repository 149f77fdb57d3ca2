//! The two ends of a repair: the turns of the descent, and the patch that ends it.

use super::patch::{read_entity, read_node, write_digests, write_entity, write_node};
use super::tree::{Descent, Node, Root, Tree};
use super::{FeedId, Mirror, Replicator};
use crate::ecs::{BitReader, BitWriter, DecodeError};
use crate::visibility::{Standing, ViewCopy};

/// A repair in progress, at either end.
pub(in crate::net) struct Mending(Descent);

/// What the server says next.
pub(in crate::net) enum Turn {
    Digests(Vec<u8>),
    /// The last.
    Patch(Vec<u8>),
}

/// What a patch has changed.
#[derive(Clone, Copy, Default)]
pub(in crate::net) struct Mended {
    pub entities: usize,
    pub components: usize,
}

impl Replicator {
    /// Begins a repair. The feed must write no diff until it is over.
    pub(in crate::net) fn begin_mending(&self, feed: FeedId, salt: u32) -> (Mending, Vec<u8>) {
        let mut out = BitWriter::default();
        (Mending(Descent::open(self.held(feed), salt, &mut out)), out.into_bytes())
    }

    pub(in crate::net) fn take_turn(
        &self,
        feed: FeedId,
        Mending(descent): &mut Mending,
        turn: &[u8],
    ) -> Result<Turn, DecodeError> {
        let (held, mut out) = (self.held(feed), BitWriter::default());
        let mut input = BitReader::new(turn, &held.schema);
        let open = descent.read_answers(&mut input)?;
        if !open.is_empty() {
            descent.answer(open, &mut input, &mut out)?;
            return input.finish().map(|()| Turn::Digests(out.into_bytes()));
        }
        for &place in &descent.compared {
            write_entity(held, place, Some((&mut input, descent.salt)), &mut out)?;
        }
        descent
            .replaced
            .iter()
            .for_each(|&node| write_node(held, node, descent.tree.places_in(node), &mut out));
        input.finish().map(|()| Turn::Patch(out.into_bytes()))
    }
}

impl Mirror {
    pub(in crate::net) fn root(&self) -> Root {
        super::digests::Digests::default().root(&self.copy)
    }

    /// Answers one of the server's turns, which is its first if there is no mending yet.
    pub(in crate::net) fn take_turn(
        &self,
        mending: &mut Option<Mending>,
        turn: &[u8],
    ) -> Result<Vec<u8>, DecodeError> {
        let (mut input, mut out) = (BitReader::new(turn, &self.copy.schema), BitWriter::default());
        let (open, descent) = match mending {
            Some(Mending(descent)) => (descent.read_answers(&mut input)?, descent),
            None => {
                let Mending(descent) =
                    mending.insert(Mending(Descent::accept(&self.copy, &mut input)?));
                (descent.tops.clone(), descent)
            }
        };
        if !descent.answer(open, &mut input, &mut out)? {
            descent
                .compared
                .iter()
                .for_each(|&place| write_digests(&self.copy, place, descent.salt, &mut out));
        }
        input.finish().map(|()| out.into_bytes())
    }

    pub(in crate::net) fn apply_patch(
        &mut self,
        Mending(descent): Mending,
        patch: &[u8],
    ) -> Result<Mended, DecodeError> {
        let (kinds, mut input) = (&mut self.copy.kinds, BitReader::new(patch, &self.copy.schema));
        let beyond_the_server_s = descent.tops.iter().flat_map(|top| {
            let all = descent.tree.places_in(Node::whole_kind(top.first.kind()));
            all.iter().filter(|&&place| place >= top.end())
        });
        let mut mended = Mended { entities: descent.compared.len(), components: 0 };
        for place in descent
            .replaced
            .iter()
            .flat_map(|&it| descent.tree.places_in(it))
            .chain(beyond_the_server_s)
        {
            kinds[place.kind()].set_standing(place.handle(), Standing::default());
            mended.entities += 1;
        }
        for place in &descent.compared {
            mended.components += read_entity(&mut kinds[place.kind()], place.handle(), &mut input)?;
        }
        for &node in &descent.replaced {
            let [entities, components] =
                read_node(&mut kinds[node.first.kind()], node, &mut input)?;
            mended = Mended {
                entities: mended.entities + entities,
                components: mended.components + components,
            };
        }
        input.finish().map(|()| mended)
    }

    /// The whole copy, for a cache.
    pub(in crate::net) fn pack(&self) -> Vec<u8> {
        let (tree, mut out) = (Tree::of(&self.copy), BitWriter::default());
        for node in (0..self.copy.kinds.len()).map(Node::whole_kind) {
            write_node(&self.copy, node, tree.places_in(node), &mut out);
        }
        out.into_bytes()
    }

    /// Replaces the copy with one from a cache.
    pub(in crate::net) fn unpack(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        let (mut copy, mut input) =
            (ViewCopy::new(self.copy.schema.clone()), BitReader::new(bytes, &self.copy.schema));
        for (kind, held) in copy.kinds.iter_mut().enumerate() {
            read_node(held, Node::whole_kind(kind), &mut input)?;
        }
        input.finish()?;
        self.copy = copy;
        Ok(())
    }
}
