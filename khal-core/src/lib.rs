//! The traits that a khal backend implements.
