//! Node's resolution of specifiers to files, by oxc_resolver.

use crate::native::errors::{throw_error, throw_type_error};
use crate::native::*;
use oxc_resolver::{ResolveError, ResolveOptions, Resolver};
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use zipp_vm::Trace;

/// A resolver for each set of conditions and extensions. They share one cache of the file system.
#[derive(Default, Trace)]
struct Resolvers {
    entries: RefCell<Vec<(&'static str, Vec<String>, Resolver)>>,
    extra_conditions: RefCell<Vec<String>>,
    /// For other modules, and for the main one.
    preserves_symlinks: Cell<[bool; 2]>,
}

pub fn configure(cx: &mut Context, run: &crate::Run) {
    let resolvers = cx.get_extension::<Resolvers>();
    resolvers.extra_conditions.replace(run.conditions.clone());
    resolvers.preserves_symlinks.set([run.preserve_symlinks, run.preserve_symlinks_main]);
}

pub fn preserves_symlinks(cx: &mut Context, is_main: bool) -> bool {
    cx.get_extension::<Resolvers>().preserves_symlinks.get()[usize::from(is_main)]
}

/// Returns `name` for `name/path`, and `@scope/name` for `@scope/name/path`.
pub fn get_package_name(specifier: &str) -> &str {
    let separator = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    separator.map_or(specifier, |(index, _)| &specifier[..index])
}

/// Whether a package that is closer to `directory` than the one of `found` exists.
fn is_shadowed(directory: &Path, specifier: &str, found: &Path) -> bool {
    if is_path(specifier) || specifier.starts_with('#') {
        return false;
    }
    for ancestor in directory.ancestors().filter(|ancestor| !ancestor.ends_with("node_modules")) {
        let package = ancestor.join("node_modules").join(get_package_name(specifier));
        if found.starts_with(&package) {
            break;
        }
        if package.exists() {
            return package.canonicalize().is_ok_and(|real_path| !found.starts_with(real_path));
        }
    }
    false
}

/// `condition` is `require` or `import`. Returns `None` if there is no such file, and `node:NAME` for a built-in module.
pub fn resolve(
    cx: &mut Context,
    directory: &Path,
    specifier: &str,
    condition: &'static str,
    extensions: &[String],
) -> JsResult<Option<PathBuf>> {
    // The resolver would take the rest of such a name for a query.
    if specifier.contains(['?', '#']) && is_path(specifier) {
        let named = std::iter::once("")
            .chain(extensions.iter().map(String::as_str))
            .map(|end| directory.join(format!("{specifier}{end}")));
        return match named.filter(|path| path.is_file()).find_map(|path| path.canonicalize().ok()) {
            None => {
                resolve(cx, &crate::node::path::to_absolute(&directory.join(specifier)), "./", condition, extensions)
            }
            file => Ok(file),
        };
    }
    // A final `..` names a directory, and its parent need not exist.
    if is_path(specifier) && specifier.ends_with("/..") {
        return resolve(cx, &crate::node::path::to_absolute(&directory.join(specifier)), "./", condition, extensions);
    }
    let symlinks = !preserves_symlinks(cx, false);
    let resolvers = cx.get_extension::<Resolvers>();
    let extra_conditions = resolvers.extra_conditions.borrow();
    let mut resolvers = resolvers.entries.borrow_mut();
    let index = resolvers.iter().position(|known| known.0 == condition && known.1 == extensions).unwrap_or_else(|| {
        let condition_names = ["node", "module-sync", condition]
            .map(String::from)
            .into_iter()
            .chain(extra_conditions.iter().cloned())
            .collect();
        let options = ResolveOptions {
            condition_names,
            extensions: extensions.into(),
            builtin_modules: true,
            symlinks,
            ..ResolveOptions::default()
        };
        let resolver = match resolvers.first() {
            Some(first) => first.2.clone_with_options(options),
            None => Resolver::new(options),
        };
        resolvers.push((condition, extensions.into(), resolver));
        resolvers.len() - 1
    });
    let resolver = &resolvers[index].2;
    // The file may have been created since the cache found it missing.
    let mut result = resolver.resolve(directory, specifier);
    if !result.as_ref().is_ok_and(|found| !is_shadowed(directory, specifier, found.path())) {
        resolver.clear_cache();
        result = resolver.resolve(directory, specifier);
    }
    match result {
        Ok(found) => Ok(Some(found.into_path_buf())),
        Err(ResolveError::Builtin { resolved, .. }) => Ok(Some(resolved.into())),
        Err(ResolveError::NotFound(_) | ResolveError::Specifier(_) | ResolveError::IOError(_)) => Ok(None),
        Err(ResolveError::PackagePathNotExported { subpath, package_json_path, .. }) => {
            let fault = if subpath == "." {
                "No \"exports\" main defined".into()
            } else {
                format!("Package subpath '{subpath}' is not defined by \"exports\"")
            };
            Err(throw_error(
                cx,
                "ERR_PACKAGE_PATH_NOT_EXPORTED",
                &format!("{fault} in {}", package_json_path.display()),
            ))
        }
        Err(error @ ResolveError::PackageImportNotDefined(..)) => {
            Err(throw_type_error(cx, "ERR_PACKAGE_IMPORT_NOT_DEFINED", &error.to_string()))
        }
        Err(error @ ResolveError::InvalidPackageTarget(..)) => {
            Err(throw_error(cx, "ERR_INVALID_PACKAGE_TARGET", &error.to_string()))
        }
        Err(error) => Err(throw_error(cx, "ERR_INVALID_PACKAGE_CONFIG", &error.to_string())),
    }
}

pub fn is_path(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("" | "." | ".."))
}
