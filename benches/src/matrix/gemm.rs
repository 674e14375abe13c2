//! The product of row-major matrices of `ROWS` by `INNER` and `INNER` by `COLUMNS`, with `f32` sums.

use half::bf16;
use khal::{Buffer, Device};
use khal_algorithms::Algorithms;

use super::{half, halves, tutorial};
use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Work};

pub struct Gemm<
    const ROWS: usize,
    const INNER: usize,
    const COLUMNS: usize,
    const IS_TUTORIAL: bool = false,
> {
    algorithms: Algorithms<Device>,
    a: Buffer<bf16>,
    b: Buffer<bf16>,
    c: Buffer<bf16>,
    shape: [usize; 3],
}

impl<const ROWS: usize, const INNER: usize, const COLUMNS: usize, const IS_TUTORIAL: bool> Work
    for Gemm<ROWS, INNER, COLUMNS, IS_TUTORIAL>
{
    const NAME: &'static str = "gemm_bf16";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let shape @ [rows, inner, columns] =
            [ROWS, INNER, COLUMNS].map(|side| data.size(side, 40 + side % 8));
        let a = device.upload(&halves(data, 0, rows * inner))?;
        let b = device.upload(&halves(data, rows * inner, inner * columns))?;
        Ok(Self {
            algorithms: Algorithms::new(device.clone()),
            a,
            b,
            c: device.zeros(rows * columns)?,
            shape,
        })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.c.fill(bf16::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let [rows, inner, columns] = self.shape;
        let (a, b) = (self.a.view([rows, inner])?, self.b.view([inner, columns])?);
        let c = self.c.view_mut([rows, columns])?;
        Ok(if IS_TUTORIAL {
            tutorial::multiply(device, [a, b], c)
        } else {
            self.algorithms.gemm(a, b, c)
        }?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.a.address(), self.b.address(), self.c.address()], &self.shape)
    }

    /// Every element must have been written, and 1,000 that are spread over the tiles must be right.
    fn check(&self, data: &Data) -> Result<()> {
        let ([rows, inner, columns], c) = (self.shape, self.c.to_vec()?);
        if let Some(at) = c.iter().position(|it| it.is_nan()) {
            return Err(format!("element {at} was not written").into());
        }
        let mut random = fastrand::Rng::with_seed(3);
        let places =
            Vec::from_iter((0..1000).map(|_| (random.usize(..rows), random.usize(..columns))));
        let found =
            Vec::from_iter(places.iter().map(|(row, column)| c[row * columns + column].to_f32()));
        let expected = places.into_iter().map(|(row, column)| {
            let term =
                |k| half(data, row * inner + k) * half(data, rows * inner + k * columns + column);
            let sum: f64 = (0..inner).map(term).sum();
            // cuBLAS may round the parts of a sum.
            (sum, (sum.abs() + (inner as f64).sqrt() / 3.0) / 128.0)
        });
        close(&found, expected)
    }
}
