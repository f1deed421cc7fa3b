//! Derives papers from a bank and a nonce.
