//! Warnings for a mod's files that look meant to be read, and are not.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::{FOLDERS, Layer, replaced_paths};
use super::problems::closest;
use super::sources::LOCALISATION;
use super::{Diagnostic, Files, Severity};
use crate::ecs::SharedSort;

/// The most entries of a folder that are looked at.
const MAX_ENTRIES: usize = 1_000;
/// What authors keep beside their scripts on purpose.
const SET_ASIDE: [&str; 12] =
    ["bak", "old", "orig", "disabled", "md", "py", "bat", "xlsx", "ods", "zip", "png", "dds"];

fn warning(file: impl Into<String>, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, file, message)
}

fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES);
    let mut names = Vec::from_iter(entries.map(|it| it.file_name().to_string_lossy().into_owned()));
    names.shared_sort_by(Ord::cmp);
    names
}

fn has_listed_folder(root: &Path) -> bool {
    names_in(root).iter().any(|name| FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

/// Whether a mod with no listed folder is meant just to hide earlier files.
fn only_hides(root: &Path, names: &[String]) -> bool {
    let is_script = |name: &String| matches!(&*extension(name), "txt" | "yml");
    !names.iter().any(is_script) && replaced_paths(root).is_ok_and(|paths| !paths.is_empty())
}

fn slips_at_top(root: &Path) -> Vec<Diagnostic> {
    let (names, place) = (names_in(root), |name: &str| root.join(name).display().to_string());
    let misnamed = |name: &String| {
        let stem = name.to_lowercase().trim_end_matches(".txt").to_owned();
        let meant = FOLDERS
            .into_iter()
            .find(|it| *it == stem && stem.len() < name.len())
            .or_else(|| closest(&stem, FOLDERS.into_iter()))?;
        Some(warning(
            place(name),
            format!("nothing reads this; did you mean the folder `{meant}`?"),
        ))
    };
    let mut slips = Vec::from_iter(names.iter().filter_map(misnamed));
    if slips.is_empty() && !names.is_empty() && !has_listed_folder(root) {
        let advice = match names.iter().find(|name| has_listed_folder(&root.join(name))) {
            Some(inner) => format!(
                "it seems to be unpacked one folder too deep, so name `{}` instead",
                place(inner)
            ),
            None if only_hides(root, &names) => return slips,
            None => format!("its files belong in folders such as `{}`", FOLDERS.join("`, `")),
        };
        slips.push(warning(
            root.display().to_string(),
            format!("no script in this folder is read; {advice}"),
        ));
    }
    slips
}

impl Files {
    /// A warning for each layer that is not laid out as a mod is.
    pub(super) fn misplaced_layers(&self) -> impl Iterator<Item = Diagnostic> {
        self.layers.iter().flat_map(|layer| match layer {
            Layer::Folder(root) => slips_at_top(root),
            Layer::Texts(..) => Vec::new(),
        })
    }

    /// A warning for each file that is nearly a script of these folders, which are in lower case. It has another
    /// extension, lies in a subfolder, or is in a folder with nearly that name.
    pub fn unread_near(&self, folders: &[impl AsRef<str>]) -> Vec<Diagnostic> {
        let (folders, mut by_folder) = (
            Vec::from_iter(folders.iter().map(AsRef::as_ref)),
            BTreeMap::<String, Vec<&str>>::new(),
        );
        for name in self.all().map(|file| file.name()) {
            by_folder
                .entry(name.rsplit_once('/').map_or("", |it| it.0).to_lowercase())
                .or_default()
                .push(name);
        }
        let mut warnings = Vec::new();
        for (folder, names) in &by_folder {
            let is_texts =
                folders.contains(&LOCALISATION) && folder.split('/').next() == Some(LOCALISATION);
            let (wanted, parent) = (if is_texts { "yml" } else { "txt" }, folder.rsplit_once('/'));
            if is_texts || folders.contains(&&**folder) {
                let odd = names
                    .iter()
                    .filter(|it| extension(it) != wanted && !SET_ASIDE.contains(&&*extension(it)));
                warnings.extend(odd.map(|&name| {
                    warning(
                        name,
                        format!(
                            "nothing reads this file, since its name does not end in `.{wanted}`"
                        ),
                    )
                }));
            } else if let Some(((parent, own), &first)) =
                parent.zip(names.iter().find(|it| extension(it) == wanted))
            {
                let siblings =
                    folders.iter().filter_map(|it| it.strip_prefix(parent)?.strip_prefix('/'));
                let advice = match folders
                    .iter()
                    .find(|it| folder.strip_prefix(**it).is_some_and(|it| it.starts_with('/')))
                {
                    Some(outer) => Some(format!("only files directly in `{outer}` are read")),
                    None => {
                        closest(own, siblings).map(|it| format!("did you mean `{parent}/{it}`?"))
                    }
                };
                warnings.extend(
                    advice.map(|it| warning(first, format!("nothing reads this folder; {it}"))),
                );
            }
        }
        warnings
    }
}
