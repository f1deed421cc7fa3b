mod count;
mod sample;
mod set;

fn require_in_spec(values: impl IntoIterator<Item = String>) {
    let spec = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../SPEC.md")).unwrap();
    let absent = Vec::from_iter(values.into_iter().filter(|value| !spec.contains(value)));
    assert!(absent.is_empty(), "SPEC.md lacks {absent:#?}");
}
