//! Holds the source to the table of modules in docs/architecture.md, and keeps import circles out of each module.

use std::collections::{BTreeMap, BTreeSet};

const ARCHITECTURE: &str = include_str!("../docs/architecture.md");

/// The segments of a path such as `crate::io::Input`.
type Path = Vec<String>;

/// Each file, with the paths into this crate that it spells. All start at the crate's root.
struct Sources(BTreeMap<Path, Vec<Path>>);

impl Sources {
    fn new(files: impl IntoIterator<Item = (Path, String)>) -> Self {
        let files = BTreeMap::from_iter(files);
        let from_root = |file: &Path, path: Path| {
            let supers = path.iter().take_while(|part| *part == "super").count();
            match &*path[0] {
                "crate" => Some(path[1..].to_vec()),
                "self" => Some([file, &path[1..]].concat()),
                "super" => Some([&file[..file.len() - supers], &path[supers..]].concat()),
                _ => files.contains_key(&[file, &path[..1]].concat()).then(|| [file, &path[..]].concat()),
            }
        };
        let named =
            |file, text| paths_in(&code_of(text)).into_iter().filter_map(move |it| from_root(file, it));
        Self(files.iter().map(|(file, text)| (file.clone(), named(file, text).collect())).collect())
    }

    fn of_this_crate() -> Self {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::new(walkdir::WalkDir::new(&root).into_iter().filter_map(|entry| {
            let file = entry.unwrap().into_path();
            let parts = file.strip_prefix(&root).unwrap().with_extension("");
            let parts = parts.iter().map(|part| part.to_str().unwrap().to_owned());
            let path: Path = parts.filter(|part| part != "mod").collect();
            let is_exempt = path == ["lib"] || path == ["main"] || path.iter().any(|part| part == "tests");
            (!is_exempt && file.extension()? == "rs").then(|| (path, std::fs::read_to_string(&file).unwrap()))
        }))
    }

    /// The file that defines what `path` names, past any re-exports.
    fn home_of(&self, path: &[String]) -> Option<Path> {
        let depth = (1..=path.len()).take_while(|&depth| self.0.contains_key(&path[..depth])).last()?;
        let (file, item) = (path[..depth].to_vec(), path.get(depth));
        let is_export =
            |inner: &&Path| inner.len() > depth + 1 && inner.starts_with(&file) && inner.last() == item;
        match self.0[&file].iter().find(is_export) {
            Some(inner) => self.home_of(inner),
            None => Some(file),
        }
    }

    /// Pairs of a file and another that it imports from.
    fn imports(&self) -> BTreeSet<(Path, Path)> {
        let of_file = |file: &Path| {
            let homes = self.0[file].iter().filter_map(|path| self.home_of(path));
            homes.filter(|home| home != file).map(|home| (file.clone(), home)).collect::<Vec<_>>()
        };
        self.0.keys().flat_map(of_file).collect()
    }

    /// The imports that lie on a circle among the files and folders of one folder.
    fn circles(&self) -> Vec<String> {
        let mut edges = BTreeMap::<Path, BTreeSet<Path>>::new();
        for (from, to) in self.imports() {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            // A folder's own file is one of its members.
            let member = |path: &Path| [&path[..], &["mod".to_owned()]].concat()[..=shared].to_vec();
            edges.entry(member(&from)).or_default().insert(member(&to));
        }
        let reaches = |start: &Path, goal: &Path| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
            while let Some(member) = open.pop() {
                open.extend(edges.get(member).into_iter().flatten().filter(|&next| seen.insert(next)));
            }
            seen.contains(goal)
        };
        let all = edges.iter().flat_map(|(from, onward)| onward.iter().map(move |to| (from, to)));
        all.filter(|(from, to)| reaches(to, from))
            .map(|(from, to)| format!("{} imports {}", from.join("/"), to.join("/")))
            .collect()
    }
}

/// A file without its comments and tests, and with the paths of its inline modules starting at the file.
fn code_of(text: &str) -> String {
    let (mut code, mut is_inline) = (String::new(), false);
    for line in text.lines().take_while(|&line| line != "mod tests {") {
        is_inline = (is_inline && line != "}") || (line.starts_with("mod ") && line.ends_with('{'));
        let line = ["// ", "//! "].iter().fold(line, |line, mark| line.split(mark).next().unwrap());
        code += &line.replacen("super::", "self::", is_inline.into());
        code.push('\n');
    }
    code
}

/// Every path of two or more segments, with the braces of a `use` multiplied out.
fn paths_in(code: &str) -> Vec<Path> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), Vec::<Path>::new(), Path::new());
    let ends_a_word = |c: char| !c.is_alphanumeric() && c != '_';
    for piece in code.replace("::", "§").split_inclusive(ends_a_word) {
        let word = piece.trim_end_matches(ends_a_word);
        path.extend((!word.is_empty()).then(|| word.to_owned()));
        match &piece[word.len()..] {
            "§" => continue,
            "{" if word.is_empty() && !path.is_empty() => prefixes.push(path),
            end => {
                let whole = [prefixes.concat(), path.clone()].concat();
                paths.extend((!path.is_empty() && whole.len() > 1).then_some(whole));
                if end == "}" {
                    prefixes.pop();
                }
            }
        }
        path = Path::new();
    }
    paths
}

/// Each module, with the number of its row.
fn rows() -> BTreeMap<&'static str, usize> {
    let section = ARCHITECTURE.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let first_cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let modules =
        |(row, cell): (usize, &'static str)| cell.split('`').skip(1).step_by(2).map(move |it| (it, row));
    first_cells.enumerate().flat_map(modules).collect()
}

#[test]
fn modules_import_only_from_rows_above() {
    let (rows, sources) = (rows(), Sources::of_this_crate());
    let modules: BTreeSet<&str> = sources.0.keys().map(|path| &*path[0]).collect();
    assert_eq!(modules, rows.keys().copied().collect());
    for (from, to) in sources.imports().into_iter().filter(|(from, to)| from[0] != to[0]) {
        assert!(
            rows[&*to[0]] < rows[&*from[0]],
            "{} imports `{}`, which is not above it",
            from.join("/"),
            to[0]
        );
    }
}

#[test]
fn no_module_holds_a_circle() {
    let circles = Sources::of_this_crate().circles();
    assert!(circles.is_empty(), "these imports form circles:\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_seen_through_re_exports_and_folders() {
    let circles = |last_file: &str| {
        let files = [
            ("m", "pub use a::A;\npub use sub::{B, deep::C};"),
            ("m/a", "use super::{sub::B};"),
            ("m/sub", "pub use b::B;"),
            ("m/sub/b", "// Not crate::m::A."),
            ("m/sub/deep", last_file),
        ];
        Sources::new(files.map(|(path, code)| (path.split('/').map(String::from).collect(), code.into())))
            .circles()
    };
    assert_eq!(circles("use super::B;"), Vec::<String>::new());
    for code in ["fn f(a: crate::m::A) {}", "use super::super::{\n    A,\n};"] {
        assert_eq!(circles(code), ["m/a imports m/sub", "m/sub imports m/a"]);
    }
}
