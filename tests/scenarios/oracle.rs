//! Our script reader against jomini, an independent one.

use std::fs;

use fogline::script::{Block, Document, Operator, Scalar, Value};
use jomini::{TextTape, TextToken};

use super::support::{files_below, real_mod};

/// A tree laid out in the order of its text, in terms that both readers can give.
#[derive(Debug, PartialEq)]
enum Piece {
    Word(String),
    Quoted(String),
    /// Makes the piece before it a key.
    Operator(Operator),
    /// The `rgb` of `rgb { ... }`.
    Tag(String),
    Optional {
        parameter: String,
        negated: bool,
    },
    Open,
    Close,
}

fn ours(block: Block) -> Vec<Piece> {
    let scalar = |scalar: Scalar| match scalar.is_quoted() {
        true => Piece::Quoted(scalar.raw().into()),
        false => Piece::Word(scalar.raw().into()),
    };
    let mut pieces = Vec::new();
    for entry in block {
        pieces.extend(entry.key().map(scalar));
        pieces.extend(entry.operator().map(Piece::Operator));
        let (first, inside) = match entry.value() {
            Value::Scalar(value) => (Some(scalar(value)), None),
            Value::Block(block) => (None, Some(block)),
            Value::Tagged { tag, block } => (Some(Piece::Tag(tag.raw().into())), Some(block)),
            Value::Optional { parameter, negated, block } => {
                (Some(Piece::Optional { parameter: parameter.into(), negated }), Some(block))
            }
            other => panic!("{other:?} comes with a diagnostic"),
        };
        pieces.extend(first);
        pieces.extend(inside.into_iter().flat_map(|block| bracketed(ours(block))));
    }
    pieces
}

fn bracketed(inside: Vec<Piece>) -> impl Iterator<Item = Piece> {
    [Piece::Open].into_iter().chain(inside).chain([Piece::Close])
}

/// jomini leaves the encoding to its caller. Our own `decode` is under test, so it is not used.
fn text(scalar: &jomini::Scalar) -> String {
    let bytes = scalar.as_bytes();
    let legacy = |_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
    str::from_utf8(bytes).map_or_else(legacy, str::to_owned)
}

fn operator(theirs: jomini::text::Operator) -> Operator {
    match theirs.symbol() {
        "=" => Operator::Assign,
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        other => panic!("we have no `{other}`"),
    }
}

type Tape<'a> = std::iter::Peekable<std::slice::Iter<'a, TextToken<'a>>>;

/// Reads to the end of a container. The tape leaves out each `=` for as long as all entries
/// have keys.
fn theirs(tape: &mut Tape, mut has_keys: bool) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(token) = tape.next().filter(|token| !matches!(token, TextToken::End(_))) {
        if *token == TextToken::MixedContainer {
            has_keys = false;
            continue;
        }
        pieces.extend(their_value(token, tape));
        let written = tape.next_if(|next| matches!(next, TextToken::Operator(_)));
        let is_word = matches!(token, TextToken::Unquoted(_) | TextToken::Quoted(_));
        pieces.push(Piece::Operator(match written {
            Some(TextToken::Operator(written)) => operator(*written),
            _ if has_keys && is_word => Operator::Assign,
            _ => continue,
        }));
        pieces.extend(tape.next().into_iter().flat_map(|value| their_value(value, tape)));
    }
    pieces
}

fn their_value(token: &TextToken, tape: &mut Tape) -> Vec<Piece> {
    let first = match token {
        TextToken::Unquoted(word) => return vec![Piece::Word(text(word))],
        TextToken::Quoted(string) => return vec![Piece::Quoted(text(string))],
        TextToken::Object { .. } => return bracketed(theirs(tape, true)).collect(),
        TextToken::Array { .. } => return bracketed(theirs(tape, false)).collect(),
        TextToken::Header(tag) => Piece::Tag(text(tag)),
        TextToken::Parameter(name) => Piece::Optional { parameter: text(name), negated: false },
        TextToken::UndefinedParameter(name) => {
            Piece::Optional { parameter: text(name), negated: true }
        }
        // Out of place, so the comparison fails here.
        other => return vec![Piece::Word(format!("{other:?}"))],
    };
    let body = tape.next().map(|body| their_value(body, tape)).unwrap_or_default();
    // An optional block of one word has no container on the tape.
    let body = if body.len() == 1 { bracketed(body).collect() } else { body };
    [first].into_iter().chain(body).collect()
}

/// Where the two trees first part, with a little of each.
fn difference(document: &Document, tape: &TextTape) -> Option<String> {
    let ours = ours(document.root());
    let theirs = theirs(&mut tape.tokens().iter().peekable(), true);
    let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let around =
        |all: &[Piece]| format!("{:?}", &all[same.saturating_sub(4)..all.len().min(same + 4)]);
    (ours != theirs).then(|| format!("ours {}, jomini's {}", around(&ours), around(&theirs)))
}

#[test]
fn the_comparison_notices_a_planted_difference() {
    let source = "a = { b >= 1 c = \"Köln\" } d = rgb { 1 2 } e = { [[p] f = g ] } h = { i j = k }";
    let tape = TextTape::from_slice(source.as_bytes()).unwrap();
    let differs = |text: &str| difference(&Document::parse("f", text.as_bytes()).0, &tape);
    assert_eq!(differs(source), None);
    for (written, planted) in [
        ("a =", "z ="),
        (">=", ">"),
        ("Köln", "Koln"),
        ("\"Köln\"", "Köln"),
        ("1 2", "2 1"),
        ("c = \"Köln\" }", "} c = \"Köln\""),
        ("rgb", "hsv"),
        ("[[p]", "[[!p]"),
        ("f = g", "f g"),
        ("i j = k", "i = j k"),
        ("k }", "k } l"),
    ] {
        assert!(differs(&source.replace(written, planted)).is_some(), "{planted}");
    }
}

#[test]
#[ignore = "needs FOGLINE_MODS"]
fn real_mods_read_as_jomini_reads_them() {
    for (name, expected) in [("aveia", (6506, 5)), ("anbennar", (8515, 7))] {
        let (mut compared, mut faulty) = (0, 0);
        for path in files_below(&real_mod(name), &["txt", "map"]) {
            let (file, bytes) = (path.to_string_lossy(), fs::read(&path).unwrap());
            let (document, faults) = Document::parse(&*file, &bytes);
            // jomini reads past a fault in silence, and not always as its author meant.
            if !faults.is_empty() {
                faulty += 1;
                continue;
            }
            let tape = TextTape::from_slice(&bytes).unwrap_or_else(|why| panic!("{file}: {why}"));
            assert_eq!(difference(&document, &tape), None, "{file}");
            compared += 1;
        }
        assert_eq!((compared, faulty), expected, "{name}");
    }
}
