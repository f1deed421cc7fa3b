//! Clients that bind a request and a sheet.
