//! Turns sources into code that can run: scripts and files.

use crate::code::Code;
use crate::*;
use std::rc::Rc;
use zipp_bytecode::{Bytecode, CompileOptions, EvalSite};
use zipp_syntax::{Goal, ParseOptions, Source};

impl Context {
    pub fn get_compile_options(&self) -> CompileOptions {
        CompileOptions {
            parse: ParseOptions { stack_limit: self.real_stack_limit, check_regexp: self.library.check_regexp },
            tail_calls: self.options.tail_calls,
            reads_caller: self.reads_caller,
            samples: self.options.cpu_profile,
        }
    }

    /// A function's bytecode, compiled now if it has not run yet.
    pub fn get_bytecode(&mut self, code: Gc<Code>) -> Option<Rc<Bytecode>> {
        if code.try_get_linked().is_none()
            && let Err(abrupt) = self.with_realm(code.realm, |cx| Code::link(cx, code))
        {
            // Calling it will fail in the same way.
            let _ = self.catch(abrupt);
        }
        code.try_get_linked().map(|linked| linked.bytecode.clone())
    }

    /// Checks a source and compiles its outermost function, for the current realm.
    pub fn compile(
        &mut self,
        source: &Rc<Source>,
        goal: Goal,
        eval_site: Option<&EvalSite>,
        referrer: Value,
    ) -> JsResult<Gc<Code>> {
        if matches!(goal, Goal::Eval(_) | Goal::DynamicFunction(_)) {
            self.check_dynamic_code(source)?;
        }
        let template = zipp_bytecode::compile_source(source, goal, eval_site, self.get_compile_options())
            .map_err(|error| self.throw_early_error(&error, source))?;
        self.reads_caller |= source.reads_caller.get();
        let code = Code::new(self, template, self.realm, referrer);
        code.add_external_bytes(self, 2 * source.text().len());
        Ok(code)
    }

    /// A function that runs a source in the global scope.
    pub fn compile_function(&mut self, source: &Rc<Source>, goal: Goal) -> JsResult<Value> {
        let code = self.compile(source, goal, None, Value::UNDEFINED)?;
        Ok(function::Closure::new(self, code, Value::UNDEFINED).into())
    }

    /// The same for a file, whose dynamic imports are relative to its name.
    pub fn compile_file(&mut self, source: &Rc<Source>, goal: Goal) -> JsResult<Value> {
        let name = self.new_string(&source.name);
        let code = self.compile(source, goal, None, name.into())?;
        Ok(function::Closure::new(self, code, Value::UNDEFINED).into())
    }

    /// `None` if the file does not compile, and parses as a module or at least gets further as one.
    pub fn compile_unless_module(&mut self, source: &Rc<Source>, goal: Goal) -> JsResult<Option<Value>> {
        let compiled = self.compile_file(source, goal);
        if compiled.is_ok() {
            return compiled.map(Some);
        }
        let reach = |cx: &mut Context, result: JsResult<()>| {
            let error = cx.catch_completion(result)?.err();
            Ok(error.map_or(u32::MAX, |error| cx.get_throw_position(error).map_or(0, |origin| origin.offset)))
        };
        let as_script = reach(self, compiled.map(drop))?;
        let parsed = self.parse_module(source).map(drop);
        if reach(self, parsed)? > as_script { Ok(None) } else { self.compile_file(source, goal).map(Some) }
    }

    /// Fails if the host or the quota forbids a script to run `source`, which it has created.
    pub(crate) fn check_dynamic_code(&mut self, source: &Source) -> JsResult<()> {
        if let Some(hooks) = self.get_realm_hooks() {
            (hooks.before_dynamic_code)(self)?;
        }
        self.count_eval(source.text().len())
    }
}
