//! Who sees what: a nation and its allies see in and next to its provinces and armies.

use smallvec::SmallVec;

use super::{
    Activity, Army, Diplomacy, Holding, Location, Map, Nation, Province, ProvinceId, Unit,
};
use crate::{Faction, FactionSet, Grants, Id, Known, Level, Priority, Related, Settled};
use crate::{Pooled, Sight, SimBuilder, Values};

const DAYS_TO_FORGET: u32 = 180;

type Provinces = SmallVec<[ProvinceId; 1024]>;

/// Sight follows changes. Who watches a province is worked out only if a watcher may have gone. An army that
/// arrives adds to its neighbours' watchers, and takes its own from its province.
pub(super) fn watch(world: &Settled<'_>, sight: &mut Sight<'_>) {
    let (board, mut affected) = (Board::of(world), Provinces::new());
    let moves = Pooled::from_iter(board.moves());
    board.find_affected(world, &moves, &mut affected);
    let (mut present, mut watchers) = (FactionSet::default(), FactionSet::default());
    for &province in &affected {
        present.clear();
        for near in board.around(province) {
            present.extend(board.owner(near));
            present.extend(board.armies_in(near).map(|(_, army)| army.owner));
        }
        watchers.clear();
        watchers.extend(present.iter().flat_map(|nation| board.with_allies(nation)));
        board.set_watchers(sight, province, &watchers);
    }
    for &(id, [from, to]) in moves.iter() {
        let Some(to @ (place, nation)) = to else { continue };
        for province in board.seen_only_from(to, from) {
            read_watchers(sight, province, &mut watchers);
            if board.with_allies(nation).any(|it| !watchers.contains(it)) {
                watchers.extend(board.with_allies(nation));
                board.set_watchers(sight, province, &watchers);
            }
        }
        read_watchers(sight, place, &mut watchers);
        board.reveal(sight.of(id), Some(nation), &watchers);
    }
    for id in board.with_new_allies(world).flat_map(|it| world.owned::<Unit>().by(it)) {
        let Some(army) = board.armies.get(id) else { continue };
        read_watchers(sight, army.location, &mut watchers);
        board.reveal(sight.of(id), Some(army.owner), &watchers);
    }
}

fn read_watchers(sight: &mut Sight<'_>, province: ProvinceId, watchers: &mut FactionSet) {
    watchers.clear();
    watchers.extend(sight.granted(province).map(|(nation, _)| nation));
}

/// Where an army stands, and whose it is.
type Camp = (ProvinceId, Faction);

/// An army, with where it was and where it is.
type Movement = (Id<Unit>, [Option<Camp>; 2]);

/// All that sight depends on.
struct Board<'w> {
    map: &'w Map,
    holdings: Values<'w, Holding>,
    armies: Values<'w, Army>,
    located: Related<'w, Location>,
    nations: Values<'w, Diplomacy>,
}

impl<'w> Board<'w> {
    fn of(world: &Settled<'w>) -> Self {
        let (holdings, armies, nations) = (world.values(), world.values(), world.values());
        Self { map: world.content(), holdings, armies, located: world.related(), nations }
    }

    fn around(&self, province: ProvinceId) -> impl Iterator<Item = ProvinceId> {
        std::iter::once(province).chain(self.map.neighbours(province))
    }

    fn owner(&self, province: ProvinceId) -> Option<Faction> {
        self.holdings.get(province)?.owner
    }

    fn armies_in(&self, province: ProvinceId) -> impl Iterator<Item = (Id<Unit>, &'w Army)> {
        self.located.to(province).filter_map(|id| Some((id, self.armies.get(id)?)))
    }

    fn allies(&self, nation: Faction) -> impl Iterator<Item = Faction> {
        self.nations.get(Nation::of(nation)).into_iter().flat_map(|it| &it.allies).copied()
    }

    fn with_allies(&self, nation: Faction) -> impl Iterator<Item = Faction> {
        self.allies(nation).chain([nation])
    }

    /// The armies that came, went, moved or changed hands.
    fn moves(&self) -> impl Iterator<Item = Movement> {
        let camp = |army: Option<&Army>| army.map(|it| (it.location, it.owner));
        let all = self.armies.changes().map(move |it| (it.id, [it.before, it.after].map(camp)));
        all.filter(|(_, [from, to])| from != to)
    }

    fn with_new_allies(&self, world: &Settled<'w>) -> impl Iterator<Item = Faction> {
        self.nations.changes().filter_map(|change| {
            let [before, after] = [change.before, change.after].map(|it| it.map(|it| &it.allies));
            world.owner(change.id).filter(|_| before != after)
        })
    }

    /// What a nation sees from one camp, but neither from its own land nor from the other.
    fn seen_only_from(
        &self,
        (place, nation): Camp,
        other: Option<Camp>,
    ) -> impl Iterator<Item = ProvinceId> {
        let is_held = move |near| other == Some((near, nation)) || self.owner(near) == Some(nation);
        // Borders run both ways, so all that is around a held place is seen from it.
        let candidates = (!is_held(place)).then(|| self.around(place)).into_iter().flatten();
        candidates.filter(move |&province| !self.around(province).any(is_held))
    }

    /// The provinces in or next to which an army went, land changed hands, or a watcher changed its allies.
    fn find_affected(&self, world: &Settled<'w>, moves: &[Movement], affected: &mut Provinces) {
        for &(_, [from, to]) in moves {
            from.into_iter().for_each(|from| affected.extend(self.seen_only_from(from, to)));
        }
        for change in self.holdings.changes() {
            let [before, after] = [change.before, change.after].map(|it| it.map(|it| it.owner));
            let province = change.id.public().filter(|_| before != after);
            affected.extend(province.into_iter().flat_map(|it| self.around(it)));
        }
        for nation in self.with_new_allies(world) {
            let land = world.owned::<Province>().by(nation).filter_map(|id| id.public());
            let armies = world.owned::<Unit>().by(nation).filter_map(|id| self.armies.get(id));
            affected
                .extend(land.chain(armies.map(|it| it.location)).flat_map(|it| self.around(it)));
        }
        affected.sort_unstable();
        affected.dedup();
    }

    /// Reveals a province, and the armies in it if it has other watchers than before.
    fn set_watchers(&self, sight: &mut Sight<'_>, province: ProvinceId, watchers: &FactionSet) {
        let is_as_before = sight.granted(province).map(|(nation, _)| nation).eq(watchers.iter());
        self.reveal(sight.of(province), self.owner(province), watchers);
        if is_as_before {
            return;
        }
        for (id, army) in self.armies_in(province) {
            self.reveal(sight.of(id), Some(army.owner), watchers);
        }
    }

    fn reveal(&self, mut grants: Grants<'_>, owner: Option<Faction>, watchers: &FactionSet) {
        grants.grant_all(Level::SEEN, watchers);
        owner
            .into_iter()
            .flat_map(|it| self.allies(it))
            .for_each(|it| _ = grants.grant(Level::ALLY, it));
    }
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
