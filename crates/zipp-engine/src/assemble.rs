//! Assembles an engine from the VM, the standard library and, with the `jit` feature, the compilers.

use zipp_vm::{Context, Library, Options};

static LIBRARY: Library = Library {
    extensions: &[
        #[cfg(feature = "temporal")]
        &zipp_temporal::EXTENSION,
        #[cfg(feature = "intl")]
        &zipp_intl::EXTENSION,
    ],
    #[cfg(feature = "intl")]
    zone_name: Some(zipp_intl::get_local_zone_name),
    ..zipp_builtins::LIBRARY
};

/// A bare VM for use on the calling thread, for zipp's own front ends. Fails if its address space cannot be reserved.
pub fn new_context(options: Options) -> std::io::Result<Box<Context>> {
    let cx = Context::new(options, &LIBRARY)?;
    #[cfg(feature = "jit")]
    let cx = zipp_jit::attach(cx);
    Ok(cx)
}

#[cfg(all(feature = "intl", feature = "temporal"))]
#[test]
fn every_intrinsic_can_be_created() {
    let mut cx = new_context(Options::default()).unwrap();
    for &intrinsic in zipp_vm::Intrinsic::ALL {
        assert_eq!(Some(cx.get_intrinsic(intrinsic)), cx.realm.get_existing_intrinsic(intrinsic), "{intrinsic:?}");
    }
}
