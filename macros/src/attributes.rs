//! Reading `#[component]`, `#[know]` and `#[range]`.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{
    Attribute, DeriveInput, Error, Expr, ExprRange, Ident, LitStr, Path, RangeLimits, Result,
};
use syn::{Token, Type};

/// The attribute of this name. A second would be silently ignored, so it is an error.
pub fn find<'a>(attributes: &'a [Attribute], name: &str) -> Result<Option<&'a Attribute>> {
    let mut found = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    match (found.next(), found.next()) {
        (_, Some(second)) => Err(Error::new_spanned(second, format!("`#[{name}]` is given twice"))),
        (first, None) => Ok(first),
    }
}

pub fn snake_case(ident: &Ident) -> String {
    let (mut name, mut after_lower_case) = (String::new(), false);
    for letter in ident.unraw().to_string().chars() {
        if letter.is_uppercase() && after_lower_case {
            name.push('_');
        }
        after_lower_case = letter.is_lowercase() || letter.is_ascii_digit();
        name.extend(letter.to_lowercase());
    }
    name
}

/// The kind and name in `#[component(Kind, name = "…")]`.
pub fn kind_and_name(input: &DeriveInput) -> Result<(Type, String)> {
    let missing = "say which kind of entity carries it: `#[component(Kind)]`";
    let attribute = find(&input.attrs, "component")?;
    attribute.ok_or(Error::new_spanned(&input.ident, missing))?.parse_args_with(
        |arguments: ParseStream<'_>| {
            let kind = arguments.parse()?;
            if arguments.parse::<Option<Token![,]>>()?.is_none() {
                return Ok((kind, snake_case(&input.ident)));
            }
            let key: Ident = arguments.parse()?;
            if key != "name" {
                return Err(Error::new_spanned(key, "expected `name = \"…\"`"));
            }
            arguments.parse::<Token![=]>()?;
            Ok((kind, arguments.parse::<LitStr>()?.value()))
        },
    )
}

/// The `Span` that `#[range(LOW..=HIGH)]` declares.
pub fn span(attributes: &[Attribute]) -> Result<Tokens> {
    let Some(attribute) = find(attributes, "range")? else {
        return Ok(quote!(::fogline::__derive::Span::ANY));
    };
    let ExprRange { start: Some(low), end: Some(high), limits, .. } = attribute.parse_args()?
    else {
        return Err(Error::new_spanned(attribute, "a range needs both ends: `#[range(0..=100)]`"));
    };
    let excluded = i64::from(matches!(limits, RangeLimits::HalfOpen(_)));
    Ok(quote!(const { ::fogline::__derive::Span::new(#low, #high - #excluded) }))
}

/// A level's default name, or the path of a game's own constant.
#[derive(Clone)]
pub struct Level(Path);

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        self.to_token_stream().to_string() == other.to_token_stream().to_string()
    }
}

impl ToTokens for Level {
    fn to_tokens(&self, tokens: &mut Tokens) {
        let defaults = ["public", "detected", "seen", "ally", "owner"];
        match defaults.into_iter().find(|name| self.0.is_ident(name)) {
            Some(name) => {
                let constant = format_ident!("{}", name.to_uppercase());
                tokens.extend(quote!(::fogline::Level::#constant));
            }
            None => self.0.to_tokens(tokens),
        }
    }
}

/// The level in a struct's `#[know]`, and whether it says `remember`.
pub fn component_fog(attributes: &[Attribute]) -> Result<Option<(Level, bool)>> {
    let Some(attribute) = find(attributes, "know")? else { return Ok(None) };
    let (mut levels, mut remember) = (Vec::new(), false);
    attribute.parse_nested_meta(|item| {
        if item.path.is_ident("remember") {
            remember = true;
        } else {
            levels.push(Level(item.path));
        }
        Ok(())
    })?;
    match &levels[..] {
        [level] if !level.0.is_ident("never") => Ok(Some((level.clone(), remember))),
        _ => Err(Error::new_spanned(
            attribute,
            "expected one level, as in `#[know(seen)]`; without `#[know]` it stays on the server",
        )),
    }
}

/// What a field's `#[know]` says.
pub enum FieldFog {
    Never,
    Exact(Level),
    Estimated(Box<Estimated>),
}

pub struct Estimated {
    pub from: Level,
    pub exact: Level,
    /// The level from which the band holds the truth, if it may be wrong below that.
    pub sure: Option<Level>,
    /// The most that it is wrong by, as a number and in percent.
    pub error: [Option<Expr>; 2],
}

pub fn field_fog(attribute: &Attribute) -> Result<FieldFog> {
    let (mut bare, mut estimate, mut exact) = (Vec::new(), None, None);
    let (mut sure, mut error) = (None, [None, None]);
    attribute.parse_nested_meta(|item| {
        if item.path.is_ident("estimate") {
            estimate = Some(Level(item.value()?.parse()?));
        } else if item.path.is_ident("exact") {
            exact = Some(Level(item.value()?.parse()?));
        } else if item.path.is_ident("sure") {
            sure = Some(Level(item.value()?.parse()?));
        } else if let Some(unit) =
            ["error", "error_percent"].iter().position(|it| item.path.is_ident(it))
        {
            error[unit] = Some(item.value()?.parse()?);
        } else {
            bare.push(item.path);
        }
        Ok(())
    })?;
    let has_error = error.iter().any(Option::is_some);
    if has_error && estimate.is_none() || sure.is_some() && !has_error {
        return Err(Error::new_spanned(
            attribute,
            "an error needs `estimate`, and `sure` needs an error",
        ));
    }
    match (&bare[..], estimate, exact) {
        ([never], None, None) if never.is_ident("never") => Ok(FieldFog::Never),
        ([level], None, None) => Ok(FieldFog::Exact(Level(level.clone()))),
        ([], Some(from), Some(exact)) => {
            Ok(FieldFog::Estimated(Estimated { from, exact, sure, error }.into()))
        }
        _ => Err(Error::new_spanned(
            attribute,
            "expected a level, `never`, or `estimate = LEVEL, exact = LEVEL`",
        )),
    }
}
