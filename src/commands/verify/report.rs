//! The report of `verify`.

use crate::base::io::some_of;
use crate::base::text::{count, format_code, percent};
use crate::binary::UnitKind;
use crate::commands::check::Verdict;
use crate::commands::verify::{BuiltWith, CountsStatus, VerifyReport};
use crate::render::brief::{Brief, HTML_ROWS, MOST_MARKDOWN_ROWS, TEXT_ROWS};
use crate::render::opening::Opening;
use crate::render::{Align, Document, Page, Report, Table, Tone};

impl Report for VerifyReport {
    fn write_text(&self, page: &mut Page) {
        self.brief(self.top.unwrap_or(TEXT_ROWS)).write(page);
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Document for VerifyReport {
    fn markdown(&self, command: &[String]) -> String {
        self.brief(self.top.unwrap_or(TEXT_ROWS).min(MOST_MARKDOWN_ROWS))
            .with_warnings(&self.warnings)
            .markdown(command)
    }

    fn html(&self, command: &[String]) -> String {
        self.brief(self.top.unwrap_or(HTML_ROWS))
            .with_warnings(&self.warnings)
            .html(command, Default::default())
    }
}

impl VerifyReport {
    fn brief(&self, rows: usize) -> Brief {
        let (lost, unknown) = (percent(self.lost_percent), percent(self.unknown_percent));
        let mut headline = match self.verdict {
            Verdict::Fail
                if let Some(object) = self.objects.first().filter(|_| self.lost_percent <= self.max_loss) =>
            {
                format!("{} was built without a profile.", object.name)
            }
            Verdict::Fail => format!(
                "{lost} of the hot weight was not optimised with this profile (limit {}%).",
                self.max_loss
            ),
            Verdict::Inconclusive if self.functions.is_empty() => {
                "It is not known: the files have code for no hot function of the profile.".into()
            }
            Verdict::Inconclusive => {
                format!("For {unknown} of the hot weight it is not known whether the profile was used.")
            }
            Verdict::Pass => format!(
                "{} of the hot weight got its counts.",
                percent(100.0 - self.lost_percent - self.unknown_percent)
            ),
        };
        if self.elsewhere_percent > 50.0 && !self.functions.is_empty() {
            headline += &format!(
                " The files hold only {} of the profile's hot weight.",
                percent(100.0 - self.elsewhere_percent)
            );
        }
        let sources =
            vec![("profile", format_code(&self.profile)), ("build", format_code(&some_of(&self.targets)))];

        let mut objects = Table::new(&[("built with", Align::Left), ("object", Align::Left)]);
        let faulty = self.objects.iter().filter(|it| it.built_with <= BuiltWith::Doubtful);
        for object in faulty.clone().take(rows) {
            match object.built_with {
                BuiltWith::NoProfile => objects.toned_row(Tone::Bad, ["no profile", &object.name]),
                _ => objects.toned_row(Tone::Doubtful, ["counts unlike these", &object.name]),
            }
        }
        let mut tables = vec![("Objects", objects)];
        let mut left_out = faulty.count().saturating_sub(rows);
        for (heading, status) in [
            ("Hot functions without these counts", CountsStatus::Lost),
            ("Not known", CountsStatus::Unknown),
            ("Hot functions with counts", CountsStatus::Applied),
        ] {
            let mut table = Table::new(&[("weight", Align::Right), ("function", Align::Left)]);
            let functions = self.functions.iter().filter(|it| it.status == status);
            functions.clone().take(rows).for_each(|it| table.row([percent(it.percent), it.readable.clone()]));
            left_out += functions.count().saturating_sub(rows);
            tables.push((heading, table));
        }
        Brief {
            opening: Opening { job: "verify", verdict: Some(self.verdict), headline, sources },
            tables,
            notes: self.notes(left_out),
        }
    }

    fn notes(&self, rows_left_out: usize) -> Vec<String> {
        let mut notes = Vec::new();
        if self.elsewhere_percent > 0.0 {
            notes.push(format!(
                "The shares leave out {} of the profile's hot weight, which has no code of its own in these files: \
                 it was inlined, or is in others.",
                percent(self.elsewhere_percent)
            ));
        }
        if self.verdict == Verdict::Fail {
            notes.push(
                "Build the objects named again, with the profile and past any cache. Where only functions are named, \
                 their records did not fit: `profport check` says why."
                    .into(),
            );
        }
        if self.verdict != Verdict::Pass {
            notes.extend(self.silent_kinds.iter().map(|&kind| what_to_keep(kind).to_owned()));
        }
        notes.extend(
            (rows_left_out > 0).then(|| format!("{} more rows: --top lists them.", count(rows_left_out))),
        );
        notes
    }
}

fn what_to_keep(kind: UnitKind) -> &'static str {
    match kind {
        UnitKind::ElfObject => {
            "An ELF object shows counts only in section names and calls. Give all of the build's objects together, compiled with `-ffunction-sections`."
        }
        UnitKind::ElfImage => {
            "An ELF image keeps no sign of a profile by default. Next time keep the objects, or link with `-Wl,-z,keep-text-section-prefix` and give the image unstripped."
        }
        UnitKind::CoffObject | UnitKind::CoffImage => {
            "Windows code shows each function's counts in its CodeView debug info. Next time compile with `-gcodeview -gline-tables-only` (clang-cl: `/Z7`), and keep the objects or link with `/debug` and keep the PDB."
        }
        UnitKind::MachObject => {
            "A Mach-O object shows counts only for functions that call others. `profport check` on a capture says whether the rest fit."
        }
        UnitKind::MachImage => "A Mach-O image keeps no sign of a profile. Next time keep the objects.",
        UnitKind::Bitcode => {
            "Bitcode is not read. With LTO, keep the objects that the linker makes (lld: `--lto-obj-path`), or give the image with its PDB."
        }
    }
}
