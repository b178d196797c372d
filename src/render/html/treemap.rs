//! The treemap: a tile for each owner, holding a cell for each of its heavy functions.

use foldhash::HashMap;
use maud::{Html, html};

use super::squarify::{Rect, squarify};
use crate::base::text::{count, percent, plural, share, shorten};
use crate::pairing::fit::{Tally, tally_by};
use crate::symbol::{own_name, readable};

/// The size in pixels that the layout is made for. It stretches with the page.
const CANVAS: Rect = Rect { x: 0.0, y: 0.0, width: 1150.0, height: 400.0 };
const TITLE_HEIGHT: f64 = 20.0;

/// Below these percentages of the weight, owners and functions are too small to see, and are pooled.
const SMALLEST_TILE: f64 = 0.3;
const SMALLEST_CELL: f64 = 0.04;

/// A function that ran.
pub struct Piece<'r> {
    pub owner: &'r str,
    pub name: &'r [u8],
    pub weight: u64,
    /// Its label, which is also the class of its colour.
    pub class: &'static str,
    pub is_lost: bool,
}

impl Piece<'_> {
    fn tally(&self) -> Tally {
        Tally::of_record(self.weight)
    }
}

/// An owner's rows, heaviest first. The tile without a name pools the light owners.
struct Tile<'r> {
    owner: Option<&'r str>,
    rows: Vec<&'r Piece<'r>>,
    weight: u128,
}

struct Cell {
    status: &'static str,
    weight: u128,
    label: String,
    /// What is left of the label in the room that a cell has.
    brief: String,
    is_pooled: bool,
}

/// `rows` come heaviest first. `legend` has each class with its meaning.
pub fn section(
    title: Html,
    rows: &[Piece<'_>],
    legend: impl Iterator<Item = (&'static str, &'static str)>,
) -> Html {
    let total = rows.iter().map(|row| u128::from(row.weight)).sum();
    let tiles = tiles(total, rows);
    let sizes: Vec<f64> = tiles.iter().map(|tile| tile.weight as f64).collect();
    html! {
        @if !tiles.is_empty() {
            section {
                h2 { (title) }
                .treemap { @for (tile, place) in tiles.iter().zip(squarify(&sizes, CANVAS)) { (draw(tile, place, total)) } }
                p.legend {
                    @for (class, meaning) in legend {
                        span.label.(class) { b { (class) } " " (meaning) }
                    }
                }
            }
        }
    }
}

fn tiles<'r>(total: u128, rows: &'r [Piece<'r>]) -> Vec<Tile<'r>> {
    let owners = tally_by(rows.iter().map(|row| (row.owner, row.tally())));
    let heavy = owners.iter().take_while(|(_, tally)| share(tally.weight, total) >= SMALLEST_TILE);
    let places: HashMap<&str, usize> = heavy.enumerate().map(|(place, &(owner, _))| (owner, place)).collect();
    let named = owners.iter().take(places.len()).map(|&(owner, _)| Some(owner));
    let mut tiles: Vec<Tile<'r>> =
        named.chain([None]).map(|owner| Tile { owner, rows: Vec::new(), weight: 0 }).collect();
    for row in rows {
        let tile = &mut tiles[places.get(row.owner).copied().unwrap_or(places.len())];
        tile.rows.push(row);
        tile.weight += u128::from(row.weight);
    }
    tiles.retain(|tile| tile.weight > 0);
    tiles
}

/// Grouped by status, so that each colour forms one area.
fn cells(tile: &Tile<'_>, total: u128) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (status, _) in tally_by(tile.rows.iter().map(|row| (row.class, row.tally()))) {
        let mut pooled = Tally::default();
        for it in tile.rows.iter().filter(|it| it.class == status) {
            if share(it.weight, total) < SMALLEST_CELL {
                pooled += it.tally();
                continue;
            }
            let name = readable(it.name);
            cells.push(Cell {
                status,
                weight: it.weight.into(),
                label: shorten(&name, 200).into(),
                brief: shorten(&own_name(&name), 80).into(),
                is_pooled: false,
            });
        }
        if pooled.records > 0 {
            let label = plural(pooled.records, "light function");
            let brief = format!("{} more", count(pooled.records));
            cells.push(Cell { status, weight: pooled.weight, label, brief, is_pooled: true });
        }
    }
    cells
}

fn draw(tile: &Tile<'_>, place: Rect, total: u128) -> Html {
    let name = tile.owner.unwrap_or("all others");
    let lost: Tally = tile.rows.iter().filter(|row| row.is_lost).map(|row| row.tally()).sum();
    let (weight, lost) = (percent(share(tile.weight, total)), percent(share(lost.weight, total)));
    let description = format!("{name}: {weight} of the weight, {lost} lost");
    let has_title = place.width > 44.0 && place.height > 2.0 * TITLE_HEIGHT;
    let inside =
        Rect { x: 0.0, y: 0.0, height: place.height - if has_title { TITLE_HEIGHT } else { 0.0 }, ..place };
    let cells = cells(tile, total);
    let sizes: Vec<f64> = cells.iter().map(|cell| cell.weight as f64).collect();
    html! {
        button.owner data-owner=(tile.owner.unwrap_or_default()) aria-label=(description) title=(description)
            style=(position(place, CANVAS))
        {
            @if has_title { b { (name) " " span { (weight) } } }
            span.cells {
                @for (cell, place) in cells.iter().zip(squarify(&sizes, inside)) {
                    @let title = format!("{}: {}, {}", cell.label, percent(share(cell.weight, total)), cell.status);
                    span.(cell.status).rest[cell.is_pooled] title=(title) style=(position(place, inside)) {
                        @if place.width > 50.0 && place.height > 22.0 { i { (cell.brief) } }
                        @if place.width > 50.0 && place.height > 40.0 { small { (percent(share(cell.weight, total))) } }
                    }
                }
            }
        }
    }
}

fn position(part: Rect, whole: Rect) -> String {
    let (across, down) = (100.0 / whole.width, 100.0 / whole.height);
    let Rect { x, y, width, height } = part;
    format!(
        "left:{:.2}%;top:{:.2}%;width:{:.2}%;height:{:.2}%",
        x * across,
        y * down,
        width * across,
        height * down
    )
}
