//! The built-in providers. No I/O happens here. A request records the defaults that were used, so
//! they may change from one release to the next.

mod azure;
mod bedrock;
mod ignored;
mod provider;
mod routes;
mod table;
mod token_limit;
mod vendors;
mod vertex;

use exam_format::Api;
pub use ignored::ignored_setting;
pub use provider::{LookUp, Provider, Variables};
pub use routes::{below, is_private, model_path, parse_url};
pub use table::BUILT_IN;
pub use token_limit::{default_limit, needs_stream};
pub use vendors::is_vendors_own;

/// The provider of the two controls, which answer in the worker and call no server.
pub const CONTROL: &str = "control";

pub fn built_in(name: &str) -> Option<&'static Provider> {
    BUILT_IN.iter().find(|provider| provider.name == name)
}

/// Any name that is not built in is an endpoint of the user's, which has the usual habits.
pub fn named(name: &str) -> &'static Provider {
    built_in(name).unwrap_or(&Provider::USUAL)
}

/// `None` for a name that is not built in.
pub fn default_api(name: &str, id: &str) -> Option<Api> {
    if name == CONTROL { Some(Api::Control) } else { built_in(name).map(|it| (it.api)(id)) }
}

pub fn names<'a>() -> Vec<&'a str> {
    BUILT_IN.iter().map(|provider| provider.name).chain([CONTROL]).collect()
}
