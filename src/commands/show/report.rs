//! `show` for a person.

use crate::base::io::printable;
use crate::base::text::{count, percent, plural, share};
use crate::commands::show::{
    About, FunctionDetails, FunctionEntry, NamedValue, ShowReport, SizeValue, Thresholds,
};
use crate::render::{Align, Page, Report, Table, Tone};

impl Report for ShowReport {
    fn write_text(&self, page: &mut Page) {
        write(self, page);
    }

    fn warnings(&self) -> &[String] {
        self.split_warnings().0
    }
}

fn write(report: &ShowReport, page: &mut Page) {
    let About { path, kind, format, variants, .. } = &report.profile;
    let variants: String = variants.iter().map(|variant| format!(", {variant}")).collect();
    page.paragraph(&format!("{path}: {kind} profile{variants}, {format}"));
    if let Some(pack) = &report.pack {
        let graphs = plural(pack.functions as usize, "function");
        fact(page, "Pack", &format!("version {}, with the graphs of {graphs}", pack.version));
        for it in &pack.trainings {
            let shown =
                if pack.trainings.len() > 1 && it.name == pack.training { ", described below" } else { "" };
            let functions = plural(it.functions, "function");
            fact(
                page,
                "Training",
                &format!("{}: on {}, {functions}, weight {}{shown}", it.name, it.target, count(it.weight)),
            );
        }
        for origin in &pack.trained_with {
            fact(page, "Trained with", &origin.to_string());
            fact(
                page,
                "Options",
                &printable(Vec::from_iter(origin.options.iter().cloned()).join(" ").as_bytes()),
            );
        }
    }
    write_facts(report, page);
    let health = report.split_warnings().1;
    if !health.is_empty() {
        page.heading("Health");
        health.iter().for_each(|warning| page.item(Tone::Doubtful, "  warning: ", warning));
    }
    write_heaviest(report, page);
    report.functions.iter().for_each(|function| write_function(function, report.profile.weight, page));
    if report.matches > report.functions.len() {
        page.gap();
        let (shown, all) = (count(report.functions.len()), count(report.matches));
        page.paragraph(&format!("These are the heaviest {shown} of {all} matches; --top N shows more."));
    }
}

/// Writes nothing if `text` is empty.
fn fact(page: &mut Page, label: &str, text: &str) {
    page.item(Tone::Plain, &format!("  {label:<15}"), text);
}

/// Those of `items` of which there are any.
fn listed(items: &[(usize, &str)], describe: impl Fn(usize, &str) -> String) -> String {
    let present = items.iter().filter(|&&(number, _)| number > 0);
    present.map(|&(number, what)| describe(number, what)).collect::<Vec<_>>().join(", ")
}

fn write_facts(ShowReport { profile, pack, origin, totals, thresholds, .. }: &ShowReport, page: &mut Page) {
    let counted = |number, what: &str| format!("{} {what}", count(number));
    let readers = profile.oldest_llvm.map(|llvm| format!("LLVM {llvm} and later"));
    let readers = pack.as_ref().map(|_| "`profport use`, for any compiler".to_owned()).or(readers);
    fact(page, "Read by", readers.as_deref().unwrap_or("no compiler, until it is merged"));
    if profile.records > 0 {
        fact(page, "Names suggest", &origin.sentence());
    }
    let special = [
        (totals.never_ran, "never ran"),
        (totals.context_sensitive, "context-sensitive"),
        (totals.pseudo, "only marked hot or warm"),
    ];
    let special = listed(&special, counted);
    let special = if special.is_empty() { special } else { format!(" ({special})") };
    fact(page, "Records", &format!("{}{special}", count(profile.records)));
    fact(
        page,
        "Counters",
        &format!("{} (the largest is {})", count(totals.counters), count(totals.largest_count)),
    );
    fact(page, "Weight", &count(profile.weight));
    if let Some(Thresholds { hot, cold }) = thresholds {
        fact(page, "Thresholds", &format!("hot from a count of {}, cold up to {}", count(hot), count(cold)));
    }
    let sites = [
        (totals.indirect_call_sites, "for indirect calls"),
        (totals.memory_size_sites, "for memory sizes"),
        (totals.vtable_sites, "for vtables"),
    ];
    fact(page, "Value sites", &listed(&sites, counted));
    fact(
        page,
        "Also contains",
        &listed(&[(totals.binary_ids, "binary id"), (totals.temporal_traces, "temporal trace")], plural),
    );
}

fn context_mark(function: &FunctionEntry) -> &'static str {
    if function.context_sensitive { " (context-sensitive)" } else { "" }
}

fn write_heaviest(report: &ShowReport, page: &mut Page) {
    if report.heaviest.is_empty() {
        return;
    }
    page.heading("Heaviest functions");
    let mut table =
        Table::new(&[("weight", Align::Right), ("share", Align::Right), ("function", Align::Left)]);
    for function in &report.heaviest {
        let share = percent(share(function.weight, report.profile.weight));
        table.row([
            count(function.weight),
            share,
            format!("{}{}", function.readable, context_mark(function)),
        ]);
    }
    table.write(page);
}

fn write_function(function: &FunctionDetails, total_weight: u64, page: &mut Page) {
    let entry = &function.entry;
    page.gap();
    page.paragraph(&entry.readable);
    fact(page, "Name", &printable(entry.name.as_bytes()));
    fact(page, "Name hash", &entry.name_hash.to_string());
    fact(page, "CFG hash", &format!("{}{}", entry.cfg_hash, context_mark(entry)));
    fact(
        page,
        "Weight",
        &format!("{} ({})", count(entry.weight), percent(share(entry.weight, total_weight))),
    );
    let counters = || function.counters.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    fact(
        page,
        "Counters",
        &function.pseudo.map_or_else(counters, |mark| format!("none: only marked {mark}")),
    );
    if !function.branches.is_empty() {
        let mut table =
            Table::new(&[("line", Align::Right), ("counts", Align::Left), ("inlined from", Align::Left)]);
        for branch in &function.branches {
            let counts = Vec::from_iter(branch.counts.iter().map(u64::to_string)).join(" / ");
            let inlined_from =
                printable(branch.inlined_from.as_deref().unwrap_or("").as_bytes()).into_owned();
            table.row([branch.line.to_string(), counts, inlined_from]);
        }
        page.gap();
        table.write(page);
    }

    let named = |value: &NamedValue| {
        (value.count, value.readable.clone().unwrap_or_else(|| format!("not named ({})", value.name_hash)))
    };
    write_sites("indirect call", &function.indirect_calls, named, page);
    write_sites(
        "memory size",
        &function.memory_sizes,
        |value: &SizeValue| (value.count, size_class(value.size)),
        page,
    );
    write_sites("vtable", &function.vtables, named, page);
}

fn write_sites<T>(
    title: &'static str,
    sites: &[Vec<T>],
    describe: impl Fn(&T) -> (u64, String),
    page: &mut Page,
) {
    let mut table = Table::new(&[("site", Align::Right), ("count", Align::Right), (title, Align::Left)]);
    for (index, site) in sites.iter().enumerate() {
        let never = site.is_empty().then(|| (0, "nothing recorded".to_owned()));
        for (times, value) in site.iter().map(&describe).chain(never) {
            table.row([index.to_string(), count(times), value]);
        }
    }
    if !sites.is_empty() {
        page.gap();
    }
    table.write(page);
}

/// The runtime keeps small sizes and powers of two exact, and lumps those between.
fn size_class(size: u64) -> String {
    match size {
        513 => "513 bytes or more".to_owned(),
        9..=512 if (size - 1).is_power_of_two() => format!("{size} to {} bytes", 2 * size - 3),
        _ => plural(size as usize, "byte"),
    }
}
