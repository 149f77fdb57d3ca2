//! The words of scripts, interned.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A word that scripts use, such as a flag, a religion or an event's id. [`Names`] has its text.
///
/// It is a [`Field`](crate::Field), and keeps its meaning when scripts are reloaded.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Name(pub(in crate::script) u32);

impl Name {
    /// The empty word.
    pub(in crate::script) const NONE: Self = Self(0);
}

field_packed_as!(Name, u32, |name| name.0, |id, _| Some(Name(id)), |name, schema| {
    schema.find_content::<Names>().map(|names| names.text(name)).into()
});

/// Every [`Name`] of a match, which worlds and views reach as content. It only ever grows.
///
/// Names ignore letter case, and are kept in lower case.
#[derive(Clone, Debug)]
pub struct Names {
    texts: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, Name>,
}

impl Default for Names {
    fn default() -> Self {
        Self { texts: vec!["".into()], ids: HashMap::from_iter([("".into(), Name::NONE)]) }
    }
}

impl Names {
    /// The name with this text, if any script mentions it.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.ids.get(&*crate::script::lower_case(text)).copied()
    }

    /// A name's text.
    pub fn text(&self, name: Name) -> &str {
        self.shared_text(name)
    }

    pub(in crate::script) fn shared_text(&self, name: Name) -> &Arc<str> {
        self.texts.get(name.0 as usize).unwrap_or(&self.texts[0])
    }

    pub(in crate::script) fn intern(&mut self, text: &str) -> Name {
        let text = crate::script::lower_case(text);
        self.ids.get(&*text).copied().unwrap_or_else(|| {
            let (name, text) = (Name(self.texts.len() as u32), Arc::<str>::from(text));
            self.texts.push(text.clone());
            self.ids.insert(text, name);
            name
        })
    }

    /// Interns a text of another table, which is in lower case already.
    pub(in crate::script) fn adopt(&mut self, text: &Arc<str>) -> Name {
        *self.ids.entry(text.clone()).or_insert_with(|| {
            self.texts.push(text.clone());
            Name(self.texts.len() as u32 - 1)
        })
    }

    /// Interns these texts, so that ids follow their order.
    pub(in crate::script) fn of<'t>(texts: impl IntoIterator<Item = &'t Arc<str>>) -> Self {
        let mut names = Self::default();
        texts.into_iter().for_each(|text| _ = names.intern(text));
        names
    }

    /// A digest of the first `count` names, or `None` if there are fewer.
    pub(crate) fn digest(&self, count: usize) -> Option<[u8; 32]> {
        Some(blake3::hash(self.texts.get(..count)?.join("\0").as_bytes()).into())
    }

    pub(crate) fn len(&self) -> usize {
        self.texts.len()
    }

    /// The texts, in order of their ids.
    pub(in crate::script) fn texts(&self) -> &[Arc<str>] {
        &self.texts
    }
}
