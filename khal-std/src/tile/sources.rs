//! The types that tell [`Stages`](super::Stages) what it holds, and where that comes from.

use std::marker::PhantomData;

use super::Tile;
use super::copy::Feed;
use super::workgroup::footprint;
use crate::{Backend, Pod, View};

/// The most tiles in a stage.
pub const MAX_TILES: usize = 4;

/// A [`Tile`] of `R` by `C` elements of `T`, as a part of the type of [`Stages`](super::Stages).
pub struct Shape<T, const R: usize, const C: usize>(PhantomData<T>);

/// The tiles of one stage: a [`Shape`], or a tuple of two to four.
#[diagnostic::on_unimplemented(
    message = "a stage cannot hold `{Self}`",
    note = "it holds a `Shape<T, ROWS, COLUMNS>`, or a tuple of two to four"
)]
pub trait Shapes: sealed::Shapes {
    /// The [`Tile`], or the tuple of them.
    type Tiles<'t, B: 'static>;

    #[doc(hidden)]
    unsafe fn tiles<'t, B: Backend>(stage: *mut u8, feeds: &Feeds) -> Self::Tiles<'t, B>;
}

/// A tile of a view for each step of a stream, from [`View::tiles`].
#[derive(Clone, Copy)]
pub struct Tiles<'v, T, F> {
    view: View<'v, T, 2>,
    index: F,
}

impl<'v, T> View<'v, T, 2> {
    /// The tile at `index` of each step, for [`Stages::stream`](super::Stages::stream). The function
    /// is called ahead of its step, and must give every lane the same answer each time.
    #[inline]
    pub fn tiles<F: Fn(usize) -> [usize; 2]>(self, index: F) -> Tiles<'v, T, F> {
        Tiles { view: self, index }
    }
}

/// Where the tiles of the shapes `S` come from: a [`Tiles`] for each, of the same element.
#[diagnostic::on_unimplemented(
    message = "stages of `{S}` cannot be filled from `{Self}`",
    note = "pass a `view.tiles(|step| [row, column])` with the element of each `Shape`, in a tuple \
            if there are several"
)]
pub trait Sources<S>: sealed::Sources<S> {}

impl<S, T: sealed::Sources<S>> Sources<S> for T {}

/// The feed of each tile of a stage, and its offset there. Those beyond the last repeat the first.
pub type Feeds = [(Feed, usize); MAX_TILES];

pub(super) mod sealed {
    use super::{Backend, Feeds, MAX_TILES};

    pub trait Shapes {
        const COUNT: usize;
        /// The offset of each tile in a stage, and then that of its end.
        fn offsets<B: Backend>() -> [usize; MAX_TILES + 1];
    }

    pub trait Sources<S> {
        fn feeds<B: Backend>(&self) -> Feeds;
        fn indices(&self, step: usize) -> [[usize; 2]; MAX_TILES];
    }
}

/// `own`, and then repeats of it that nothing reads. It has no loop, which would hide its constants.
#[inline]
fn padded<T: Copy, const N: usize>(own: [T; N]) -> [T; MAX_TILES] {
    [own[0], own[const { 1 % N }], own[const { 2 % N }], own[const { 3 % N }]]
}

macro_rules! stage {
    ($count:literal: $($at:tt $tile:ident $T:ident $R:ident $C:ident $F:ident),*) => {
        #[allow(unused_parens)]
        impl<$($T: Pod, const $R: usize, const $C: usize),*> sealed::Shapes for ($(Shape<$T, $R, $C>),*) {
            const COUNT: usize = $count;

            #[inline]
            fn offsets<B: Backend>() -> [usize; MAX_TILES + 1] {
                let mut offsets = [0usize; _];
                $(offsets[$at + 1] = offsets[$at].wrapping_add(footprint::<B, $T, $R, $C>());)*
                offsets
            }
        }

        #[allow(unused_parens)]
        impl<$($T: Pod, const $R: usize, const $C: usize),*> Shapes for ($(Shape<$T, $R, $C>),*) {
            type Tiles<'t, B: 'static> = ($(Tile<'t, B, $T, $R, $C>),*);

            #[inline]
            unsafe fn tiles<'t, B: Backend>(stage: *mut u8, feeds: &Feeds) -> Self::Tiles<'t, B> {
                // SAFETY: the caller has filled `stage` from these feeds.
                unsafe { ($(Tile::new(stage.add(feeds[$at].1), feeds[$at].0.is_column_major())),*) }
            }
        }

        #[allow(unused_parens)]
        impl<$($T: Pod, const $R: usize, const $C: usize, $F: Fn(usize) -> [usize; 2]),*>
            sealed::Sources<($(Shape<$T, $R, $C>),*)> for ($(Tiles<'_, $T, $F>),*)
        {
            #[inline]
            fn feeds<B: Backend>(&self) -> Feeds {
                let (($($tile),*), offsets) = (self, <($(Shape<$T, $R, $C>),*) as sealed::Shapes>::offsets::<B>());
                let own = [$((Feed::new::<B, $T, $R, $C>($tile.view), offsets[$at])),*];
                padded(own)
            }

            #[inline]
            fn indices(&self, step: usize) -> [[usize; 2]; MAX_TILES] {
                let ($($tile),*) = self;
                let own = [$(($tile.index)(step)),*];
                padded(own)
            }
        }
    };
}

stage!(1: 0 a T0 R0 C0 F0);
stage!(2: 0 a T0 R0 C0 F0, 1 b T1 R1 C1 F1);
stage!(3: 0 a T0 R0 C0 F0, 1 b T1 R1 C1 F1, 2 c T2 R2 C2 F2);
stage!(4: 0 a T0 R0 C0 F0, 1 b T1 R1 C1 F1, 2 c T2 R2 C2 F2, 3 d T3 R3 C3 F3);
