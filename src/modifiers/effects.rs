//! The effects that are active on an entity.

use std::marker::PhantomData;

use fogline_macros::{Component, Field};
use serde::{Deserialize, Serialize};

use super::{Label, Templates};
use crate::ecs::{Entities, Id, Keyed, Kind, Level};
use crate::num::{Decimal, Tick, name_hash};

/// One application of an [`EffectTemplate`](crate::EffectTemplate).
///
/// An entity has at most one effect of a template from each source, and any number in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect<'a> {
    template: &'a str,
    source: &'a str,
    active: Active,
}

/// Identifies an active effect on an entity: the template's name and the source's name.
pub(crate) type EffectKey = (Label, Label);

#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Active {
    pub strength: Decimal,
    pub until: Option<Tick>,
    /// Format 1 does not say when an effect began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Tick>,
}

impl Active {
    /// Puts this among `effects`. One that it renews keeps its beginning.
    pub fn put_in(self, effects: &mut ActiveEffects, key: EffectKey, level: Level, now: Tick) {
        let since =
            effects.get(&key).filter(|it| it.lasts_into(now)).map_or(Some(now), |it| it.since);
        effects.insert(key, Self { since, ..self }, level);
    }

    pub fn lasts_into(&self, tick: Tick) -> bool {
        self.until.is_none_or(|end| end > tick)
    }
}

impl<'a> Effect<'a> {
    /// An effect of the template with this name, at full strength and with no end.
    pub fn new(template: &'a str) -> Self {
        let active = Active { strength: Decimal::ONE, until: None, since: None };
        Self { template, source: "", active }
    }

    /// Names what caused the effect. Effects of one template from different sources add up.
    #[must_use]
    pub fn source(self, source: &'a str) -> Self {
        Self { source, ..self }
    }

    /// Scales each of the template's entries.
    #[must_use]
    pub fn strength(self, strength: Decimal) -> Self {
        Self { active: Active { strength, ..self.active }, ..self }
    }

    /// Ends the effect as tick `end` begins.
    #[must_use]
    pub fn until(self, end: Tick) -> Self {
        Self { active: Active { until: Some(end), ..self.active }, ..self }
    }
}

/// Why an effect was not added.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EffectError {
    /// No template has this name.
    #[error("there is no effect template named `{0}`")]
    UnknownTemplate(String),
    /// The entity does not exist.
    #[error("the entity does not exist")]
    NoSuchEntity,
}

pub(crate) type ActiveEffects = Keyed<EffectKey, Active>;

const LOWEST: Level = Level::new(1);

#[derive(Component, Serialize, Deserialize)]
#[component(K)]
#[know(LOWEST, remember)]
#[serde(bound = "")]
pub(crate) struct Effects<K: Kind> {
    pub active: ActiveEffects,
    #[know(never)]
    #[serde(skip)]
    kind: PhantomData<K>,
}

impl<K: Kind> Default for Effects<K> {
    fn default() -> Self {
        Self { active: Keyed::default(), kind: PhantomData }
    }
}

impl<K: Kind> Clone for Effects<K> {
    fn clone(&self) -> Self {
        Self { active: self.active.clone(), kind: PhantomData }
    }
}

impl<K: Kind> PartialEq for Effects<K> {
    fn eq(&self, other: &Self) -> bool {
        self.active == other.active
    }
}

impl Entities {
    /// Puts an effect on an entity, in place of any with the same template and source.
    ///
    /// An effect on [`Global::ID`](crate::Global::ID) reaches every entity, and one on the entity
    /// that stands for a faction reaches all that the faction owns.
    ///
    /// # Errors
    /// [`EffectError::UnknownTemplate`] if no template has the effect's name, and
    /// [`EffectError::NoSuchEntity`] if the entity does not exist.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn add_effect<K: Kind>(
        &mut self,
        id: impl Into<Id<K>>,
        effect: Effect<'_>,
    ) -> Result<(), EffectError> {
        let (id, Effect { template: name, source, active }) = (id.into(), effect);
        let template = self.content::<Templates>().get(name_hash(name));
        let template = template.ok_or_else(|| EffectError::UnknownTemplate(name.into()))?;
        let key = (template.name.clone().into(), Label::of(source));
        let level = template.level.unwrap_or(self.schema.top_level());
        if self.get_mut::<Effects<K>>(id).is_none() {
            self.insert(id, Effects::<K>::default());
        }
        let now = self.tick;
        let effects = self.get_mut::<Effects<K>>(id).ok_or(EffectError::NoSuchEntity)?;
        if active.lasts_into(now) {
            active.put_in(&mut effects.active, key, level, now);
        } else {
            effects.active.remove(&key);
        }
        Ok(())
    }

    /// Ends every effect that an entity has from this source.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn remove_effects_from<K: Kind>(&mut self, id: impl Into<Id<K>>, source: &str) {
        if let Some(Effects { active, .. }) = self.get_mut::<Effects<K>>(id) {
            active.retain(|key, _| &*key.1 != source);
        }
    }

    /// Ends the effect that has the same template and source as `effect`, and returns whether it was active.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn remove_effect<K: Kind>(&mut self, id: impl Into<Id<K>>, effect: Effect<'_>) -> bool {
        let Some(Effects { active, .. }) = self.get_mut::<Effects<K>>(id) else { return false };
        let before = active.iter().len();
        active.retain(|key, _| (&*key.0, &*key.1) != (effect.template, effect.source));
        active.iter().len() < before
    }
}
