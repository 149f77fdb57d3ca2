//! Reading `decisions/`.

use super::Loader;
use crate::num::Decimal;
use crate::script::bytecode::Weight;
use crate::script::compile::Scopes;
use crate::script::definitions::{DecisionScript, Definitions};
use crate::script::problems::excerpt;
use crate::script::sources::Parsed;

pub(super) const FOLDER: &str = "decisions";

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "potential", "allow", "effect", "cooldown", "major", "category", "ai_will_do", "ai_importance",
    // These keys only affect the display, and are ignored.
    "color", "provinces_to_highlight",
];

impl Loader<'_, '_> {
    pub(super) fn load_decisions(&mut self, files: &Parsed) {
        let (lexicon, problems) = (self.compiler.lexicon, &mut *self.compiler.problems);
        let mut found = Vec::new();
        for (key, entry, block) in problems.blocks_of(files.within(FOLDER)) {
            let named = key
                .strip_suffix("_decisions")
                .and_then(|it| lexicon.scope_named(it))
                .filter(|it| it.has_owner);
            match named.map(|it| it.kind).or(lexicon.faction_kind) {
                Some(kind) if key.ends_with("_decisions") => {
                    found.extend(
                        problems
                            .blocks_among(block)
                            .into_iter()
                            .map(|(name, entry, _)| (name, entry, kind)),
                    );
                }
                Some(kind) => {
                    let (wanted, found) = (lexicon.scope_name(kind), excerpt(&key));
                    problems.mistake(
                        entry,
                        format!("expected `{wanted}_decisions`, found `{found}`; ignored"),
                    );
                }
                None => problems.mistake(entry, "this game has no scope for factions; ignored"),
            }
        }
        let found = problems.keep_last("decision", found);
        self.findings.decisions = found.len();
        for (name, entry, kind) in found {
            let scopes = Scopes::rooted_in(kind);
            let (parts, origin) =
                (self.parts(entry, "decision", KEYS), self.origin("decision", &name, entry));
            let is_major = self.is_yes(parts.last("major"));
            let compiler = &mut *self.compiler;
            let days =
                parts.last("cooldown").and_then(|it| compiler.note(compiler.whole_number(&it)));
            let importance =
                parts.last("ai_importance").and_then(|it| compiler.note(compiler.number(&it)));
            let decision = DecisionScript {
                origin,
                kind,
                potential: compiler.trigger_of_blocks(parts.all("potential"), scopes),
                allow: compiler.trigger_of_blocks(parts.all("allow"), scopes),
                effect: compiler.script_of_blocks(parts.all("effect"), scopes),
                cooldown: compiler.schema.calendar.ticks_in(days.unwrap_or(0)),
                is_major,
                category: parts
                    .last("category")
                    .and_then(|it| compiler.note(compiler.word(&it, "a word")))
                    .map(Into::into),
                weight: parts
                    .last("ai_will_do")
                    .map_or(Weight::constant(Decimal::ONE), |it| compiler.weight(&it, scopes)),
                importance: importance.unwrap_or_default().max(Decimal::ONE),
            };
            if self.finish("decision", &name) {
                let Definitions { decisions, entity_decisions, .. } = &mut self.definitions;
                let all =
                    if Some(kind) == lexicon.faction_kind { decisions } else { entity_decisions };
                all.add(decision.origin.name, decision);
            }
        }
    }
}
