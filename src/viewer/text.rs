//! Formats numbers, dates and names for the player.

use crate::{Date, Decimal, Estimate, Ruleset};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(super) fn date(date: Date) -> String {
    let month = MONTHS.get(usize::from(date.month).wrapping_sub(1));
    month.map_or_else(|| date.to_string(), |month| format!("{} {month} {}", date.day, date.year))
}

/// Formats a number with at most two decimals.
pub(super) fn number(value: Decimal) -> String {
    let text = format!("{:.2}", value.to_f64());
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".into(),
        text => text.into(),
    }
}

pub(super) fn signed(value: Decimal) -> String {
    format!("{}{}", if value > Decimal::ZERO { "+" } else { "" }, number(value))
}

pub(super) fn percent(value: Decimal, write: fn(Decimal) -> String) -> String {
    write(value * Decimal::from_int(100)) + "%"
}

/// Formats a count with commas between thousands.
pub(super) fn count(value: u32) -> String {
    if value < 1000 {
        value.to_string()
    } else {
        format!("{},{:03}", count(value / 1000), value % 1000)
    }
}

pub(super) fn men(men: Estimate<u32>) -> String {
    men.exact().map_or_else(|| format!("{} to {}", count(men.low()), count(men.high())), count)
}

/// Capitalises the first letter.
pub(super) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Removes the colour codes of localisation files, each of which is `§` and one more character.
pub(super) fn plain(text: &str) -> String {
    let mut parts = text.split('§');
    let first = parts.next().unwrap_or_default().chars();
    first.chain(parts.flat_map(|part| part.chars().skip(1))).collect()
}

/// A script's name in words: its localisation, or else the name itself.
pub(super) fn title(ruleset: &Ruleset, name: &str) -> String {
    let text = |key: &str| ruleset.scripts()?.text(key);
    let found = text(name).or_else(|| text(&format!("building_{name}")));
    found.map_or_else(|| sentence(&name.replace('_', " ")), |it| plain(&it))
}

#[test]
fn values_read_as_people_write_them() {
    let numbers = [12_345, 1_000_000, -40, 0].map(Decimal::from_raw);
    assert_eq!(numbers.map(number), ["1.23", "100", "0", "0"]);
    assert_eq!(percent(Decimal::percent(25), signed), "+25%");
    assert_eq!([7, 1_000, 12_034_005].map(count), ["7", "1,000", "12,034,005"]);
    assert_eq!(date(Date::new(2020, 3, 4)), "4 Mar 2020");
    assert_eq!(plain("a §Ybright§! day§"), "a bright day");
}
