//! The sentence for one keyword, from the text `trigger.KEYWORD` or `effect.KEYWORD`, or else from what the keyword is.

use super::{Place, Writer};
use crate::num::Decimal;
use crate::script::lexicon::{Binding, Meaning, PropertySource, Role, Shape, Slot, Verb};
use crate::script::state::Datum;
use crate::script::{Document, Entry, Names, Operator, lower_case, yes_or_no};

pub(super) fn in_words(name: &str) -> String {
    name.replace('_', " ")
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(super) fn uncapitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// A number with two decimals at most, and none from 100 up.
pub(super) fn rounded(number: Decimal) -> String {
    let unit = if number.raw().unsigned_abs() >= 100 * Decimal::ONE.raw() as u64 {
        Decimal::ONE.raw()
    } else {
        Decimal::percent(1).raw()
    };
    Decimal::from_raw(number.raw().saturating_add(number.raw().signum() * unit / 2) / unit * unit)
        .to_string()
}

/// One `key = value` of a script, read back from its instruction's label.
pub(super) struct Written {
    /// In lower case.
    pub keyword: String,
    operator: Operator,
    /// The word that is its value, as `value`, or else each key of its block.
    arguments: Vec<(String, String)>,
}

impl Written {
    pub fn of(label: &str) -> Self {
        let (document, _) = Document::parse_text("", label.into());
        let keyword = label.split(' ').next().unwrap_or_default().to_lowercase();
        let mut written = Self { keyword, operator: Operator::Assign, arguments: Vec::new() };
        let mut add = |key: &str, entry: Entry<'_>| {
            written.operator =
                entry.operator().filter(|&it| it != Operator::Assign).unwrap_or(written.operator);
            written
                .arguments
                .extend(entry.value().scalar().map(|it| (key.to_lowercase(), it.raw().into())));
        };
        for entry in document.root().entries().filter(|it| it.key().is_some()) {
            add("value", entry);
            entry
                .value()
                .block()
                .into_iter()
                .flatten()
                .for_each(|it| add(it.key().map_or("", |key| key.raw()), it));
        }
        written
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.arguments.iter().find(|it| it.0 == key).map(|it| &*it.1)
    }

    /// Whether the script asks for the opposite of the keyword, with `no` or `!=`.
    pub fn is_inverted(&self) -> bool {
        (self.get("value").and_then(yes_or_no) == Some(false))
            != (self.operator == Operator::NotEqual)
    }

    /// The words before a number that a trigger compares with.
    pub fn bound(&self, is_negated: bool) -> &'static str {
        let [plain, opposite] = match self.operator {
            Operator::Less => ["less than", "at least"],
            Operator::LessOrEqual => ["at most", "more than"],
            Operator::Greater => ["more than", "at most"],
            Operator::Equal | Operator::NotEqual => ["exactly", "other than"],
            _ => ["at least", "less than"],
        };
        if is_negated { opposite } else { plain }
    }
}

impl<'a> Writer<'_, 'a> {
    /// The binding that the compiler chose for a keyword, as far as the scope is known.
    pub(super) fn binding(
        &self,
        written: &Written,
        role: Role,
        place: Place,
    ) -> Option<&'a Binding> {
        let lexicon = &self.reader.scripts.lexicon;
        let all = lexicon.word(&written.keyword)?.1.bindings(role);
        let is_block = written.arguments.len() != 1 || written.get("value").is_none();
        let mut kinds = place.into_iter().flat_map(|it| lexicon.reachable_from(it.this.kind()));
        let kind =
            kinds.find(|&kind| all.iter().any(|it| it.kind == Some(kind))).or(all.first()?.kind);
        let of_kind = || all.iter().filter(|it| it.kind == kind);
        of_kind().find(|it| it.form.starts_with('{') == is_block).or(of_kind().next())
    }

    /// The wording that `localisation` has for a keyword.
    pub(super) fn given_wording(
        &self,
        written: &Written,
        role: Role,
        binding: Option<&Binding>,
    ) -> Option<String> {
        let (scripts, keyword) = (self.reader.scripts, &written.keyword);
        let sort = if role == Role::Trigger { "trigger" } else { "effect" };
        let scope = binding.and_then(|it| it.kind).map(|kind| scripts.lexicon.scope_name(kind));
        let special = written
            .get("value")
            .and_then(|value| scripts.text(&format!("{sort}.{keyword}.{value}")));
        let for_scope = || scripts.text(&format!("{sort}.{}.{keyword}", scope?));
        special.or_else(for_scope).or_else(|| scripts.text(&format!("{sort}.{keyword}")))
    }

    /// The wording of stored state, made from its declaration's name.
    fn stored_wording(&self, binding: &Binding) -> Option<String> {
        let lexicon = &self.reader.scripts.lexicon;
        let (table, verb) = match &binding.meaning {
            Meaning::Stored(stored) if stored.via.is_none() => (stored.table, stored.verb),
            &Meaning::Value(id) => match lexicon.properties[id as usize].source {
                PropertySource::Stored(table) => (table, Verb::Test),
                _ => return None,
            },
            Meaning::Effects(Verb::Test, ..) => return Some("Have $name$".into()),
            Meaning::Effects(Verb::Remove, ..) => return Some("Lose $name$".into()),
            Meaning::Effects(..) => return Some("Gain $name$".into()),
            _ => return None,
        };
        let table = &lexicon.tables[table as usize];
        let noun = in_words(self.reader.content::<Names>().text(table.name));
        Some(match (table.shape, verb) {
            (Shape::Set, Verb::Test) => format!("Have the {noun} $name$"),
            (Shape::Set, _) if noun.ends_with(" flag") => String::new(),
            (Shape::Set, Verb::Add | Verb::Set) => format!("Gain the {noun} $name$"),
            (Shape::Set, _) => format!("Lose the {noun} $name$"),
            (Shape::Number, Verb::Test) => format!("Have $least$ {noun} $name$ $who$"),
            (Shape::Number, Verb::Add) => {
                format!("Gain $value$ {noun} $name$ $who$|Lose $value$ {noun} $name$ $who$")
            }
            (Shape::Number, Verb::Subtract) => {
                format!("Lose $value$ {noun} $name$ $who$|Gain $value$ {noun} $name$ $who$")
            }
            (Shape::Name, Verb::Test) => format!("Have the {noun} $value$"),
            (Shape::Number | Shape::Name, Verb::Set) => {
                format!("Change the {noun} $name$ to $value$")
            }
            _ => return None,
        })
    }

    /// The wording of a keyword that has no other: its own words, and then its arguments.
    fn plain_wording(written: &Written, role: Role) -> String {
        let words = in_words(&written.keyword);
        let is_number = |word: &str| role == Role::Trigger && word.parse::<Decimal>().is_ok();
        let shown = written
            .arguments
            .iter()
            .filter(|it| role != Role::Trigger && it.1 != "yes" || yes_or_no(&it.1).is_none());
        let shown = shown.map(|(key, word)| {
            if key == "value" && is_number(word) { "$least$".into() } else { format!("${key}$") }
        });
        let start = match words.split_once(' ') {
            Some(("is", rest)) => format!("Be {rest}"),
            Some(("has", rest)) => format!("Have {rest}"),
            _ if role == Role::Trigger => format!("Have {words}"),
            _ => capitalised(&words),
        };
        match Vec::from_iter(shown) {
            shown if shown.is_empty() => start,
            shown => format!("{start}: {}", shown.join(", ")),
        }
    }

    /// The sentence for a keyword, which is empty if players are not told of it. A trigger is turned round if `is_negated`.
    pub(super) fn sentence(
        &self,
        written: &Written,
        role: Role,
        place: Place,
        is_negated: bool,
    ) -> String {
        let binding = self.binding(written, role, place);
        let wording =
            self.given_wording(written, role, binding).or_else(|| self.stored_wording(binding?));
        let wording = wording.unwrap_or_else(|| Self::plain_wording(written, role));
        let is_negated = role == Role::Trigger && is_negated != written.is_inverted();
        let (first, second) =
            wording.split_once('|').map_or((&*wording, None), |(a, b)| (a, Some(b)));
        let main = written.get("value").or_else(|| self.argument(written, binding, "value"));
        let is_down = main.is_some_and(|it| {
            it == "no"
                || matches!(self.value_of(it, place), Some(Some(Datum::Number(it))) if it.raw() < 0)
        });
        let takes_second = if role == Role::Trigger { is_negated } else { is_down };
        let chosen = second.filter(|_| takes_second).unwrap_or(first);
        let mut text = String::new();
        for (count, part) in chosen.split('$').enumerate() {
            let (key, scale) =
                part.split_once('*').map_or((part, None), |(key, scale)| (key, Some(scale)));
            match self.argument(written, binding, if key == "least" { "value" } else { key }) {
                _ if count % 2 == 0 => text += part,
                None => {}
                Some(word) => {
                    let shown =
                        self.show(word, scale, second.is_some() && role != Role::Trigger, place);
                    text += &if key == "least" {
                        format!("{} {shown}", written.bound(is_negated && second.is_none()))
                    } else {
                        shown
                    };
                }
            }
        }
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let needs_not =
            is_negated && second.is_none() && !chosen.contains("$least") && !text.is_empty();
        if needs_not { format!("Not {}", uncapitalised(&text)) } else { capitalised(&text) }
    }

    /// An argument by its key, or for stored state by its place in the pattern.
    fn argument<'w>(
        &self,
        written: &'w Written,
        binding: Option<&Binding>,
        key: &str,
    ) -> Option<&'w str> {
        let signature = match binding.map(|it| &it.meaning) {
            Some(Meaning::Stored(stored)) => &stored.signature,
            Some(Meaning::Effects(.., signature)) => signature,
            _ => return written.get(key),
        };
        let slot =
            Slot::WRITTEN.iter().position(|it| it.trim_matches('$') == key).map(|it| it as u8);
        let keyed = signature
            .keys
            .iter()
            .filter(|it| it.1.is_some() && it.1 == slot)
            .find_map(|it| written.get(&it.0));
        keyed.or_else(|| {
            written.get(if slot.is_some() && signature.word == Some(slot) { "value" } else { key })
        })
    }

    /// The value of a word that is a number, a scope or a variable. `Some(None)` means that it is unknown.
    fn value_of(&self, word: &str, place: Place) -> Option<Option<Datum>> {
        let (lexicon, lower) = (&self.reader.scripts.lexicon, lower_case(word));
        let this = place.map(|it| Datum::Subject(it.this));
        if let Some(path) =
            lower.strip_prefix("variable:").or_else(|| lower.strip_prefix("new_variable:"))
        {
            return Some(
                path.split(':')
                    .filter(|it| !it.is_empty())
                    .fold(this, |at, it| self.follow(it, at, place)),
            );
        }
        let is_scope = ["root", "from", "prev", "this"].contains(&&*lower)
            || lower.starts_with("event_target:")
            || lexicon.subject(&lower).is_some() && !word.contains(char::is_lowercase)
            || lexicon.word(&lower).is_some_and(|it| lexicon.scope_kind_of(it.1).is_some());
        word.parse()
            .ok()
            .map(|it| Some(Datum::Number(it)))
            .or_else(|| is_scope.then(|| self.follow(word, this, place)))
    }

    /// `scale` is a keyword or a number that multiplies a number, or `name` for a number that names an entity.
    fn show(&self, word: &str, scale: Option<&str>, is_unsigned: bool, place: Place) -> String {
        let this = place.map(|it| Datum::Subject(it.this));
        match (self.value_of(word, place), scale) {
            (None, _) => self.title(word),
            (Some(Some(Datum::Number(_))), Some("name")) => {
                self.name_of(self.follow(word, this, place))
            }
            (Some(Some(Datum::Number(number))), _) => {
                let factor = scale.map_or(Some(Decimal::ONE), |it| {
                    it.parse().ok().or_else(|| Some(self.follow(it, this, place)?.number()))
                });
                let sign =
                    if is_unsigned && number.raw() < 0 { -Decimal::ONE } else { Decimal::ONE };
                self.name_of(factor.map(|it| Datum::Number(number * it * sign)))
            }
            (Some(value), _) => self.name_of(value),
        }
    }
}
