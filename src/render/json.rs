//! JSON that streams, and that is safe and pleasant to read in a terminal.

use std::io::{BufWriter, Result, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::base::io::is_active;

/// Containers nested deeper than this stay on one line, so that a list has a line for each item.
const DEEPEST_INDENTED: usize = 2;

pub fn write(value: &(impl Serialize + ?Sized), out: &mut dyn Write) -> Result<()> {
    // The serialiser writes a few bytes at a time, too few for a dynamic call each.
    let mut out = BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Layout::default()))?;
    out.write_all(b"\n")?;
    out.flush()
}

#[derive(Default)]
struct Layout {
    depth: usize,
    is_empty: bool,
}

impl Layout {
    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> Result<()> {
        self.depth += 1;
        self.is_empty = true;
        out.write_all(bracket)
    }

    fn next_item<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.is_empty = false;
        match (self.depth <= DEEPEST_INDENTED, first) {
            (true, true) => new_line(out, self.depth),
            (true, false) => out.write_all(b",").and_then(|()| new_line(out, self.depth)),
            (false, true) => Ok(()),
            (false, false) => out.write_all(b", "),
        }
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> Result<()> {
        if self.depth <= DEEPEST_INDENTED && !self.is_empty {
            new_line(out, self.depth - 1)?;
        }
        self.depth -= 1;
        self.is_empty = false;
        out.write_all(bracket)
    }
}

fn new_line<W: Write + ?Sized>(out: &mut W, depth: usize) -> Result<()> {
    out.write_all(b"\n")?;
    (0..depth).try_for_each(|_| out.write_all(b"  "))
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.next_item(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.next_item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"}")
    }

    /// JSON itself escapes only the characters below a space, and others can steer a terminal too.
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> Result<()> {
        if fragment.bytes().fold(0, u8::max) < 0x7f {
            return out.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if is_active(c) { write!(out, "\\u{:04x}", c as u32) } else { write!(out, "{c}") }
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn list_items_take_a_line_each_and_stay_inert() {
        let value = json!({"empty": [], "list": [{"a": [1, 2], "b": "é\u{1b}\u{9b}\u{202e}"}, {}]});
        let mut text = Vec::new();
        super::write(&value, &mut text).unwrap();
        let item = r#"{"a": [1, 2], "b": "é\u001b\u009b\u202e"}"#;
        let expected = format!("{{\n  \"empty\": [],\n  \"list\": [\n    {item},\n    {{}}\n  ]\n}}\n");
        assert_eq!(str::from_utf8(&text).unwrap(), expected);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&text).unwrap(), value);
    }
}
