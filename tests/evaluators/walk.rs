//! What a condition means: a plain walk of its tree over the model, with none of the engine's code.

use fogline::Decimal;

use super::game::{Crown, Harbour, Holding, Marks, Model, SHIRES, TAGS, neighbours};
use super::tree::{Entity, List, Operand, Scope, Target, Tree, Word};

#[derive(Clone, Copy)]
struct Walk<'a> {
    model: &'a Model,
    root: Entity,
    this: Entity,
    prev: Option<Entity>,
}

pub fn holds(model: &Model, tree: &Tree, root: Entity) -> bool {
    Walk { model, root, this: root, prev: None }.holds(tree)
}

/// Compares two values. A missing value differs from everything, and has no order.
fn compare(left: Option<Decimal>, operator: Word, right: Option<Decimal>) -> bool {
    let Some((left, right)) = left.zip(right) else { return operator == "!=" };
    match operator {
        "=" | ">=" => left >= right,
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => unreachable!("{operator}"),
    }
}

impl Model {
    fn town(&self, entity: Entity) -> Option<&(Holding, Option<Harbour>, Marks)> {
        if let Entity::Town(town) = entity { Some(&self.towns[town]) } else { None }
    }

    /// A town stands for its owner.
    fn realm(&self, entity: Entity) -> Option<usize> {
        match entity {
            Entity::Realm(realm) => Some(realm),
            Entity::Town(town) => self.towns[town].0.owner.map(|owner| owner.index()),
        }
    }

    fn crown(&self, entity: Entity) -> Option<&Crown> {
        Some(&self.realms[self.realm(entity)?].0)
    }

    fn marks(&self, entity: Entity) -> &Marks {
        match entity {
            Entity::Realm(realm) => &self.realms[realm].1,
            Entity::Town(town) => &self.towns[town].2,
        }
    }

    fn towns_of(&self, realm: usize) -> impl Iterator<Item = usize> {
        (0..self.towns.len()).filter(move |&town| self.realm(Entity::Town(town)) == Some(realm))
    }

    fn number(&self, keyword: Word, entity: Entity) -> Option<Decimal> {
        let holding = || self.town(entity).map(|town| &town.0);
        Some(match keyword {
            "army" => self.crown(entity)?.army.into(),
            "gold" => self.crown(entity)?.gold,
            "subjects" => {
                let towns = self.towns_of(self.realm(entity)?);
                towns.map(|town| self.towns[town].0.people).sum::<u32>().into()
            }
            "walls" => i32::from(holding()?.walls).into(),
            "people" => holding()?.people.into(),
            "unrest" => holding()?.unrest,
            "defence" => self.number("people", entity)? + self.number("walls", entity)?,
            "ships" => u32::from(self.town(entity)?.1.as_ref()?.ships).into(),
            _ => unreachable!("{keyword}"),
        })
    }

    /// The entities of a kind that are in play.
    pub fn in_play(&self, scope: Scope) -> Vec<Entity> {
        match scope {
            Scope::Realm => {
                (0..TAGS.len()).filter(|&it| self.realms[it].0.exists).map(Entity::Realm).collect()
            }
            Scope::Town => (0..self.towns.len()).map(Entity::Town).collect(),
        }
    }
}

impl Walk<'_> {
    fn entering(self, entity: Entity) -> Self {
        Self { this: entity, prev: Some(self.this), ..self }
    }

    fn find(self, target: Target) -> Option<Entity> {
        let Self { model, this, .. } = self;
        Some(match target {
            Target::This => this,
            Target::Root => self.root,
            Target::Prev => self.prev?,
            Target::From => return None,
            Target::Fixed(entity) => entity,
            Target::Owner => Entity::Realm(model.town(this)?.0.owner?.index()),
            Target::Capital => Entity::Town(model.crown(this)?.capital?.index()),
            Target::Market => Entity::Town(model.town(this)?.0.market?.index()),
        })
    }

    /// A walk inside each member.
    fn members(self, list: List) -> impl Iterator<Item = Self> {
        let model = self.model;
        let members = match (list, self.this) {
            (List::Realms, _) => model.in_play(Scope::Realm),
            (List::Towns, _) => model.in_play(Scope::Town),
            (List::OwnedTowns, this) => {
                let towns = model.realm(this).into_iter().flat_map(|realm| model.towns_of(realm));
                towns.map(Entity::Town).collect()
            }
            (List::Neighbours, Entity::Town(town)) => {
                neighbours(town, model.towns.len()).map(Entity::Town).collect()
            }
            (List::Neighbours, Entity::Realm(_)) => unreachable!("realms have no neighbours"),
        };
        members.into_iter().map(move |member| self.entering(member))
    }

    fn compare(
        self,
        value_of: impl Fn(Entity) -> Option<Decimal>,
        operator: Word,
        operand: Operand,
    ) -> bool {
        let other = match operand {
            Operand::Number(number) => Some(number),
            Operand::Scope(target) => self.find(target).and_then(&value_of),
            Operand::Variable(variable) => Some(self.model.marks(self.this).variables[variable]),
        };
        compare(value_of(self.this), operator, other)
    }

    fn leads(self, reference: Target, target: Target) -> bool {
        let mut other = self.find(target);
        if reference == Target::Owner {
            other = other.and_then(|it| self.model.realm(it)).map(Entity::Realm);
        }
        other.is_some() && self.find(reference) == other
    }

    fn all(self, parts: &[Tree]) -> bool {
        parts.iter().all(|part| self.holds(part))
    }

    /// What a part of `calc_true_if` is worth.
    fn count(self, part: &Tree) -> usize {
        match part {
            Tree::All(list, body) => self.members(*list).filter(|it| it.all(body)).count(),
            Tree::AllThat(list, limit, body) => {
                self.members(*list).filter(|it| it.all(limit) && it.all(body)).count()
            }
            _ => self.holds(part).into(),
        }
    }

    fn holds(self, tree: &Tree) -> bool {
        let Self { model, this, .. } = self;
        match tree {
            Tree::Always(holds) => *holds,
            Tree::Exists(exists) => model.crown(this).is_some_and(|it| it.exists == *exists),
            Tree::Number(keyword, operator, operand) => {
                self.compare(|it| model.number(keyword, it), operator, *operand)
            }
            Tree::Variable(variable, operator, operand) => {
                self.compare(|it| Some(model.marks(it).variables[*variable]), operator, *operand)
            }
            Tree::Leads(reference, is_equal, target) => {
                self.leads(*reference, *target) == *is_equal
            }
            Tree::Owns(target) => {
                let town = self.find(*target).filter(|it| matches!(it, Entity::Town(_)));
                town.and_then(|it| model.realm(it)).is_some_and(|it| Some(it) == model.realm(this))
            }
            Tree::Flag(Some(Scope::Realm), flag) => {
                model.realm(this).is_some_and(|realm| model.realms[realm].1.flags[*flag])
            }
            Tree::Flag(Some(Scope::Town), flag) => model.marks(this).flags[*flag],
            Tree::Flag(None, flag) => model.global_flags[*flag],
            Tree::InShire(shire) => matches!(this, Entity::Town(it) if it % SHIRES.len() == *shire),
            Tree::And(parts) | Tree::Call(parts) => self.all(parts),
            Tree::Or(parts) => parts.iter().any(|part| self.holds(part)),
            Tree::Not(parts) => !parts.iter().any(|part| self.holds(part)),
            Tree::CountTrue(operator, amount, parts) => {
                let count = parts.iter().map(|part| self.count(part)).sum::<usize>() as u32;
                compare(Some(count.into()), operator, Some(u32::from(*amount).into()))
            }
            Tree::If(branches, otherwise) => {
                let taken = branches.iter().find(|(limit, _)| self.all(limit));
                taken.map(|(_, body)| body).or(otherwise.as_ref()).is_none_or(|it| self.all(it))
            }
            Tree::Within(target, parts) => {
                self.find(*target).is_some_and(|entity| self.entering(entity).all(parts))
            }
            Tree::Any(list, parts) => self.members(*list).any(|it| it.all(parts)),
            Tree::All(list, parts) => self.members(*list).all(|it| it.all(parts)),
            Tree::AllThat(list, limit, parts) => {
                self.members(*list).filter(|it| it.all(limit)).all(|it| it.all(parts))
            }
        }
    }
}
