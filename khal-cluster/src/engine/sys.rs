//! The part of NCCL 2's API that khal uses. A device pointer is a `u64`.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_void};

use khal::{Error, Result};
use libloading::Library;

pub type Communicator = *mut c_void;
pub type Stream = *mut c_void;

/// `ncclUint8`
pub const BYTE: c_int = 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct UniqueId(pub [u8; 128]);

macro_rules! functions {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($type),*) -> $result,)*
        }

        impl Functions {
            /// The library stays loaded, since it has threads of its own.
            pub fn load() -> Result<Self, libloading::Error> {
                // SAFETY: NCCL may be loaded at any time, and each field has its symbol's type.
                unsafe {
                    let library = Box::leak(Box::new(Library::new("libnccl.so.2")?));
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* })
                }
            }
        }
    };
}

functions! {
    ncclAllGather(u64, u64, usize, c_int, Communicator, Stream) -> c_int;
    ncclAllReduce(u64, u64, usize, c_int, c_int, Communicator, Stream) -> c_int;
    ncclBroadcast(u64, u64, usize, c_int, c_int, Communicator, Stream) -> c_int;
    ncclCommDestroy(Communicator) -> c_int;
    ncclCommInitRank(*mut Communicator, c_int, UniqueId, c_int) -> c_int;
    ncclGetErrorString(c_int) -> *const c_char;
    ncclGetUniqueId(*mut UniqueId) -> c_int;
    ncclGroupEnd() -> c_int;
    ncclGroupStart() -> c_int;
    ncclRecv(u64, usize, c_int, c_int, Communicator, Stream) -> c_int;
    ncclReduceScatter(u64, u64, usize, c_int, c_int, Communicator, Stream) -> c_int;
    ncclSend(u64, usize, c_int, c_int, Communicator, Stream) -> c_int;
}

impl Functions {
    pub fn check(&self, code: c_int, action: &'static str) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: it gives a static string for any code.
        let text = unsafe { CStr::from_ptr((self.ncclGetErrorString)(code)) }.to_string_lossy();
        Err(Error::Driver { backend: "NCCL", action, cause: text.into_owned() })
    }
}
