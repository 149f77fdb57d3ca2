//! Generates `page/generated.d.ts`, against which `tsc` checks the page, from the protocol's Rust types.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::atlas::Atlas;
use super::protocol::{ApiRequest, PageState};
use super::saved_matches::SavedFile;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/viewer/page/generated.d.ts");
const UPDATE: &str = "FOGLINE_UPDATE_TYPES=1 cargo test --lib typescript";

/// Collects the declaration of each type that it visits, and of every type that those use.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Built-in types, such as numbers and arrays, have no path and need no declaration.
        if T::output_path().is_none() {
            return;
        }
        let text = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.by_name.insert(T::ident(&self.config), text).is_none() {
            T::visit_dependencies(self);
        }
    }
}

fn generate() -> String {
    // `JSON.parse` reads every integer as a number, never as a bigint.
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    declarations.visit::<ApiRequest>();
    declarations.visit::<Atlas>();
    declarations.visit::<PageState>();
    declarations.visit::<SavedFile>();
    let mut file = format!("// Generated from the Rust types in src/viewer by `{UPDATE}`.\n");
    for declaration in declarations.by_name.values() {
        file.push('\n');
        file.extend(declaration.lines().flat_map(|line| [line.trim_end(), "\n"]));
    }
    file
}

#[test]
fn the_typescript_declarations_are_up_to_date() {
    let generated = generate();
    if std::env::var_os("FOGLINE_UPDATE_TYPES").is_some() {
        std::fs::write(PATH, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(PATH).unwrap();
    assert!(committed.lines().eq(generated.lines()), "{PATH} is stale; run `{UPDATE}`");
}
