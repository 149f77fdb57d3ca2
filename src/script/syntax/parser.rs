//! Builds the flat tree from tokens, without recursion, and reads past faults.

use super::lexer::{Kind, Lexer, Token};
use super::tree::{Node, Shape};
use super::{Document, Operator, Severity};
use crate::ecs::SharedSort;

/// The words that make `key = word { ... }` one value. After any other word the block stands alone.
const BLOCK_TAGS: [&str; 5] = ["rgb", "hsv", "hsv360", "hex", "list"];

pub(super) struct Fault {
    pub severity: Severity,
    pub offset: u32,
    pub message: String,
}

type Key = Option<(Token, Operator)>;

/// The nodes of `text`, and its faults in the order of their places.
pub(super) fn parse(text: &str) -> (Vec<Node>, Vec<Fault>) {
    let mut lexer = Lexer::new(text);
    let ahead = lexer.token();
    // Few files need more, and room that is never touched costs nothing.
    let nodes = Vec::with_capacity(text.len() / 12);
    let mut parser = Parser { text, lexer, ahead, nodes, open: Vec::new(), faults: Vec::new() };
    match parser.entries() {
        Ok(()) => {
            parser.faults.shared_sort_by_key(|fault| fault.offset);
            (parser.nodes, parser.faults)
        }
        Err(refusal) => (Vec::new(), vec![refusal]),
    }
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    ahead: Token,
    nodes: Vec<Node>,
    /// The nodes of the blocks that are still open, outermost first.
    open: Vec<usize>,
    faults: Vec<Fault>,
}

#[cold]
fn refusal(offset: u32, message: String) -> Fault {
    Fault { severity: Severity::Error, offset, message }
}

impl Parser<'_> {
    fn entries(&mut self) -> Result<(), Fault> {
        // The key and operator that are waiting for their value.
        let mut key: Key = None;
        loop {
            let token = self.advance();
            match token.kind {
                Kind::Word | Kind::Quoted | Kind::UnclosedQuote | Kind::Arithmetic => {
                    key = self.scalar(key, token)?;
                }
                Kind::OpenBrace => self.begin(key.take(), token.start, token, Shape::Block)?,
                Kind::IfGiven | Kind::UnlessGiven => self.begin_optional(key.take(), token)?,
                Kind::Operator(_) => self.warn(token.start, "an operator with no key; ignored")?,
                Kind::CloseBrace | Kind::CloseBracket => {
                    self.drop_key(key.take())?;
                    self.close(token)?;
                }
                Kind::Binary => {
                    let message = "a zero byte: this is not a text file; save it as UTF-8";
                    return Err(refusal(token.start, message.into()));
                }
                Kind::End => {
                    self.drop_key(key)?;
                    return self.close_unclosed(0, token.start);
                }
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.ahead, self.lexer.token())
    }

    /// Takes a word as a key, a tag or a value, and returns the key that now waits.
    #[inline(always)]
    fn scalar(&mut self, key: Key, token: Token) -> Result<Key, Fault> {
        let mut shape = Shape::Scalar;
        if token.kind == Kind::UnclosedQuote {
            self.warn(token.start, "unclosed `\"`; closed at the end of the line")?;
        } else if token.kind == Kind::Arithmetic {
            self.warn(token.start, "inline arithmetic, `@[ ... ]`, is not supported")?;
            shape = Shape::Arithmetic;
        }
        match self.ahead.kind {
            Kind::Operator(operator) => {
                self.drop_key(key)?;
                self.advance();
                return Ok(Some((token, operator)));
            }
            Kind::OpenBrace if self.is_block_tag(token) => {
                let brace = self.advance();
                self.begin(key, token.start, brace, Shape::Tagged)?;
            }
            Kind::OpenBrace if key.is_none() => {
                self.warn(token.start, "missing `=` before `{`; read as if it were there")?;
                return Ok(Some((token, Operator::Assign)));
            }
            _ => self.push(key, token.start, token.end, shape),
        }
        Ok(None)
    }

    fn is_block_tag(&self, token: Token) -> bool {
        let word = &self.text[token.start as usize..token.end as usize];
        BLOCK_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(word))
    }

    #[inline(always)]
    fn push(&mut self, key: Key, value_start: u32, end: u32, shape: Shape) {
        let (start, key_end) =
            key.map_or((value_start, value_start), |(key, _)| (key.start, key.end));
        self.nodes.push(Node {
            start,
            key_end,
            value_start,
            body_start: end,
            end,
            next: self.nodes.len() as u32 + 1,
            operator: key.map(|(_, operator)| operator),
            shape,
            closed: false,
        });
    }

    #[inline(always)]
    fn begin(&mut self, key: Key, start: u32, opening: Token, shape: Shape) -> Result<(), Fault> {
        if self.open.len() == Document::MAX_DEPTH {
            let message = format!("blocks are nested more than {} deep", Document::MAX_DEPTH);
            return Err(refusal(opening.start, message));
        }
        self.open.push(self.nodes.len());
        self.push(key, start, opening.end, shape);
        Ok(())
    }

    fn begin_optional(&mut self, key: Key, opening: Token) -> Result<(), Fault> {
        if !self.text[..opening.end as usize].ends_with(']') {
            self.warn(opening.start, "missing `]` after the parameter's name")?;
        }
        let shape = if opening.kind == Kind::IfGiven { Shape::IfGiven } else { Shape::UnlessGiven };
        self.begin(key, opening.start, opening, shape)
    }

    /// Closes the innermost block that this bracket fits, and any left open inside it.
    #[inline(always)]
    fn close(&mut self, bracket: Token) -> Result<(), Fault> {
        let is_brace = bracket.kind == Kind::CloseBrace;
        let fits = |&node: &usize| {
            matches!(self.nodes[node].shape, Shape::Block | Shape::Tagged) == is_brace
        };
        let Some(depth) = self.open.iter().rposition(fits) else {
            let message = if is_brace { "stray `}`; ignored" } else { "stray `]`; ignored" };
            return self.warn(bracket.start, message);
        };
        self.close_unclosed(depth + 1, bracket.start)?;
        self.finish_innermost(bracket.end, true);
        Ok(())
    }

    #[inline(always)]
    fn close_unclosed(&mut self, depth: usize, end: u32) -> Result<(), Fault> {
        while self.open.len() > depth {
            let node = self.finish_innermost(end, false);
            match node.shape {
                Shape::Block | Shape::Tagged => {
                    self.warn(node.body_start - 1, "unclosed `{`; closed as late as possible")?;
                }
                _ => self.warn(node.value_start, "unclosed `[[`; closed as late as possible")?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn finish_innermost(&mut self, end: u32, closed: bool) -> Node {
        let index = self.open.pop().expect("callers know that a block is open");
        self.nodes[index] =
            Node { end, closed, next: self.nodes.len() as u32, ..self.nodes[index] };
        self.nodes[index]
    }

    #[inline(always)]
    fn drop_key(&mut self, key: Key) -> Result<(), Fault> {
        key.map_or(Ok(()), |(key, _)| self.warn(key.start, "missing value; the key is ignored"))
    }

    #[cold]
    fn warn(&mut self, offset: u32, message: &str) -> Result<(), Fault> {
        if self.faults.len() == Document::MAX_WARNINGS {
            let Fault { offset, message, .. } = &self.faults[0];
            let limit = Document::MAX_WARNINGS;
            return Err(refusal(
                *offset,
                format!("more than {limit} faults, the first: {message}"),
            ));
        }
        self.faults.push(Fault { severity: Severity::Warning, offset, message: message.into() });
        Ok(())
    }
}
