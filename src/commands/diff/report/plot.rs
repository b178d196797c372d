//! Each function's share in the profile against that in the reference. What has not moved lies on the diagonal.

use maud::{Html, html};

use crate::base::text::{percent, shorten};
use crate::commands::diff::{Change, Shift};
use crate::symbol::readable;

const WIDTH: f64 = 660.0;
const HEIGHT: f64 = 420.0;
const LEFT: f64 = 78.0;
const BOTTOM: f64 = 44.0;
const MARGIN: f64 = 20.0;
/// Both axes are logarithmic, a tenfold step for each of these. Smaller shares lie on the first.
const TICKS: [&str; 8] = ["none", "0.0001%", "0.001%", "0.01%", "0.1%", "1%", "10%", "100%"];
const MOST_POINTS: usize = 2000;
const MOST_NAMES: usize = 6;
/// Names nearer than this could be taken for each other's points.
const NAME_SPACING: f64 = 28.0;

/// `steps` count from the first tick.
fn place(steps: [f64; 2]) -> [f64; 2] {
    let [x, y] = steps.map(|steps| steps / (TICKS.len() - 1) as f64);
    [LEFT + x * (WIDTH - LEFT - MARGIN), HEIGHT - BOTTOM - y * (HEIGHT - BOTTOM - MARGIN)].map(f64::round)
}

fn point(shift: &Shift<'_>) -> [f64; 2] {
    place(shift.shares.map(|share| ((share / 100.0).log10() + (TICKS.len() - 1) as f64).max(0.0)))
}

/// `shifts` come heaviest first.
pub fn draw(shifts: &[Shift<'_>]) -> Html {
    let shifts = &shifts[..shifts.len().min(MOST_POINTS)];
    let [[left, bottom], [right, top]] = [0.0, (TICKS.len() - 1) as f64].map(|steps| place([steps; 2]));
    let mut named: Vec<(&Shift<'_>, [f64; 2])> = Vec::new();
    for shift in shifts.iter().filter(|shift| shift.change != Change::Steady).take(MOST_NAMES) {
        let [x, y] = point(shift);
        if named
            .iter()
            .all(|(_, other)| (other[1] - y).abs() > NAME_SPACING || (other[0] - x).abs() > WIDTH / 2.0)
        {
            named.push((shift, [x, y]));
        }
    }
    html! {
        svg.plot viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label="Each function's share in the two profiles" {
            @for (step, label) in TICKS.iter().enumerate() {
                @let [x, y] = place([step as f64; 2]);
                line x1=(x) x2=(x) y1=(top) y2=(bottom) {}
                line x1=(left) x2=(right) y1=(y) y2=(y) {}
                text x=(x) y=(bottom + 20.0) text-anchor="middle" { (label) }
                text x=(left - 10.0) y=(y + 4.0) text-anchor="end" { (label) }
            }
            text x=((left + right) / 2.0) y=(HEIGHT - 4.0) text-anchor="middle" { "in the reference" }
            text transform=(format!("translate(11 {}) rotate(-90)", (top + bottom) / 2.0)) text-anchor="middle" { "in the profile" }
            line.diagonal x1=(left) y1=(bottom) x2=(right) y2=(top) {}
            @for shift in shifts.iter().rev() {
                @let ([x, y], [before, after]) = (point(shift), shift.shares);
                circle.(shift.change.id()) cx=(x) cy=(y) r=(format!("{:.1}", 2.5 + before.max(after).cbrt() * 1.5)) {
                    title { (shorten(&readable(shift.record.name()), 200)) ": " (percent(before)) " to " (percent(after)) }
                }
            }
            @for (shift, [x, y]) in named {
                text.name x=(x) y=(y - 11.0) text-anchor=(if x > WIDTH / 2.0 { "end" } else { "start" }) {
                    (shorten(&readable(shift.record.name()), 36))
                }
            }
        }
    }
}
