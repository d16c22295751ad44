//! `eval` and the function constructors, and the cache of the code that they compile.
//!
//! Evaluations of one source in one context share a [`Code`], and so its feedback and machine code. A major collection
//! empties the cache, so that it keeps no realm or caller alive.

use crate::code::Code;
use crate::function::Closure;
use crate::realm::RealmRef;
use crate::*;
use std::cell::RefCell;
use zipp_syntax::{Goal, Source};

const MAX_CACHED_SOURCES: usize = 256;
const MAX_CACHED_SOURCE_BYTES: usize = 4 << 20;

/// How a source is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    IndirectEval,
    DirectEval { caller: Gc<Code>, site_index: u32 },
    Function { parameters_end: u32 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// The interned source text.
    text: Value,
    origin: Origin,
    realm: RealmRef,
    /// The only compile option that changes while an engine runs.
    reads_caller: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    code: Gc<Code>,
    /// Whether the source may contain a tagged template. A `Code` holds its template objects, and each evaluation
    /// needs its own, so such a source shares only its bytecode.
    may_have_templates: bool,
}

#[derive(Default)]
struct CodeCache(RefCell<BoundedCache<Key, Entry, MAX_CACHED_SOURCES, MAX_CACHED_SOURCE_BYTES>>);

// SAFETY: the entries are traced or removed. A key's realm is that of its code.
unsafe impl Trace for CodeCache {
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_major() {
            self.0.take();
        }
        for (key, entry) in self.0.borrow().iter() {
            key.text.trace(tracer);
            entry.code.trace(tracer);
            if let Origin::DirectEval { caller, .. } = key.origin {
                caller.trace(tracer);
            }
        }
    }
}

impl Context {
    /// <https://tc39.es/ecma262/#sec-performeval>. A direct eval has a site in its caller's code, and a scope.
    pub fn eval(&mut self, text: Value, direct: Option<(Gc<Code>, u32, Value)>) -> JsResult<Value> {
        let Some(text) = text.as_string() else { return Ok(text) };
        let (origin, scope) = match direct {
            Some((caller, site_index, scope)) => (Origin::DirectEval { caller, site_index }, scope),
            None => (Origin::IndirectEval, Value::UNDEFINED),
        };
        let code = self.get_or_compile_code(text, origin)?;
        Value::from(Closure::new(self, code, scope)).call(self, Value::UNDEFINED, &[])
    }

    /// Creates the function whose whole source is `text`. Its parameter list must end at the WTF-8 offset
    /// `parameters_end`.
    pub fn create_dynamic_function(&mut self, text: Str, parameters_end: u32) -> JsResult<Value> {
        let code = self.get_or_compile_code(text, Origin::Function { parameters_end })?;
        Ok(Closure::new(self, code, Value::UNDEFINED).into())
    }

    fn get_or_compile_code(&mut self, text: Str, origin: Origin) -> JsResult<Gc<Code>> {
        let text = text.intern(self);
        let key = Key { text: text.into(), origin, realm: self.realm, reads_caller: self.reads_caller };
        let cache = self.get_extension::<CodeCache>();
        let cached = cache.0.borrow().get(&key).copied();
        if let Some(Entry { code, may_have_templates }) = cached {
            self.check_dynamic_code(&code.shared.source)?;
            if may_have_templates {
                let copy = Code::new(self, code.shared.clone(), code.realm, code.referrer);
                keep_alive(code);
                return Ok(copy);
            }
            return Ok(code);
        }
        let code = self.compile_dynamic_code(text, origin)?;
        let bytes = code.shared.source.text();
        cache.0.borrow_mut().insert(key, Entry { code, may_have_templates: bytes.contains(&b'`') }, bytes.len());
        Ok(code)
    }

    fn compile_dynamic_code(&mut self, text: Str, origin: Origin) -> JsResult<Gc<Code>> {
        let bytes = text.to_wtf8(self);
        match origin {
            Origin::IndirectEval => {
                let source = Source::from_wtf8("<eval>", bytes, Default::default());
                self.compile(&source, Goal::Eval(Default::default()), None, Value::UNDEFINED)
            }
            Origin::DirectEval { caller, site_index } => {
                let site = &caller.get_linked().bytecode.eval_sites[site_index as usize];
                let source = Source::from_wtf8("<eval>", bytes, caller.shared.source.names.clone());
                self.compile(&source, Goal::Eval(site.context_flags), Some(site), caller.referrer)
            }
            Origin::Function { parameters_end } => {
                let source = Source::from_wtf8("<function>", bytes, Default::default());
                self.compile(&source, Goal::DynamicFunction(parameters_end), None, Value::UNDEFINED)
            }
        }
    }
}
