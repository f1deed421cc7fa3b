//! The roles as separate processes. What lies under `services` runs through `scripts/test-services`.

mod site;
mod starting;

mod services {
    mod chaos;
    mod endpoints;
    mod metrics;
    mod outages;
    mod proctor;
    mod queue;
    mod requests;
    mod scripts;
    mod store;
}
