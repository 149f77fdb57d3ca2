//! Ordering armies to march, and marching them.

use super::modifiers::SPEED;
use super::routes::{Crossings, may_enter};
use super::{Activity, Army, ArmyView, Diplomacy, Holding, Map, March, Nation, Objection};
use super::{ProvinceId, Route, Unit};
use crate::{Command, Content, Decimal, Handle, Issuer, Modifiers, Now, Query, Row, Tick, View};
use crate::{Prediction, World};

/// Sends an army along a route. An empty route halts it.
///
/// The issuer finds the route, so checking an order costs the server only its length.
#[derive(Command, Clone, Debug, PartialEq, Eq)]
pub struct Move {
    /// The army.
    pub army: Handle<Unit>,
    /// Each province to be entered.
    pub route: Vec<ProvinceId>,
    /// Whether this follows the army's present route, rather than replacing it.
    pub queued: bool,
}

impl Move {
    /// The most provinces that an army can have ahead of it.
    pub const LONGEST_ROUTE: usize = 2048;

    /// An order to take the quickest way to `destination`.
    ///
    /// # Errors
    /// [`Objection::NotYourArmy`] if the army is not the view's faction's, and [`Objection::NoWay`] if no
    /// route leads to `destination`.
    pub fn to(
        view: &View<'_>,
        army: Handle<Unit>,
        destination: ProvinceId,
    ) -> Result<Self, Objection> {
        Self::plan(view, army, destination, false)
    }

    /// An order to go on to `destination` from the end of the army's present route.
    ///
    /// # Errors
    /// [`Objection::NotYourArmy`] if the army is not the view's faction's, and [`Objection::NoWay`] if no
    /// route leads to `destination`.
    pub fn then_to(
        view: &View<'_>,
        army: Handle<Unit>,
        destination: ProvinceId,
    ) -> Result<Self, Objection> {
        Self::plan(view, army, destination, true)
    }

    fn plan(
        view: &View<'_>,
        army: Handle<Unit>,
        to: ProvinceId,
        queued: bool,
    ) -> Result<Self, Objection> {
        let location = own_army(view, army)?.location;
        let last =
            view.get::<March>(army).filter(|_| queued).and_then(|it| it.route.last().copied());
        let route = Route::find(view, last.unwrap_or(location), to).ok_or(Objection::NoWay)?;
        Ok(Self { army, route: route.provinces, queued })
    }

    /// The army's whole route, once this order is given.
    fn whole_route(&self, location: ProvinceId, present: &[ProvinceId]) -> Vec<ProvinceId> {
        if self.queued {
            return [present, &self.route].concat();
        }
        // The army may have taken the first steps while the order was on its way.
        let reached = self.route.iter().position(|&step| step == location);
        self.route[reached.map_or(0, |step| step + 1)..].to_vec()
    }
}

pub(super) fn own_army(view: &View<'_>, army: Handle<Unit>) -> Result<ArmyView, Objection> {
    view.get::<Army>(army).filter(|army| army.owner == view.faction()).ok_or(Objection::NotYourArmy)
}

impl Command for Move {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let location = own_army(view, self.army)?.location;
        let present = view.get::<March>(self.army).map(|march| march.route).unwrap_or_default();
        let route = self.whole_route(location, &present);
        Objection::RouteTooLong.unless(route.len() <= Self::LONGEST_ROUTE)?;
        let crossings = Crossings::new(view);
        let (map, may_cross) = (crossings.map, crossings.crossing_test());
        let mut steps = std::iter::once(&location).chain(&route).zip(&route);
        Objection::NoWay.unless(
            steps.all(|(&from, &to)| map.days_between(from, to).is_some() && may_cross(from, to)),
        )
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(id) = issuer.resolve(world, self.army) else { return };
        let (Some(army), Some(old)) = (world.get::<Army>(id), world.get::<March>(id)) else {
            return;
        };
        let mut march = March { route: self.whole_route(army.location, &old.route), ..old };
        if march.route.first() != old.route.first() {
            let speed = world.settled().modifier(id, SPEED).unwrap_or(Decimal::ONE);
            march.arrives =
                arrival(world.now(), world.content(), army.location, &march.route, speed);
        }
        world
            .get_mut::<Army>(id)
            .into_iter()
            .for_each(|it| it.activity = activity_on(&march.route, it.activity));
        if let Some(held) = world.get_mut(id) {
            *held = march;
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let view = prediction.view();
        let Some(unit) = view.entity(self.army) else { return };
        let (Some(army), Some(old)) = (unit.get::<Army>(), unit.get::<March>()) else { return };
        let route = self.whole_route(army.location, &old.route);
        let mut march = March { route, arrives: old.arrives };
        if march.route.first() != old.route.first() {
            let speed = unit.modifier(SPEED);
            march.arrives = arrival(view.now(), view.content(), army.location, &march.route, speed);
        }
        prediction
            .edit::<Army>(self.army, |it| it.activity = activity_on(&march.route, it.activity));
        prediction.insert(self.army, &march);
    }
}

/// When an army that sets out now will reach the first province of its route.
fn arrival(
    now: Now<'_>,
    map: &Map,
    from: ProvinceId,
    route: &[ProvinceId],
    speed: Decimal,
) -> Tick {
    let days = route.first().and_then(|&to| map.days_between(from, to)).unwrap_or(0);
    now.in_days((Decimal::from(days) / speed.max(Decimal::percent(10))).floor() as u32)
}

/// The activity of an army that has this route, given its activity so far.
pub(super) fn activity_on(route: &[ProvinceId], activity: Activity) -> Activity {
    match activity {
        Activity::Fighting => activity,
        _ if !route.is_empty() => Activity::Marching,
        Activity::Marching => Activity::Resting,
        _ => activity,
    }
}

/// Moves an army along its route. Few armies arrive on any day, so `March` is only read here and changed in a
/// deferred write. Finding which routes a mutable borrow had changed would mean comparing them all.
pub(super) fn march(
    row: &mut Row<'_, Unit>,
    (army, march, modifiers): (&mut Army, &March, &Modifiers<Unit>),
    map: &Content<'_, Map>,
    holdings: &Query<'_, &Holding>,
    nations: &Query<'_, &Diplomacy>,
) {
    if march.route.is_empty() && army.activity != Activity::Marching {
        return;
    }
    army.activity = activity_on(&march.route, army.activity);
    if army.activity != Activity::Marching || row.now().tick() < march.arrives {
        return;
    }
    let (id, next) = (row.id(), march.route[0]);
    // Rights of passage can lapse on the way.
    let is_passable = || {
        let (own, there) = (nations.get(Nation::of(army.owner))?, holdings.get(next)?);
        let is_open =
            |it| it == army.owner || own.allies.contains(&it) || own.wars.contains_key(&it);
        Some(may_enter(
            holdings.get(army.location)?.controller,
            (there.controller, there.flags),
            is_open,
        ))
    };
    let (mut behind, mut arrives) = (march.route.len(), march.arrives);
    if is_passable() == Some(true) {
        (army.location, behind) = (next, 1);
        arrives = arrival(row.now(), map, next, &march.route[1..], modifiers.get(SPEED));
    }
    army.activity = activity_on(&march.route[behind..], army.activity);
    row.write(move |world| {
        if let Some(march) = world.get_mut::<March>(id) {
            march.route.drain(..behind.min(march.route.len()));
            march.arrives = arrives;
        }
    });
}
