//! Offline checks of each binder's proofs and of log proofs.
