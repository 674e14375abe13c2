//! The option `tune(..)`: the values to try for some of a kernel's const parameters.

use syn::parse::{Parse, ParseStream};
use syn::{ConstParam, Error, Expr, ExprArray, Generics, Ident, Result, Token};

/// Each candidate is compiled for every target.
const MAX_CANDIDATES: usize = 64;

/// `NAME = [1, 2]`, or `(A, B) = [(1, 2), (3, 4)]` for constants that go together.
pub struct Choice {
    names: Vec<Ident>,
    /// Each has a value for each name.
    values: Vec<Vec<Expr>>,
}

impl Parse for Choice {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let is_tuple = input.peek(syn::token::Paren);
        let names = if is_tuple {
            let list;
            syn::parenthesized!(list in input);
            Vec::from_iter(list.parse_terminated(Ident::parse, Token![,])?)
        } else {
            vec![input.parse()?]
        };
        input.parse::<Token![=]>()?;
        let list: ExprArray = input.parse()?;
        if list.elems.is_empty() {
            return Err(Error::new_spanned(list, "list at least one candidate"));
        }
        let split = |value| match value {
            value if !is_tuple => Ok(vec![value]),
            Expr::Tuple(tuple) if tuple.elems.len() == names.len() => {
                Ok(Vec::from_iter(tuple.elems))
            }
            other => Err(Error::new_spanned(other, format!("expected a tuple of {}", names.len()))),
        };
        let values = list.elems.into_iter().map(split).collect::<Result<_>>()?;
        Ok(Self { names, values })
    }
}

/// The tuned constants in the option's order, and their values in each candidate.
pub struct Tuning {
    pub constants: Vec<ConstParam>,
    pub candidates: Vec<Vec<Expr>>,
}

impl Tuning {
    /// Every combination of `choices`, in which the first has the first value of each.
    pub fn new(choices: &[Choice], generics: &Generics) -> Result<Self> {
        let (mut constants, mut candidates) = (Vec::<ConstParam>::new(), vec![Vec::new()]);
        for Choice { names, values } in choices {
            for name in names {
                let refuse = |why| Err(Error::new(name.span(), format!("`{name}` {why}")));
                match generics.const_params().find(|it| it.ident == *name) {
                    None => return refuse("is not a const parameter of the kernel"),
                    Some(_) if constants.iter().any(|it| it.ident == *name) => {
                        return refuse("is tuned twice");
                    }
                    Some(constant) => constants.push(constant.clone()),
                }
            }
            let count = candidates.len() * values.len();
            if count > MAX_CANDIDATES {
                let message =
                    format!("this makes {count} candidates, and the limit is {MAX_CANDIDATES}");
                return Err(Error::new_spanned(&values[0][0], message));
            }
            let extend = |start: &Vec<Expr>| {
                Vec::from_iter(values.iter().map(|it| [&start[..], it].concat()))
            };
            candidates = candidates.iter().flat_map(extend).collect();
        }
        Ok(Self { constants, candidates })
    }

    /// Where `name` is among the constants.
    pub fn position(&self, name: &Ident) -> Option<usize> {
        self.constants.iter().position(|it| it.ident == *name)
    }
}
