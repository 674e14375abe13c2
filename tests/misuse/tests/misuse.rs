//! Programs that must not compile, each beside what rustc says of it.
//!
//! `TRYBUILD=overwrite cargo test -p misuse-tests` rewrites those messages.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/programs/*.rs");
}
