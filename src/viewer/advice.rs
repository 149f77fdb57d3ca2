//! Words a refusal, with what would allow the order.

use super::orders::{Order, Refused};
use super::perspective::Perspective;
use super::text::{count, list, number, plural, sentence};
use crate::script::ScriptRefusal;
use crate::strategy::{
    Army, Budget, Colony, Construction, Diplomacy, March, Nation, Objection, ProvinceId, Route,
    Treasury,
};
use crate::{Decimal, View};

pub(super) fn explain(perspective: &Perspective<'_>, order: &Order, refused: Refused) -> String {
    let (reason, advice) = match refused {
        Refused::ByRules(it) => (it.to_string(), for_objection(perspective, order, it)),
        Refused::ByScripts(it) => (it.to_string(), for_script(perspective, order, it)),
        Refused::Otherwise(reason) => (reason, None),
    };
    sentence(&advice.map_or(reason.clone(), |advice| format!("{reason}. {advice}")))
}

fn for_objection(
    perspective: &Perspective<'_>,
    order: &Order,
    objection: Objection,
) -> Option<String> {
    let view = perspective.own_view()?;
    let own = Nation::of(view.faction());
    Some(match (objection, order) {
        (Objection::TooPoor, _) => shortfall(&view, order.price(perspective)?)?,
        (Objection::TooFewMen, _) => {
            let means = view.get::<Treasury>(own)?;
            let [now, most] = [means.manpower, means.most_manpower].map(count);
            format!(
                "You have {now}, which refill to {most} over five years. More manpower in your provinces raises that"
            )
        }
        (Objection::NoWay, &Order::Move { army, to, is_queued }) => {
            let unit = perspective.army(army)?;
            let end =
                unit.get::<March>().filter(|_| is_queued).and_then(|it| it.route.last().copied());
            no_way(
                perspective,
                end.unwrap_or(unit.get::<Army>()?.location),
                perspective.province(to)?,
            )?
        }
        (Objection::Truce, &Order::DeclareWar(on)) => {
            let end = *view.get::<Diplomacy>(own)?.truces.get(&perspective.nation(on)?)?;
            format!("It ends on {}", perspective.date(end))
        }
        (Objection::Colonising, _) => {
            format!("They are free on {}", perspective.date(view.get::<Colony>(own)?.settled))
        }
        (Objection::NotYourProvince, _) => "Besiege an occupied province to hold it again".into(),
        (Objection::Fighting, _) => "Wait for its end".into(),
        (Objection::AtWar, _) => "Make peace first".into(),
        (Objection::Allied, _) => "Break the alliance first".into(),
        _ => return None,
    })
}

fn for_script(
    perspective: &Perspective<'_>,
    order: &Order,
    refusal: ScriptRefusal,
) -> Option<String> {
    let view = perspective.own_view()?;
    Some(match (refusal, order) {
        // Some effects are paid for in other coin than money.
        (ScriptRefusal::TooDear, _) => {
            let price = order.price(perspective)?;
            shortfall(&view, price).unwrap_or_else(|| format!("It costs {}", number(price)))
        }
        (ScriptRefusal::NotAllowed, _) => "Its tooltip shows which".into(),
        (ScriptRefusal::Busy, &Order::Switch { entity, .. }) => {
            let finished = view.get::<Construction>(perspective.province(entity)?)?.finished;
            format!("That is ready on {}", perspective.date(finished))
        }
        (ScriptRefusal::TooSoon, Order::Decide(name)) => {
            let decision =
                view.decisions().into_iter().find(|it| perspective.text_of(it.name) == name)?;
            format!("Wait until {}", perspective.date(decision.cooldown?))
        }
        _ => return None,
    })
}

fn shortfall(view: &View<'_>, price: Decimal) -> Option<String> {
    let lack = Some(price - view.get::<Treasury>(Nation::of(view.faction()))?.treasury)
        .filter(|&it| it > Decimal::ZERO)?;
    let when = match Budget::of(view).balance() {
        balance if balance > Decimal::ZERO => {
            format!("which takes {}", plural((lack / balance).ceil() as usize, "month"))
        }
        _ => "and spend all that you earn".into(),
    };
    Some(format!("You need {} more, {when}", number(lack)))
}

/// What closes the way between two provinces.
pub(super) fn no_way(
    perspective: &Perspective<'_>,
    from: ProvinceId,
    to: ProvinceId,
) -> Option<String> {
    let Some(nations) = Route::closed_by(&perspective.own_view()?, from, to) else {
        return Some("No army can reach it".into());
    };
    let names = list(nations.into_iter().map(|it| perspective.nation_name(it)));
    Some(format!("Neutral land is closed: you need an alliance or a war with {names}"))
}
