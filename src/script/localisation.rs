//! The texts in `localisation/*.yml`. The files look like YAML, but are not: a text runs from the
//! first quote of its line to the last.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::lower_case;

/// By key in lower case, the file and the place in it.
type Index = HashMap<Box<str>, (usize, Range<usize>)>;

pub(super) struct Localisation {
    files: Vec<Arc<str>>,
    /// Built on first use, so a server never builds it.
    index: OnceLock<Index>,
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
    pub fn new(files: Vec<Arc<str>>) -> Self {
        let (mut files, english): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| is_foreign(file));
        files.extend(english);
        Self { files, index: OnceLock::new() }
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
