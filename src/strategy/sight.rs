//! Who sees what: a nation and its allies see in and next to its provinces and armies.

use smallvec::SmallVec;

use super::{
    Activity, Army, Diplomacy, Holding, Location, Map, Nation, Province, ProvinceId, Unit,
};
use crate::{Faction, FactionSet, Grants, Known, Level, Priority, Settled, Sight, SimBuilder};

const DAYS_TO_FORGET: u32 = 180;

type Provinces = SmallVec<[ProvinceId; 1024]>;

pub(super) fn watch(world: &Settled<'_>, sight: &mut Sight<'_>) {
    let (map, armies_in) = (world.content::<Map>(), world.related::<Location>());
    let (holdings, armies) = (world.values::<Holding>(), world.values::<Army>());
    let nations = world.values::<Diplomacy>();
    let allies =
        |nation: Faction| nations.get(Nation::of(nation)).into_iter().flat_map(|it| &it.allies);
    let owner = |province: ProvinceId| holdings.get(province).and_then(|holding| holding.owner);
    let (mut present, mut watchers) = (FactionSet::default(), FactionSet::default());
    let mut affected = Provinces::new();
    find_affected(world, &mut affected);
    for &province in &affected {
        present.clear();
        for near in map.neighbours(province).chain([province]) {
            present.extend(owner(near));
            present
                .extend(armies_in.to(near).filter_map(|id| armies.get(id)).map(|army| army.owner));
        }
        watchers.clear();
        watchers.extend(present.iter().flat_map(|nation| allies(nation).copied().chain([nation])));

        let reveal = |mut grants: Grants<'_>, owner: Option<Faction>| {
            grants.grant_all(Level::SEEN, &watchers);
            owner
                .into_iter()
                .flat_map(allies)
                .for_each(|&ally| _ = grants.grant(Level::ALLY, ally));
        };
        reveal(sight.of(province), owner(province));
        for (id, army) in armies_in.to(province).filter_map(|id| Some((id, armies.get(id)?))) {
            reveal(sight.of(id), Some(army.owner));
        }
    }
}

/// The provinces in or next to which a watcher came, went, or changed its allies.
fn find_affected(world: &Settled<'_>, affected: &mut Provinces) {
    let (map, holdings, armies) =
        (world.content::<Map>(), world.values::<Holding>(), world.values::<Army>());
    let around = |province| map.neighbours(province).chain([province]);
    let owner = |province: ProvinceId| holdings.get(province).and_then(|holding| holding.owner);
    for change in armies.changes() {
        let ends = [change.before, change.after].map(|it| it.map(|it| (it.location, it.owner)));
        let [before, after] = ends;
        affected.extend(after.filter(|_| before != after).map(|(province, _)| province));
        for (one, other) in [(before, after), (after, before)] {
            let Some((place, nation)) = one.filter(|_| before != after) else { continue };
            // Skip the provinces that the nation sees from its own land, or from the other end of the move.
            let is_seen_anyway = |province| {
                around(province)
                    .any(|near| other == Some((near, nation)) || owner(near) == Some(nation))
            };
            affected.extend(around(place).filter(|&it| !is_seen_anyway(it)));
        }
    }
    for change in holdings.changes() {
        let [before, after] = [change.before, change.after].map(|it| it.map(|it| it.owner));
        affected
            .extend(change.id.public().filter(|_| before != after).into_iter().flat_map(around));
    }
    for change in world.values::<Diplomacy>().changes() {
        let [before, after] = [change.before, change.after].map(|it| it.map(|it| &it.allies));
        let Some(nation) = world.owner(change.id).filter(|_| before != after) else { continue };
        let land = world.owned::<Province>().by(nation).filter_map(|id| id.public());
        let camps =
            world.owned::<Unit>().by(nation).filter_map(|id| Some(armies.get(id)?.location));
        affected.extend(land.chain(camps).flat_map(around));
    }
    affected.sort_unstable();
    affected.dedup();
}

/// An army is forgotten after half a year, or once the place where it was is seen without it.
pub(super) fn forget_armies(builder: SimBuilder) -> SimBuilder {
    builder.forget_after::<Unit, Province>(DAYS_TO_FORGET, Level::SEEN, |army| {
        Some(army.get::<Army>()?.location.into())
    })
}

/// Gives any army in a battle the top replication priority, whoever owns it.
pub(super) fn army_priority(army: &Known<'_, Unit>) -> Priority {
    match army.get::<Army>() {
        Some(seen) if seen.activity == Activity::Fighting => Priority::Top,
        _ => army.default_priority(),
    }
}
