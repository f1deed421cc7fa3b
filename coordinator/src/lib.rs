//! Plans, the sitting's state machine and the grader role.
