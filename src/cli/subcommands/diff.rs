//! `fogline diff`: compares two saves or dumps.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;

use crate::cli::support::arguments::StoredContent;
use crate::cli::support::game::GameLoader;
use crate::cli::support::reports::{counted, dump};
use crate::cli::support::terminal::print_escaped;
use crate::ecs::SaveProblem;
use crate::script::decode;
use crate::sim::{GameError, Save, Sim, differences};

const DUMP_LIMIT_MIB: u64 = 512;

/// Name the entities and fields in which two saves or dumps differ
#[derive(Args)]
pub(crate) struct Diff {
    /// A save, or a dump from `inspect` or `join --dump`
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Of a save, compare only what this nation knows
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
    #[command(flatten)]
    content: StoredContent,
}

enum Side {
    Save(Box<Sim>),
    Dump(Value),
}

impl Diff {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let states = match [self.read(loader, &self.a)?, self.read(loader, &self.b)?] {
            [Side::Save(a), Side::Save(b)] if self.viewer.is_none() => {
                let mut states = [&a, &b].map(|sim| sim.state_to_json());
                // The levels of keyed entries are hashed, but not shown.
                if states[0] == states[1] {
                    states =
                        [a, b].map(|sim| serde_json::json!({ "hash": sim.hash().to_string() }));
                }
                states
            }
            [a, b] => [self.dump(a)?, self.dump(b)?],
        };
        let found = differences(states.each_ref().map(Some));
        for difference in &found {
            let ((entity, field), [a, b]) = (difference.entity_and_field(), difference.texts());
            let place = entity.map_or(field.clone(), |entity| format!("{entity} {field}"));
            print_escaped(&format!("{}: {a} | {b}", place.trim_end()))?;
        }
        if found.is_empty() { Ok(()) } else { Err(counted(found.len(), "difference").into()) }
    }

    fn dump(&self, side: Side) -> Result<Value, GameError> {
        match side {
            Side::Save(sim) => dump(&sim, self.viewer.as_deref()),
            Side::Dump(value) => Ok(value),
        }
    }

    fn read(&self, loader: GameLoader, path: &Path) -> Result<Side, GameError> {
        match Save::read(path) {
            Ok(save) => Ok(Side::Save(self.content.game(loader, &save)?.1.load(&save)?.into())),
            Err(error) if matches!(error.problem(), SaveProblem::Foreign { found, .. } if *found == SaveProblem::OF_ANOTHER_PROGRAM) => {
                read_dump(path).map(Side::Dump).map_err(|it| {
                    format!("{}: this is no save, and no dump: {it}", path.display()).into()
                })
            }
            Err(error) => Err(error.into()),
        }
    }
}

fn read_dump(path: &Path) -> Result<Value, GameError> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    if size > DUMP_LIMIT_MIB << 20 {
        return Err(format!("it is over the limit of {DUMP_LIMIT_MIB} MiB").into());
    }
    file.take(size).read_to_end(&mut bytes)?;
    let value: Value = serde_json::from_str(&decode(&bytes))?;
    if value["entities"].is_object() { Ok(value) } else { Err("it has no `entities`".into()) }
}
