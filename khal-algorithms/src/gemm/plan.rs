//! Chooses a product's tiles, and whether to cut its inner dimension, from a model of its time.

/// The sums of one workgroup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiling {
    /// 128 by 256, 128 by 128 and 128 by 64, for Hopper.
    Wide,
    Square,
    Narrow,
    /// 256 by 128 with little memory, for any other device.
    Portable,
    /// 64 by 64, for all.
    Small,
    /// The same with half as long a step, for WebGPU's 16 KiB.
    Tiny,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub tiling: Tiling,
    /// Only square tiles are cut into several, since each size that is needs a kernel of its own.
    pub parts: usize,
}

/// The nanoseconds of a second launch that adds up the parts, and the bytes of those that a compute unit
/// writes and reads back in each further one.
const ADDING: f64 = 4000.0;
const BANDWIDTH: f64 = 8.0;

impl Tiling {
    pub fn shape(self) -> [usize; 2] {
        match self {
            Self::Wide => [128, 256],
            Self::Square => [128, 128],
            Self::Portable => [256, 128],
            Self::Narrow => [128, 64],
            Self::Small | Self::Tiny => [64, 64],
        }
    }

    /// The nanoseconds that a tile takes of an H100's compute unit, for 128 bytes of the inner dimension,
    /// and besides those. Only their ratios matter.
    fn costs(self, is_hopper: bool) -> [f64; 2] {
        match self {
            Self::Wide => [640.0, 5000.0],
            Self::Square => [370.0, 3000.0],
            Self::Narrow => [300.0, 2500.0],
            Self::Portable => [2000.0, 6000.0],
            Self::Small | Self::Tiny => [if is_hopper { 170.0 } else { 550.0 }, 750.0],
        }
    }
}

/// The best for `matrices` products of `rows` by `columns`, whose inner dimension has `bytes`.
pub fn choose(
    [matrices, rows, columns]: [usize; 3],
    bytes: usize,
    units: usize,
    is_hopper: bool,
) -> Plan {
    let (steps, sums) = (bytes.div_ceil(128), matrices as f64 * rows as f64 * columns as f64);
    let time = |&Plan { tiling, parts }: &Plan| {
        let ([height, width], [step, fixed]) = (tiling.shape(), tiling.costs(is_hopper));
        let tiles =
            [matrices, rows.div_ceil(height), columns.div_ceil(width), parts].map(|it| it as f64);
        let waves = (tiles.iter().product::<f64>() / units as f64).ceil();
        let adding = if parts > 1 {
            ADDING + 4.0 * sums * parts as f64 / (BANDWIDTH * units as f64)
        } else {
            0.0
        };
        // One small tile cannot keep a compute unit busy.
        let waves = if tiling == Tiling::Small { waves.max(2.0) } else { waves };
        waves * (steps.div_ceil(parts) as f64 * step + fixed) + adding
    };
    let tilings: &[Tiling] = match is_hopper {
        true => &[Tiling::Wide, Tiling::Square, Tiling::Narrow],
        false => &[Tiling::Portable],
    };
    let whole = tilings.iter().map(|&tiling| Plan { tiling, parts: 1 });
    let squares = [Tiling::Small].into_iter().chain(is_hopper.then_some(Tiling::Square));
    let cut = squares.flat_map(|tiling| (0..8).map(move |log| Plan { tiling, parts: 1 << log }));
    let plans = whole.chain(cut.filter(|it| it.parts <= steps.max(1)));
    plans.min_by(|a, b| time(a).total_cmp(&time(b))).expect("there is a tiling")
}

#[test]
fn tiles_shrink_and_are_then_cut_as_the_product_stops_filling_the_device() {
    let plan = |shape, inner: usize| choose(shape, 2 * inner, 132, true);
    assert_eq!(plan([1, 4096, 4096], 4096), Plan { tiling: Tiling::Wide, parts: 1 });
    assert_eq!(plan([1, 512, 2048], 2048), Plan { tiling: Tiling::Narrow, parts: 1 });
    assert_eq!(plan([1, 512, 2048], 8192), Plan { tiling: Tiling::Square, parts: 2 });
    assert_eq!(plan([1, 512, 512], 512), Plan { tiling: Tiling::Small, parts: 1 });
    assert_eq!(plan([1, 128, 128], 1 << 16), Plan { tiling: Tiling::Small, parts: 64 });
    assert_eq!(plan([1, 16, 8192], 8192), Plan { tiling: Tiling::Small, parts: 2 });
    assert_eq!(plan([1, 1, 1], 0).parts, 1);
    assert_eq!(choose([1, 4096, 4096], 8192, 132, false).tiling, Tiling::Portable);
}
