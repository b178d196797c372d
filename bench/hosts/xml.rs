//! Parses a catalogue, and queries it.

mod text;

fn main() {
    let mut writer = text::Writer::of_arguments();
    let mut source = String::from("<?xml version=\"1.0\"?>\n<list xmlns=\"urn:a\" xmlns:b=\"urn:b\">\n");
    for id in 0..1000 {
        source += &format!("  <item id=\"{id}\" b:title=\"{}\">\n", writer.words(3));
        for _ in 0..writer.below(5) {
            let words = writer.words(12);
            source += &match writer.below(8) {
                0 => format!("    <!-- {words} -->\n"),
                1 => format!("    <code><![CDATA[{words}]]></code>\n"),
                2 => format!("    <b:note>{words} &amp; &#233;</b:note>\n"),
                3 | 4 => format!("    <link to='{}'/>\n", writer.below(1000)),
                _ => format!("    <p>{words} <em>{id}</em>.</p>\n"),
            };
        }
        source += "  </item>\n";
    }
    source += "</list>";
    let mut length = 0;
    for _ in 0..15 {
        let tree = roxmltree::Document::parse(&source).expect("the text is XML");
        for node in tree.descendants().filter(|node| node.has_tag_name("item")) {
            length += node.attribute("id").map_or(0, str::len);
            length += node.children().filter_map(|child| child.text()).map(str::len).sum::<usize>();
        }
    }
    println!("{length}");
}
