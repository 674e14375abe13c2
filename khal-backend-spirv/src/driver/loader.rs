//! Finds the system's Vulkan loader.

pub fn load() -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: the loader may be loaded at any time.
    unsafe { ash::Entry::load() }.or_else(|error| {
        let mut others = other_names(std::env::consts::OS).iter();
        // SAFETY: the same.
        others.find_map(|name| unsafe { ash::Entry::load_from(name) }.ok()).ok_or(error)
    })
}

/// What to try on `os` after the usual name: `libvulkan.so.1`, `vulkan-1.dll` or `libvulkan.dylib`.
fn other_names(os: &str) -> &'static [&'static str] {
    match os {
        // dyld searches neither the Vulkan SDK's folder nor Homebrew's.
        "macos" => &[
            "libvulkan.1.dylib",
            "/usr/local/lib/libvulkan.1.dylib",
            "/opt/homebrew/lib/libvulkan.1.dylib",
        ],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::other_names;

    #[test]
    fn only_a_mac_looks_beyond_the_systems_own_folders() {
        assert!(other_names("macos").contains(&"/opt/homebrew/lib/libvulkan.1.dylib"));
        assert!(other_names("linux").is_empty() && other_names("windows").is_empty());
    }
}
