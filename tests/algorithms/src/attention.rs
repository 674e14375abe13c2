//! `attention`, against a softmax in `f64`.

use half::f16;
use khal::{Device, DeviceKind, Result};
use khal_algorithms::{Algorithms, Attention};

/// In memory the token comes before the head.
const ORDER: [usize; 4] = [0, 2, 1, 3];

async fn check(
    device: &Device,
    [batch, heads, shared]: [usize; 3],
    [tokens, keys, len]: [usize; 3],
    is_causal: bool,
) -> Result<()> {
    let (shapes, mut random) = (
        [[batch, tokens, heads, len], [batch, keys, shared, len], [batch, keys, shared, len]],
        fastrand::Rng::with_seed(5),
    );
    let host = shapes.map(|shape| {
        Vec::from_iter(
            (0..shape.iter().product()).map(|_: usize| f16::from_f32(2.0 * random.f32() - 1.0)),
        )
    });
    let inputs = [device.upload(&host[0])?, device.upload(&host[1])?, device.upload(&host[2])?];
    let mut output = device.upload(&vec![f16::NAN; host[0].len()])?;
    let view = |at: usize| inputs[at].view(shapes[at])?.permuted(ORDER);
    let (options, scale) = if is_causal {
        (Attention::causal().with_scale(1.5), 1.5)
    } else {
        (Attention::default(), (len as f64).powf(-0.5))
    };
    Algorithms::new(device).attention(
        view(0)?,
        view(1)?,
        view(2)?,
        output.view_mut(shapes[0])?.permuted(ORDER)?,
        options,
    )?;

    let (found, skip) =
        (output.to_vec_async().await?, (batch * tokens * heads * keys / 20_000) | 1);
    assert!(!found.iter().any(|it| it.is_nan()));
    let host = host.map(|it| Vec::from_iter(it.into_iter().map(f64::from)));
    for number in (0..batch * tokens * heads).rev().step_by(skip) {
        let (sequence, token, head) =
            (number / heads / tokens, number / heads % tokens, number % heads);
        let of_key = |at: usize, key: usize| {
            &host[at][((sequence * keys + key) * shared + head / (heads / shared)) * len..][..len]
        };
        let seen = 0..if is_causal { (keys + token + 1).saturating_sub(tokens) } else { keys };
        let score = |key| {
            of_key(1, key).iter().zip(&host[0][number * len..]).map(|(k, q)| k * q).sum::<f64>()
        };
        let weights = Vec::from_iter(seen.map(|key| (scale * score(key)).exp()));
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (at, found) in found[number * len..][..len].iter().enumerate() {
            let expected = weights
                .iter()
                .enumerate()
                .map(|(key, weight)| weight * of_key(2, key)[at])
                .sum::<f64>()
                / total;
            let place = [sequence, token, head, at];
            assert!(
                (found.to_f64() - expected).abs() < 2e-3,
                "{place:?} of {shapes:?} is {found}, not {expected}"
            );
        }
    }
    Ok(())
}

pub async fn small(device: &Device) -> Result<()> {
    check(device, [1, 2, 1], [3, 37, 64], true).await?;
    // The first tokens see no key.
    check(device, [1, 1, 1], [9, 4, 64], true).await?;
    check(device, [1, 1, 1], [2, 0, 64], false).await
}

pub async fn huge_scores(device: &Device) -> Result<()> {
    let (shape, mut output) = ([1, 1, 2, 64], device.zeros(128)?);
    for (query, key, scale) in
        [(7000.0, 7004.0, 0.125), (1e4, 10008.0, 0.125), (1.1, 0.7, 1e8), (1.1, 0.7, 1e37)]
    {
        let [queries, keys, values] =
            [query, key, 1.0].map(|it| device.upload(&[f16::from_f32(it); 128]));
        Algorithms::new(device).attention(
            queries?.view(shape)?,
            keys?.view(shape)?,
            values?.view(shape)?,
            output.view_mut(shape)?,
            Attention::default().with_scale(scale),
        )?;
        assert_eq!(output.to_vec_async().await?, [f16::ONE; 128], "{query} by {key} by {scale}");
    }
    Ok(())
}

pub async fn large(device: &Device) -> Result<()> {
    check(device, [2, 2, 2], [66, 33, 128], false).await?;
    if !matches!(device.info().kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu) {
        return Ok(());
    }
    for (len, is_causal) in [(64, true), (64, false), (128, true), (128, false)] {
        for [tokens, keys] in [[1024, 1024], [300, 777], [400, 130], [1, 600]] {
            check(device, [2, 6, 2], [tokens, keys, len], is_causal).await?;
        }
    }
    Ok(())
}

pub async fn shapes_that_do_not_fit(device: &Device) -> Result<()> {
    let (data, mut output) = (device.zeros::<f16>(384)?, device.zeros(384)?);
    let (fits, plain) = ([1, 3, 2, 64], Attention::default());
    for ([q, k, v, o], options, cause) in [
        ([[1, 2, 2, 96]; 4], plain, "64 or 128 elements"),
        ([fits, fits, fits, [1, 2, 3, 64]], plain, "the output is [1, 2, 3, 64]"),
        ([fits, fits, [1, 1, 6, 64], fits], plain, "the values are [1, 1, 6, 64]"),
        (
            [fits, [2, 3, 1, 64], [2, 3, 1, 64], fits],
            plain,
            "batches and heads of the same lengths",
        ),
        ([fits, [1, 2, 3, 64], [1, 2, 3, 64], fits], plain, "a multiple of the keys'"),
        ([fits; 4], plain.with_scale(-1.0), "the scale is -1"),
        ([fits; 4], plain.with_scale(3e38), "the scale is 3e38"),
    ] {
        let outcome = Algorithms::new(device).attention(
            data.view(q)?,
            data.view(k)?,
            data.view(v)?,
            output.view_mut(o)?,
            options,
        );
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}
