//! Builds the function that a device starts.
//!
//! The Rust side reads its arguments from a block of bytes. The entry takes each field of that block
//! as a parameter, so that each can carry what is known about it. It writes them to a local block,
//! which SROA removes after inlining.
//!
//! ```text
//! define @body(ptr %block)     =>     define @entry(ptr addrspace(1) readonly %data, i64 range(..) %len,
//!                                                   ptr addrspace(1) %status, i32 %launch)
//!                                       %block = alloca [16 x i8]
//!                                       store %data, %block + 0
//!                                       store %len, %block + 8
//!                                       call @body(%block)
//! ```
//!
//! The attributes hold because the runtime checks each length, and a launch borrows its buffers.

use khal_runtime::layout::{Field, Role};
use khal_runtime::manifest::Shader;

use crate::cache::hash;
use crate::intrinsic::{Axis, Callee, Common};
use crate::llvm::{Builder, IntPredicate, Linkage, Module, Opcode, Type, Value};
use crate::{Error, Kernel, Result};

/// A larger value is read where the launch left it, and not copied to every lane.
const LARGE_VALUE: u64 = 128;

/// No device has this many bytes of workgroup memory.
const WORKGROUP_LIMIT: u64 = 1 << 24;

/// A C identifier with the kernel's crate, module and version. The hash tells apart names that
/// differ only in what had to be left out, and with a `salt`, kernels of one name.
pub fn name(shader: &Shader, salt: Option<u64>) -> String {
    let full = format!("{} {}", shader.kernel, shader.crate_version);
    let words: Vec<&str> =
        full.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let mut name = words.join("_");
    name.truncate(120);
    let start = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "k" };
    let salt = salt.map(|salt| format!("_{salt:016x}")).unwrap_or_default();
    format!("{start}{name}_{:08x}{salt}", hash(&full) as u32)
}

/// The type of the parameter that carries `field`.
fn ty(module: &Module, field: Field<'_>) -> Type {
    match field.role {
        Role::Value if field.size > LARGE_VALUE => Type::pointer(0),
        Role::Value => {
            let unit = field.parameter.element_align.min(8);
            let (word, count) = (Type::int(unit as u32 * 8), field.size / unit);
            if count == 1 { word } else { word.array(count) }
        }
        Role::Address { .. } => Type::pointer(1),
        _ => module.usize(),
    }
}

/// Says what is known of the entry's parameter `index`, and copies it to its place in `block`.
fn receive(kernel: &Kernel<'_>, index: usize, field: Field<'_>, builder: &Builder, block: Value) {
    let entry = kernel.entry();
    let (mut value, parameter) = (entry.parameters()[index], field.parameter);
    let set = |attribute, value| entry.add_parameter_attribute(index, attribute, value);
    let place = || builder.offset(block, Value::u64(field.offset));
    value.set_name(&parameter.name);
    match field.role {
        Role::Value if value.ty().is_pointer() => {
            entry.pass_by_value(index, Type::int(8).array(field.size));
            set("align", parameter.element_align.min(16));
            set("noalias", 0);
            set("readonly", 0);
            let (pointer, len) = (value.ty(), Value::u64(field.size));
            let arguments = [place(), value, len, Value::bool(false)];
            builder.intrinsic("llvm.memcpy", &[pointer, pointer, len.ty()], &arguments);
            return;
        }
        Role::Address { writable } => {
            set("align", parameter.element_align);
            // Even an empty buffer has an address.
            set("nonnull", 0);
            // An output is neither `noalias` nor `readonly`, since other lanes write it.
            if !writable {
                set("noalias", 0);
                set("readonly", 0);
            }
            value = builder.cast(Opcode::AddrSpaceCast, value, Type::pointer(0));
            // The attribute does not get through the cast, and `Option<&T>` tests for null.
            let is_address = builder.compare(IntPredicate::Ne, value, Value::zero(value.ty()));
            builder.intrinsic("llvm.assume", &[], &[is_address]);
        }
        Role::Length => entry.set_parameter_limit(index, kernel.max_buffer_len() + 1),
        Role::WorkgroupOffset | Role::WorkgroupLength if parameter.element_size > 0 => {
            entry.set_parameter_limit(index, WORKGROUP_LIMIT);
        }
        _ => {}
    }
    set("noundef", 0);
    if field.role != Role::Value && !value.ty().is_pointer() {
        value = builder.resize(value, 8 * field.size as u32, false);
    }
    builder.store(value, place(), 1);
}

pub fn build(kernel: &Kernel<'_>, body: &str) -> Result<()> {
    let (module, shader) = (&kernel.module, &kernel.shader);
    let body = module.function(body).ok_or_else(|| Error::Bug(format!("`{body}` is missing")))?;
    let types = shader.fields().map(|field| ty(module, field));
    let types = Vec::from_iter(types.chain([Type::pointer(1), Type::int(32)]));
    let entry = module.declare(&shader.entry, Type::void().function(&types), &["convergent"]);
    let builder = Builder::at_end(entry.append_block());
    let block = builder.alloca(Type::int(8).array(shader.argument_bytes()));
    // It is read and written unaligned. LLVM reads a large value in place only if its copy here is
    // no more aligned than the value itself.
    block.set_alignment(1);
    for (index, field) in shader.fields().enumerate() {
        receive(kernel, index, field, &builder, block);
    }
    builder.call(body, &[block]);
    builder.ret(None);
    body.set_linkage(Linkage::Internal);

    for (axis, size) in Axis::ALL.into_iter().zip(shader.workgroup_size) {
        if let Some(function) = module.function(&Common::WorkgroupSize(axis).symbol()) {
            function.define(|_, _| Value::u32(size));
        }
    }
    Ok(())
}

/// Connects the last two parameters. It comes after all inlining, as only the entry has them.
pub fn bind_hidden_parameters(kernel: &Kernel<'_>) {
    let parameters = kernel.entry().parameters();
    let [.., status, launch] = parameters[..] else { unreachable!("`build` added them") };
    for call in Common::Status.calls_in(&kernel.module) {
        call.replace(Builder::before(call).cast(Opcode::AddrSpaceCast, status, call.ty()));
    }
    Common::LaunchNumber.calls_in(&kernel.module).into_iter().for_each(|call| call.replace(launch));
}
