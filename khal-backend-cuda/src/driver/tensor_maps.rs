//! Makes a launch's tensor maps, which tell the copy engine the shapes of its matrices.
//!
//! A map has three axes: the elements of a line, the lines, and the offset of the matrix in its buffer,
//! in chunks. A matrix that the engine cannot take has no map, and the kernel then copies it itself.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use khal_core::tile::CHUNK;
use khal_runtime::manifest::{Shader, TensorMap};

use super::sys;
use crate::architecture::{MAX_TENSOR_MAPS, MAX_TENSOR_SIDE, TENSOR_MAP_BYTES};

/// The two parameters that follow a kernel's others.
#[repr(C, align(128))]
pub struct TensorMaps {
    maps: [MaybeUninit<[u8; TENSOR_MAP_BYTES]>; MAX_TENSOR_MAPS],
    /// A bit for each map that was made.
    made: u32,
}

impl TensorMaps {
    #[inline]
    pub fn new() -> Self {
        Self { maps: [const { MaybeUninit::uninit() }; _], made: 0 }
    }

    /// Makes those of `shader`, and gives the addresses of the parameters.
    pub fn make(&mut self, shader: &Shader, arguments: &[u8]) -> [*mut c_void; 2] {
        for (index, (map, place)) in shader.tensor_maps.iter().zip(&mut self.maps).enumerate() {
            let place = place.write([0; _]).as_mut_ptr().cast();
            // SAFETY: the place has the size and the alignment of a map.
            let encode = |tensor: Tensor| unsafe { tensor.encode(map, place) };
            self.made |= u32::from(Tensor::of(map, shader, arguments).is_some_and(encode)) << index;
        }
        [(&raw mut self.maps).cast(), (&raw mut self.made).cast()]
    }
}

/// What a launch decides of a map.
#[derive(Debug, PartialEq)]
struct Tensor {
    address: u64,
    shape: [u64; 3],
    /// In bytes, for each axis but the first.
    strides: [u64; 2],
}

impl Tensor {
    fn of(map: &TensorMap, shader: &Shader, arguments: &[u8]) -> Option<Self> {
        let buffer = shader.parameters.get(map.buffer)?;
        let word = |at| {
            arguments[(buffer.offset + at) as usize..]
                .first_chunk()
                .copied()
                .map(u64::from_le_bytes)
        };
        let (address, chunk) = (word(0)?, u64::from(CHUNK));
        let chunks = word(8)?.checked_mul(buffer.element_size)?.div_ceil(chunk);
        let [lines, len, pitch, stride] =
            [&map.shape[0], &map.shape[1], &map.strides[0], &map.strides[1]]
                .map(|it| it.value(arguments));
        let (shape, pitch) = ([len?, lines?, chunks], pitch?.checked_mul(map.element_size.into())?);
        let is_possible = stride? == 1
            && (address | pitch).is_multiple_of(chunk)
            && (1..1 << 40).contains(&pitch)
            && shape.iter().all(|side| (1..=MAX_TENSOR_SIDE).contains(side));
        is_possible.then_some(Self { address, shape, strides: [pitch, chunk] })
    }

    /// Tells whether the driver took it.
    unsafe fn encode(self, map: &TensorMap, place: *mut sys::CUtensorMap) -> bool {
        let element = match map.element_size {
            1 => sys::CU_TENSOR_MAP_DATA_TYPE_UINT8,
            2 => sys::CU_TENSOR_MAP_DATA_TYPE_UINT16,
            _ => sys::CU_TENSOR_MAP_DATA_TYPE_UINT32,
        };
        let swizzle = match map.tile[1] * map.element_size {
            32 => sys::CU_TENSOR_MAP_SWIZZLE_32B,
            64 => sys::CU_TENSOR_MAP_SWIZZLE_64B,
            _ => sys::CU_TENSOR_MAP_SWIZZLE_128B,
        };
        // SAFETY: the caller's promise, and each array has the rank's length.
        let code = unsafe {
            sys::cuTensorMapEncodeTiled(
                place,
                element,
                3,
                std::ptr::without_provenance_mut(self.address as usize),
                self.shape.as_ptr(),
                self.strides.as_ptr(),
                [map.tile[1], map.tile[0], 1].as_ptr(),
                [1; 3].as_ptr(),
                sys::CU_TENSOR_MAP_INTERLEAVE_NONE,
                swizzle,
                sys::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                sys::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        };
        code == sys::CUDA_SUCCESS
    }
}

#[test]
fn only_aligned_rows_of_neighbours_have_a_map() {
    use khal_runtime::manifest::{Formula::Argument, ParameterKind};
    let mut shader = Shader::default();
    khal_runtime::layout::append(&mut shader.parameters, "a", ParameterKind::Input, "bf16", 2, 2);
    let (shape, strides) = ([Argument(16, 8), Argument(24, 8)], [Argument(32, 8), Argument(40, 8)]);
    let map = TensorMap { buffer: 0, shape, strides, element_size: 2, tile: [64, 64] };
    let of = |words: [u64; 6]| Tensor::of(&map, &shader, bytemuck::cast_slice(&words));
    let expected = Tensor { address: 4096, shape: [5, 3, 3], strides: [16, 16] };
    assert_eq!(of([4096, 21, 3, 5, 8, 1]), Some(expected));
    for (at, value) in
        [(0, 4098), (1, 1 << 40), (2, 0), (2, 1 << 31), (3, 0), (4, 9), (4, 0), (5, 2)]
    {
        let mut words = [4096, 21, 3, 5, 8, 1];
        words[at] = value;
        assert_eq!(of(words), None, "{words:?}");
    }
}
