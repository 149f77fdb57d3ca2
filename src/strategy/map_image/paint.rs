//! Painting provinces, borders and armies on a map image.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::super::{ProvinceKind, ProvinceMap, Scenario};
use super::canvas::{Canvas, Colour, DOTS_PER_PIXEL};
use super::{Knowledge, MapContents};
use crate::Faction;

const SEA: Colour = [74, 120, 160];
const WILDERNESS: Colour = [196, 186, 160];
const WASTELAND: Colour = [140, 138, 132];
const PAPER: Colour = [244, 238, 222];
const HAZE: Colour = [112, 112, 116];
const INK: Colour = [16, 20, 30];

const STRIPE_DOTS: u32 = 3 * DOTS_PER_PIXEL;

fn mix(from: Colour, to: Colour, percent: u16) -> Colour {
    let blend = |from, to| (u16::from(from) * (100 - percent) + u16::from(to) * percent) / 100;
    [0, 1, 2].map(|channel| blend(from[channel], to[channel]) as u8)
}

fn apply_fog(colour: Colour, knowledge: Knowledge) -> Colour {
    match knowledge {
        Knowledge::Seen => colour,
        Knowledge::Remembered => mix(colour, HAZE, 62),
        Knowledge::Unknown => mix(colour, INK, 76),
    }
}

/// Each province has its owner's colour, striped with its occupier's.
pub(super) fn lands(
    canvas: &mut Canvas,
    contents: &MapContents,
    scenario: &Scenario,
    map: &ProvinceMap,
) {
    let kind = |province: usize| scenario.provinces[province].kind;
    let stripes = Vec::from_iter(contents.lands.iter().enumerate().map(|(province, land)| {
        let colour = |holder: Option<Faction>| match (kind(province), holder) {
            (ProvinceKind::Sea, _) => SEA,
            (ProvinceKind::Impassable, _) => WASTELAND,
            (_, Some(nation)) => mix(contents.colours[nation.index()], PAPER, 15),
            (_, None) => WILDERNESS,
        };
        [land.owner, land.controller].map(|holder| apply_fog(colour(holder), land.knowledge))
    }));
    // How dark the border between two provinces is, in percent.
    let border = |a: usize, b: usize| match [a, b].map(|it| kind(it) == ProvinceKind::Sea) {
        _ if a == b => 0,
        [true, true] => 10,
        [false, false] if contents.lands[a].owner == contents.lands[b].owner => 25,
        _ => 100,
    };
    canvas.fill(|(x, y), pixels| {
        let [Some(here), right, below] = pixels.map(|(x, y)| map.at(x, y)) else { return INK };
        let ink = [right, below].into_iter().flatten().map(|other| border(here, other)).max();
        mix(stripes[here][((x + y) / STRIPE_DOTS % 2) as usize], INK, ink.unwrap_or(0))
    });
}

/// A nation's armies in a province are one disc, or a ring if they are only remembered.
pub(super) fn armies(canvas: &mut Canvas, contents: &MapContents, scenario: &Scenario) {
    let mut stacks = BTreeMap::<_, u32>::new();
    for army in &contents.armies {
        let men = stacks.entry((army.location, army.owner, army.is_seen));
        let men = men.or_default();
        *men = men.saturating_add(army.men);
    }
    let mut stacks = Vec::from_iter(stacks);
    // Large stacks are drawn first, so that small ones lie on top.
    stacks.sort_by_key(|&(_, men)| Reverse(men));
    let mut drawn_in = HashMap::<_, u32>::new();
    for ((location, owner, is_seen), men) in stacks {
        let centre = scenario.provinces[location.index()].centre;
        let Some((x, y)) = centre.and_then(|it| canvas.dot_over(it)) else { continue };
        let radius = (2 + (men / 2_000).isqrt().min(8)) * DOTS_PER_PIXEL;
        let shift = drawn_in.entry(location).or_default();
        let centre = (x + *shift, y);
        *shift += radius + DOTS_PER_PIXEL;
        let [rim, edge] = [1, 2].map(|pixels| radius + pixels * DOTS_PER_PIXEL);
        if is_seen {
            canvas.ring(centre, [0, radius], contents.colours[owner.index()]);
            canvas.ring(centre, [radius, rim], PAPER);
            canvas.ring(centre, [rim, edge], INK);
        } else {
            canvas.ring(centre, [radius, edge], mix(contents.colours[owner.index()], PAPER, 50));
        }
    }
}
