//! Each kind of parameter.

use bytemuck::{Pod, Zeroable};
use khal::{Device, Grid, Result};
use khal_std::prelude::{Backend, Lane, SliceMut, WorkgroupArray, WorkgroupSlice, kernel};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Particle {
    position: [f32; 3],
    charge: i16,
    flags: [u8; 2],
    id: u64,
}

impl Particle {
    fn numbered(n: u8) -> Self {
        let position = [f32::from(n), -0.5, 1e9];
        Self { position, charge: -i16::from(n), flags: [n, !n], id: u64::MAX - u64::from(n) }
    }

    fn step(self, by: Self) -> Self {
        Self {
            position: [0, 1, 2].map(|axis| self.position[axis] + by.position[axis]),
            charge: self.charge - by.charge,
            flags: [self.flags[1], by.flags[0]],
            id: self.id ^ by.id << 7,
        }
    }
}

/// The order leaves padding before most of the arguments.
#[kernel(workgroup_size = 1)]
fn echo<B: Backend>(
    _: Lane<B>,
    byte: u8,
    wide: u128,
    short: i16,
    output: SliceMut<B, u64>,
    odd: [u8; 3],
    particle: Particle,
    float: f32,
    double: f64,
    last: i8,
) {
    let words = [
        byte.into(),
        wide as u64,
        (wide >> 64) as u64,
        short as u64,
        u32::from_le_bytes([odd[0], odd[1], odd[2], 0]).into(),
        particle.charge as u64,
        particle.id,
        float.to_bits().into(),
        double.to_bits(),
        last as u64,
    ];
    for (at, word) in words.into_iter().enumerate() {
        output.write(at, word);
    }
}

pub fn values_keep_their_layout(device: &Device) -> Result<()> {
    let (grid, mut output) = (Grid::workgroups(1), device.zeros(10)?);
    let (wide, particle) = (5 << 64 | 6, Particle::numbered(9));
    echo::launch(device, grid, 200, wide, -2, &mut output, [1, 2, 3], particle, 1.0, -2.0, -3)?;
    let minus = u64::wrapping_neg;
    assert_eq!(
        output.to_vec()?,
        [200, 6, 5, minus(2), 0x03_0201, minus(9), minus(10), 0x3f80_0000, 0xc0 << 56, minus(3)]
    );
    Ok(())
}

#[kernel(workgroup_size = 32)]
fn advance<B: Backend>(lane: Lane<B>, old: &[Particle], by: Particle, new: SliceMut<B, Particle>) {
    if let Some(particle) = old.get(lane.global_index()) {
        new.write(lane.global_index(), particle.step(by));
    }
}

pub fn structs_in_buffers_keep_their_layout(device: &Device) -> Result<()> {
    let (old, by): (Vec<_>, _) = ((0..77).map(Particle::numbered).collect(), Particle::numbered(3));
    let mut new = device.zeros(old.len())?;
    advance::launch(device, Grid::covering(old.len()), &device.upload(&old)?, by, &mut new)?;
    assert_eq!(new.to_vec()?, old.iter().map(|old| old.step(by)).collect::<Vec<_>>());
    Ok(())
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Marker;

#[kernel(workgroup_size = 1)]
fn among_nothing<B: Backend>(
    _: Lane<B>,
    _: Marker,
    first: u8,
    _: [u64; 0],
    second: u8,
    units: &[()],
    markers: SliceMut<B, Marker>,
    output: SliceMut<B, [usize; 4]>,
    _: (),
) {
    markers.write(markers.len() - 1, Marker);
    output.write(0, [first.into(), second.into(), units.len(), markers.len()]);
}

pub fn types_with_no_size_take_no_room(device: &Device) -> Result<()> {
    let (units, mut markers) = (device.upload(&[(); 3])?, device.zeros(1 << 40)?);
    let (grid, mut output) = (Grid::workgroups(1), device.zeros(1)?);
    among_nothing::launch(device, grid, Marker, 1, [], 2, &units, &mut markers, &mut output, ())?;
    assert_eq!(output.to_vec()?, [[1, 2, 3, 1 << 40]]);
    Ok(())
}

#[kernel(workgroup_size = 64)]
pub fn unpack<B: Backend, const N: usize>(
    lane: Lane<B>,
    output: SliceMut<B, u32>,
    table: [u32; N],
) {
    if let Some(&word) = table.get(lane.global_index()) {
        output.write(lane.global_index(), word);
    }
}

pub fn large_values_arrive_whole(device: &Device) -> Result<()> {
    /// Several launches are queued at once, so each needs a copy of its own.
    fn check<const N: usize>(device: &Device) -> Result<()> {
        let words: Vec<u32> = (0..5 * N as u32).map(|n| n.wrapping_mul(0x9e37_79b9)).collect();
        let mut output = device.zeros(words.len())?;
        for (at, &table) in words.as_chunks::<N>().0.iter().enumerate() {
            unpack::<N>::launch(device, Grid::covering(N), output.slice_mut(at * N..)?, table)?;
        }
        assert_eq!(output.to_vec()?, words);
        Ok(())
    }
    // Just over the push constants that every Vulkan device has, then most, then khal's own limit.
    check::<29>(device)?;
    check::<61>(device)?;
    check::<996>(device)
}

#[kernel(workgroup_size = 2)]
fn bare<B: Backend>(lane: Lane<B>) {
    assert!(lane.global_index() < 4);
}

pub fn a_kernel_may_take_nothing(device: &Device) -> Result<()> {
    bare::launch(device, Grid::workgroups(2))?;
    device.synchronize()?;
    bare::launch(device, Grid::workgroups(3))?;
    crate::refused(device.synchronize(), &["bare", "workgroup [2, 0, 0]"]);
    Ok(())
}

#[kernel(workgroup_size = 48)]
fn mirror<B: Backend>(
    lane: Lane<B>,
    bytes: WorkgroupSlice<B, u8>,
    first: WorkgroupArray<B, u32, 48>,
    output: SliceMut<B, [u64; 5]>,
    second: WorkgroupArray<B, u32, 48>,
    wide: WorkgroupSlice<B, u64>,
) {
    let (own, id) = (lane.local_index(), lane.global_index());
    bytes.write(own, id as u8);
    first.write(own, id as u32 + 1000);
    second.write(own, id as u32 + 2000);
    wide.write(own, (id as u64) << 40);
    lane.workgroup().barrier();
    let at = 47 - own;
    let (a, b, c) = (bytes.read(at).into(), first.read(at).into(), second.read(at).into());
    output.write(id, [a, b, c, wide.read(at), (bytes.len() * 100 + wide.len()) as u64]);
}

pub fn workgroup_memories_are_apart(device: &Device) -> Result<()> {
    let mut output = device.zeros(3 * 48)?;
    mirror::launch(device, Grid::workgroups(3), 51, &mut output, 48)?;
    let mirrored = (0..3 * 48).map(|id: u64| id / 48 * 48 + 47 - id % 48);
    let expected: Vec<_> = mirrored.map(|id| [id, id + 1000, id + 2000, id << 40, 5148]).collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

/// A mistake: compiled code would take each element for twice its size.
type Shifty = [u32; if cfg!(khal_device) { 2 } else { 1 }];

#[kernel(workgroup_size = 1)]
fn shifty<B: Backend>(_: Lane<B>, elements: SliceMut<B, Shifty>) {
    elements.write(0, [7; _]);
}

pub fn a_shader_of_another_layout_never_runs(device: &Device) -> Result<()> {
    let mut elements = device.zeros::<Shifty>(2)?;
    let launched = shifty::launch(device, Grid::workgroups(1), &mut elements);
    if device.info().target.is_some() {
        crate::refused(launched, &["shifty", "parameter `elements`", "another size", "`cfg`"]);
        return Ok(());
    }
    // The CPU has the program's own code to fall back on.
    launched?;
    assert_eq!(elements.cast::<u32>()?.to_vec()?, [7, 0]);
    Ok(())
}
