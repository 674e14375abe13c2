//! The types that can go to a device.

use std::hint::black_box;
use std::mem::{ManuallyDrop, MaybeUninit};

use crate::{Error, Result};

/// The type of a buffer's elements, or of a value that a kernel takes: any that is `Clone + 'static`.
///
/// It has the host's layout on every device, and is copied as bytes, with no call to `clone`. So the
/// build refuses one that has a destructor, and a kernel that would follow or store a pointer in one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a device",
    note = "its bytes are copied, so it must be `Clone`, with no reference and no destructor in it",
    note = "for atomics, make a buffer of numbers, and take it as a `SliceMut`"
)]
pub trait Data: Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> Data for T {}

#[inline]
pub fn refuse_destructor<T>() {
    const {
        assert!(
            !std::mem::needs_drop::<T>(),
            "a type with a destructor, such as `Vec`, `Box` or `String`, cannot go to a device; \
             use an array, or a buffer of its elements"
        );
    }
}

/// `ManuallyDrop` hides the destructor of a `Box` or a `Vec`, and safe code could take one out of each copy. Only
/// the name of a type shows that, so this misses it in a field.
pub fn refuse_hidden_destructor<T>() -> Result<()> {
    let name = std::any::type_name::<T>();
    let has_owner = |(_, inner): (&str, &str)| inner.contains("alloc::");
    if size_of::<T>() >= size_of::<usize>()
        && name.split_once("::ManuallyDrop<").is_some_and(has_owner)
    {
        return Err(Error::Invalid(format!(
            "`{name}` cannot go to a device: its bytes are copied, so what `ManuallyDrop` holds would \
             have two owners; use an array, or a buffer of its elements"
        )));
    }
    Ok(())
}

/// The bytes of `values`, to copy. Those of padding are arbitrary.
#[inline]
pub fn bytes_of<T: Data>(values: &[T]) -> &[u8] {
    // SAFETY: they lie in one slice. Rust cannot freeze padding, so `black_box` hides where it is.
    unsafe { std::slice::from_raw_parts(black_box(values.as_ptr()).cast(), size_of_val(values)) }
}

/// The bytes of `values`, to overwrite.
///
/// # Safety
/// They are left as those of valid values.
pub unsafe fn bytes_of_mut<T>(values: &mut [MaybeUninit<T>]) -> &mut [u8] {
    let len = size_of_val(values);
    // SAFETY: as in `bytes_of`.
    unsafe { std::slice::from_raw_parts_mut(black_box(values.as_mut_ptr()).cast(), len) }
}

/// # Safety
/// Each of `values` is valid.
pub unsafe fn assume_init<T>(values: Vec<MaybeUninit<T>>) -> Vec<T> {
    let mut values = ManuallyDrop::new(values);
    // SAFETY: both types have one layout, and the caller's promise.
    unsafe { Vec::from_raw_parts(values.as_mut_ptr().cast(), values.len(), values.capacity()) }
}
