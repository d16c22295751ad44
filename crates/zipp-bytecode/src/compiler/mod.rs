//! Compiles one function's AST to bytecode in a single pass.

mod assignment;
mod call;
mod class;
mod concatenation;
mod control;
mod decorator;
mod emit;
mod expression;
mod function;
mod iteration;
mod literal;
pub(crate) mod module;
mod statement;
mod suspend;
mod toplevel;
mod using;
mod variable;

use crate::environment::{Environment, iter_chain};
use crate::{Body, Bytecode, EvalSite, Reg, SharedFunctionInfo};
use std::rc::Rc;
use zipp_syntax::ast::{Function, FunctionInfo, FunctionKind};
use zipp_syntax::scope::Scopes;
use zipp_syntax::{Arena, ContextFlags, Goal, ParseOptions, Parsed, Program, Source, Span, raise_syntax_error};

#[derive(Clone, Copy)]
pub struct CompileOptions {
    pub parse: ParseOptions,
    /// Whether strict code makes proper tail calls.
    pub tail_calls: bool,
    /// Whether the program may read the `caller` property of any sloppy function.
    pub reads_caller: bool,
    /// Whether functions emit profiler sample points at entry, in loops and at return.
    pub samples: bool,
}

/// Parses and compiles `source`. `eval_site` is present for a direct `eval`.
pub fn compile_source(
    source: &Rc<Source>,
    goal: Goal,
    eval_site: Option<&EvalSite>,
    options: CompileOptions,
) -> Parsed<Rc<SharedFunctionInfo>> {
    let arena = Arena::new();
    let program = zipp_syntax::parse(&arena, source, goal, options.parse)?;
    let info = &program.function.info;
    let environment = eval_site.and_then(|feedback_slot| feedback_slot.environment.clone());
    check_private_names(source, info, &environment)?;
    let (name, context_flags): (&[u8], _) = match goal {
        Goal::DynamicFunction(_) => (b"anonymous", ContextFlags::default().for_function(FunctionKind::Plain)),
        Goal::FunctionBody(_) => (b"", ContextFlags::default().for_function(FunctionKind::Plain)),
        Goal::Eval(context_flags) => (b"", context_flags),
        Goal::Script | Goal::Module => (b"", ContextFlags::default()),
    };
    let source = source.clone();
    let text = info.span;
    let mut shared_info = SharedFunctionInfo {
        source,
        info: info.clone(),
        name: name.into(),
        class: None,
        text,
        environment,
        context_flags,
        body: Body::Source,
    };
    shared_info.body =
        Body::Compiled(Compiler::new(&shared_info, &program, &program.function, options).compile_function()?);
    Ok(Rc::new(shared_info))
}

fn check_private_names(source: &Source, info: &FunctionInfo, environment: &Option<Rc<Environment>>) -> Parsed<()> {
    for free in &info.free_names {
        let names = source.names.borrow();
        if names.get_text(free.name)[0] == b'#'
            && iter_chain(environment).all(|outer| outer.get_variable(free.name).is_none())
        {
            let name = names.display(free.name);
            return raise_syntax_error(
                free.position,
                format!("Private field '{name}' must be declared in an enclosing class"),
            );
        }
    }
    Ok(())
}

/// Compiles the function that `shared_info` describes, before its first call.
pub fn compile_function(shared_info: &SharedFunctionInfo, options: CompileOptions) -> Parsed<Rc<Bytecode>> {
    let arena = Arena::new();
    let program = match &shared_info.body {
        Body::Compiled(bytecode) => return Ok(bytecode.clone()),
        Body::Source => {
            zipp_syntax::reparse(&arena, &shared_info.source, &shared_info.info, options.parse.stack_limit)?
        }
        Body::DefaultConstructor => {
            let info = shared_info.info.clone();
            let scopes = Scopes::for_default_constructor();
            let function = Function { info, parameters: &[], simple_parameters: true, body: &[], scopes };
            Program { function, initializers: Vec::new(), module: Default::default() }
        }
    };
    Compiler::new(shared_info, &program, &program.function, options).compile_function()
}

struct Compiler<'c, 'a> {
    shared_info: &'c SharedFunctionInfo,
    program: &'c Program<'a>,
    /// The program's function, or one of its class initializers.
    function: &'c Function<'a>,
    options: CompileOptions,
    out: emit::Output,
    environment: Option<Rc<Environment>>,
    /// The function nesting depth of the code being compiled, including the current function.
    level: u32,
    /// The register that holds the scope cell that the function closed over.
    closure_scope: Reg,
    /// The span of the expression that the next pattern destructures, for error messages.
    destructured: Span,
    /// The class whose members are being defined.
    class: Option<zipp_syntax::Name>,
    controls: Vec<control::Control>,
    /// The label that `?.` jumps to if its operand is nullish.
    chain_exit: Option<emit::Label>,
    /// The register that receives the completion value of a script or an `eval`.
    completion: Option<Reg>,
    /// The register for the `arguments` object. It is empty until the object is materialized.
    lazy_arguments: Option<Reg>,
    /// The scope cell that holds the parameters, if `arguments` is mapped to them.
    mapped_scope: Reg,
    resumption: Option<suspend::Resumption>,
    /// The resources that are not declared yet, in reverse order.
    resources: Vec<using::Resource>,
    /// The callees of the calls in tail position, in the `return` being compiled.
    tail_calls: Vec<zipp_syntax::Span>,
    /// The number of enclosing `try` blocks that have a `catch` clause.
    try_depth: u32,
}

impl<'c, 'a> Compiler<'c, 'a> {
    fn new(
        shared_info: &'c SharedFunctionInfo,
        program: &'c Program<'a>,
        function: &'c Function<'a>,
        options: CompileOptions,
    ) -> Self {
        Compiler {
            shared_info,
            program,
            function,
            options,
            out: emit::Output::default(),
            environment: shared_info.environment.clone(),
            level: shared_info.environment.as_ref().map_or(0, |outer| outer.level) + 1,
            closure_scope: Reg::NONE,
            destructured: Span::default(),
            class: None,
            controls: Vec::new(),
            chain_exit: None,
            completion: None,
            lazy_arguments: None,
            mapped_scope: Reg::NONE,
            resumption: None,
            resources: Vec::new(),
            tail_calls: Vec::new(),
            try_depth: 0,
        }
    }

    fn get_kind(&self) -> FunctionKind {
        self.function.info.signature.kind
    }

    fn is_strict(&self) -> bool {
        self.function.info.strict || self.out.in_class
    }

    fn check_stack(&self) -> Parsed<()> {
        zipp_syntax::check_stack(self.options.parse.stack_limit, self.out.position)
    }
}
