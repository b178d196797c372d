//! The one error type: what went wrong, in which file, at which place, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::text::path_text;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A file is not the kind of thing that was asked for.
    WrongKind,
    /// A file is of the right kind, but damaged or cut short.
    Malformed,
    /// A file is sound, but uses a version or feature that cannot be handled.
    Unsupported,
    /// An input is past a documented limit.
    Limit,
    /// The inputs and options do not fit together.
    Incompatible,
    /// A compiler that was run on the user's behalf failed.
    Compiler,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Offset(usize),
    Line(usize),
}

/// A failure, displayed as `file: place: cause`, with advice on a second line.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    path: Option<PathBuf>,
    place: Option<Place>,
    advice: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, cause: cause.into(), path: None, place: None, advice: None }))
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    /// `action` completes "cannot ...".
    pub(crate) fn io(action: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action}: {error}")).in_file(path)
    }

    /// For a walk through `folder`, whose own errors repeat the path and hide the cause.
    pub(crate) fn walking(folder: &Path, error: walkdir::Error) -> Self {
        let path = error.path().unwrap_or(folder).to_owned();
        let looping = || std::io::Error::other("it is a symbolic link to a parent directory");
        Self::io("read", &path, &error.into_io_error().unwrap_or_else(looping))
    }

    /// Names the file, unless code closer to the fault already has.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at_offset(mut self, offset: usize) -> Self {
        self.0.place.get_or_insert(Place::Offset(offset));
        self
    }

    /// Lines count from 1.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.0.place.get_or_insert(Place::Line(line));
        self
    }

    /// Says what was being read, as in "record `main`".
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Self {
        self.0.cause = format!("{part}: {}", self.0.cause);
        self
    }

    pub(crate) fn with_advice(mut self, advice: impl Into<String>) -> Self {
        self.0.advice = Some(advice.into());
        self
    }

    /// Adds a line after any advice.
    pub(crate) fn with_note(self, note: impl fmt::Display) -> Self {
        let advice = self.advice().map_or_else(|| note.to_string(), |advice| format!("{advice}\n{note}"));
        self.with_advice(advice)
    }

    pub(crate) fn advice(&self) -> Option<&str> {
        self.0.advice.as_deref()
    }

    /// File, place and cause alone, for a list of errors.
    pub(crate) fn without_advice(&self) -> impl fmt::Display {
        &self.0
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.advice().iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cause, path, place, .. } = self;
        match (path, place) {
            (Some(path), Some(Place::Line(line))) => write!(f, "{}:{line}: ", path_text(path))?,
            (None, Some(Place::Line(line))) => write!(f, "line {line}: ")?,
            (Some(path), _) => write!(f, "{}: ", path_text(path))?,
            (None, _) => {}
        }
        if let Some(Place::Offset(offset)) = place {
            write!(f, "at byte {offset}: ")?;
        }
        f.write_str(cause)
    }
}

impl std::error::Error for Error {}
