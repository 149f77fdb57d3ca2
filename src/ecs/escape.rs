//! Showing other people's text, so that it cannot rearrange or hide what is around it.

use std::fmt::{self, Write};

/// Control characters, line and paragraph separators, marks of direction, and spaces of no width.
pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
}

/// Prints its text with those characters spelt out.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|it| match needs_escape(it) {
            true => write!(f, "{}", it.escape_default()),
            false => f.write_char(it),
        })
    }
}

#[test]
fn what_would_move_or_hide_text_is_spelt_out_and_any_script_is_left_alone() {
    let shown = Escaped("a\u{202e}b\u{2028}\u{2066}\x1b é שלום 👩\u{200d}🚀").to_string();
    assert_eq!(shown, "a\\u{202e}b\\u{2028}\\u{2066}\\u{1b} é שלום 👩\u{200d}🚀");
}
