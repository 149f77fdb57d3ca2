//! Lays out script as mod authors do: a statement to a line, indented with tabs.

use std::fmt::Display;

pub(super) fn pair(key: &str, value: impl Display) -> String {
    format!("{key} = {value}")
}

pub(super) fn block(key: &str, statements: impl IntoIterator<Item = String>) -> String {
    let indented = |statement: String| format!("\t{}\n", statement.replace('\n', "\n\t"));
    format!("{key} = {{\n{}}}", statements.into_iter().map(indented).collect::<String>())
}

pub(super) fn not(condition: String) -> String {
    format!("NOT = {{ {condition} }}")
}

pub(super) fn only_if(condition: String, effect: String) -> String {
    block("if", [format!("limit = {{ {condition} }}"), effect])
}

pub(super) fn variable(keyword: &str, name: &str, value: i32) -> String {
    format!("{keyword} = {{ which = {name} value = {value} }}")
}
