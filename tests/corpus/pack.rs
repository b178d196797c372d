//! Packs of real programs.

use crate::support::{Scratch, corpus};

#[test]
fn a_pack_is_no_larger_than_its_profile_and_ports_as_its_parts_do() {
    for program in ["luau", "rust"] {
        let (scratch, file) = (Scratch::new(), |name| corpus(&format!("{program}/{name}")));
        let (profile, from, target) = (file("linux/native.profdata"), file("linux/ir"), file("msvc/ir"));
        scratch.profport(["pack", "-o", "pack", "--from", &from, &profile]).exits(0);
        assert!(scratch.read("pack").len() <= scratch.read(&profile).len(), "{program}");
        scratch.profport(["port", "pack", &target, "-o", "from-pack"]).exits(0);
        scratch.profport(["port", &profile, &target, "--from", &from, "-o", "from-parts"]).exits(0);
        assert!(scratch.read("from-pack") == scratch.read("from-parts"), "{program}");
    }
}
