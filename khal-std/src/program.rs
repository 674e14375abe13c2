//! The line in a program's root that gives it device code.

/// Compiles the kernels that this program can launch, and links their code into it.
///
/// Put it once in the root file of each binary, test, example, benchmark, `cdylib` and `staticlib`, in a
/// package whose `build.rs` calls `khal_build::compiler()`. In a library that is not being linked, and
/// under `cargo check`, it does nothing.
///
/// A C linker takes from a `staticlib` only the objects that it needs. So there, put it in the module of
/// a function that the C program calls.
#[macro_export]
macro_rules! kernels {
    () => {
        $crate::__kernels!();
    };
}

#[doc(hidden)]
#[macro_export]
#[cfg(not(khal_device))]
macro_rules! __kernels {
    () => {
        $crate::glue::embed_kernels!($crate);
    };
}

#[doc(hidden)]
#[macro_export]
#[cfg(khal_device)]
macro_rules! __kernels {
    () => {};
}

/// Has the loader register the `$count` parts of the table `$symbol`, which is in the archive of that name.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($symbol:literal, $count:literal) => {
        const _: () = {
            #[link(name = $symbol, kind = "static")]
            unsafe extern "C" {
                #[link_name = $symbol]
                static TABLE: u8;
            }

            extern "C" fn register() {
                // On wasm32, the linker runs the constructors at every call of an export.
                static ONCE: $crate::glue::Once = $crate::glue::Once::new();
                // SAFETY: the compiler wrote the table, as constants.
                ONCE.call_once(|| unsafe {
                    $crate::glue::register_table(&raw const TABLE, $count)
                });
            }

            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(
                target_vendor = "apple",
                unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
            )]
            #[cfg_attr(
                not(any(windows, target_vendor = "apple")),
                unsafe(link_section = ".init_array")
            )]
            static CONSTRUCTOR: extern "C" fn() = register;
        };
    };
}
