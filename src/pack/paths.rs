//! Takes absolute paths out of the names of local functions, so that a pack shows nothing of the machine that made it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::ir::capture::Capture;
use crate::profile::{Profile, Record};
use crate::symbol::PgoName;

/// A file outside the project keeps this many components if it can: its name, and a folder to tell it from namesakes.
const COMPONENTS_KEPT: usize = 2;

/// The relative path for each absolute one of a build.
#[derive(Debug)]
pub struct RelativePaths(BTreeMap<Vec<u8>, Vec<u8>>);

impl RelativePaths {
    /// Paths beneath `root` become relative to it. Others keep an ending that no other file of the build has.
    pub fn new(capture: &Capture, root: &Path) -> Self {
        let roots = [std::path::absolute(root), root.canonicalize()];
        let roots = Vec::from_iter(roots.iter().flatten().map(|it| it.as_os_str().as_encoded_bytes()));
        Self::of_files(
            capture.functions.iter().filter_map(|it| PgoName::split(&it.name).file).collect(),
            &roots,
        )
    }

    fn of_files(files: BTreeSet<&[u8]>, roots: &[&[u8]]) -> Self {
        let roots = Vec::from_iter(roots.iter().map(|root| components(root)));
        let is_inside = |file: &[&[u8]]| roots.iter().any(|root| file.starts_with(root));
        let mut namesakes = BTreeMap::<_, BTreeSet<_>>::new();
        for parts in files.iter().map(|file| components(file)) {
            namesakes.entry(parts.last().copied()).or_default().insert(parts);
        }
        let absolute =
            Vec::from_iter(files.iter().filter(|it| is_absolute(it)).map(|&it| (it, components(it))));
        let outside =
            absolute.iter().filter(|it| !is_inside(&it.1)).map(|it| &it.1[..it.1.len().saturating_sub(1)]);
        let common = outside.reduce(|all, one| &all[..shared(all, one)]).map_or(0, <[_]>::len);
        let relative = absolute.iter().map(|(file, parts)| {
            let mut start = roots.iter().map(|root| shared(root, parts)).max().unwrap_or(0);
            if !is_inside(parts) {
                let others = namesakes[&parts.last().copied()].iter().filter(|&other| other != parts);
                start = start.max(common).max(parts.len().saturating_sub(COMPONENTS_KEPT));
                while start > 0 && others.clone().any(|other| other.ends_with(&parts[start..])) {
                    start -= 1;
                }
            }
            (file.to_vec(), parts[start..].join(&b'/'))
        });
        Self(relative.collect())
    }

    /// A file that the capture lacks keeps only its name.
    fn renamed(&self, name: &[u8]) -> Option<Vec<u8>> {
        let name = PgoName::split(name);
        let file = name.file.filter(|file| is_absolute(file))?;
        let file = self.0.get(file).map(Vec::as_slice).or_else(|| components(file).pop());
        Some(PgoName { file, ..name }.join())
    }

    pub fn in_capture(&self, mut capture: Capture) -> Capture {
        if self.0.is_empty() {
            return capture;
        }
        let ids = Vec::from_iter(capture.ids());
        let mut whole = capture.part(&ids, &Vec::from_iter(0..ids.len() as u32));
        capture.functions = Vec::new();
        for function in &mut whole.functions {
            if let Some(name) = self.renamed(&function.name) {
                function.name = name.into();
            }
        }
        let mut renamed = Capture::of([whole.select(0, 0..ids.len())]);
        (renamed.path, renamed.origins, renamed.warnings) = (capture.path, capture.origins, capture.warnings);
        renamed
    }

    pub fn in_profile(&self, profile: &mut Profile<'static>) {
        profile.rename_and_sum(|name, _| self.renamed(name));
        if self.0.is_empty() {
            return;
        }
        // Merging may have ordered equally frequent call targets by the hashes of their old names.
        for record in
            profile.records.iter_mut().filter(|it| it.is_plain() && it.references().nth(1).is_some())
        {
            let mut sites = record.value_sites();
            sites.iter_mut().flatten().for_each(|site| site.sort_unstable());
            *record = Record::new(
                record.name().to_vec(),
                record.cfg_hash(),
                &Vec::from_iter(record.counters()),
                &sites,
            );
        }
    }
}

/// On any host: a pack may be made elsewhere than its training.
fn is_absolute(path: &[u8]) -> bool {
    matches!(path, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

fn components(path: &[u8]) -> Vec<&[u8]> {
    let mut components = Vec::new();
    for component in path.split(|byte| matches!(byte, b'/' | b'\\')) {
        match component {
            // The last is the start of a verbatim path on Windows.
            b"" | b"." | b"?" => {}
            b".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components
}

fn shared(one: &[&[u8]], other: &[&[u8]]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relative(root: &str, files: &[&str]) -> Vec<String> {
        let paths =
            RelativePaths::of_files(files.iter().map(|it| it.as_bytes()).collect(), &[root.as_bytes()]);
        let renamed = |file: &&str| paths.renamed(format!("{file};f").as_bytes()).unwrap_or(b"same".into());
        files.iter().map(|file| String::from_utf8(renamed(file)).unwrap()).collect()
    }

    #[test]
    fn no_folder_above_the_project_is_left_and_no_two_files_meet() {
        assert_eq!(relative("/home/a/p", &["/home/a/p/b/../x/y/z.c", "w.c"]), ["x/y/z.c;f", "same"]);
        assert_eq!(relative(r"\\?\C:\p", &[r"C:\p\src\z.c"]), ["src/z.c;f"]);
        assert_eq!(relative("/tmp/build", &["/home/a/p/z.c", "/home/a/p/net/y.c"]), ["z.c;f", "net/y.c;f"]);
        assert_eq!(
            relative("/p", &["/home/a/.cargo/one/src/z.c", "/home/a/.cargo/two/src/z.c", "/opt/lib/src/y.c"]),
            ["one/src/z.c;f", "two/src/z.c;f", "src/y.c;f"]
        );
    }
}
