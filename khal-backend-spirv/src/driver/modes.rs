//! The execution modes that bring a shader closest to Rust's rules, added where a device has them.

use ash::vk::{self, ShaderFloatControlsIndependence as Independence};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_EXTENSION: u32 = 10;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const OP_TYPE_FLOAT: u32 = 22;
const MAXIMALLY_RECONVERGES: u32 = 6023;
const RECONVERGENCE_EXTENSION: &[u8; 32] = b"SPV_KHR_maximal_reconvergence\0\0\0";

const WIDTHS: [u32; 3] = [16, 32, 64];

/// One rule for floats, which is set for each width apart.
struct FloatControl {
    capability: u32,
    mode: u32,
    /// Whether it can be set for each of [`WIDTHS`].
    widths: [bool; 3],
}

impl FloatControl {
    fn new(capability: u32, mode: u32, offered: [vk::Bool32; 3], tie: Independence) -> Self {
        let [half, single, double] = offered.map(|flag| flag == vk::TRUE);
        // Widths that are tied must have the same mode, so one that lacks it denies the others.
        let widths = match tie {
            Independence::ALL => [half, single, double],
            Independence::TYPE_32_ONLY => [half && double, single, half && double],
            _ => [half && single && double; 3],
        };
        Self { capability, mode, widths }
    }
}

/// The modes of one device.
pub struct Modes {
    special_values: FloatControl,
    denormals: FloatControl,
    rounding: FloatControl,
    reconverges: bool,
}

impl Modes {
    pub fn new(device: &vk::PhysicalDeviceVulkan12Properties<'_>, reconverges: bool) -> Self {
        let special_values = [
            device.shader_signed_zero_inf_nan_preserve_float16,
            device.shader_signed_zero_inf_nan_preserve_float32,
            device.shader_signed_zero_inf_nan_preserve_float64,
        ];
        let denormals = [
            device.shader_denorm_preserve_float16,
            device.shader_denorm_preserve_float32,
            device.shader_denorm_preserve_float64,
        ];
        let rounding = [
            device.shader_rounding_mode_rte_float16,
            device.shader_rounding_mode_rte_float32,
            device.shader_rounding_mode_rte_float64,
        ];
        // SPIR-V's numbers for SignedZeroInfNanPreserve, DenormPreserve and RoundingModeRTE.
        Self {
            special_values: FloatControl::new(4466, 4461, special_values, Independence::ALL),
            denormals: FloatControl::new(
                4464,
                4459,
                denormals,
                device.denorm_behavior_independence,
            ),
            rounding: FloatControl::new(4467, 4462, rounding, device.rounding_mode_independence),
            reconverges,
        }
    }

    pub fn preserves_f32_denormals(&self) -> bool {
        self.denormals.widths[1]
    }

    /// The words of the module `code` with these modes, or none if it is no module.
    /// With `fast_math` it gets no float controls.
    pub fn add_to(&self, code: &[u8], fast_math: bool) -> Option<Vec<u32>> {
        let (words, []) = code.as_chunks() else { return None };
        let mut words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let outline = Outline::of(&words)?;
        let (mut declarations, mut modes) = (Vec::new(), Vec::new());
        for control in [&self.special_values, &self.denormals, &self.rounding] {
            let before = modes.len();
            for (width, offered) in WIDTHS.into_iter().zip(control.widths) {
                if offered && !fast_math && outline.float_widths.contains(&width) {
                    push(&mut modes, OP_EXECUTION_MODE, &[outline.entry, control.mode, width]);
                }
            }
            if modes.len() > before {
                push(&mut declarations, OP_CAPABILITY, &[control.capability]);
            }
        }
        if self.reconverges {
            let name = RECONVERGENCE_EXTENSION.as_chunks().0.iter();
            let name: Vec<_> = name.map(|&word| u32::from_le_bytes(word)).collect();
            push(&mut declarations, OP_EXTENSION, &name);
            push(&mut modes, OP_EXECUTION_MODE, &[outline.entry, MAXIMALLY_RECONVERGES]);
        }
        words.splice(outline.after_entry..outline.after_entry, modes);
        words.splice(outline.after_capabilities..outline.after_capabilities, declarations);
        Some(words)
    }
}

fn push(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

/// What must be known of a module, which has one entry point, to add modes to it.
struct Outline {
    entry: u32,
    after_capabilities: usize,
    after_entry: usize,
    float_widths: Vec<u32>,
}

impl Outline {
    fn of(words: &[u32]) -> Option<Self> {
        let [MAGIC, ..] = words else { return None };
        let (mut entry, mut after_capabilities, mut float_widths) = (None, None, Vec::new());
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let end = at + (first >> 16) as usize;
            match (first & 0xffff, words.get(at + 1..end)?) {
                (OP_CAPABILITY, _) => after_capabilities = Some(end),
                (OP_ENTRY_POINT, &[_, function, ..]) => entry = Some((function, end)),
                (OP_TYPE_FLOAT, &[_, width]) => float_widths.push(width),
                _ => {}
            }
            at = end;
        }
        let (entry, after_entry) = entry?;
        Some(Self { entry, after_capabilities: after_capabilities?, after_entry, float_widths })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A module with `f32` and `f64` whose entry is number 7, with instructions added in two places.
    fn module(capabilities: &[u32], modes: &[[u32; 2]]) -> Vec<u32> {
        let mut words = vec![MAGIC, 0x0001_0500, 0, 10, 0];
        for &capability in [1].iter().chain(capabilities) {
            push(&mut words, OP_CAPABILITY, &[capability]);
        }
        push(&mut words, OP_ENTRY_POINT, &[5, 7, u32::from(b'f')]);
        for &[mode, width] in modes {
            push(&mut words, OP_EXECUTION_MODE, &[7, mode, width]);
        }
        push(&mut words, OP_TYPE_FLOAT, &[8, 32]);
        push(&mut words, OP_TYPE_FLOAT, &[9, 64]);
        words
    }

    fn bytes(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn tied_widths_get_a_mode_together_or_not_at_all() {
        let device = vk::PhysicalDeviceVulkan12Properties::default()
            .shader_rounding_mode_rte_float16(true)
            .shader_denorm_preserve_float32(true)
            .shader_denorm_preserve_float64(true);
        for (tie, expected) in [
            (Independence::ALL, module(&[4464], &[[4459, 32], [4459, 64]])),
            (Independence::TYPE_32_ONLY, module(&[4464], &[[4459, 32]])),
            (Independence::NONE, module(&[], &[])),
        ] {
            let device = device.denorm_behavior_independence(tie);
            let modes = Modes::new(&device.rounding_mode_independence(Independence::ALL), false);
            assert_eq!(modes.add_to(&bytes(&module(&[], &[])), false), Some(expected));
            assert_eq!(modes.preserves_f32_denormals(), tie != Independence::NONE);
        }
    }

    #[test]
    fn refuses_what_is_no_module() {
        let modes = Modes::new(&Default::default(), true);
        let good = bytes(&module(&[], &[]));
        let empty_instruction = [&good[..], &[0; 4]].concat();
        for bad in [
            &[],
            &good[..20],
            &good[4..],
            &good[..good.len() - 1],
            &good[..good.len() - 4],
            &empty_instruction,
        ] {
            assert_eq!(modes.add_to(bad, false), None);
        }
    }
}
