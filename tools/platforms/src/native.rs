//! Arguments, files and output, from the operating system.

pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).collect()
}

pub fn read(path: &str) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn write(path: &str, bytes: &[u8]) {
    std::fs::write(path, bytes).unwrap_or_else(|error| panic!("{path}: {error}"));
}

pub fn print(line: &str) {
    println!("{line}");
}
