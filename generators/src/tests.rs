//! If one of these fails, folders that exist would stop verifying. Undo the edit, and make the
//! change as a new version beside the old one.

use live::Digest;

use crate::draw::Draw;
use crate::families::Family;
use crate::{script, set};

const UNITS: &[(&str, &str)] = &[
    ("draw/v1.rs", "75751fcb5a57e3656c2dc623bc141e787d16eda1cde745567231f25100257abd"),
    ("families/arith/v1.rs", "6bd86f7c65cb98b77a7666d3a85f2e9afbef9b55d2b0f7786224ee09026e5155"),
    ("families/logic/v1.rs", "43f79a2805f606ba0129f8be737d215134c7b145d5934fa7d375402d7c9a9de8"),
    ("families/order/v1.rs", "7251cc25c83412965c9f134791c084e2475e57f798d27796be2dfcfee9cf7128"),
    ("families/spec/v1.rs", "34a53e1676a86ba14eca0f2363c36c4c891815d3ed1ba2bbbb361b58920baed6"),
    ("families/strings/v1.rs", "24fd4a0e2be1571a7bb1d4f1f9b94ac4807d4aff6e0e1511cc34987c15acacec"),
    ("script/v1.rs", "88f6a8d6d44a5045c215b5f5c740ed5e0e5c67b0e9823cd9d7e7fc92f5e2bd01"),
    ("set/v1.rs", "cfec68fe401002ef7c37a466c90f3e855e3569ab227aca56af0baccb48642cd7"),
];

#[test]
fn released_sources_never_change() {
    for &(file, digest) in UNITS {
        let shared = Draw::named("draw/1")
            .unwrap()
            .units
            .iter()
            .chain(script::FORM_1.units)
            .find(|unit| unit.file == file);
        let unit = shared.or(Family::in_file(file).map(|family| &family.unit)).expect(file);
        assert_eq!(Digest::of(unit.source).to_hex(), digest, "{file}");
    }
    for family in Family::all().filter(|family| crate::families::DEFAULT.contains(&family.id)) {
        assert!(UNITS.iter().any(|(file, _)| *file == family.unit.file), "pin {}", family.id);
    }
}

/// The names are those that later versions are likely to take.
#[test]
fn version_1_reads_no_later_kind_of_answer() {
    for kind in ["choice", "math", "text", "json", "benign"] {
        let row = format!("[\"Q\",{{\"kind\":\"{kind}\",\"answer\":\"1\"}}]\n");
        assert_eq!(set::v1::read(row.as_bytes()).err().as_deref(), Some("row 1 is malformed"));
    }
}
