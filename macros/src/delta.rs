//! The struct of a component's changes, and `Diffable`.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, Generics, Ident, Member};

/// Declares the delta struct and implements `Diffable`. `fields` has each field's name, visibility and type, in order.
pub fn implement(
    input: &DeriveInput,
    (ident, generics): (&Ident, &Generics),
    fields: &[(Member, &syn::Visibility, Tokens)],
    sources: &Fields,
) -> Tokens {
    let (delta, visibility) = (format_ident!("{ident}Delta"), &input.vis);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let members = Vec::from_iter(fields.iter().map(|(member, ..)| member));
    let declared = fields.iter().map(|(member, visibility, ty)| {
        let name = matches!(member, Member::Named(_)).then(|| quote!(#member:));
        quote!(#[doc = "Its new value, if it has changed."] #visibility #name ::core::option::Option<#ty>)
    });
    let body = match sources {
        Fields::Unnamed(_) => quote!((#(#declared),*) #bounds;),
        _ => quote!(#bounds { #(#declared),* }),
    };
    let summary = format!("How one [`{ident}`] differs from another.");
    let extensible = input.attrs.iter().filter(|item| item.path().is_ident("non_exhaustive"));
    // Not derived, which would ask the same of every type parameter.
    quote! {
        #[doc = #summary]
        #(#extensible)*
        #visibility struct #delta #generics #body

        #[automatically_derived]
        impl #parameters ::core::default::Default for #delta #arguments #bounds {
            #[inline]
            fn default() -> Self { Self { #(#members: ::core::option::Option::None),* } }
        }

        #[automatically_derived]
        impl #parameters ::core::clone::Clone for #delta #arguments #bounds {
            #[inline]
            fn clone(&self) -> Self { Self { #(#members: ::core::clone::Clone::clone(&self.#members)),* } }
        }

        #[automatically_derived]
        #[allow(unused_variables)]
        impl #parameters ::core::cmp::PartialEq for #delta #arguments #bounds {
            #[inline]
            fn eq(&self, other: &Self) -> bool { true #(&& self.#members == other.#members)* }
        }

        #[automatically_derived]
        #[allow(unused_variables)]
        impl #parameters ::fogline::Diffable for #ident #arguments #bounds {
            type Delta = #delta #arguments;

            #[inline]
            fn changes_since(&self, earlier: &Self) -> ::core::option::Option<Self::Delta> {
                (self != earlier).then(|| #delta {
                    #(#members: (self.#members != earlier.#members).then(|| ::core::clone::Clone::clone(&self.#members))),*
                })
            }

            #[inline]
            fn overridden_by(&self, changes: &Self::Delta) -> Self {
                Self { #(#members: ::core::clone::Clone::clone(changes.#members.as_ref().unwrap_or(&self.#members))),* }
            }
        }
    }
}
