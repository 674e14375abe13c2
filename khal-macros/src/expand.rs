//! The type that stands beside a kernel's function, under the same name, and launches it.
//!
//! All that depends on a parameter's type goes through `khal_std::glue::Parameter`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Ident, ItemFn};

use crate::launch::{launch, launch_tuned, resident_workgroups};
use crate::names::{describe, implementation, khal_std, local, resolution};
use crate::options::{Options, Target};
use crate::signature::{Parameter, Signature};
use crate::tune::Tuning;

pub fn glue(
    function: &ItemFn,
    options: &Options,
    signature: &Signature,
    tuning: &Tuning,
) -> TokenStream {
    let (name, visibility, khal) = (&function.sig.ident, &function.vis, &khal_std());
    let (generics, instance, bounds) = signature.generics.split_for_impl();
    let types = signature.generics.type_params().map(|param| &param.ident);
    let (backend, doc) = (&signature.backend, format!("Launches the kernel [`{name}()`]."));
    let constants = constants(khal, function, options);
    let (parameters, run) = (parameters(khal, signature), run(khal, function, signature));
    let (launch, resident) = (launch(khal, name, signature), resident_workgroups(khal, signature));
    let tuned = (!tuning.constants.is_empty()).then(|| launch_tuned(khal, name, signature, tuning));
    let export = signature.generics.params.is_empty().then(|| quote!(::#khal::__export!(#name);));
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name #generics #bounds {
            instance: ::core::marker::PhantomData<fn() -> (#(*const #types,)*)>,
        }

        #[allow(clippy::all, clippy::undocumented_unsafe_blocks, dead_code, unused_mut)]
        #[allow(unused_variables, non_camel_case_types)]
        const _: () = {
            // Parameters are alike for every backend, so outside `run` any one will do.
            type #backend = ::#khal::Active;

            #[automatically_derived]
            unsafe impl #generics ::#khal::glue::Kernel for #name #instance #bounds {
                #constants
                #parameters
                #run
            }

            impl #generics #name #instance #bounds {
                #launch
                #resident
            }

            #tuned
        };

        #export
    }
}

fn constants(khal: &Ident, function: &ItemFn, options: &Options) -> TokenStream {
    let Options { workgroup_size, targets, fast_math, .. } = options;
    let fast_math = fast_math.as_ref().map_or(quote!(false), |value| quote!(#value));
    let [depth, heap] = [&options.recursion_depth, &options.heap_bytes].map(|limit| match limit {
        Some(value) => quote!(::#khal::glue::limit((#value) as usize)),
        None => quote!(::core::option::Option::None),
    });
    let targets = targets.iter().map(|target| match target {
        Target::BuiltIn(word) => quote_spanned!(word.span()=> ::#khal::__target!(#word)),
        Target::Outside(name) => quote!(#name),
    });
    let targets = targets.reduce(|earlier, next| quote!(#earlier, ",", #next));
    // The file is no part of the site, since the path of a generated one differs between builds.
    let (head, body, mut text) = (&function.sig, &function.block, DefaultHasher::new());
    quote!(#head #body).to_string().hash(&mut text);
    let text = text.finish();
    quote! {
        const SITE: u64 = ::#khal::glue::site(
            ::core::line!(),
            &[
                ::core::concat!(::core::module_path!(), " ", ::core::column!(), " ", #text, " "),
                <Self as ::#khal::glue::Kernel>::VERSION,
            ],
        );
        const VERSION: &'static str = match ::core::option_env!("CARGO_PKG_VERSION") {
            ::core::option::Option::Some(version) => version,
            ::core::option::Option::None => "",
        };
        const WORKGROUP_SIZE: [u32; 3] =
            ::#khal::glue::workgroup_size(&[#((#workgroup_size) as u64),*]);
        const TARGETS: &'static str = ::core::concat!(#targets);
        const FAST_MATH: bool = #fast_math;
        const RECURSION_DEPTH: ::core::option::Option<usize> = #depth;
        const HEAP_BYTES: ::core::option::Option<usize> = #heap;
    }
}

fn parameters(khal: &Ident, signature: &Signature) -> TokenStream {
    let (visit, words) = (local("visit"), ["name", "kind", "ty", "size", "align"].map(local));
    let visits = signature.parameters.iter().map(|Parameter { name, ty }| {
        describe(khal, &implementation(khal, ty), &name.to_string(), ty.span())
    });
    quote! {
        #[inline]
        fn parameters(
            mut #visit: impl FnMut(&'static str, ::#khal::glue::ParameterKind, &'static str, usize, usize),
        ) {
            <Self as ::#khal::glue::Kernel>::describe(|#(#words,)* _| {
                #visit(#(#words),*)
            })
        }

        #[inline]
        fn describe(
            mut #visit: impl FnMut(&'static str, ::#khal::glue::ParameterKind, &'static str, usize, usize, bool),
        ) {
            #(#visits)*
        }
    }
}

fn run(khal: &Ident, function: &ItemFn, signature: &Signature) -> TokenStream {
    let (name, backend) = (&function.sig.ident, &signature.backend);
    let (reader, launch, argument) = (local("arguments"), local("launch"), local("argument"));
    let generic_arguments = function.sig.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    let arguments = signature.parameters.iter().map(|Parameter { name, ty }| {
        let resolution = resolution(khal, ty);
        let key = quote!({ enum #name {} ::core::marker::PhantomData::<#name> });
        quote! {
            match #resolution::receive(&#launch, #key, &mut #reader) {
                ::core::option::Option::Some(#argument) => #argument,
                ::core::option::Option::None => return,
            }
        }
    });
    quote! {
        #[inline]
        unsafe fn run<#backend: ::#khal::Backend>(mut #reader: ::#khal::glue::ArgumentReader) {
            let #launch = ();
            unsafe { #name::<#(#generic_arguments),*>(::#khal::glue::lane(&#launch), #(#arguments),*) }
        }
    }
}
