//! Completions and manual pages.

use crate::support::Scratch;

#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Scratch::new().profport(["completions", shell]).exits(0).says("profport");
    }
}

#[test]
fn every_command_gets_a_manual_page() {
    let scratch = Scratch::new();
    scratch.profport(["man"]).exits(0).says(".TH profport 1");
    scratch.profport(["man", "-o", "man1"]).exits(0);
    assert!(scratch.read_text("man1/profport-completions.1").contains("powershell"));
}
