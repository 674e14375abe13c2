//! `#[function]`. Use it through `khal-python`, which documents it.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, FnArg, Ident, ItemFn, Pat, Result, Token, Type};

#[doc(hidden)]
#[proc_macro_attribute]
pub fn function(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let function = syn::parse_macro_input!(item as ItemFn);
    let glue = syn::parse(options).and_then(|dtypes| glue(&function, &dtypes));
    let glue = glue.unwrap_or_else(Error::into_compile_error);
    quote!(#function #glue).into()
}

/// The option `dtypes(f32, f64)`, or nothing.
struct Dtypes(Vec<Type>);

impl Parse for Dtypes {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let (word, list): (Ident, _);
        word = input.parse()?;
        if word != "dtypes" {
            return Err(Error::new_spanned(word, "expected `dtypes(..)`"));
        }
        syn::parenthesized!(list in input);
        Ok(Self(list.parse_terminated(Type::parse, Token![,])?.into_iter().collect()))
    }
}

enum Kind<'a> {
    Call,
    Tensor {
        is_output: bool,
    },
    /// PyO3 converts it.
    Value(&'a Type),
}

fn parameter(input: &FnArg) -> Result<(&Ident, Kind<'_>)> {
    let FnArg::Typed(typed) = input else {
        return Err(Error::new_spanned(input, "a Python function has no `self`"));
    };
    let Pat::Ident(name) = &*typed.pat else {
        return Err(Error::new_spanned(&typed.pat, "Python needs a name for this parameter"));
    };
    let is_named = |ty: &Type, name: &str| matches!(ty, Type::Path(it) if it.path.segments.last().is_some_and(|it| it.ident == name));
    let kind = match &*typed.ty {
        Type::Reference(to) if is_named(&to.elem, "Call") => Kind::Call,
        Type::Reference(to) if is_named(&to.elem, "Tensor") => {
            Kind::Tensor { is_output: to.mutability.is_some() }
        }
        ty => Kind::Value(ty),
    };
    Ok((&name.ident, kind))
}

/// A type with the function's name, whose `add_to` gives a module the wrapper that Python calls.
fn glue(function: &ItemFn, Dtypes(dtypes): &Dtypes) -> Result<TokenStream> {
    let ItemFn { vis, sig, attrs, .. } = function;
    if sig.generics.type_params().count() != usize::from(!dtypes.is_empty()) {
        let rule = "a generic function has one type parameter, and lists its types as in \
                    `#[function(dtypes(f32, f64))]`";
        return Err(Error::new_spanned(&sig.ident, rule));
    }
    let (mut declared, mut described, mut tensors, mut passed) = (vec![], vec![], vec![], vec![]);
    for input in &sig.inputs {
        match parameter(input)? {
            (_, Kind::Call) => passed.push(quote!(__call)),
            (name, Kind::Value(ty)) => {
                let is_generic = sig
                    .generics
                    .type_params()
                    .any(|it| mentions(quote!(#ty), &it.ident.to_string()));
                if is_generic || mentions(quote!(#ty), "Tensor") {
                    let rule = "a parameter is a `&Tensor`, a `&mut Tensor`, or a value of one fixed type, such as `f64`";
                    return Err(Error::new_spanned(ty, rule));
                }
                declared.push(quote!(#name: #ty));
                passed.push(quote!(#name));
            }
            (name, Kind::Tensor { is_output }) => {
                let (text, mutable) = (plain(name), is_output.then(|| quote!(mut)));
                declared.push(quote!(#name: &Bound<'py, PyAny>));
                described.push(quote!((#text, #name, #is_output)));
                passed.push(quote!(&#mutable #name.typed(__call)?));
                tensors.push(name);
            }
        }
    }
    let Some(first) = tensors.first() else {
        return Err(Error::new_spanned(
            &sig.ident,
            "it needs a `&Tensor`, whose device it runs on",
        ));
    };
    let (name, text) = (&sig.ident, plain(&sig.ident));
    let call =
        |generics| quote!(__function #generics(#(#passed),*).map(glue::Returned::into_value));
    let calls = dtypes.iter().map(|dtype| call(quote!(::<#dtype>)));
    let body = match dtypes.is_empty() {
        true => call(quote!()),
        false => quote! {
            #(if #first.holds::<#dtypes>() { #calls } else)* {
                Err(#first.wrong_dtype(&[#(<#dtypes as ::khal_python::Element>::DTYPE),*]))
            }
        },
    };
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #vis struct #name {}

        const _: () = {
            // A parameter may have the function's name.
            use #name as __function;
            use ::khal_python::glue;
            use ::khal_python::pyo3::prelude::*;

            #(#docs)*
            #[pyfunction(name = #text, crate = "::khal_python::pyo3")]
            #[allow(clippy::too_many_arguments)]
            fn __wrapper<'py>(__py: Python<'py>, #(#declared),*) -> PyResult<Bound<'py, PyAny>> {
                glue::call(__py, [#(#described),*], move |__call, [#(#tensors),*]| #body)
            }

            impl #name {
                pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
                    module.add_function(wrap_pyfunction!(__wrapper, module)?)
                }
            }
        };
    })
}

fn plain(name: &Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        token => matches!(token, TokenTree::Ident(it) if it == name),
    })
}

#[test]
fn what_python_cannot_call_is_refused() {
    for (dtypes, signature, words) in [
        ("", "fn f(x: Tensor<f32>)", "a parameter is"),
        ("", "fn f(x: &Tensor<f32>, bias: Option<&Tensor<f32>>)", "a parameter is"),
        ("dtypes(f32)", "fn f<T>(x: &Tensor<T>, scale: [T; 2])", "one fixed type"),
        ("", "fn f<T>(x: &Tensor<T>)", "lists its types"),
        ("", "fn f(call: &Call, count: u32)", "it needs a `&Tensor`"),
    ] {
        let function = syn::parse_str(&format!("{signature} {{}}")).unwrap();
        let error = glue(&function, &syn::parse_str(dtypes).unwrap()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
