//! Conditions as plain trees, which print as script.

use std::fmt::{self, Display, Formatter};

use fogline::Decimal;

use super::game::{FLAGS, SHIRES, TAGS, VARIABLES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Realm,
    Town,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entity {
    Realm(usize),
    Town(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    This,
    Root,
    Prev,
    /// Nobody, since no event sent these conditions.
    From,
    Fixed(Entity),
    Owner,
    Capital,
    Market,
}

/// What a number is compared with.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Number(Decimal),
    /// That scope's value of the same keyword or variable.
    Scope(Target),
    Variable(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum List {
    Realms,
    Towns,
    OwnedTowns,
    Neighbours,
}

/// Keywords and operators are held as the script spells them.
pub type Word = &'static str;
pub type Block = Vec<Tree>;

#[derive(Clone)]
pub enum Tree {
    Always(bool),
    Exists(bool),
    Number(Word, Word, Operand),
    Variable(usize, Word, Operand),
    /// Whether a keyword such as `owner` leads to the target, or with `false`, does not.
    Leads(Target, bool, Target),
    Owns(Target),
    /// A flag of this scope's, or of the world's.
    Flag(Option<Scope>, usize),
    InShire(usize),
    And(Block),
    Or(Block),
    Not(Block),
    Call(Block),
    CountTrue(Word, u8, Block),
    /// Each limit with its body, and the `else`.
    If(Vec<(Block, Block)>, Option<Block>),
    Within(Target, Block),
    Any(List, Block),
    All(List, Block),
    /// An `all_` iterator with a limit.
    AllThat(List, Block, Block),
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::This => "THIS",
            Self::Root => "ROOT",
            Self::Prev => "PREV",
            Self::From => "FROM",
            Self::Fixed(Entity::Realm(realm)) => TAGS[realm],
            Self::Fixed(Entity::Town(town)) => return write!(f, "{}", town + 1),
            Self::Owner => "owner",
            Self::Capital => "capital",
            Self::Market => "market",
        })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) => number.fmt(f),
            Self::Scope(target) => target.fmt(f),
            Self::Variable(variable) => write!(f, "variable:{}", VARIABLES[variable]),
        }
    }
}

impl Display for List {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Realms => "realm",
            Self::Towns => "town",
            Self::OwnedTowns => "owned_town",
            Self::Neighbours => "neighbour",
        })
    }
}

fn all(trees: &[Tree]) -> String {
    trees.iter().map(|tree| format!("{tree} ")).collect()
}

impl Display for Tree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let yes = |is_yes: &bool| if *is_yes { "yes" } else { "no" };
        match self {
            Self::Always(holds) => write!(f, "always = {}", yes(holds)),
            Self::Exists(exists) => write!(f, "exists = {}", yes(exists)),
            Self::Number(keyword, operator, operand) => write!(f, "{keyword} {operator} {operand}"),
            Self::Variable(variable, operator, operand) => {
                let name = VARIABLES[*variable];
                write!(f, "check_variable = {{ which = {name} value {operator} {operand} }}")
            }
            Self::Leads(reference, true, target) => write!(f, "{reference} = {target}"),
            Self::Leads(reference, false, target) => write!(f, "{reference} != {target}"),
            Self::Owns(target) => write!(f, "owns = {target}"),
            Self::Flag(Some(Scope::Realm), flag) => write!(f, "has_realm_flag = {}", FLAGS[*flag]),
            Self::Flag(Some(Scope::Town), flag) => write!(f, "has_town_flag = {}", FLAGS[*flag]),
            Self::Flag(None, flag) => write!(f, "has_global_flag = {}", FLAGS[*flag]),
            Self::InShire(shire) => write!(f, "shire = {}", SHIRES[*shire]),
            Self::And(parts) => write!(f, "AND = {{ {}}}", all(parts)),
            Self::Or(parts) => write!(f, "OR = {{ {}}}", all(parts)),
            Self::Not(parts) => write!(f, "NOT = {{ {}}}", all(parts)),
            Self::Call(parts) => write!(f, "likewise = {{ what = \"{}\" }}", all(parts)),
            Self::CountTrue(operator, amount, parts) => {
                write!(f, "calc_true_if = {{ amount {operator} {amount} {}}}", all(parts))
            }
            Self::If(branches, otherwise) => {
                for (place, (limit, body)) in branches.iter().enumerate() {
                    let key = if place == 0 { "if" } else { " else_if" };
                    write!(f, "{key} = {{ limit = {{ {}}} {}}}", all(limit), all(body))?;
                }
                otherwise.iter().try_for_each(|body| write!(f, " else = {{ {}}}", all(body)))
            }
            Self::Within(target, parts) => write!(f, "{target} = {{ {}}}", all(parts)),
            Self::Any(list, parts) => write!(f, "any_{list} = {{ {}}}", all(parts)),
            Self::All(list, parts) => write!(f, "all_{list} = {{ {}}}", all(parts)),
            Self::AllThat(list, limit, parts) => {
                write!(f, "all_{list} = {{ limit = {{ {}}} {}}}", all(limit), all(parts))
            }
        }
    }
}

/// Prints as script, so that a failing case is readable.
impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
