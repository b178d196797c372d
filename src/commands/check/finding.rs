//! One diagnosis, with its cure.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::text::{count, shorten};

/// A diagnosis drawn from many records.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// Stable, for scripts.
    pub id: &'static str,
    /// What was seen.
    pub text: String,
    /// The crates or paths concerned, most important first.
    pub items: Vec<String>,
    /// What to do about it.
    pub advice: &'static str,
}

impl Finding {
    pub(super) fn new(id: &'static str, text: impl Into<String>, advice: &'static str) -> Self {
        Self { id, text: text.into(), items: Vec::new(), advice }
    }

    /// The finding about these items, if there are any.
    pub(super) fn about(self, items: impl IntoIterator<Item = String>) -> Option<Self> {
        Some(Self { items: items.into_iter().collect(), ..self }).filter(|it| !it.items.is_empty())
    }

    /// One paragraph that names up to `most` items.
    pub fn paragraph(&self, most: usize) -> String {
        let mut items: Vec<_> = self.items.iter().take(most).map(|item| shorten(item, 240)).collect();
        if self.items.len() > most {
            items.push(format!("and {} more", count(self.items.len() - most)).into());
        }
        let colon = if items.is_empty() { "" } else { ": " };
        format!("{}{colon}{}. {}", self.text, items.join(", "), self.advice)
    }
}
