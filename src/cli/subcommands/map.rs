//! `fogline map`: draws a save as a PNG.

use std::path::PathBuf;

use clap::Args;

use crate::cli::support::arguments::StoredContent;
use crate::cli::support::game::GameLoader;
use crate::cli::support::outputs::{cannot_write, is_same_file};
use crate::cli::support::reports::viewer_named;
use crate::sim::{GameError, MapRequest, Save};

/// Draw a saved world, or one nation's view of it, as a PNG
#[derive(Args)]
pub(crate) struct Map {
    /// The save
    save: PathBuf,
    /// The picture to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Draw only what this nation knows
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
    /// The picture's width; its height follows
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    width: Option<u32>,
    /// Draw only this part, in pixels of the scenario's image
    #[arg(long, value_name = "LEFT,TOP,WIDTH,HEIGHT", value_parser = rectangle)]
    crop: Option<[u32; 4]>,
    #[command(flatten)]
    content: StoredContent,
}

fn rectangle(text: &str) -> Result<[u32; 4], &'static str> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
    numbers.and_then(|it| it.try_into().ok()).ok_or("write four whole numbers, such as 0,0,800,600")
}

impl Map {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        if is_same_file(&self.out, &self.save) {
            return Err(format!("--out would replace the save {}", self.save.display()).into());
        }
        let save = Save::read(&self.save)?;
        let (game, builder) = self.content.game(loader, &save)?;
        let sim = builder.load(&save)?;
        let viewer = self.viewer.map(|name| viewer_named(&sim, &name)).transpose()?;
        let request = MapRequest { viewer, width: self.width, crop: self.crop };
        let png = game.draw_map(&sim, &request)?;
        Ok(std::fs::write(&self.out, png).map_err(|error| cannot_write(&self.out, &error))?)
    }
}
