//! Causal attention, with a batch of 4, 32 heads of 128 elements, and 4,096 tokens.

use half::bf16;
use khal::{Buffer, Device};
use khal_algorithms::Algorithms;

use super::{half, halves};
use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Work};

pub struct Attention {
    algorithms: Algorithms<Device>,
    /// The queries, the keys and the values.
    inputs: [Buffer<bf16>; 3],
    output: Buffer<bf16>,
    shape: [usize; 4],
}

impl Work for Attention {
    const NAME: &'static str = "attention";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let shape = data.size([4, 32, 4096, 128], [1, 2, 70, 128]);
        let len = shape.iter().product();
        let input = |number: usize| device.upload(&halves(data, number * len, len));
        let (inputs, output) = ([input(0)?, input(1)?, input(2)?], device.zeros(len)?);
        Ok(Self { algorithms: Algorithms::new(device.clone()), inputs, output, shape })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.output.fill(bf16::NAN)
    }

    fn run(&mut self, _: &Device) -> Result<()> {
        let ([q, k, v], output) = (
            self.inputs.each_ref().map(|it| it.view(self.shape)),
            self.output.view_mut(self.shape)?,
        );
        Ok(self.algorithms.attention(q?, k?, v?, output, khal_algorithms::Attention::causal())?)
    }

    fn call(&self) -> Call {
        Call::new(&[], &self.shape)
    }

    /// Every element must have been written, and those of 40 tokens must be right.
    fn check(&self, data: &Data) -> Result<()> {
        let ([_, _, tokens, len], output) = (self.shape, self.output.to_vec()?);
        if let Some(at) = output.iter().position(|it| it.is_nan()) {
            return Err(format!("element {at} was not written").into());
        }
        let input = |number: usize, row: usize, at: usize| {
            half(data, number * output.len() + row * len + at)
        };
        let mut random = fastrand::Rng::with_seed(3);
        for row in (0..40).map(|_| random.usize(..output.len() / len)) {
            let seen = row / tokens * tokens..=row;
            let score = |key| (0..len).map(|at| input(0, row, at) * input(1, key, at)).sum::<f64>();
            let weights =
                Vec::from_iter(seen.clone().map(|key| (score(key) / (len as f64).sqrt()).exp()));
            let (total, slack) =
                (weights.iter().sum::<f64>(), 0.02 / (weights.len() as f64).sqrt());
            let mean = |at| {
                seen.clone()
                    .zip(&weights)
                    .map(|(key, weight)| weight * input(2, key, at))
                    .sum::<f64>()
                    / total
            };
            let found = Vec::from_iter(output[row * len..][..len].iter().map(|it| it.to_f32()));
            close(&found, (0..len).map(|at| (mean(at), slack)))
                .map_err(|why| format!("of token {row}, {why}"))?;
        }
        Ok(())
    }
}
