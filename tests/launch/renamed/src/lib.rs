//! No type in these signatures is spelled as khal spells it, and neither is `khal_std`.

// The code that `#[kernel]` writes must neither trip these nor allow them.
#![forbid(unsafe_code, private_bounds, mismatched_lifetime_syntaxes)]

use gpu::{Backend, Pod, SliceMut as Writable, kernel};

type Thread<'a, B> = gpu::Lane<'a, B>;
type Input<'a, T> = &'a [T];
type Row = [u32];
type Output<'a, B> = Writable<'a, B, [u32; 2]>;
type Tile<'a, B> = gpu::WorkgroupArray<'a, B, u32, 4>;
type Scratch<'a, B, T> = gpu::WorkgroupSlice<'a, B, T>;

/// Writes `left`, and `right` times `factor`, side by side and in reverse.
#[kernel(workgroup_size = 4, targets(cpu, cuda, vulkan, webgpu))]
pub fn reverse<Gpu: Backend, T: Pod + Into<u32>>(
    thread: Thread<Gpu>,
    left: Input<T>,
    right: &Row,
    tile: Tile<Gpu>,
    scratch: Scratch<Gpu, T>,
    factor: u32,
    output: Output<Gpu>,
) {
    let own = thread.local_index();
    scratch.write(own, left[own]);
    tile.write(own, right[own] * factor);
    thread.workgroup().barrier();
    output.write(own, [scratch.read(3 - own).into(), tile.read(3 - own)]);
}
