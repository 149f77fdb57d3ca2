//! Text from bytes, however an editor saved them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// Reads UTF-16 if a byte-order mark says so, and otherwise UTF-8, with Windows-1252 for each
/// stretch that is not valid UTF-8. A stretch ends at a line end, a `"` or a `#`. The mark is
/// dropped and line ends are kept.
///
/// ```
/// assert_eq!(fogline::script::decode(b"K\xF6ln"), "Köln");
/// assert_eq!(fogline::script::decode(b"\xEF\xBB\xBFK\xC3\xB6ln"), "Köln");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    if encoding != UTF_8 {
        return encoding.decode_without_bom_handling(bytes).0;
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    // A file that passed through several editors holds both encodings, even on one line. A word
    // would be too little to judge by: `É§` in Windows-1252 is also valid UTF-8.
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r' | b'"' | b'#');
    let mut text = String::with_capacity(bytes.len() + bytes.len() / 16);
    let mut rest = bytes;
    while !rest.is_empty() {
        let valid = Encoding::utf8_valid_up_to(rest);
        let start = rest[..valid].iter().rposition(is_break).map_or(0, |end| end + 1);
        let end = rest[valid..].iter().position(is_break).map_or(rest.len(), |end| valid + end);
        let encoding = if valid == rest.len() { UTF_8 } else { WINDOWS_1252 };
        text += &UTF_8.decode_without_bom_handling(&rest[..start]).0;
        text += &encoding.decode_without_bom_handling(&rest[start..end]).0;
        rest = &rest[end..];
    }
    text.into()
}
