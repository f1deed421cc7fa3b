//! Where a sitting lies in the store.

use anyhow::Result;
use exam_format::Digest;
use exam_format::layout::{FOLDER_SUFFIX, INDEX, OPENING, PACK_SUFFIX, REGISTRY_DIR, SITTING_DIR};
use exam_plan::BadPlan;
use exam_transport::Store;
use jiff::Timestamp;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SittingPaths {
    pub name: String,
    /// `NAME.exam/` and not `NAME/LABEL.exam/`.
    single: bool,
}

impl SittingPaths {
    /// The paths of the sitting that has this name, or else of a new one in the given shape.
    pub async fn find(store: &Store, name: &str, single: bool) -> Result<Self> {
        let wanted = Self { name: checked(name)?, single };
        let other = Self { single: !single, ..wanted.clone() };
        let is_other =
            !store.exists(&wanted.opening()).await? && store.exists(&other.opening()).await?;
        Ok(if is_other { other } else { wanted })
    }

    /// The date and time, and a tail that keeps two runs in one second apart.
    pub fn new_name() -> String {
        format!("{}-{:04x}", Timestamp::now().strftime("%Y-%m-%dT%H%M%SZ"), fastrand::u16(..))
    }

    pub fn root(&self) -> String {
        if self.single { format!("{}{FOLDER_SUFFIX}", self.name) } else { self.name.clone() }
    }

    /// The directory of the store that holds the sitting.
    pub fn parent(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(parent, _)| parent)
    }

    pub fn folder(&self, label: &str) -> String {
        if self.single { self.root() } else { format!("{}/{label}{FOLDER_SUFFIX}", self.name) }
    }

    pub fn is_single(&self) -> bool {
        self.single
    }

    pub(crate) fn pack(&self) -> String {
        format!("{}{PACK_SUFFIX}", self.name)
    }

    /// A single folder has its own report and no index.
    pub fn index(&self) -> Option<String> {
        (!self.single).then(|| format!("{}/{INDEX}", self.name))
    }

    /// Outside the sitting, so that a bind that fails leaves no folder for a verifier to find.
    pub(crate) fn draft(&self) -> String {
        format!(".exam-draft-{}", Digest::of(&self.name).to_hex())
    }

    pub fn opening(&self) -> String {
        format!("{}/{OPENING}", self.root())
    }

    pub(crate) fn seal(&self, label: &str) -> String {
        self.record(&format!("sealed/{label}.json"))
    }

    /// Why a model was last left open.
    pub(crate) fn cause(&self, label: &str) -> String {
        self.record(&format!("open/{label}.txt"))
    }

    /// A directory that workers write in.
    pub(crate) fn bills(&self, label: &str) -> String {
        self.record(&format!("bills/{label}"))
    }

    pub(crate) fn pacing(&self) -> String {
        self.record("pacing.json")
    }

    pub(crate) fn reported(&self) -> String {
        self.record("reported.json")
    }

    pub(crate) fn expiry(&self) -> String {
        self.record("expired.txt")
    }

    fn record(&self, file: &str) -> String {
        format!("{}/{SITTING_DIR}/{file}", self.root())
    }
}

/// Takes a name as a shell completes it, and refuses one that some store or file system would not keep as it is.
fn checked(typed: &str) -> Result<String, BadPlan> {
    let name = typed.trim_start_matches("./").trim_end_matches('/');
    let name = name.strip_suffix(FOLDER_SUFFIX).or(name.strip_suffix(PACK_SUFFIX)).unwrap_or(name);
    let refuse = |why: &str| Err(BadPlan(format!("the name {typed:?} {why}")));
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        return refuse(
            "leaves the store: give the directory with --store, and the rest with --name",
        );
    }
    if name.contains(['{', '}']) {
        return refuse("has an unknown placeholder: there are only {date} and {time}");
    }
    if name.chars().any(|c| c.is_control() || r#"\<>"|?*#%^`[]~"#.contains(c)) {
        return refuse(r#"may not hold a control character or any of \ < > " | ? * # % ^ ` [ ] ~"#);
    }
    for part in name.split('/') {
        if part.is_empty() || part.len() > 200 || part.starts_with('.') {
            return refuse("needs parts of 1 to 200 bytes that do not start with '.'");
        }
        if part == REGISTRY_DIR || part.ends_with(FOLDER_SUFFIX) || part.ends_with(PACK_SUFFIX) {
            return refuse("would put the sitting inside the log or inside another folder");
        }
    }
    Ok(name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_completed_path_names_its_sitting() {
        for typed in ["nightly/a", "./nightly/a/", "nightly/a.exam", "nightly/a.exam/"] {
            assert_eq!(checked(typed).unwrap(), "nightly/a");
        }
    }

    #[test]
    fn a_name_cannot_leave_the_store_or_enter_other_evidence() {
        for typed in [
            "",
            "/tmp/a",
            "../a",
            "a/../../b",
            "a//b",
            "a.exam/raw",
            "exam-registry/x",
            "a\nb",
            "{hour}",
        ] {
            assert!(checked(typed).is_err(), "{typed:?}");
        }
    }
}
