//! Finding the record that led up to a loaded save.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::super::frames::FramePlace;
use super::index::Contents;
use super::parts::RecordMark;
use crate::ecs::SaveProblem;
use crate::sim::Sim;

pub(super) struct Earlier {
    pub file: File,
    /// The end of its last whole part.
    pub end: FramePlace,
    /// The point in it to go on from.
    pub mark: RecordMark,
}

/// The marks of the save that a match was loaded from, the best first, unless the match has been recorded since.
fn marks_of(sim: &Sim) -> Vec<RecordMark> {
    let mut own = sim.capture.mark().filter(|_| sim.capture.is_just_loaded);
    let earlier =
        own.as_mut().and_then(|it| it.earlier.take()).map(|it| RecordMark { earlier: None, ..*it });
    own.into_iter().chain(earlier).collect()
}

/// The files beside a path that have its extension. A later record may have taken in one that has since been removed.
fn neighbours(path: &Path) -> Vec<PathBuf> {
    let all = path.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut alike =
        Vec::from_iter(all.map(|it| it.path()).filter(|it| it.extension() == path.extension()));
    alike.sort_unstable();
    alike
}

impl Earlier {
    fn in_file(mark: &RecordMark, path: &Path) -> Result<Option<Self>, SaveProblem> {
        // Opening a pipe would wait for its other end.
        let Some(file) = path.is_file().then(|| File::open(path)).transpose()? else {
            return Ok(None);
        };
        let contents = Contents::scan(&file)?;
        Ok(contents.has_segment(mark.segment).then(|| Self {
            file,
            end: contents.end,
            mark: RecordMark {
                path: Some(path.into()).filter(|it: &PathBuf| it.to_str().is_some()),
                ..mark.clone()
            },
        }))
    }

    #[cfg(feature = "cli")]
    pub fn is_in(sim: &Sim, path: &Path) -> bool {
        marks_of(sim).first().is_some_and(|mark| matches!(Self::in_file(mark, path), Ok(Some(_))))
    }

    /// Looks for the record that one at `path` should start with.
    pub fn find(sim: &Sim, path: &Path) -> Result<Option<Self>, SaveProblem> {
        let (marks, path) = (marks_of(sim), path.canonicalize().unwrap_or(path.into()));
        for mark in &marks {
            match Self::in_file(mark, &path) {
                Ok(Some(found)) => return Ok(Some(found)),
                Err(problem) if mark.path.as_ref() == Some(&path) => return Err(problem),
                _ => {}
            }
            let mut others =
                mark.path.iter().flat_map(|it| [it.clone()].into_iter().chain(neighbours(it)));
            if let Some(found) = others.find_map(|it| Self::in_file(mark, &it).ok()?) {
                return Ok(Some(found));
            }
        }
        if let Some(lost) = marks.first() {
            tracing::warn!(file = ?lost.path, "the record that led up to the save is gone or damaged, so the new one starts here");
        }
        Ok(None)
    }
}
