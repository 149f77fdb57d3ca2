//! `fogline check`: reports every problem in a scenario and its mods.

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::Args;
use serde_json::json;

use crate::cli::support::arguments::Content;
use crate::cli::support::game::GameLoader;
use crate::cli::support::reports::counted;
use crate::cli::support::terminal::print;
use crate::ecs::{Escaped, SharedSort};
use crate::script::{Diagnostic, Dormant, Report, Scripts, Severity};
use crate::sim::{ContentCheck, GameError};

/// How many of the commonest keys a summary names.
const NAMED: usize = 8;

/// Load a scenario and its mods, and report every problem
#[derive(Args)]
pub(crate) struct Check {
    #[command(flatten)]
    content: Content,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let mut content = ContentCheck::default();
        let game = loader.load_for_check(&self.content.source(), &mut content);
        let ruleset = game.and_then(|game| Ok(game.builder().ruleset_for_check()?));
        let scripts = ruleset.as_ref().ok().and_then(|ruleset| ruleset.scripts());
        let mut report = scripts.map(Scripts::report).unwrap_or_default();
        let is_error = |it: &&Diagnostic| it.severity == Severity::Error;
        if let (Err(error), None) = (&ruleset, content.diagnostics.iter().find(is_error)) {
            content.diagnostics.push(Diagnostic::new(Severity::Error, ".", error.to_string()));
        }
        report.files += content.files;
        report.diagnostics.append(&mut content.diagnostics);
        report.diagnostics.shared_sort_by(Ord::cmp);
        report.diagnostics.dedup();
        if self.json {
            let mut object = serde_json::to_value(&report)?;
            content.counts.iter().for_each(|&(name, count)| object[name] = json!(count));
            print(object)?;
        } else {
            for in_file in report.diagnostics.chunk_by(|a, b| a.file == b.file) {
                print(crate::script::annotate(in_file, scripts.map(Scripts::files)))?;
            }
            report.dormant.iter().try_for_each(|it| print(describe_dormant(it)))?;
            print(summary(&report, &content))?;
        }
        match report.diagnostics.iter().filter(is_error).count() {
            0 => Ok(()),
            errors => Err(counted(errors, "error").into()),
        }
    }
}

fn describe_dormant(Dormant { sort, name, place, clauses, can_run }: &Dormant) -> String {
    let (state, clauses) = (
        if *can_run { "is dormant" } else { "is dormant, and can never run" },
        Vec::from_iter(clauses.iter().map(|it| format!("`{it}`"))),
    );
    Escaped(&format!(
        "{place}: the {sort} `{name}` {state}: nothing sets what {} tests",
        clauses.join(" or ")
    ))
    .to_string()
}

/// The number of keys, and the commonest of them.
fn commonest(counts: &BTreeMap<String, usize>) -> String {
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.shared_sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut text = counts.len().to_string();
    for (place, (key, count)) in ranked.into_iter().take(NAMED).enumerate() {
        text += if place == 0 { ", such as " } else { ", " };
        _ = write!(text, "{} ({count})", Escaped(key));
    }
    text
}

fn summary(report: &Report, content: &ContentCheck) -> String {
    let Report { keywords, diagnostics, .. } = report;
    let counts: String =
        content.counts.iter().map(|(name, count)| format!(", {count} {name}")).collect();
    let mut text = if diagnostics.is_empty() { String::new() } else { "\n".into() };
    _ = writeln!(text, "{}{counts}", counted(report.files, "script file"));
    for (sort, count) in [
        ("events", report.events),
        ("decisions", report.decisions),
        ("effect templates", report.effects),
    ] {
        let dormant = if count.dormant == 0 {
            String::new()
        } else {
            format!(", {} of them dormant", count.dormant)
        };
        _ = writeln!(text, "{sort}: {} of {} active{dormant}", count.active, count.defined);
    }
    let mut unknown = BTreeMap::new();
    report
        .switched_off
        .iter()
        .flat_map(|it| &it.keywords)
        .for_each(|it| *unknown.entry(it.clone()).or_default() += 1);
    let known = format!(
        "{} simulated, {} stored, {} cosmetic",
        keywords.simulated, keywords.stored, keywords.cosmetic
    );
    _ = writeln!(text, "keywords: {known}\nunknown keywords: {}", commonest(&unknown));
    _ = writeln!(text, "modifier keys that no rule reads: {}", commonest(&report.unread_modifiers));
    _ = writeln!(
        text,
        "keys of history with no meaning here: {}",
        commonest(&report.unused_history)
    );
    let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error).count();
    text + &format!(
        "{}, {}",
        counted(errors, "error"),
        counted(diagnostics.len() - errors, "warning")
    )
}
