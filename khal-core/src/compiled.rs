//! What the kernel compiler gives to every backend whose kernels it compiles.
//!
//! The compiler knows these functions by path and replaces them. On the host they panic.

use core::any::TypeId;
use core::hash::{Hash, Hasher};

use crate::Pod;
use crate::status::Status;

/// Declares functions whose bodies a `Target` supplies, finding them by their path.
///
/// Keep their arguments and results to numbers and pointers, which cross unchanged.
#[macro_export]
macro_rules! intrinsics {
    ($($(#[$meta:meta])* $visibility:vis fn $name:ident$(<$generic:ident>)?($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        $(
            $(#[$meta])*
            #[inline]
            $visibility fn $name$(<$generic>)?($($argument: $type),*) $(-> $result)? {
                let _ = ($($argument,)*);
                panic!(concat!("`", stringify!($name), "` exists only in compiled kernels"))
            }
        )*
    };
}

intrinsics! {
    /// The driver's status block.
    pub fn status() -> *mut Status;
    /// The number that the driver gave this launch.
    pub fn launch_number() -> u32;
    /// The start of the workgroup memory that was sized at launch.
    pub fn launch_sized_memory() -> *mut u8;
    /// Asks for the loop around the call to be unrolled `times` times, or wholly if that is zero.
    pub fn unroll(times: u32);
    /// One statement of [inline assembly](crate::assembly), whose operands are in `words`.
    pub(crate) fn assembly(text: *const u8, len: usize, kinds: *const u8, count: usize, words: *mut u64);
    fn workgroup_width() -> u32;
    fn workgroup_height() -> u32;
    fn workgroup_depth() -> u32;
    fn allocate_workgroup_memory(key: u64, bytes: usize, align: usize) -> *mut u8;
    fn require_feature(name: *const u8, len: usize);
    fn has_feature(name: *const u8, len: usize) -> bool;
}

/// The kernel's workgroup size, as constants.
#[inline]
pub fn workgroup_size() -> [u32; 3] {
    [workgroup_width(), workgroup_height(), workgroup_depth()]
}

/// [`Memory::workgroup_memory`](crate::Memory::workgroup_memory), laid out by the compiler.
#[inline]
pub fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
    let bytes = len.saturating_mul(size_of::<T>());
    allocate_workgroup_memory(type_key::<(Key, T)>(), bytes, align_of::<T>()).cast()
}

/// A number that tells `T` from the program's other types.
#[inline]
pub fn type_key<T: 'static>() -> u64 {
    let mut key = Word(0);
    TypeId::of::<T>().hash(&mut key);
    key.0
}

/// Whether the device has a [`feature`](crate::feature). The answer is a constant: a kernel that
/// asks is compiled once for each of the target's tiers in which the answers change its code.
#[inline]
pub fn has(feature: &'static str) -> bool {
    has_feature(feature.as_ptr(), feature.len())
}

/// Makes the kernel need a [`feature`](crate::feature) of the device, if this call can be reached.
#[inline]
pub fn require(feature: &'static str) {
    require_feature(feature.as_ptr(), feature.len());
}

/// Turns a `TypeId`, which is already a hash, into a number that the optimiser can work out.
struct Word(u64);

impl Hasher for Word {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = self.0.rotate_left(8) ^ word;
    }
}
