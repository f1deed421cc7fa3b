//! Writes each target's seeds where `cargo fuzz` looks for them.

fn main() {
    for target in exam_fuzz::TARGETS {
        let seeds =
            (target.seeds)().into_iter().enumerate().map(|(at, seed)| (format!("seed-{at}"), seed));
        let corpus =
            std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target.name);
        exam_fixtures::write_folder(&corpus, &seeds.collect());
    }
}
