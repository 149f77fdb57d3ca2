//! The keyword reference, written from the lexicon.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Scripts;
use super::lexicon::{Class, Role};
use crate::ecs::SharedSort;
use crate::modifiers::Operation;

const CLASSES: [(Class, &str); 4] = [
    (Class::Language, "The language"),
    (Class::Simulated, "Simulated"),
    (Class::Stored, "Stored"),
    (Class::Cosmetic, "Cosmetic"),
];
const ROLES: [(Role, &str); 3] =
    [(Role::Trigger, "triggers"), (Role::Effect, "effects"), (Role::History, "keys of history")];

fn table(page: &mut String, title: &str, heads: &[&str], rows: impl IntoIterator<Item = String>) {
    let rows: Vec<String> = rows.into_iter().collect();
    if !rows.is_empty() {
        let rule = "---|".repeat(heads.len());
        _ = writeln!(
            page,
            "\n## {title}\n\n| {} |\n|{rule}\n{}",
            heads.join(" | "),
            rows.join("\n")
        );
    }
}

impl Scripts {
    /// Every keyword, modifier key and on-action, as a page of Markdown.
    pub fn reference(&self) -> String {
        let (lexicon, mut page) = (&self.lexicon, String::from("# Keywords\n\n"));
        page +=
            "`fogline keywords` writes this page. [Modding](modding.md) explains the language.\n";
        page += "For a list's `any_`, `all_`, `every_` and `random_`, the meaning says who is in the list.\n";
        for ((class, heading), (role, sort)) in
            CLASSES.into_iter().flat_map(|it| ROLES.map(|role| (it, role)))
        {
            // Bindings that differ only in their scope share a row.
            let mut rows = BTreeMap::<_, Vec<&str>>::new();
            for word in &lexicon.words {
                let specials =
                    word.specials.iter().flat_map(|it| &it.binding).filter(|it| it.0 == role);
                for binding in word
                    .bindings(role)
                    .iter()
                    .chain(specials.map(|it| &it.1))
                    .filter(|it| it.class == class)
                {
                    let scope = binding.kind.filter(|&it| it != lexicon.global_kind);
                    let scopes =
                        rows.entry((&word.name, &binding.form, &binding.about)).or_default();
                    scopes.push(scope.map_or("any", |kind| lexicon.scope_name(kind)));
                }
            }
            let rows = rows.into_iter().map(|((name, form, about), scopes)| {
                format!(
                    "| `{name} = {form}` | {} | {} |",
                    scopes.join(", "),
                    about.replace('|', "\\|")
                )
            });
            table(&mut page, &format!("{heading}: {sort}"), &["Keyword", "Scope", "Meaning"], rows);
        }
        let mut keys: Vec<_> = lexicon.modifier_keys.iter().collect();
        keys.shared_sort_by_key(|&(key, _)| key);
        let keys = keys.into_iter().map(|(key, (modifier, operation))| {
            let action = if *operation == Operation::Add { "Adds to" } else { "Multiplies" };
            format!("| `{key}` | {action} `{}` | {} |", modifier.name, modifier.base)
        });
        table(&mut page, "Modifier keys", &["Key", "Action", "Base"], keys);
        let refused = lexicon.words.iter().filter_map(|word| {
            let values = Vec::from_iter(
                word.specials.iter().filter(|it| it.binding.is_none()).map(|it| &*it.value),
            );
            (!values.is_empty()).then(|| format!("| `{}` | `{}` |", word.name, values.join("`, `")))
        });
        table(&mut page, "Values that switch a script off", &["Keyword", "Values"], refused);
        let actions = self.setup.keywords.on_actions.iter();
        table(
            &mut page,
            "On-actions",
            &["Name", "When"],
            actions.map(|it| format!("| `{}` | {} |", it.name, it.about)),
        );
        page
    }
}
