//! `Presenter`, which updates a client and turns its view into frames.

use std::any::{Any, TypeId};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::input_stream::{InputStream, count_held};
use super::scene::{DrawContext, Scene};
use super::timeline::Timeline;
use super::{Correction, Frame, Smoothing};
use crate::commands::{Command, Outcome, Packed, Steer, Steering, SubmitError};
use crate::ecs::{BuildError, Handle, Kind, Outlined};
use crate::net::MAX_INPUT_STREAMS;
use crate::net::{Client, ClientError, ClientEvent, ClientStatus, INPUT_BYTES, Steered};
use crate::num::Tick;
use crate::visibility::{Filter, Filters, View};

/// The most client updates in one frame. A client that has fallen far behind catches up over several frames.
const MAX_UPDATES_PER_FRAME: usize = 16;

/// The outcomes, corrections and client events that a frame reports beside its view.
#[derive(Default)]
pub(super) struct FrameEvents {
    pub outcomes: Vec<Outcome>,
    pub corrections: Vec<Correction>,
    pub events: Vec<ClientEvent>,
}

/// Each is in a mutex only so that threads can share the presenter.
type Locals = HashMap<TypeId, Mutex<Box<dyn Any + Send>>>;

/// Turns one [`Client`]'s view into frames. It takes the place of [`Client::update`] in a game's loop.
#[derive(Default)]
pub struct Presenter {
    /// What the game has asked for, and what applies at the match's pace.
    wanted: Smoothing,
    smoothing: Smoothing,
    /// The game's filters, and any that were added with [`filter`](Self::filter).
    filters: Option<Filters>,
    timeline: Timeline,
    scene: Outlined<Option<Scene>>,
    /// Whether the scene has been started on the present connection.
    is_following: bool,
    input_streams: Outlined<BTreeMap<Steered, InputStream>>,
    /// What the last prediction was made from: the tick, the first pending command's number, and how many
    /// were pending. `None` forces a new prediction.
    prediction_basis: Option<(u32, u64, usize)>,
    /// The renderer's own state for each entity, by kind and handle.
    locals: Outlined<HashMap<(TypeId, u32), Locals>>,
    frame_events: FrameEvents,
}

impl Presenter {
    /// A presenter with these smoothing settings. The default presenter uses every technique.
    pub fn new(smoothing: Smoothing) -> Self {
        Self { wanted: smoothing, smoothing, ..Self::default() }
    }

    /// Updates the client and returns what to draw. It never waits. Call it for every frame, with the time
    /// since any fixed start. The frame shows the commands [submitted](Client::submit) since the last one.
    ///
    /// # Errors
    /// If [`Client::update`] fails. The error is final, and every later call returns it again.
    pub fn poll(&mut self, client: &mut Client, now: Duration) -> Result<Frame<'_>, ClientError> {
        let jumps = client.lobby().clock().has_turns && !self.wanted.interpolates_turns;
        self.smoothing = if jumps { self.wanted.without_motion() } else { self.wanted };
        client.present(self.smoothing.predicts);
        self.filters.get_or_insert_with(|| (*client.ruleset().filters).clone());
        self.frame_events = FrameEvents::default();
        self.scene
            .iter_mut()
            .flat_map(|it| &mut it.kind_tracks)
            .for_each(|tracks| tracks.changes.clear());
        let is_playing =
            matches!(client.status(), ClientStatus::Playing | ClientStatus::Reconnecting);
        let rate = if is_playing {
            client.lobby().clock().ticks_per_second(client.ruleset())
        } else {
            0.0
        };
        self.timeline.advance(now.as_secs_f64(), (rate, round_trip(client)), &self.smoothing);
        for _ in 0..MAX_UPDATES_PER_FRAME {
            let answered = self.frame_events.outcomes.len();
            self.frame_events.outcomes.extend_from_slice(client.update(now)?);
            self.apply_update(client, answered);
            if !client.received.has_stopped_early {
                break;
            }
        }
        self.timeline.update_estimate();
        if jumps {
            self.timeline.jump_to_latest();
        }
        self.draw(client);
        self.send_inputs(client, now);
        Ok(self.frame())
    }

    /// The frame of the last [`poll`](Self::poll), for a renderer that reads it in several places.
    pub fn frame(&self) -> Frame<'_> {
        Frame {
            scene: self.scene.as_ref(),
            frame_events: &self.frame_events,
            time: self.timeline.playhead.max(0.0),
        }
    }

    /// Applies one client update, whose outcomes start at index `answered` of the frame's outcomes.
    fn apply_update(&mut self, client: &Client, answered: usize) {
        let Self { smoothing, filters: Some(filters), timeline, frame_events, .. } = self else {
            return;
        };
        let (outcomes, received) = (&frame_events.outcomes[answered..], &client.received);
        frame_events.events.extend_from_slice(client.events());
        let withdrawal = |it: &Outcome| {
            Some(Correction::Withdrawn { sequence: it.sequence, refusal: it.refusal.clone()? })
        };
        frame_events.corrections.extend(outcomes.iter().filter_map(withdrawal));
        for ((kind, old), new) in outcomes.iter().flat_map(Outcome::renamings) {
            self.locals
                .remove(&(kind, old))
                .into_iter()
                .for_each(|it| _ = self.locals.insert((kind, new), it));
        }
        let is_whole = matches!(client.status(), ClientStatus::Playing | ClientStatus::Finished);
        self.is_following &= is_whole && !client.events().contains(&ClientEvent::Synchronised);
        self.scene.take_if(|_| client.view().is_none());
        let Some(view) = client.view().filter(|_| is_whole) else { return };
        let scene = self.scene.get_or_insert_with(|| Scene::new(client, &view));
        for copy in [&mut scene.shown, &mut scene.predicted.copy] {
            copy.schema.clone_from(&client.ruleset().schema);
        }
        if !std::mem::replace(&mut self.is_following, true) {
            if scene.predicted.faction != view.faction() {
                (self.input_streams, self.locals) = Default::default();
            }
            scene.start_from(&view);
            timeline.advance(
                timeline.now,
                (client.lobby().clock().ticks_per_second(client.ruleset()), 0.0),
                smoothing,
            );
            timeline.start(view.now().tick().0.into(), round_trip(client), smoothing);
            self.input_streams
                .values_mut()
                .for_each(|stream| stream.restart(Tick(timeline.prediction_head as u32) + 1));
            self.prediction_basis = None;
        } else if received.tick.is_some() || received.is_unlisted || !outcomes.is_empty() {
            scene.record_baselines(DrawContext { timeline, smoothing, filters });
            received.tick.iter().for_each(|tick| timeline.note_arrival(tick.0.into()));
            scene.apply_update(client, &view, DrawContext { timeline, smoothing, filters });
            for &(kind, handle) in
                outcomes.iter().flat_map(|it| &it.created).filter(|_| smoothing.predicts)
            {
                view.schema
                    .kind_index(kind)
                    .into_iter()
                    .for_each(|kind| scene.show_at_once(kind, handle));
            }
            self.prediction_basis = None;
        }
        self.review_input_streams(client, &view);
    }

    /// Drops the input streams that have nothing to steer, and gives the rest the server's acknowledgements.
    fn review_input_streams(&mut self, client: &Client, view: &View<'_>) {
        let steering = |(id, _): Steered| client.ruleset().commands.info(id)?.steering;
        let (is_seated, ticks) = (client.role().seat().is_some(), self.known_and_next());
        let before = self.input_streams.len();
        self.input_streams.retain(|&steered, _| {
            is_seated && steering(steered).is_some_and(|it| (it.is_known)(view, steered.1))
        });
        if self.input_streams.len() < before {
            self.prediction_basis = None;
        }
        for &(answer, is_correction) in &client.received.acknowledgements {
            let (steered, wrong) = (answer.steered, answer.report.filter(|_| is_correction));
            if let Some((stream, steering)) =
                self.input_streams.get_mut(&steered).zip(steering(steered))
            {
                stream.acknowledge(answer);
                stream.resend_if_missing(ticks, |input| {
                    wrong.is_some() && (steering.is_missing)(input, view)
                });
            }
            let correction = wrong.map(|tick| Correction::Steered { entity: steered.1, tick });
            self.frame_events.corrections.extend(correction);
        }
    }

    /// The server's latest tick, and the one that is being predicted.
    fn known_and_next(&self) -> [Tick; 2] {
        [Tick(self.timeline.known as u32), Tick(self.timeline.prediction_head as u32) + 1]
    }

    fn draw(&mut self, client: &Client) {
        let Self { smoothing, filters: Some(filters), timeline, scene, .. } = self else { return };
        let Some(scene) = &mut **scene else { return };
        let (context, tick) = (
            DrawContext { timeline, smoothing, filters },
            if count_held(&self.input_streams) == 0 { 0 } else { timeline.prediction_head as u32 },
        );
        let basis =
            Some((tick, client.pending().next().map_or(0, |it| it.0), client.pending().count()));
        if let Some(view) = client
            .view()
            .filter(|_| smoothing.predicts && self.is_following && self.prediction_basis != basis)
        {
            self.prediction_basis = basis;
            scene.record_baselines(context);
            scene.predict(client, &view, &mut self.input_streams, context);
        }
        scene.draw(context);
        for (kind, (tracks, shown)) in
            scene.shown.schema.kinds.iter().zip(scene.kind_tracks.iter().zip(&*scene.shown.kinds))
        {
            let gone = tracks.changes.iter().filter(|it| !shown.record(it.0).state.is_known());
            gone.for_each(|it| _ = self.locals.remove(&(kind.type_id, it.0)));
        }
    }

    fn send_inputs(&mut self, client: &mut Client, now: Duration) {
        let ticks = self.known_and_next();
        for (&steered, stream) in self.input_streams.iter_mut().filter(|_| self.is_following) {
            if let Some(message) =
                stream.message(steered, ticks, self.timeline.now, client.ruleset())
            {
                client.send_input(&message);
                client.flush(now);
            }
        }
    }

    /// Sets the input of an entity of the player's own, from the next tick on and until it is set again.
    /// Call it as often as you like: only a change is sent.
    ///
    /// # Errors
    /// - [`SubmitError::Unregistered`] if `I` was not registered for steering.
    /// - [`SubmitError::Malformed`] if the input names a faction or scenario entity that does not exist.
    /// - [`SubmitError::TooLarge`] if the input takes more than 64 bytes.
    /// - [`SubmitError::NotPlaying`] if the client has no seat, or no view has been polled yet.
    /// - [`SubmitError::Provisional`] if the server has not yet confirmed the entity.
    /// - [`SubmitError::TooManySteered`] if the client already steers 16 other entities.
    pub fn steer<I: Steering>(
        &mut self,
        client: &Client,
        entity: Handle<I::Kind>,
        input: I,
    ) -> Result<(), SubmitError> {
        let ruleset = client.ruleset();
        let info = ruleset.commands.info(Steer::<I>::ID).filter(|info| info.steering.is_some());
        info.ok_or(SubmitError::Unregistered(I::NAME))?;
        let pack = |input| ruleset.commands.pack(&Steer { entity, input }, &ruleset.schema);
        let steered = ((Steer::<I>::ID, entity.0), entity.is_provisional());
        self.steer_packed(client, steered, pack(input)?, &|| pack(I::default()))
    }

    fn steer_packed(
        &mut self,
        client: &Client,
        (steered, is_provisional): (Steered, bool),
        input: Packed,
        default_input: &dyn Fn() -> Result<Packed, SubmitError>,
    ) -> Result<(), SubmitError> {
        let is_seated = self.scene.is_some() && client.role().seat().is_some();
        let is_held = self.input_streams.get(&steered).is_some_and(|stream| !stream.is_released);
        let has_room = is_held || count_held(&self.input_streams) < MAX_INPUT_STREAMS;
        (input.bytes().len() <= INPUT_BYTES).then_some(()).ok_or(SubmitError::TooLarge)?;
        is_seated.then_some(()).ok_or(SubmitError::NotPlaying)?;
        (!is_provisional).then_some(()).ok_or(SubmitError::Provisional)?;
        has_room.then_some(()).ok_or(SubmitError::TooManySteered)?;
        let [_, next] = self.known_and_next();
        let stream = match self.input_streams.entry(steered) {
            Entry::Occupied(stream) => stream.into_mut(),
            Entry::Vacant(place) => place.insert(InputStream::new(default_input()?)),
        };
        stream.is_released = false;
        if stream.set(input, next) || !is_held {
            self.prediction_basis = None;
        }
        Ok(())
    }

    /// Stops predicting and reporting an entity. Its last input still reaches the server, and stays in force.
    pub fn let_go<I: Steering>(&mut self, entity: Handle<I::Kind>) {
        if let Some(stream) = self.input_streams.get_mut(&(Steer::<I>::ID, entity.0)) {
            (stream.is_released, self.prediction_basis) = (true, None);
        }
    }

    /// Adds an interpolation or prediction filter, for this client alone.
    ///
    /// # Errors
    /// If the filter's component is not registered, or never leaves the server.
    pub fn filter<K: Kind>(
        &mut self,
        client: &Client,
        filter: Filter<K>,
    ) -> Result<(), BuildError> {
        let filters = self.filters.get_or_insert_with(|| (*client.ruleset().filters).clone());
        filters.add(filter.0, &client.ruleset().schema)
    }

    /// The renderer's own state for an entity, such as a highlight or an animation. It follows a predicted
    /// entity to its real handle, and is dropped when the entity leaves the view.
    #[expect(clippy::missing_panics_doc, reason = "each value is stored under its own type's id")]
    pub fn local<T: Default + Send + 'static, K: Kind>(
        &mut self,
        entity: impl Into<Handle<K>>,
    ) -> &mut T {
        let entity = (TypeId::of::<K>(), entity.into().0);
        let local = self.erased_local(entity, TypeId::of::<T>(), || Box::new(T::default()));
        local.downcast_mut().expect("filed by type")
    }

    fn erased_local(
        &mut self,
        entity: (TypeId, u32),
        of: TypeId,
        new: fn() -> Box<dyn Any + Send>,
    ) -> &mut dyn Any {
        let local =
            self.locals.entry(entity).or_default().entry(of).or_insert_with(|| new().into());
        &mut **local.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// The interpolation delay: how long after its usual arrival an update is shown.
    pub fn delay(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeline.delay()).unwrap_or_default()
    }
}

fn round_trip(client: &Client) -> f64 {
    client.traffic().link.round_trip.as_secs_f64()
}
