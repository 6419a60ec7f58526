//! The `#[stateful(...)]` attributes of a struct and its fields.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, DeriveInput, Error, Expr, LitStr, Member, Path, Result, Token, Type};

pub(crate) struct Container {
    pub(crate) kind: LitStr,
    pub(crate) version: Option<Expr>,
    pub(crate) check: Option<Path>,
    pub(crate) library: Option<Path>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Tensor,
    Values,
    Nested,
    Skip,
}

pub(crate) struct Field<'a> {
    pub(crate) member: Member,
    pub(crate) ty: &'a Type,
    pub(crate) key: String,
    /// `None` leaves it to the type: a tensor or a setting.
    pub(crate) role: Option<Role>,
    pub(crate) has_default: bool,
    pub(crate) omits_none: bool,
}

impl Container {
    pub(crate) fn parse(input: &DeriveInput) -> Result<Self> {
        let mut kind = None;
        let mut version = None;
        let mut check = None;
        let mut library = None;
        for_each_option(&input.attrs, |name, option| match name {
            "kind" => set(&mut kind, option.value()?.parse::<LitStr>()?, option),
            "version" => set(&mut version, option.value()?.parse()?, option),
            "check" => set(&mut check, bare_or_quoted(option)?, option),
            "crate" => set(&mut library, bare_or_quoted(option)?, option),
            _ => Err(option.error("a struct takes `kind`, `version`, `check` and `crate`")),
        })?;
        let kind = kind.filter(|kind| !kind.value().is_empty()).ok_or_else(|| {
            let advice =
                "add #[stateful(kind = \"my_crate.name\")]: the name that files know it by";
            Error::new_spanned(&input.ident, advice)
        })?;
        Ok(Self { kind, version, check, library })
    }
}

impl<'a> Field<'a> {
    pub(crate) fn parse(field: &'a syn::Field, member: Member) -> Result<Self> {
        let mut key = None;
        let mut role = None;
        let mut default = None;
        let mut omit_none = None;
        let advice =
            "a field takes `nested`, `values`, `tensor`, `skip`, `key`, `default` and `omit_none`";
        for_each_option(&field.attrs, |name, option| match name {
            "key" => set(&mut key, option.value()?.parse::<LitStr>()?.value(), option),
            "default" => set(&mut default, (), option),
            "omit_none" => set(&mut omit_none, (), option),
            "tensor" => set(&mut role, Role::Tensor, option),
            "values" => set(&mut role, Role::Values, option),
            "nested" => set(&mut role, Role::Nested, option),
            "skip" => set(&mut role, Role::Skip, option),
            _ => Err(option.error(advice)),
        })?;
        let has_default = default.or(omit_none).is_some();
        if role == Some(Role::Skip) && (key.is_some() || has_default) {
            return Err(Error::new_spanned(field, "a skipped field takes no other option"));
        }
        let key = key.unwrap_or_else(|| match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        });
        Ok(Self { member, ty: &field.ty, key, role, has_default, omits_none: omit_none.is_some() })
    }
}

fn for_each_option(
    attributes: &[Attribute],
    mut visit: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident("stateful"));
    ours.try_for_each(|attribute| {
        attribute
            .parse_nested_meta(|option| visit(&option.path.require_ident()?.to_string(), &option))
    })
}

fn set<T>(slot: &mut Option<T>, value: T, option: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(option.error("this repeats or contradicts an earlier option")),
        None => Ok(()),
    }
}

/// `name = some::path`, or `name = "some::path"` as serde has it.
fn bare_or_quoted<T: Parse>(option: &ParseNestedMeta<'_>) -> Result<T> {
    option.input.parse::<Token![=]>()?;
    if option.input.peek(LitStr) {
        option.input.parse::<LitStr>()?.parse()
    } else {
        option.input.parse()
    }
}
