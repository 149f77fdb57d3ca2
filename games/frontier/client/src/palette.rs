//! The colours of the map and the panels.

use bevy::prelude::*;
use fogline::Faction;

pub const NIGHT: Color = Color::srgb_u8(13, 19, 30);
pub const UNEXPLORED: Color = Color::srgb_u8(21, 29, 43);
pub const CARD: Color = Color::srgb_u8(22, 31, 46);
pub const EDGE: Color = Color::srgb_u8(54, 68, 92);
pub const BUTTON: Color = Color::srgb_u8(44, 58, 82);
pub const TEXT: Color = Color::srgb_u8(238, 234, 222);
pub const MUTED: Color = Color::srgb_u8(146, 160, 182);
pub const GOLD: Color = Color::srgb_u8(238, 196, 104);
pub const GOOD: Color = Color::srgb_u8(126, 206, 138);
pub const BAD: Color = Color::srgb_u8(240, 116, 102);

/// The four empires have the colours of their names, and rebels take hues far apart.
pub fn of(faction: Faction) -> Color {
    match faction.index() {
        0 => Color::srgb_u8(232, 150, 28),
        1 => Color::srgb_u8(62, 108, 232),
        2 => Color::srgb_u8(16, 160, 130),
        3 => Color::srgb_u8(214, 52, 62),
        rebels => Color::hsl((rebels as f32 * 137.5 + 100.0) % 360.0, 0.45, 0.5),
    }
}

/// A colour as it is remembered: greyer, and darker.
pub fn faded(colour: Color) -> Color {
    let Oklaba { lightness, a, b, alpha } = colour.into();
    Color::oklaba(lightness * 0.56 + 0.06, a * 0.35 - 0.003, b * 0.35 - 0.018, alpha)
}
