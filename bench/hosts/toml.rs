//! Parses a manifest, edits it and prints it.

mod text;

use toml_edit::{DocumentMut, value};

fn main() {
    let mut writer = text::Writer::of_arguments();
    let mut source = String::new();
    for table in 0..200 {
        source += &format!("\n# {}\n[package.part-{table}]\n", writer.words(9));
        for key in 0..=writer.below(12) {
            let (words, number) = (writer.words(6), writer.below(50_000));
            let item = match writer.below(9) {
                0 => format!("{number}"),
                1 => format!("{number}.5e3 # {words}"),
                2 => format!("[{number}, 2, \"{words}\"]"),
                3 => format!("{{ version = \"1.{number}\", optional = true }}"),
                4 => format!("'''\n{words}\n{words}'''"),
                5 => "2024-05-27T07:32:00Z".to_owned(),
                6 => format!("\"{words}\\t\\\"{number}\\\"\""),
                _ => format!("\"{words}\""),
            };
            source += &format!("key_{key} = {item}\n");
        }
    }
    let mut length = 0;
    for round in 0..6 {
        let mut document: DocumentMut = source.parse().expect("the text is TOML");
        for table in (0..200).step_by(3) {
            document["package"][format!("part-{table}")]["key_0"] = value(round);
        }
        length += document.to_string().len();
    }
    println!("{length}");
}
