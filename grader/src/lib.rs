//! The marking rules: from a raw file and a question to an outcome.
