use super::v1::{NAMES, Rng, slots};

fn counting() -> [u8; 32] {
    std::array::from_fn(|i| i as u8)
}

#[test]
fn each_u32_is_one_generate_unless_reading_ahead() {
    let mut rng = Rng::new(&counting());
    assert_eq!([rng.u32(), rng.u32(), rng.u32()], [0x3226_437d, 0x68dd_f0df, 0x8a3a_c941]);

    let (mut plain, mut ahead) = (Rng::new(&counting()), Rng::reading_ahead(&counting()));
    let blocks = [plain.generate::<128>(), plain.generate()].concat();
    let drawn: Vec<u8> = (0..64).flat_map(|_| ahead.u32().to_be_bytes()).collect();
    assert_eq!(drawn, blocks);
    assert_eq!(hex::encode(&drawn[..12]), "3226437dd9f98b17591aad73");
}

#[test]
fn int_takes_a_draw_for_one_outcome_and_redraws_a_biased_one() {
    let mut rng = Rng::new(&counting());
    assert_eq!((rng.int(1), rng.int(1 << 32)), (0, 0x68dd_f0df));
    // The next u32 is 0x8a3ac941, past the last whole multiple of this.
    let mut redrawn = rng.clone();
    let fair = std::iter::repeat_with(|| rng.u32()).find(|&draw| draw <= 1 << 31).unwrap();
    assert_eq!(redrawn.int((1 << 31) + 1), fair as usize);
}

#[test]
fn every_family_gets_its_count_in_order() {
    let slots = slots(&counting(), &[3, 0, 5]);
    let ordinals =
        |family| slots.iter().filter(|s| s.family == family).map(|s| s.ordinal).collect::<Vec<_>>();
    assert_eq!(
        [ordinals(0), ordinals(1), ordinals(2)],
        [vec![0, 1, 2], vec![], vec![0, 1, 2, 3, 4]]
    );
    // int(2) of 3226437d, and then a Generate(32).
    assert_eq!((slots[0].family, &slots[0].seed[..4]), (2, &[0x68, 0xdd, 0xf0, 0xdf][..]));
}

#[test]
fn no_name_starts_another() {
    assert!(NAMES.is_sorted_by(|a, b| a < b && !b.starts_with(a)));
}
