//! Folders of definitions that a game gives a meaning: on-actions, and effects that go on and off.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Keywords, KindName};
use crate::ecs::{Faction, Kind, Level, PublicId};
use crate::modifiers::Modifier;
use crate::num::Decimal;
use crate::script::{Name, Reader};
use crate::systems::World;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::script) enum Schedule {
    WhenCalled,
    AtStart,
    EveryDays(u32),
}

pub(in crate::script) struct OnAction {
    pub name: String,
    pub about: String,
    pub kind: KindName,
    pub schedule: Schedule,
}

type Price = Arc<dyn Fn(&Reader<'_>, u32, Decimal) -> Option<Decimal> + Send + Sync>;
type Funds = Arc<dyn Fn(&Reader<'_>, Faction) -> Option<Decimal> + Send + Sync>;
type Pay = Arc<dyn Fn(&mut World, Faction, Decimal) + Send + Sync>;

type IsBusy = Arc<dyn Fn(&Reader<'_>, u32) -> Option<bool> + Send + Sync>;
type Begin = Arc<dyn Fn(&mut World, u32, Name, Decimal) + Send + Sync>;

/// How a family's effects wait out their `time`.
pub(in crate::script) struct Delay {
    pub is_busy: IsBusy,
    pub begin: Begin,
}

pub(in crate::script) struct Family {
    pub folder: String,
    pub kind: KindName,
    pub level: Option<Level>,
    pub price: Option<Price>,
    pub delay: Option<Delay>,
    pub funds: Funds,
    pub pay: Pay,
}

/// A folder of effects that has just been added to [`Keywords`]. Its methods configure the folder.
///
/// `I` is how its functions are given an entity.
pub struct Switches<'a, K, I = PublicId<K>>(&'a mut Family, Ids<I>, PhantomData<fn(K)>);

/// Gives the id for a reader's index, and for a slot of the world.
pub(super) type Ids<I> = (fn(&Reader<'_>, u32) -> I, fn(&World, u32) -> I);

impl<K: Kind, I: 'static> Switches<'_, K, I> {
    /// Lets factions know of these effects from this level up. Otherwise only the owner does.
    pub fn known_at(self, level: Level) -> Self {
        self.0.level = Some(level);
        self
    }

    /// Works out what an entity's owner pays, from the `cost` in the script.
    pub fn priced(
        self,
        price: impl Fn(&Reader<'_>, I, Decimal) -> Option<Decimal> + Send + Sync + 'static,
    ) -> Self {
        let (id_for, _) = self.1;
        self.0.price =
            Some(Arc::new(move |reader, index, cost| price(reader, id_for(reader, index), cost)));
        self
    }

    /// Lets these effects have a `time`. One that does is not switched on when it is paid for:
    /// `begin` gets its name and time, and the game calls [`World::switch_on`] when it is ready.
    /// Such an order is refused for an entity that `is_busy`.
    pub fn delayed(
        self,
        is_busy: impl Fn(&Reader<'_>, I) -> Option<bool> + Send + Sync + 'static,
        begin: impl Fn(&mut World, I, Name, Decimal) + Send + Sync + 'static,
    ) -> Self {
        let (id_for, id_in) = self.1;
        self.0.delay = Some(Delay {
            is_busy: Arc::new(move |reader, index| is_busy(reader, id_for(reader, index))),
            begin: Arc::new(move |world, index, name, time| {
                begin(world, id_in(world, index), name, time);
            }),
        });
        self
    }
}

pub(in crate::script) struct TriggeredFolder {
    pub folder: String,
    pub kind: KindName,
    pub only_where: Option<String>,
}

type Callback = Arc<dyn Fn(&mut World, u32) + Send + Sync>;

#[derive(Clone)]
pub(in crate::script) struct Hook {
    pub template: String,
    pub kind: KindName,
    pub apply: Callback,
    pub remove: Callback,
}

impl Keywords {
    fn add_on_action<K: Kind>(&mut self, name: &str, about: &str, schedule: Schedule) {
        let (name, about, kind) = (name.into(), about.into(), KindName::of::<K>());
        self.on_actions.push(OnAction { name, about, kind, schedule });
    }

    /// Adds an on-action that the game runs with [`World::run_on_action`]. `about` says when, for the
    /// reference.
    pub fn on_action<K: Kind>(&mut self, name: &str, about: &str) {
        self.add_on_action::<K>(name, about, Schedule::WhenCalled);
    }

    /// Adds an on-action that runs for each entity in play as the match is set up.
    pub fn on_start<K: Kind>(&mut self, name: &str) {
        self.add_on_action::<K>(name, "Once, as the match is set up.", Schedule::AtStart);
    }

    /// Adds an on-action that runs for each entity in play once every `days`. Entities are spread over the
    /// period.
    pub fn pulse<K: Kind>(&mut self, name: &str, days: u32) {
        let about = format!("Every {days} days.");
        self.add_on_action::<K>(name, &about, Schedule::EveryDays(days.max(1)));
    }

    /// Makes each definition in a folder an effect that an entity's owner can
    /// [switch on](crate::script::SwitchOn), for its `cost`, and [off](crate::script::SwitchOff).
    /// `funds` is what a faction has to pay with, and `pay` takes from that.
    pub fn switches<K: Kind>(
        &mut self,
        folder: &str,
        funds: impl Fn(&Reader<'_>, Faction) -> Option<Decimal> + Send + Sync + 'static,
        pay: impl Fn(&mut World, Faction, Decimal) + Send + Sync + 'static,
    ) -> Switches<'_, K> {
        self.note_public_id::<K>(folder);
        let ids: Ids<_> = (|_, index| PublicId::new(index), |_, index| PublicId::new(index));
        self.add_family(folder, (Arc::new(funds), Arc::new(pay)), ids)
    }

    pub(super) fn add_family<K: Kind, I>(
        &mut self,
        folder: &str,
        (funds, pay): (Funds, Pay),
        ids: Ids<I>,
    ) -> Switches<'_, K, I> {
        let (folder, kind) = (folder.into(), KindName::of::<K>());
        let family = Family { folder, kind, level: None, price: None, delay: None, funds, pay };
        Switches(self.families.push_mut(family), ids, PhantomData)
    }

    /// Makes each definition in a folder an effect that an entity has while its `potential` and
    /// `trigger` hold. With `only_where`, the trigger `KEYWORD = NAME` must hold too.
    pub fn triggered_effects<K: Kind>(&mut self, folder: &str, only_where: Option<&str>) {
        let (kind, only_where) = (KindName::of::<K>(), only_where.map(String::from));
        self.triggered_folders.push(TriggeredFolder { folder: folder.into(), kind, only_where });
    }

    /// Calls `apply` when a command or a script gives an entity the effect of this name, and `remove` when
    /// the effect ends.
    pub fn on_effect<K: Kind>(
        &mut self,
        template: &str,
        apply: impl Fn(&mut World, PublicId<K>) + Send + Sync + 'static,
        remove: impl Fn(&mut World, PublicId<K>) + Send + Sync + 'static,
    ) {
        self.note_public_id::<K>(template);
        self.add_hook::<K>(
            template,
            Arc::new(move |world, index| apply(world, PublicId::new(index))),
            Arc::new(move |world, index| remove(world, PublicId::new(index))),
        );
    }

    /// Calls `changed` when a command or a script starts or ends an effect whose template has this modifier.
    pub fn on_modifier<K: Kind>(
        &mut self,
        modifier: Modifier<K>,
        changed: impl Fn(&mut World, PublicId<K>) + Send + Sync + 'static,
    ) {
        self.note_public_id::<K>(modifier.name());
        let apply: Callback = Arc::new(move |world, index| changed(world, PublicId::new(index)));
        let (template, kind) = (modifier.name().into(), KindName::of::<K>());
        self.modifier_hooks.push(Hook { template, kind, remove: apply.clone(), apply });
    }

    pub(super) fn add_hook<K: Kind>(&mut self, template: &str, apply: Callback, remove: Callback) {
        self.hooks.push(Hook {
            template: template.into(),
            kind: KindName::of::<K>(),
            apply,
            remove,
        });
    }
}
