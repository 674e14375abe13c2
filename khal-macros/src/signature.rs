//! A kernel's signature: its backend, its other generics and its parameters.

use quote::{ToTokens, format_ident};
use syn::spanned::Spanned;
use syn::{Error, FnArg, GenericArgument, GenericParam, Generics, Ident, Pat, PathArguments};
use syn::{Result, ReturnType, Type, WherePredicate, parse_quote};

pub struct Signature {
    /// The type parameter that `Lane` names.
    pub backend: Ident,
    /// The other generic parameters.
    pub generics: Generics,
    /// The parameters after the lane.
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: Ident,
    pub ty: Type,
}

impl Signature {
    pub fn parse(signature: &syn::Signature) -> Result<Self> {
        if !matches!(signature.output, ReturnType::Default) {
            let message = "a kernel returns nothing; write results to a `SliceMut`";
            return Err(Error::new_spanned(&signature.output, message));
        }
        let first_word = signature.to_token_stream().into_iter().next();
        if let Some(word) = first_word.filter(|word| word.to_string() != "fn") {
            return Err(Error::new(word.span(), "a kernel is a plain, safe `fn`"));
        }
        let mut inputs = signature.inputs.iter();
        let backend = inputs.next().and_then(|lane| backend(lane, &signature.generics));
        let backend = backend.ok_or_else(|| {
            let message = "a kernel starts `fn name<B: Backend>(lane: Lane<B>, ..)`";
            Error::new(signature.ident.span(), message)
        })?;
        let generics = without(&signature.generics, &backend)?;
        let parameters = inputs.enumerate().map(Parameter::parse).collect::<Result<_>>()?;
        Ok(Self { backend, generics, parameters })
    }
}

impl Parameter {
    fn parse((index, input): (usize, &FnArg)) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new(input.span(), "a kernel takes no `self`"));
        };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{}", index + 1),
        };
        refuse_common_mistakes(&input.ty)?;
        Ok(Self { name, ty: (*input.ty).clone() })
    }

    /// Whether `launch` has a parameter for it. How many a function has cannot depend on types, so
    /// this goes by the name. Under another name, workgroup memory of a fixed size takes `()`.
    pub fn takes_argument(&self) -> bool {
        !["WorkgroupArray", "WorkgroupTile", "Stages"].iter().any(|name| self.is_named(name))
    }

    /// Likewise, whether `resident_workgroups` has one.
    pub fn is_sized_at_launch(&self) -> bool {
        self.is_named("WorkgroupSlice")
    }

    fn is_named(&self, view: &str) -> bool {
        named(&self.ty).is_some_and(|(name, types)| name == view && types.len() >= 2)
    }

    /// Whether its type is one of the kernel's type parameters, which only a value can be.
    pub fn is_one_of(&self, generics: &Generics) -> bool {
        let Type::Path(path) = peel(&self.ty) else { return false };
        path.qself.is_none() && generics.type_params().any(|it| path.path.is_ident(&it.ident))
    }
}

/// The type checker would refuse these too, but could not say what to write.
fn refuse_common_mistakes(ty: &Type) -> Result<()> {
    let message = match peel(ty) {
        Type::Reference(reference) => match (peel(&reference.elem), reference.mutability) {
            (Type::Slice(_), Some(_)) => {
                "many lanes cannot each hold `&mut [T]`; take a `SliceMut<B, T>` to share it, or \
                 an `Own<[T]>` for a chunk in each lane"
            }
            (_, Some(_)) => "take an `Own<T>`, which is the lane's own element of a buffer",
            _ if reference.lifetime.as_ref().is_some_and(|it| it.ident == "static") => {
                "a kernel borrows a buffer only while it runs; leave out `'static`"
            }
            (Type::Array(_), None) => "take this by value, or as a slice `&[T]`",
            _ => return Ok(()),
        },
        Type::ImplTrait(_) => "name this as a generic parameter",
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, message))
}

/// A type without the parentheses or the invisible group that a macro may have put around it.
fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel(&group.elem),
        Type::Paren(paren) => peel(&paren.elem),
        _ => ty,
    }
}

/// The last name in a type's path, and its type arguments.
fn named(ty: &Type) -> Option<(&Ident, Vec<&Type>)> {
    let Type::Path(path) = peel(ty) else { return None };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return Some((&last.ident, Vec::new()));
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((&last.ident, types.collect()))
}

/// The `B` of `Lane<B>`, whatever the kernel calls `Lane`.
fn backend(lane: &FnArg, generics: &Generics) -> Option<Ident> {
    let FnArg::Typed(lane) = lane else { return None };
    let [backend] = named(&lane.ty)?.1[..] else { return None };
    let (backend, _) = named(backend)?;
    generics.type_params().any(|param| param.ident == *backend).then(|| backend.clone())
}

/// `generics` with no backend, and with every type `'static`, as an instance of a kernel is.
fn without(generics: &Generics, backend: &Ident) -> Result<Generics> {
    let mut rest = Generics::default();
    for param in &generics.params {
        match param {
            GenericParam::Lifetime(lifetime) => {
                return Err(Error::new_spanned(lifetime, "leave a kernel's lifetimes unnamed"));
            }
            GenericParam::Type(param) if param.ident == *backend => {}
            _ => rest.params.push(param.clone()),
        }
    }
    let types: Vec<Ident> = rest.type_params().map(|param| param.ident.clone()).collect();
    let bounds_backend = |predicate: &&WherePredicate| match predicate {
        WherePredicate::Type(bound) => named(&bound.bounded_ty).is_some_and(|ty| ty.0 == backend),
        _ => false,
    };
    let given = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let predicates = &mut rest.make_where_clause().predicates;
    predicates.extend(given.filter(|predicate| !bounds_backend(predicate)).cloned());
    predicates.extend(types.iter().map(|ty| -> WherePredicate { parse_quote!(#ty: 'static) }));
    Ok(rest)
}
