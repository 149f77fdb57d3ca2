//! What the menu shows of a saved match: the nation, the date and a small map.

use serde::{Deserialize, Serialize};

use super::atlas::Atlas;
use super::perspective::Perspective;
use super::text;
use crate::strategy::{Holding, Nation, ProvinceKind, Standing};

const SIZE: [u32; 2] = [96, 54];
/// A nation's map shows this fraction of the world's width.
const ZOOM: u32 = 6;
const SEA: [u8; 3] = [34, 62, 92];
const NOBODYS: [u8; 3] = [150, 144, 124];

#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Summary {
    pub nation: Option<String>,
    pub date: String,
    /// The map's width and height.
    size: [u32; 2],
    /// The map, row by row, as runs of a colour.
    runs: Vec<([u8; 3], u32)>,
}

impl Summary {
    /// The land round the nation's capital, with the nation's own in full colour. It shows only owners, which are public.
    pub fn of(perspective: &Perspective<'_>, atlas: &Atlas) -> Option<Self> {
        let (own, scenario) =
            (perspective.own_view().map(|it| it.faction()), perspective.scenario());
        let capital = own.and_then(|it| perspective.latest::<Standing>(Nation::of(it))?.capital);
        let centre = capital.and_then(|it| scenario.provinces[it.index()].centre);
        let [width, height] = atlas.size().map(i64::from);
        let across = if centre.is_some() { width / i64::from(ZOOM) } else { width };
        let (x, y) = centre.map_or((width / 2, height / 2), |(x, y)| (x.into(), y.into()));
        let colour = |dot: u32| {
            let offset = |place: u32, size: u32| {
                (i64::from(place) - i64::from(size / 2)) * across / i64::from(SIZE[0])
            };
            let column = (x + offset(dot % SIZE[0], SIZE[0])).rem_euclid(width);
            let row = (y + offset(dot / SIZE[0], SIZE[1])).clamp(0, height - 1);
            let province = perspective.province(atlas.province_at(column as u32, row as u32));
            let Some(id) =
                province.filter(|it| scenario.provinces[it.index()].kind != ProvinceKind::Sea)
            else {
                return SEA;
            };
            match perspective.latest::<Holding>(id).and_then(|it| it.owner) {
                None => NOBODYS,
                Some(owner) if own.is_none_or(|it| it == owner) => {
                    scenario.nations[owner.index()].colour
                }
                Some(owner) => scenario.nations[owner.index()].colour.map(|it| it / 4 + 70),
            }
        };
        let dots = Vec::from_iter((0..SIZE[0] * SIZE[1]).map(colour));
        Some(Self {
            nation: own.map(|it| perspective.nation_name(it).into()),
            date: text::date(perspective.now()?.date()),
            size: SIZE,
            runs: dots.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as u32)).collect(),
        })
    }

    /// For a save that was made elsewhere, and has no map.
    pub fn of_date(date: crate::Date) -> Self {
        Self { date: text::date(date), ..Self::default() }
    }
}
