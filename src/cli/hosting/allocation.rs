//! What an Agones allocation asks of a match, in its annotations.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ecs::FactionStatus;
use crate::net::Server;

const SETTINGS: &str = "fogline/settings";
const SEATS: &str = "fogline/seats";

/// Applies the settings, and assigns the seats.
pub(super) fn apply(
    annotations: &BTreeMap<String, String>,
    server: &mut Server,
) -> Result<(), String> {
    if let Some(unknown) = annotations
        .keys()
        .find(|it| it.starts_with("fogline/") && ![SETTINGS, SEATS].contains(&it.as_str()))
    {
        return Err(format!(
            "the annotation {unknown:?} is unknown; there are {SETTINGS} and {SEATS}"
        ));
    }
    for (key, value) in read::<Value>(annotations, SETTINGS)? {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        // A match that resumes has the settings already, and can no longer change them.
        if !server.sim().ruleset().settings().iter().any(|it| (it.key, it.value) == (&key, &value))
        {
            server.set_setting(&key, &value).map_err(|error| format!("{SETTINGS}: {error}"))?;
        }
    }
    let ruleset = server.sim().ruleset();
    let seat = |(name, key): (String, String)| {
        let faction = ruleset
            .faction(&name)
            .filter(|&it| ruleset.faction_status(it) == FactionStatus::Playable);
        let faction =
            faction.ok_or_else(|| format!("{SEATS}: there is no seat called {name:?}"))?;
        Ok((
            faction,
            key.trim().parse().map_err(|error| format!("{SEATS}: for {name:?}, {error}"))?,
        ))
    };
    let seats =
        read(annotations, SEATS)?.into_iter().map(seat).collect::<Result<Vec<_>, String>>()?;
    if !seats.is_empty() && !server.assign_seats(&seats) {
        tracing::warn!("the match has been played before, so its seats keep their owners");
    }
    Ok(())
}

fn read<T: DeserializeOwned>(
    annotations: &BTreeMap<String, String>,
    name: &str,
) -> Result<BTreeMap<String, T>, String> {
    let text = annotations.get(name).map_or("{}", String::as_str);
    serde_json::from_str(text)
        .map_err(|error| format!("{name} is not a JSON object as the manual shows: {error}"))
}
