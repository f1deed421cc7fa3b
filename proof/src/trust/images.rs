//! The PCR0 of each enclave image that BitGraph has published.

use jiff::civil::{Date, date};

use super::Image;

const GENESIS: &str = "8530a6399399c4f23d89f5a1faa2e8bf2e09a5959f117070fca08148377f92c902c695fc926c17f67f35f110327dca92";
const V2: &str = "bb9dd158703603ec222fe565495ceaa7edc08f665da5c1cddad91442ac2211731390267036d79deb720d13fb704f648a";
const V4: &str = "e2fccbae77ee40aac4830e84f195e05d69eb4547bbd961f4d3459feba10807140424aca42ad03810354982598c86b9cb";
const V5: &str = "6483cedffed74680ffb287507744a398b288c3fb943eb3f2e4fe889f8b60b3d575ad8942350360b69a1bd7bf713df27f";
const V6: &str = "cd8ba52d340fb1be78610b59953ded2ceca23be1cfcc7ab504a26b8fdcd7ba92090f49e28a32d008df046ec4212f77bf";
const V7: &str = "394c3cf515651dc27187d85e4716c12dfeb99c1227f1fe0eacfaa427d80018e1a28ebba9469e99c7936601f901d74e1d";
const V8: &str = "eccfc1c78006f4b74f929c992785575c908a0f60eca08ff638cd6c0842f993f182ebb002457b8ef3e732a6a10805c72b";
const V9: &str = "934feb8bb6f4f7e2d2f85d902a7d5edd0981f706d9d2385638988ac096a05ea0583c3d00eef2a7947865ec66efc1fcf8";
const V10: &str = "5a947cc66095adcceefa9e5ece5d1416dfe08c3470df1bcaa5b2bc5267b0480e6cdc172fe077cd06b0afb07614307973";
const V11: &str = "d9128d67c406a30f988f74ece8b5cced5c9a96491289037f50bddb5f10aac2bc9d1d315dd7bf65428899ccde72b95b86";
pub(crate) const V12: &str = "cf1ca497e1c3f678cce99ec2215f3991c72fd1b54f083a1f58563e88f5fe742e5190c7ebaf27f3aa98622605687e27c9";
pub(crate) const V13: &str = "adaad0bef62292d35197ae8db19e40685229f1a1e6070a7c77a148c4ada88ee66a1ca50819eebc2017c6716a49f2692f";

/// Images before v12 could also bind in two steps, which shows the nonce before the digest is fixed.
/// Each has the last day on which BitGraph accepts it.
const EARLIER: [(&str, &str, Date); 10] = [
    ("genesis", GENESIS, date(2026, 7, 4)),
    ("v2", V2, date(2026, 7, 12)),
    ("v4", V4, date(2026, 8, 5)),
    ("v5", V5, date(2026, 9, 12)),
    ("v6", V6, date(2026, 9, 13)),
    ("v7", V7, date(2026, 9, 14)),
    ("v8", V8, date(2026, 10, 7)),
    ("v9", V9, date(2026, 10, 15)),
    ("v10", V10, date(2026, 10, 24)),
    ("v11", V11, date(2026, 10, 25)),
];

/// They are named so that their proofs are not taken for forgeries.
pub(crate) fn earlier(pcr0: &str) -> Option<&'static str> {
    EARLIER.iter().find(|image| image.1 == pcr0).map(|image| image.0)
}

/// They are accepted only for a held slot.
pub(crate) fn all_earlier() -> [Image; 10] {
    EARLIER.map(|(name, pcr0, last)| Image {
        name: name.into(),
        pcr0: pcr0.into(),
        accepted_through: Some(last),
    })
}
