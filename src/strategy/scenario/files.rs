//! Reading a scenario's files, with a note of each in the report.

use rayon::prelude::*;

use super::error::Result;
use super::report::Report;
use crate::script::{Document, File, Files};

pub(super) fn read(file: &File, max_bytes: usize, report: &mut Report) -> Result<Vec<u8>> {
    let bytes = file.read(max_bytes)?;
    report.byte_digests.insert(file.name().to_lowercase(), blake3::hash(&bytes));
    Ok(bytes)
}

/// Records a hash of a file's parsed content, which is all that a server and its clients must agree on.
pub(super) fn record_digest(file: &File, digest: impl Into<blake3::Hash>, report: &mut Report) {
    report.digests.insert(file.name().to_lowercase(), digest.into());
}

/// Parses a script file. One that the parser refuses has no entries, and leaves an error in the report.
pub(super) fn script(file: &File, report: &mut Report) -> Result<Document> {
    let (document, problems) =
        Document::parse(file.name(), &read(file, Document::MAX_BYTES, report)?);
    record_digest(file, document.digest(), report);
    report.script_files += 1;
    report.accept(problems);
    Ok(document)
}

/// A file's name without its folders and extension.
pub(super) fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The `.txt` files directly in a folder, parsed, in the order in which they load.
pub(super) fn scripts_in(
    files: &Files,
    folder: &str,
    report: &mut Report,
) -> Result<Vec<Document>> {
    parse_all(&files.scripts_in(folder), report)
}

/// Parses in parallel. Results, and the choice among errors, follow the order of `files`.
pub(super) fn parse_all(files: &[&File], report: &mut Report) -> Result<Vec<Document>> {
    in_parallel(files, report, |file, report| script(file, report)).into_iter().collect()
}

/// Results and reports follow the order of `items`.
pub(super) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    report: &mut Report,
    work: impl Fn(&T, &mut Report) -> R + Sync,
) -> Vec<R> {
    let with_report = |item| {
        let mut report = Report::default();
        (work(item, &mut report), report)
    };
    let done: Vec<_> = items.par_iter().map(with_report).collect();
    let merge = |(result, own_report)| {
        report.merge(own_report);
        result
    };
    done.into_iter().map(merge).collect()
}
