//! `#[derive(Args)]`: a struct whose fields are parameters, and its host form.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, GenericParam, Generics, Ident, Result};
use syn::{WherePredicate, parse_quote};

use crate::names::{describe, khal_std, local};

pub fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let DeriveInput { ident: name, vis: visibility, generics, .. } = item;
    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &item.data else {
        return Err(Error::new(name.span(), "`Args` needs a struct with named fields"));
    };
    let life = match &Vec::from_iter(generics.lifetimes())[..] {
        [only] => &only.lifetime,
        [] => {
            let message = "a struct with no buffer in it needs no `Args`; derive `Clone`, and a \
                           kernel takes it as a value";
            return Err(Error::new(name.span(), message));
        }
        [_, second, ..] => {
            return Err(Error::new_spanned(second, "use one lifetime for all fields"));
        }
    };
    let (khal, host) = (&khal_std(), format_ident!("{name}Args"));
    let (glue, backend) = (quote!(::#khal::glue), backend(generics));
    let (arguments, launch, key) = (local("arguments"), local("launch"), local("key"));
    let (given, visit) = (local("given"), local("visit"));

    let [mut members, mut describes, mut pushes, mut reads, mut values] = [const { Vec::new() }; 5];
    for field in &fields.named {
        let (ident, ty, span) = (&field.ident, field.ty.to_token_stream(), field.ty.span());
        let (label, read) =
            (format!("{name}.{}", quote!(#ident)), local(&format!("read{}", reads.len())));
        let is_value = !mentions(&ty, &life.ident, true);
        let ty = if is_value { quote_spanned!(span=> #glue::Value<#ty>) } else { ty };
        let parameter = quote_spanned!(span=> <#ty as #glue::Parameter<#life>>);
        let member = quote_spanned!(span=> <#ty as #glue::Member<#life>>);
        // Parameters are alike for every backend, so on the host any one will do.
        let on_host = match (is_value, &backend) {
            (true, _) => field.ty.to_token_stream(),
            (false, Some(backend)) => {
                replace(quote!(#member::Given), backend, &quote!(::#khal::Active))
            }
            (false, None) => quote!(#member::Given),
        };
        let (docs, visibility) =
            (field.attrs.iter().filter(|it| it.path().is_ident("doc")), &field.vis);
        members.push(quote!(#(#docs)* #visibility #ident: #on_host));
        describes.push(describe(khal, &parameter, &label, span));
        pushes
            .push(quote!(#parameter::push(#label, #member::argument(#given.#ident), #arguments)?;));
        reads.push(quote!(let #read = unsafe { #parameter::read(#launch, #key, #arguments) };));
        values.push(if is_value { quote!(#ident: #read?.0) } else { quote!(#ident: #read?) });
    }

    let (own, without) = bounded(khal, generics, backend.as_ref());
    let (impl_generics, instance, bounds) = own.split_for_impl();
    let (host_generics, host_instance, host_bounds) = without.split_for_impl();
    let doc = format!("What a launch takes for [`{name}`].");
    Ok(quote! {
        #[doc = #doc]
        #visibility struct #host #host_generics #host_bounds {
            #(#members,)*
        }

        #[automatically_derived]
        #[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
        unsafe impl #impl_generics #glue::Parameter<#life> for #name #instance #bounds {
            type Argument = #host #host_instance;
            type Passing = #glue::Exact;
            type Element = ();

            #[inline]
            fn describe(_: &'static str, _: bool, mut #visit: &mut impl #glue::Visitor) {
                #(#describes)*
            }

            #[inline]
            fn push(_: &str, #given: Self::Argument, #arguments: &mut #glue::Arguments<#life>) -> #glue::Result<()> {
                #(#pushes)*
                ::core::result::Result::Ok(())
            }

            #[inline]
            unsafe fn read<_Key: 'static>(
                #launch: &#life (),
                #key: ::core::marker::PhantomData<_Key>,
                #arguments: &mut #glue::ArgumentReader,
            ) -> ::core::option::Option<Self> {
                #(#reads)*
                ::core::option::Option::Some(Self { #(#values,)* })
            }
        }

        #[automatically_derived]
        impl #impl_generics #glue::Member<#life> for #name #instance #bounds {
            type Given = #host #host_instance;

            #[inline]
            fn argument(#given: Self::Given) -> Self::Argument {
                #given
            }
        }
    })
}

/// The type parameter that is named `B`, or has the bound `Backend`.
fn backend(generics: &Generics) -> Option<Ident> {
    let word = format_ident!("Backend");
    let is_bounded = |name: &Ident| {
        let mut predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        predicates.any(|it| [name, &word].iter().all(|word| mentions(&quote!(#it), word, false)))
    };
    let mut params = generics.type_params();
    let bounded =
        params.find(|it| mentions(&it.to_token_stream(), &word, false) || is_bounded(&it.ident));
    bounded.or_else(|| generics.type_params().find(|it| it.ident == "B")).map(|it| it.ident.clone())
}

/// The generics of the impls, and those of the host form, which has no backend.
fn bounded(khal: &Ident, generics: &Generics, backend: Option<&Ident>) -> (Generics, Generics) {
    let mut own = generics.clone();
    own.make_where_clause().predicates.extend(generics.type_params().map(|it| -> WherePredicate {
        let ty = &it.ident;
        match Some(ty) == backend {
            true => parse_quote!(#ty: ::#khal::Backend),
            false => parse_quote!(#ty: 'static),
        }
    }));
    let mut host = own.clone();
    let is_backend =
        |it: &GenericParam| matches!(it, GenericParam::Type(it) if Some(&it.ident) == backend);
    host.params = host.params.into_iter().filter(|it| !is_backend(it)).collect();
    let predicates = &mut host.make_where_clause().predicates;
    let is_kept =
        |it: &WherePredicate| backend.is_none_or(|name| !mentions(&quote!(#it), name, false));
    *predicates = std::mem::take(predicates).into_iter().filter(is_kept).collect();
    (own, host)
}

/// Whether `tokens` have `name`, as a lifetime or else as a plain name.
fn mentions(tokens: &TokenStream, name: &Ident, is_lifetime: bool) -> bool {
    let mut follows_quote = false;
    tokens.clone().into_iter().any(|token| {
        let is_quote = matches!(&token, TokenTree::Punct(it) if it.as_char() == '\'');
        let is_its_kind = std::mem::replace(&mut follows_quote, is_quote) == is_lifetime;
        match token {
            TokenTree::Ident(ident) => is_its_kind && ident == *name,
            TokenTree::Group(group) => mentions(&group.stream(), name, is_lifetime),
            _ => false,
        }
    })
}

fn replace(tokens: TokenStream, name: &Ident, by: &TokenStream) -> TokenStream {
    let replaced = |token| match token {
        TokenTree::Ident(ident) if ident == *name => by.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace(group.stream(), name, by)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replaced).collect()
}
