//! What WGSL has built in. The target binds each function to the shader intrinsic of the same name.

khal_core::intrinsics! {
    pub fn local_index() -> u32;
    pub fn workgroup_id_x() -> u32;
    pub fn workgroup_id_y() -> u32;
    pub fn workgroup_id_z() -> u32;
    pub fn workgroup_count_x() -> u32;
    pub fn workgroup_count_y() -> u32;
    pub fn workgroup_count_z() -> u32;
    pub fn subgroup_size() -> u32;

    /// These order workgroup memory, and those with `full` order buffers too.
    pub fn workgroup_barrier();
    pub fn full_workgroup_barrier();
    pub fn subgroup_barrier();
    pub fn full_subgroup_barrier();
    /// Stands for any order that WGSL cannot give. The target removes it, or refuses the kernel.
    pub fn fence();

    pub fn subgroup_ballot(mask: *mut u128, predicate: bool);
    pub fn subgroup_shuffle(value: u32, source: u32) -> u32;
    pub fn subgroup_any(predicate: bool) -> bool;
    pub fn subgroup_all(predicate: bool) -> bool;
    pub fn subgroup_i_add(value: u32) -> u32;
    pub fn subgroup_f_add(value: f32) -> f32;
    pub fn subgroup_s_min(value: u32) -> u32;
    pub fn subgroup_u_min(value: u32) -> u32;
    pub fn subgroup_s_max(value: u32) -> u32;
    pub fn subgroup_u_max(value: u32) -> u32;
    pub fn subgroup_and(value: u32) -> u32;
    pub fn subgroup_or(value: u32) -> u32;
    pub fn subgroup_xor(value: u32) -> u32;
    pub fn subgroup_inclusive_i_add(value: u32) -> u32;
    pub fn subgroup_inclusive_f_add(value: f32) -> f32;
    pub fn subgroup_exclusive_i_add(value: u32) -> u32;
    pub fn subgroup_exclusive_f_add(value: f32) -> f32;
}
