//! How many claims a clean sample vouches for.

/// The fewest of `claimed` answers that are right, at 95%, once `opened` of them, picked at random,
/// were all right. The owner is taken to have drawn `tries` samples and shown the best.
pub fn lower_bound(claimed: u32, opened: u32, tries: u32) -> u32 {
    let risk = 0.05 / f64::from(tries);
    // The chance that the sample misses every false claim. SPEC.md fixes the order of these steps.
    let mut missed = 1.0;
    for left in (opened + 1..=claimed).rev() {
        missed = missed * f64::from(left - opened) / f64::from(left);
        if missed <= risk {
            return left;
        }
    }
    opened
}
