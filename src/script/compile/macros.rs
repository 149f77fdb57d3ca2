//! Scripted triggers and effects: each distinct expansion is compiled once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::assembler::Branching;
use super::substitution::{Arguments, parameters};
use super::{Assembler, Cause, Clause, Compiled, Compiler, Fault, Scopes};
use crate::script::bytecode::{Act, Routine, Test};
use crate::script::lexicon::{Macro, Role};
use crate::script::{Block, Document, Severity, Value, limits, lower_case};

/// A macro, its arguments, and the kind of the scope if that is known.
pub(super) type Call = (u32, Arguments, Option<u8>);
pub(super) type Memo<Op> = Result<Arc<Routine<Op>>, Arc<[Fault]>>;

/// The most faults of one macro that are repeated at each call.
const FAULTS_SHOWN: usize = 8;
/// The least that an expansion counts towards the limits, so that the number of tiny ones is bounded too.
const MIN_EXPANSION_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Calls {
    /// The macros being expanded, outermost first.
    open: Vec<u32>,
    /// The macros that have failed in the current definition, with their faults.
    failed: HashMap<u32, Arc<[Fault]>>,
    bytes: usize,
    bytes_before_definition: usize,
    /// How much of the limit for all definitions is kept for other compilers.
    bytes_elsewhere: usize,
}

impl Calls {
    pub fn is_expanding(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn begin_definition(&mut self) {
        self.bytes_before_definition = self.bytes;
        self.failed.clear();
    }

    fn bytes_left(&self) -> usize {
        let of_all = limits::EXPANSION_BYTES.saturating_sub(self.bytes + self.bytes_elsewhere);
        of_all.min(
            limits::EXPANSION_BYTES_EACH.saturating_sub(self.bytes - self.bytes_before_definition),
        )
    }
}

/// The parameters that a call may give.
fn keys_of(called: &Macro) -> Vec<String> {
    let mut keys = parameters(&called.body);
    // `$a$_$b$` has no parameter called `_`.
    keys.retain(|it| it != "op" && it != "_");
    if let Some(look_up) = &called.look_up {
        keys.retain(|it| **it != *look_up.parameter && !look_up.gives(it));
        keys.insert(0, look_up.parameter[..].into());
    }
    keys
}

/// How a macro's value is written.
pub(in crate::script) fn form_of_macro(called: &Macro) -> String {
    match &keys_of(called)[..] {
        [] => "yes".into(),
        [only] if only == "value" => "VALUE".into(),
        all => format!(
            "{{ {} }}",
            all.iter().map(|it| format!("{it} = …")).collect::<Vec<_>>().join(" ")
        ),
    }
}

/// What conditions and effects each do with a macro.
trait Expandable: Branching {
    fn compile(
        compiler: &mut Compiler<'_>,
        document: &Document,
        scopes: Scopes,
    ) -> Arc<Routine<Self>>;
    fn memo<'c>(compiler: &'c mut Compiler<'_>) -> &'c mut HashMap<Call, Memo<Self>>;
}

impl Expandable for Test {
    fn compile(
        compiler: &mut Compiler<'_>,
        document: &Document,
        scopes: Scopes,
    ) -> Arc<Routine<Self>> {
        compiler.trigger(document.root(), scopes)
    }

    fn memo<'c>(compiler: &'c mut Compiler<'_>) -> &'c mut HashMap<Call, Memo<Self>> {
        &mut compiler.trigger_memo
    }
}

impl Expandable for Act {
    fn compile(
        compiler: &mut Compiler<'_>,
        document: &Document,
        scopes: Scopes,
    ) -> Arc<Routine<Self>> {
        compiler.script(document.root(), scopes)
    }

    fn memo<'c>(compiler: &'c mut Compiler<'_>) -> &'c mut HashMap<Call, Memo<Self>> {
        &mut compiler.effect_memo
    }
}

impl Compiler<'_> {
    /// A call's arguments, and whether it says `yes` rather than `no`.
    fn macro_arguments(
        &mut self,
        clause: &Clause<'_>,
        called: &Macro,
    ) -> Compiled<(Arguments, bool)> {
        let is_declared = called.texts.is_some();
        let mut arguments = match clause.value {
            Value::Block(block) => self.block_arguments(clause, block, called)?,
            _ if called.takes_word && (is_declared || self.yes_or_no(clause).is_err()) => {
                let word = self.word(clause, "a word")?;
                let is_quoted =
                    is_declared && clause.value.scalar().is_some_and(|it| it.is_quoted());
                let text = if is_quoted { format!("\"{word}\"") } else { word.into() };
                vec![("value".into(), text.into())]
            }
            _ => return Ok((Vec::new(), self.yes_or_no(clause)?)),
        };
        if called.takes_operator() {
            arguments.push(("op".into(), clause.operator.as_str().into()));
        }
        Ok((arguments, true))
    }

    fn block_arguments(
        &mut self,
        clause: &Clause<'_>,
        block: Block<'_>,
        called: &Macro,
    ) -> Compiled<Arguments> {
        let is_declared = called.texts.is_some();
        let mut arguments = Arguments::new();
        for part in self.parts(block) {
            let key = lower_case(part.key.raw());
            match &called.texts {
                Some(texts) if texts.iter().any(|text| **text == *key) => continue,
                Some(_)
                    if !called
                        .keys
                        .get_or_init(|| keys_of(called))
                        .iter()
                        .any(|it| *it == *key) =>
                {
                    return Err(self.unknown_key(&part, clause.name(), None));
                }
                _ => self.only_equals(&part)?,
            }
            let text = match part.value {
                Value::Scalar(word) if is_declared && word.is_quoted() => {
                    format!("\"{}\"", word.raw()).into()
                }
                Value::Scalar(word) => word.text().into(),
                Value::Block(block) => format!("{{{}}}", block.source()).into(),
                _ => return Err(self.expected(&part, "a word or a block")),
            };
            arguments.push((key.into(), text));
        }
        Ok(arguments)
    }

    fn expand<Op: Expandable>(&mut self, clause: &Clause<'_>, call: &Call) -> Compiled<Memo<Op>> {
        let called = &self.lexicon.macros[call.0 as usize];
        let looked_up =
            called.look_up.as_ref().and_then(|it| it.arguments(&call.1)).unwrap_or_default();
        let most = self.calls.bytes_left().min(Document::MAX_BYTES);
        // A macro with parameters may stop recursing, so only the limits on depth and size can refuse it.
        let is_endless =
            call.1.is_empty() && self.calls.open.contains(&call.0) && !called.body.contains("[[");
        self.substitution.text.clear();
        let fits = !is_endless
            && most >= MIN_EXPANSION_BYTES
            && self.substitution.append(&called.body, ([&call.1, &looked_up], most), 0);
        let text = Arc::<str>::from(if fits { &self.substitution.text[..] } else { "" });
        self.calls.bytes += self.substitution.text.len().max(MIN_EXPANSION_BYTES);
        if !fits || self.nesting + 1 >= limits::NESTING {
            let message = format!("`{}` expands without end, or to too much text", called.name);
            // Nothing more is expanded for this definition, or its other calls would take as long.
            self.calls.bytes_before_definition =
                self.calls.bytes.saturating_sub(limits::EXPANSION_BYTES_EACH);
            self.calls.bytes = self.calls.bytes.max(limits::EXPANSION_BYTES_EACH);
            return Err(self.fault(clause, Cause::Limit, message));
        }
        let (document, problems) = Document::parse_shared(&*called.file, text);
        if let Some(refusal) = problems.iter().find(|it| it.severity == Severity::Error) {
            return Err(self.fault(
                clause,
                Cause::Limit,
                format!("in `{}`, {}", called.name, refusal.message),
            ));
        }
        let outer_faults = std::mem::take(&mut self.faults);
        let outer_origin = std::mem::replace(&mut self.origin, called.position);
        self.calls.open.push(call.0);
        let mut routine = Op::compile(self, &document, Scopes::within(call.2));
        Arc::get_mut(&mut routine).expect("it is new").is_keyword = called.texts.is_some();
        self.calls.open.pop();
        self.origin = outer_origin;
        let mut shown: Vec<Fault> = Vec::new();
        for fault in std::mem::replace(&mut self.faults, outer_faults) {
            let is_new = !shown.iter().any(|it| it.cause == fault.cause);
            if is_new && (shown.len() < FAULTS_SHOWN || fault.cause == Cause::Limit) {
                shown.push(fault);
            }
        }
        Ok(if shown.is_empty() { Ok(routine) } else { Err(shown.into()) })
    }

    /// The routine of a call. Faults inside the macro are noted at the call.
    fn routine<Op: Expandable>(
        &mut self,
        clause: &Clause<'_>,
        call: Call,
        out: &mut Assembler<Op>,
    ) -> Compiled<Arc<Routine<Op>>> {
        let is_declared = self.lexicon.macros[call.0 as usize].texts.is_some();
        let index = call.0;
        // A macro that has failed is not expanded again for this definition, which is switched off anyway.
        // Some mods call one macro in thousands of ways.
        let earlier = self.calls.failed.get(&index).filter(|_| !is_declared).cloned();
        let memo = match Op::memo(self).get(&call).cloned().or(earlier.map(Err)) {
            Some(memo) => memo,
            None => {
                let memo = self.expand(clause, &call)?;
                Op::memo(self).insert(call, memo.clone());
                memo
            }
        };
        let faults = match memo {
            Ok(routine) => {
                let (depth, inlined_size) = out.count_call(&routine);
                // A block compiles to at most four levels of instructions.
                if depth > 4 * limits::NESTING {
                    return Err(self.too_deep(clause));
                } else if inlined_size > limits::INLINED_SIZE {
                    let message = format!(
                        "`{}` expands to more than {} instructions",
                        clause.name(),
                        limits::INLINED_SIZE
                    );
                    return Err(self.fault(clause, Cause::Limit, message));
                }
                return Ok(routine);
            }
            Err(faults) => faults,
        };
        self.calls.failed.insert(index, faults.clone());
        let mut at_call = faults.iter().map(|inner| {
            let place = &inner.diagnostic;
            let own_place = || format!("{}:{}:{}", place.file, place.line, place.column).into();
            let inside = inner.inside.clone().or_else(|| (!is_declared).then(own_place));
            let fault = self.fault(clause, inner.cause.clone(), place.message.clone());
            Fault { inside, misspelt: inner.misspelt.clone(), ..*fault }
        });
        let first = at_call.next().expect("a memo without a routine has a fault");
        if !is_declared {
            let others: Vec<_> = at_call.collect();
            self.faults.extend(others);
        }
        Err(Box::new(first))
    }

    pub(super) fn call_trigger(
        &mut self,
        clause: &Clause<'_>,
        (index, kind): (u32, Option<u8>),
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let (arguments, is_yes) =
            self.macro_arguments(clause, &self.lexicon.macros[index as usize])?;
        let routine = self.routine(clause, (index, arguments, kind.or(scopes.this)), out)?;
        let hop = kind.filter(|_| kind != scopes.this).map(|kind| out.open(Test::As(kind), None));
        Self::negated_if(!is_yes, Test::Call(routine), clause, out);
        hop.into_iter().for_each(|hop| out.close(hop));
        Ok(())
    }

    /// Calls the macro that a list's members must pass.
    pub(super) fn call_filter(
        &mut self,
        clause: &Clause<'_>,
        index: u32,
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let routine = self.routine(clause, (index, Vec::new(), scopes.this), out)?;
        out.leaf(Test::Call(routine), None);
        Ok(())
    }

    pub(super) fn call_effect(
        &mut self,
        clause: &Clause<'_>,
        (index, kind): (u32, Option<u8>),
        scopes: Scopes,
        out: &mut Assembler<Act>,
    ) -> Compiled {
        let (arguments, is_yes) =
            self.macro_arguments(clause, &self.lexicon.macros[index as usize])?;
        if is_yes {
            let routine = self.routine(clause, (index, arguments, kind.or(scopes.this)), out)?;
            let hop =
                kind.filter(|_| kind != scopes.this).map(|kind| out.open(Act::As(kind), None));
            out.leaf(Act::Call(routine), Some(clause));
            hop.into_iter().for_each(|hop| out.close(hop));
        }
        Ok(())
    }

    /// Lowers the limit on the text that all definitions may expand to.
    pub fn limit_expansions(&mut self, bytes: usize) {
        self.calls.bytes_elsewhere = limits::EXPANSION_BYTES - bytes;
    }

    /// Whether less of that limit is left than one definition may use.
    pub fn is_near_expansion_limit(&self) -> bool {
        let Calls { bytes, bytes_elsewhere, .. } = self.calls;
        bytes + bytes_elsewhere + limits::EXPANSION_BYTES_EACH > limits::EXPANSION_BYTES
    }

    /// The macros that have been called, with repeats.
    pub fn called_macros(&self) -> impl Iterator<Item = u32> {
        self.trigger_memo.keys().chain(self.effect_memo.keys()).map(|call| call.0)
    }

    /// Compiles each macro that nothing has called and that takes no parameters, only to find its
    /// faults.
    pub fn check_unused_macros(
        &mut self,
        called_elsewhere: &[u32],
        mut found: impl FnMut(&mut Self, &Macro, Vec<Fault>),
    ) {
        let lexicon = self.lexicon;
        let used = HashSet::from_iter(self.called_macros().chain(called_elsewhere.iter().copied()));
        for (role, word) in
            lexicon.words.iter().flat_map(|word| [(Role::Trigger, word), (Role::Effect, word)])
        {
            for binding in word.bindings(role) {
                let crate::script::lexicon::Meaning::Macro(index) = binding.meaning else {
                    continue;
                };
                let called = &lexicon.macros[index as usize];
                if used.contains(&index) || !parameters(&called.body).is_empty() {
                    continue;
                }
                let (document, _) = Document::parse_text(&*called.file, called.body.to_string());
                let scopes = Scopes::within(binding.kind);
                (self.origin, self.calls.open) = (called.position, vec![index]);
                match role {
                    Role::Trigger => _ = self.trigger(document.root(), scopes),
                    _ => _ = self.script(document.root(), scopes),
                }
                (self.origin, self.calls.open) = ((1, 1), Vec::new());
                let faults = self.take_faults();
                found(self, called, faults);
            }
        }
    }
}
