//! Writes a file atomically, so that a failure or an interruption leaves the old file intact.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes a temporary file beside `path`, and renames it over the old file once all of it is on the disk.
pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Opening without truncating respects a file that is read-only.
    let permissions = match File::options().write(true).open(path) {
        Ok(old) if old.metadata()?.is_file() => Some(old.metadata()?.permissions()),
        // A pipe or a device, such as /dev/stdout, has nothing to lose and cannot be replaced.
        Ok(mut stream) => return stream.write_all(contents),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // A symbolic link is kept, and the file that it points to is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // The file gets the usual permissions, so that a web server can read it. `tempfile`'s default is private.
    let mut temporary = tempfile::Builder::new()
        .prefix(".kinelab-")
        .make_in(target.parent().unwrap_or(&target), |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file_mut().write_all(contents)?;
    temporary.as_file().sync_all()?;
    temporary.persist(target)?;
    Ok(())
}
