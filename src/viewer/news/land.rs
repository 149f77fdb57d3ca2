//! News of sieges, of land that changes hands, and of finished buildings.

use std::collections::{BTreeMap, HashSet};

use super::Findings;
use crate::Faction;
use crate::script::{Name, Reader};
use crate::strategy::{Activity, Army, Construction, Holding, Province, ProvinceId, Unit};
use crate::viewer::panels::Tone;
use crate::viewer::protocol::Focus;
use crate::viewer::text::{list, plural};

/// A province's owner and its controller.
type Holders = [Option<Faction>; 2];

#[derive(Default)]
pub(super) struct Land {
    holders: Vec<Holders>,
    /// Each siege that the nation lays or suffers, with the besieger.
    sieges: HashSet<(ProvinceId, Faction)>,
    works: BTreeMap<ProvinceId, Name>,
}

/// How a province has changed hands, with the other nation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Transfer {
    Gained(Option<Faction>),
    Lost(Option<Faction>),
    Taken,
    Freed,
    Fallen(Faction),
    Retaken(Faction),
}

impl Transfer {
    fn of(
        [old_owner, old_holder]: Holders,
        [owner, holder]: Holders,
        nation: Faction,
    ) -> Option<Self> {
        let own = Some(nation);
        Some(match () {
            _ if owner != old_owner && owner == own => Self::Gained(old_owner),
            _ if owner != old_owner && old_owner == own => Self::Lost(owner),
            _ if holder == old_holder => return None,
            _ if holder == own && owner == own => Self::Freed,
            _ if holder == own => Self::Taken,
            _ if owner == own => Self::Fallen(holder?),
            _ if old_holder == own => Self::Retaken(holder?),
            _ => return None,
        })
    }
}

impl Land {
    pub fn update(&mut self, findings: &mut Findings<'_>) {
        self.update_sieges(findings);
        self.update_holders(findings);
        self.update_works(findings);
    }

    fn update_sieges(&mut self, findings: &mut Findings<'_>) {
        let (view, perspective, own) =
            (findings.view, findings.perspective, findings.view.faction());
        let mut sieges = HashSet::new();
        for army in view.all::<Unit>().filter_map(|it| it.get::<Army>()) {
            let Activity::Besieging { until } = army.activity else { continue };
            let is_ours =
                view.get::<Holding>(army.location).is_some_and(|it| it.controller == Some(own));
            let siege = (army.location, army.owner);
            if (is_ours || army.owner == own)
                && sieges.insert(siege)
                && !self.sieges.contains(&siege)
            {
                let (place, end) =
                    (perspective.province_name(army.location), perspective.date(until));
                let (besieger, tone) = match is_ours {
                    true => (perspective.nation_name(army.owner), Tone::Bad),
                    false => ("Your army", Tone::Plain),
                };
                let text = format!("{besieger} besieges {place}, which can hold until {end}");
                findings.tell(text, tone, Focus::of_province(army.location));
            }
        }
        self.sieges = sieges;
    }

    fn update_holders(&mut self, findings: &mut Findings<'_>) {
        let (view, perspective) = (findings.view, findings.perspective);
        let holders =
            |id| view.get::<Holding>(id).map_or([None; 2], |it| [it.owner, it.controller]);
        let before = std::mem::replace(
            &mut self.holders,
            perspective.map().provinces().map(holders).collect(),
        );
        let mut transfers = BTreeMap::<Transfer, Vec<ProvinceId>>::new();
        for (id, (&old, &new)) in
            perspective.map().provinces().zip(before.iter().zip(&self.holders))
        {
            Transfer::of(old, new, view.faction())
                .into_iter()
                .for_each(|it| transfers.entry(it).or_default().push(id));
        }
        for (transfer, provinces) in transfers {
            let places = list(provinces.iter().map(|&it| perspective.province_name(it)));
            let (count, name) =
                (plural(provinces.len(), "province"), |it| perspective.nation_name(it));
            let (text, tone) = match transfer {
                Transfer::Gained(None) => (format!("You have settled {places}"), Tone::Good),
                Transfer::Gained(Some(it)) => {
                    (format!("You have won {count} from {}: {places}", name(it)), Tone::Good)
                }
                Transfer::Lost(None) => (format!("You have given up {places}"), Tone::Bad),
                Transfer::Lost(Some(it)) => {
                    (format!("You have lost {count} to {}: {places}", name(it)), Tone::Bad)
                }
                Transfer::Taken => (format!("You have occupied {places}"), Tone::Good),
                Transfer::Freed => (format!("You hold {places} again"), Tone::Good),
                Transfer::Fallen(it) => (format!("{} has occupied {places}", name(it)), Tone::Bad),
                Transfer::Retaken(it) => {
                    (format!("{} has taken {places} back", name(it)), Tone::Bad)
                }
            };
            findings.tell(text, tone, Focus::of_province(provinces[0]));
        }
    }

    fn update_works(&mut self, findings: &mut Findings<'_>) {
        let (view, perspective) = (findings.view, findings.perspective);
        let works = view.owned::<Province>().filter_map(|it| {
            Some((ProvinceId::new(it.handle().number()), it.get::<Construction>()?.building))
        });
        for (id, building) in std::mem::replace(&mut self.works, works.collect()) {
            let stands =
                || Reader::from(view).has_effect(id, perspective.text_of(building)) == Some(true);
            if self.works.get(&id) != Some(&building) && stands() {
                let text = format!(
                    "{} finished in {}",
                    perspective.title(building),
                    perspective.province_name(id)
                );
                findings.tell(text, Tone::Good, Focus::of_province(id));
            }
        }
    }
}
