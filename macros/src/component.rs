//! `#[derive(Component)]`: the view type, and what each level is shown.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result};

use crate::attributes::{self, Estimated, FieldFog, Level};
use crate::codec::{self, Body, Part, Shown};
use crate::delta;
use crate::stored::Stored;

pub fn derive(input: &DeriveInput) -> Result<Tokens> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "a component is a struct"));
    };
    let (kind, name) = attributes::kind_and_name(input)?;
    let parts = Part::all(&data.fields)?;
    let (view, fog, shown) = match attributes::component_fog(&input.attrs)? {
        Some((level, remember)) => {
            let view = View::new(&input.ident, &data.fields, &parts, &level)?;
            let (levels, shown) = (&view.levels, view.shown());
            let fog = quote!(from_level(#level, #remember) #(.with_field(#levels))*);
            (Some(view), fog, shown)
        }
        None => {
            refuse_shown_fields(&data.fields)?;
            (None, quote!(SERVER_ONLY), Shown::never())
        }
    };
    let owner = owner_field(&data.fields, view.as_ref())?;
    let by_place = fields_by_place(&data.fields, view.as_ref());
    let vary = vary(&data.fields, view.as_ref());
    let single_fields = single_fields(&data.fields);
    let view = view.map(|view| view.declare(input, &data.fields)).transpose()?;
    let ident = &input.ident;
    let typed = data
        .fields
        .iter()
        .zip(&parts)
        .map(|(it, part)| (part.member.clone(), &it.vis, part.ty.clone()));
    let delta =
        delta::implement(input, (ident, &input.generics), &Vec::from_iter(typed), &data.fields);
    let field = codec::implement(ident, &input.generics, &Body::Struct(parts), shown);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #view
        #field
        #delta

        #[automatically_derived]
        impl #parameters ::fogline::Component for #ident #arguments #bounds {
            type Kind = #kind;
            const NAME: &'static str = #name;
            const FOG: ::fogline::__derive::Fog = ::fogline::__derive::Fog::#fog;
            const OWNER: ::core::option::Option<::fogline::__derive::OwnerField<Self>> = #owner;
            #by_place
            #vary
            #single_fields
        }
    })
}

/// The items that let a field be found by its place.
fn fields_by_place(fields: &Fields, view: Option<&View>) -> Tokens {
    let shown = || view.iter().flat_map(|view| &view.fields);
    let levels = fields.members().enumerate().map(|(place, member)| {
        let name = quote!(#member).to_string();
        match shown().find(|field| field.source == place) {
            Some(ViewField { exact_from, .. }) => quote!((#name, #exact_from)),
            None => quote!((#name, ::fogline::Level::UNKNOWN)),
        }
    });
    let arms = shown().map(|ViewField { source, part, blur, .. }| {
        let member = &part.member;
        let known = if part.may_be_hidden { quote!(.as_ref()?) } else { quote!() };
        let value = quote!(seen.#member #known);
        match (blur.is_some(), part.may_be_hidden) {
            (true, _) => quote!(#source => ::core::option::Option::Some(#value.exact_ref()?),),
            (false, true) => quote!(#source => ::core::option::Option::Some(#value),),
            (false, false) => quote!(#source => ::core::option::Option::Some(&#value),),
        }
    });
    quote! {
        const FIELDS: &'static [(&'static str, ::fogline::Level)] = &[#(#levels),*];

        #[allow(unused_variables)]
        fn seen_field(
            seen: &Self::Seen,
            place: usize,
        ) -> ::core::option::Option<&dyn ::core::any::Any> {
            match place {
                #(#arms)*
                _ => ::core::option::Option::None,
            }
        }
    }
}

/// Changes whatever a lens does not show, going by the attributes and not by `seen`, which the leak
/// check is there to test. The leak check's methods are `#[inline]`, so they are compiled only if called.
fn vary(fields: &Fields, view: Option<&View>) -> Tokens {
    let changes = fields.members().enumerate().map(|(place, member)| {
        let take = quote!(self.#member = ::core::clone::Clone::clone(&donor.#member););
        match view.and_then(|view| view.fields.iter().find(|field| field.source == place)) {
            None => take,
            Some(ViewField { from, blur: Some(blur), .. }) => quote! {
                if lens.reaches(#from) { ::fogline::Estimate::vary(lens, &mut self.#member, #blur, roll) } else { #take }
            },
            Some(ViewField { from, .. }) => quote! {
                if lens.reaches(#from) { ::fogline::__derive::Vary::vary_entries(&mut self.#member, &donor.#member, lens) } else { #take }
            },
        }
    });
    quote! {
        #[allow(unused_variables)]
        #[inline]
        fn vary(&mut self, donor: &Self, lens: &::fogline::__derive::Lens<'_>, roll: u64) { #(#changes)* }
    }
}

/// Compares and copies one field, so that the leak check can change one at a time.
fn single_fields(fields: &Fields) -> Tokens {
    let (places, members): (Vec<usize>, Vec<Member>) = fields.members().enumerate().unzip();
    quote! {
        #[allow(unused_variables)]
        #[inline]
        fn field_equals(&self, other: &Self, place: usize) -> bool {
            match place {
                #(#places => self.#members == other.#members,)*
                _ => true,
            }
        }

        #[allow(unused_variables)]
        #[inline]
        fn copy_field(&mut self, source: &Self, place: usize) {
            #(if place == #places { ::fogline::Field::assign(&mut self.#members, &source.#members); })*
        }
    }
}

fn refuse_shown_fields(fields: &Fields) -> Result<()> {
    for field in fields {
        if let Some(attribute) = attributes::find(&field.attrs, "know")? {
            let advice = "the struct has no `#[know(LEVEL)]`, so none of it leaves the server";
            return Err(Error::new_spanned(attribute, advice));
        }
    }
    Ok(())
}

fn owner_field(fields: &Fields, view: Option<&View>) -> Result<Tokens> {
    let mut owner = None;
    for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        if let Some(attribute) = attributes::find(&field.attrs, "owner")?
            && owner.replace((index, member)).is_some()
        {
            return Err(Error::new_spanned(attribute, "an entity has one owner"));
        }
    }
    let Some((index, member)) = owner else { return Ok(quote!(::core::option::Option::None)) };
    let read = |member| quote!(|value| ::fogline::__derive::MaybeFaction::faction(&value.#member));
    let shown = view.and_then(|view| view.fields.iter().find(|field| field.source == index));
    let in_world = read(&member);
    let in_view =
        shown.map_or(quote!(|_| ::core::option::Option::None), |field| read(&field.part.member));
    Ok(quote! {
        ::core::option::Option::Some(::fogline::__derive::OwnerField {
            place: #index,
            in_world: #in_world,
            in_view: #in_view,
        })
    })
}

/// The struct that factions are shown in place of a component.
struct View {
    ident: Ident,
    fields: Vec<ViewField>,
    /// The levels at which some field shows more.
    levels: Vec<Level>,
}

struct ViewField {
    /// The index of the component's field that it shows.
    source: usize,
    part: Part,
    /// Made from `lens` and the component's field, as `value`.
    seen: Tokens,
    value: Tokens,
    /// A statement that puts that value in `seen`.
    in_place: Tokens,
    is_blank: Tokens,
    from: Level,
    exact_from: Level,
    /// How it is estimated, if it is.
    blur: Option<Tokens>,
}

impl View {
    fn new(component: &Ident, fields: &Fields, parts: &[Part], base: &Level) -> Result<Self> {
        let ident = format_ident!("{component}View");
        let mut view = Self { ident, fields: Vec::new(), levels: Vec::new() };
        for (source, (field, part)) in fields.iter().zip(parts).enumerate() {
            let fog = attributes::find(&field.attrs, "know")?.map(attributes::field_fog);
            let Part { member, ty, .. } = part;
            let (as_field, codec, fogged) = (part.as_field(), part.as_codec(), part.as_fogged());
            let fog = fog.transpose()?.unwrap_or(FieldFog::Exact(base.clone()));
            let mut blur = None;
            let (from, exact_from, mut ty, mut value) = match fog {
                FieldFog::Never => continue,
                FieldFog::Exact(from) => {
                    let value = quote!(#fogged::seen(value, lens));
                    (from.clone(), from, quote!(#as_field::Seen), value)
                }
                FieldFog::Estimated(estimated) => {
                    let Estimated { from, exact, sure, error } = *estimated;
                    let [units, percent] = error.map(|it| it.map_or(quote!(0), |it| quote!(#it)));
                    let sure = sure.unwrap_or(exact.clone());
                    let blur = blur.insert(quote! {
                        ::fogline::__derive::Blur { exact: #exact, sure: #sure, units: #units, percent: #percent, place: #source }
                    });
                    let value = quote!(::fogline::Estimate::through(lens, *value, #blur));
                    view.levels.extend([exact.clone(), sure]);
                    (from, exact, quote!(::fogline::Estimate<#ty>), value)
                }
            };
            let may_be_hidden = from != *base;
            if may_be_hidden {
                ty = quote!(::core::option::Option<#ty>);
                value = quote!(lens.reaches(#from).then(|| #value));
                view.levels.push(from.clone());
            }
            let (seen, value) = (value.clone(), quote!({ let value = &self.#member; #value }));
            let own = member;
            let member = field.ident.clone().map_or(view.fields.len().into(), Member::Named);
            let in_place = match (&blur, may_be_hidden) {
                (Some(_), _) => quote!(seen.#member = #value;),
                (None, false) => quote!(#fogged::see_into(&self.#own, lens, &mut seen.#member);),
                (None, true) => quote! {
                    let shown = lens.reaches(#from).then_some(&self.#own);
                    ::fogline::__derive::see_optional_into(shown, lens, &mut seen.#member);
                },
            };
            let is_blank = match (&blur, may_be_hidden) {
                (Some(_), _) => quote!(false),
                (None, false) => quote!(#fogged::shows_nothing(&seen.#member)),
                (None, true) => quote! {
                    (#codec::SHAPE.has_entries() && seen.#member.as_ref().is_none_or(#fogged::shows_nothing))
                },
            };
            let part = Part { member, ty, span: part.span.clone(), may_be_hidden };
            view.fields.push(ViewField {
                source,
                part,
                seen,
                value,
                in_place,
                is_blank,
                from,
                exact_from,
                blur,
            });
        }
        Ok(view)
    }

    fn shown(&self) -> Shown {
        let ident = &self.ident;
        let members = self.fields.iter().map(|field| &field.part.member);
        let values = self.fields.iter().map(|field| &field.value);
        let (has_fields, blanks) =
            (!self.fields.is_empty(), self.fields.iter().map(|f| &f.is_blank));
        Shown::As {
            ty: quote!(#ident),
            value: quote!(#ident { #(#members: #values),* }),
            in_place: self.fields.iter().map(|field| field.in_place.clone()).collect(),
            is_blank: quote!(#has_fields #(&& #blanks)*),
        }
    }

    fn declare(self, input: &DeriveInput, sources: &Fields) -> Result<Tokens> {
        let (ident, visibility) = (&self.ident, &input.vis);
        let summary = format!("What a faction knows of a [`{}`].", input.ident);
        let extensible = input.attrs.iter().filter(|item| item.path().is_ident("non_exhaustive"));
        let sources_by_index: Vec<_> = sources.iter().zip(sources.members()).collect();
        let (whole, mut fields, mut defaults) = (Stored::of(&input.attrs)?, Vec::new(), Vec::new());
        for ViewField { source, part: Part { ty, may_be_hidden, .. }, seen, .. } in &self.fields {
            let (source, member) = &sources_by_index[*source];
            let syn::Field { attrs, vis, ident: name, colon_token, ty: source_type, .. } = source;
            let Stored { names, default } = Stored::of(attrs)?;
            let mut serde = Vec::from_iter(names.iter().map(|it| quote!(#it)));
            let component = &input.ident;
            let default = default.map(|it| quote!(#it())).or_else(|| {
                whole
                    .default
                    .as_ref()
                    .map(|it| quote!({ let all: #component = #it(); all.#member }))
            });
            if *may_be_hidden {
                serde.push(quote!(with = "::fogline::__derive::maybe_hidden"));
                serde.extend((name.is_some() || default.is_some()).then(|| quote!(default)));
            } else if let Some(default) = default {
                let function = format_ident!("default_of_field_{}", defaults.len());
                let path = format!("{ident}::{function}");
                serde.push(quote!(default = #path));
                defaults.push(quote! {
                    fn #function() -> #ty {
                        let (value, lens): (&#source_type, _) = (&#default, &::fogline::__derive::Lens::blind());
                        #seen
                    }
                });
            }
            let docs = attrs.iter().filter(|item| item.path().is_ident("doc"));
            fields.push(quote!(#(#docs)* #(#[serde(#serde)])* #vis #name #colon_token #ty));
        }
        let fields = match sources {
            Fields::Unnamed(_) => quote!((#(#fields),*);),
            _ => quote!({ #(#fields),* }),
        };
        let typed = self.fields.iter().map(|ViewField { source, part, .. }| {
            (part.member.clone(), &sources_by_index[*source].0.vis, part.ty.clone())
        });
        let delta =
            delta::implement(input, (ident, &Generics::default()), &Vec::from_iter(typed), sources);
        let body = Body::Struct(self.fields.into_iter().map(|field| field.part).collect());
        let field = codec::implement(ident, &Generics::default(), &body, Shown::AsIs);
        let names = whole.names;
        Ok(quote! {
            #[doc = #summary]
            #[derive(Clone, Debug, PartialEq)]
            #[derive(::fogline::__derive::serde::Serialize, ::fogline::__derive::serde::Deserialize)]
            #[serde(crate = "::fogline::__derive::serde" #(, #names)*)]
            #(#extensible)*
            #visibility struct #ident #fields
            #field
            #delta

            impl #ident { #(#defaults)* }
        })
    }
}
