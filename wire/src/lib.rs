//! Each provider's request and reply bodies, as the marking rules read them.
