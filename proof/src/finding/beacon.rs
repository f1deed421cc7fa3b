use der::asn1::ObjectIdentifier;

/// What is wrong with a time stamp or a drand round.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BeaconFlaw {
    #[error("the time stamp is not base64")]
    NotBase64,
    #[error("the time stamp is longer than {most} bytes")]
    TooLong { most: usize },
    #[error("the time stamp cannot be parsed: {0}")]
    NotDer(der::Error),
    #[error("the authority granted no time stamp")]
    NotGranted { status: Option<u8> },
    #[error("the time stamp is not CMS signed data")]
    NotSignedData,
    #[error("the signed data is not a time stamp")]
    NotAStamp,
    #[error("the time stamp's version is not 1")]
    OtherVersion(u8),
    #[error("the time stamp's genTime is not a time in UTC")]
    BadTime,
    #[error("the time stamp is not of a SHA-256 digest")]
    NotSha256,
    #[error("the time stamp is of other bytes")]
    OtherBytes,
    #[error("the time stamp does not have exactly one signer")]
    NotOneSigner,
    #[error("the time stamp does not list its signer's hash")]
    UnlistedHash,
    #[error("the time stamp repeats the attribute {0}")]
    RepeatedAttribute(ObjectIdentifier),
    #[error("the time stamp's signed content type is not TSTInfo")]
    OtherContentType,
    #[error("the time stamp's content is not what was signed")]
    ChangedContent,
    #[error("the time stamp has more than {most} certificates")]
    TooManyCertificates { most: usize },
    #[error("the time stamp does not sign for its signer's certificate")]
    NoCertificateHash,
    #[error("the signer's certificate is not the one that the time stamp signs for")]
    OtherCertificate,
    #[error("the time stamp names another signer than the one it signs for")]
    OtherSigner,
    #[error("the signer's certificate cannot be used: {0}")]
    UnusableCertificate(String),
    #[error("the time stamp's signature does not verify")]
    BadStampSignature,
    #[error("the signer's certificate does not have time stamping as its one, critical key usage")]
    NotATimeAuthority,
    #[error("the signer's certificate is not valid at the time of the stamp")]
    LapsedCertificate { time_ms: i64 },
    #[error("drand has no round {0}")]
    NoSuchRound(u64),
    #[error("the signature of drand round {0} does not verify")]
    BadRoundSignature(u64),
    #[error("the round's randomness is not the hash of its signature")]
    OtherRandomness,
    #[error("a drand round on its own binds no file")]
    RoundWithArtifact,
    #[error("the proof's drand chain is not the one that the request names")]
    OtherChain { named: String, found: String },
    #[error("the request names drand round {named}, and the proof has round {found}")]
    OtherRound { named: u64, found: u64 },
}
