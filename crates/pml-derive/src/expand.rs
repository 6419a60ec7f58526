//! The code of `save_state` and `load_state`.
//!
//! A `Vec` saves its length as a setting under its key and its items under `key.0`, `key.1` and so
//! on; a `None` saves `null`. So every item leaves a trace, and a lost one is an error.

use crate::attributes::{Container, Field, Role};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, GenericArgument, Path, PathArguments, Result, Type};

pub(crate) fn expand(input: &DeriveInput, library: Path) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let advice = "Stateful can be derived for structs only; implement it by hand";
        return Err(Error::new_spanned(&input.ident, advice));
    };
    let Container { kind, version, check, library: chosen } = Container::parse(input)?;
    let mut keys = Vec::new();
    let mut saves = Vec::new();
    let mut loads = Vec::new();
    for (declared, member) in data.fields.iter().zip(data.fields.members()) {
        let Field { member, ty, key, role, has_default, omits_none } =
            Field::parse(declared, member)?;
        let default = quote_spanned!(ty.span()=> ::core::default::Default::default());
        if role == Some(Role::Skip) {
            loads.push(quote!(#member: #default));
            continue;
        }
        if keys.contains(&key) {
            return Err(Error::new_spanned(declared, format!("the key {key:?} is used twice")));
        }
        let Code { mut save, mut load } =
            code(ty, role.or(holds_tensors(ty).then_some(Role::Tensor)))?;
        if has_default {
            load = quote!(if state.contains(key) { #load } else { #default });
        }
        if omits_none {
            save = quote!(if ::core::option::Option::is_some(value) { #save });
        }
        saves.push(quote!({ let (key, value) = (#key, &self.#member); #save }));
        loads.push(quote!(#member: { let key = #key; #load }));
        keys.push(key);
    }
    let name = &input.ident;
    let library = chosen.unwrap_or(library);
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let version = version.map(|version| quote!(const VERSION: u32 = #version;));
    let check = check.map(|check| quote!(#check(&mut loaded).map_err(|why| state.invalid(why))?;));
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables, unused_mut, clippy::unnecessary_mut_passed)]
        impl #impl_generics #library::Stateful for #name #type_generics #where_clause {
            const KIND: &'static str = #kind;
            #version

            fn save_state(&self, state: &mut #library::StateWriter) -> #library::Result<()> {
                #(#saves)*
                ::core::result::Result::Ok(())
            }

            fn load_state(state: &#library::StateReader<'_>) -> #library::Result<Self> {
                let mut loaded = Self { #(#loads),* };
                #check
                ::core::result::Result::Ok(loaded)
            }
        }
    })
}

/// Both see `state` and `key`. `save` is statements that also see `value`; `load` is an expression.
struct Code {
    save: TokenStream,
    load: TokenStream,
}

fn code(ty: &Type, role: Option<Role>) -> Result<Code> {
    let call =
        |save, load| Ok(Code { save: quote!(state.#save?;), load: quote!(state.#load(key)?) });
    let Some(role) = role else { return call(quote!(setting(key, value)), quote!(setting)) };
    match (role, wrapper(ty)) {
        (_, Some((name, inner))) if name == "Option" => optional(inner, role),
        (Role::Values, Some((name, inner))) if name == "Vec" && wrapper(inner).is_none() => {
            call(quote!(values(key, value)), quote!(values))
        }
        (_, Some((name, inner))) if name == "Vec" => Ok(listed(code(inner, Some(role))?)),
        (Role::Nested, Some((name, inner))) if name == "Box" || name == "Arc" => {
            let load = match inner {
                Type::TraitObject(_) => quote!(state.boxed_child::<#inner>(key)?),
                _ => quote!(state.child::<#inner>(key)?),
            };
            let save = quote!(state.child(key, &**value)?;);
            Ok(Code { save, load: quote!(::core::convert::From::from(#load)) })
        }
        (Role::Nested, _) => call(quote!(child(key, value)), quote!(child)),
        (Role::Values, _) => Err(Error::new_spanned(ty, "`values` is for a Vec of numbers")),
        _ => call(quote!(tensor(key, value)), quote!(tensor)),
    }
}

fn optional(inner: &Type, role: Role) -> Result<Code> {
    if wrapper(inner).is_some_and(|(name, _)| name == "Option") {
        return Err(Error::new_spanned(inner, "an Option in an Option would not load as it was"));
    }
    let Code { save, load } = code(inner, Some(role))?;
    Ok(Code {
        save: quote!(match value {
            ::core::option::Option::Some(value) => { #save }
            ::core::option::Option::None => state.setting(key, &())?,
        }),
        load: quote!(if state.setting::<()>(key).is_ok() {
            ::core::option::Option::None
        } else {
            ::core::option::Option::Some(#load)
        }),
    })
}

fn listed(Code { save, load }: Code) -> Code {
    Code {
        save: quote! {
            state.setting(key, &value.len())?;
            for (index, value) in value.iter().enumerate() {
                let key = &::std::format!("{key}.{index}");
                #save
            }
        },
        // The length is not trusted, so the vector grows only as its items are found.
        load: quote!({
            let mut items = ::std::vec::Vec::new();
            for index in 0..state.setting::<usize>(key)? {
                let key = &::std::format!("{key}.{index}");
                items.push(#load);
            }
            items
        }),
    }
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match ty {
        Type::Path(named) => named.path.segments.last(),
        Type::Group(from_macro) => last_segment(&from_macro.elem),
        _ => None,
    }
}

/// The name and the argument of a type like `Vec<T>`.
fn wrapper(ty: &Type) -> Option<(&syn::Ident, &Type)> {
    let segment = last_segment(ty)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some((&segment.ident, inner))
}

fn holds_tensors(ty: &Type) -> bool {
    match wrapper(ty) {
        Some((name, inner)) => (name == "Option" || name == "Vec") && holds_tensors(inner),
        None => last_segment(ty).is_some_and(|segment| segment.ident == "Tensor"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_a_compile_error_that_says_what_to_do() {
        let field = |fields| format!("#[stateful(kind = \"k\")] struct S {{ {fields} }}");
        let cases = [
            ("struct S;".into(), "add #[stateful(kind"),
            ("#[stateful(kind = \"k\")] enum E {}".into(), "structs only"),
            ("#[stateful(knid = \"k\")] struct S;".into(), "a struct takes"),
            (field("#[stateful(rename = \"b\")] a: u8"), "a field takes"),
            (field("#[stateful(nested, values)] a: u8"), "contradicts"),
            (field("#[stateful(skip, default)] a: u8"), "no other option"),
            (field("#[stateful(values)] a: f32"), "a Vec of numbers"),
            (field("a: u8, #[stateful(key = \"a\")] b: u8"), "used twice"),
            (field("a: Option<Option<Tensor>>"), "an Option in an Option"),
        ];
        for (source, expected) in cases {
            let error =
                expand(&syn::parse_str(&source).unwrap(), syn::parse_quote!(pml)).unwrap_err();
            assert!(error.to_string().contains(expected), "{source}: {error}");
        }
    }
}
