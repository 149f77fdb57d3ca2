use proptest::prelude::*;

use super::*;
use crate::Decimal;

/// The tree on one line, with each entry's parts joined.
fn outline(block: Block) -> String {
    let entry = |entry: Entry| {
        let key = entry.key().map(|key| match entry.operator().unwrap() {
            Operator::Assign => format!("{}=", key.text()),
            operator => format!("{}({operator:?})", key.text()),
        });
        key.unwrap_or_default()
            + &match entry.value() {
                Value::Scalar(scalar) => scalar.text().into_owned(),
                Value::Block(block) => format!("{{{}}}", outline(block)),
                Value::Tagged { tag, block } => format!("{}{{{}}}", tag.raw(), outline(block)),
                Value::Optional { parameter, negated, block } => {
                    format!(
                        "{}({parameter})[{}]",
                        ["if", "unless"][negated as usize],
                        outline(block)
                    )
                }
                Value::Arithmetic(source) => source.to_owned(),
            }
    };
    block.entries().map(entry).collect::<Vec<_>>().join(",")
}

#[track_caller]
fn assert_reads(source: impl AsRef<[u8]>, tree: &str, problems: &[&str]) {
    let (document, found) = Document::parse("f", source.as_ref());
    assert_eq!(outline(document.root()), tree);
    assert_eq!(found.len(), problems.len(), "{found:?}");
    for (found, start) in found.iter().zip(problems) {
        assert!(found.to_string().starts_with(&format!("f:{start}")), "{found}");
    }
}

#[test]
fn operators_need_no_spaces() {
    let tree = "a=1,b(Equal)2,c(NotEqual)3,d(Less)4,e(LessOrEqual)5,f(Greater)6,g(GreaterOrEqual)7";
    assert_reads("a=1 b==2 c!=3 d<4 e<=5 f>6 g>=7", tree, &[]);
}

#[test]
fn lists_tags_strings_and_comments() {
    assert_reads("a={1 2{}}#x\rb=RGB { 3 }", "a={1,2={}},b=RGB{3}", &["1:6: warning: missing `=`"]);
    assert_reads("a={{1}{2}} b=[Root.Name];c=d!", "a={{1},{2}},b=[Root.Name],c=d!", &[]);
    assert_reads("\"a b\" = \"c # \\\"d\\\" \\\\\r\ne\"", "a b=c # \"d\" \\\ne", &[]);
    assert_reads("a\u{a0}= £1 \u{feff}b = 2", "a=£1,b=2", &[]);
}

#[test]
fn stray_brace_loses_no_key() {
    assert_reads("tax = { 3 } } owner = AAA", "tax={3},owner=AAA", &["1:13: warning: stray `}`"]);
}

#[test]
fn unclosed_brace_is_reported_where_it_opens() {
    assert_reads("law = { cost = 5", "law={cost=5}", &["1:7: warning: unclosed `{`"]);
}

#[test]
fn missing_equals_is_supplied() {
    assert_reads(
        "limit { tag = AAA } x = 1",
        "limit={tag=AAA},x=1",
        &["1:1: warning: missing `=`"],
    );
}

#[test]
fn missing_value_drops_only_its_key() {
    let missing = "1:1: warning: missing value";
    assert_reads("date = build_cost = 1000", "build_cost=1000", &[missing]);
    assert_reads("date =", "", &[missing]);
    assert_reads("a = { b = } c = = 1", "a={},c=1", &["1:7: warning: missing", "1:17: warning"]);
}

#[test]
fn unclosed_quote_ends_with_its_line() {
    assert_reads("a = \"b c\nd = 1", "a=b c,d=1", &["1:5: warning: unclosed `\"`"]);
}

#[test]
fn word_that_starts_like_a_date_is_one_word() {
    assert_reads("id = 1500.x.2", "id=1500.x.2", &[]);
}

#[test]
fn numbers_keep_every_spelling() {
    let (document, _) = Document::parse("f", b"+4 .5 5. -0.0025");
    let number = |entry: Entry| entry.value().scalar().unwrap().raw().parse::<Decimal>().unwrap();
    let numbers: Vec<_> = document.root().entries().map(|entry| number(entry).raw()).collect();
    assert_eq!(numbers, [40_000, 5_000, 50_000, -25]);
}

#[test]
fn encodings_give_the_same_text() {
    let marked = "\u{feff}name = Köln";
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [b"name = K\xF6ln", "name = Köln".as_bytes(), marked.as_bytes(), &little, &big] {
        assert_reads(bytes, "name=Köln", &[]);
    }
    assert_reads(b"K\xC3\xB6ln\nK\xF6ln #\x81\nK\xC3\xB6ln", "Köln,Köln,Köln", &[]);
}

#[test]
fn each_string_and_comment_has_its_own_encoding() {
    assert_reads(b"\"K\xC3\xB6ln\" \"K\xF6ln\" K\xC3\xB6ln # K\xF6ln", "Köln,Köln,Köln", &[]);
    assert_reads(b"\"\xA7Y CAF\xC9\xA7!\"", "§Y CAFÉ§!", &[]);
}

#[test]
fn positions_count_characters_and_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let source = format!("a = 1{end}{end}ö = 2 }}{end}");
        assert_reads(&source, "a=1,ö=2", &["3:7:"]);
        assert_eq!(Document::parse_text("f", source).0.line(3), Some("ö = 2 }"));
    }
}

#[test]
fn parameters_stay_as_written() {
    let (document, problems) = Document::parse("f", b"twice = { $body$ $body$ add_$what$ = 1 }");
    let body = document.root().get("twice").unwrap().value().block().unwrap();
    assert_eq!((outline(body).as_str(), problems), ("$body$,$body$,add_$what$=1", vec![]));
    assert_eq!(body.source(), " $body$ $body$ add_$what$ = 1 ");
}

#[test]
fn optional_blocks_nest() {
    assert_reads("g = { [[big] a = 90 ] a = 10 }", "g={if(big)[a=90],a=10}", &[]);
    assert_reads("[[!a][[b]c=$b$]]", "unless(a)[if(b)[c=$b$]]", &[]);
    assert_reads(
        "g = { [[a] b } ]",
        "g={if(a)[b]}",
        &["1:7: warning: unclosed", "1:16: warning: stray"],
    );
}

#[test]
fn inline_arithmetic_is_named() {
    assert_reads("x = @[ 7 * 2 ] y = 2", "x=@[ 7 * 2 ],y=2", &["1:5: warning: inline arithmetic"]);
}

#[test]
fn limits_refuse_the_file_at_a_place() {
    assert_reads("{".repeat(1_000_000), "", &["1:129: error: blocks are nested more than 128"]);
    assert_reads("}".repeat(1_000_000), "", &["1:1: error: more than 1000 faults"]);
    assert_reads(vec![b' '; Document::MAX_BYTES + 1], "", &["1:1: error: a script file may hold"]);
    assert_reads("a\0=\0", "", &["1:2: error: a zero byte"]);
}

#[test]
fn diagnostics_escape_control_characters() {
    let diagnostic = Diagnostic::new(Severity::Warning, "a\nb", "\u{1b}[2J").at(2, 3);
    assert_eq!(diagnostic.to_string(), "a\\nb:2:3: warning: \\u{1b}[2J");
}

fn assert_nested(block: Block) {
    let mut previous_end = block.span().start;
    for entry in block {
        assert!(previous_end <= entry.span().start && !entry.source().is_empty());
        previous_end = entry.span().end;
        if let Value::Block(block) | Value::Tagged { block, .. } | Value::Optional { block, .. } =
            entry.value()
        {
            assert_nested(block);
        }
    }
    assert!(previous_end <= block.span().end);
}

proptest! {
    #[test]
    fn any_text_gives_a_well_nested_tree(
        text in r#"([{}\[\]=<!@"\\# \n\raö\u{a0}£]|\[\[|rgb){0,60}"#,
        noise in proptest::collection::vec(any::<u8>(), 0..3),
    ) {
        let (document, _) = Document::parse("f", &[text.as_bytes(), &noise].concat());
        outline(document.root());
        assert_nested(document.root());
    }
}
