//! Gives each function of the backend's `built_in` a body that calls an [`Intrinsic`].
//!
//! ```llvm
//! define @khal_backend_webgpu::intrinsics::built_in::workgroup_barrier() {
//!   <panics on the host>          =>      call void @khal.shader.workgroup_barrier.workgroup.0x6108()
//! }
//! ```

use khal_compiler::Symbol;
use khal_compiler::llvm::Function;
use khal_compiler::shader::intrinsic::{Intrinsic, MemoryOrder, SubgroupOp};
use khal_compiler::shader::maths;

pub fn intrinsic(function: Function, symbol: &Symbol) {
    let Some(name) = symbol.within("khal_backend_webgpu::intrinsics::built_in") else {
        maths::bind(function, symbol);
        return;
    };
    let intrinsic = match name {
        "workgroup_barrier" => Intrinsic::WorkgroupBarrier(MemoryOrder::WORKGROUP_MEMORY),
        "full_workgroup_barrier" => Intrinsic::WorkgroupBarrier(MemoryOrder::ALL_MEMORY),
        "subgroup_barrier" => Intrinsic::SubgroupBarrier(MemoryOrder::WORKGROUP_MEMORY),
        "full_subgroup_barrier" => Intrinsic::SubgroupBarrier(MemoryOrder::ALL_MEMORY),
        "fence" => Intrinsic::Fence(MemoryOrder::ALL_MEMORY),
        "subgroup_ballot" => {
            let ballot = Intrinsic::Subgroup(SubgroupOp::Ballot);
            return function.define(|b, it| b.store(ballot.call(b, &it[1..]), it[0], 4));
        }
        _ => Intrinsic::from_name(name).expect("each is named after one"),
    };
    intrinsic.bind(function);
}
