//! Names and paths in the code that the macro writes.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::Ident;
use syn::spanned::Spanned;

/// A name that cannot clash with the kernel's own.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// `<Type as Parameter<..>>`, for an expression.
pub fn implementation(khal: &Ident, ty: &syn::Type) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::#khal::glue::Parameter<'_, _>>)
}
