//! The files that a link command names, as GNU ld, ld64, link.exe and GCC's driver spell them.

use std::path::{Path, PathBuf};

/// Paths are joined to the command's directory. Every input exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkFiles {
    pub output: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
}

impl LinkFiles {
    pub fn parse(arguments: &[impl AsRef<str>], directory: &Path) -> Self {
        let mut arguments = arguments.iter().map(AsRef::as_ref).flat_map(|argument| {
            argument.strip_prefix("-Wl,").map_or_else(|| vec![argument], |list| list.split(',').collect())
        });
        // Each input is a list of file names, of which the linker takes the first that it finds.
        let (mut output, mut search_path, mut inputs) = (None, vec![directory.to_owned()], Vec::new());
        let mut is_static = false;
        while let Some(argument) = arguments.next() {
            let mut get_value = |option| {
                argument
                    .strip_prefix(option)
                    .and_then(|value| if value.is_empty() { arguments.next() } else { Some(value) })
            };
            let get_msvc_value = |option: &str| {
                let (name, value) = argument.strip_prefix(['/', '-'])?.split_once(':')?;
                name.eq_ignore_ascii_case(option).then_some(value)
            };
            match argument {
                "-static" | "-Bstatic" | "-Bdynamic" => is_static = argument != "-Bdynamic",
                "-o" | "-output" | "--output" => output = arguments.next(),
                _ if let Some(path) = get_msvc_value("out").or(argument.strip_prefix("--output=")) => {
                    output = Some(path)
                }
                "-filelist" => {
                    let list =
                        arguments.next().and_then(|path| std::fs::read_to_string(directory.join(path)).ok());
                    inputs.extend(list.unwrap_or_default().lines().map(|line| vec![line.to_owned()]));
                }
                _ if let Some(path) = get_msvc_value("libpath").or_else(|| get_value("-L")) => {
                    search_path.push(directory.join(path));
                }
                _ if let Some(name) = get_value("-l") => inputs.push(list_library_names(name, is_static)),
                _ => inputs.push(vec![get_msvc_value("wholearchive").unwrap_or(argument).to_owned()]),
            }
        }
        let output = output.map(|path| directory.join(path));
        let find_input = |names: &Vec<String>| {
            let mut paths =
                search_path.iter().flat_map(|directory| names.iter().map(|name| directory.join(name)));
            paths.find(|path| path.is_file()).filter(|path| Some(path) != output.as_ref())
        };
        Self { inputs: inputs.iter().filter_map(find_input).collect(), output }
    }
}

fn list_library_names(name: &str, is_static: bool) -> Vec<String> {
    let shared = ["so", "dylib", "dll.a"].into_iter().filter(|_| !is_static);
    let names =
        shared.chain(["a"]).map(|extension| format!("lib{name}.{extension}")).chain([format!("{name}.lib")]);
    name.strip_prefix(':').map_or_else(|| names.collect(), |file_name| vec![file_name.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_input_is_found() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        std::fs::create_dir(root.join("lib")).unwrap();
        for name in ["app", "a.o", "lib/libb.a", "lib/libb.so", "lib/c.lib", "list"] {
            std::fs::write(root.join(name), "a.o\n").unwrap();
        }
        for (line, expected) in [
            ("-o app a.o -L lib -lb -lm", &["a.o", "lib/libb.so"][..]),
            ("-Wl,-Bstatic,-l,b -Llib -l:c.lib -o app", &["lib/libb.a", "lib/c.lib"]),
            ("/OUT:app /LibPath:lib c.lib /wholearchive:libb.a kernel32.lib", &["lib/c.lib", "lib/libb.a"]),
            ("-filelist list -output app", &["a.o"]),
        ] {
            let inputs = expected.iter().map(|name| root.join(name)).collect();
            let actual = LinkFiles::parse(&Vec::from_iter(line.split(' ')), root);
            assert_eq!(actual, LinkFiles { output: Some(root.join("app")), inputs }, "{line}");
        }
    }
}
