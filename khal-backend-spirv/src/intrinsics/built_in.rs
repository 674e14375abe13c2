//! The built-in values, which `spirv-std` offers only as parameters of an entry point, and the
//! product that it lacks. The target binds each function to the shader intrinsic of the same name.

khal_core::intrinsics! {
    pub fn local_index() -> u32;
    pub fn workgroup_id_x() -> u32;
    pub fn workgroup_id_y() -> u32;
    pub fn workgroup_id_z() -> u32;
    pub fn workgroup_count_x() -> u32;
    pub fn workgroup_count_y() -> u32;
    pub fn workgroup_count_z() -> u32;
    pub fn subgroup_size() -> u32;
    /// `left` is the subgroup's part of the first slab, and `slab` the bytes from there to the next.
    #[allow(clippy::too_many_arguments)]
    pub fn matrix_product(
        sums: *mut u32,
        left: *mut u8,
        right: *mut u8,
        format: u32,
        slabs: u32,
        columns: u32,
        steps: u32,
        is_left_in_registers: bool,
        is_left_inner_major: bool,
        is_right_inner_major: bool,
        right_pitch: u32,
        left_pitch: u32,
        slab: u32,
    );
}
