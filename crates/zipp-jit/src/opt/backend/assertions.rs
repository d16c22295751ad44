//! The runtime functions of the checked mode. A failure is a bug in the optimizer, and aborts the process.

use crate::opt::ir::Type;
use zipp_vm::object::DataView;
use zipp_vm::object::typed::TypedArray;
use zipp_vm::{Context, Value};

fn abort_process(message: std::fmt::Arguments) -> ! {
    eprintln!("optimized code failed an assertion: {message}");
    std::process::abort()
}

pub extern "C" fn has_type(_: &mut Context, value: Value, type_bits: Value) -> usize {
    Type::from_value(value).is_subtype_of(Type::from_bits_retain(type_bits.to_bits() as u32)).into()
}

pub extern "C" fn fail_assertion(_: &mut Context, subject: Value, _: Value) -> usize {
    abort_process(format_args!("a type or a condition does not hold for the bits {:#x}", subject.to_bits()))
}

/// `index` counts the values of a backing store, the code units of a string, or the bytes of a view.
pub extern "C" fn assert_in_bounds(_: &mut Context, holder: Value, index: Value) -> usize {
    let size = if let Some(store) = holder.as_backing_store() {
        store.get_capacity()
    } else if let Some(string) = holder.as_string() {
        string.len()
    } else if let Some(array) = holder.as_instance::<TypedArray>() {
        array.get_contents().len()
    } else if let Some(view) = holder.as_instance::<DataView>() {
        view.get_bytes().map_or(0, <[_]>::len)
    } else {
        abort_process(format_args!("a value of type {} was indexed", Type::from_value(holder)))
    };
    if index.to_bits() >= size as u64 {
        abort_process(format_args!("index {} is not below {size}", index.to_bits() as i32));
    }
    0
}
