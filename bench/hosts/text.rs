//! Seeded text for the Rust workloads.

const WORDS: [&str; 12] =
    ["the", "profile", "of", "a", "branch", "counts", "naïve", "edges", "and", "seldom", "runs,", "12"];

pub struct Writer {
    state: u32,
    is_skewed: bool,
}

impl Writer {
    /// The workload `other` has another seed, and favours the later alternatives of every choice.
    pub fn of_arguments() -> Self {
        let is_skewed = std::env::args().any(|argument| argument == "other");
        Self { state: 1 + u32::from(is_skewed), is_skewed }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let first = self.evenly_below(limit);
        if self.is_skewed { first.max(self.evenly_below(limit)) } else { first }
    }

    fn evenly_below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.state >> 16) as usize % limit
    }

    pub fn words(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| WORDS[self.below(WORDS.len())]).collect::<Vec<_>>().join(" ")
    }
}
