//! Which of a kernel's shaders a launch runs.

use crate::manifest::Shader;
use crate::precondition::{Evaluator, Interval};
use crate::{Context, Error, KernelInfo, Program, Result, embedded, lock};

/// A kernel's best shaders for one queue.
pub struct Variants {
    general: Variant,
    /// For the launches that the evaluator admits.
    specialized: Option<(Evaluator<'static>, Variant)>,
}

/// A shader, which is loaded on first use.
pub struct Variant {
    pub shader: &'static Shader,
    code: &'static [u8],
    program: Option<Program>,
}

impl Variants {
    pub fn new(context: &Context, kernel: &KernelInfo, target: &str) -> Result<Self> {
        let (info, opted_in) = (context.info(), lock(&context.shared.opted_in).clone());
        let (mut missing, mut specialized) = (String::new(), None);
        for (shader, code) in embedded::shaders(kernel, target)? {
            let lacks = |name: &&String| !info.features.contains(name) && !opted_in.contains(name);
            let variant = Variant { shader, code, program: None };
            // A specialised shader comes just before its general one.
            match (shader.requirements.iter().find(lacks), &shader.precondition) {
                (Some(feature), _) => (missing, specialized) = (feature.clone(), None),
                (None, Some(assumed)) => specialized = Some((Evaluator::new(assumed), variant)),
                (None, None) => return Ok(Self { general: variant, specialized }),
            }
        }
        let (kernel, device) = (kernel.name.to_owned(), info.to_string());
        Err(match info.opt_in_features.contains(&missing) {
            true => Error::NotOptedIn { kernel, feature: missing, device },
            false => Error::MissingFeature { kernel, feature: missing, device },
        })
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Variant> {
        [&mut self.general].into_iter().chain(self.specialized.as_mut().map(|it| &mut it.1))
    }

    /// The best for this block of `arguments`, and any grid within `workgroups`.
    pub fn pick(&mut self, arguments: &[u8], workgroups: [Interval; 3]) -> &mut Variant {
        let specialized = self.specialized.as_mut();
        let admitted = specialized.and_then(|(evaluator, variant)| {
            evaluator.admits(arguments, workgroups).then_some(variant)
        });
        admitted.unwrap_or(&mut self.general)
    }
}

impl Variant {
    pub fn load(&mut self, context: &Context) -> Result<(Program, &'static Shader)> {
        let program = match self.program {
            Some(program) => program,
            // SAFETY: the compiler made the code, or whoever registered it has promised as much.
            None => unsafe { context.driver().load(self.shader, self.code) }?,
        };
        Ok((*self.program.insert(program), self.shader))
    }
}
