//! The two files of facts that the source lacks or has otherwise.

use std::collections::BTreeMap;

use crate::Result;
use crate::shapefile::{Feature, Point};

#[derive(Clone, Copy)]
pub enum Holder {
    /// By `adm0_a3`.
    Nation(&'static str),
    Nobody,
    Wasteland,
}

#[derive(Default)]
pub struct Overrides {
    tags: BTreeMap<&'static str, &'static str>,
    holders: BTreeMap<&'static str, Holder>,
}

/// The words of each line that has any outside a comment.
fn lines(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let words = |line| str::split_whitespace(line).take_while(|word| !word.starts_with('#'));
    text.lines().map(move |line| words(line).collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

impl Overrides {
    pub fn read(states: &[Feature]) -> Result<Self> {
        let is_known = |code: &str| {
            states
                .iter()
                .any(|state| state.text("adm0_a3") == code || state.text("adm1_code") == code)
        };
        let mut overrides = Self::default();
        for words in lines(include_str!("../overrides.txt")) {
            let mut hold = |subject, holder| overrides.holders.insert(subject, holder);
            match words[..] {
                [_, subject, ..] if !is_known(subject) => {
                    return Err(format!("overrides.txt: the source has no {subject}").into());
                }
                ["tag", subject, tag] => _ = overrides.tags.insert(subject, tag),
                ["owner", subject, nation] => _ = hold(subject, Holder::Nation(nation)),
                ["unowned", subject] => _ = hold(subject, Holder::Nobody),
                ["wasteland", subject] => _ = hold(subject, Holder::Wasteland),
                _ => return Err(format!("overrides.txt: cannot read {words:?}").into()),
            }
        }
        Ok(overrides)
    }

    pub fn tag<'a>(&self, code: &'a str) -> &'a str {
        self.tags.get(code).copied().unwrap_or(code)
    }

    pub fn holder(&self, state: &Feature) -> Option<Holder> {
        ["adm1_code", "adm0_a3"].iter().find_map(|code| self.holders.get(state.text(code))).copied()
    }
}

/// The place of each listed capital, by `adm0_a3`.
pub fn capitals() -> Result<BTreeMap<&'static str, Point>> {
    let capital = |words: Vec<&'static str>| match words[..] {
        [code, latitude, longitude] => Ok((code, [longitude.parse()?, latitude.parse()?])),
        _ => Err(format!("capitals.txt: cannot read {words:?}").into()),
    };
    lines(include_str!("../capitals.txt")).map(capital).collect()
}
