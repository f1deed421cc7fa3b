#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
#[strum(serialize_all = "SCREAMING-KEBAB-CASE", const_into_str)]
pub enum Verdict {
    Accept,
    /// Something that is present disagrees.
    Reject,
    /// Something is absent, unknown or untrusted.
    NoEvidence,
}

impl Verdict {
    pub const fn exit_code(self) -> u8 {
        match self {
            Self::Accept => 0,
            Self::Reject => 1,
            Self::NoEvidence => 2,
        }
    }
}
