//! The functions by which the host launches a kernel.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Ident};

use crate::names::{implementation, local};
use crate::signature::{Parameter, Signature};
use crate::tune::Tuning;

pub fn launch(khal: &Ident, kernel: &Ident, signature: &Signature) -> TokenStream {
    let (launcher, grid, arguments) = (local("launcher"), local("grid"), local("arguments"));
    let glue = quote!(::#khal::glue);
    let doc = format!(
        "Queues [`{kernel}()`] over `grid`, with a buffer for each slice and a length for each \
         `WorkgroupSlice`. A panic in it is an error of the next call that waits."
    );
    let grid_type = quote!(impl ::core::convert::Into<#glue::LaunchGrid<'launch>>);
    let body = quote! {
        let #grid = #grid.into();
        unsafe { #glue::launch::<Self>(#launcher, #grid, &#arguments) }
    };
    let function = with_arguments(khal, signature, "launch", grid_type, body);
    quote!(#[doc = #doc] #function)
}

/// An `impl` for the first candidate alone, so that a caller need not name the tuned constants.
pub fn launch_tuned(
    khal: &Ident,
    kernel: &Ident,
    signature: &Signature,
    tuning: &Tuning,
) -> TokenStream {
    let (launcher, grid, arguments) = (local("launcher"), local("grid"), local("arguments"));
    let glue = quote!(::#khal::glue);
    let instance = |values: &[syn::Expr]| {
        let generics = signature.generics.params.iter().map(|param| match param {
            GenericParam::Const(it) => match tuning.position(&it.ident).map(|at| &values[at]) {
                Some(value) => quote!({ #value }),
                None => it.ident.to_token_stream(),
            },
            GenericParam::Type(it) => it.ident.to_token_stream(),
            GenericParam::Lifetime(it) => it.to_token_stream(),
        });
        quote!(#kernel<#(#generics),*>)
    };
    let candidates = tuning.candidates.iter().map(|values| {
        let instance = instance(values);
        quote!(#glue::candidate::<#instance>(#launcher, #grid(#(#values),*)))
    });
    let body = quote!(unsafe { #glue::launch_tuned(&[#(#candidates),*], &#arguments) });
    let names = Vec::from_iter(tuning.constants.iter().map(|it| &it.ident));
    let types = Vec::from_iter(tuning.constants.iter().map(|it| &it.ty));
    let grid_type = quote!(impl ::core::ops::Fn(#(#types),*) -> #glue::Grid);
    let function = with_arguments(khal, signature, "launch_tuned", grid_type, body);

    let mut rest = signature.generics.clone();
    let is_tuned = |param: &GenericParam| matches!(param, GenericParam::Const(it) if tuning.position(&it.ident).is_some());
    rest.params = rest.params.into_iter().filter(|param| !is_tuned(param)).collect();
    let ((generics, _, bounds), first) = (rest.split_for_impl(), &tuning.candidates[0]);
    let (instance, list) = (instance(first), quote!(#(#names),*).to_string().replace(" ,", ","));
    let doc = format!(
        "Queues the fastest candidate of [`{kernel}()`], over `grid({list})`. The first launch for a \
         device and a class of size waits, and times them all."
    );
    quote! {
        // The types of the parameters may name these.
        #(const #names: #types = #first;)*

        impl #generics #instance #bounds {
            #[doc = #doc]
            #function
        }
    }
}

/// A function that takes a launcher, a grid and the kernel's arguments, collects those, and ends in `body`.
fn with_arguments(
    khal: &Ident,
    signature: &Signature,
    function: &str,
    grid_type: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let (launcher, grid, arguments) = (local("launcher"), local("grid"), local("arguments"));
    let (glue, function) = (quote!(::#khal::glue), format_ident!("{function}"));
    let [mut generics, mut inputs, mut bounds, mut pushes] = [const { Vec::new() }; 4];
    for (index, parameter @ Parameter { name, ty }) in signature.parameters.iter().enumerate() {
        let label = name.to_string();
        if !parameter.takes_argument() {
            let parameter = implementation(khal, ty);
            pushes.push(quote!(#parameter::push(#label, (), &mut #arguments)?;));
            continue;
        }
        // With a bound in place of the type, a caller could not infer the type from the argument.
        if parameter.is_one_of(&signature.generics) {
            let parameter = implementation(khal, ty);
            inputs.push(quote!(#name: #ty));
            pushes.push(quote!(#parameter::push(#label, #name, &mut #arguments)?;));
            continue;
        }
        let (given, passing) = (format_ident!("_Given{index}"), format_ident!("_Passing{index}"));
        let bound = quote!(#glue::Accepts<'launch, #given, #passing, fn(&()) -> #ty>);
        let ty = quote!(fn(&'launch ()) -> #ty);
        generics.push(quote!(#given, #passing));
        inputs.push(quote!(#name: #given));
        bounds.push(quote!(#ty: #bound));
        pushes.push(quote!(<#ty as #bound>::push(#label, #name, &mut #arguments)?;));
    }
    quote! {
        pub fn #function<'launch, #(#generics),*>(
            #launcher: &'launch impl #glue::Launcher,
            #grid: #grid_type,
            #(#inputs),*
        ) -> #glue::Result<()>
        where
            #(#bounds),*
        {
            let mut #arguments = #glue::Arguments::new(#glue::Launcher::context(#launcher));
            #(#pushes)*
            #body
        }
    }
}

pub fn resident_workgroups(khal: &Ident, signature: &Signature) -> TokenStream {
    let (launcher, arguments, glue) =
        (local("launcher"), local("arguments"), quote!(::#khal::glue));
    let sized = signature.parameters.iter().filter(|parameter| parameter.is_sized_at_launch());
    let lengths: Vec<&Ident> = sized.clone().map(|parameter| &parameter.name).collect();
    let pushes = sized.map(|Parameter { name, ty }| {
        let (parameter, label) = (implementation(khal, ty), name.to_string());
        quote!(#parameter::push(#label, #name, &mut #arguments)?;)
    });
    let labels = lengths.iter().map(ToString::to_string);
    quote! {
        /// How many of the kernel's workgroups the device holds at once, given the lengths of any
        /// workgroup memory that is sized at launch. A device-wide barrier allows no more.
        pub fn resident_workgroups(
            #launcher: &impl #glue::Launcher,
            #(#lengths: usize),*
        ) -> #glue::Result<usize> {
            let mut #arguments = #glue::Arguments::new(#glue::Launcher::context(#launcher));
            #(#pushes)*
            #glue::resident_workgroups::<Self>(#launcher, &#arguments, &[#(#labels),*])
        }
    }
}
