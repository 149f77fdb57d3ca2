//! Derive macros for Fogline. Use them through the `fogline` crate, which documents them.

mod attributes;
mod codec;
mod component;
mod delta;
mod stored;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{DeriveInput, Result, parse_macro_input};

use crate::codec::{Body, Shown};

/// Makes a type name a sort of entity.
#[proc_macro_derive(Kind)]
pub fn derive_kind(input: TokenStream) -> TokenStream {
    expand(input, |input| Ok(named(input, quote!(::fogline::Kind))))
}

/// Makes a struct simulated state, and writes its view and delta types.
#[proc_macro_derive(Component, attributes(component, know, owner, range))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, component::derive)
}

/// Lets components, commands and refusals hold a struct or enum.
#[proc_macro_derive(Field, attributes(range))]
pub fn derive_field(input: TokenStream) -> TokenStream {
    expand(input, plain_field)
}

/// Names and packs a command. Write `impl Command` beside it for its rules.
#[proc_macro_derive(Command, attributes(range))]
pub fn derive_command(input: TokenStream) -> TokenStream {
    expand(input, |input| {
        let (field, name) = (plain_field(input)?, named(input, quote!(::fogline::__derive::Named)));
        Ok(quote!(#field #name))
    })
}

/// Lets a struct or enum travel on the event bus and wait in a timer.
#[proc_macro_derive(Event)]
pub fn derive_event(input: TokenStream) -> TokenStream {
    expand(input, |input| {
        let event = named(input, quote!(::fogline::Event));
        let field =
            codec::implement(&input.ident, &input.generics, &Body::of(input)?, Shown::never());
        Ok(quote!(#event #field))
    })
}

fn expand(input: TokenStream, derive: fn(&DeriveInput) -> Result<Tokens>) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements a trait whose one item is the type's name.
fn named(input: &DeriveInput, implemented: Tokens) -> Tokens {
    let (ident, name) = (&input.ident, attributes::snake_case(&input.ident));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #parameters #implemented for #ident #arguments #bounds {
            const NAME: &'static str = #name;
        }
    }
}

fn plain_field(input: &DeriveInput) -> Result<Tokens> {
    Ok(codec::implement(&input.ident, &input.generics, &Body::of(input)?, Shown::AsIs))
}
