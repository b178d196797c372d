//! Where, and in which formats, the commands with a verdict send their reports.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::console;
use super::progress::with_progress;
use crate::base::error::Result;
use crate::base::io::printable;
use crate::render::Document;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

impl Format {
    fn named_by(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Self::Json),
            "md" => Some(Self::Markdown),
            "html" | "htm" => Some(Self::Html),
            _ => None,
        }
    }
}

#[derive(Debug, Args)]
pub struct DocumentArgs {
    /// The report format [default: text, unless the -o file ends in .json, .md or .html]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the report in this format to this file; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    report: Vec<(Format, PathBuf)>,
}

impl DocumentArgs {
    /// Every file that will be written.
    pub fn files(&self) -> Vec<PathBuf> {
        self.report.iter().map(|(_, file)| file).chain(&self.output).cloned().collect()
    }

    /// Prints the warnings, delivers each report, and gives the exit status.
    pub fn finish(&self, report: impl Document, status: u8) -> Result<ExitCode> {
        report.warnings().iter().for_each(|warning| console::warn(warning));
        self.report.iter().try_for_each(|(format, file)| deliver(&report, *format, Some(file)))?;
        let format = self.format.or_else(|| Format::named_by(self.output.as_deref()?));
        deliver(&report, format.unwrap_or(Format::Text), self.output.as_deref())?;
        // The process ends here, and freeing a million records one by one would only delay that.
        std::mem::forget(report);
        Ok(status.into())
    }
}

fn deliver(report: &impl Document, format: Format, file: Option<&Path>) -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(|word| printable(word.as_encoded_bytes()).into_owned());
    let command: Vec<String> = ["profport".to_owned()].into_iter().chain(arguments).collect();
    let document = match format {
        Format::Text => return console::deliver_text(file, |page| report.write_text(page)),
        Format::Json => return console::deliver(file, |out| report.write_json(out)),
        Format::Markdown => report.markdown(&command),
        Format::Html => with_progress(|progress| {
            progress.begin("Writing the HTML report", 0);
            report.html(&command)
        }),
    };
    console::deliver(file, |out| out.write_all(document.as_bytes()))
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), &'static str> {
    let (format, file) =
        text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or("expected FORMAT=FILE")?;
    Ok((
        Format::from_str(format, true).map_err(|_| "the formats are text, json, markdown and html")?,
        file.into(),
    ))
}
