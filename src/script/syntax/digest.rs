//! A digest of what a script says, whatever its layout.

use super::lexer::{Kind, Lexer};

/// A byte that cannot occur in UTF-8, so it separates tokens unambiguously.
const SEPARATOR: u8 = 0xFF;
const GAP: u8 = 0xFE;

/// A digest that comments, spacing and line ends do not change. Returns `None` if the text has no token.
pub(in crate::script) fn digest(text: &str) -> Option<[u8; 32]> {
    let (mut lexer, mut tokens) = (Lexer::new(text), Vec::with_capacity(text.len()));
    let (mut last_end, mut was_bracket) = (0, false);
    while let Some(token) = Some(lexer.token()).filter(|it| it.kind != Kind::End) {
        let source = &text[token.start as usize..token.end as usize];
        // An optional block that touches a word becomes part of that word.
        let is_bracket =
            matches!(token.kind, Kind::IfGiven | Kind::UnlessGiven | Kind::CloseBracket);
        if (is_bracket || was_bracket) && token.start != last_end && last_end > 0 {
            tokens.push(GAP);
        }
        if token.kind == Kind::Quoted && source.contains('\r') {
            tokens.extend(source.replace("\r\n", "\n").replace('\r', "\n").bytes());
        } else {
            tokens.extend_from_slice(source.as_bytes());
        }
        tokens.push(SEPARATOR);
        (last_end, was_bracket) = (token.end, is_bracket);
    }
    (!tokens.is_empty()).then(|| blake3::hash(&tokens).into())
}

#[test]
fn only_what_a_script_says_counts() {
    let plain = digest("a = { b = \"x\ny\" }");
    for same in ["a={b=\"x\ny\"}", "# why\r\na = {\r\n\tb = \"x\r\ny\" # b\r\n}\r\n"] {
        assert_eq!(digest(same), plain, "{same}");
    }
    for other in ["a = { b = \"x y\" }", "a = { b > \"x\ny\" }", "a = { # b = \"x\ny\" }"] {
        assert_ne!(digest(other), plain, "{other}");
    }
    assert_ne!(digest("a b"), digest("ab"));
    assert_ne!(digest("a_[[x]b]"), digest("a_ [[x]b]"));
    assert_eq!(digest(" # nothing\n"), None);
}
