//! `#[kernel]`, `#[derive(Args)]` and `kernels!`. Use them through `khal-std`, which documents them.

mod args;
mod embed;
mod expand;
mod launch;
mod names;
mod options;
mod signature;
mod tune;

use proc_macro::TokenStream;
use quote::ToTokens;

/// Makes a function a kernel.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = syn::parse_macro_input!(item as syn::ItemFn);
    let glue = options::Options::parse(options.into()).and_then(|options| {
        let signature = signature::Signature::parse(&function.sig)?;
        let tuning = tune::Tuning::new(&options.tune, &signature.generics)?;
        Ok(expand::glue(&function, &options, &signature, &tuning))
    });
    // The function stays even if it is no kernel, so that its mistake is reported only once.
    let mut output = quote::quote!(#[allow(clippy::too_many_arguments)] #function);
    glue.unwrap_or_else(syn::Error::into_compile_error).to_tokens(&mut output);
    output.into()
}

/// Lets a kernel take a struct of buffers and values.
#[proc_macro_derive(Args)]
pub fn args(item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item as syn::DeriveInput);
    args::derive(&item).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The body of `kernels!`. Its input is the path of `khal_std`.
#[doc(hidden)]
#[proc_macro]
pub fn embed_kernels(khal_std: TokenStream) -> TokenStream {
    embed::kernels(khal_std.into()).into()
}
