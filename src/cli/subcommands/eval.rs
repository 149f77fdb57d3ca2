//! `fogline eval`: runs effects and tests triggers from the command line.

use clap::Args;

use crate::cli::support::arguments::{ChosenSettings, Content};
use crate::cli::support::game::GameLoader;
use crate::cli::support::terminal::{print, print_escaped};
use crate::ecs::Key;
use crate::script::{Reader, Snippet, Truth};
use crate::sim::GameError;

/// Apply effects, let some days pass without the AI, and say whether triggers hold
#[derive(Args)]
pub(crate) struct Eval {
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    settings: ChosenSettings,
    /// The entity that they are about: a nation's tag, or a province's number
    #[arg(long, value_name = "TAG|PROVINCE_ID")]
    scope: String,
    /// The seed of the dice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// An effect, such as "add_prestige = 10"; repeat it for several
    #[arg(long = "effect", value_name = "TEXT")]
    effects: Vec<String>,
    /// How many days pass after the effects
    #[arg(long, value_name = "N", default_value_t = 0)]
    days: u32,
    /// A trigger, such as "prestige = 5"; repeat it for several
    #[arg(long = "trigger", value_name = "TEXT", required = true)]
    triggers: Vec<String>,
    /// Show how each clause came out, and where the scope's modifiers come from
    #[arg(long)]
    explain: bool,
    /// Test the triggers on what this nation knows, so that the answer may be "unknown"
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
}

impl Eval {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let mut sim =
            self.settings.apply(self.content.load(loader)?.builder()).seed(self.seed).build()?;
        sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, false));
        let scripts = sim.ruleset().scripts().ok_or("this game has no scripts")?;
        let unknown = |flag, name: &str| format!("{flag}: the scenario has no {name:?}");
        let subject =
            scripts.subject(self.scope.trim()).ok_or_else(|| unknown("--scope", &self.scope))?;
        let viewer = self
            .viewer
            .map(|name| sim.faction(&name).ok_or_else(|| unknown("--as", &name)))
            .transpose()?;
        let kind = subject.kind().into();

        let mut conditions = Vec::new();
        for (number, text) in (1..).zip(&self.triggers) {
            conditions.push(sim.compile_snippet(&Snippet {
                label: &format!("trigger {number}"),
                text,
                kind,
            })?);
        }
        for (number, text) in (1..).zip(&self.effects) {
            sim.run_snippet(
                &Snippet { label: &format!("effect {number}"), text, kind },
                Key::public(sim.world.schema.kinds[kind].name, subject.index()),
            )?;
        }
        sim.run_days(self.days);

        let reader = viewer.map_or_else(|| Reader::from(sim.world()), |it| sim.view(it).into());
        for (number, condition) in (1..).zip(conditions) {
            match condition.test(&reader, subject) {
                Truth::Unknown if viewer.is_none() => {
                    return Err(
                        format!("trigger {number} takes more steps than a condition may").into()
                    );
                }
                truth => print(truth)?,
            }
            if self.explain {
                print_indented(&condition.explain(&reader, subject).to_string())?;
            }
        }
        for (name, explanation) in
            reader.explain_modifiers(subject).into_iter().filter(|_| self.explain)
        {
            print_indented(&format!("modifier {name}\n{explanation}"))?;
        }
        Ok(())
    }
}

/// Only answers start a line, so that they can be picked out.
fn print_indented(text: &str) -> std::io::Result<()> {
    text.lines().try_for_each(|line| print_escaped(&format!("  {line}")))
}
