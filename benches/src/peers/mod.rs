//! What khal is compared with.

pub mod cuda;
pub mod glsl;

#[derive(Clone, Copy)]
pub enum Peer {
    /// The row only checks our result.
    None,
    /// Our own kernels, through CUDA.
    Cuda,
    /// A GLSL twin.
    Glsl,
    /// CUDA C++.
    Native(&'static cuda::Source),
    /// One of the peers of the CPU's rows, by name.
    Host(&'static str),
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Cuda => "cuda",
            Self::Glsl => "glsl",
            Self::Native(source) => source.peer,
            Self::Host(name) => name,
        }
    }

    pub fn source(self) -> Option<&'static cuda::Source> {
        if let Self::Native(source) = self { Some(source) } else { None }
    }
}
