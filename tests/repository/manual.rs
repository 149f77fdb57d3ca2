//! The manual stays true to the repository.

use std::path::Path;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

fn code_of(page: &str) -> String {
    let blocks = page.split("```").skip(1).step_by(2);
    Vec::from_iter(blocks.filter_map(|it| it.strip_prefix("rust\n"))).join("\n")
}

fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
    String::from_iter(kept).trim().replace(' ', "-").to_lowercase()
}

/// The links of a page that lead to no file, or to no heading in it.
fn broken_links<'a>(path: &Path, page: &'a str) -> Vec<&'a str> {
    let leads_somewhere = |link: &str| {
        let (file, place) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { path.into() } else { path.with_file_name(file) };
        let text = std::fs::read_to_string(&target).unwrap_or_default();
        let mut headings = text.lines().filter(|it| it.starts_with('#'));
        target.exists() && (place.is_empty() || headings.any(|it| anchor(it) == place))
    };
    let links = page.split("](").skip(1).filter_map(|it| Some(it.split_once(')')?.0));
    links.filter(|it| !it.starts_with("http") && !leads_somewhere(it)).collect()
}

#[test]
fn the_example_is_the_tutorial_s_code() {
    assert_eq!(code_of(TUTORIAL), include_str!("../../examples/smugglers.rs"));
}

#[test]
fn the_guide_to_grids_quotes_frontier() {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let files = std::fs::read_dir("../games/frontier/src").unwrap().map(|it| it.unwrap().path());
    let files = files.chain(["../games/frontier/data/events/frontier.txt".into()]);
    let source = squeezed(&String::from_iter(files.map(|it| std::fs::read_to_string(it).unwrap())));
    let blocks = include_str!("../../docs/grid.md").split("```").skip(1).step_by(2);
    let quotes =
        Vec::from_iter(blocks.filter_map(|it| it.strip_prefix("rust").or(it.strip_prefix("text"))));
    assert!(quotes.len() > 10);
    quotes.iter().for_each(|it| assert!(source.contains(&squeezed(it)), "{it}"));
}

#[test]
fn every_link_leads_somewhere() {
    let pages = std::fs::read_dir("../docs").unwrap().map(|it| it.unwrap().path());
    for path in
        pages.chain(["../README.md".into(), "../CONTRIBUTING.md".into()]).filter(|it| !it.is_dir())
    {
        let page = std::fs::read_to_string(&path).unwrap();
        assert_eq!(broken_links(&path, &page), [""; 0], "{path:?}");
    }
    let planted = "[a](fog.md) [b](mist.md) [c](#a-system) [d](#two-systems)";
    assert_eq!(
        broken_links(Path::new("../docs/tutorial.md"), planted),
        ["mist.md", "#two-systems"]
    );
}
