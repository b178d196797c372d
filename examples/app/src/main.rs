//! A small program to try profport on: it adds up generated sums, and counts their words.

use std::collections::BTreeMap;

enum Token<'a> {
    Number(u64),
    Word(&'a str),
    Sign(char),
}

fn next_token<'a>(text: &mut &'a str) -> Option<Token<'a>> {
    *text = text.trim_start();
    let first = text.chars().next()?;
    let length = text.find(|it: char| !it.is_alphanumeric()).unwrap_or(text.len()).max(first.len_utf8());
    let (token, rest) = text.split_at(length);
    *text = rest;
    Some(match token.parse() {
        Ok(number) => Token::Number(number),
        Err(_) if first.is_alphabetic() => Token::Word(token),
        Err(_) => Token::Sign(first),
    })
}

fn add_up(mut line: &str, words: &mut BTreeMap<String, u32>) -> u64 {
    let (mut total, mut sign) = (0_u64, '+');
    while let Some(token) = next_token(&mut line) {
        match token {
            Token::Number(number) if sign == '-' => total = total.saturating_sub(number),
            Token::Number(number) => total += number,
            Token::Sign(next) => sign = next,
            Token::Word(word) => *words.entry(word.to_owned()).or_default() += 1,
        }
    }
    total
}

fn main() {
    let (fruit, mut words) = (["apples", "pears", "plums"], BTreeMap::new());
    let lines = (0..50_000).map(|n: usize| format!("{n} {} + {} - {}", fruit[n % 3], n % 97, n % 7));
    let total: u64 = lines.map(|line| add_up(&line, &mut words)).sum();
    println!("{total} {words:?}");
}
