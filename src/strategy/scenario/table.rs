//! Tables of numbers, however a spreadsheet saved them.
//!
//! General CSV lets a quote run on over any lines, but these files are often typed with no
//! thought of quoting, and one `"` in a comment must not swallow the provinces after it. So a
//! quote runs on only if it soon closes, and only over lines that are not rows themselves.

use super::error::Result;
use super::files::{read as read_file, record_digest};
use super::report::{Report, excerpt};
use crate::script::{File, decode};

/// It has room for the most provinces, with long names.
const MAX_BYTES: usize = 64 << 20;
const SEPARATORS: [char; 4] = ['|', '\t', ',', ';'];
/// How many lines decide which separator a file uses.
const SAMPLE_LINES: usize = 200;
/// The most line breaks in the cells of one row.
const MAX_BREAKS: usize = 8;
/// The customary heading and content of a column that the original game does not read.
const FILLER: &str = "x";

pub(super) struct Row<const N: usize> {
    pub line: u32,
    pub numbers: [i64; N],
    /// The cell that follows the numbers, or the one under the heading `name` or `type`.
    pub label: Option<String>,
}

/// Where the cells of a row are.
struct Columns<const N: usize> {
    numbers: [usize; N],
    labels: Vec<usize>,
}

impl<const N: usize> Columns<N> {
    fn headed(cells: &[String], headings: [&str; N]) -> Option<Self> {
        let under =
            |heading| (0..cells.len()).filter(move |&i| cells[i].eq_ignore_ascii_case(heading));
        let numbers: Vec<usize> =
            headings.iter().map(|&heading| under(heading).next()).collect::<Option<_>>()?;
        let after_numbers = numbers.iter().max()? + 1;
        let labels = under("name")
            .chain(under("type"))
            .chain(under(FILLER))
            .take(4)
            .chain([after_numbers])
            .collect();
        Some(Self { numbers: numbers.try_into().ok()?, labels })
    }

    fn numbers_in(&self, cells: &[String]) -> [Option<i64>; N] {
        self.numbers.map(|column| whole(cells.get(column)?))
    }

    /// A line that ends within quotes, joined to those that `rest` gives until the quotes close.
    fn run_on<'a>(
        &self,
        first: &str,
        rest: &mut (impl Iterator<Item = (&'a str, u32)> + Clone),
        separator: char,
    ) -> Option<String> {
        let is_row = |line| self.numbers_in(&cells(line, separator)).iter().all(Option::is_some);
        let (mut joined, mut ahead) = (first.to_owned(), rest.clone());
        for _ in 0..MAX_BREAKS {
            let (line, _) = ahead.next().filter(|&(line, _)| !is_row(line))?;
            joined = format!("{joined} {line}");
            if !split(&joined, separator).1 {
                *rest = ahead;
                return Some(joined);
            }
        }
        None
    }

    fn label(&self, cells: &[String]) -> Option<String> {
        let mut candidates = self.labels.iter().filter_map(|&column| cells.get(column));
        candidates.find(|cell| !cell.is_empty() && *cell != FILLER).cloned()
    }
}

/// The rows that have a whole number under each of `headings`. With no row of headings, those
/// are the first columns. Titles above the table, blank rows and `#` comments are skipped.
pub(super) fn read<const N: usize>(
    file: &File,
    headings: [&str; N],
    report: &mut Report,
) -> Result<Vec<Row<N>>> {
    let text = decode(&read_file(file, MAX_BYTES, report)?).replace("\r\n", "\n");
    let lines = || text.split(['\n', '\r']).zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let numeric_rows = |&separator: &char| {
        let numbers = |line| cells(line, separator).iter().filter_map(|cell| whole(cell)).count();
        lines().take(SAMPLE_LINES).filter(|(line, _)| numbers(line) >= N).count()
    };
    let separator = SEPARATORS.into_iter().max_by_key(numeric_rows).unwrap_or(';');

    let mut columns = Columns { numbers: std::array::from_fn(|column| column), labels: vec![N] };
    let (mut rows, mut has_begun) = (Vec::new(), false);
    let mut rest = lines();
    while let Some((source, line)) = rest.next() {
        let (mut cells, is_open) = split(source, separator);
        if is_comment(&cells[0]) {
            continue;
        }
        if is_open && let Some(joined) = columns.run_on(source, &mut rest, separator) {
            cells = split(&joined, separator).0;
        }
        if cells.iter().all(String::is_empty) {
            continue;
        }
        let numbers = columns.numbers_in(&cells);
        if numbers.iter().all(Option::is_some) {
            let label = columns.label(&cells);
            rows.push(Row { line, numbers: numbers.map(Option::unwrap_or_default), label });
            has_begun = true;
        } else if let Some(headed) = Columns::headed(&cells, headings) {
            (columns, has_begun) = (headed, true);
        } else if has_begun || numbers.iter().any(Option::is_some) {
            let (wanted, found) = (headings.join(", "), excerpt(source));
            let mut message =
                format!("expected whole numbers for {wanted}, found `{found}`; ignored");
            if let Some(cell) = cells.iter().find(|cell| is_ambiguous(cell)) {
                message += &format!(". `{cell}` may mean units or thousands; write only digits");
            }
            report.warn_line(file.name(), line, message);
        }
    }
    if !has_begun && lines().any(|(line, _)| !line.starts_with('#')) {
        let message = format!("no row gives {}, separated by `;`", headings.join(", "));
        report.warn_line(file.name(), 1, message);
    }
    // No rule reads a label, which may be a translation or a comment.
    let mut digest = blake3::Hasher::new();
    rows.iter().for_each(|it| _ = digest.update(it.numbers.map(i64::to_le_bytes).as_flattened()));
    record_digest(file, digest.finalize(), report);
    Ok(rows)
}

/// Reads a whole number: `1200`, or `1200.0`, `1,200` or `1.2E+03` as a spreadsheet may write it.
fn whole(cell: &str) -> Option<i64> {
    if let Some(number) = grouped(cell) {
        return (!is_ambiguous(cell)).then_some(number);
    }
    let Some((mantissa, exponent)) = cell.split_once(['E', 'e']) else {
        return match cell.split_once(['.', ',']) {
            None => cell.parse().ok(),
            Some((whole, "0" | "00")) => whole.parse().ok(),
            Some(_) => None,
        };
    };
    let (units, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len() as u32)?;
    format!("{units}{fraction}").parse::<i64>().ok()?.checked_mul(10_i64.checked_pow(zeros)?)
}

/// Reads digits grouped in threes. `1.200` is read as 1200, since as a fraction it would not be whole.
fn grouped(cell: &str) -> Option<i64> {
    let mark = cell.chars().find(|mark| ",.'\u{2019} \u{a0}\u{202f}".contains(*mark))?;
    let (first, rest) = cell.split_once(mark)?;
    let is_group = |group: &str| group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit());
    let leads = first.len() <= 3 && first.starts_with(|digit| matches!(digit, '1'..='9'));
    (leads && rest.split(mark).all(is_group)).then(|| cell.replace(mark, "").parse().ok())?
}

/// Whether a cell such as `1.000` could mean either one or a thousand. Such a cell is not read.
fn is_ambiguous(cell: &str) -> bool {
    grouped(cell).is_some() && matches!(cell.split_once(['.', ',']), Some((_, "000")))
}

/// Whether a cell starts a comment. A spreadsheet's `#N/A` or `#REF!` does not: it is an error to report.
fn is_comment(cell: &str) -> bool {
    const ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];
    cell.starts_with('#') && !ERRORS.contains(&cell)
}

fn cells(line: &str, separator: char) -> Vec<String> {
    split(line, separator).0
}

/// The cells of a line, trimmed and without their quotes, and whether a quote is left open.
/// There is always at least one cell.
fn split(line: &str, separator: char) -> (Vec<String>, bool) {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    let (mut is_quoted, mut is_blank) = (false, true);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' if is_quoted || is_blank => is_quoted = !is_quoted,
            '\u{feff}' => {}
            _ if character == separator && !is_quoted => {
                cells.push(std::mem::take(&mut cell).trim().to_owned());
                is_blank = true;
            }
            _ if character.is_control() => cell.push(' '),
            _ => {
                is_blank &= character.is_whitespace();
                cell.push(character);
            }
        }
    }
    cells.push(cell.trim().to_owned());
    (cells, is_quoted)
}
