//! What the targets with a matrix unit share: the constants of a product of tiles, and the step from
//! sums in memory to sums in registers.
//!
//! ```text
//! call @product(ptr %sums, ptr %left, ptr %right, <constants>)
//!     =>   %new = call {float, ..} @product.<constants>(load %sums[0], load %sums[1], .., <factors>)
//!          store (extractvalue %new, 0), %sums[0] ..
//! ```
//!
//! It comes before optimisation. No call then has the address of the sums, so SROA can split them.

use khal_core::tile::Format;

use crate::intrinsic::Named;
use crate::llvm::{Builder, Type, Value};
use crate::{Error, Result};

/// The constants of a `khal_core::tile::Product`. A step is 32 bytes of the inner dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProductShape {
    pub format: Format,
    pub slabs: u32,
    pub columns: u32,
    pub steps: u32,
    pub is_left_in_registers: bool,
}

impl ProductShape {
    /// Reads them from `call`, where they follow the three addresses in this order.
    pub fn of(call: Value) -> Result<Self> {
        let numbers = call.arguments().into_iter().skip(3).map(Value::as_u64);
        let shape =
            numbers.take(5).collect::<Option<Vec<u64>>>().and_then(|it| Self::from_numbers(&it));
        let what = "the shape of this product of tiles is not known at compile time";
        shape.ok_or_else(|| Error::unsupported(call, what, "use the methods of `khal_std::tile`"))
    }

    fn from_numbers(numbers: &[u64]) -> Option<Self> {
        let &[format, slabs, columns, steps, registers] = numbers else { return None };
        Some(Self {
            format: *Format::ALL.get(format as usize)?,
            slabs: slabs as u32,
            columns: columns as u32,
            steps: steps as u32,
            is_left_in_registers: registers != 0,
        })
    }

    /// The sums that a lane has.
    pub fn sums(self) -> u32 {
        self.slabs * self.columns / 2
    }

    /// The first `count` values of type `ty` at `start`.
    pub fn load(b: &Builder, ty: Type, start: Value, count: u32) -> Vec<Value> {
        let size = ty.bits().expect("it is a number") / 8;
        let load = |at: u32| b.load(ty, b.offset(start, Value::u64((at * size).into())), size);
        (0..count).map(load).collect()
    }

    /// The words of a left factor that is in registers.
    pub fn left_words(self, b: &Builder, call: Value) -> Vec<Value> {
        Self::load(b, Type::int(32), call.operand(1), 4 * self.slabs * self.steps)
    }

    /// Replaces `call` with the one that `make` adds, given its type and its arguments: the sums, and
    /// then `factors`.
    pub fn through_registers(
        self,
        call: Value,
        factors: &[Value],
        make: impl FnOnce(Type, &[Value]) -> Value,
    ) {
        let sum = if self.format == Format::I8 { Type::int(32) } else { Type::float(32) };
        let (b, start) = (Builder::before(call), call.operand(0));
        let arguments = [&Self::load(&b, sum, start, self.sums()), factors].concat();
        let sums = make(Type::structure(&vec![sum; self.sums() as usize]), &arguments);
        for at in 0..self.sums() {
            b.store(b.extract_value(sums, at), b.offset(start, Value::u64(4 * u64::from(at))), 4);
        }
        call.erase();
    }
}

impl Named for ProductShape {
    fn name(self) -> String {
        let Self { format, slabs, columns, steps, .. } = self;
        format!(
            "{}.{slabs}.{columns}.{steps}.{}",
            format as u32,
            u8::from(self.is_left_in_registers)
        )
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::from_numbers(&name.split('.').map(|it| it.parse().ok()).collect::<Option<Vec<_>>>()?)
    }
}
