//! The figures of the top bar, each with what moves it and how it has lately changed.

use super::{Line, PanelBuilder, Tone};
use crate::strategy::modifiers::YEARLY_PRESTIGE;
use crate::strategy::{Budget, Domestic, Nation, Standing, Treasury};
use crate::viewer::ledger::Figure;
use crate::viewer::text::{count, number};
use crate::{Decimal, View};

impl PanelBuilder<'_> {
    pub fn gauges(&self) -> Vec<Line> {
        let Some(view) = self.perspective.own_view() else { return Vec::new() };
        self.means(&view)
            .into_iter()
            .flatten()
            .chain(self.prestige(&view))
            .chain([self.score(&view, view.faction())])
            .collect()
    }

    /// The treasury, manpower and other figures that only the view's own faction knows.
    pub(super) fn means(&self, view: &View<'_>) -> Option<[Line; 5]> {
        let nation = view.entity(Nation::of(view.faction()))?;
        let (means, home, budget) =
            (nation.get::<Treasury>()?, nation.get::<Domestic>()?, Budget::of(view));
        let flows = [
            Line::flow("Taxes and production", budget.revenue),
            Line::flow("Trade", budget.trade),
            Line::flow("Armies", -budget.armies),
            Line::flow("Buildings", -budget.buildings),
        ];
        let money = [
            Line::flow("Each month", budget.balance()),
            Line::of("In debt, your soldiers desert").tone(Tone::Faint),
        ];
        let reserve = [
            Line::new("Refills over five years to", count(means.most_manpower)),
            Line::of("Each point of manpower in your provinces keeps 250 men"),
        ];
        let each_point = |template| Line::of("Each point").tip(self.template(template));
        Some([
            Line::new("Treasury", number(means.treasury))
                .tone(Tone::of(means.treasury.min(Decimal::ZERO)))
                .tip(money)
                .tip(self.lately(Figure::Treasury)),
            Line::flow("A month", budget.balance()).tip(flows),
            Line::new("Manpower", count(means.manpower))
                .tip(reserve)
                .tip(self.lately(Figure::Manpower)),
            Line::flow("Stability", home.stability.into())
                .tip([
                    Line::of("From −3 to 3. Raise it in your nation's panel"),
                    each_point("stability"),
                ])
                .tip(self.lately(Figure::Stability)),
            Line::new("Exhaustion", number(home.war_exhaustion))
                .tone(Tone::of(-home.war_exhaustion))
                .tip([
                    Line::of("It grows by 0.2 in a month of war, and fades as fast in peace"),
                    each_point("war_exhaustion"),
                ])
                .tip(self.lately(Figure::WarExhaustion)),
        ])
    }

    fn prestige(&self, view: &View<'_>) -> Option<Line> {
        let nation = view.entity(Nation::of(view.faction()))?;
        let yearly = nation.explain(YEARLY_PRESTIGE);
        let tip = [
            Line::of("Sieges won and armies destroyed raise it, and it fades by 5% a year"),
            Line::flow("Each year", yearly.value).tip(self.sources(&yearly)),
            Line::of("At 100").tip(self.template("prestige")),
        ];
        Some(
            Line::new("Prestige", number(nation.get::<Standing>()?.prestige))
                .tip(tip)
                .tip(self.lately(Figure::Prestige)),
        )
    }

    fn lately(&self, figure: Figure) -> Option<Line> {
        let changes = Vec::from_iter(self.progress?.ledger.of(figure).map(|it| {
            Line::flow(format!("{}: {}", self.date(it.tick), it.cause), it.amount).tone(Tone::Plain)
        }));
        (!changes.is_empty()).then(|| Line::of("Lately").tip(changes))
    }
}
