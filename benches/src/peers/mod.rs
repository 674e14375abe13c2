//! What khal is compared with.

pub mod cuda;
pub mod glsl;
pub mod torch;
pub mod wgsl;

#[derive(Clone, Copy)]
pub enum Peer {
    /// The row only checks our result.
    None,
    /// Our own kernels, through CUDA.
    Cuda,
    /// A GLSL twin. Without `fast_math` it gets the float controls that our kernels get.
    Glsl { fast_math: bool },
    /// A WGSL twin. WGSL has no float controls, so it may always fuse and reorder.
    Wgsl,
    /// CUDA C++.
    Native(&'static cuda::Source),
    /// A backend of PyTorch's attention, by name.
    Torch(&'static str),
    /// A peer that its row runs and times itself, by name.
    Host(&'static str),
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Cuda => "cuda",
            Self::Glsl { .. } => "glsl",
            Self::Wgsl => "wgsl",
            Self::Native(source) => source.peer,
            Self::Torch(name) | Self::Host(name) => name,
        }
    }

    /// Its options, beyond those that all peers of its kind have.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Glsl { fast_math: true } => &["fast_math"],
            Self::Native(source) => source.flags,
            _ => &[],
        }
    }

    pub fn source(self) -> Option<&'static cuda::Source> {
        if let Self::Native(source) = self { Some(source) } else { None }
    }
}
