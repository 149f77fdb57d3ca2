//! The `Command` trait, with the issuer of a command and the refusal of one.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::Prediction;
use crate::ecs::{BitWriter, Bundle, Faction, Field, Handle, Id, Key, Kind, Span};
use crate::num::name_hash;
use crate::systems::World;
use crate::visibility::{Knowledge, View};

/// The name that `#[derive(Command)]` gives a type.
#[diagnostic::on_unimplemented(message = "`{Self}` needs `#[derive(Command)]`")]
pub trait Named {
    /// The type's name in snake case.
    const NAME: &'static str;
}

/// An order from a player or an AI.
///
/// `#[derive(Command)]` names and packs it; this trait gives its rules. It names entities by
/// [`Handle`] or [`PublicId`](crate::PublicId), as its issuer knows them.
///
/// ```
/// use fogline::{Command, Component, Field, Global, Issuer, Sim, View, World};
///
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// #[know(public)]
/// struct Granary { sacks: u32 }
///
/// #[derive(Command, Clone, Debug, PartialEq)]
/// struct Take { sacks: u32 }
///
/// #[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
/// #[error("only {left} sacks are left")]
/// struct TooMany { left: u32 }
///
/// impl Command for Take {
///     type Refusal = TooMany;
///
///     fn check(&self, view: &View) -> Result<(), TooMany> {
///         let left = view.resource::<Granary>().map_or(0, |granary| granary.sacks);
///         if self.sacks <= left { Ok(()) } else { Err(TooMany { left }) }
///     }
///
///     fn apply(&self, world: &mut World, _: &Issuer) {
///         world.resource_mut::<Granary>().sacks -= self.sacks;
///     }
/// }
///
/// let builder = Sim::builder().factions(["Ur"]).resource(Granary { sacks: 10 });
/// let mut sim = builder.command::<Take>().build()?;
/// let ur = sim.faction("Ur").unwrap();
/// sim.submit(ur, Take { sacks: 7 })?;
/// sim.submit(ur, Take { sacks: 7 })?;
/// sim.step();
/// let refusal = sim.outcomes()[1].refusal.as_ref().unwrap();
/// assert_eq!(refusal.reason(), Some(&TooMany { left: 3 }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Command: Named + Field<Seen = Self> {
    /// The reason why the command can be refused. It is sent to the issuer.
    type Refusal: Field<Seen = Self::Refusal> + fmt::Display + fmt::Debug;

    /// The command's id, which is the same in every build and every order of registration.
    const ID: CommandId = CommandId(name_hash(Self::NAME) as u32);

    /// Decides whether the command is allowed. It reads only the issuer's view, so a refusal cannot give a
    /// secret away.
    ///
    /// It runs just before [`apply`](Self::apply), and sees what earlier commands did.
    ///
    /// # Errors
    /// The reason for refusing the command, which is sent to the issuer.
    fn check(&self, view: &View<'_>) -> Result<(), Self::Refusal>;

    /// Carries the command out. It cannot refuse, so it does nothing if hidden facts prevent the command.
    fn apply(&self, world: &mut World, issuer: &Issuer<'_>);

    /// Shows the command's likely result on its issuer's [screen](crate::present), until the server has
    /// answered. It runs again whenever the view changes, if the check passes. By default it shows nothing.
    fn predict(&self, _prediction: &mut Prediction<'_>) {}
}

/// Identifies a type of command, by a hash of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId(pub(super) u32);

/// Who gave the command that is being applied.
pub struct Issuer<'a> {
    pub(super) faction: Faction,
    pub(super) knowledge: &'a Knowledge,
    pub(super) spawned: &'a RefCell<Vec<(TypeId, Key)>>,
}

impl Issuer<'_> {
    /// The issuing faction. It comes from the connection, so a command cannot forge it.
    pub fn faction(&self) -> Faction {
        self.faction
    }

    /// The faction's view as it was when the command was checked, without the command's own changes.
    pub fn view<'w>(&'w self, world: &'w World) -> View<'w> {
        View::on_server(world, self.knowledge, self.faction)
    }

    /// The entity behind one of the faction's handles. An entity that is only remembered may no longer exist.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn resolve<K: Kind>(&self, world: &World, handle: Handle<K>) -> Option<Id<K>> {
        self.knowledge
            .key_of_handle(world, self.faction, world.schema.kind::<K>(), handle.0)
            .map(Id::wrap)
    }

    /// Creates an entity whose key follows from the issuer, the tick and `subject`, such as the
    /// place where it appears.
    // The key does not use the sequence number. If it did, a hidden command would change a visible entity's
    // key, and with it the bounds of that entity's estimates.
    ///
    /// # Panics
    /// If the kind `K` or one of the components is not registered.
    #[track_caller]
    pub fn spawn<K: Kind>(
        &self,
        world: &mut World,
        subject: impl Into<u64>,
        components: impl Bundle<K>,
    ) -> Id<K> {
        let id = world.spawn_from(
            subject.into(),
            name_hash("command") ^ u64::from(self.faction),
            components,
        );
        self.spawned.borrow_mut().push((TypeId::of::<K>(), id.0));
        id
    }
}

pub(super) trait Reason: Any + fmt::Display + fmt::Debug + Send + Sync {
    fn pack(&self, out: &mut BitWriter);
}

impl<T: Field + fmt::Display + fmt::Debug> Reason for T {
    fn pack(&self, out: &mut BitWriter) {
        self.write(Span::ANY, out);
    }
}

/// Why a command was refused before its own check.
#[derive(fogline_macros::Field, Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchRefusal {
    /// The issuer has been [eliminated](crate::FactionStatus::Eliminated).
    #[error("your faction has been eliminated")]
    Eliminated,
    /// The rules have [ended](crate::Entities::end_match) the match.
    #[error("the match is over")]
    Over,
}

/// Why a command was refused: by its check, or with a [`MatchRefusal`]. It prints as the command's own reason does.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub(super) command: CommandId,
    pub(super) reason: Arc<dyn Reason>,
}

impl Refusal {
    pub(super) fn of<C: Command>(reason: C::Refusal) -> Self {
        Self { command: C::ID, reason: Arc::new(reason) }
    }

    pub(super) fn by_match(command: CommandId, reason: MatchRefusal) -> Self {
        Self { command, reason: Arc::new(reason) }
    }

    /// The type of command that was refused.
    pub fn command(&self) -> CommandId {
        self.command
    }

    /// The reason, if it is of type `R`.
    pub fn reason<R: Any>(&self) -> Option<&R> {
        (&*self.reason as &dyn Any).downcast_ref()
    }
}
