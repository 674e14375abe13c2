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
    /// `left` is the subgroup's part of the first slab, and a slab has `slab_rows`. A factor has
    /// `inner_pitch` if its lines run along the inner dimension, and otherwise its own.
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
        inner_pitch: u32,
        right_pitch: u32,
        left_pitch: u32,
        slab_rows: u32,
    );
}
