//! What PTX cannot declare.

use std::collections::HashSet;

use khal_compiler::llvm::{Builder, Global, Type, TypeKind, Value};
use khal_compiler::{Error, Kernel, Result, WORKGROUP_SPACE};

use crate::STATIC_SHARED_LIMIT;

/// Lays all workgroup memory out in dynamic shared memory, if there is too much of it to declare.
pub fn move_to_dynamic(kernel: &Kernel<'_>) {
    let (module, total) = (&kernel.module, kernel.shader.workgroup_memory);
    if total <= STATIC_SHARED_LIMIT {
        return;
    }
    let mut variables = module.variables();
    variables.retain(|variable| variable.ty().kind() == TypeKind::Pointer(WORKGROUP_SPACE));
    let pool = module.add_variable("workgroup_memory", Type::int(8).array(0), WORKGROUP_SPACE);
    pool.set_alignment(variables.iter().map(|variable| variable.alignment()).fold(16, u32::max));
    let (builder, mut end) = (Builder::before(kernel.entry().entry().start()), 0u64);
    for variable in variables {
        let mut offset = total.next_multiple_of(16);
        if !variable.is_declaration() {
            offset = end.next_multiple_of(variable.alignment().into());
            end = offset + module.size_of(variable.value_type());
        }
        variable.replace_uses(builder.offset(pool.value(), Value::u32(offset as u32)));
        variable.erase_variable();
    }
}

/// A PTX variable can hold only the addresses of those declared before it.
pub fn refuse_cycles(kernel: &Kernel<'_>) -> Result<()> {
    fn find(value: Value, path: &mut Vec<Global>, done: &mut HashSet<Value>) -> Option<Global> {
        let variable = value.as_variable();
        if variable.is_some_and(|variable| path.contains(&variable)) {
            return variable;
        }
        if !value.is_constant() || value.as_function().is_some() || !done.insert(value) {
            return None;
        }
        path.extend(variable);
        let cycle = value.operands().into_iter().find_map(|part| find(part, path, done));
        path.truncate(path.len() - usize::from(variable.is_some()));
        done.remove(&value);
        done.extend(variable.map(Global::value));
        cycle
    }
    let mut done = HashSet::new();
    for user in kernel.entry().instructions() {
        if let Some(cycle) =
            user.operands().into_iter().find_map(|o| find(o, &mut Vec::new(), &mut done))
        {
            let what =
                format!("PTX cannot hold the static `{}`, which refers to itself", cycle.path());
            return Err(Error::unsupported(user, what, "link the entries by index"));
        }
    }
    Ok(())
}
