//! The commands, run as a user runs them.

mod difftest;
mod shaders;
