//! Seeded simulations. The docs state what they show, and are held to it here.

mod drift;
mod ladder;

#[track_caller]
fn assert_documented(page: &str, rows: &[String]) {
    assert!(rows.iter().all(|row| page.contains(row)), "the docs lack:\n{}", rows.join("\n"));
}
