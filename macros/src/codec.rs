//! Implementing `Field` for a struct or enum: packing, changes and inspection.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result};

use crate::attributes;

/// One field of a struct or variant.
pub struct Part {
    pub member: Member,
    pub ty: Tokens,
    pub span: Tokens,
    /// Whether the part is an `Option` that is `None` when the faction does not know it.
    /// Dumps leave such a part out, as they do one that serde skips if it is `None`.
    pub may_be_hidden: bool,
}

impl Part {
    pub fn all(fields: &Fields) -> Result<Vec<Self>> {
        let part = |(field, member): (&syn::Field, Member)| {
            let (ty, span) = (field.ty.to_token_stream(), attributes::span(&field.attrs)?);
            let skips_none = |it: &syn::Attribute| {
                it.path().is_ident("serde")
                    && it.meta.to_token_stream().to_string().contains("Option::is_none")
            };
            Ok(Self { member, ty, span, may_be_hidden: field.attrs.iter().any(skips_none) })
        };
        fields.iter().zip(fields.members()).map(part).collect()
    }

    fn name(&self) -> String {
        match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }

    /// The local that a pattern binds it to.
    fn binding(&self) -> Ident {
        format_ident!("part_{}", self.name())
    }

    /// The part's type as a `Field`, with a span that makes an error point at the type.
    pub fn as_field(&self) -> Tokens {
        let ty = &self.ty;
        quote_spanned!(ty.span()=> <#ty as ::fogline::Field>)
    }

    /// The part's type as one of `Field`'s supertraits, with the same span.
    fn as_supertrait(&self, name: &str) -> Tokens {
        let (ty, name) = (&self.ty, Ident::new(name, self.ty.span()));
        quote_spanned!(ty.span()=> <#ty as ::fogline::__derive::#name>)
    }

    pub fn as_codec(&self) -> Tokens {
        self.as_supertrait("Codec")
    }

    pub fn as_fogged(&self) -> Tokens {
        let (ty, field) = (&self.ty, self.as_field());
        quote_spanned!(ty.span()=> <#ty as ::fogline::__derive::Fogged<#field::Seen>>)
    }
}

pub enum Body {
    Struct(Vec<Part>),
    Enum(Vec<(Ident, Vec<Part>)>),
}

impl Body {
    pub fn of(input: &DeriveInput) -> Result<Self> {
        match &input.data {
            Data::Struct(data) => Part::all(&data.fields).map(Self::Struct),
            Data::Enum(data) if !data.variants.is_empty() => (data.variants.iter())
                .map(|variant| Ok((variant.ident.clone(), Part::all(&variant.fields)?)))
                .collect::<Result<_>>()
                .map(Self::Enum),
            _ => {
                Err(Error::new_spanned(&input.ident, "expected a struct, or an enum with variants"))
            }
        }
    }

    /// The struct as the one variant, or each variant of the enum.
    fn variants(&self) -> Vec<(Option<&Ident>, &[Part])> {
        match self {
            Self::Struct(parts) => vec![(None, parts)],
            Self::Enum(variants) => {
                variants.iter().map(|(ident, parts)| (Some(ident), &parts[..])).collect()
            }
        }
    }

    /// A `match self` with one arm for each variant, in which the parts are bound.
    fn for_each_variant(&self, arm: impl Fn(u64, Option<&Ident>, &[Part]) -> Tokens) -> Tokens {
        let arms = self.variants().into_iter().zip(0..).map(|((ident, parts), index)| {
            let (path, body) = (ident.iter(), arm(index, ident, parts));
            let members = parts.iter().map(|part| &part.member);
            let bindings = parts.iter().map(Part::binding);
            quote!(Self #(::#path)* { #(#members: #bindings),* } => { #body })
        });
        quote!(match self { #(#arms)* })
    }
}

/// What a faction is shown of the type.
pub enum Shown {
    AsIs,
    /// A value of type `ty`, made from `self` and `lens`; `is_blank` is a test of it, as `seen`.
    As {
        ty: Tokens,
        value: Tokens,
        /// Statements that give `seen` that value.
        in_place: Tokens,
        is_blank: Tokens,
    },
}

impl Shown {
    /// For a type that stays on the server.
    pub fn never() -> Self {
        Self::As { ty: quote!(()), value: quote!(), in_place: quote!(), is_blank: quote!(true) }
    }
}

pub fn implement(ident: &Ident, generics: &Generics, body: &Body, shown: Shown) -> Tokens {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (seen_type, seen, in_place, is_blank, check) = match shown {
        Shown::As { ty, value, in_place, is_blank } => (ty, value, in_place, is_blank, None),
        Shown::AsIs => {
            let plain = quote_spanned! {ident.span()=>
                ::core::assert!(
                    <#ident #arguments as ::fogline::__derive::Codec>::SHAPE.is_plain(),
                    "this type is shown to factions as it is, so it cannot hold an `Id` or a \
                     `Keyed`: use a `Handle` or `PublicId`, or put the field in the component"
                )
            };
            let eagerly = generics.params.is_empty().then(|| quote!(const _: () = #plain;));
            let copy = quote!(const { #plain }; ::core::clone::Clone::clone(self));
            (
                quote!(Self),
                copy,
                quote!(::fogline::Field::assign(seen, self);),
                quote!(false),
                eagerly,
            )
        }
    };
    let (shape, whole, changes) = (shape(body), whole(body), changes(body));
    let (shift, assign) = (shift(body), assign(body));
    let retain = body.for_each_variant(|_, _, parts| {
        let (fields, bindings) =
            (parts.iter().map(Part::as_fogged), parts.iter().map(Part::binding));
        quote!(#(#fields::retain_references(#bindings, keep);)*)
    });
    let inspect = body.for_each_variant(|_, variant, parts| inspect(variant, parts));
    let codecs = body.variants().into_iter().flat_map(|(_, parts)| parts).map(Part::as_codec);
    let header = |implemented: Tokens| {
        quote! {
            #[automatically_derived]
            #[allow(unused_variables)]
            impl #parameters #implemented for #ident #arguments #bounds
        }
    };
    let field = header(quote!(::fogline::Field));
    let codec = header(quote!(::fogline::__derive::Codec));
    let fogged = header(quote!(::fogline::__derive::Fogged<#seen_type>));
    let interpolate = header(quote!(::fogline::__derive::Interpolate));
    let vary = header(quote!(::fogline::__derive::Vary));
    let inspected = header(quote!(::fogline::__derive::Inspect));
    quote! {
        #check

        #field {
            type Seen = #seen_type;
            #assign
        }

        #codec {
            const SHAPE: ::fogline::__derive::Shape = #shape;
            #whole
            #changes

            #[inline]
            fn visit_handle_kinds(visit: &mut ::fogline::__derive::VisitKind<'_>) {
                #(#codecs::visit_handle_kinds(visit);)*
            }
        }

        #fogged {
            #[inline]
            fn seen(&self, lens: &::fogline::__derive::Lens<'_>) -> #seen_type { #seen }

            #[inline]
            fn see_into(&self, lens: &::fogline::__derive::Lens<'_>, seen: &mut #seen_type) {
                #in_place
            }

            #[inline]
            fn shows_nothing(seen: &#seen_type) -> bool { #is_blank }

            #[inline]
            fn retain_references(&mut self, keep: &mut ::fogline::__derive::KeepReference<'_>) {
                #retain
            }
        }

        #interpolate { #shift }

        #vary {}

        #inspected {
            fn inspect(&self, schema: &::fogline::__derive::Schema) -> ::fogline::__derive::Value {
                #inspect
            }
        }
    }
}

fn shape(body: &Body) -> Tokens {
    let named = |name: String| quote!(::fogline::__derive::Shape::named(#name));
    let mut shape = named(String::new());
    for (variant, parts) in body.variants() {
        let variant = variant.map(|ident| named(ident.to_string())).into_iter();
        shape.extend(quote!(#(.with(#variant))*));
        for part in parts {
            let (name, span, field) = (named(part.name()), &part.span, part.as_codec());
            shape.extend(quote!(.with(#name).with((#span).shape(#field::SHAPE))));
        }
    }
    if let Body::Struct(parts) = body
        && let [only @ Part { member: Member::Unnamed(_), .. }] = &parts[..]
    {
        let field = only.as_codec();
        shape.extend(quote!(.stored_as(#field::SHAPE)));
    }
    shape
}

/// `write` and `read`: the variant's index in as few bits as tell them apart, then each part.
fn whole(body: &Body) -> Tokens {
    let variants = body.variants();
    let width = usize::BITS - (variants.len() - 1).leading_zeros();
    let write = body.for_each_variant(|index, variant, parts| {
        let index = variant.map(|_| quote!(out.bits(#index, #width);));
        let parts = parts.iter().map(|part| {
            let (field, binding, span) = (part.as_codec(), part.binding(), &part.span);
            quote!(#field::write(#binding, #span, out);)
        });
        quote!(#index #(#parts)*)
    });
    let reads = variants.iter().zip(0_u64..).map(|((variant, parts), index)| {
        let path = variant.iter();
        let parts = parts.iter().map(|part| {
            let (field, member, span) = (part.as_codec(), &part.member, &part.span);
            quote!(#member: #field::read(#span, input)?)
        });
        quote!(#index => ::core::result::Result::Ok(Self #(::#path)* { #(#parts),* }),)
    });
    quote! {
        #[inline]
        fn write(&self, _: ::fogline::__derive::Span, out: &mut ::fogline::__derive::BitWriter) {
            #write
        }

        fn read(
            _: ::fogline::__derive::Span,
            input: &mut ::fogline::__derive::BitReader<'_>,
        ) -> ::core::result::Result<Self, ::fogline::DecodeError> {
            match input.bits(#width)? {
                #(#reads)*
                _ => ::core::result::Result::Err(::fogline::DecodeError::Invalid("variant")),
            }
        }
    }
}

/// `write_change` and `read_change` for a struct: a mask bit for each part, unless it has just one.
fn changes(body: &Body) -> Option<Tokens> {
    let Body::Struct(parts) = body else { return None };
    let (writes, reads): (Vec<Tokens>, Vec<Tokens>) = (parts.iter())
        .map(|part @ Part { member, span, .. }| {
            let (write, read) = if parts.len() == 1 {
                let field = part.as_codec();
                (quote!(#field::write_change), quote!(#field::read_change))
            } else {
                let module = quote!(::fogline::__derive);
                (quote!(#module::write_if_changed), quote!(#module::read_if_changed))
            };
            (
                quote!(#write(&self.#member, &old.#member, #span, out);),
                quote!(#read(&mut self.#member, #span, input)?;),
            )
        })
        .unzip();
    Some(quote! {
        #[inline]
        fn write_change(
            &self,
            old: &Self,
            _: ::fogline::__derive::Span,
            out: &mut ::fogline::__derive::BitWriter,
        ) {
            #(#writes)*
        }

        fn read_change(
            &mut self,
            _: ::fogline::__derive::Span,
            input: &mut ::fogline::__derive::BitReader<'_>,
        ) -> ::core::result::Result<(), ::fogline::DecodeError> {
            #(#reads)*
            ::core::result::Result::Ok(())
        }
    })
}

/// A struct is copied part by part, so that each part reuses its allocations.
fn assign(body: &Body) -> Option<Tokens> {
    let Body::Struct(parts) = body else { return None };
    let (fields, members) =
        (parts.iter().map(Part::as_field), parts.iter().map(|part| &part.member));
    Some(quote! {
        #[inline]
        fn assign(&mut self, other: &Self) {
            #(#fields::assign(&mut self.#members, &other.#members);)*
        }
    })
}

/// A struct is interpolated part by part. An enum is not interpolated.
fn shift(body: &Body) -> Option<Tokens> {
    let Body::Struct(parts) = body else { return None };
    let (fields, members) = (
        parts.iter().map(|part| part.as_supertrait("Interpolate")),
        parts.iter().map(|part| &part.member),
    );
    Some(quote! {
        #[inline]
        fn shift(&mut self, from: &Self, to: &Self, share: f64) {
            #(#fields::shift(&mut self.#members, &from.#members, &to.#members, share);)*
        }
    })
}

/// An object of the known parts, under the variant's name if there is one.
fn inspect(variant: Option<&Ident>, parts: &[Part]) -> Tokens {
    let entries = parts.iter().map(|part| {
        let (name, field, binding) = (part.name(), part.as_supertrait("Inspect"), part.binding());
        let known = if part.may_be_hidden { quote!(#binding.is_some()) } else { quote!(true) };
        quote!((#name, #known.then(|| #field::inspect(#binding, schema))))
    });
    let object = quote!(::fogline::__derive::object(&mut [#(#entries),*]));
    match variant.map(attributes::snake_case) {
        None => object,
        Some(name) if parts.is_empty() => quote!(#name.into()),
        Some(name) => quote!(::fogline::__derive::object(&mut [(#name, #object.into())])),
    }
}
