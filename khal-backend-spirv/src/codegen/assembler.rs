//! Builds a module with one function, on top of `rspirv`.
//!
//! It adds what the emitter needs: values that know their type, declarations that are made once,
//! the device features that the module requires, and structured `if`s and loops.

use std::collections::{BTreeSet, HashMap};

use rspirv::binary::Assemble;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::dr::{Builder, InsertPoint, Instruction};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, GlslStd450Op, LoopControl, MemoryModel, Op, SelectionControl, StorageClass,
    Word,
};

/// Why the builder's methods do not fail here.
const IN_ORDER: &str = "code goes in an open block, and a block ends before the next begins";

/// The types that values have. Narrower integers are kept in these, extended with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    U32,
    U64,
    F32,
    F64,
}

/// A value of a [`Scalar`] type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id {
    pub word: Word,
    pub ty: Scalar,
}

/// A variable of the function.
#[derive(Clone, Copy)]
pub struct Variable(Id);

/// An `if` that is being written.
pub struct OpenIf {
    otherwise: Option<Word>,
    merge: Word,
    is_merge_reached: bool,
}

/// A loop that is being written.
struct OpenLoop {
    header: Word,
    continue_target: Word,
    merge: Word,
    is_merge_reached: bool,
}

/// What a module has only one of.
#[derive(PartialEq, Eq, Hash)]
enum Unique {
    /// A type or a constant: its opcode, type and operands.
    Plain(Op, Option<Word>, Vec<Operand>),
    Block {
        member: Word,
        is_read_only: bool,
    },
    Specialization(u32),
    BuiltIn(BuiltIn),
    PushConstants,
}

pub struct Assembler {
    builder: Builder,
    function: Word,
    /// The imported `GLSL.std.450`.
    glsl: Word,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    /// The features of a device that the module needs.
    pub requirements: BTreeSet<&'static str>,
    /// The module's variables, which the entry point must list.
    interface: Vec<Word>,
    /// The function's variables, which must come before its code.
    locals: Vec<Instruction>,
    /// The builder finds duplicates only among types, and by a linear search.
    declared: HashMap<Unique, Word>,
    loops: Vec<OpenLoop>,
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(IdRef).collect()
}

impl Assembler {
    /// An assembler at the start of the function.
    pub fn new() -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::Vulkan);
        let (glsl, void) = (builder.ext_inst_import("GLSL.std.450"), builder.type_void());
        let signature = builder.type_function(void, []);
        let function =
            builder.begin_function(void, None, FunctionControl::NONE, signature).expect(IN_ORDER);
        builder.begin_block(None).expect(IN_ORDER);
        Self {
            builder,
            function,
            glsl,
            capabilities: BTreeSet::from([
                Capability::Shader,
                Capability::Int64,
                Capability::PhysicalStorageBufferAddresses,
                Capability::VulkanMemoryModel,
                Capability::VulkanMemoryModelDeviceScope,
            ]),
            extensions: BTreeSet::new(),
            requirements: BTreeSet::new(),
            interface: Vec::new(),
            locals: Vec::new(),
            declared: HashMap::new(),
            loops: Vec::new(),
        }
    }

    /// The whole module, with the function as the entry point `name`.
    pub fn finish(mut self, name: &str, lanes: u32) -> Vec<u32> {
        self.ret();
        let mut builder = self.builder;
        builder.end_function().expect(IN_ORDER);
        self.capabilities.into_iter().for_each(|capability| builder.capability(capability));
        self.extensions.into_iter().for_each(|extension| builder.extension(extension));
        builder.entry_point(ExecutionModel::GLCompute, self.function, name, self.interface);
        builder.execution_mode(self.function, ExecutionMode::LocalSize, [lanes, 1, 1]);
        let mut module = builder.module();
        module.functions[0].blocks[0].instructions.splice(0..0, self.locals);
        module.assemble()
    }

    pub fn require(&mut self, capability: Capability, feature: &'static str) {
        self.capabilities.insert(capability);
        self.requirements.insert(feature);
    }

    pub fn use_extension(&mut self, extension: &'static str) {
        self.extensions.insert(extension);
    }

    /// Forbids the driver to fuse or reassociate the operation that made `value`.
    pub fn forbid_contraction(&mut self, value: Id) {
        self.builder.decorate(value.word, Decoration::NoContraction, []);
    }
}

/// Types, constants and variables.
impl Assembler {
    fn once(&mut self, key: Unique, make: impl FnOnce(&mut Self) -> Word) -> Word {
        let id = self.declared.get(&key).copied().unwrap_or_else(|| make(self));
        self.declared.insert(key, id);
        id
    }

    fn declare_anew(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        let instruction = Instruction::new(op, ty, Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, instruction);
        id
    }

    /// Declares a type, or with `ty` a constant, unless the module has it.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = Unique::Plain(op, ty, operands.clone());
        self.once(key, |this| this.declare_anew(op, ty, operands))
    }

    pub fn ty(&mut self, scalar: Scalar) -> Word {
        match scalar {
            Scalar::Bool => self.declare(Op::TypeBool, None, Vec::new()),
            Scalar::U32 => self.int_type(32),
            Scalar::U64 => self.int_type(64),
            Scalar::F32 => self.declare(Op::TypeFloat, None, vec![LiteralBit32(32)]),
            Scalar::F64 => {
                self.require(Capability::Float64, "shaderFloat64");
                self.declare(Op::TypeFloat, None, vec![LiteralBit32(64)])
            }
        }
    }

    pub fn int_type(&mut self, bits: u32) -> Word {
        self.declare(Op::TypeInt, None, vec![LiteralBit32(bits), LiteralBit32(0)])
    }

    /// A `u32`, or a vector of `len` of them.
    pub fn words_type(&mut self, len: u32) -> Word {
        let word = self.ty(Scalar::U32);
        match len {
            1 => word,
            _ => self.declare(Op::TypeVector, None, vec![IdRef(word), LiteralBit32(len)]),
        }
    }

    pub fn array_type(&mut self, element: Word, len: Id) -> Word {
        self.declare(Op::TypeArray, None, ids(&[element, len.word]))
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), IdRef(pointee)])
    }

    /// A struct with one member, laid out for memory that the host can see.
    pub fn block_type(&mut self, member: Word, is_read_only: bool) -> Word {
        self.once(Unique::Block { member, is_read_only }, |this| {
            let block = this.declare_anew(Op::TypeStruct, None, ids(&[member]));
            this.builder.decorate(block, Decoration::Block, []);
            this.builder.member_decorate(block, 0, Decoration::Offset, [LiteralBit32(0)]);
            if is_read_only {
                this.builder.member_decorate(block, 0, Decoration::NonWritable, []);
            }
            block
        })
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Id {
        let (op, operands) = match scalar {
            Scalar::Bool if bits == 0 => (Op::ConstantFalse, Vec::new()),
            Scalar::Bool => (Op::ConstantTrue, Vec::new()),
            Scalar::U32 | Scalar::F32 => (Op::Constant, vec![LiteralBit32(bits as u32)]),
            Scalar::U64 | Scalar::F64 => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
        };
        let ty = self.ty(scalar);
        Id { word: self.declare(op, Some(ty), operands), ty: scalar }
    }

    pub fn u32(&mut self, value: u32) -> Id {
        self.constant(Scalar::U32, value.into())
    }

    /// The constant of type `ty` that is all zeros.
    pub fn null(&mut self, ty: Word) -> Word {
        self.declare(Op::ConstantNull, Some(ty), Vec::new())
    }

    pub fn composite(&mut self, ty: Word, constants: &[Word]) -> Word {
        self.declare(Op::ConstantComposite, Some(ty), ids(constants))
    }

    /// A constant of its own, with an `OpName`.
    pub fn named_composite(&mut self, ty: Word, constants: &[Word], name: &str) -> Word {
        let id = self.declare_anew(Op::ConstantComposite, Some(ty), ids(constants));
        self.builder.name(id, name);
        id
    }

    /// The `u32` specialisation constant with this id.
    pub fn specialization(&mut self, id: u32, default: u32) -> Id {
        let word = self.once(Unique::Specialization(id), |this| {
            let ty = this.ty(Scalar::U32);
            let constant = this.builder.spec_constant_bit32(ty, default);
            this.builder.decorate(constant, Decoration::SpecId, [LiteralBit32(id)]);
            constant
        });
        Id { word, ty: Scalar::U32 }
    }

    /// An operation on constants, which the driver evaluates when it specialises the module.
    pub fn specialization_op(&mut self, op: Op, ty: Scalar, operands: &[Id]) -> Id {
        let (result, operands) = (self.ty(ty), operands.iter().map(|id| IdRef(id.word)));
        let operands = [Operand::LiteralSpecConstantOpInteger(op)].into_iter().chain(operands);
        Id { word: self.declare(Op::SpecConstantOp, Some(result), operands.collect()), ty }
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Word, initial: Option<Word>) -> Word {
        let ty = Some(self.pointer_type(class, pointee));
        let operands = [class.into()].into_iter().chain(initial.map(IdRef)).collect();
        if class == StorageClass::Function {
            let id = self.builder.id();
            self.locals.push(Instruction::new(Op::Variable, ty, Some(id), operands));
            return id;
        }
        let id = self.declare_anew(Op::Variable, ty, operands);
        self.interface.push(id);
        id
    }

    /// The input variable of `which`, a `ty`.
    pub fn built_in(&mut self, which: BuiltIn, ty: Word) -> Word {
        self.once(Unique::BuiltIn(which), |this| {
            let variable = this.variable(StorageClass::Input, ty, None);
            this.builder.decorate(variable, Decoration::BuiltIn, [which.into()]);
            variable
        })
    }

    /// The variable of the push constants: a block that holds an array of `words`.
    pub fn push_constants(&mut self, words: u32) -> Word {
        self.once(Unique::PushConstants, |this| {
            // Other arrays must have no stride, so this one cannot share their type.
            let operands = ids(&[this.ty(Scalar::U32), this.u32(words).word]);
            let array = this.declare_anew(Op::TypeArray, None, operands);
            this.builder.decorate(array, Decoration::ArrayStride, [LiteralBit32(4)]);
            let block = this.block_type(array, false);
            this.variable(StorageClass::PushConstant, block, None)
        })
    }

    /// A variable that starts as zero. NVIDIA's driver gives wrong results where a variable is
    /// undefined on some path, so the module has no `OpUndef` and no scalar without an initialiser.
    pub fn local(&mut self, ty: Scalar) -> Variable {
        let (pointee, zero) = (self.ty(ty), self.constant(ty, 0));
        Variable(Id { word: self.variable(StorageClass::Function, pointee, Some(zero.word)), ty })
    }
}

/// Instructions.
impl Assembler {
    fn push(&mut self, instruction: Instruction) {
        self.builder.insert_into_block(InsertPoint::End, instruction).expect(IN_ORDER);
    }

    /// An instruction with a result of any type, and operands of any kind.
    pub fn instruction(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        self.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// An instruction with no result, whose operands are ids.
    pub fn effect(&mut self, op: Op, operands: &[Word]) {
        self.push(Instruction::new(op, None, None, ids(operands)));
    }

    /// An instruction with a result of any type, whose operands are ids.
    pub fn untyped(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        self.instruction(op, ty, ids(operands))
    }

    /// An instruction with a scalar result, whose operands are ids.
    pub fn typed(&mut self, op: Op, ty: Scalar, operands: &[Word]) -> Id {
        let result = self.ty(ty);
        Id { word: self.untyped(op, result, operands), ty }
    }

    /// An instruction whose result and operands are scalars.
    pub fn op(&mut self, op: Op, ty: Scalar, operands: &[Id]) -> Id {
        self.typed(op, ty, &operands.iter().map(|id| id.word).collect::<Vec<_>>())
    }

    /// An operation whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        self.op(op, a.ty, &[a, b])
    }

    pub fn binary_with(&mut self, op: Op, a: Id, b: u64) -> Id {
        let b = self.constant(a.ty, b);
        self.binary(op, a, b)
    }

    pub fn compare_with(&mut self, op: Op, a: Id, b: u64) -> Id {
        let b = self.constant(a.ty, b);
        self.op(op, Scalar::Bool, &[a, b])
    }

    pub fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        self.op(Op::Select, a.ty, &[condition, a, b])
    }

    pub fn glsl(&mut self, op: GlslStd450Op, operands: &[Id]) -> Id {
        let (ty, operands) = (operands[0].ty, operands.iter().map(|id| IdRef(id.word)));
        let result = self.ty(ty);
        let word = self.builder.ext_inst(result, None, self.glsl, op as Word, operands);
        Id { word: word.expect(IN_ORDER), ty }
    }

    /// The `f16` in the low bits of `word`, as an `f32`.
    pub fn unpack_half(&mut self, word: Id) -> Id {
        let (pair, float, op) =
            (self.pair_type(), self.ty(Scalar::F32), GlslStd450Op::UnpackHalf2x16);
        let both = self.builder.ext_inst(pair, None, self.glsl, op as Word, [IdRef(word.word)]);
        let low = self.builder.composite_extract(float, None, both.expect(IN_ORDER), [0]);
        Id { word: low.expect(IN_ORDER), ty: Scalar::F32 }
    }

    /// The reverse.
    pub fn pack_half(&mut self, float: Id) -> Id {
        let (pair, zero) = (self.pair_type(), self.constant(Scalar::F32, 0));
        let both = self.untyped(Op::CompositeConstruct, pair, &[float.word, zero.word]);
        // The result has the type that its operand is said to have.
        let packed = self.glsl(GlslStd450Op::PackHalf2x16, &[Id { word: both, ty: Scalar::U32 }]);
        self.forbid_contraction(packed);
        packed
    }

    fn pair_type(&mut self) -> Word {
        let float = self.ty(Scalar::F32);
        self.declare(Op::TypeVector, None, vec![IdRef(float), LiteralBit32(2)])
    }

    /// One word of a vector.
    pub fn component(&mut self, vector: Word, index: u32) -> Id {
        let ty = self.ty(Scalar::U32);
        let word = self.builder.composite_extract(ty, None, vector, [index]).expect(IN_ORDER);
        Id { word, ty: Scalar::U32 }
    }

    /// The words of a vector of `len`.
    pub fn components(&mut self, vector: Word, len: u32) -> Vec<Id> {
        (0..len).map(|index| self.component(vector, index)).collect()
    }

    pub fn load(&mut self, ty: Word, pointer: Word, memory_operands: &[Operand]) -> Word {
        self.instruction(Op::Load, ty, [&[IdRef(pointer)], memory_operands].concat())
    }

    pub fn store(&mut self, pointer: Word, value: Word, memory_operands: &[Operand]) {
        let operands = [&[IdRef(pointer), IdRef(value)], memory_operands].concat();
        self.push(Instruction::new(Op::Store, None, None, operands));
    }

    pub fn get(&mut self, Variable(variable): Variable) -> Id {
        self.op(Op::Load, variable.ty, &[variable])
    }

    pub fn set(&mut self, Variable(variable): Variable, value: Id) {
        self.store(variable.word, value.word, &[]);
    }

    /// Sets a variable to zero, which ends the live range of its value.
    pub fn reset(&mut self, variable: Variable) {
        let zero = self.constant(variable.0.ty, 0);
        self.set(variable, zero);
    }
}

/// Structured control flow.
impl Assembler {
    fn is_reachable(&self) -> bool {
        self.builder.selected_block().is_some()
    }

    fn begin_block(&mut self, label: Word) {
        self.builder.begin_block(Some(label)).expect(IN_ORDER);
    }

    /// Branches to `label`, unless the block has ended. Returns whether it branched.
    fn branch(&mut self, label: Word) -> bool {
        let is_reachable = self.is_reachable();
        if is_reachable {
            self.builder.branch(label).expect(IN_ORDER);
        }
        is_reachable
    }

    fn begin_merge_block(&mut self, label: Word, is_reached: bool) {
        self.begin_block(label);
        if !is_reached {
            self.builder.unreachable().expect(IN_ORDER);
        }
    }

    /// Returns, unless the block has ended.
    pub fn ret(&mut self) {
        if self.is_reachable() {
            self.builder.ret().expect(IN_ORDER);
        }
    }

    /// Starts the first arm of an `if`.
    pub fn begin_if(&mut self, condition: Id) -> OpenIf {
        let [then, otherwise, merge] = [(); 3].map(|()| self.builder.id());
        self.builder.selection_merge(merge, SelectionControl::NONE).expect(IN_ORDER);
        self.builder.branch_conditional(condition.word, then, otherwise, []).expect(IN_ORDER);
        self.begin_block(then);
        OpenIf { otherwise: Some(otherwise), merge, is_merge_reached: false }
    }

    pub fn begin_else(&mut self, open: &mut OpenIf) {
        if let Some(otherwise) = open.otherwise.take() {
            open.is_merge_reached |= self.branch(open.merge);
            self.begin_block(otherwise);
        }
    }

    pub fn end_if(&mut self, mut open: OpenIf) {
        self.begin_else(&mut open);
        let is_reached = self.branch(open.merge) | open.is_merge_reached;
        self.begin_merge_block(open.merge, is_reached);
    }

    /// Starts a loop that goes on until a [`break_loop`](Self::break_loop).
    pub fn begin_loop(&mut self) {
        let [header, body, continue_target, merge] = [(); 4].map(|()| self.builder.id());
        self.branch(header);
        self.begin_block(header);
        self.builder.loop_merge(merge, continue_target, LoopControl::NONE, []).expect(IN_ORDER);
        self.branch(body);
        self.begin_block(body);
        self.loops.push(OpenLoop { header, continue_target, merge, is_merge_reached: false });
    }

    pub fn break_loop(&mut self) {
        let open = self.loops.last_mut().expect("a loop is open");
        open.is_merge_reached = true;
        let merge = open.merge;
        self.branch(merge);
    }

    pub fn break_if(&mut self, condition: Id) {
        let open = self.begin_if(condition);
        self.break_loop();
        self.end_if(open);
    }

    pub fn end_loop(&mut self) {
        let open = self.loops.pop().expect("a loop is open");
        self.branch(open.continue_target);
        self.begin_block(open.continue_target);
        self.branch(open.header);
        self.begin_merge_block(open.merge, open.is_merge_reached);
    }
}
