//! Keywords for where a nation's income comes from.

use super::super::economy::Yield;
use super::super::modifiers::TRADE_EFFICIENCY;
use super::super::{Economy, Holding};
use super::provinces::unrest;
use super::{NationId, faction, ratio};
use crate::script::{Keywords, Reader};
use crate::{Decimal, field};

pub(super) fn add(words: &mut Keywords) {
    for (place, source) in ["tax", "production", "trade"].into_iter().enumerate() {
        words
            .value(&format!("{source}_income_percentage"), move |reader, nation| {
                let parts = income(reader, nation)?;
                Some(ratio(parts[place], parts.into_iter().sum()))
            })
            .about(&format!("The share of its income that {source} now yields, from 0 to 1."));
    }
}

fn income(reader: &Reader<'_>, nation: NationId) -> Option<[Decimal; 3]> {
    let (mut total, mut is_known) = (Yield::default(), Some(()));
    let mut count = |province| {
        if *reader.get(province, field!(Holding.controller))? == Some(faction(nation)) {
            let tax = *reader.get(province, field!(Economy.tax))?;
            let production = *reader.get(province, field!(Economy.production))?;
            // Unrest is known only where every modifier is.
            let (unrest, manpower) = (unrest(reader, province)?, Decimal::ZERO);
            let value = |it| reader.modifier(province, it).unwrap_or_default();
            total.add(&Economy { tax, production, manpower }, value, unrest);
        }
        Some(())
    };
    reader.owned(faction(nation), |it| is_known = is_known.and(count(it)))?;
    is_known?;
    Some(total.monthly_parts(reader.modifier(nation, TRADE_EFFICIENCY)?))
}
