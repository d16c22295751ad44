//! Global variables: the realm's lexical declarations, and behind them the global object.

use crate::code::Code;
use crate::*;
use zipp_bytecode::GlobalKind;
use zipp_syntax::ast::FunctionKind;

impl Context {
    pub(crate) fn throw_not_defined(&mut self, key: PropertyKey) -> Abrupt {
        let message = format!("{} is not defined", key.to_display_string(self));
        self.throw_reference_error(&message)
    }

    pub(crate) fn throw_not_initialized(&mut self, name: Value) -> Abrupt {
        match name.to_display_string(self).as_str() {
            "this" => self.throw_reference_error("Must call super constructor in derived class before accessing 'this' or returning from derived constructor"),
            name => self.throw_reference_error(&format!("Cannot access '{name}' before initialization")),
        }
    }

    fn get_global_lexical(&mut self, key: PropertyKey) -> JsResult<Option<Property>> {
        match self.realm.get_lexicals().get_own_named(self, key) {
            Some(variable) if variable.value.is_empty() => Err(self.throw_not_initialized(key.0)),
            variable => Ok(variable),
        }
    }

    /// `None` if there is no such variable.
    pub fn get_global(&mut self, key: PropertyKey) -> JsResult<Option<Value>> {
        let global = self.realm.get_global();
        match self.get_global_lexical(key)? {
            Some(variable) => Ok(Some(variable.value)),
            None => global.has_property(self, key)?.then(|| global.get(self, key)).transpose(),
        }
    }

    pub fn set_global(&mut self, key: PropertyKey, value: Value, strict: bool) -> JsResult<()> {
        let global = self.realm.get_global();
        match self.get_global_lexical(key)? {
            Some(variable) if !variable.is_writable() => Err(self.throw_type_error("Assignment to constant variable.")),
            Some(_) => Value::from(self.realm.get_lexicals()).put(self, key, value, strict),
            None if strict && !global.has_property(self, key)? => Err(self.throw_not_defined(key)),
            None => Value::from(global).put(self, key, value, strict),
        }
    }

    pub fn has_global_lexical(&self, key: PropertyKey) -> bool {
        self.realm.get_lexicals().get_named_attributes(key).is_some()
    }

    /// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>
    pub(crate) fn declare_globals(&mut self, code: Gc<Code>) -> JsResult<()> {
        let global = self.realm.get_global();
        let lexicals = self.realm.get_lexicals();
        let declarations = || {
            code.get_linked().bytecode.globals.iter().map(|&(name, kind)| (PropertyKey(code.get_constant(name)), kind))
        };
        for (key, kind) in declarations().filter(|&(_, kind)| kind != GlobalKind::Hoisted) {
            let is_fixed = global
                .get_named_attributes(key)
                .is_some_and(|attributes| !attributes.contains(Attributes::CONFIGURABLE));
            if self.has_global_lexical(key) || (is_fixed && matches!(kind, GlobalKind::Let | GlobalKind::Const)) {
                let message = format!("Identifier '{}' has already been declared", key.to_display_string(self));
                return Err(self.throw_syntax_error(&message));
            }
        }
        for (key, kind) in declarations() {
            let allowed = match (kind, global.get_named_attributes(key)) {
                (GlobalKind::Var | GlobalKind::Function, None) => global.can_grow(),
                (GlobalKind::Function, Some(own)) => {
                    own.contains(Attributes::CONFIGURABLE)
                        || own.contains(Attributes::WRITABLE | Attributes::ENUMERABLE)
                }
                _ => true,
            };
            if !allowed {
                let message = format!("Cannot declare global '{}'", key.to_display_string(self));
                return Err(self.throw_type_error(&message));
            }
        }
        let mut attributes = Attributes::DEFAULT;
        attributes.set(Attributes::CONFIGURABLE, code.kind == FunctionKind::Eval);
        for (key, kind) in declarations() {
            match (kind, global.get_named_attributes(key)) {
                (GlobalKind::Let, _) => lexicals.init(self, key, Value::EMPTY, Attributes::WRITABLE),
                (GlobalKind::Const, _) => lexicals.init(self, key, Value::EMPTY, Attributes::empty()),
                (GlobalKind::Function, Some(own)) if own.contains(Attributes::CONFIGURABLE) => {
                    global.replace_named(self, key, Property::data(Value::UNDEFINED, attributes))
                }
                (_, None) if global.can_grow() && !self.has_global_lexical(key) => {
                    global.init(self, key, Value::UNDEFINED, attributes)
                }
                _ => {}
            }
        }
        Ok(())
    }
}
