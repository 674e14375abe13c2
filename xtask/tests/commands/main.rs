//! The commands, run as a user runs them, and the projects that `new` writes.

mod ambiguous;
mod archives;
mod difftest;
mod doctor;
mod inspect;
mod installed;
mod new;
mod project;
mod rebuilds;
mod shaders;
