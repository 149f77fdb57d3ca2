//! Customisable localisation: commands that choose a text by conditions. They are compiled when first used.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::script::bytecode::Trigger;
use crate::script::compile::{Compiler, Scopes};
use crate::script::load::report_faults;
use crate::script::problems::ProblemKind;
use crate::script::sources::Source;
use crate::script::{Entry, OwnedEntry, Reader};

/// Each text's condition and key, in order.
type Choices = Vec<(Option<Trigger>, Box<str>)>;

pub(super) struct DefinedTexts {
    sources: Vec<Source>,
    /// By name in lower case.
    index: OnceLock<HashMap<String, (OwnedEntry, OnceLock<Choices>)>>,
}

fn name_of(definition: Entry<'_>) -> Option<String> {
    let block = definition.value().block().filter(|_| definition.has_key("defined_text"))?;
    Some(block.get("name")?.value().scalar()?.raw().to_lowercase())
}

/// A text whose condition has a fault is left out.
fn compile(compiler: &mut Compiler<'_>, definition: Entry<'_>) -> Choices {
    let choice = |text: Entry<'_>| {
        let block = text.value().block().filter(|_| text.has_key("text"))?;
        let conditions = Vec::from_iter(block.entries().filter(|it| it.has_key("trigger")));
        let (trigger, faults) =
            (compiler.trigger_of_blocks(&conditions, Scopes::default()), compiler.take_faults());
        report_faults(compiler.problems, &faults, "; this text is never shown");
        let key = block.get("localisation_key").and_then(|it| it.value().scalar());
        faults.is_empty().then(|| (trigger, key.map_or("", |it| it.raw()).into()))
    };
    definition.value().block().into_iter().flatten().filter_map(choice).collect()
}

impl DefinedTexts {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { sources, index: OnceLock::new() }
    }

    pub fn choices(&self, reader: &Reader<'_>, name: &str) -> Option<&Choices> {
        let index = self.index.get_or_init(|| {
            let documents = Vec::from_iter(self.sources.iter().map(|it| it.parse().0));
            let entries = documents.iter().flat_map(|it| it.root());
            entries.filter_map(|it| Some((name_of(it)?, (it.into(), OnceLock::new())))).collect()
        });
        let (entry, choices) = index.get(name)?;
        Some(choices.get_or_init(|| {
            reader.compile_for_text(|it| compile(it, entry.entry())).unwrap_or_default()
        }))
    }

    pub fn check(&self, compiler: &mut Compiler<'_>) {
        for (document, faults) in self.sources.iter().map(Source::parse) {
            faults
                .into_iter()
                .for_each(|fault| compiler.problems.add(fault, ProblemKind::Mistake, None));
            for entry in document.root() {
                match name_of(entry) {
                    Some(_) => _ = compile(compiler, entry),
                    None => compiler
                        .problems
                        .mistake(entry, "expected `defined_text = { name = … }`; ignored"),
                }
            }
        }
    }
}
