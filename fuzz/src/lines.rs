//! What a person types or pastes on one line.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use fogline::net::{Invitation, PublicKey};
use fogline::{Date, Decimal, Setting, Sim, testing};

use crate::Outcome;
use crate::url::ServerUrl;

pub fn lines() -> Vec<Vec<u8>> {
    let key = PublicKey::from_bytes([7; 32]);
    let invitations =
        ["127.0.0.1:7777", "[::1]:80", "ws://127.0.0.1:8080", "steam:76561197960265729"]
            .map(|address| format!("{key}@{address}"));
    let relayed = format!("{key}@iroh:{}", "ab".repeat(32));
    let others =
        ["1444.11.11", "-12.0625", "40", "court.treasury, country -> engine scripts -> land.tax"];
    let others = others.into_iter().chain(["https://example.org/game/#key", "ws://[::1]:9/?a"]);
    let all =
        invitations.into_iter().chain([relayed, key.to_string()]).chain(others.map(Into::into));
    all.map(String::into_bytes).collect()
}

/// Whether the text is a `T`, which must then read back as it prints.
fn reads<T: FromStr + Display + PartialEq + Debug>(text: &str) -> bool {
    let Ok(value) = text.parse::<T>() else { return false };
    assert_eq!(value.to_string().parse().ok(), Some(value));
    true
}

pub fn line(input: &[u8]) -> Outcome {
    let text = str::from_utf8(input)?;
    if text.contains("->") {
        _ = testing::audit("AAA", 0, || crate::realms::game(&[]).threads(1).discloses(text));
        return Ok(());
    }
    if let Ok(url) = ServerUrl::parse(text) {
        assert_eq!(ServerUrl::parse(&url.text).unwrap(), url);
        return Ok(());
    }
    let width = Setting::<i16>::number("width", 32, 12..=256);
    let is_setting = Sim::builder()
        .setting(width)
        .threads(1)
        .build_for_lobby()?
        .set_setting("width", text)
        .is_ok();
    let readers = [reads::<Invitation>, reads::<PublicKey>, reads::<Date>, reads::<Decimal>];
    let is_read = readers.map(|read| read(text)).contains(&true);
    (is_setting || is_read).then_some(()).ok_or("nothing reads it".into())
}
