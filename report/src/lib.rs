//! Statistics, pages and exports.
