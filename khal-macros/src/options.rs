//! What stands between the attribute's parentheses.

use proc_macro2::{Span, TokenStream};
use syn::parse::Parser;
use syn::{Error, Expr, Result};

#[derive(Default)]
pub struct Options {
    /// One to three expressions.
    pub workgroup_size: Vec<Expr>,
    pub targets: Vec<String>,
    pub fast_math: bool,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("workgroup_size") {
                options.workgroup_size = match option.value()?.parse()? {
                    Expr::Array(axes) => axes.elems.into_iter().collect(),
                    Expr::Tuple(axes) => axes.elems.into_iter().collect(),
                    size => vec![size],
                };
                if !(1..=3).contains(&options.workgroup_size.len()) {
                    return Err(option.error("a workgroup has one to three dimensions"));
                }
            } else if option.path.is_ident("targets") {
                option.parse_nested_meta(|target| {
                    let name = target.path.require_ident()?.to_string();
                    options.targets.push(if name == "vulkan" { "spirv".to_owned() } else { name });
                    Ok(())
                })?;
            } else if option.path.is_ident("fast_math") {
                options.fast_math = true;
            } else {
                return Err(option.error("expected `workgroup_size`, `targets` or `fast_math`"));
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        if options.workgroup_size.is_empty() {
            let message = "a kernel needs a workgroup size: `#[kernel(workgroup_size = 256)]`";
            return Err(Error::new(Span::call_site(), message));
        }
        Ok(options)
    }
}
