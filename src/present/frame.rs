//! One frame, as a renderer reads it.

use std::any::TypeId;
use std::ops::Range;

use super::presenter::FrameEvents;
use super::scene::Scene;
use crate::commands::{Outcome, Refusal};
use crate::ecs::{Component, Derived, Handle, Kind};
use crate::net::ClientEvent;
use crate::num::Tick;
use crate::visibility::View;

/// A prediction that the server has shown to be wrong. The display blends to the true state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Correction {
    /// A command was refused, and its prediction has been reverted.
    #[non_exhaustive]
    Withdrawn {
        /// The sequence number that submitting the command returned.
        sequence: u64,
        /// Why the command was refused.
        refusal: Refusal,
    },
    /// A steered entity was not where it was reported to be.
    #[non_exhaustive]
    Steered {
        /// The [number](Handle::number) of the entity's handle.
        entity: u32,
        /// The tick of the report that was wrong.
        tick: Tick,
    },
}

/// What to draw, and all that has changed since the frame before, however many messages came.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(super) scene: Option<&'a Scene>,
    pub(super) frame_events: &'a FrameEvents,
    pub(super) time: f64,
}

impl<'a> Frame<'a> {
    /// The view as it should be drawn, once the client has been synchronised.
    pub fn view(&self) -> Option<View<'a>> {
        self.scene.map(|scene| {
            View::of_copy(&scene.shown, scene.predicted.faction, Tick(self.time as u32))
        })
    }

    /// The tick that the frame shows, with a fraction. Predicted state is ahead of this time.
    pub fn time(&self) -> f64 {
        self.time
    }

    fn changes<K: Kind>(
        &self,
        columns: u64,
    ) -> impl DoubleEndedIterator<Item = Handle<K>> + use<'a, K> {
        let changes = self
            .scene
            .map_or(&[][..], |it| &it.kind_tracks[it.shown.schema.kind::<K>().index].changes);
        changes
            .iter()
            .filter(move |it| columns == u64::MAX || it.1 & columns != 0)
            .map(|it| Handle::wrap(it.0))
    }

    /// The entities whose component `T` has changed, appeared or disappeared, in the present or in memory.
    /// Each is listed once, in order of handle.
    ///
    /// # Panics
    /// If the component `T` is not registered.
    #[track_caller]
    pub fn changed<T: Component>(
        &self,
    ) -> impl DoubleEndedIterator<Item = Handle<T::Kind>> + use<'a, T> {
        let column = self.scene.and_then(|scene| scene.shown.schema.component::<T>().shown_index);
        self.changes(column.map_or(0, |column| 1 << column))
    }

    /// The entities of kind `K` that have changed in any way, including their level. Each is listed once, in
    /// order of handle.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn changed_entities<K: Kind>(
        &self,
    ) -> impl DoubleEndedIterator<Item = Handle<K>> + use<'a, K> {
        self.changes(u64::MAX)
    }

    /// The smallest range of handle numbers that covers the [changed entities](Self::changed_entities),
    /// leaving out provisional ones. For a texture with a texel for each entity, this is the range to upload.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn changed_span<K: Kind>(&self) -> Range<u32> {
        let mut numbers =
            self.changed_entities::<K>().filter(|it| !it.is_provisional()).map(Handle::number);
        numbers.next().map_or(0..0, |first| first..numbers.next_back().unwrap_or(first) + 1)
    }

    /// The predicted entities that the server has just confirmed, each as its provisional and its real
    /// handle.
    pub fn renamed<K: Kind>(&self) -> impl Iterator<Item = (Handle<K>, Handle<K>)> + use<'a, K> {
        let all = self.frame_events.outcomes.iter().flat_map(Outcome::renamings);
        all.filter(|it| it.0.0 == TypeId::of::<K>())
            .map(|((_, old), new)| (Handle::wrap(old), Handle::wrap(new)))
    }

    /// A [`Derived`] value on the ticks before and after [`time`](Self::time), to be mixed by its
    /// fraction. For a memory, both are as of its date.
    ///
    /// # Panics
    /// If the component that `D` is derived from is not registered.
    #[track_caller]
    pub fn derived<D: Derived>(
        &self,
        entity: impl Into<Handle<<D::From as Component>::Kind>>,
    ) -> Option<[D; 2]> {
        let (view, entity) = (self.view()?, entity.into());
        let Some(known) = view.get::<D::From>(entity) else {
            return view.entity(entity)?.memory()?.derived::<D>().map(|it| [it.clone(), it]);
        };
        Some(
            [0, 1].map(|later| {
                D::derive(&known, view.now().calendar().at(view.now().tick() + later))
            }),
        )
    }

    /// The commands that have been answered.
    pub fn outcomes(&self) -> &'a [Outcome] {
        &self.frame_events.outcomes
    }

    /// The predictions that have proved wrong.
    pub fn corrections(&self) -> &'a [Correction] {
        &self.frame_events.corrections
    }

    /// The client's events since the previous frame.
    pub fn events(&self) -> &'a [ClientEvent] {
        &self.frame_events.events
    }
}
