//! The compiler from script to bytecode. A definition with any fault is switched off whole, since a
//! placeholder that is false would turn true under `NOT`.

mod assembler;
mod body;
mod conditions;
mod effects;
mod macros;
mod operands;
mod repeats;
mod stored;
mod substitution;
mod variables;
mod weights;

use foldhash::HashMap;

use assembler::Assembler;
pub(super) use body::{Body, Entries, Statement};
pub(super) use macros::form_of_macro;
use substitution::Substitution;
pub(super) use substitution::{Argument, fill_in, parameters};

use super::bytecode::{Act, Test};
use super::lexicon::{Binding, Lexicon, Role, Word};
use super::problems::{Candidates, ProblemKind, Problems, excerpt};
use super::state::{Name, Names};
use super::{Block, Diagnostic, Document, Entry, Operator, Scalar, Severity, Value, limits};
use crate::ecs::Schema;

/// Why something could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The game lacks this keyword, or this use of it.
    Keyword(Box<str>),
    /// The keyword takes a word and was given a block, or the other way round.
    Form(Box<str>),
    /// Nothing of this name is defined.
    Definition(Box<str>),
    /// The script is not written as the language requires.
    Malformed,
    Limit,
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub cause: Cause,
    pub diagnostic: Diagnostic,
    pub misspelt: Option<(Box<str>, Candidates)>,
    /// The fault's own position, if it is inside a scripted trigger or effect and is reported at the call.
    pub inside: Option<Box<str>>,
}

type Compiled<T = ()> = Result<T, Box<Fault>>;

/// `key = value`, which may be put together from two places, as in a `trigger_switch`.
#[derive(Clone, Copy)]
pub(super) struct Clause<'d> {
    pub key: Scalar<'d>,
    pub operator: Operator,
    pub value: Value<'d>,
    pub document: &'d Document,
}

impl<'d> Clause<'d> {
    /// Returns `None` for a value with no key.
    #[inline]
    pub fn of(entry: Entry<'d>) -> Option<Self> {
        let (key, operator) = (entry.key()?, entry.operator()?);
        Some(Self { key, operator, value: entry.value(), document: entry.document() })
    }

    fn name(&self) -> &'d str {
        excerpt(self.key.raw())
    }
}

/// The kinds of the scopes, where they are known before the script runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Scopes {
    this: Option<u8>,
    root: Option<u8>,
    prev: Option<u8>,
}

impl Scopes {
    /// For code that runs within another script's scopes.
    pub fn within(kind: Option<u8>) -> Self {
        Self { this: kind, ..Self::default() }
    }

    pub fn rooted_in(kind: u8) -> Self {
        Self { this: Some(kind), root: Some(kind), prev: None }
    }

    fn entering(self, kind: Option<u8>) -> Self {
        Self { this: kind, prev: self.this, ..self }
    }
}

pub(super) struct Compiler<'a> {
    pub lexicon: &'a Lexicon,
    pub schema: &'a Schema,
    pub names: &'a mut Names,
    pub problems: &'a mut Problems,
    /// What is wrong with the definition being compiled.
    faults: Vec<Fault>,
    /// Where the text being compiled begins in its file, if it is a macro's.
    origin: (u32, u32),
    /// Where to report faults instead, for text that is in no file as it stands.
    pub fixed_place: Option<(u32, u32)>,
    nesting: u32,
    calls: macros::Calls,
    substitution: Substitution<'a>,
    trigger_memo: HashMap<macros::Call, macros::Memo<Test>>,
    effect_memo: HashMap<macros::Call, macros::Memo<Act>>,
    repeats: repeats::Repeats,
    /// The variables of the `variable_arithmetic_trigger` being compiled.
    locals: Vec<Name>,
}

impl<'a> Compiler<'a> {
    pub fn new(
        (lexicon, schema): (&'a Lexicon, &'a Schema),
        names: &'a mut Names,
        problems: &'a mut Problems,
    ) -> Self {
        Self {
            lexicon,
            schema,
            names,
            problems,
            faults: Vec::new(),
            origin: (1, 1),
            fixed_place: None,
            nesting: 0,
            calls: macros::Calls::default(),
            substitution: Substitution::default(),
            trigger_memo: HashMap::default(),
            effect_memo: HashMap::default(),
            repeats: HashMap::default(),
            locals: Vec::new(),
        }
    }

    /// Ends a definition, and returns what was wrong with it.
    pub fn take_faults(&mut self) -> Vec<Fault> {
        self.calls.begin_definition();
        std::mem::take(&mut self.faults)
    }

    /// Notes a fault, so that compiling can go on and find the others.
    pub fn note<T>(&mut self, result: Compiled<T>) -> Option<T> {
        result.map_err(|fault| self.faults.push(*fault)).ok()
    }

    fn locate(&self, document: &Document, offset: usize, message: String) -> Diagnostic {
        let ((line, column), origin) = (document.position(offset), self.origin);
        let column = if line == 1 { column + origin.1 - 1 } else { column };
        let fixed = self.fixed_place.filter(|_| !self.calls.is_expanding());
        let (line, column) = fixed.unwrap_or((line + origin.0 - 1, column));
        Diagnostic::new(Severity::Warning, document.file(), message).at(line, column)
    }

    #[cold]
    fn fault_at(&self, at: (&Document, usize), cause: Cause, message: String) -> Box<Fault> {
        let mut diagnostic = self.locate(at.0, at.1, message);
        if cause == Cause::Limit {
            diagnostic.severity = Severity::Error;
        }
        Box::new(Fault { cause, diagnostic, misspelt: None, inside: None })
    }

    fn fault(&self, clause: &Clause<'_>, cause: Cause, message: String) -> Box<Fault> {
        self.fault_at((clause.document, clause.key.span().start), cause, message)
    }

    /// The fault for a value that is not what its key takes.
    pub fn expected(&self, clause: &Clause<'_>, wanted: &str) -> Box<Fault> {
        let (offset, found) = match clause.value {
            Value::Scalar(word) => (word.span().start, excerpt(word.raw())),
            Value::Arithmetic(text) => (clause.key.span().start, excerpt(text)),
            _ => (clause.key.span().start, "{ … }"),
        };
        let message = format!("`{}` takes {wanted}, not `{found}`", clause.name());
        self.fault_at((clause.document, offset), Cause::Malformed, message)
    }

    pub fn malformed(&self, entry: Entry<'_>, message: String) -> Box<Fault> {
        self.fault_at((entry.document(), entry.span().start), Cause::Malformed, message)
    }

    /// The fault for a value that names something undefined.
    pub fn undefined(&self, clause: &Clause<'_>, sort: &str, candidates: Candidates) -> Box<Fault> {
        let word = clause.value.scalar().unwrap_or(clause.key);
        let (name, at) = (excerpt(word.raw()), (clause.document, word.span().start));
        let message = format!("no {sort} `{name}` is defined");
        let mut fault = self.fault_at(at, Cause::Definition(name.into()), message);
        fault.misspelt = Some((name.into(), candidates));
        fault
    }

    /// The fault for a key that `within` does not have.
    pub fn unknown_key(
        &self,
        clause: &Clause<'_>,
        within: &str,
        candidates: Option<Candidates>,
    ) -> Box<Fault> {
        let (key, within) = (clause.name(), super::lower_case(within));
        let cause = Cause::Keyword(format!("{within}.{}", key.to_lowercase()).into());
        let mut fault = self.fault(clause, cause, format!("`{within}` has no `{key}`"));
        fault.misspelt = candidates.map(|candidates| (key.into(), candidates));
        fault
    }

    fn unknown_keyword(&self, clause: &Clause<'_>, role: Role) -> Box<Fault> {
        let key = clause.name();
        let (sort, candidates, other) = match role {
            Role::Trigger => ("trigger", Candidates::Triggers, Role::Effect),
            _ => ("effect", Candidates::Effects, Role::Trigger),
        };
        // A tag is in capitals, and a province is a number.
        let names_subject = clause.value.block().is_some() && !key.contains(char::is_lowercase);
        let word = self.lexicon.word(&super::lower_case(key));
        let mut fault = if key.contains('$') {
            self.fault(clause, Cause::Definition(key.into()), missing_parameter(key))
        } else if word.is_some_and(|(_, word)| !word.bindings(other).is_empty()) {
            let article = if sort == "effect" { "an" } else { "a" };
            let message = format!("`{key}` cannot be used as {article} {sort}");
            self.fault(clause, Cause::Keyword(key.to_lowercase().into()), message)
        } else if names_subject {
            self.fault(
                clause,
                Cause::Definition(key.into()),
                format!("no scope `{key}` is defined"),
            )
        } else {
            let message = format!("unknown {sort} `{key}`");
            self.fault(clause, Cause::Keyword(key.to_lowercase().into()), message)
        };
        fault.misspelt = word.is_none().then(|| (key.into(), candidates));
        fault
    }

    /// Notes something odd that does not switch the definition off.
    fn warn(
        &mut self,
        at: (&Document, usize),
        message: String,
        misspelt: Option<(&str, Candidates)>,
    ) {
        let warning = self.locate(at.0, at.1, message);
        self.problems.add(warning, ProblemKind::Mistake, misspelt);
    }

    pub fn block<'d>(&self, clause: &Clause<'d>) -> Compiled<Block<'d>> {
        clause.value.block().ok_or_else(|| self.expected(clause, "`{ … }`"))
    }

    /// Compiles something that lies one level deeper.
    fn nested(
        &mut self,
        clause: &Clause<'_>,
        compile: impl FnOnce(&mut Self) -> Compiled,
    ) -> Compiled {
        if self.nesting == limits::NESTING {
            return Err(self.too_deep(clause));
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }

    fn too_deep(&self, clause: &Clause<'_>) -> Box<Fault> {
        let message = format!("`{}` nests more than {} deep", clause.name(), limits::NESTING);
        self.fault(clause, Cause::Limit, message)
    }

    /// A word's bindings, or the one that it has for the clause's special value.
    fn bindings_for<'w>(
        &self,
        clause: &Clause<'_>,
        word: &'w Word,
        role: Role,
    ) -> Compiled<&'w [Binding]> {
        for special in &word.specials {
            let is_it = |value: Value<'_>| value.scalar().is_some_and(|it| it.is(&special.value));
            match &special.binding {
                Some((its_role, binding)) if *its_role == role && is_it(clause.value) => {
                    return Ok(std::slice::from_ref(binding));
                }
                None if is_it(clause.value)
                    || clause.value.block().into_iter().flatten().any(|it| is_it(it.value())) =>
                {
                    let (key, value) = (&word.name, &special.value);
                    let message = format!(
                        "`{value}` has a special meaning in `{key}`, which this game lacks"
                    );
                    return Err(self.fault(
                        clause,
                        Cause::Keyword(format!("{key} = {value}").into()),
                        message,
                    ));
                }
                _ => {}
            }
        }
        let values = || {
            Vec::from_iter(
                word.specials
                    .iter()
                    .filter(|it| it.binding.is_some())
                    .map(|it| format!("`{}`", it.value)),
            )
        };
        Some(word.bindings(role))
            .filter(|it| !it.is_empty())
            .ok_or_else(|| self.expected(clause, &values().join(" or ")))
    }

    /// Compiles a keyword by the first of its bindings that suits the scope and the value. Where
    /// the scope's kind is known only at run time, there is a branch for each kind.
    fn dispatch<Op: assembler::Branching>(
        &mut self,
        (clause, bindings): (&Clause<'_>, &[Binding]),
        scopes: Scopes,
        out: &mut Assembler<Op>,
        compile: impl Fn(&mut Self, &Binding, Scopes, &mut Assembler<Op>) -> Compiled,
    ) -> Compiled {
        let lexicon = self.lexicon;
        let attempt = |compiler: &mut Self, scopes: Scopes, out: &mut Assembler<Op>| {
            let suits = |binding: &&Binding, kind: Option<u8>| binding.kind == kind;
            let kinds = scopes.this.into_iter().flat_map(|this| lexicon.reachable_from(this));
            let kinds =
                kinds.map(Some).chain([None, bindings[0].kind.filter(|_| scopes.this.is_none())]);
            let mut first_fault = None;
            for binding in kinds.flat_map(|kind| bindings.iter().filter(move |it| suits(it, kind)))
            {
                let mark = out.mark();
                match compile(compiler, binding, scopes, out) {
                    Ok(()) => return Ok(()),
                    Err(fault) => first_fault = more_informative(first_fault, Some(fault)),
                }
                out.rewind(mark);
            }
            Err(first_fault)
        };
        let is_one_kind = bindings.iter().all(|binding| binding.kind == bindings[0].kind);
        let result = if scopes.this.is_some() || is_one_kind {
            attempt(self, scopes, out)
        } else {
            let (branch, mut result) = (out.open(Op::BRANCH, Some(clause)), Err(None));
            for scope in lexicon.scopes() {
                let mark = out.mark();
                let arm = Op::for_kind(out, scope.kind, |out| {
                    attempt(self, Scopes { this: Some(scope.kind), ..scopes }, out)
                });
                if arm.is_err() {
                    out.rewind(mark);
                }
                result = match (result, arm) {
                    (Err(first), Err(later)) => Err(more_informative(first, later)),
                    _ => Ok(()),
                };
            }
            Op::for_no_kind(out);
            out.close(branch);
            result
        };
        result.map_err(|fault| fault.unwrap_or_else(|| self.wrong_scope(clause, bindings, scopes)))
    }

    fn wrong_scope(&self, clause: &Clause<'_>, bindings: &[Binding], scopes: Scopes) -> Box<Fault> {
        let name = |kind: Option<u8>| kind.map_or("scope", |kind| self.lexicon.scope_name(kind));
        let (key, wanted, found) = (clause.name(), name(bindings[0].kind), name(scopes.this));
        let cause = Cause::Keyword(format!("{} in {found}", key.to_lowercase()).into());
        self.fault(clause, cause, format!("`{key}` needs a {wanted} scope, and this is {found}"))
    }
}

/// Chooses which of two failures of a keyword to report: the first, unless its binding was for another form.
fn more_informative(first: Option<Box<Fault>>, later: Option<Box<Fault>>) -> Option<Box<Fault>> {
    match first {
        Some(first) if !matches!(first.cause, Cause::Form(_)) => Some(first),
        first => later.or(first),
    }
}

fn missing_parameter(word: &str) -> String {
    format!("`{word}` has a parameter that was not given")
}
