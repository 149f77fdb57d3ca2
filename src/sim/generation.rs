//! A match's settings, and generating its world from them as it starts.

use std::sync::Arc;

use super::directives::Directive;
use super::{Sim, SimBuilder};
use crate::ecs::{Setting, SettingError};
use crate::systems::World;

pub(super) type Generator = Arc<dyn Fn(&mut World) + Send + Sync>;

/// Settings.
impl SimBuilder {
    /// Declares a setting. Saves and clients learn its value from the match.
    pub fn setting<T: Copy + PartialEq + Send + Sync>(mut self, setting: Setting<T>) -> Self {
        self.parts.settings.push(setting.declaration());
        self
    }

    /// Gives a setting another value than its default, as `--set KEY=VALUE` does. A loaded match keeps its own.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.parts.chosen_settings.push((key.into(), value.to_string()));
        self
    }

    /// Adds a function that makes the world from the [settings](crate::Entities::setting) and the dice, as the match
    /// starts. It runs after the set-up functions, and before the scripts' actions for the start. Fogged clients never run it.
    pub fn generate(mut self, generate: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        self.parts.generators.push(Arc::new(generate));
        self
    }
}

/// Settings.
impl Sim {
    /// Whether the match was [built for a lobby](SimBuilder::build_for_lobby), and has yet to be generated.
    pub fn is_in_lobby(&self) -> bool {
        self.world.schema.status.stored.is_in_lobby
    }

    /// Changes a setting, in a step of its own. That is logged, recorded and sent to replicas.
    ///
    /// # Errors
    /// If the key or the value is wrong, or the world has been generated.
    pub fn set_setting(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        let (key, value) = self.ruleset.settings().normalise(key, value)?;
        self.queue_directive(&Directive::Setting(key, value)).map_err(|_| SettingError::Fixed)?;
        self.step();
        Ok(())
    }

    /// Fixes the settings and generates the world, in a step of its own, unless that has been done. The first tick
    /// does it too.
    pub fn generate(&mut self) {
        if self.is_in_lobby() && self.queue_directive(&Directive::Generate).is_ok() {
            self.step();
        }
    }

    pub(super) fn leave_lobby(&mut self) {
        if self.is_in_lobby() {
            self.settle();
            self.world.change_status(|it| it.is_in_lobby = false);
            self.generators.iter().for_each(|generate| generate(&mut self.world));
            self.settle();
        }
        self.call_extensions(|it, world| it.begin_match(world));
    }
}
