//! A state folder's copy of its scenario and mods, so that its journal can be played after they are edited.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::cli::support::game::GameLoader;
use crate::sim::{GameError, GameSource, Save, StateFolder};

const FOLDER: &str = "files";
/// A mod's pictures and sounds, which no rule reads.
const MEDIA: [&str; 4] = ["gfx", "interface", "music", "sound"];
const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 500_000;
const MAX_DEPTH: usize = 8;

fn roots(source: &GameSource) -> impl Iterator<Item = &PathBuf> {
    source.scenario.iter().chain(&source.mods)
}

/// Each file to be copied, with its path in the copy.
#[derive(Default)]
struct Listing {
    files: Vec<(PathBuf, PathBuf)>,
    entries: usize,
    bytes: u64,
}

impl Listing {
    /// `state` is left out, in case it lies within a mod.
    fn add(&mut self, folder: &Path, copy: &Path, state: &Path) -> io::Result<()> {
        let depth = copy.components().count();
        for entry in fs::read_dir(folder)? {
            let (path, name) = entry.map(|it| (it.path(), it.file_name()))?;
            let is_media = depth == 1 && MEDIA.iter().any(|it| name.eq_ignore_ascii_case(it));
            self.entries += 1;
            match path.metadata() {
                _ if self.entries > MAX_ENTRIES || self.bytes > MAX_BYTES => break,
                _ if is_media || name.as_encoded_bytes().starts_with(b".") => {}
                Ok(found) if found.is_file() => {
                    self.bytes += found.len();
                    self.files.push((path, copy.join(name)));
                }
                Ok(found)
                    if found.is_dir() && depth < MAX_DEPTH && path.canonicalize()? != state =>
                {
                    self.add(&path, &copy.join(name), state)?;
                }
                _ => {}
            }
        }
        let fits = self.entries <= MAX_ENTRIES && self.bytes <= MAX_BYTES;
        fits.then_some(()).ok_or_else(|| io::Error::other("they are over 1 GiB or 500,000 files"))
    }
}

fn remove_all_but(folder: &Path, kept: &HashSet<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let (path, is_folder) = entry.and_then(|it| Ok((it.path(), it.file_type()?.is_dir())))?;
        if is_folder {
            remove_all_but(&path, kept)?;
            _ = fs::remove_dir(path);
        } else if !kept.contains(&path) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn copy(state: &Path, source: &GameSource) -> io::Result<()> {
    let (state, mut listing) = (state.canonicalize()?, Listing::default());
    // Marks the copy as ours, so that a folder of the user's with its name is never emptied.
    let (target, mark) = (state.join(FOLDER), state.join(FOLDER).join(".copy"));
    for (place, root) in roots(source).enumerate() {
        listing.add(root, Path::new(&place.to_string()), &state)?;
    }
    if !mark.exists() {
        if listing.files.is_empty() {
            return Ok(());
        }
        fs::create_dir(&target).and_then(|()| fs::write(&mark, ""))?;
    }
    remove_all_but(
        &target,
        &listing.files.iter().map(|it| target.join(&it.1)).chain([mark]).collect(),
    )?;
    (0..roots(source).count())
        .try_for_each(|it| fs::create_dir_all(target.join(it.to_string())))?;
    for (from, to) in listing.files {
        let (bytes, to) = (fs::read(from)?, target.join(to));
        if fs::read(&to).ok().is_none_or(|kept| kept != bytes) {
            to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(to, bytes))?;
        }
    }
    Ok(())
}

/// Brings the copy up to date. The folder's journal must have no steps.
pub(crate) fn update(folder: &StateFolder, source: &GameSource) {
    if let Err(error) = copy(folder.path(), source) {
        tracing::warn!(
            "the scenario and mods are not copied to the state folder, so after a crash it will \
             need their maps and history unchanged: {error}"
        );
    }
}

/// Plays the journal in the game that the copy makes, and leaves an autosave that any later game can load.
pub(crate) fn play_journal(loader: GameLoader, folder: &mut StateFolder) -> Result<(), GameError> {
    let original = folder.autosave().and_then(Save::source).unwrap_or_default();
    let mut copies = (0..).map(|place: usize| folder.path().join(FOLDER).join(place.to_string()));
    let scenario = original.scenario.as_ref().and_then(|_| copies.next());
    let source = GameSource {
        scenario,
        mods: copies.take(original.mods.len()).collect(),
        ..original.clone()
    };
    folder.resume(loader.load(&source)?.builder().source(&original))?;
    Ok(())
}

#[test]
fn too_much_is_not_copied_and_media_do_not_count() {
    let (state, extra) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let source = GameSource { mods: vec![extra.path().into()], ..GameSource::default() };
    let copies_with_huge_file_in = |folder: &str| {
        fs::create_dir(extra.path().join(folder)).unwrap();
        let file = fs::File::create(extra.path().join(folder).join("huge")).unwrap();
        file.set_len(MAX_BYTES + 1).unwrap();
        copy(state.path(), &source).is_ok()
    };
    assert_eq!(["GFX", "map"].map(copies_with_huge_file_in), [true, false]);
}
