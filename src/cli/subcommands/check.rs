//! `fogline check`: reports every problem in a scenario and its mods.

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::Args;
use serde_json::json;

use crate::cli::support::arguments::Content;
use crate::cli::support::game::GameLoader;
use crate::cli::support::reports::counted;
use crate::cli::support::terminal::print;
use crate::ecs::{Escaped, needs_escape};
use crate::script::{Diagnostic, Document, Files, Report, Scripts, Severity};
use crate::sim::{ContentCheck, GameError};

/// How many characters of a source line are shown on each side of a problem.
const CONTEXT: usize = 80;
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
        report.diagnostics.sort();
        report.diagnostics.dedup();
        if self.json {
            let mut object = serde_json::to_value(&report)?;
            content.counts.iter().for_each(|&(name, count)| object[name] = json!(count));
            print(object)?;
        } else {
            for in_file in report.diagnostics.chunk_by(|a, b| a.file == b.file) {
                print(with_sources(in_file, scripts.map(Scripts::files)).trim_end_matches('\n'))?;
            }
            print(summary(&report, &content))?;
        }
        match report.diagnostics.iter().filter(is_error).count() {
            0 => Ok(()),
            errors => Err(counted(errors, "error").into()),
        }
    }
}

/// Each problem of one file as a compiler shows it, with its line and a mark under its place.
fn with_sources(problems: &[Diagnostic], files: Option<&Files>) -> String {
    let file = files.and_then(|files| files.find(&problems[0].file));
    let bytes = file.and_then(|file| file.read(Document::MAX_BYTES).ok()).unwrap_or_default();
    let source = crate::script::decode(&bytes).replace("\r\n", "\n");
    let is_text = !source.contains('\0');
    let lines: Vec<&str> = source.split(['\n', '\r']).filter(|_| is_text).collect();
    let mut text = String::new();
    for problem in problems {
        let mut shown = problem.clone();
        // The whole path says which mod it is in, and lets an editor open it.
        if let Some(path) = file.and_then(|file| file.path()) {
            let here = std::env::current_dir().unwrap_or_default();
            shown.file = path.strip_prefix(here).unwrap_or(path).display().to_string();
        }
        _ = writeln!(text, "{shown}");
        let line = lines.get(problem.line as usize - 1).filter(|line| !line.trim().is_empty());
        let Some(line) = line else { continue };
        let before = problem.column as usize - 1;
        let near = line.chars().skip(before.saturating_sub(CONTEXT)).take(2 * CONTEXT);
        let near: String = near.map(|it| if needs_escape(it) { ' ' } else { it }).collect();
        let indent = near.chars().take_while(|&it| it == ' ').count().min(before);
        let mark = before.min(CONTEXT).saturating_sub(indent);
        _ = writeln!(
            text,
            "{:>6} | {}\n{:>6} | {:mark$}^",
            problem.line,
            near[indent..].trim_end(),
            "",
            ""
        );
    }
    text
}

/// The number of keys, and the commonest of them.
fn commonest<K: AsRef<str>>(counts: &BTreeMap<K, usize>) -> String {
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut text = counts.len().to_string();
    for (place, (key, count)) in ranked.into_iter().take(NAMED).enumerate() {
        text += if place == 0 { ", such as " } else { ", " };
        _ = write!(text, "{} ({count})", Escaped(key.as_ref()));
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
        _ = writeln!(text, "{sort}: {} of {} active", count.active, count.defined);
    }
    let mut unknown = BTreeMap::new();
    report
        .switched_off
        .iter()
        .flat_map(|it| &it.keywords)
        .for_each(|it| *unknown.entry(it).or_default() += 1);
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
