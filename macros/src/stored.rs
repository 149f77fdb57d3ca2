//! Carrying a component's `#[serde]` attributes over to its view, so that a renamed or added field
//! is read from old memories as it is from old components.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, ExprPath, Lit, Meta, Result, Token};

/// What a struct's or a field's `#[serde]` attributes say.
#[derive(Default)]
pub struct Stored {
    /// The attributes that give its stored name.
    pub names: Vec<Meta>,
    /// The function that gives its default, if it has one.
    pub default: Option<Tokens>,
}

impl Stored {
    pub fn of(attributes: &[Attribute]) -> Result<Self> {
        let mut stored = Self::default();
        for attribute in attributes.iter().filter(|it| it.path().is_ident("serde")) {
            for item in
                attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?
            {
                if ["alias", "rename", "rename_all"].iter().any(|it| item.path().is_ident(it)) {
                    stored.names.push(item);
                } else if item.path().is_ident("default") {
                    stored.default = Some(default_function(&item)?);
                }
            }
        }
        Ok(stored)
    }
}

fn default_function(item: &Meta) -> Result<Tokens> {
    match item.require_name_value().map(|pair| &pair.value) {
        Ok(Expr::Lit(ExprLit { lit: Lit::Str(path), .. })) => {
            path.parse().map(|path: ExprPath| quote!(#path))
        }
        _ => Ok(quote!(::core::default::Default::default)),
    }
}
