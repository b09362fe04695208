//! Converts declarations to the IR, and gives each local variable a numbered slot.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::comments;
use super::expressions::unquote;
use super::ir::{
    Expr, Field, File, Function, Global, Import, Local, Parameter, Shape, Stmt, TypeDecl,
};
use super::node::{Node, Syntax};

/// The state of one file's conversion to the IR.
#[derive(Default)]
pub struct Lowering<'s> {
    file: File,
    /// For each function that is being lowered, which of its slots are shared.
    functions: Vec<Vec<bool>>,
    /// Each name's declarations, the innermost last.
    bindings: FxHashMap<&'s str, Vec<Binding>>,
    /// The names that are in scope, in order of declaration.
    declared: Vec<&'s str>,
    /// Where the current block's names start in `declared`.
    block_start: usize,
    pub(super) iota: i64,
}

#[derive(Clone, Copy)]
struct Binding {
    /// The index in `functions`.
    function: usize,
    slot: u32,
    /// The index in `declared`.
    position: usize,
}

impl<'s> Lowering<'s> {
    pub fn file(syntax: &'s Syntax<'s>) -> File {
        let mut this = Self::default();
        comments::read_file_markers(&syntax.comments, &mut this.file);
        let mut remaining_comments = &syntax.comments[..];
        for node in syntax.root().children() {
            let count = remaining_comments.partition_point(|comment| comment.line < node.line());
            let comments_above = &remaining_comments[..count];
            remaining_comments = &remaining_comments[count..];
            match node.kind() {
                "package_clause" => this.file.package = node.first().map_or("", Node::text).into(),
                "import_declaration" => this.file.imports.extend(specs(node).map(|spec| Import {
                    alias: spec.field("name").map(|name| name.text().into()),
                    path: unquote(spec.field_text("path")),
                })),
                "function_declaration" | "method_declaration" => {
                    let function = this.function(node);
                    this.file.functions.push(function);
                }
                "type_declaration" => {
                    this.type_declaration(node);
                    if let Some(declared) = this.file.types.last_mut() {
                        comments::read_type_markers(comments_above, declared);
                    }
                }
                "var_declaration" | "const_declaration" => this.globals(node),
                _ => {}
            }
        }
        this.file
    }

    fn globals(&mut self, node: Node<'s>) {
        for (index, ValueSpec { spec, source }) in value_specs(node).into_iter().enumerate() {
            self.functions.push(Vec::new());
            self.iota = index as i64;
            let values = self.initial_values(spec, source);
            let names: Vec<_> = spec.fields("name").map(|name| name.text().into()).collect();
            let has_effects = source
                .list("value")
                .any(|value| value.kind() == "call_expression");
            let results = names.iter().map(|_| Parameter {
                slot: self.declare("_"),
                ty: Expr::Unknown,
            });
            let initializer = Function {
                name: spec.field_text("name").into(),
                results: results.collect(),
                body: vec![Stmt::Return {
                    values,
                    fails: false,
                }],
                shared: self.functions.pop().unwrap_or_default(),
                ..Function::default()
            };
            self.file.globals.push(Global {
                names,
                initializer,
                has_effects,
            });
        }
    }

    /// The initial values of the names in `spec`. See `ValueSpec` for `source`.
    pub(super) fn initial_values(&mut self, spec: Node<'s>, source: Node<'s>) -> Vec<Expr> {
        let ty = source.field("type");
        if source.field("value").is_none() {
            return spec
                .fields("name")
                .map(|_| Expr::Zero(Box::new(self.optional(ty))))
                .collect();
        }
        let typed = |value| match ty {
            Some(ty) => Expr::Typed(Box::new([self.expression(value), self.expression(ty)])),
            None => self.expression(value),
        };
        source.list("value").map(typed).collect()
    }

    pub(super) fn type_declaration(&mut self, node: Node<'s>) {
        for spec in node.children() {
            let Some(ty) = spec.field("type") else {
                continue;
            };
            let shape = match ty.kind() {
                "struct_type" | "interface_type" => self.shape(ty),
                _ if spec.kind() == "type_alias" => Shape::Alias(self.expression(ty)),
                _ => Shape::Defined(self.expression(ty)),
            };
            self.add_type(spec.field_text("name"), shape);
        }
    }

    /// Declares an anonymous type, under a name that is the hash of its text.
    pub(super) fn anonymous_type(&mut self, node: Node<'s>) -> Expr {
        if node.first().is_none() {
            return Expr::Unknown;
        }
        let name = format!("{:x}", FxBuildHasher.hash_one(node.text()));
        let shape = self.shape(node);
        self.add_type(&name, shape);
        Expr::Global(name.into())
    }

    fn add_type(&mut self, name: &str, shape: Shape) {
        self.file.types.push(TypeDecl {
            name: name.into(),
            shape,
            plural: None,
            cluster_scoped: false,
        });
    }

    fn shape(&mut self, node: Node<'s>) -> Shape {
        if node.kind() == "interface_type" {
            let (mut methods, mut embedded) = (Vec::new(), Vec::new());
            for element in node.children() {
                if element.kind() == "method_elem" {
                    let results = results(element)
                        .into_iter()
                        .map(|result| self.optional(result.ty));
                    methods.push((element.field_text("name").into(), results.collect()));
                } else {
                    embedded.push(self.expression(element));
                }
            }
            return Shape::Interface { methods, embedded };
        }
        let mut fields = Vec::new();
        for field in node.children().flat_map(Node::children) {
            let Some(ty) = field.field("type") else {
                continue;
            };
            let mut names: Vec<_> = field.fields("name").map(Node::text).collect();
            let embedded = names.is_empty();
            if embedded {
                names.push(type_name(ty.text()));
            }
            for name in names {
                let mut ty = self.expression(ty);
                if field.text().starts_with('*') {
                    ty = Expr::Star(Box::new(ty));
                }
                let tag = field.field("tag").map(|tag| unquote(tag.text()));
                fields.push(Field {
                    name: name.into(),
                    ty,
                    embedded,
                    tag,
                });
            }
        }
        Shape::Struct(fields)
    }

    pub(super) fn function(&mut self, node: Node<'s>) -> Function {
        self.functions.push(Vec::new());
        let mut function = self.scoped(|this| this.signature_and_body(node));
        function.shared = self.functions.pop().unwrap_or_default();
        function
    }

    fn signature_and_body(&mut self, node: Node<'s>) -> Function {
        let receiver_type = node
            .list("receiver")
            .next()
            .map(|receiver| receiver.field_text("type"));
        let type_parameters = self.declare_type_parameters(node, receiver_type);

        let mut declared = parameters(node.list("receiver").chain(node.list("parameters")));
        let input_count = declared.len();
        declared.extend(results(node));
        // Types come first, since a parameter may shadow the package of a later one's type.
        let types: Vec<_> = declared
            .iter()
            .map(|parameter| self.optional(parameter.ty))
            .collect();
        let mut parameters = Vec::with_capacity(declared.len());
        for (parameter, ty) in declared.iter().zip(types) {
            parameters.push(Parameter {
                slot: self.declare(parameter.name),
                ty,
            });
        }
        let results = parameters.split_off(input_count);

        let variadic = node
            .list("parameters")
            .any(|parameter| parameter.kind() == "variadic_parameter_declaration");
        if variadic && let Some(last) = parameters.last_mut() {
            let element = std::mem::replace(&mut last.ty, Expr::Unknown);
            last.ty = Expr::ListType(Box::new(element));
        }
        let mut body = Vec::new();
        for statement in node.list("body") {
            self.statement(statement, &mut body);
        }
        Function {
            name: node.field_text("name").into(),
            receiver: receiver_type.map(|ty| type_name(ty).into()),
            type_parameters,
            parameters,
            variadic,
            results,
            body,
            shared: Vec::new(),
        }
    }

    /// Declares a function's type parameters, and those in a receiver such as `*List[T]`.
    fn declare_type_parameters(
        &mut self,
        node: Node<'s>,
        receiver_type: Option<&'s str>,
    ) -> Vec<u32> {
        let mut slots = Vec::new();
        for parameter in node.list("type_parameters") {
            for name in parameter.fields("name") {
                slots.push(self.declare(name.text()));
            }
        }
        if let Some((_, list)) = receiver_type.and_then(|ty| ty.split_once('[')) {
            for name in list.trim_end_matches(']').split(',') {
                slots.push(self.declare(name.trim()));
            }
        }
        slots
    }

    /// Runs `lower` in a new block, whose names go out of scope afterwards.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.block_start, self.declared.len());
        let lowered = lower(self);
        for name in self.declared.drain(self.block_start..) {
            if let Some(bindings) = self.bindings.get_mut(name) {
                bindings.pop();
            }
        }
        self.block_start = outer;
        lowered
    }

    /// The slot of `name` in this block, which is new unless the block already has one.
    pub(super) fn declare(&mut self, name: &'s str) -> u32 {
        let known = self.bindings.get(name).and_then(|all| all.last());
        if let Some(binding) = known.filter(|binding| binding.position >= self.block_start) {
            return binding.slot;
        }
        let function = self.functions.len().saturating_sub(1);
        let Some(slots) = self.functions.last_mut() else {
            return 0;
        };
        let slot = slots.len() as u32;
        slots.push(false);
        if name != "_" {
            self.bindings.entry(name).or_default().push(Binding {
                function,
                slot,
                position: self.declared.len(),
            });
            self.declared.push(name);
        }
        slot
    }

    pub(super) fn name(&mut self, name: &str) -> Expr {
        let Some(&Binding { function, slot, .. }) =
            self.bindings.get(name).and_then(|all| all.last())
        else {
            return if name == "_" {
                Expr::Unknown
            } else {
                Expr::Global(name.into())
            };
        };
        let local = Local {
            up: (self.functions.len() - 1 - function) as u32,
            slot,
        };
        if local.up > 0 {
            self.share(local);
        }
        Expr::Local(local)
    }

    /// Records that a closure or a pointer can reach this variable.
    pub(super) fn share(&mut self, local: Local) {
        let function = self.functions.len() - 1 - local.up as usize;
        self.functions[function][local.slot as usize] = true;
    }
}

/// The lines of an `import`, `var` or `const` declaration, with or without parentheses.
fn specs(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.first()
        .filter(|list| list.kind().ends_with("_list"))
        .unwrap_or(node)
        .children()
}

/// One line of a `var` or `const` declaration.
pub(super) struct ValueSpec<'s> {
    pub spec: Node<'s>,
    /// The line that gives its values. A constant without values repeats those of the line before.
    pub source: Node<'s>,
}

pub(super) fn value_specs(node: Node<'_>) -> Vec<ValueSpec<'_>> {
    let mut all: Vec<ValueSpec<'_>> = Vec::new();
    for spec in specs(node) {
        let repeats = spec.kind() == "const_spec" && spec.field("value").is_none();
        let source = match all.last() {
            Some(previous) if repeats => previous.source,
            _ => spec,
        };
        all.push(ValueSpec { spec, source });
    }
    all
}

/// A parameter or a result in a signature.
struct ParameterSyntax<'s> {
    /// `_` if it has none.
    name: &'s str,
    ty: Option<Node<'s>>,
}

fn parameters<'s>(declarations: impl Iterator<Item = Node<'s>>) -> Vec<ParameterSyntax<'s>> {
    let mut all = Vec::new();
    for declaration in declarations {
        let ty = declaration.field("type");
        for name in declaration.fields("name") {
            all.push(ParameterSyntax {
                name: name.text(),
                ty,
            });
        }
        if declaration.field("name").is_none() {
            all.push(ParameterSyntax { name: "_", ty });
        }
    }
    all
}

fn results(function: Node<'_>) -> Vec<ParameterSyntax<'_>> {
    match function.field("result") {
        Some(list) if list.kind() == "parameter_list" => parameters(list.children()),
        Some(ty) => vec![ParameterSyntax {
            name: "_",
            ty: Some(ty),
        }],
        None => Vec::new(),
    }
}

/// The `T` in `*pkg.T[U]`.
fn type_name(text: &str) -> &str {
    text.split('[')
        .next()
        .and_then(|head| head.rsplit(['.', '*']).next())
        .unwrap_or(text)
        .trim()
}
