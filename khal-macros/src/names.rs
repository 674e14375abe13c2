//! Names and paths in the code that the macros write.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

/// A name that cannot clash with the kernel's own.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The name that the kernel's crate has for `khal-std`.
pub fn khal_std() -> Ident {
    match crate_name("khal-std") {
        Ok(FoundCrate::Name(name)) => Ident::new(&name, Span::call_site()),
        // In khal-std's own doctests, or in a build with no Cargo.
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("khal_std"),
    }
}

/// `<Type as Resolve<..>>`, for an expression.
pub fn resolution(khal: &Ident, ty: &Type) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::#khal::glue::Resolve<'_, fn(&()) -> #ty, _>>)
}

/// The `<.. as Parameter>` that passes `ty`, for an expression.
pub fn implementation(khal: &Ident, ty: &Type) -> TokenStream {
    let resolution = resolution(khal, ty);
    quote_spanned!(ty.span()=> <#resolution::As as ::#khal::glue::Parameter<'_>>)
}

/// A statement that lists the entries of `parameter`, whose type is at `span`, and checks that lanes can
/// share its elements.
pub fn describe(khal: &Ident, parameter: &TokenStream, name: &str, span: Span) -> TokenStream {
    let visit = local("visit");
    let is_pod = quote_spanned! {span=>
        ::#khal::glue::Elements::<#parameter::Element>(::core::marker::PhantomData).are_pod()
    };
    quote! {{
        #[allow(unused_imports)]
        use ::#khal::glue::NotPod as _;
        #parameter::describe(#name, #is_pod, &mut #visit);
    }}
}
