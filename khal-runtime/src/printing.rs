//! Prints what lanes have written to a device's [log](khal_core::log).

use khal_core::log;

use crate::manifest::Shader;

/// Prints the `records` that `shaders` wrote, and says how many more were `lost`.
pub fn print_log(records: &[u32], lost: u32, shaders: &[&Shader]) {
    for (is_error, text) in messages(records, shaders) {
        match is_error {
            true => eprint!("{text}"),
            false => print!("{text}"),
        }
    }
    if lost > 0 {
        let room = log::WORDS * 4 / 1024;
        eprintln!(
            "khal: {lost} messages were not printed, since they were too long, or the launch's log of \
             {room} KiB was full"
        );
    }
}

/// The text of each record, and whether it is for standard error.
fn messages(mut records: &[u32], shaders: &[&Shader]) -> Vec<(bool, String)> {
    let record = || {
        let len = *records.first().filter(|&&len| len > 0)?;
        let text = message(records.split_off(..len as usize)?, shaders);
        Some(text.unwrap_or_else(|| (true, "khal: a damaged message was not printed\n".to_owned())))
    };
    std::iter::from_fn(record).collect()
}

fn message(record: &[u32], shaders: &[&Shader]) -> Option<(bool, String)> {
    let (&[_, low, high], mut words) = record.split_first_chunk()?;
    let (id, mut values) = (u64::from(high) << 32 | u64::from(low), Vec::<&[u8]>::new());
    while let Some(&len) = words.split_off_first() {
        let padded = words.split_off(..len.div_ceil(4) as usize)?;
        values.push(&bytemuck::cast_slice(padded)[..len as usize]);
    }
    let print = shaders.iter().flat_map(|shader| &shader.prints).find(|print| print.id == id)?;
    Some((print.is_error, print.format.render(&values)?))
}

#[test]
fn a_damaged_record_is_reported_and_the_rest_are_printed() {
    use crate::format::{Format, Piece, Print, Shape};
    let format =
        Format { pieces: vec![Piece::Value(Default::default())], arguments: vec![Shape::Str] };
    let shader =
        Shader { prints: vec![Print { id: 6, is_error: false, format }], ..Default::default() };
    let text = |bytes| [5, 6, 0, bytes, u32::from_le_bytes(*b"abcd")];
    let records = [&text(2)[..], &text(9), &[3, 77, 0], &text(4), &[0], &text(1)].concat();
    let (errors, texts): (Vec<_>, Vec<_>) = messages(&records, &[&shader]).into_iter().unzip();
    assert_eq!(errors, [false, true, true, false]);
    assert_eq!([&texts[0], &texts[3]], ["ab", "abcd"]);
    assert!(messages(&[9, 0, 0], &[]).is_empty());
}
