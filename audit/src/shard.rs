use std::fmt;
use std::str::FromStr;

use exam_format::Digest;

/// One of `count` disjoint parts of an archive. A folder's part depends only on its path there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub(crate) fn holds(self, path: &str) -> bool {
        let [a, b, c, d, ..] = Digest::of(path).0;
        u32::from_be_bytes([a, b, c, d]) % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|it| it.index < it.count);
        shard.ok_or("expected I/N with I counted from 0, such as 0/4 to 3/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_shard_in_every_release() {
        // SHA-256("abc") starts with ba7816bf, which is 3,128,432,319.
        assert!(Shard { index: 319, count: 1000 }.holds("abc"));
    }

    #[test]
    fn shards_count_from_zero() {
        assert_eq!("0/1".parse(), Ok(Shard { index: 0, count: 1 }));
        for wrong in ["1/1", "0/0", "-1/2", "2", "a/b"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
