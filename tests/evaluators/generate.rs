//! Random worlds and conditions. Numbers come from a narrow range, so that ties are common.

use fogline::{Decimal, Faction};
use proptest::array::{uniform2, uniform3};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

use super::game::{Crown, FLAGS, Harbour, Holding, Marks, Model, SHIRES, TAGS, VARIABLES, id};
use super::tree::{Block, Entity, List, Operand, Scope, Target, Tree, Word};

const OPERATORS: &[Word] = &["=", "==", "!=", "<", "<=", ">", ">="];
const REALM_NUMBERS: &[Word] = &["army", "gold", "subjects"];
const TOWN_NUMBERS: &[Word] = &["walls", "people", "unrest", "ships", "defence"];
/// Conditions and fields name only this many towns, so that they stay valid as a world shrinks.
const MIN_TOWNS: usize = 4;
const DEPTH: u32 = 4;

fn number() -> impl Strategy<Value = Decimal> {
    (-3..=8_i64).prop_map(|halves| Decimal::percent(halves * 50))
}

fn marks() -> impl Strategy<Value = Marks> {
    (any::<[bool; FLAGS.len()]>(), uniform2(number()), uniform3(0..=4_u8))
        .prop_map(|(flags, variables, ranks)| Marks { flags, variables, ranks })
}

pub fn model() -> impl Strategy<Value = Model> {
    let reference = || option::weighted(0.8, (0..MIN_TOWNS).prop_map(id));
    let crown = (reference(), prop::bool::weighted(0.8), 0..=4_u32, number())
        .prop_map(|(capital, exists, army, gold)| Crown { capital, exists, army, gold });
    let owner = option::weighted(0.8, (0..TAGS.len() as u16).prop_map(Faction::new));
    let holding = (owner, -2..=4_i8, reference(), 0..=4_u32, number()).prop_map(
        |(owner, walls, market, people, unrest)| Holding { owner, walls, market, people, unrest },
    );
    let town = (holding, option::of((0..=4_u16).prop_map(|ships| Harbour { ships })), marks());
    let town = town.boxed();
    // Small worlds let iterators fail, and large ones span several words of a mask.
    let towns = prop_oneof![vec(town.clone(), MIN_TOWNS..10), vec(town, 62..=132)];
    (uniform3((crown, marks())), towns, any::<[bool; FLAGS.len()]>())
        .prop_map(|(realms, towns, global_flags)| Model { realms, towns, global_flags })
}

/// Where in a tree a condition stands.
#[derive(Clone, Copy)]
struct Place {
    root: Scope,
    this: Scope,
    prev: Scope,
    depth_left: u32,
    /// Loops over many towns do not nest, or a case could take more steps than a condition may.
    is_in_long_loop: bool,
    /// Calls do not nest, since a call's argument is quoted.
    is_in_call: bool,
}

pub fn tree(root: Scope) -> impl Strategy<Value = Tree> {
    let (this, prev, depth_left) = (root, root, DEPTH);
    Place { root, this, prev, depth_left, is_in_long_loop: false, is_in_call: false }.tree()
}

impl Place {
    fn entering(self, this: Scope) -> Self {
        Self { this, prev: self.this, ..self }
    }

    fn targets(self) -> Vec<(Target, Scope)> {
        let mut targets = vec![
            (Target::This, self.this),
            (Target::Root, self.root),
            (Target::Prev, self.prev),
            (Target::From, self.this),
            (Target::Fixed(Entity::Realm(1)), Scope::Realm),
            (Target::Fixed(Entity::Town(MIN_TOWNS - 1)), Scope::Town),
            (Target::Capital, Scope::Town),
        ];
        if self.this == Scope::Town {
            targets.extend([(Target::Owner, Scope::Realm), (Target::Market, Scope::Town)]);
        }
        targets
    }

    fn target(self, suits: impl Fn(Target, Scope) -> bool) -> BoxedStrategy<Target> {
        let suitable = self.targets().into_iter().filter(|it| suits(it.0, it.1));
        select(suitable.map(|it| it.0).collect::<Vec<_>>()).boxed()
    }

    fn operand(self) -> impl Strategy<Value = Operand> {
        // A town's number would be read as a number.
        let scope = self.target(|it, _| !matches!(it, Target::Fixed(Entity::Town(_))));
        prop_oneof![
            6 => number().prop_map(Operand::Number),
            2 => scope.prop_map(Operand::Scope),
            1 => (0..VARIABLES.len()).prop_map(Operand::Variable),
        ]
    }

    fn leaf(self) -> BoxedStrategy<Tree> {
        let numbers = |keywords| {
            (select(keywords), select(OPERATORS), self.operand())
                .prop_map(|(keyword, operator, operand)| Tree::Number(keyword, operator, operand))
        };
        let variable = (0..VARIABLES.len(), select(OPERATORS), self.operand())
            .prop_map(|(variable, operator, operand)| Tree::Variable(variable, operator, operand));
        let leads = |reference, to: BoxedStrategy<Target>| {
            (any::<bool>(), to).prop_map(move |(is_equal, to)| Tree::Leads(reference, is_equal, to))
        };
        let flag = |scope| (0..FLAGS.len()).prop_map(move |flag| Tree::Flag(scope, flag));
        let town = self.target(|it, scope| scope == Scope::Town || matches!(it, Target::From));
        let mut leaves = vec![
            (1, any::<bool>().prop_map(Tree::Always).boxed()),
            (1, any::<bool>().prop_map(Tree::Exists).boxed()),
            (4, numbers(REALM_NUMBERS).boxed()),
            (2, variable.boxed()),
            (1, leads(Target::Capital, town.clone()).boxed()),
            (1, town.clone().prop_map(Tree::Owns).boxed()),
            (2, flag(Some(Scope::Realm)).boxed()),
            (1, flag(None).boxed()),
        ];
        if self.this == Scope::Town {
            leaves.extend([
                (12, numbers(TOWN_NUMBERS).boxed()),
                (1, leads(Target::Market, town).boxed()),
                (
                    2,
                    leads(
                        Target::Owner,
                        self.target(|it, _| !matches!(it, Target::Fixed(Entity::Town(_)))),
                    )
                    .boxed(),
                ),
                (3, flag(Some(Scope::Town)).boxed()),
                (1, (0..SHIRES.len()).prop_map(Tree::InShire).boxed()),
            ]);
        }
        Union::new_weighted(leaves).boxed()
    }

    /// The strategy for a block is built only once it is chosen, or the recursion would never end.
    fn block(self) -> BoxedStrategy<Block> {
        let inner = Self { depth_left: self.depth_left - 1, ..self };
        let part = || Just(()).prop_flat_map(move |()| inner.tree());
        prop_oneof![1 => Just(Vec::new()), 20 => vec(part(), 1..=3)].boxed()
    }

    fn iterator(self) -> BoxedStrategy<Tree> {
        let long = Self { is_in_long_loop: true, ..self.entering(Scope::Town) };
        let mut lists = vec![(List::Realms, self.entering(Scope::Realm))];
        if self.this == Scope::Town {
            lists.push((List::Neighbours, self.entering(Scope::Town)));
        }
        if !self.is_in_long_loop {
            lists.extend([(List::Towns, long), (List::OwnedTowns, long)]);
        }
        let over = |(list, inner): (List, Self)| {
            prop_oneof![
                3 => inner.block().prop_map(move |body| Tree::Any(list, body)),
                2 => inner.block().prop_map(move |body| Tree::All(list, body)),
                1 => (inner.block(), inner.block())
                    .prop_map(move |(limit, body)| Tree::AllThat(list, limit, body)),
            ]
        };
        Union::new(lists.into_iter().map(over)).boxed()
    }

    fn tree(self) -> BoxedStrategy<Tree> {
        if self.depth_left == 0 {
            return self.leaf();
        }
        let within = self.targets().into_iter().map(|(target, scope)| {
            self.entering(scope).block().prop_map(move |body| Tree::Within(target, body))
        });
        let count_true = (select(OPERATORS), 0..=3_u8, self.block())
            .prop_map(|(operator, amount, parts)| Tree::CountTrue(operator, amount, parts));
        let chain = (vec((self.block(), self.block()), 1..=2), option::of(self.block()))
            .prop_map(|(branches, otherwise)| Tree::If(branches, otherwise));
        let call = Self { is_in_call: true, ..self }.block();
        prop_oneof![
            1 + 6 * (DEPTH - self.depth_left) => self.leaf(),
            2 => self.block().prop_map(Tree::And),
            3 => self.block().prop_map(Tree::Or),
            2 => self.block().prop_map(Tree::Not),
            1 => call.prop_map(if self.is_in_call { Tree::And } else { Tree::Call }),
            2 => count_true,
            1 => chain,
            3 => Union::new(within),
            3 => self.iterator(),
        ]
        .boxed()
    }
}

/// A world, and some conditions for each kind.
#[derive(Clone, Debug)]
pub struct Case {
    pub model: Model,
    pub for_realms: Vec<Tree>,
    pub for_towns: Vec<Tree>,
}

pub fn case() -> impl Strategy<Value = Case> {
    (vec(tree(Scope::Realm), 0..12), vec(tree(Scope::Town), 0..12), model())
        .prop_map(|(for_realms, for_towns, model)| Case { model, for_realms, for_towns })
}
