//! Renders diagnostics for a terminal, each with its source line and a mark under the place.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Document, Files, decode};
use crate::ecs::needs_escape;

/// How many characters of a source line are shown on each side of a problem.
const CONTEXT: usize = 80;
/// The most characters of a message that are shown, since a message may quote a mod.
const MAX_MESSAGE: usize = 2_000;
/// Wider than any excerpt, so that the renderer never cuts one again.
const WIDTH: usize = 8 * CONTEXT;

/// Renders diagnostics that are all in one file. A diagnostic has no source line if the file is not among
/// `files`, cannot be read, or is not text.
pub(crate) fn annotate(diagnostics: &[Diagnostic], files: Option<&Files>) -> String {
    let file = diagnostics.first().zip(files).and_then(|(first, files)| files.find(&first.file));
    let bytes = file.and_then(|file| file.read(Document::MAX_BYTES).ok()).unwrap_or_default();
    let source = decode(&bytes).replace("\r\n", "\n");
    let is_text = !source.contains('\0');
    let lines: Vec<&str> = source.split(['\n', '\r']).filter(|_| is_text).collect();
    // The whole path says which mod the file is in, and lets an editor open it.
    let path = file.and_then(|file| file.path()).map(|path| {
        let here = std::env::current_dir().unwrap_or_default();
        path.strip_prefix(here).unwrap_or(path).display().to_string()
    });
    // The line, and the characters and bytes of it that earlier diagnostics have passed.
    let mut passed = (0, 0, 0);
    let render_one = |diagnostic: &Diagnostic| {
        let file = path.as_ref().unwrap_or(&diagnostic.file);
        let message: String = diagnostic.message.chars().take(MAX_MESSAGE).collect();
        let shown = Diagnostic::new(diagnostic.severity, file, message);
        let line =
            lines.get((diagnostic.line as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let skipped = diagnostic.column.saturating_sub(CONTEXT as u32 + 1);
        if passed.0 != diagnostic.line || passed.1 > skipped {
            passed = (diagnostic.line, 0, 0);
        }
        let bytes: usize =
            line[passed.2..].chars().take((skipped - passed.1) as usize).map(char::len_utf8).sum();
        passed = (diagnostic.line, skipped, passed.2 + bytes);
        render(
            &shown.at(diagnostic.line, diagnostic.column),
            &line[passed.2..],
            diagnostic.column - skipped,
        )
    };
    diagnostics.iter().map(render_one).collect::<Vec<_>>().join("\n")
}

/// The title is the diagnostic's own one-line form, which is escaped and starts with `file:line:column`. The
/// snippet has no path, since the renderer would count the column from the start of the excerpt.
fn render(diagnostic: &Diagnostic, line: &str, column: u32) -> String {
    let title = Level::ERROR.no_name().primary_title(diagnostic.to_string());
    let snippet = excerpt(line, column).map(|(text, span)| {
        Snippet::source(text)
            .line_start(diagnostic.line as usize)
            .annotation(AnnotationKind::Primary.span(span))
    });
    Renderer::plain().term_width(WIDTH).render(&[Group::with_title(title).elements(snippet)])
}

/// The part of a line around a column, and the bytes of the word there. Returns `None` if that part is blank.
/// Characters that could control a terminal become spaces, which keeps the mark in its place.
fn excerpt(line: &str, column: u32) -> Option<(String, Range<usize>)> {
    let before = (column as usize).saturating_sub(1);
    let near = line.chars().skip(before.saturating_sub(CONTEXT)).take(2 * CONTEXT);
    let near: String = near.map(|it| if needs_escape(it) { ' ' } else { it }).collect();
    let place = near.char_indices().nth(before.min(CONTEXT)).map_or(near.len(), |(at, _)| at);
    let (text, indent) = (near.trim(), near.len() - near.trim_start().len());
    let start = place.saturating_sub(indent).min(text.len());
    let ends_word = |it: char| it.is_whitespace() || "{}=<>#".contains(it);
    let word = text[start..].find(ends_word).unwrap_or(text.len() - start);
    let first = text[start..].chars().next().map_or(0, char::len_utf8);
    (!text.is_empty()).then(|| (text.to_owned(), start..start + word.max(first)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Severity;

    fn shown(source: &str, line: u32, column: u32, message: &str) -> String {
        let mut files = Files::default();
        files.add_texts("the game", [("events/a.txt", source)]);
        let warning = Diagnostic::new(Severity::Warning, "events/a.txt", message);
        annotate(&[warning.at(line, column)], Some(&files))
    }

    #[test]
    fn the_word_at_the_column_is_marked() {
        let text = shown("a = {\r\n\tö = wrong }", 2, 6, "odd");
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(
            lines,
            ["events/a.txt:2:6: warning: odd", "  |", "2 | ö = wrong }", "  |     ^^^^^"]
        );
    }

    #[test]
    fn a_mod_s_text_is_escaped_and_bounded() {
        let long = "\u{1b}[2J\u{202e}界".repeat(10_000);
        let text = shown(&long, 1, 30_000, &long);
        assert!(text.starts_with("events/a.txt:1:30000: warning: "));
        assert!(text.len() < 10 * MAX_MESSAGE && !text.contains(['\u{1b}', '\u{202e}']));
    }

    #[test]
    fn a_place_outside_the_text_is_still_named() {
        for (line, column) in [(0, 0), (1, 9), (1, 9_999), (2, 1), (9, 1)] {
            let text = shown("a = b\n", line, column, "odd");
            assert!(text.starts_with(&format!("events/a.txt:{line}:{column}: ")), "{text}");
        }
    }
}
