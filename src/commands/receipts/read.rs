//! Finds and reads receipts, and tells whether the code that each describes is still there.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, has_extension};
use crate::base::text::{path_text, plural};
use crate::launcher::MANIFEST_DIRECTORY;
use crate::manifest::Manifest;
use crate::pack::{Pack, Receipt, Vouched};
use crate::pairing::rules::Rules;

/// What has become of the code that a receipt describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Current,
    /// Its files are gone, so nothing shows whether it ships.
    Gone,
    /// Something else than `profport use` has put other code in its place.
    Rebuilt,
    Unoptimised,
    Instrumented,
    OtherPack,
}

/// A receipt that still says something about the build.
#[derive(Debug)]
pub struct Filed {
    /// The file to name in a warning.
    pub output: PathBuf,
    pub receipt: Receipt,
    pub standing: Standing,
}

pub fn has_receipts(directory: &Path) -> bool {
    Manifest::exists_in(directory) || !beneath(directory).is_empty()
}

/// The receipts beneath `folder`, if it is one.
pub fn beneath(folder: &Path) -> Vec<PathBuf> {
    let entries =
        WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| has_extension(path, &[Receipt::EXTENSION])).collect()
}

/// Where `use` keeps receipts in its folder `dir`. Fails if there are none, or `profile` is no pack.
pub fn default_folder(profile: &Path, dir: &Path) -> Result<PathBuf> {
    if Input::open(profile)?.kind() != FileKind::Pack {
        let error = Error::new(ErrorKind::Incompatible, "is no pack, so a TARGET is needed").in_file(profile);
        return Err(error.with_advice("Name a program, library, object file, capture or folder after it."));
    }
    let folder = dir.join(MANIFEST_DIRECTORY);
    if !has_receipts(&folder) {
        let advice = "Build with `profport use PACK -- BUILD` first, or give the --dir that it had.";
        let error = Error::new(ErrorKind::Incompatible, "holds no receipts, so there is no build to judge");
        return Err(error.in_file(&folder).with_advice(advice));
    }
    Ok(folder)
}

/// Leaves out those whose place a later compile through `use` has taken.
pub fn read(paths: &[PathBuf], pack: &Pack<'_>, rules: &Rules) -> Result<Vec<Filed>> {
    let read_one = |path: &PathBuf| {
        let receipt =
            Receipt::read(&Input::open(path)?)?.completed(pack, rules).map_err(|it| it.in_file(path))?;
        let folder = path.with_file_name("");
        let real = |it: &Vouched| folder.join(&it.path).canonicalize().ok();
        Ok((Vec::from_iter(receipt.outputs.iter().map(real)), receipt))
    };
    let read: Vec<Result<_>> = paths.par_iter().map(read_one).collect();
    let read: Vec<(Vec<Option<PathBuf>>, Receipt)> = read.into_iter().collect::<Result<_>>()?;

    // Every crate of a program vouches for that one file, which is read once.
    let outputs = read.iter().flat_map(|(files, receipt)| files.iter().zip(&receipt.outputs));
    let outputs =
        HashSet::from_iter(outputs.filter_map(|(file, vouched)| Some((file.clone()?, vouched.clone()))));
    let is_intact: HashMap<_, bool> = (Vec::from_iter(outputs).into_par_iter())
        .filter_map(|(file, vouched)| vouched.is_intact(&file).map(|is_intact| ((file, vouched), is_intact)))
        .collect();
    let accounted_for = HashSet::from_iter(is_intact.iter().filter(|it| *it.1).map(|((file, _), _)| file));

    let file = |(path, (files, receipt)): (&PathBuf, (Vec<Option<PathBuf>>, Receipt))| {
        let outputs = files
            .into_iter()
            .zip(&receipt.outputs)
            .filter_map(|(file, vouched)| Some((file?, vouched.clone())));
        let (intact, changed): (Vec<_>, Vec<_>) =
            outputs.filter(|it| is_intact.contains_key(it)).partition(|it| is_intact[it]);
        let is_rebuilt = changed.iter().any(|(file, _)| !accounted_for.contains(file));
        let is_current = !is_rebuilt && !intact.is_empty();
        let standing = match () {
            () if receipt.is_unoptimised => is_current.then_some(Standing::Unoptimised)?,
            () if u128::from_le_bytes(receipt.pack) != pack.checksum => {
                (is_current || changed.is_empty()).then_some(Standing::OtherPack)?
            }
            () if is_rebuilt => Standing::Rebuilt,
            () if is_current => Standing::Current,
            () => changed.is_empty().then_some(Standing::Gone)?,
        };
        let output = receipt.outputs.first().map_or(path.clone(), |it| PathBuf::from(&it.path));
        Some(Filed { output, receipt, standing })
    };
    Ok(paths.iter().zip(read).filter_map(file).collect())
}

/// One for each kind of receipt that does not count.
pub fn warnings(filed: &[&Filed]) -> Vec<String> {
    let warning = |(standing, what): (Standing, &str)| {
        let mut found = filed.iter().filter(|it| it.standing == standing);
        let (receipts, first) = (plural(found.clone().count(), "receipt"), found.next()?);
        Some(format!(
            "found {receipts} {what}, such as that of {}",
            path_text(first.output.file_name()?.as_ref())
        ))
    };
    let kinds = [
        (Standing::OtherPack, "of another pack"),
        (Standing::Rebuilt, "whose code was also compiled without the counts"),
        (Standing::Gone, "whose output is gone"),
    ];
    kinds.into_iter().filter_map(warning).collect()
}
