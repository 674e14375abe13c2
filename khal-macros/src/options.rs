//! What stands between the attribute's parentheses.

use proc_macro2::{Span, TokenStream};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Expr, Ident, LitStr, Result, Token};

use crate::tune::Choice;

#[derive(Default)]
pub struct Options {
    /// One to three expressions.
    pub workgroup_size: Vec<Expr>,
    pub targets: Vec<Target>,
    /// A constant `bool`, if the option is given.
    pub fast_math: Option<Expr>,
    pub recursion_depth: Option<Expr>,
    pub heap_bytes: Option<Expr>,
    pub tune: Vec<Choice>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("workgroup_size") {
                let mut size = option.value()?.parse()?;
                // The expression that a `macro_rules!` passes on has invisible brackets.
                while let Expr::Group(group) = size {
                    size = *group.expr;
                }
                options.workgroup_size = match size {
                    Expr::Array(axes) => axes.elems.into_iter().collect(),
                    Expr::Tuple(axes) => axes.elems.into_iter().collect(),
                    size => vec![size],
                };
                if !(1..=3).contains(&options.workgroup_size.len()) {
                    return Err(option.error("a workgroup has one to three dimensions"));
                }
            } else if option.path.is_ident("targets") {
                let list;
                syn::parenthesized!(list in option.input);
                options.targets.extend(list.parse_terminated(Target::parse, Token![,])?);
                if options.targets.is_empty() {
                    return Err(option.error("name at least one target"));
                }
            } else if option.path.is_ident("fast_math") {
                let has_value = option.input.peek(Token![=]);
                options.fast_math = Some(if has_value {
                    option.value()?.parse()?
                } else {
                    syn::parse_quote!(true)
                });
            } else if option.path.is_ident("recursion_depth") {
                options.recursion_depth = Some(option.value()?.parse()?);
            } else if option.path.is_ident("heap_bytes") {
                options.heap_bytes = Some(option.value()?.parse()?);
            } else if option.path.is_ident("tune") {
                let list;
                syn::parenthesized!(list in option.input);
                options.tune.extend(list.parse_terminated(Choice::parse, Token![,])?);
                if options.tune.is_empty() {
                    return Err(option.error("name at least one const parameter"));
                }
            } else {
                return Err(option.error(
                    "expected `workgroup_size`, `targets`, `fast_math`, `recursion_depth`, \
                     `heap_bytes` or `tune`",
                ));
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

/// Only a built-in target is a bare word, so that `khal-std` can refuse a misspelt one.
pub enum Target {
    BuiltIn(Ident),
    Outside(LitStr),
}

impl Parse for Target {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(LitStr) {
            input.parse().map(Self::Outside)
        } else {
            input.parse().map(Self::BuiltIn)
        }
    }
}
