//! What a lane reads from outside the kernel: built-in values, overridable constants and the launch block.

use khal_compiler::llvm;
use khal_compiler::shader::intrinsic::BuiltIn;

use super::state::{Emitter, LAUNCH};
use crate::abi::{block, constant};
use crate::codegen::wgsl::Operator::{Add, Mul, NotEqual};
use crate::codegen::wgsl::{Declaration, Id, Kind, Type};

/// The words of the launch block that no compiler can fold.
#[derive(Clone, Copy)]
pub enum Opaque {
    Zero,
    One,
    NegativeZero,
}

impl Emitter<'_> {
    pub fn read_built_in(&mut self, built_in: BuiltIn) -> Vec<Id> {
        vec![match built_in {
            BuiltIn::LocalIndex => self.local_index(),
            BuiltIn::SubgroupLane => self.subgroup_lane(),
            BuiltIn::SubgroupSize => self.subgroup_size(),
            BuiltIn::WorkgroupId(axis) => self.workgroup_id(axis as u32),
            BuiltIn::WorkgroupCount(axis) => {
                self.launch_word(block::WORKGROUP_COUNT + 4 * axis as u32)
            }
            BuiltIn::WorkgroupsDispatched => {
                let [x, y, z] = self.dispatch_size().map(|count| [count, Id::ZERO]);
                let plane = self.multiply(&x, &y);
                return self.multiply(&plane, &z);
            }
        }]
    }

    /// Not the overridable constant, since WGSL would evaluate what follows from that, and refuse a shift that is
    /// out of range even in code that never runs.
    fn subgroup_size(&mut self) -> Id {
        let size = self.parameter("subgroup_size", "u32");
        self.code.pure(Type::U32, "$0", &[size])
    }

    /// Only the test of the subgroups' layout reads this. It fails too if their size is not what the host was told.
    fn subgroup_lane(&mut self) -> Id {
        let (lane, size) = (self.own_built_in("subgroup_invocation_id"), self.subgroup_size());
        let promised = self.code.pure(Type::U32, constant::SUBGROUP_SIZE, &[]);
        let differs = self.code.binary(NotEqual, size, promised);
        self.code.select(differs, Id::u32(u32::MAX), lane)
    }

    fn parameter(&mut self, name: &str, ty: &str) -> Id {
        self.code.global(name, Declaration::Parameter(format!("@builtin({name}) {name}: {ty}")))
    }

    pub fn local_index(&mut self) -> Id {
        self.own_built_in("local_invocation_index")
    }

    /// The workgroup's id in the whole grid, of which this dispatch may be a part.
    pub fn workgroup_id(&mut self, axis: u32) -> Id {
        let within = self.grid_built_in("workgroup_id")[axis as usize];
        let first = self.launch_word(block::FIRST_WORKGROUP + 4 * axis);
        self.code.binary(Add, first, within)
    }

    /// The workgroup's number in this dispatch.
    pub fn workgroup_number(&mut self) -> Id {
        let (id, count) = (self.grid_built_in("workgroup_id"), self.dispatch_size());
        (0..3).rev().fold(Id::ZERO, |outer, axis| {
            let before = self.code.binary(Mul, outer, count[axis]);
            self.code.binary(Add, before, id[axis])
        })
    }

    /// A launch that is one dispatch need not give its size twice.
    fn dispatch_size(&mut self) -> [Id; 3] {
        [0, 4, 8].map(|offset| {
            let part = self.launch_word(block::DISPATCH_SIZE + offset);
            let whole = self.launch_word(block::WORKGROUP_COUNT + offset);
            let is_part = self.code.binary_with(NotEqual, part, 0);
            self.code.select(is_part, part, whole)
        })
    }

    /// A built-in `u32` that differs between lanes.
    fn own_built_in(&mut self, name: &str) -> Id {
        let parameter = self.parameter(name, "u32");
        self.code.value(Kind::Varying, Type::U32, "$0", &[parameter])
    }

    /// A built-in vector that is the same in the whole workgroup.
    fn grid_built_in(&mut self, name: &str) -> [Id; 3] {
        let parameter = self.parameter(name, "vec3u");
        ["$0.x", "$0.y", "$0.z"].map(|form| self.code.pure(Type::U32, form, &[parameter]))
    }

    pub fn launch_word(&mut self, offset: u32) -> Id {
        self.load(self.memories[LAUNCH].at(Id::u32(offset)), llvm::Type::int(32), 4)[0]
    }

    pub fn opaque(&mut self, word: Opaque, ty: Type) -> Id {
        let word = self.launch_word(block::OPAQUE + 4 * word as u32);
        self.code.cast(word, ty)
    }

    /// Whether the overridable constant `name` is not zero.
    pub fn is_set(&mut self, name: &'static str) -> Id {
        let value = self.code.pure(Type::U32, name, &[]);
        self.code.binary_with(NotEqual, value, 0)
    }
}
