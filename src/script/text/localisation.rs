//! The texts in `localisation/*.yml`. The files look like YAML, but are not: a text runs from the
//! first quote of its line to the last.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::defined::DefinedTexts;
use crate::script::compile::Compiler;
use crate::script::lower_case;
use crate::script::sources::{DEFINED_TEXTS, LOCALISATION, Sources};

/// By key in lower case, the file and the place in it.
type Index = HashMap<Box<str>, (usize, Range<usize>)>;

pub(in crate::script) struct Localisation {
    files: Vec<Arc<str>>,
    /// Built on first use, so a server never builds it.
    index: OnceLock<Index>,
    pub(super) defined: DefinedTexts,
}

/// The key of a line, and where in the line its text is.
fn entry(line: &str) -> Option<(&str, Range<usize>)> {
    let (key, rest) = line.split_once(':')?;
    let start = key.len() + 1 + rest.find('"')? + 1;
    // A comment after the text may hold quotes of its own.
    let ends_text = |&(at, _): &(usize, _)| {
        let after = line[start + at + 1..].trim_start();
        !line[..start + at].ends_with('\\') && (after.is_empty() || after.starts_with('#'))
    };
    let end = line[start..].match_indices('"').find(ends_text).map(|(at, _)| at);
    let end = end.or_else(|| line[start..].rfind('"')).map_or(line.len(), |at| start + at);
    Some((key.trim(), start..end)).filter(|(key, _)| !key.starts_with('#'))
}

fn is_foreign(file: &str) -> bool {
    let header = file.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    let header = lower_case(header.unwrap_or_default());
    header.starts_with("l_") && !header.starts_with("l_english")
}

impl Localisation {
    /// A later file wins, but English wins over any other language.
    pub fn new(sources: &Sources) -> Self {
        let files = sources.texts_in(LOCALISATION).into_iter().map(|it| it.text);
        let (mut files, english): (Vec<_>, Vec<_>) = files.partition(|file| is_foreign(file));
        files.extend(english);
        Self {
            files,
            index: OnceLock::new(),
            defined: DefinedTexts::new(sources.texts_in(DEFINED_TEXTS)),
        }
    }

    /// Compiles every condition of the defined texts, only to find the faults.
    pub fn check(&self, compiler: &mut Compiler<'_>) {
        self.defined.check(compiler);
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let (file, place) = self.index.get_or_init(|| self.index()).get(&*lower_case(key))?;
        Some(self.files[*file][place.clone()].replace("\\n", "\n").replace("\\\"", "\""))
    }

    fn index(&self) -> Index {
        let mut index = HashMap::new();
        for (number, file) in self.files.iter().enumerate() {
            let mut start = 0;
            for line in file.split(['\n', '\r']) {
                if let Some((key, text)) = entry(line) {
                    index.insert(
                        lower_case(key).into(),
                        (number, start + text.start..start + text.end),
                    );
                }
                start += line.len() + 1;
            }
        }
        index
    }
}
