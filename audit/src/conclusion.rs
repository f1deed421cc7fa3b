use exam_verifier::Verdict;

/// How a command over folders ends. Of several, the greatest stands: a contradiction outranks a
/// fault of ours, which outranks a failed gate, which outranks missing evidence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    #[default]
    Accept,
    NoEvidence,
    GateFailed,
    Error,
    Reject,
}

impl Conclusion {
    pub const fn exit_code(self) -> u8 {
        match self {
            Self::Accept => Verdict::Accept.exit_code(),
            Self::Reject => Verdict::Reject.exit_code(),
            Self::NoEvidence => Verdict::NoEvidence.exit_code(),
            Self::Error => 3,
            Self::GateFailed => 4,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::*;

    #[test]
    fn exit_codes_rank_as_the_help_says() {
        let mut all = [Reject, Accept, Error, NoEvidence, GateFailed];
        all.sort();
        assert_eq!(all.map(|it| it.exit_code()), [0, 2, 4, 3, 1]);
    }
}
