//! Formats numbers, dates and names for the player.

use crate::strategy::Treaty;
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
    range([men.low(), men.high()])
}

pub(super) fn range(ends @ [low, high]: [u32; 2]) -> String {
    if low == high { count(low) } else { ends.map(count).join(" to ") }
}

pub(super) fn treaty(treaty: Treaty) -> &'static str {
    match treaty {
        Treaty::Peace => "peace",
        Treaty::Alliance => "an alliance",
    }
}

/// Joins names as in a sentence, and counts those after the first few.
pub(super) fn list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const NAMED: usize = 4;
    let mut names = Vec::from_iter(names.into_iter().map(|it| it.as_ref().to_owned()));
    if names.len() > NAMED {
        let more = names.split_off(NAMED - 1).len();
        names.push(format!("{more} more"));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// A number of things, as in `1 day` and `2 days`.
pub(super) fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u32), if number == 1 { "" } else { "s" })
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
    let lists = [0, 1, 2, 4, 6].map(|it| list(&["a", "b", "c", "d", "e", "f"][..it]));
    assert_eq!(lists, ["", "a", "a and b", "a, b, c and d", "a, b, c and 3 more"]);
    assert_eq!(plain("a §Ybright§! day§"), "a bright day");
}
