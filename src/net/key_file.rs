//! Files that hold one key, as 64 hexadecimal digits.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::{PublicKey, random_bytes};
use crate::sim::read_text;

/// Starts a secret key's file, so that nobody takes it for the public one.
const SECRET: &str = "SECRET";
const BYTE_LIMIT: u64 = 1024;

/// Reads the key in a file. Returns `None` if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<[u8; 32]>> {
    let text = match read_text(path, BYTE_LIMIT) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        text => text.map_err(|error| failure("read", path, &error))?,
    };
    match text.trim().trim_start_matches(SECRET).trim().parse::<PublicKey>() {
        Ok(key) => Ok(Some(key.to_bytes())),
        Err(_) => {
            let cause = "it does not hold 64 hexadecimal digits";
            Err(failure("read", path, &io::Error::new(ErrorKind::InvalidData, cause)))
        }
    }
}

/// Reads a secret key, or creates the file with a new one. If two processes create the file at once, both
/// get the first one's secret.
pub(crate) fn load_or_create(path: &Path) -> io::Result<[u8; 32]> {
    if let Some(secret) = read(path)? {
        return Ok(secret);
    }
    let secret = random_bytes();
    match create(path, secret) {
        Ok(()) => Ok(secret),
        Err(error) => read(path)?.ok_or_else(|| failure("write", path, &error)),
    }
}

fn create(path: &Path, secret: [u8; 32]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{SECRET} {}", PublicKey::from_bytes(secret))?;
    file.as_file().sync_all()?;
    Ok(file.persist_noclobber(&path).map(drop)?)
}

fn failure(verb: &str, path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot {verb} {}: {cause}", path.display()))
}
