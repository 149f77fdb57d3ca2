//! The game's own filters: one each for replication, interpolation and prediction.

use fogline::*;

use super::flight::{Hull, HullView, Motion, MotionView};
use super::sensors::{Blip, BlipView};

/// Whoever sees a ship has its motion, so its blip would be bytes wasted.
fn spare_the_blip(it: Replicated<Blip>, below: Below<'_, Replicated<Blip>>) -> Option<BlipView> {
    if it.level >= Level::SEEN && !it.is_memory { None } else { below.pass(it) }
}

/// A heading goes the short way round. Positions with different parents cannot be mixed at all.
fn glide(mut it: Interpolated<Motion>, below: Below<'_, Interpolated<Motion>>) -> MotionView {
    if it.from.parent != it.to.parent {
        return if it.progress < 1.0 { it.from } else { it.to };
    }
    let half = Fixed::ratio(1, 2);
    it.to.heading = it.from.heading + (it.to.heading - it.from.heading + half).fraction() - half;
    below.pass(it).with(|motion| motion.heading = motion.heading.fraction())
}

/// A ship that the server has yet to confirm is shown as a bare frame.
fn scaffold(it: Predicted<Hull>, below: Below<'_, Predicted<Hull>>) -> Option<HullView> {
    let is_new = it.before.is_none();
    below.pass(it).map(|hull| if is_new { HullView { armour: None, ..hull } } else { hull })
}

pub fn install(game: SimBuilder) -> SimBuilder {
    game.filter(Filter::new(0, spare_the_blip))
        .filter(Filter::new(0, glide))
        .filter(Filter::new(0, scaffold))
}
