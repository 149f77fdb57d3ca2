//! The `look_up` key of a vocabulary file: a parameter names a definition, whose entries become further
//! parameters.

use std::collections::HashMap;

use crate::script::{Block, Entry, lower_case};

/// A parameter's name in lower case, and its text.
type Argument = (Box<str>, Box<str>);

pub(in crate::script) struct LookUp {
    pub parameter: Box<str>,
    /// By definition, each of its `KEY = WORD` as the argument `PARAMETER_KEY`.
    definitions: HashMap<String, Vec<Argument>>,
}

impl LookUp {
    pub(super) fn new(parameter: &str, definitions: Vec<(String, Block<'_>)>) -> Self {
        let parameter: Box<str> = lower_case(parameter).into();
        let argument = |entry: Entry<'_>| {
            let word = entry.value().scalar().filter(|word| !word.is_quoted())?;
            let key = format!("{parameter}_{}", lower_case(entry.key()?.raw()));
            Some((key.into(), word.raw().into()))
        };
        let arguments = |block: Block<'_>| block.entries().filter_map(argument).collect();
        let definitions = definitions.into_iter().map(|it| (it.0, arguments(it.1))).collect();
        Self { parameter, definitions }
    }

    /// The arguments that the look-up adds to those `given`. A name that is not defined adds none.
    pub fn arguments(&self, given: &[Argument]) -> &[Argument] {
        let name = given.iter().rfind(|(key, _)| *key == self.parameter);
        let found = name.and_then(|it| self.definitions.get(&*lower_case(it.1.trim_matches('"'))));
        found.map_or(&[], |arguments| arguments)
    }
}
