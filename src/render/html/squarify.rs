//! Divides a rectangle into near-square parts of given areas (Bruls, Huizing and van Wijk's method).

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// One part of `free` for each size. Sizes are positive, and work best largest first.
pub fn squarify(mut sizes: &[f64], mut free: Rect) -> Vec<Rect> {
    let mut parts = Vec::with_capacity(sizes.len());
    while !sizes.is_empty() {
        let area_of_one = free.width * free.height / sizes.iter().sum::<f64>();
        let side = free.width.min(free.height);
        let thickness = |row: &[f64]| row.iter().sum::<f64>() * area_of_one / side;
        let worst_ratio = |row: &[f64]| {
            let square = thickness(row).powi(2);
            row.iter().map(|size| size * area_of_one / square).map(|r| r.max(r.recip())).fold(1.0, f64::max)
        };
        let gets_worse = |&length: &usize| worst_ratio(&sizes[..=length]) > worst_ratio(&sizes[..length]);
        let (row, rest) = sizes.split_at((1..sizes.len()).find(gets_worse).unwrap_or(sizes.len()));

        let (across, row_size) = (thickness(row), row.iter().sum::<f64>());
        let is_column = free.width >= free.height;
        let mut start = 0.0;
        for length in row.iter().map(|size| side * size / row_size) {
            parts.push(match is_column {
                true => Rect { x: free.x, y: free.y + start, width: across, height: length },
                false => Rect { x: free.x + start, y: free.y, width: length, height: across },
            });
            start += length;
        }
        free = match is_column {
            true => Rect { x: free.x + across, width: (free.width - across).max(0.0), ..free },
            false => Rect { y: free.y + across, height: (free.height - across).max(0.0), ..free },
        };
        sizes = rest;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_have_their_areas_and_stay_inside_without_overlap() {
        let sizes = [6.0, 6.0, 4.0, 3.0, 2.0, 2.0, 1.0];
        let parts = squarify(&sizes, Rect { x: 0.0, y: 0.0, width: 6.0, height: 4.0 });
        for (index, (a, size)) in parts.iter().zip(sizes).enumerate() {
            assert!((a.width * a.height - size).abs() < 1e-9);
            assert!(a.x + a.width < 6.0 + 1e-9 && a.y + a.height < 4.0 + 1e-9);
            for b in &parts[..index] {
                let shared_width = (a.x + a.width).min(b.x + b.width) - a.x.max(b.x);
                let shared_height = (a.y + a.height).min(b.y + b.height) - a.y.max(b.y);
                assert!(shared_width.min(shared_height) < 1e-9);
            }
        }
    }
}
