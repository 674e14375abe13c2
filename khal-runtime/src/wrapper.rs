//! For types that hold a buffer beside another library's handle to the same memory.

/// Gives `$wrapper<T>`, which has a field `buffer`, the methods and conversions of a `Buffer`. It gets no
/// `DerefMut`, with which a swap could part the buffer from the handle.
#[doc(hidden)]
#[macro_export]
macro_rules! wrap_buffer {
    ($wrapper:ident) => {
        impl<T> std::ops::Deref for $wrapper<T> {
            type Target = $crate::Buffer<T>;

            fn deref(&self) -> &$crate::Buffer<T> {
                &self.buffer
            }
        }

        impl<'a, T: $crate::Pod> From<&'a $wrapper<T>> for $crate::BufferSlice<'a, T> {
            fn from(wrapper: &'a $wrapper<T>) -> Self {
                Self::from(&wrapper.buffer)
            }
        }

        impl<'a, T: $crate::Pod> From<&'a mut $wrapper<T>> for $crate::BufferSlice<'a, T> {
            fn from(wrapper: &'a mut $wrapper<T>) -> Self {
                Self::from(&wrapper.buffer)
            }
        }

        impl<'a, T: $crate::Pod> From<&'a mut $wrapper<T>> for $crate::BufferSliceMut<'a, T> {
            fn from(wrapper: &'a mut $wrapper<T>) -> Self {
                Self::from(&mut wrapper.buffer)
            }
        }

        $crate::wrap_buffer!(@forward $wrapper:
            slice_mut[](range: impl std::ops::RangeBounds<usize>) -> $crate::BufferSliceMut<'_, T>;
            split_at_mut[](middle: usize) -> ($crate::BufferSliceMut<'_, T>, $crate::BufferSliceMut<'_, T>);
            cast_mut[U: $crate::Pod]() -> $crate::BufferSliceMut<'_, U>;
            view_mut[const N: usize](shape: [usize; N]) -> $crate::BufferViewMut<'_, T, N>;
            chunks_mut[](len: usize) -> $crate::BufferChunksMut<'_, T>;
            write[](data: &[T]) -> ();
            copy_from['s](source: impl Into<$crate::BufferSlice<'s, T>>) -> ();
            copy_across['s](source: impl Into<$crate::BufferSlice<'s, T>>) -> ();
            fill[](value: T) -> ();
        );
    };
    (@forward $wrapper:ident: $($name:ident[$($generics:tt)*]($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl<T: $crate::Pod> $wrapper<T> {$(
            #[doc = concat!("As `Buffer::", stringify!($name), "`.")]
            pub fn $name<$($generics)*>(&mut self, $($argument: $type),*) -> $crate::Result<$result> {
                self.buffer.$name($($argument),*)
            }
        )*}
    };
}
