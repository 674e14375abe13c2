//! The Vulkan loader, and the one instance that all devices of the process share.

use std::ffi::CStr;
use std::sync::OnceLock;

use ash::{ext, khr, vk};
use khal_runtime::{Error, Result};

use super::error::describe;
use super::validation;

/// It is never destroyed: making one loads every driver of the machine, which is slow.
pub struct Instance {
    pub raw: ash::Instance,
    /// The version of Vulkan that the validation layer knows, if that is on.
    pub validated: Option<u32>,
    _library: ash::Entry,
}

impl Instance {
    pub fn get() -> Result<&'static Self> {
        static INSTANCE: OnceLock<Result<Instance, String>> = OnceLock::new();
        // A bad setting must not pass for a machine that has no Vulkan.
        validation::is_wanted().map_err(Error::Invalid)?;
        INSTANCE.get_or_init(Self::start).as_ref().map_err(|why| match why.as_str() {
            validation::NOT_INSTALLED => Error::Invalid(why.clone()),
            _ => Error::NoDevice(why.clone()),
        })
    }

    fn start() -> Result<Self, String> {
        let entry = super::loader::load()
            .map_err(|error| format!("no Vulkan loader is installed ({error})"))?;
        // SAFETY: these only query the loader.
        let (version, offered) = unsafe {
            let version = entry.try_enumerate_instance_version().map_err(does_not_start)?;
            let offered = entry.enumerate_instance_extension_properties(None);
            (version.unwrap_or(vk::API_VERSION_1_0), offered.map_err(does_not_start)?)
        };
        if version < vk::API_VERSION_1_2 {
            return Err(format!("the loader {}", too_old(version)));
        }

        let application =
            vk::ApplicationInfo::default().engine_name(c"khal").api_version(vk::API_VERSION_1_2);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let (mut layers, mut extensions) = (Vec::new(), Vec::new());
        if offers(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let validated = validation::layer_version(&entry)?;
        if validated.is_some() {
            layers.push(validation::LAYER.as_ptr());
            extensions
                .extend([ext::debug_utils::NAME, ext::validation_features::NAME].map(CStr::as_ptr));
            info = info.push_next(&mut checks);
        }
        let info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
        // SAFETY: the loader, or the layer, offers all that is asked for.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(does_not_start)?;
        if validated.is_some() {
            validation::listen(&entry, &raw).map_err(does_not_start)?;
            // The layer makes statics in any call, and at exit would destroy them ahead of the gate.
            std::mem::forget(super::GATE.begin_loading());
        }
        Ok(Self { raw, validated, _library: entry })
    }
}

pub fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

pub fn too_old(version: u32) -> String {
    let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
    format!("has Vulkan {major}.{minor}, and khal needs 1.2")
}

pub fn does_not_start(code: vk::Result) -> String {
    match code {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => "no Vulkan driver is installed".to_owned(),
        code => format!("Vulkan does not start: {}", describe(code)),
    }
}
