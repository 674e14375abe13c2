//! Products of tiles, as cooperative matrices of 16 rows and 16 columns.
//!
//! A matrix exists only within one product: a lane's sums go in as scalars, and come out as scalars.
//! That relies on [`MATRIX_LAYOUT`], which differs from a register tile's only in the order of
//! a lane's elements.

use khal_compiler::llvm::Value;
use khal_compiler::products::ProductShape;
use khal_core::tile::{CHUNK, Format};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{
    Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixOperands as Signs,
    CooperativeMatrixUse as Use, FPEncoding, MemoryAccess, Op, Scope, Word,
};

use super::place::{Address, Place};
use super::state::Emitter;
use crate::abi::MATRIX_LAYOUT;
use crate::codegen::assembler::{Id, Scalar};

const SIDE: u32 = 16;
/// The bytes of the inner dimension that one instruction takes.
const STEP: u32 = 32;
/// The sums of a matrix that one lane has.
const SUMS: usize = 8;
/// The place in a matrix of each of a register tile's elements. A matrix has each row's together.
const ORDER: [u32; SUMS] = [0, 1, 4, 5, 2, 3, 6, 7];

/// A factor in workgroup memory.
#[derive(Clone, Copy)]
struct Stored {
    start: Address,
    pitch: Id,
    is_inner_major: bool,
}

/// Gives the matrix of a slab and a step of the left factor.
type Left<'a, 'b> = &'a dyn Fn(&mut Emitter<'b>, u32, u32) -> Word;

impl<'b> Emitter<'b> {
    /// The branches are made here and not in the IR, so that they nest. The driver can then tell that the
    /// old sums and the new are never both live, and keeps them in the same registers.
    pub fn matrix_product(
        &mut self,
        shape: ProductShape,
        call: Value,
        arguments: &[Id],
    ) -> Vec<Id> {
        self.asm.use_extension("SPV_KHR_cooperative_matrix");
        self.asm.require(Capability::CooperativeMatrixKHR, "cooperativeMatrix");
        self.asm.requirements.insert(MATRIX_LAYOUT);
        let sums = &arguments[..shape.sums() as usize];
        let [is_whole, right, left] = [0, 1, 5].map(|at| sums.len() + at);
        self.branch(call.operand(is_whole), sums, &|this, is_whole| {
            if !is_whole {
                return sums.to_vec();
            }
            this.with_factor(call, right, sums, &|this, right| {
                if shape.is_left_in_registers {
                    return this.multiply(shape, sums, right, &|this, slab, step| {
                        let first = left + 4 * (slab * shape.steps + step) as usize;
                        this.left_from_words(shape.format, &arguments[first..][..4])
                    });
                }
                let slab_rows =
                    call.operand(left + 4).as_u64().expect("the shape is a constant") as u32;
                this.with_factor(call, left, sums, &|this, left| {
                    this.multiply(shape, sums, right, &|this, slab, step| {
                        let offset =
                            this.lines_or_elements(shape.format, left, slab * slab_rows, true);
                        this.load_factor(shape.format, Use::MatrixAKHR, left, offset, step)
                    })
                })
            })
        })
    }

    /// The new `sums` that `then` gives for the factor whose operands start at `first`.
    fn with_factor(
        &mut self,
        call: Value,
        first: usize,
        sums: &[Id],
        then: &dyn Fn(&mut Self, Stored) -> Vec<Id>,
    ) -> Vec<Id> {
        self.dereference(
            call.operand(first),
            &Vec::from_iter(sums.iter().map(|it| it.ty)),
            |this, start| {
                this.branch(call.operand(first + 1), sums, &|this, is_inner_major| {
                    let pitch =
                        this.get_scalar(call.operand(first + if is_inner_major { 2 } else { 3 }));
                    then(this, Stored { start, pitch, is_inner_major })
                })
            },
        )
    }

    /// The new `sums` that `arm` gives for the value of `condition`.
    fn branch(
        &mut self,
        condition: Value,
        sums: &[Id],
        arm: &dyn Fn(&mut Self, bool) -> Vec<Id>,
    ) -> Vec<Id> {
        if let Some(known) = condition.as_u64() {
            return arm(self, known != 0);
        }
        let variables = Vec::from_iter(sums.iter().map(|sum| self.asm.local(sum.ty)));
        let condition = self.get_scalar(condition);
        let mut open_if = self.asm.begin_if(condition);
        for value in [true, false] {
            let results = arm(self, value);
            variables.iter().zip(results).for_each(|(&variable, sum)| self.asm.set(variable, sum));
            if value {
                self.asm.begin_else(&mut open_if);
            }
        }
        self.asm.end_if(open_if);
        variables.into_iter().map(|variable| self.asm.get(variable)).collect()
    }

    fn multiply(
        &mut self,
        shape: ProductShape,
        sums: &[Id],
        right: Stored,
        left: Left<'_, 'b>,
    ) -> Vec<Id> {
        let (scalar, across) = (sums[0].ty, shape.columns / SIDE);
        let component = self.asm.ty(scalar);
        let ty = self.matrix_type(component, [SIDE, SIDE], Use::MatrixAccumulatorKHR);
        let mut matrices: Vec<Word> =
            sums.chunks(SUMS).map(|own| self.construct(ty, own.iter().map(|it| it.word))).collect();
        let signs = Signs::MATRIX_A_SIGNED_COMPONENTS_KHR
            | Signs::MATRIX_B_SIGNED_COMPONENTS_KHR
            | Signs::MATRIX_C_SIGNED_COMPONENTS_KHR
            | Signs::MATRIX_RESULT_SIGNED_COMPONENTS_KHR;
        let signs = (scalar == Scalar::U32).then_some(Operand::CooperativeMatrixOperands(signs));
        for step in 0..shape.steps {
            let lefts = Vec::from_iter((0..shape.slabs).map(|slab| left(self, slab, step)));
            for column in 0..across {
                let offset = self.lines_or_elements(shape.format, right, column * SIDE, true);
                let right = self.load_factor(shape.format, Use::MatrixBKHR, right, offset, step);
                for (slab, &left) in (0..).zip(&lefts) {
                    let sums = &mut matrices[(slab * across + column) as usize];
                    let operands = [left, right, *sums].map(IdRef).into_iter().chain(signs.clone());
                    *sums = self.asm.instruction(
                        Op::CooperativeMatrixMulAddKHR,
                        ty,
                        operands.collect(),
                    );
                }
            }
        }
        let places = matrices.into_iter().flat_map(|matrix| ORDER.map(|at| (matrix, at)));
        places
            .map(|(matrix, at)| Id { word: self.extract(component, matrix, at), ty: scalar })
            .collect()
    }

    /// The bytes that `count` elements span along the outer dimension of `factor`, or the inner.
    fn lines_or_elements(
        &mut self,
        format: Format,
        factor: Stored,
        count: u32,
        is_outer: bool,
    ) -> Id {
        match factor.is_inner_major == is_outer {
            true => self.asm.binary_with(Op::IMul, factor.pitch, count.into()),
            false => self.asm.u32(count * format.size()),
        }
    }

    fn load_factor(
        &mut self,
        format: Format,
        role: Use,
        factor: Stored,
        offset: Id,
        step: u32,
    ) -> Word {
        let Place::Object(object, start) = factor.start.place else {
            // A tile is in workgroup memory, so no pointer comes here at run time.
            let ty = self.factor_type(format, role);
            return self.asm.null(ty);
        };
        let along = self.lines_or_elements(format, factor, step * STEP / format.size(), false);
        let offset = start.into_iter().fold(offset, |a, b| self.asm.binary(Op::IAdd, a, b));
        let offset = self.asm.binary(Op::IAdd, offset, along);
        let unit = if object.is_wide { CHUNK } else { object.unit_bytes() };
        let (pointer, _) = self.element(object, Some(offset), factor.start.bytes, unit);
        let layout = match factor.is_inner_major == (role == Use::MatrixAKHR) {
            true => Layout::RowMajorKHR,
            false => Layout::ColumnMajorKHR,
        };
        let stride = self.asm.binary_with(Op::ShiftRightLogical, factor.pitch, unit.ilog2().into());
        let operands = [pointer, self.asm.u32(layout as u32).word, stride.word].map(IdRef);
        let operands = operands.into_iter().chain([MemoryAccess::NON_PRIVATE_POINTER.into()]);
        let ty = self.factor_type(format, role);
        self.asm.instruction(Op::CooperativeMatrixLoadKHR, ty, operands.collect())
    }

    /// Each word has two 16-bit elements.
    fn left_from_words(&mut self, format: Format, words: &[Id]) -> Word {
        let component = self.factor_component(format);
        let pair = self.asm.declare(Op::TypeVector, None, vec![IdRef(component), LiteralBit32(2)]);
        let mut elements = Vec::new();
        for word in words {
            let both = self.asm.untyped(Op::Bitcast, pair, &[word.word]);
            elements.extend([0, 1].map(|at| self.extract(component, both, at)));
        }
        let ty = self.factor_type(format, Use::MatrixAKHR);
        self.construct(ty, elements.into_iter())
    }

    fn construct(&mut self, ty: Word, elements: impl Iterator<Item = Word>) -> Word {
        let zeros = self.asm.null(ty);
        ORDER.into_iter().zip(elements).fold(zeros, |matrix, (at, element)| {
            self.asm.instruction(
                Op::CompositeInsert,
                ty,
                vec![IdRef(element), IdRef(matrix), LiteralBit32(at)],
            )
        })
    }

    fn extract(&mut self, component: Word, composite: Word, at: u32) -> Word {
        self.asm.instruction(
            Op::CompositeExtract,
            component,
            vec![IdRef(composite), LiteralBit32(at)],
        )
    }

    fn factor_type(&mut self, format: Format, role: Use) -> Word {
        let (component, inner) = (self.factor_component(format), STEP / format.size());
        self.matrix_type(
            component,
            if role == Use::MatrixAKHR { [SIDE, inner] } else { [inner, SIDE] },
            role,
        )
    }

    fn factor_component(&mut self, format: Format) -> Word {
        let mut operands = vec![LiteralBit32(16)];
        match format {
            Format::I8 => {
                self.asm.require(Capability::Int8, "shaderInt8");
                return self.asm.int_type(8);
            }
            Format::Bf16 => {
                self.asm.use_extension("SPV_KHR_bfloat16");
                self.asm.require(Capability::BFloat16TypeKHR, "shaderBFloat16Type");
                self.asm.require(
                    Capability::BFloat16CooperativeMatrixKHR,
                    "shaderBFloat16CooperativeMatrix",
                );
                operands.push(Operand::FPEncoding(FPEncoding::BFloat16KHR));
            }
            _ => self.asm.require(Capability::Float16, "shaderFloat16"),
        }
        self.asm.declare(Op::TypeFloat, None, operands)
    }

    fn matrix_type(&mut self, component: Word, [rows, columns]: [u32; 2], role: Use) -> Word {
        let numbers =
            [Scope::Subgroup as u32, rows, columns, role as u32].map(|it| self.asm.u32(it).word);
        let operands = [component].into_iter().chain(numbers).map(IdRef);
        self.asm.declare(Op::TypeCooperativeMatrixKHR, None, operands.collect())
    }
}
