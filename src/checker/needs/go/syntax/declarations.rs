//! Lowers declarations, and resolves local names to slots.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::comments;
use super::expressions::unquote;
use super::ir::{
    Expr, Field, File, Function, Global, Import, Local, Parameter, Shape, Stmt, TypeDecl,
};
use super::node::{Node, Syntax};

#[derive(Default)]
pub struct Lowering<'s> {
    file: File,
    /// For each function that is being lowered, which of its slots are shared.
    functions: Vec<Vec<bool>>,
    /// Each name's declarations, the innermost last.
    bindings: FxHashMap<&'s str, Vec<Binding>>,
    declared: Vec<&'s str>,
    block_start: usize,
    pub(super) iota: i64,
}

#[derive(Clone, Copy)]
struct Binding {
    function: usize,
    slot: u32,
    position: usize,
}

impl<'s> Lowering<'s> {
    pub fn file(syntax: &'s Syntax<'s>) -> File {
        let mut this = Self::default();
        comments::read_markers(&syntax.comments, &mut this.file);
        let mut unread = &syntax.comments[..];
        for node in syntax.root().children() {
            let above;
            (above, unread) =
                unread.split_at(unread.partition_point(|comment| comment.line < node.line()));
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
                        let (plural, cluster_scoped) = comments::resource_markers(above);
                        (declared.plural, declared.cluster_scoped) =
                            (plural.map(Into::into), cluster_scoped);
                    }
                }
                "var_declaration" | "const_declaration" => this.globals(node),
                _ => {}
            }
        }
        this.file
    }

    fn globals(&mut self, node: Node<'s>) {
        for (index, (spec, source)) in value_specs(node).into_iter().enumerate() {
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

    /// The values of the names in `spec`, as `source` writes them.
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

    /// Declares a type that has no name under one that only the same text gets.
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
                        .map(|(_, ty)| self.optional(ty));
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
        let mut function = self.scoped(|this| {
            let receiver = node
                .list("receiver")
                .next()
                .map(|receiver| receiver.field_text("type"));
            let of_receiver = receiver
                .and_then(|ty| ty.split_once('['))
                .map(|(_, list)| list);
            let type_parameters = (node
                .list("type_parameters")
                .flat_map(|p| p.fields("name"))
                .map(Node::text))
            .chain(
                of_receiver
                    .into_iter()
                    .flat_map(|list| list.trim_end_matches(']').split(',')),
            )
            .map(|name| this.declare(name.trim()))
            .collect();
            let inputs = parameters(node.list("receiver").chain(node.list("parameters")));
            let variadic = node
                .list("parameters")
                .any(|p| p.kind() == "variadic_parameter_declaration");
            // Types come first, since a parameter may shadow the package of a later one's type.
            let all: Vec<_> = inputs.iter().copied().chain(results(node)).collect();
            let types: Vec<_> = all.iter().map(|(_, ty)| this.optional(*ty)).collect();
            let declare = |((name, _), ty): (&(&'s str, _), _)| Parameter {
                slot: this.declare(name),
                ty,
            };
            let mut parameters: Vec<_> = all.iter().zip(types).map(declare).collect();
            let results = parameters.split_off(inputs.len());
            if variadic && let Some(last) = parameters.last_mut() {
                last.ty = Expr::ListType(Box::new(std::mem::replace(&mut last.ty, Expr::Unknown)));
            }
            let mut body = Vec::new();
            node.list("body")
                .for_each(|statement| this.statement(statement, &mut body));
            Function {
                name: node.field_text("name").into(),
                receiver: receiver.map(|ty| type_name(ty).into()),
                type_parameters,
                parameters,
                variadic,
                results,
                body,
                shared: Vec::new(),
            }
        });
        function.shared = self.functions.pop().unwrap_or_default();
        function
    }

    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.block_start, self.declared.len());
        let lowered = lower(self);
        for name in self.declared.drain(self.block_start..) {
            self.bindings.get_mut(name).and_then(Vec::pop);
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

    pub(super) fn share(&mut self, local: Local) {
        let function = self.functions.len() - 1 - local.up as usize;
        self.functions[function][local.slot as usize] = true;
    }
}

fn specs(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.first()
        .filter(|list| list.kind().ends_with("_list"))
        .unwrap_or(node)
        .children()
}

/// Each spec, with the one that gives its values: a constant without any repeats the last.
pub(super) fn value_specs(node: Node<'_>) -> Vec<(Node<'_>, Node<'_>)> {
    let mut last = None;
    let with_source = |spec| {
        if Node::kind(spec) != "const_spec" || spec.field("value").is_some() {
            last = Some(spec);
        }
        (spec, last.unwrap_or(spec))
    };
    specs(node).map(with_source).collect()
}

fn parameters<'s>(
    declarations: impl Iterator<Item = Node<'s>>,
) -> Vec<(&'s str, Option<Node<'s>>)> {
    let mut all = Vec::new();
    for declaration in declarations {
        let ty = declaration.field("type");
        all.extend(declaration.fields("name").map(|name| (name.text(), ty)));
        all.extend(declaration.field("name").is_none().then_some(("_", ty)));
    }
    all
}

fn results(function: Node<'_>) -> Vec<(&str, Option<Node<'_>>)> {
    match function.field("result") {
        Some(list) if list.kind() == "parameter_list" => parameters(list.children()),
        Some(ty) => vec![("_", Some(ty))],
        None => Vec::new(),
    }
}

/// `T`, of `*pkg.T[U]`.
fn type_name(text: &str) -> &str {
    text.split('[')
        .next()
        .and_then(|head| head.rsplit(['.', '*']).next())
        .unwrap_or(text)
        .trim()
}
