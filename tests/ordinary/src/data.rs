//! Types that are not `Pod`, and the parameters that reach them.

use std::mem::ManuallyDrop;

use bytemuck::{Pod, Zeroable};
use khal::prelude::*;
use khal::{Device, Grid, Result};
use khal_std::Args;
use khal_std::prelude::*;

use crate::{mix, words};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Dust,
    Rock { mass: f32, is_hot: bool },
    Ice(u8, i64),
}

#[derive(Clone, Debug, PartialEq)]
struct Body {
    is_alive: bool,
    kind: Kind,
    name: char,
    partner: Option<std::num::NonZeroU16>,
    pair: (u8, u32),
}

impl Body {
    fn new(word: u32) -> Self {
        let kinds = [
            Kind::Dust,
            Kind::Rock { mass: word as f32, is_hot: word & 8 == 0 },
            Kind::Ice(3, -i64::from(word)),
        ];
        let partner = std::num::NonZeroU16::new(word as u16 & 3);
        Self {
            is_alive: word & 4 == 0,
            kind: kinds[word as usize % 3],
            name: 'é',
            partner,
            pair: (word as u8, word),
        }
    }

    fn step(&mut self, fallback: Option<Kind>, swaps: bool) {
        self.kind = match self.kind {
            Kind::Rock { mass, is_hot: true } => Kind::Ice(self.pair.0, mass as i64),
            Kind::Ice(..) if swaps => Kind::Dust,
            other => fallback.filter(|_| self.is_alive).unwrap_or(other),
        };
        self.is_alive = self.partner.take().is_some();
        self.name = if self.is_alive { '😀' } else { self.name };
    }
}

#[kernel(workgroup_size = 64)]
fn step<B: Backend>(lane: Lane<B>, mut body: Own<Body>, kinds: &[Option<Kind>], swaps: bool) {
    body.step(kinds[lane.global_index() % kinds.len()], swaps);
}

pub fn elements_need_not_be_pod(device: &Device) -> Result<()> {
    let mut host = Vec::from_iter(words(100).into_iter().map(Body::new));
    let kinds = [None, Some(Kind::Ice(1, 2)), Some(Kind::Dust)];
    let mut bodies = device.upload(&host)?;
    step::launch(device, Grid::covering(100), &mut bodies, &device.upload(&kinds)?, true)?;
    host.iter_mut().enumerate().for_each(|(at, body)| body.step(kinds[at % 3], true));
    assert_eq!(bodies.to_vec()?, host);
    Ok(())
}

pub fn an_owner_is_not_copied(device: &Device) -> Result<()> {
    let owners = [(1u8, ManuallyDrop::new(Box::new(7u32)))];
    let error = device.upload(&owners).map(drop).unwrap_err().to_string();
    assert!(error.contains("Box<u32>") && error.contains("two owners"), "{error}");
    drop(owners.map(|(_, owner)| ManuallyDrop::into_inner(owner)));
    assert_eq!(*device.upload(&[ManuallyDrop::new(7u64)])?.to_vec()?[0], 7);
    Ok(())
}

pub fn a_reference_that_is_not_followed_comes_back(device: &Device) -> Result<()> {
    let named = |word: u32| (["a", "bc", "def"][word as usize % 3], word);
    let host = Vec::from_iter(words(500).into_iter().map(named));
    let kept = device.upload(&host)?.par_iter().filter(|it| it.0.len() == 2).collect()?;
    assert!(kept.to_vec()?.iter().eq(host.iter().filter(|it| it.0.len() == 2)));
    Ok(())
}

fn accumulate(row: &mut [u8]) {
    (1..row.len()).for_each(|at| row[at] = row[at].wrapping_add(row[at - 1]));
}

#[kernel(workgroup_size = [4, 2])]
fn rows<B: Backend>(lane: Lane<B>, row: Option<Own<[u8]>>, flag: Option<Own<bool>>) {
    lane.workgroup().barrier();
    if let (Some(mut row), Some(mut flag)) = (row, flag) {
        accumulate(&mut row);
        *flag = row.len() == 3;
    }
}

/// Neighbouring lanes own bytes of one word, and the grid has more lanes than there are chunks.
pub fn a_lane_owns_its_element_or_chunk(device: &Device) -> Result<()> {
    let mut host = Vec::from_iter(words(62).into_iter().map(|word| word as u8));
    let (mut bytes, mut flags) = (device.upload(&host)?, device.upload(&[false; 21])?);
    rows::launch(device, Grid::workgroups([2, 2]), Some(bytes.chunks_mut(3)?), Some(&mut flags))?;
    host.chunks_mut(3).for_each(accumulate);
    assert_eq!(bytes.to_vec()?, host);
    assert_eq!(flags.to_vec()?, Vec::from_iter((0..21).map(|at| at < 20)));
    Ok(())
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Node {
    visits: u32,
    parent: u16,
    left: u8,
    right: u8,
}

#[kernel(workgroup_size = 32)]
fn link<B: Backend>(lane: Lane<B>, tree: SliceMut<B, Node>) {
    let (own, len) = (lane.global_index(), tree.len());
    tree.field(|node| &node.parent).write((own + 1) % len, own as u16);
    tree.field(|node| &node.left).update((own + 2) % len, |left| left + own as u8);
    tree.field(|node| &node.visits).atomic(own / 4).fetch_add(1, Ordering::Relaxed);
}

pub fn fields_are_written_apart(device: &Device) -> Result<()> {
    let mut tree = device.upload(&[Node { visits: 0, parent: 0, left: 5, right: 9 }; 96])?;
    link::launch(device, Grid::covering(96), &mut tree)?;
    let node = |at: u16| Node {
        visits: if at < 24 { 4 } else { 0 },
        parent: (at + 95) % 96,
        left: 5 + ((at + 94) % 96) as u8,
        right: 9,
    };
    assert_eq!(tree.to_vec()?, Vec::from_iter((0..96).map(node)));
    Ok(())
}

#[derive(Args)]
struct Inputs<'a> {
    values: &'a [u32],
    salts: Option<&'a [u32]>,
    is_negated: bool,
}

#[derive(Args)]
struct Job<'a, B> {
    inputs: Inputs<'a>,
    output: SliceMut<'a, B, u32>,
}

#[kernel(workgroup_size = 32)]
fn salt<B: Backend>(lane: Lane<B>, job: Job<B>, last: u8) {
    let (at, Inputs { values, salts, is_negated }) = (lane.global_index(), job.inputs);
    let value = mix(values[at], salts.map_or(last.into(), |salts| salts[at]));
    job.output.write(at, if is_negated { !value } else { value });
}

pub fn structs_and_options_are_arguments(device: &Device) -> Result<()> {
    let (host, mut output) = (words(32), device.zeros(32)?);
    let values = device.upload(&host)?;
    let inputs = InputsArgs { values: &values, salts: None, is_negated: true };
    salt::launch(device, Grid::covering(32), JobArgs { inputs, output: &mut output }, 9)?;
    assert_eq!(output.to_vec()?, Vec::from_iter(host.iter().map(|&x| !mix(x, 9))));
    let inputs = InputsArgs { values: &values, salts: Some(&values), is_negated: false };
    salt::launch(device, Grid::covering(32), JobArgs { inputs, output: &mut output }, 9)?;
    assert_eq!(output.to_vec()?, Vec::from_iter(host.iter().map(|&x| mix(x, x))));
    Ok(())
}
