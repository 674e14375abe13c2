//! The commands, run as a user runs them, and the projects that `new` writes.

mod agreement;
mod ambiguous;
mod archives;
mod difftest;
mod doctor;
mod edits;
mod first_build;
mod inspect;
mod installed;
mod linking;
mod new;
mod project;
mod rebuilds;
mod shaders;
