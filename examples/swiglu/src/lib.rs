//! SwiGLU, `silu(gate) * up`, and its gradients. `python/swiglu` makes a custom op of them.

use khal::prelude::*;
use khal_python::{Call, Element, Result, Tensor};
use num_traits::Float;

khal::kernels!();

khal_python::module!(_kernels: forward, forward_into, backward);

fn sigmoid<T: Float>(x: T) -> T {
    (T::one() + (-x).exp()).recip()
}

/// Writes `silu(gate) * up` to `out`.
#[khal_python::function(dtypes(f32, f64))]
fn forward_into<T: Element + Float>(
    gate: &Tensor<T>,
    up: &Tensor<T>,
    out: &mut Tensor<T>,
) -> Result<()> {
    up.expect_shape(gate.shape())?;
    out.expect_shape(gate.shape())?;
    let items = out.par_iter_mut().zip(gate).zip(up);
    Ok(items.for_each(|((out, &gate), &up)| *out = gate * sigmoid(gate) * up)?)
}

/// Returns `silu(gate) * up`.
#[khal_python::function(dtypes(f32, f64))]
fn forward<T: Element + Float>(call: &Call, gate: &Tensor<T>, up: &Tensor<T>) -> Result<Tensor<T>> {
    let mut out = call.empty(gate.shape())?;
    forward_into(gate, up, &mut out)?;
    Ok(out)
}

/// Returns the gradients of `gate` and `up`, from that of the result.
#[khal_python::function(dtypes(f32, f64))]
fn backward<T: Element + Float>(
    call: &Call,
    grad: &Tensor<T>,
    gate: &Tensor<T>,
    up: &Tensor<T>,
) -> Result<(Tensor<T>, Tensor<T>)> {
    gate.expect_shape(grad.shape())?;
    up.expect_shape(grad.shape())?;
    let (mut of_gate, mut of_up) = (call.empty(grad.shape())?, call.empty(grad.shape())?);
    let items = of_gate.par_iter_mut().zip(&mut of_up).zip(grad).zip(gate).zip(up);
    items.for_each(|((((of_gate, of_up), &grad), &gate), &up)| {
        let sigmoid = sigmoid(gate);
        *of_gate = grad * up * sigmoid * (T::one() + gate * (T::one() - sigmoid));
        *of_up = grad * gate * sigmoid;
    })?;
    Ok((of_gate, of_up))
}
