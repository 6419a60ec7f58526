//! `#[derive(Stateful)]`. Use it through `pml-model` or `pml-learn`, which document it.

mod attributes;
mod expand;

use proc_macro::TokenStream;
use syn::{DeriveInput, Path, parse_macro_input, parse_quote};

/// Implements `Stateful` for a struct.
#[proc_macro_derive(Stateful, attributes(stateful))]
pub fn stateful(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::pml_model))
}

/// Implements `Stateful` for a struct, in a crate that depends on `pml-learn` alone.
#[proc_macro_derive(StatefulThroughPml, attributes(stateful))]
pub fn stateful_through_pml(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::pml))
}

fn derive(input: TokenStream, library: Path) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::expand(&input, library).unwrap_or_else(syn::Error::into_compile_error).into()
}
