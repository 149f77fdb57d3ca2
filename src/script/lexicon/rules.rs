//! Rules: hidden events that a vocabulary file declares, perhaps one for each of a mod's definitions.

use super::Lexicon;
use super::definitions::entries_as_arguments;
use super::vocabulary::Declaration;
use crate::script::Entry;
use crate::script::compile::{fill_in, parameters};
use crate::script::sources::Parsed;

pub(in crate::script) struct Rule {
    pub id: String,
    pub kind: u8,
    /// `rule = { … }`, with the parts of an event.
    pub text: String,
    /// The definition that it was made from, or else its declaration.
    pub file: String,
    pub position: (u32, u32),
    /// Whether it is also tried as the match is set up.
    pub is_at_start: bool,
}

impl Lexicon {
    pub(super) fn declare_rules(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
    ) -> Option<()> {
        let (kind, is_at_start) = (declaration.scope("scope", self)?, declaration.is_yes("start")?);
        let (body, needs) =
            (format!("rule = {{{}\n}}", declaration.body("is")?.body), declaration.words("needs"));
        let rule = |id: String, text, at: Entry<'_>| {
            let (file, position) =
                (at.document().file().into(), at.document().position(at.span().start));
            Rule { id, kind, text, file, position, is_at_start }
        };
        if declaration.entry("from").is_none() {
            self.rules.extend(
                declaration.keywords().into_iter().map(|id| rule(id, body.clone(), declaration.at)),
            );
            return Some(());
        }
        let wanted = parameters(&body);
        for (name, entry, block) in declaration.definitions(files)? {
            let id = format!("{}.{name}", declaration.name);
            let mut arguments = entries_as_arguments("its", block, &wanted);
            arguments.push(("key".into(), name.into()));
            let text = needs
                .iter()
                .all(|key| block.get(key).is_some())
                .then(|| fill_in(&body, &arguments));
            self.rules.extend(text.flatten().map(|text| rule(id, text, entry)));
        }
        Some(())
    }
}
