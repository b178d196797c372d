//! Output files appear whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::draft::Draft;
use crate::base::error::{Error, Result};

/// More links in a row than any operating system follows.
const LONGEST_LINK_CHAIN: usize = 64;

/// Whether `path` is `-`, or a usual name of standard output.
pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path.as_os_str() == *name)
}

/// Whether `path` leads to a stream that this process was given, as `/dev/stderr` and `/dev/fd/3` do.
fn is_open_stream(path: &Path) -> bool {
    let own = ["/dev/fd", "/proc/self/fd"].map(|folder| Path::new(folder).canonicalize().ok());
    links_from(path).filter_map(|link| link.parent()?.canonicalize().ok()).any(|it| own.contains(&Some(it)))
}

/// Replaces `path` with what `write` produces. On any failure the old file stands.
///
/// A symbolic link is followed, and an old file's permissions are kept. An open stream, a device or a
/// pipe cannot be replaced, and so is written to.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if !is_standard_output(path) {
        return replace(path, write).map_err(|error| Error::io("write", path, &error));
    }
    match buffered(io::stdout().lock(), write) {
        // A reader such as `head` has seen enough, and the exit status should still be the job's.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", Path::new("standard output"), &error))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if links_from(path)
        .any(|link| ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"].map(Path::new).contains(&&*link))
    {
        return buffered(io::stderr().lock(), write);
    }
    if is_open_stream(path) {
        return buffered(OpenOptions::new().append(true).open(path)?, write);
    }
    // Opening changes nothing, yet it refuses a folder or a write-protected file, which a rename would not.
    let permissions = match OpenOptions::new().write(true).open(path) {
        Ok(old) => match old.metadata() {
            Ok(metadata) if metadata.is_file() => Some(metadata.permissions()),
            _ => return buffered(old, write),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let draft = Draft::of(links_from(path).last().unwrap_or_default())?;
    buffered(draft.file(), write)?;
    if let Some(permissions) = permissions {
        // Some file systems have no permissions to set.
        let _ = draft.file().set_permissions(permissions);
    }
    draft.publish()
}

fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 18, out);
    write(&mut out)?;
    out.flush()
}

/// `path`, then where each link leads. Unlike `canonicalize`, this works when the last leads to no file yet.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(LONGEST_LINK_CHAIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_text(path: &Path, text: &str) -> Result<()> {
        write_atomically(path, |out| out.write_all(text.as_bytes()))
    }

    #[test]
    fn a_failure_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write_text(&path, "old").unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(&vec![0; 1 << 20])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().path(), Some(&*path));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    /// So a kill at any moment of the writing leaves nothing behind.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_draft_has_no_name() {
        let folder = tempfile::tempdir().unwrap();
        let look = |out: &mut dyn Write| {
            out.write_all(&vec![0; 1 << 20])?;
            assert_eq!(fs::read_dir(folder.path())?.count(), 0);
            Ok(())
        };
        write_atomically(&folder.path().join("out"), look).unwrap();
        assert_eq!(fs::metadata(folder.path().join("out")).unwrap().len(), 1 << 20);
    }

    #[cfg(unix)]
    #[test]
    fn permissions_are_those_of_the_old_file_or_of_any_new_one() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        write_text(&ours, "new").unwrap();
        fs::write(&plain, "new").unwrap();
        assert_eq!(mode(&ours), mode(&plain));

        fs::set_permissions(&ours, PermissionsExt::from_mode(0o640)).unwrap();
        write_text(&ours, "newer").unwrap();
        assert_eq!(mode(&ours), 0o640);
    }

    #[cfg(unix)]
    #[test]
    fn links_are_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("real", &link).unwrap();
        for text in ["while it dangles", "and once it does not"] {
            write_text(&link, text).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(folder.path().join("real")).unwrap(), text);
        }
    }
}
