//! Prepares the products of tiles for cooperative matrices. Each step is described at its function.

use khal_compiler::convergence::reached_from;
use khal_compiler::llvm::{Builder, FloatPredicate, IntPredicate, Linkage, Opcode, Type, Value};
use khal_compiler::manifest::FaultSite;
use khal_compiler::products::ProductShape;
use khal_compiler::shader::intrinsic::{BuiltIn, Intrinsic, MemoryOrder, SubgroupOp};
use khal_compiler::shader::subgroups;
use khal_compiler::{Kernel, Result, WORKGROUP_SPACE};
use khal_core::tile::Format;

pub const PLACEHOLDER: &str = "khal.spirv.matrix_product";

/// Takes the sums of each product out of memory, as [`khal_compiler::products`] describes.
///
/// ```text
/// call @khal.spirv.matrix_product(%sums, %left, %right, <shape>, ..)
///     =>   call @khal.shader.matrix_product.<shape>(<sums>, %is_whole, <right>, <left>, %slab_rows)
/// ```
///
/// Each factor is its address, whether its lines run along the inner dimension, its pitch if they do, and
/// its pitch if not. A left one in registers is its words, and has no `%slab_rows`.
pub fn unpack(kernel: &Kernel<'_>) -> Result<()> {
    for call in kernel.module.calls_to(PLACEHOLDER) {
        let (b, shape) = (Builder::before(call), ProductShape::of(call)?);
        let left = match shape.is_left_in_registers {
            true => shape.left_words(&b, call),
            false => [1, 8, 10, 12, 13].map(|at| call.operand(at)).into(),
        };
        let right = [2, 9, 10, 11].map(|at| call.operand(at));
        let factors = [&[Value::bool(true)][..], &right, &left].concat();
        shape.through_registers(call, &factors, |_, arguments| {
            Intrinsic::MatrixProduct(shape).call(&b, arguments)
        });
    }
    Ok(())
}

fn is_product(at: Value) -> bool {
    matches!(Intrinsic::of(at), Some(Intrinsic::MatrixProduct(_)))
}

/// Makes a subgroup skip a product that some of its lanes have not reached. NVIDIA's GPUs would wait there
/// for those lanes, while they wait at the next barrier. They have faulted, so the sums do not matter.
///
/// ```text
/// call @matrix_product(<sums>, true, ..)      =>      call @matrix_product(<sums>, ballot(true) == <all 32>, ..)
/// ```
pub fn guard(kernel: &Kernel<'_>) {
    if !kernel.entry().instructions().into_iter().any(is_product) {
        return;
    }
    for call in reached_from(&subgroups::partial_exits(kernel, 32), |_| false) {
        let Some(Intrinsic::MatrixProduct(shape)) = Intrinsic::of(call) else { continue };
        let b = Builder::before(call);
        let lanes = Intrinsic::Subgroup(SubgroupOp::Ballot).call(&b, &[Value::bool(true)]);
        let is_whole =
            b.compare_with(IntPredicate::Eq, b.resize(lanes, 32, false), u32::MAX.into());
        call.set_operand(shape.sums() as usize, is_whole);
    }
}

/// Starts the kernel with two small products, and reports a fault if their sums are not where they are
/// expected. Vulkan lets a driver change the layout of its matrices, and NVIDIA's has done so.
///
/// ```text
/// left[row][k] = 1 if k == (row + 3) % 16         table[i] = 2^i
/// right[k][column] = table[column], and then 3 * table[k]
/// sums[row][column] = 2^column + 3 * 2^((row + 3) % 16)
/// ```
pub fn check_layout(kernel: &mut Kernel<'_>) {
    let instructions = kernel.entry().instructions();
    if !instructions.iter().copied().any(is_product) {
        return;
    }
    let table =
        kernel.module.add_variable("matrix_layout", Type::int(32).array(8), WORKGROUP_SPACE);
    table.set_initializer(Value::undefined(table.value_type()), false);
    table.set_linkage(Linkage::Internal);
    table.set_alignment(16);
    let start = *instructions.iter().find(|at| !at.is(Opcode::Alloca)).expect("a block has an end");
    let b = Builder::before(start);
    let with = |opcode, value, number| b.binary_with(opcode, value, number);
    let lane = BuiltIn::LocalIndex.read(&b);
    // Each word has the `bf16` of two powers. Lanes that share one write it alike.
    let word = with(Opcode::And, lane, 7);
    let powers = with(Opcode::Add, with(Opcode::Mul, word, 0x0100_0100), 0x4000_3f80);
    let place = b.offset(table.value(), with(Opcode::Shl, word, 2));
    b.store(powers, place, 4).set_atomic(std::sync::atomic::Ordering::Relaxed, "block");
    Intrinsic::WorkgroupBarrier(MemoryOrder::WORKGROUP_MEMORY).call(&b, &[]);

    let places = [0, 1, 2, 3, 4, 5, 6, 7].map(|at: u128| {
        let row = with(
            Opcode::Add,
            with(Opcode::And, with(Opcode::LShr, lane, 2), 7),
            3 + ((at & 2) << 2),
        );
        let column = with(
            Opcode::Or,
            with(Opcode::Shl, with(Opcode::And, lane, 3), 1),
            (at & 4) << 1 | at & 1,
        );
        (with(Opcode::And, row, 15), column)
    });
    let mut sums = vec![Value::zero(Type::float(32)); places.len()];
    for (is_right_inner_major, factor) in [(false, 0x3f80), (true, 0x4040)] {
        let element = |at: usize| {
            let is_set = b.compare(IntPredicate::Eq, places[at].0, places[at].1);
            b.select(is_set, Value::u32(factor << (at % 2 * 16)), Value::u32(0))
        };
        let words = [0, 2, 4, 6].map(|at| b.binary(Opcode::Or, element(at), element(at + 1)));
        let shape = ProductShape {
            format: Format::Bf16,
            slabs: 1,
            columns: 16,
            steps: 1,
            is_left_in_registers: true,
        };
        let (table, pitch) =
            (b.cast(Opcode::AddrSpaceCast, table.value(), Type::pointer(0)), Value::u32(0));
        let right = [Value::bool(true), table, Value::bool(is_right_inner_major), pitch, pitch];
        let product =
            Intrinsic::MatrixProduct(shape).call(&b, &[&sums[..], &right, &words].concat());
        sums = (0..shape.sums()).map(|at| b.extract_value(product, at)).collect();
    }
    let is_wrong =
        places.into_iter().zip(sums).fold(Value::bool(false), |any, ((k, column), sum)| {
            let [first, second] = [(1, column), (3, k)]
                .map(|(by, power)| b.binary(Opcode::Shl, Value::u32(by), power));
            let expected = b.cast(Opcode::UIToFP, b.binary(Opcode::Add, first, second), sum.ty());
            b.binary(Opcode::Or, any, b.compare_floats(FloatPredicate::Une, sum, expected))
        });

    let rest = start.block();
    let test = rest.split_before(start);
    let report = test.new_after();
    test.terminator().erase();
    Builder::at_end(test).branch_if(is_wrong, report, rest);
    let message = "its cooperative matrices have a layout that khal does not know; set KHAL_VULKAN_MATRICES=0";
    let site =
        FaultSite { file: "<the device>".into(), message: message.into(), ..FaultSite::default() };
    let (b, site) = (Builder::at_end(report), kernel.add_fault_site(site));
    kernel.report_fault(&b, site);
    b.branch(rest);
}
