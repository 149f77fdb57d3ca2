//! The words that every game's scripts have.

use std::sync::Arc;

use super::{Binding, Class, Lexicon, List, ListSource, Meaning, Property, PropertySource, Role};
use super::{Shape, Table, append};
use crate::ecs::{Level, Schema};
use crate::script::bytecode::Arithmetic;
use crate::script::keywords::Sort;
use crate::script::state::Names;

/// A word that the compiler handles itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::script) enum Construct {
    Always,
    And,
    Or,
    Not,
    CountTrue,
    If,
    Switch,
    While,
    Random,
    RandomList,
    /// A block such as `hidden_effect`, whose contents count as if they were written outside it.
    Wrapper,
    /// Something that only tooltips show.
    Text,
    FireAll,
    FireOneOf,
    SwapNames,
    AddFactors,
    CheckVariable,
    VariableEquals,
    ChangeVariable(Arithmetic),
    Export,
    Scratch,
    ModifierValue,
    SaveTarget,
    SaveGlobalTarget,
    ClearGlobalTarget,
    ClearGlobalTargets,
    HasTarget,
    HasGlobalTarget,
}

const VARIABLE: &str = "{ which = NAME value = NUMBER }";
const BLOCK: &str = "{ … }";

#[rustfmt::skip]
const TRIGGERS: &[(&str, Construct, &str, &str)] = &[
    ("always", Construct::Always, "yes", "Holds with `yes`, and never with `no`."),
    ("and", Construct::And, BLOCK, "All hold."),
    ("or", Construct::Or, BLOCK, "At least one holds."),
    ("not", Construct::Not, BLOCK, "None holds."),
    ("nor", Construct::Not, BLOCK, "None holds."),
    ("calc_true_if", Construct::CountTrue, "{ amount = NUMBER … }", "So many hold. An `all_` iterator counts each member that passes."),
    ("if", Construct::If, "{ limit = { … } … }", "The first branch whose limit holds must hold. `else_if` and `else` may follow."),
    ("trigger_switch", Construct::Switch, "{ on_trigger = KEYWORD VALUE = { … } }", "The first case for which `KEYWORD = VALUE` holds must hold."),
    ("hidden_trigger", Construct::Wrapper, BLOCK, "All hold. Tooltips leave them out."),
    ("custom_trigger_tooltip", Construct::Wrapper, "{ tooltip = TEXT … }", "All hold. Tooltips show the text instead."),
    ("check_variable", Construct::CheckVariable, VARIABLE, "The variable is at least the value."),
    ("is_variable_equal", Construct::VariableEquals, VARIABLE, "The variable equals the value."),
    ("variable_arithmetic_trigger", Construct::Scratch, BLOCK, "Works on variables that it then discards, and checks them."),
    ("has_global_modifier_value", Construct::ModifierValue, "{ which = KEY value = NUMBER }", "What effects give a modifier adds up to at least the value."),
    ("has_local_modifier_value", Construct::ModifierValue, "{ which = KEY value = NUMBER }", "The same as `has_global_modifier_value`."),
    ("has_saved_event_target", Construct::HasTarget, "NAME", "This chain of events, or the world, has saved the target."),
    ("has_saved_global_event_target", Construct::HasGlobalTarget, "NAME", "The world has saved the target."),
];

#[rustfmt::skip]
const EFFECTS: &[(&str, Construct, &str, &str)] = &[
    ("if", Construct::If, "{ limit = { … } … }", "Runs the first branch whose limit holds. `else_if` and `else` may follow."),
    ("trigger_switch", Construct::Switch, "{ on_trigger = KEYWORD VALUE = { … } }", "Runs the first case for which `KEYWORD = VALUE` holds."),
    ("while", Construct::While, "{ limit = { … } … }", "Runs again and again while the limit holds."),
    ("random", Construct::Random, "{ chance = NUMBER … }", "Runs with that chance in a hundred."),
    ("random_list", Construct::RandomList, "{ WEIGHT = { … } }", "Runs one, by weight. Each may have a `trigger` and `modifier`s."),
    ("hidden_effect", Construct::Wrapper, BLOCK, "Runs its contents, which tooltips leave out."),
    ("events", Construct::FireAll, "{ EVENT … }", "Fires each event whose trigger holds."),
    ("random_events", Construct::FireOneOf, "{ WEIGHT = EVENT … }", "Fires one of the events whose triggers hold, by weight. `0` is no event."),
    ("swap_names_with", Construct::SwapNames, "SCOPE", "Scripts and texts call this faction by that one's name from now on, and the other way round."),
    ("add_factors_to_variable", Construct::AddFactors, "{ which = NAME modifier = { factor = NUMBER … } }", "Adds the factor of each `modifier` that holds."),
    ("set_variable", Construct::ChangeVariable(Arithmetic::Set), VARIABLE, "Sets a variable."),
    ("change_variable", Construct::ChangeVariable(Arithmetic::Add), VARIABLE, "Adds to a variable."),
    ("subtract_variable", Construct::ChangeVariable(Arithmetic::Subtract), VARIABLE, "Subtracts from a variable."),
    ("multiply_variable", Construct::ChangeVariable(Arithmetic::Multiply), VARIABLE, "Multiplies a variable."),
    ("divide_variable", Construct::ChangeVariable(Arithmetic::Divide), VARIABLE, "Divides a variable, unless by zero."),
    ("export_to_variable", Construct::Export, "{ which = NAME value = KEYWORD who = SCOPE }", "Sets a variable to a keyword's value, or to `modifier:KEY`."),
    ("save_event_target_as", Construct::SaveTarget, "NAME", "Makes the scope `event_target:NAME`, here and in the events that this fires."),
    ("save_global_event_target_as", Construct::SaveGlobalTarget, "NAME", "Makes the scope `event_target:NAME` everywhere."),
    ("clear_global_event_target", Construct::ClearGlobalTarget, "NAME", "Forgets one of the world's targets."),
    ("clear_global_event_targets", Construct::ClearGlobalTargets, "yes", "Forgets all of the world's targets."),
];

impl Lexicon {
    pub(super) fn add_language(&mut self) {
        for (role, constructs) in [(Role::Trigger, TRIGGERS), (Role::Effect, EFFECTS)] {
            for &(name, construct, form, about) in constructs {
                let (meaning, form) = (Meaning::Language(construct), form.into());
                self.bind(
                    name,
                    role,
                    Binding { meaning, form, ..Binding::new(Class::Language, about) },
                );
            }
        }
        for (name, form, about) in [
            ("tooltip", BLOCK, "Describes effects without running them."),
            ("custom_tooltip", "TEXT", "A line of text."),
        ] {
            let (meaning, form) = (Meaning::Language(Construct::Text), form.into());
            let binding = Binding { meaning, form, ..Binding::new(Class::Cosmetic, about) };
            self.bind(name, Role::Effect, binding);
        }
    }

    /// Adds a scope's own words, and returns a vocabulary file for its flags and modifiers.
    pub(super) fn add_scope_words(&mut self, kind: u8, level: &str) -> String {
        let scope = self.scope_name(kind).to_owned();
        let form = "{ id = EVENT days = NUMBER random = NUMBER }".into();
        let about = "Fires an event, at once or after `days` and up to `random` more.";
        let fire = Binding { meaning: Meaning::Fire, form, ..Binding::new(Class::Language, about) };
        self.bind(&format!("{scope}_event"), Role::Effect, fire);
        if kind != self.global_kind {
            let everyone = List { from: None, of: kind, source: ListSource::Everyone };
            let list = append(&mut self.lists, everyone);
            self.bind_list(
                &scope,
                list,
                None,
                &Binding::new(Class::Language, "All that are in play."),
            );
            let itself =
                Property { kind, sort: Sort::Subject(kind), source: PropertySource::Identity };
            let binding = Binding::new(Class::Language, "The scope is this very one.");
            self.bind_property(&format!("{scope}_id"), itself, &binding);
        }
        format!(
            "{scope}_flag = {{
                type = set scope = {scope} known = {level} about = \"A flag.\"
                add = {{ set_{scope}_flag set_{scope}_flag = {{ flag = $name$ days = $days$ }} }}
                remove = clr_{scope}_flag
                test = {{ has_{scope}_flag had_{scope}_flag = {{ flag = $name$ days = $days$ }} }}
            }}
            {scope}_modifier = {{
                type = modifier scope = {scope}
                about = \"An effect template, for so many days; -1 is for good.\"
                add = {{
                    add_{scope}_modifier
                    add_{scope}_modifier = {{
                        name = $name$ duration = $days$ desc = $text$ hidden = $text$
                    }}
                }}
                remove = remove_{scope}_modifier
                test = has_{scope}_modifier
            }}
            "
        )
    }

    pub(super) fn add_own_tables(&mut self, schema: &Schema, names: &mut Names) {
        let mut add = |lexicon: &mut Self, name, kind, level, shape| {
            append(&mut lexicon.tables, Table::new(names.intern(name), kind, level, shape))
        };
        let global = self.global_kind;
        self.own.saved_targets = add(self, "event_target", global, Level::new(1), Shape::Name);
        self.own.fired_events = add(self, "fired_event", global, Level::UNKNOWN, Shape::Set);
        let Some(kind) = self.faction_kind else { return };
        self.own.bearers = add(self, "bearer", global, Level::new(1), Shape::Name);
        self.tables[self.own.bearers as usize].partner = Some(kind);
        let ai = add(self, "ai", kind, schema.top_level(), Shape::YesOrNo);
        self.tables[ai as usize].default = crate::script::state::Datum::Number(1.into());
        self.own.seats =
            Some((ai, add(self, "events_opened", kind, Level::UNKNOWN, Shape::Number)));
        self.own.lapsed_answers =
            add(self, "lapsed_answer", kind, schema.top_level(), Shape::Number);
        let property = Property { kind, sort: Sort::YesOrNo, source: PropertySource::Stored(ai) };
        let about: Arc<str> = "No player has the seat.".into();
        self.bind_property("ai", property, &Binding::new(Class::Simulated, &about));
    }
}
