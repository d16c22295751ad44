//! `#[derive(Trace)]`. Use it through `zipp_vm::Trace`, which documents it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, Fields};

#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand_derive(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand_derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut arms = Vec::new();
    match &input.data {
        Data::Struct(data) => arms.push(expand_match_arm(quote!(Self), &data.fields)?),
        Data::Enum(data) => {
            for variant in &data.variants {
                let name = &variant.ident;
                arms.push(expand_match_arm(quote!(Self::#name), &variant.fields)?);
            }
        }
        Data::Union(_) => return Err(syn::Error::new(input.ident.span(), "Trace cannot be derived for a union")),
    }
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #impl_generics ::zipp_vm::Trace for #name #type_generics #where_clause {
            #[inline]
            fn trace(&self, tracer: &mut ::zipp_vm::Tracer) {
                use ::zipp_vm::trace::field::{PlainField as _, TracedField as _};
                match self { #(#arms)* }
            }
        }
    })
}

/// Expands to a match arm that binds every field of the struct or variant at `path`, and traces each.
fn expand_match_arm(path: TokenStream, fields: &Fields) -> syn::Result<TokenStream> {
    let mut patterns = Vec::new();
    let mut statements = Vec::new();
    for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let binding = format_ident!("field_{index}");
        if is_skipped(field)? {
            patterns.push(quote!(#member: _));
        } else {
            patterns.push(quote!(#member: #binding));
            let method = quote_spanned!(field.ty.span()=> trace_field);
            statements.push(quote!((&::zipp_vm::trace::field::Field(#binding)).#method(tracer);));
        }
    }
    Ok(quote!(#path { #(#patterns),* } => { #(#statements)* }))
}

/// Returns whether `field` has the attribute `#[trace(unsafe_skip)]`.
fn is_skipped(field: &Field) -> syn::Result<bool> {
    let Some(attribute) = field.attrs.iter().find(|attribute| attribute.path().is_ident("trace")) else {
        return Ok(false);
    };
    let argument: syn::Ident = attribute.parse_args()?;
    if argument != "unsafe_skip" {
        return Err(syn::Error::new(argument.span(), "expected `unsafe_skip`"));
    }
    Ok(true)
}
