//! Gives each of the kernel's objects an array, and reads its parameters.
//!
//! | Object | Array |
//! |---|---|
//! | a buffer, the status block | its binding |
//! | a large argument | the launch block |
//! | a local | a `private` array; or, if it is large, the lane's part of the binding for those |
//! | a constant | a `private` array; or, if it is not tiny, a part of the binding for tables |
//! | workgroup memory | a `workgroup` array |

use khal_compiler::layout::Role;
use khal_compiler::llvm::{Global, Opcode, Type, Value};
use khal_compiler::{Kernel, WORKGROUP_SPACE};
use khal_core::log;

use super::elements::{self, Usage};
use super::memory::{Element, Memory, Sharing, aligned};
use super::state::{Emitter, LAUNCH, STATUS};
use crate::abi::{BINDING_PREFIX, PRIVATE_MEMORY_BYTES, binding, block, constant};
use crate::codegen::wgsl::{Declaration, Id};

/// Each lane has its own copy of a constant of up to this many bytes, which a driver keeps in registers.
const TINY: u64 = 32;
/// The indices of the next two arrays.
const TABLES: usize = 2;
const LARGE_LOCALS: usize = 3;
/// In a 32-bit program, the addresses below this are those of no array.
const LEAST_BASE: u64 = 1 << 20;
/// In a 64-bit one, the high word of the first array's addresses.
const FIRST_TAG: u32 = 0x7e00_0000;

/// An array that has yet to be declared.
#[derive(Clone, Copy)]
enum Array {
    Launch,
    /// A binding's number, and the most bytes that it can have.
    Storage(u32, Sharing, u64),
    /// The same for an argument, and the offset of its address in the launch block.
    Buffer(u32, Sharing, u32),
    Local(u64),
    Constant(Global),
    /// It has no size if that is given at launch.
    Workgroup(Option<u64>),
}

impl Emitter<'_> {
    /// Returns the bytes of workgroup memory that do not depend on the launch.
    pub fn declare_objects(&mut self, kernel: &Kernel<'_>) -> u64 {
        let arrays = self.place_objects(kernel);
        let mut usages = vec![Usage::default(); arrays.len()];
        for access in kernel.entry().instructions() {
            let reached = elements::pointer(access).into_iter().flat_map(|it| self.memories_of(it));
            reached.for_each(|index| usages[index].add(self.module, access));
        }

        let mut next_base = LEAST_BASE;
        for (index, (&array, usage)) in arrays.iter().zip(&usages).enumerate() {
            let (mut memory, bytes) = self.declare(kernel, index, array, usage);
            memory.base = match array {
                _ if self.pointer_bits == 64 => Id::u32(FIRST_TAG + index as u32),
                Array::Buffer(.., address) => self.launch_word(address + 4),
                _ => Id::u32(next_base as u32),
            };
            next_base += (bytes + 1).next_multiple_of(4096);
            self.memories.push(memory);
        }
        self.fill_constants(&arrays);
        arrays
            .iter()
            .map(|array| if let Array::Workgroup(Some(bytes)) = array { *bytes } else { 0 })
            .sum()
    }

    /// Gives each object its array, and each constant its offset there. The buffers' arrays come last, as their
    /// bases do.
    fn place_objects(&mut self, kernel: &Kernel<'_>) -> Vec<Array> {
        let mut arrays = vec![
            Array::Launch,
            Array::Storage(binding::STATUS, Sharing::Device, (log::OFFSET + 4 * log::WORDS) as u64),
            Array::Storage(binding::TABLES, Sharing::ReadOnly, 64 << 20),
            Array::Storage(binding::PRIVATE_MEMORY, Sharing::Lane, PRIVATE_MEMORY_BYTES),
        ];
        let (objects, mut table_bytes) = (self.points_to.objects.clone(), 0u64);
        for &object in &objects {
            let mut add = |array| {
                arrays.push(array);
                arrays.len() - 1
            };
            let home = match object.as_variable() {
                None if object.is_parameter() => STATUS,
                None if object.is(Opcode::Call) => LARGE_LOCALS,
                None => {
                    let count = object.operand(0).as_u64().unwrap_or(1);
                    add(Array::Local(self.module.size_of(object.allocated_type()) * count))
                }
                Some(variable) => {
                    let (bytes, mut start) = (self.module.size_of(variable.value_type()), 0);
                    let home = if object.ty() == Type::pointer(WORKGROUP_SPACE) {
                        add(Array::Workgroup(
                            (!variable.is_declaration()).then(|| bytes.max(1).next_multiple_of(16)),
                        ))
                    } else if bytes <= TINY {
                        add(Array::Constant(variable))
                    } else {
                        start = table_bytes.next_multiple_of(variable.alignment().max(16).into());
                        table_bytes = start + bytes;
                        TABLES
                    };
                    self.values.insert(object, vec![Id::u32(start as u32)]);
                    home
                }
            };
            self.homes.push(home);
        }

        let pointers = kernel.fields().filter(|(_, parameter)| parameter.ty().is_pointer());
        let mut bindings = binding::FIRST_BUFFER..;
        for (object, (field, _)) in pointers.enumerate() {
            self.homes[object] = LAUNCH;
            if let Role::Address { writable } = field.role {
                let sharing = if writable { Sharing::Device } else { Sharing::ReadOnly };
                let number = bindings.next().expect("the range has no end");
                self.homes[object] = arrays.len();
                arrays.push(Array::Buffer(number, sharing, block::ARGUMENTS + field.offset as u32));
            }
        }
        arrays
    }

    /// Returns the array with no base yet, and the bytes of addresses that it takes from those below the buffers'.
    fn declare(
        &mut self,
        kernel: &Kernel<'_>,
        index: usize,
        array: Array,
        usage: &Usage,
    ) -> (Memory, u64) {
        let (prefix, sharing, bytes) = match array {
            Array::Launch => (
                "launch",
                Sharing::ReadOnly,
                u64::from(block::ARGUMENTS) + kernel.shader.argument_bytes(),
            ),
            Array::Storage(_, sharing, bytes) => {
                (["status", "tables", "locals"][index - 1], sharing, bytes)
            }
            Array::Buffer(_, sharing, _) => ("buffer", sharing, 0),
            Array::Local(bytes) => ("local", Sharing::Lane, bytes),
            Array::Constant(variable) => {
                ("constant", Sharing::ReadOnly, self.module.size_of(variable.value_type()))
            }
            Array::Workgroup(bytes) => ("workgroup", Sharing::Workgroup, bytes.unwrap_or(1 << 24)),
        };
        let element = match array {
            Array::Launch => Element::Words(4),
            Array::Storage(binding::STATUS, ..) => Element::Atomic,
            Array::Constant(_) => Element::Words(1),
            _ => usage.element(sharing),
        };
        let name =
            if index <= LARGE_LOCALS { prefix.to_owned() } else { format!("{prefix}{index}") };
        let (ty, mut len) = (element.name(), bytes.div_ceil(element.bytes().into()).max(1) as u32);
        let declaration = match array {
            // Every shader has the first, and the second waits for the addresses that it may hold.
            Array::Launch | Array::Constant(_) => String::new(),
            Array::Storage(number, ..) | Array::Buffer(number, ..) => {
                len = u32::MAX;
                let access = if sharing == Sharing::ReadOnly { "read" } else { "read_write" };
                format!("{BINDING_PREFIX}{number}) var<storage, {access}> {name}: array<{ty}>;\n")
            }
            Array::Local(_) => format!("var<private> {name}: array<{ty}, {len}>;\n"),
            Array::Workgroup(Some(_)) => format!("var<workgroup> {name}: array<{ty}, {len}>;\n"),
            Array::Workgroup(None) => {
                len = 16 / element.bytes();
                format!(
                    "var<workgroup> {name}: array<{ty}, {} * {len}u>;\n",
                    constant::LAUNCH_SIZED_MEMORY
                )
            }
        };
        let array = self.code.global(&name, Declaration::Variable(declaration));
        (Memory { array, sharing, element, len, base: Id::ZERO }, bytes)
    }

    /// Writes the words of the constants, which can hold each other's addresses.
    fn fill_constants(&mut self, arrays: &[Array]) {
        for (object, home) in self.points_to.objects.clone().into_iter().zip(self.homes.clone()) {
            if home == TABLES {
                let start = self.get_scalar(object).known().expect("a constant's offset is known");
                let words = self.contents(object);
                self.code.tables.resize(start as usize / 4, 0);
                self.code.tables.extend(words);
            } else if let (Array::Constant(_), Id::Global(index)) =
                (arrays[home], self.memories[home].array)
            {
                let words =
                    Vec::from_iter(self.contents(object).iter().map(|word| format!("{word}u")));
                let global = &mut self.code.globals[index];
                let line = format!("var<private> {} = array({});\n", global.name, words.join(", "));
                global.declaration = Declaration::Variable(line);
            }
        }
    }

    fn contents(&mut self, constant: Value) -> Vec<u32> {
        let memory =
            constant.as_variable().and_then(|it| self.module.constant_bytes(it.initializer()?));
        let mut memory = memory.expect("`Kernel::optimize` refuses other statics");
        for (at, target, offset) in memory.pointers {
            let words = self.get_as_address(target.value()).into_iter().rev();
            let start = words.fold(0u64, |high, word| {
                high << 32 | u64::from(word.known().expect("a constant's address"))
            });
            let (address, size) =
                (start.wrapping_add_signed(offset), self.pointer_bits as usize / 8);
            memory.bytes[at as usize..][..size].copy_from_slice(&address.to_le_bytes()[..size]);
        }
        memory.bytes.resize(memory.bytes.len().max(1).next_multiple_of(4), 0);
        memory.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
    }

    pub fn read_parameters(&mut self, kernel: &Kernel<'_>) {
        for (field, parameter) in kernel.fields() {
            let offset = block::ARGUMENTS + field.offset as u32;
            let scalars = match field.role {
                Role::Address { .. } => vec![self.launch_word(offset)],
                _ if parameter.ty().is_pointer() => vec![Id::u32(offset)],
                _ => {
                    let align = aligned(4, offset);
                    self.load(self.memories[LAUNCH].at(Id::u32(offset)), parameter.ty(), align)
                }
            };
            self.values.insert(parameter, scalars);
        }
        let [.., status, launch] = kernel.entry().parameters()[..] else {
            unreachable!("every kernel has these")
        };
        let number = self.launch_word(block::LAUNCH_NUMBER);
        self.values.extend([(status, vec![Id::ZERO]), (launch, vec![number])]);
    }
}
