//! Writes a line table.

use std::collections::HashMap;
use std::ptr::null_mut;

use llvm_sys::LLVMModuleFlagBehavior;
use llvm_sys::debuginfo::{LLVMDWARFEmissionKind, LLVMDWARFSourceLanguage};

use super::{Frame, Function, Module, Value, context};

impl Module {
    /// Replaces all debug information by a table of the `place` of each instruction of `function`.
    pub(crate) fn keep_only_lines(&self, function: Function, place: fn(Value) -> Option<Frame>) {
        let places = function.instructions().into_iter().filter_map(|at| Some((at, place(at)?)));
        let places = Vec::from_iter(places.filter(|it| it.1.line != 0 && !it.1.file.is_empty()));
        self.strip_debug_info();
        let Some((_, first)) = places.first() else { return };

        self.ask_for_dwarf();
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(self.0));
        // rustc runs in this folder too, so relative paths start here.
        let folder = std::env::current_dir().unwrap_or_default().display().to_string();
        let file = |name: &str| {
            let [name, folder] = [name, &folder].map(|text| (text.as_ptr().cast(), text.len()));
            llvm!(debuginfo::LLVMDIBuilderCreateFile(builder, name.0, name.1, folder.0, folder.1))
        };
        let (main, none, name) = (file(&first.file), c"".as_ptr(), function.name());
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageRust;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
        #[rustfmt::skip]
        let subprogram = {
            llvm!(debuginfo::LLVMDIBuilderCreateCompileUnit(
                builder, language, main, none, 0, 1, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
            ));
            let ty = llvm!(debuginfo::LLVMDIBuilderCreateSubroutineType(builder, main, null_mut(), 0, 0));
            llvm!(debuginfo::LLVMDIBuilderCreateFunction(
                builder, main, name.as_ptr().cast(), name.len(), none, 0, main, first.line, ty, 0, 1,
                first.line, 0, 1
            ))
        };
        llvm!(debuginfo::LLVMSetSubprogram(function.value().0, subprogram));
        let mut scopes = HashMap::new();
        for (instruction, Frame { file: name, line, column, .. }) in &places {
            let scope = *scopes.entry(name).or_insert_with(|| {
                let file = file(name);
                llvm!(debuginfo::LLVMDIBuilderCreateLexicalBlockFile(builder, subprogram, file, 0))
            });
            let place = llvm!(debuginfo::LLVMDIBuilderCreateDebugLocation(
                context(),
                *line,
                *column,
                scope,
                null_mut()
            ));
            llvm!(debuginfo::LLVMInstructionSetDebugLoc(instruction.0, place));
        }
        llvm!(debuginfo::LLVMDIBuilderFinalize(builder));
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }

    /// MSVC's bitcode asks for CodeView, and a back end then writes no DWARF unless it is asked for too.
    fn ask_for_dwarf(&self) {
        let (key, behavior) =
            ("Dwarf Version", LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning);
        let (start, len) = (key.as_ptr().cast(), key.len());
        if llvm!(core::LLVMGetModuleFlag(self.0, start, len)).is_null() {
            let version = llvm!(core::LLVMValueAsMetadata(Value::u32(4).0));
            llvm!(core::LLVMAddModuleFlag(self.0, behavior, start, len, version));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Machine, library};

    #[test]
    fn bitcode_for_msvc_keeps_its_lines_in_ptx() {
        library::load("rustc".as_ref()).unwrap();
        let ir = r#"
            define void @kernel() { ret void }
            !llvm.module.flags = !{!0, !1}
            !0 = !{i32 2, !"CodeView", i32 1}
            !1 = !{i32 2, !"Debug Info Version", i32 3}
        "#;
        let (module, machine) = (Module::parse_text(ir).unwrap(), Machine::gpu().unwrap());
        module.set_machine(&machine);
        let place =
            |_| Some(Frame { function: String::new(), file: "a.rs".into(), line: 7, column: 0 });
        module.keep_only_lines(module.function("kernel").unwrap(), place);
        let ptx = String::from_utf8(machine.assembly(&module).unwrap()).unwrap();
        assert!(ptx.contains(".loc\t1 7 0"), "{ptx}");
    }
}
