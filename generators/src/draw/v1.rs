//! The draw, version 1: from a nonce to each question's family and random numbers, and the words
//! that every family shares. Frozen: a change is a new version beside this one.

use exam_format::Key;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

pub type Seed = [u8; 32];

/// The seed of a whole paper.
pub fn paper_seed(nonce: &[u8; 32], bank_digest: &[u8; 32]) -> Seed {
    Sha256::digest([b"exam/2\0", &nonce[..], b"\0", bank_digest].concat()).into()
}

/// One question's place on the paper.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    /// An index into the bank's families.
    pub family: usize,
    /// How many questions of that family come before this one.
    pub ordinal: usize,
    pub seed: Seed,
}

/// The paper's questions in order, given how many each family has.
pub fn slots(seed: &Seed, counts: &[u32]) -> Vec<Slot> {
    let mut rng = Rng::new(seed);
    let mut open: Vec<usize> = (0..counts.len()).filter(|&family| counts[family] > 0).collect();
    let mut drawn = vec![0; counts.len()];
    let mut slots = Vec::new();
    while !open.is_empty() {
        let at = rng.int(open.len());
        let family = open[at];
        slots.push(Slot { family, ordinal: drawn[family], seed: rng.generate() });
        drawn[family] += 1;
        if drawn[family] == counts[family] as usize {
            open.remove(at);
        }
    }
    slots
}

const BLOCK: usize = 128;

/// HMAC_DRBG with SHA-256 (NIST SP 800-90A, 10.1.2), and the draws made from it.
#[derive(Clone)]
pub struct Rng {
    keyed: Hmac<Sha256>,
    value: [u8; 32],
    /// A block of output, and how much of it is used.
    ahead: Option<([u8; BLOCK], usize)>,
}

impl Rng {
    /// Each `u32` is one whole Generate(4).
    pub fn new(seed: &[u8]) -> Self {
        let mut rng = Self { keyed: keyed(&[0; 32]), value: [1; 32], ahead: None };
        rng.update(0, seed);
        rng.update(1, seed);
        rng
    }

    /// Each `u32` is the next four bytes of a Generate(128), which takes a twentieth of the work.
    pub fn reading_ahead(seed: &[u8]) -> Self {
        Self { ahead: Some(([0; BLOCK], BLOCK)), ..Self::new(seed) }
    }

    pub fn generate<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        for chunk in bytes.chunks_mut(32) {
            self.value = self.mac(&[]);
            chunk.copy_from_slice(&self.value[..chunk.len()]);
        }
        self.update(0, &[]);
        bytes
    }

    fn update(&mut self, round: u8, data: &[u8]) {
        self.keyed = keyed(&self.mac(&[&[round], data]));
        self.value = self.mac(&[]);
    }

    /// The HMAC of the value and then the parts.
    fn mac(&self, parts: &[&[u8]]) -> [u8; 32] {
        let mut mac = self.keyed.clone();
        mac.update(&self.value);
        parts.iter().for_each(|part| mac.update(part));
        mac.finalize().into_bytes().into()
    }

    pub fn u32(&mut self) -> u32 {
        if matches!(self.ahead, Some((_, BLOCK))) {
            self.ahead = Some((self.generate(), 0));
        }
        let Some((block, used)) = &mut self.ahead else {
            return u32::from_be_bytes(self.generate());
        };
        *used += 4;
        u32::from_be_bytes(std::array::from_fn(|i| block[*used - 4 + i]))
    }

    /// From 0 to `n - 1`, without bias. `int(1)` still takes a draw.
    pub fn int(&mut self, n: usize) -> usize {
        let (n, all) = (n as u64, 1 << 32);
        assert!((1..=all).contains(&n), "a draw has from 1 to 2^32 outcomes");
        loop {
            let draw = u64::from(self.u32());
            if draw < all - all % n {
                return (draw % n) as usize;
            }
        }
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.int((high - low + 1) as usize) as i64
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.int(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for i in (1..items.len()).rev() {
            items.swap(i, self.int(i + 1));
        }
    }

    /// A number of exactly this many digits, at most 38.
    pub fn big_digits(&mut self, digits: usize) -> u128 {
        let first = self.between(1, 9) as u128;
        (1..digits).fold(first, |number, _| number * 10 + self.int(10) as u128)
    }

    /// `count` different items, in the order drawn: the first steps of a shuffle from the front.
    pub fn sample<T: Copy>(&mut self, items: &[T], count: usize) -> Vec<T> {
        let mut items = items.to_vec();
        for i in 0..count {
            let other = i + self.int(items.len() - i);
            items.swap(i, other);
        }
        items.truncate(count);
        items
    }
}

fn keyed(key: &[u8; 32]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes a key of any length")
}

/// None is an everyday English word, or the start of another.
pub const NAMES: [&str; 48] = [
    "Adaeze", "Amir", "Anika", "Beatriz", "Boris", "Carmen", "Chidi", "Dalia", "Dmitri", "Elif",
    "Emeka", "Farah", "Felix", "Goran", "Greta", "Hamza", "Hiro", "Ingrid", "Isaac", "Javier",
    "Jelena", "Kavya", "Kwame", "Leila", "Lucas", "Mateo", "Mirela", "Nadia", "Nikos", "Olga",
    "Oscar", "Pablo", "Priya", "Quentin", "Rafael", "Renata", "Sanjay", "Sofia", "Tariq", "Thandi",
    "Ulrich", "Valeria", "Viktor", "Wanda", "Ximena", "Yusuf", "Zainab", "Zoltan",
];

/// The names in alphabetical order, which says nothing about an answer.
pub fn roll_call(names: &[&str]) -> String {
    let mut names = names.to_vec();
    names.sort_unstable();
    names.join(", ")
}

/// The whole prompt: the question, an empty line, and the form that the answer must take.
pub fn prompt(question: &str, key: &Key) -> String {
    let answer = match key {
        Key::Integer(_) => "the integer, written in digits",
        Key::String(_) => "your answer",
        Key::List(_) => "the items in order, separated by commas",
        Key::Javascript { function, .. } => {
            let form = "Reply with one fenced JavaScript code block that defines the function";
            return [question, "\n\n", form, " `", function, "`."].concat();
        }
    };
    let form = "End your reply with a line that starts with \"ANSWER:\" and then gives only ";
    [question, "\n\n", form, answer, "."].concat()
}
