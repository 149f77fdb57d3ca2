//! The predicted view: the server's latest state, with the client's pending commands and inputs applied.

use std::collections::BTreeMap;

use super::input_stream::{InputStream, count_held};
use crate::commands::{Packed, Prediction, Touched};
use crate::ecs::Faction;
use crate::net::{Report, Steered};
use crate::num::Tick;
use crate::sim::Ruleset;
use crate::visibility::{Filters, View, ViewCopy};

/// Steering is predicted at most this many ticks ahead. Beyond that, a steered entity waits for the server.
const MAX_TICKS_AHEAD: u32 = 128;

pub(super) struct PredictedView {
    pub copy: ViewCopy,
    /// The entities and columns in which the copy differs from what the server sent.
    pub touched: Touched,
    pub faction: Faction,
    /// The tick that the copy has been predicted up to.
    pub tick: Tick,
}

impl PredictedView {
    /// Reverts every prediction to the confirmed state, and returns the entities and columns that were
    /// reverted.
    pub fn revert(&mut self, confirmed: &View<'_>) -> Touched {
        for &(kind, handle) in self.touched.keys() {
            self.copy.kinds[kind].take_from(confirmed, kind, handle);
        }
        std::mem::take(&mut self.touched)
    }

    /// Predicts one pending command, and returns the entities and columns that it wrote.
    pub fn command(
        &mut self,
        (number, command): (u64, &Packed),
        (ruleset, filters): (&Ruleset, &Filters),
    ) -> Touched {
        let (Self { copy, faction, tick, .. }, mut touched) = (&mut *self, Touched::new());
        let creating = Some((number, Vec::new()));
        let mut prediction = Prediction {
            copy,
            filters,
            touched: &mut touched,
            faction: *faction,
            tick: *tick,
            creating,
        };
        ruleset
            .commands
            .info(command.id)
            .iter()
            .for_each(|info| (info.predict)(command, &mut prediction));
        touched
            .iter()
            .for_each(|(&place, columns)| *self.touched.entry(place).or_default() |= columns);
        touched
    }

    /// Predicts the steered entities tick by tick, up to and including `last`.
    pub fn steer_until(
        &mut self,
        last: Tick,
        input_streams: &mut BTreeMap<Steered, InputStream>,
        (ruleset, filters): (&Ruleset, &Filters),
        reports: bool,
    ) {
        let ticks =
            if count_held(input_streams) == 0 { 0 } else { last.0.saturating_sub(self.tick.0) };
        for _ in 0..ticks.min(MAX_TICKS_AHEAD) {
            self.tick = self.tick + 1;
            let Self { copy, touched, faction, tick } = self;
            for (&(id, handle), stream) in &mut *input_streams {
                let steering = ruleset.commands.info(id).and_then(|info| info.steering);
                let Some((steering, input)) = steering.zip(stream.input_on(*tick)) else {
                    continue;
                };
                let mut prediction = Prediction {
                    copy,
                    filters,
                    touched,
                    faction: *faction,
                    tick: *tick,
                    creating: None,
                };
                (steering.advance)(input, &mut prediction);
                if reports
                    && tick.0.is_multiple_of(steering.report_every)
                    && stream.wants_report_of(*tick)
                {
                    let pose = (steering.pose)(&prediction.view(), handle);
                    pose.into_iter().for_each(|pose| stream.report(Report { tick: *tick, pose }));
                }
            }
        }
    }
}
