//! `doctor`.

use crate::project::{assert_has, fail, succeed, xtask};

#[test]
fn it_lists_the_toolchain_and_says_why_a_backend_is_missing() {
    let mut command = xtask("doctor");
    command.env("VK_ICD_FILENAMES", "/no/driver.json").env("VK_DRIVER_FILES", "/no/driver.json");
    let text = succeed(command.env("CUDA_VISIBLE_DEVICES", ""));
    for part in
        ["rustc 1.", "libLLVM    LLVM 2", "cpu:0", "subgroups of 32 lanes", "default    cpu"]
    {
        assert_has(&text, part);
    }
    for backend in ["cuda", "vulkan"] {
        assert_has(&text, &format!("missing    cannot open the device `{backend}`: "));
    }
}

#[test]
fn with_no_usable_llvm_it_says_what_it_found_and_what_to_do() {
    let text = fail(xtask("doctor").env("KHAL_LIBLLVM", "libm.so.6"));
    for part in ["libm.so.6: it is no libLLVM", "help: set KHAL_LIBLLVM", "cpu:0"] {
        assert_has(&text, part);
    }
}
