//! Filling in a text's `$KEY$`, `[Scope.Command]` and `£icon£`.

use super::wording::{capitalised, in_words};
use super::{Place, Writer};
use crate::script::bytecode::{FactQuery, Operand, Target};
use crate::script::evaluate::{Frame, Machine};
use crate::script::state::{Datum, Subject};
use crate::script::{Names, Truth, limits, lower_case};

/// What stands for something that the reader does not know.
pub(super) const UNKNOWN: &str = "?";

struct Filling {
    out: String,
    /// How many more keys and commands may be filled in.
    parts: u32,
}

fn is_name_character(it: char) -> bool {
    it.is_alphanumeric() || "_.:@-".contains(it)
}

/// What stands between the mark that starts `text` and `end`, and what follows that.
fn enclosed(text: &str, end: char, is_allowed: impl Fn(char) -> bool) -> Option<(&str, &str)> {
    let inside = &text[text.chars().next()?.len_utf8()..];
    let (inside, rest) = inside.split_at(inside.find(|it| !is_allowed(it))?);
    Some((inside, rest.strip_prefix(end).filter(|_| !inside.is_empty())?))
}

/// `TradeGoods` as `trade_goods`.
fn snake_case(word: &str) -> String {
    let marked = word
        .char_indices()
        .flat_map(|(at, it)| [(at > 0 && it.is_uppercase()).then_some('_'), Some(it)]);
    marked.flatten().filter(|it| *it != ' ').collect::<String>().to_lowercase()
}

impl Writer<'_, '_> {
    /// The text for a key, filled in for the script's root, or else the key itself.
    pub fn text(&self, key: &str) -> String {
        self.text_at(key, self.top())
    }

    pub(super) fn text_at(&self, key: &str, place: Place) -> String {
        let mut filling = Filling { out: String::new(), parts: limits::TEXT_PARTS };
        self.fill(&self.reader.scripts.text_or_key(key), place, 0, &mut filling);
        filling.out.truncate(filling.out.floor_char_boundary(limits::TEXT_BYTES));
        filling.out
    }

    fn fill(&self, mut rest: &str, place: Place, depth: u32, filling: &mut Filling) {
        let may_go_on = |it: &Filling| {
            depth < limits::TEXT_NESTING && it.parts > 0 && it.out.len() < limits::TEXT_BYTES
        };
        while let Some(mark) = rest.find(['$', '[', '£']).filter(|_| may_go_on(filling)) {
            filling.out += &rest[..mark];
            filling.parts -= 1;
            rest = self.fill_one(&rest[mark..], place, depth, filling).unwrap_or_else(|| {
                let mut characters = rest[mark..].chars();
                filling.out.extend(characters.next());
                characters.as_str()
            });
        }
        filling.out +=
            &rest[..rest.floor_char_boundary(limits::TEXT_BYTES.saturating_sub(filling.out.len()))];
    }

    /// Fills in what starts `text`, and returns the rest. `None` means that it is plain text.
    fn fill_one<'t>(
        &self,
        text: &'t str,
        place: Place,
        depth: u32,
        filling: &mut Filling,
    ) -> Option<&'t str> {
        let scripts = self.reader.scripts;
        if text.starts_with('$') {
            let (inside, rest) =
                enclosed(text, '$', |it| is_name_character(it) || "|%=+".contains(it))?;
            let key = inside.split('|').next()?;
            // The game's own `$COUNTRY$` must not be taken for a text that happens to have that key.
            let found = scripts.text(&format!("${key}$")).or_else(|| scripts.text(key))?;
            self.fill(&found, place, depth + 1, filling);
            Some(rest)
        } else if text.starts_with('£') {
            let (icon, rest) = enclosed(text, '£', is_name_character)
                .or_else(|| enclosed(text, ' ', is_name_character))?;
            let word = scripts.text(&format!("£{icon}£")).unwrap_or_default();
            filling.out.extend([
                word.as_str(),
                if word.is_empty() || rest.starts_with(' ') { "" } else { " " },
            ]);
            Some(rest)
        } else {
            let (path, rest) = enclosed(text, ']', |it| is_name_character(it) || it == ' ')?;
            let (scopes, command) = path.rsplit_once('.').unwrap_or(("", path));
            let is_command = command.starts_with(char::is_alphabetic)
                && !scopes.contains(' ')
                && !scopes.is_empty();
            let is_defined = || {
                scripts.localisation.defined.choices(self.reader, &lower_case(command)).is_some()
            };
            (is_command || command.starts_with("Get") || is_defined()).then_some(())?;
            let start = place.map(|it| Datum::Subject(it.this));
            let found = scopes
                .split('.')
                .filter(|it| !it.is_empty())
                .fold(start, |at, word| self.follow(word, at, place));
            self.command(command, found, depth, filling);
            Some(rest)
        }
    }

    /// What a word stands for, seen from `at`: a scope, a keyword's value, or a variable. `None` means unknown.
    pub(super) fn follow(&self, word: &str, at: Option<Datum>, place: Place) -> Option<Datum> {
        let (reader, word) = (self.reader, lower_case(word));
        let (lexicon, name) = (
            &reader.scripts.lexicon,
            reader.content::<Names>().find(word.trim_start_matches("event_target:")),
        );
        let this = at.map(|it| if let Datum::Subject(it) = it { it } else { Subject::NOBODY });
        let frame = Frame::of(this.unwrap_or_default());
        let target = |target| reader.operand(&Operand::Target(target, None), frame, &self.context);
        let keyword =
            |word: &str| lexicon.word(word).filter(|it| !it.1.properties.is_empty()).map(|it| it.0);
        match &*word {
            "root" => Some(Datum::Subject(self.context.root)),
            "from" => target(Target::From),
            "this" => at,
            "prev" => Some(Datum::Subject(place?.prev)),
            _ if let Some(subject) = lexicon.subject(&word) => target(Target::Fixed(subject)),
            _ if let Some(keyword) =
                keyword(&format!("{word}_scope")).or_else(|| keyword(&word)) =>
            {
                reader.keyword(keyword, this?)
            }
            _ if let Some(kind) = lexicon.scope_named(&word) => {
                reader.as_kind(this?, kind.kind).map(Datum::Subject)
            }
            _ => {
                let Some(name) = name else { return Some(Datum::Number(0.into())) };
                let saved = target(Target::Saved(name))?;
                if saved != Datum::Nothing || word.starts_with("event_target:") {
                    return Some(saved);
                }
                let name = Some(Operand::Constant(Datum::Name(name)));
                let variable = FactQuery { table: None, holder: Target::This, about: None, name };
                reader.operand(&Operand::Fact(variable.into()), Frame::of(this?), &self.context)
            }
        }
    }

    fn command(&self, command: &str, found: Option<Datum>, depth: u32, filling: &mut Filling) {
        let (reader, name) = (self.reader, lower_case(command));
        let Some(Datum::Subject(subject)) = found else {
            return filling.out += &self.name_of(found);
        };
        if let Some(choices) = reader.scripts.localisation.defined.choices(reader, &name) {
            let frame = Frame::of(subject);
            let holds = |it: &crate::script::bytecode::Trigger| {
                Machine::new(reader, &self.context).test(&it.code, frame) == Truth::Yes
            };
            if let Some((_, key)) = choices.iter().find(|it| it.0.as_ref().is_none_or(holds)) {
                self.fill(&reader.scripts.text_or_key(key), Some(frame), depth + 1, filling);
            }
        } else if let Some(text) = self.native_text(&name, subject) {
            filling.out += text.as_deref().unwrap_or(UNKNOWN);
        } else if let Some(plain) =
            command.strip_suffix("Cap").filter(|_| depth < limits::TEXT_NESTING)
        {
            let start = filling.out.len();
            self.command(plain, found, depth + 1, filling);
            let written = filling.out.split_off(start);
            filling.out += &capitalised(&written);
        } else {
            let words = command.trim_start_matches("Get").trim_end_matches("Name");
            let key = snake_case(words);
            filling.out +=
                &match reader.scripts.lexicon.word(&key).filter(|it| !it.1.properties.is_empty()) {
                    Some((keyword, _)) => self.name_of(reader.keyword(keyword, subject)),
                    None if words.is_empty() || command.eq_ignore_ascii_case("getname") => {
                        self.name_of(found)
                    }
                    // Such a command names something that this game lacks, and the command's own words are nearest to it.
                    None if command.ends_with("Name") => capitalised(&in_words(&key)),
                    None => String::new(),
                };
        }
    }

    /// What the game writes for a command, if it has one for the subject or its owner. That may be unknown.
    fn native_text(&self, command: &str, subject: Subject) -> Option<Option<String>> {
        let (reader, lexicon) = (self.reader, &self.reader.scripts.lexicon);
        let all = lexicon.texts.get(command)?;
        let mut kinds = lexicon.reachable_from(subject.kind()).take(if command == "getname" {
            1
        } else {
            usize::MAX
        });
        let (kind, write) = kinds.find_map(|kind| all.iter().find(|it| it.0 == kind))?;
        Some(reader.as_kind(subject, *kind).and_then(|it| reader.if_exists(it)).and_then(|it| {
            match it {
                Subject::NOBODY => Some(String::new()),
                _ => write(reader, it.index()),
            }
        }))
    }

    /// A value as a player reads it.
    pub(super) fn name_of(&self, value: Option<Datum>) -> String {
        let reader = self.reader;
        match value {
            None => UNKNOWN.into(),
            Some(Datum::Number(number)) => super::wording::rounded(number),
            Some(Datum::Name(name)) => self.title(reader.content::<Names>().text(name)),
            Some(Datum::Subject(subject)) if subject != Subject::NOBODY => {
                match self.native_text("getname", subject) {
                    Some(text) => text.unwrap_or(UNKNOWN.into()),
                    None => match reader.named_as(subject).name(reader.schema) {
                        Some(name) => reader.scripts.text_or_key(name),
                        None => format!(
                            "the {}",
                            in_words(reader.scripts.lexicon.scope_name(subject.kind()))
                        ),
                    },
                }
            }
            Some(_) => String::new(),
        }
    }

    /// A script's name for something, as its text or else in words.
    pub(super) fn title(&self, name: &str) -> String {
        let scripts = self.reader.scripts;
        let found = scripts.text(name).or_else(|| scripts.text(&format!("building_{name}")));
        // A title may be one `$KEY$`, and is not filled in further.
        let referred =
            found.as_deref().and_then(|it| scripts.text(it.strip_prefix('$')?.strip_suffix('$')?));
        referred.or(found).unwrap_or_else(|| capitalised(&in_words(name)))
    }
}
