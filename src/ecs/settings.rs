//! A match's settings: how a game declares them, and their values.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;

use super::{Entities, Settled, SharedSort, registered};

/// Something that a host chooses before a match, such as the size of its map.
///
/// ```
/// use fogline::{Setting, Sim};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// enum Climate { Dry, Wet }
///
/// const WIDTH: Setting<u16> = Setting::number("width", 24, 8..=200).about("The tiles from west to east");
/// const CLIMATE: Setting<Climate> =
///     Setting::choice("climate", Climate::Dry, &[("dry", Climate::Dry), ("wet", Climate::Wet)]);
///
/// let game = || Sim::builder().setting(WIDTH).setting(CLIMATE);
/// let sim = game().set("climate", "Wet").build()?;
/// assert_eq!((sim.world().setting(WIDTH), sim.world().setting(CLIMATE)), (24, Climate::Wet));
///
/// let error = game().set("width", "3").build().err().unwrap();
/// assert_eq!(error.to_string(), r#"the setting `width` cannot be "3"; it takes 8 to 200"#);
/// # Ok::<(), fogline::BuildError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Setting<T: 'static> {
    key: &'static str,
    about: &'static str,
    default: T,
    values: Allowed<T>,
}

#[derive(Clone, Copy)]
enum Allowed<T: 'static> {
    Between { bounds: [T; 2], read: fn(&str, [T; 2]) -> Option<T>, write: fn(T) -> String },
    OneOf(&'static [(&'static str, T)]),
}

impl<T: Copy + PartialOrd + FromStr + Display> Setting<T> {
    /// An integer or a [`Decimal`](crate::Decimal) within bounds.
    pub const fn number(key: &'static str, default: T, bounds: RangeInclusive<T>) -> Self {
        let values = Allowed::Between {
            bounds: [*bounds.start(), *bounds.end()],
            read: |text, [low, high]| text.parse().ok().filter(|it| (low..=high).contains(it)),
            write: |number| number.to_string(),
        };
        Self { key, about: "", default, values }
    }
}

impl Setting<bool> {
    /// A setting that is `yes` or `no`. It also takes `true` and `false`, and `on` and `off`.
    pub const fn switch(key: &'static str, default: bool) -> Self {
        let words = &[
            ("yes", true),
            ("no", false),
            ("true", true),
            ("false", false),
            ("on", true),
            ("off", false),
        ];
        Self::choice(key, default, words)
    }
}

impl<T: Copy + PartialEq> Setting<T> {
    /// One of some values, each with its word. Letter case does not matter.
    pub const fn choice(
        key: &'static str,
        default: T,
        words: &'static [(&'static str, T)],
    ) -> Self {
        Self { key, about: "", default, values: Allowed::OneOf(words) }
    }

    /// Describes the setting in a line, for a lobby or an error.
    #[must_use]
    pub const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    fn read(&self, text: &str) -> Option<T> {
        match self.values {
            Allowed::Between { bounds, read, .. } => read(text, bounds),
            Allowed::OneOf(words) => {
                Some(words.iter().find(|it| it.0.eq_ignore_ascii_case(text))?.1)
            }
        }
    }

    fn write(&self, value: T) -> String {
        match self.values {
            Allowed::Between { write, .. } => write(value),
            Allowed::OneOf(words) => {
                words.iter().find(|it| it.1 == value).map_or("", |it| it.0).into()
            }
        }
    }

    pub(crate) fn declaration(self) -> Declaration
    where
        T: Send + Sync,
    {
        let allowed = match self.values {
            Allowed::Between { bounds, write, .. } => bounds.map(write).join(" to "),
            Allowed::OneOf(words) => {
                let usual = words.iter().filter(|it| self.write(it.1) == it.0);
                Vec::from_iter(usual.map(|it| it.0)).join(" or ")
            }
        };
        Declaration {
            key: self.key,
            about: self.about,
            default: self.write(self.default),
            allowed,
            normalise: Box::new(move |text| Some(self.write(self.read(text.trim())?))),
        }
    }
}

/// Gives a value's normal spelling, if the value is allowed.
type Normalise = dyn Fn(&str) -> Option<String> + Send + Sync;

/// A [`Setting`] with its type erased.
pub(crate) struct Declaration {
    key: &'static str,
    about: &'static str,
    default: String,
    allowed: String,
    normalise: Box<Normalise>,
}

/// Why a setting was not changed. It lists what would have been right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The game has no setting with this key.
    #[error("there is no setting {key:?}; the game has {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    UnknownKey {
        /// The key that was given.
        key: String,
        /// Each of the game's keys, with what it takes.
        known: Vec<String>,
    },
    /// The value is not one that the setting takes.
    #[error("the setting `{key}` cannot be {value:?}; it takes {allowed}")]
    WrongValue {
        /// The setting.
        key: &'static str,
        /// The value that was given.
        value: String,
        /// What it takes.
        allowed: String,
    },
    /// The world has been generated.
    #[error("the settings are fixed once the world has been generated")]
    Fixed,
}

/// One of a match's [`Settings`], as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SettingText<'a> {
    /// Its key.
    pub key: &'a str,
    /// Its value in this match.
    pub value: &'a str,
    /// What it takes, such as `8 to 200`.
    pub allowed: &'a str,
    /// Its description.
    pub about: &'a str,
}

/// The values of a match's settings, which are public. A system reads them as `Content<Settings>`.
#[derive(Clone, Default)]
pub struct Settings {
    declared: Arc<[Declaration]>,
    values: BTreeMap<String, String>,
}

impl Settings {
    /// Of several declarations with one key, the last is kept.
    pub(crate) fn new(mut declared: Vec<Declaration>) -> Self {
        declared.reverse();
        declared.shared_sort_by_key(|it| it.key);
        declared.dedup_by_key(|it| it.key);
        let values = declared.iter().map(|it| (it.key.into(), it.default.clone())).collect();
        Self { declared: declared.into(), values }
    }

    /// A setting's value. It is parsed on each call, so read it before a loop.
    ///
    /// # Panics
    /// If the setting was never registered.
    #[track_caller]
    pub fn get<T: Copy + PartialEq>(&self, setting: Setting<T>) -> T {
        let value = self.values.get(setting.key).and_then(|text| setting.read(text));
        registered::<Setting<T>, _>(value, "setting")
    }

    /// Every setting, in order of key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = SettingText<'_>> {
        self.declared.iter().map(|Declaration { key, about, allowed, .. }| SettingText {
            key,
            value: &self.values[*key],
            allowed,
            about,
        })
    }

    /// Whether every setting has its default value.
    pub fn are_default(&self) -> bool {
        self.declared.iter().all(|it| self.values[it.key] == it.default)
    }

    pub(crate) fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    /// A key and a value in their normal spellings.
    pub(crate) fn normalise(
        &self,
        key: &str,
        value: &str,
    ) -> Result<(String, String), SettingError> {
        let Some(found) = self.declared.iter().find(|it| it.key.eq_ignore_ascii_case(key.trim()))
        else {
            let known = self.iter().map(|it| format!("`{}` ({})", it.key, it.allowed)).collect();
            return Err(SettingError::UnknownKey { key: key.into(), known });
        };
        let wrong = || SettingError::WrongValue {
            key: found.key,
            value: value.into(),
            allowed: found.allowed.clone(),
        };
        Ok((found.key.into(), (found.normalise)(value).ok_or_else(wrong)?))
    }

    /// These settings with a stored match's values. A key that the game no longer has is kept, and has no effect.
    pub(super) fn with_values(&self, stored: &BTreeMap<String, String>) -> Result<Self, String> {
        let mut values = stored.clone();
        for Declaration { key, default, .. } in &*self.declared {
            let normal = self.normalise(key, stored.get(*key).unwrap_or(default));
            values.extend([normal.map_err(|it| it.to_string())?]);
        }
        Ok(Self { declared: self.declared.clone(), values })
    }
}

impl Entities {
    /// A setting's value.
    ///
    /// # Panics
    /// If the setting was never registered. Also in a [set-up function](crate::SimBuilder::set_up), which runs before the
    /// host has chosen; use [`generate`](crate::SimBuilder::generate).
    #[track_caller]
    pub fn setting<T: Copy + PartialEq>(&self, setting: Setting<T>) -> T {
        let advice = "may still change in the lobby; read it in `SimBuilder::generate`";
        assert!(!self.schema.status.stored.is_in_lobby, "the setting `{}` {advice}", setting.key);
        self.settled().setting(setting)
    }
}

impl Settled<'_> {
    /// A setting's value.
    ///
    /// # Panics
    /// If the setting was never registered.
    #[track_caller]
    pub fn setting<T: Copy + PartialEq>(&self, setting: Setting<T>) -> T {
        self.content::<Settings>().get(setting)
    }
}
