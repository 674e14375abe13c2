//! The device code that `khal-build` linked into the program.
//!
//! `khal-build` links an object with a table of the manifest and the code of each of its shaders, and a
//! constructor registers that table before `main`. So a program with no device code still links.

use std::sync::OnceLock;

use crate::fork::{self, ShortMutex};
use crate::manifest::{Manifest, Shader};
use crate::{Error, KernelInfo, Result, identity};

/// The C function that takes a pointer to an array of (address, length) pairs and their number.
/// The first pair is the manifest's JSON, and the rest are the code of its shaders, in order.
pub const REGISTER_SYMBOL: &str = "khal_register_shaders_v1";

#[repr(C)]
struct Bytes {
    start: *const u8,
    len: usize,
}

struct Image {
    parts: Vec<&'static [u8]>,
    manifest: OnceLock<Result<Manifest, String>>,
}

static IMAGES: ShortMutex<Vec<&'static Image>> = ShortMutex::new(Vec::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn khal_register_shaders_v1(parts: *const Bytes, count: usize) {
    // SAFETY: the object that calls this holds the array and its bytes as constants.
    unsafe { register_table(parts.cast(), count) }
}

/// What the constructor of `kernels!` calls. Unlike [`REGISTER_SYMBOL`], it cannot be bound to another
/// library's copy of this crate.
///
/// # Safety
/// The arguments are those of [`REGISTER_SYMBOL`], and the array and its bytes are constants.
#[doc(hidden)]
pub unsafe fn register_table(parts: *const u8, count: usize) {
    let parts = parts.cast::<Bytes>();
    // SAFETY: the caller's promise.
    let parts = unsafe {
        let parts = std::slice::from_raw_parts(parts, count).iter();
        parts.map(|part| std::slice::from_raw_parts(part.start, part.len)).collect()
    };
    let image = Box::leak(Box::new(Image { parts, manifest: OnceLock::new() }));
    IMAGES.lock().push(image);
}

/// Adds shaders that another compiler made. `code` has one entry for each shader of `manifest`.
/// A shader serves every kernel that has its name and version. In SPIR-V, the specialisation
/// constants with ids below 32 are the driver's to set.
///
/// # Safety
/// Each shader follows its target's ABI, and is safe to run with the arguments of its kernel.
pub unsafe fn register(manifest: Manifest, code: &[&'static [u8]]) {
    let image = Image { parts: [&[&[][..]], code].concat(), manifest: Ok(manifest).into() };
    IMAGES.lock().push(Box::leak(Box::new(image)));
}

impl Image {
    fn manifest(&self) -> Result<&Manifest> {
        let parse = || Manifest::from_json(&String::from_utf8_lossy(self.parts[0]));
        let _no_fork = fork::postpone();
        let parsed = self.manifest.get_or_init(|| parse().map_err(|error| error.to_string()));
        parsed.as_ref().map_err(|message| Error::Invalid(message.clone()))
    }
}

/// Every shader of the program for `target`, with its code.
#[doc(hidden)]
pub fn all(target: &str) -> Result<Vec<(&'static Shader, &'static [u8])>> {
    let mut all = Vec::new();
    let images = IMAGES.lock().clone();
    for image in images {
        all.extend(image.manifest()?.shaders.iter().zip(image.parts[1..].iter().copied()));
    }
    all.retain(|(shader, _)| shader.target == target);
    Ok(all)
}

/// The shaders of `kernel` for `target` with their code, best first. There is at least one.
pub fn shaders(kernel: &KernelInfo, target: &str) -> Result<Vec<(&'static Shader, &'static [u8])>> {
    let images = IMAGES.lock().clone();
    let mut reason = "put `khal::kernels!();` in the program's root file, give its package a \
                      build.rs with `fn main() { khal_build::compiler() }`, and build it without \
                      KHAL_TARGETS=cpu"
        .into();
    for image in images {
        let manifest = image.manifest()?;
        let matches = |shader: &Shader| {
            (&*shader.kernel, &*shader.crate_version, &*shader.target)
                == (kernel.name, kernel.version, target)
                && shader.site.is_none_or(|site| site == kernel.site)
                && shader.type_id.is_none_or(|id| id == identity::words(kernel.type_id))
        };
        let shaders = manifest.shaders.iter().zip(image.parts[1..].iter().copied());
        let found: Vec<_> = shaders.filter(|(shader, _)| matches(shader)).collect();
        if !found.is_empty() {
            found.iter().try_for_each(|(shader, _)| check_layout(kernel, shader))?;
            return Ok(found);
        }
        // A failure has only a name, which several kernels can share.
        let failures = manifest.failures.iter();
        let failures = failures.filter(|it| it.kernel == kernel.name && it.target == target);
        let messages: Vec<&str> = failures.map(|failure| &*failure.message).collect();
        reason = if !messages.is_empty() {
            let messages = messages.join("\nor, for another kernel of that name: ");
            format!("it did not compile\n{messages}")
        } else if !manifest.targets.iter().any(|built| built == target) {
            "KHAL_TARGETS or the features of khal-build left that target out".to_owned()
        } else {
            let unseen = "the device build did not see it launched, as when it is in a doctest";
            manifest.unmatched.as_deref().unwrap_or(unseen).to_owned()
        };
    }
    if !kernel.targets.is_empty() && !kernel.targets.split(',').any(|name| name == target) {
        let names: Vec<_> = kernel.targets.split(',').map(crate::manifest::display_name).collect();
        reason = format!("it is marked `targets({})`", names.join(", "));
    }
    Err(Error::NoDeviceCode { kernel: kernel.name.to_owned(), target: target.to_owned(), reason })
}

/// A `cfg` that differs between the host's build and the device's can give one kernel two shapes.
fn check_layout(kernel: &KernelInfo, shader: &Shader) -> Result<()> {
    let mut differs =
        (kernel.workgroup_size != shader.workgroup_size).then(|| "its workgroup".to_owned());
    let mut compiled = shader.parameters.iter();
    (kernel.parameters)(&mut |name, kind, _, size, align| {
        let shape = compiled.next().map(|it| (it.kind, it.element_size, it.element_align));
        if shape != Some((kind, size as u64, align as u64)) {
            differs.get_or_insert_with(|| format!("its parameter `{name}`"));
        }
    });
    differs.map_or(Ok(()), |what| {
        let reason = format!(
            "{what} has another size there than on the host; look for a `cfg` that differs"
        );
        Err(Error::NoDeviceCode {
            kernel: kernel.name.to_owned(),
            target: shader.target.clone(),
            reason,
        })
    })
}
