//! The two controls: a solver that reads only the prompt, and a guesser.
