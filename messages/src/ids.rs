use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$more:meta])* $name:ident($inner:ty)) => {
        $(#[$more])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(
    /// A model's place in the panel, from 0.
    #[derive(Copy)]
    MemberId(u32)
);
id!(
    /// A question's number on the paper, from 1.
    #[derive(Copy)]
    QuestionId(u32)
);
id!(
    /// Names a sitting's queues: the id in its request or, before A, that of its check.
    SittingId(Arc<str>)
);
id!(
    /// Drawn at random when a worker starts.
    #[derive(Copy)]
    WorkerId(u64)
);

impl QuestionId {
    /// For a call that belongs to no known question.
    pub const NONE: Self = Self(0);
}

impl MemberId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
