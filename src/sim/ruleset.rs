//! The part of a game that a server and its clients share.

use std::any::Any;
use std::sync::Arc;

use super::content::ContentDigests;
use super::extension::Extensions;
use crate::commands::{CommandSet, Orders, Packed};
use crate::ecs::{BitWriter, Faction, Schema, Settings};
use crate::modifiers::{EffectTemplate, Templates};
use crate::num::Seed;
use crate::visibility::{Entry, Filters, Priority, PriorityRule, View};

type Play = Box<dyn Fn(&View<'_>, &mut Orders<'_>) + Send + Sync>;

pub(crate) struct Ai {
    /// The ticks between one faction's turns.
    pub period: u32,
    pub play: Play,
}

/// A game without a match: its kinds, components, commands, content and AI.
///
/// It is all that a client needs, and holds nothing secret. It is cheap to clone. The ruleset of a match or a client also
/// has that match's settings, factions and result.
#[derive(Clone)]
pub struct Ruleset {
    pub(crate) schema: Arc<Schema>,
    pub(crate) commands: Arc<CommandSet>,
    pub(crate) ai: Option<Arc<Ai>>,
    /// For each kind, the game's rule for send priorities, if it gave one.
    pub(crate) priorities: Arc<[Option<PriorityRule>]>,
    pub(crate) filters: Arc<Filters>,
    pub(crate) content: Arc<ContentDigests>,
    pub(super) extensions: Extensions,
    pub(super) is_turn_based: bool,
}

crate::ecs::reads_status!(Ruleset, ruleset => ruleset.schema);

impl Ruleset {
    /// The faction with this name. Letter case counts only where two names differ in nothing else.
    pub fn faction(&self, name: &str) -> Option<Faction> {
        let find = |matches: fn(&str, &str) -> bool| {
            self.factions().find(|&faction| matches(self.faction_name(faction), name))
        };
        find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case))
    }

    /// The match's settings. Before a client has been admitted, they have their defaults.
    pub fn settings(&self) -> &Settings {
        self.schema.content()
    }

    /// Whether the game is [played in turns](crate::SimBuilder::turn_based).
    pub fn is_turn_based(&self) -> bool {
        self.is_turn_based
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content), or an [`Extension`](crate::Extension)'s
    /// rules, if the game has it.
    pub fn content<T: Any>(&self) -> Option<&T> {
        self.schema.find_content()
    }

    /// The effect template of this name, whether Rust or a script defines it.
    pub fn effect_template(&self, name: &str) -> Option<&EffectTemplate> {
        self.content::<Templates>()?.get(crate::num::name_hash(name))
    }

    /// How soon changes to an entity of a view are sent, and whether that follows from the entity alone.
    #[inline(always)]
    pub(crate) fn priority(
        &self,
        view: &View<'_>,
        kind: usize,
        handle: u32,
        entry: Entry,
    ) -> (Priority, bool) {
        match &self.priorities[kind] {
            _ if !entry.state.is_known() => (Priority::Low, true),
            Some(rule) => rule(view, handle, entry),
            None => (Priority::by_default(&self.schema, kind, entry.state.level()), true),
        }
    }

    /// A digest that differs between builds that could not read each other's messages.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        let mut out = BitWriter::default();
        self.schema.describe(&mut out);
        self.commands.describe(&mut out);
        out.digest().into()
    }

    /// A digest that differs between games whose content or scripts mean something else.
    pub(crate) fn content_digest(&self) -> [u8; 32] {
        blake3::keyed_hash(&self.content.all, &self.extensions_digest(|it| it.digest())).into()
    }

    /// The content digest as format 1 computed it, which covered files byte for byte.
    pub(crate) fn format_1_content_digest(&self) -> [u8; 32] {
        let scripts = self.extensions_digest(|it| it.format_1_digest());
        blake3::keyed_hash(&self.content.format_1, &scripts).into()
    }

    /// A digest that differs between games whose factions, kinds, components or commands differ.
    pub(crate) fn layout_digest(&self) -> [u8; 32] {
        let mut out = BitWriter::default();
        out.bytes(&self.fingerprint());
        for component in &self.schema.components {
            out.bytes(component.name.as_bytes());
            out.bits(component.shape.layout, 64);
        }
        out.digest().into()
    }

    /// The commands of one round of the AI's turn, and whether it has another round.
    pub(crate) fn play_ai(&self, view: View<'_>, seed: Seed, round: u32) -> (Vec<Packed>, bool) {
        let mut orders = Orders::new(view, &self.commands, seed, round);
        self.ai.iter().for_each(|ai| (ai.play)(&view, &mut orders));
        let goes_on =
            orders.looks_again && !orders.given.is_empty() && round + 1 < Orders::ROUND_LIMIT;
        (orders.given, goes_on)
    }
}
