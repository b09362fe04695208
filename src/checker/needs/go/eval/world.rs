//! A program's names: what each identifier, type and member refers to.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::value::{FileId, Interner, Symbol, TypeId};
use crate::checker::needs::go::repository::{Closure, split};
use crate::checker::needs::go::syntax::ir::{Expr, Field, File, Function, Global, Shape, TypeDecl};

/// How far aliases and embedded types are followed. Only a cycle goes further.
const MAX_TYPE_DEPTH: u32 = 8;

/// A declaration and the file that its names resolve in.
pub struct In<'a, T>(pub &'a T, pub FileId);

impl<T> Clone for In<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<'_, T> {}

pub struct Source<'a> {
    pub path: &'a str,
    pub package: &'a str,
    pub file: &'a File,
    imports: FxHashMap<&'a str, &'a str>,
    dot_imports: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Function(In<'a, Function>),
    Type(In<'a, TypeDecl>),
    /// With its position among the names that are declared together.
    Global(In<'a, Global>, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type<'a> {
    Unknown,
    Bool,
    Str,
    Int,
    Function,
    Named(Symbol<'a>),
    Pointer(TypeId),
    List(TypeId),
    Map(TypeId, TypeId),
}

#[derive(Clone)]
pub enum Member<'a> {
    Method(In<'a, Function>),
    Field(In<'a, Field>),
    /// An interface's method, with its results.
    Abstract(In<'a, Vec<Expr>>),
    /// This embedded field has it.
    Promoted(In<'a, Field>),
    /// One of these embedded fields, whose types come from outside, may have it.
    Inherited(Vec<In<'a, Field>>),
    /// The type is built on this one from outside.
    Outside(TypeId),
    None,
}

#[derive(Default)]
pub struct World<'a> {
    pub sources: Vec<Source<'a>>,
    declared: FxHashMap<Symbol<'a>, Declared<'a>>,
    /// The methods of each name, and the types that have them.
    methods: FxHashMap<&'a str, Vec<(Symbol<'a>, In<'a, Function>)>>,
    kept: FxHashMap<Symbol<'a>, &'a Symbol<'a>>,
    types: Interner<Type<'a>>,
    resolved: FxHashMap<*const Expr, TypeId>,
    members: FxHashMap<(TypeId, &'a str), Member<'a>>,
    member_depth: u32,
}

impl<'a> World<'a> {
    pub fn new(closure: &'a Closure<'a>) -> Self {
        let mut world = Self::default();
        world.types.intern(Type::Unknown);
        let files = || {
            closure
                .packages
                .iter()
                .flat_map(|p| p.files.iter().map(|f| (p.import_path.as_str(), f)))
        };
        let names: FxHashMap<_, _> = files()
            .filter(|(_, (_, file))| !file.package.is_empty())
            .map(|(package, (_, file))| (package, &*file.package))
            .collect();
        for (package, (path, file)) in files() {
            let mut source = Source {
                path,
                package,
                file,
                imports: FxHashMap::default(),
                dot_imports: Vec::new(),
            };
            for import in &file.imports {
                match import
                    .alias
                    .as_deref()
                    .or_else(|| names.get(&*import.path).copied())
                {
                    Some(".") => source.dot_imports.push(&import.path),
                    Some(name) => drop(source.imports.insert(name, &import.path)),
                    None => likely_names(&import.path).for_each(|name| {
                        source.imports.entry(name).or_insert(&import.path);
                    }),
                }
            }
            world.declare(source);
        }
        world
    }

    fn declare(&mut self, source: Source<'a>) {
        let (id, file, package) = (
            FileId(self.sources.len() as u32),
            source.file,
            source.package,
        );
        self.sources.push(source);
        let symbol = |name| Symbol { package, name };
        for function in &file.functions {
            if let Some(receiver) = &function.receiver {
                self.methods
                    .entry(&function.name)
                    .or_default()
                    .push((symbol(receiver), In(function, id)));
            } else {
                self.declared
                    .entry(symbol(&function.name))
                    .or_insert(Declared::Function(In(function, id)));
            }
        }
        for declaration in &file.types {
            self.declared
                .entry(symbol(&declaration.name))
                .or_insert(Declared::Type(In(declaration, id)));
        }
        for global in &file.globals {
            for (position, name) in global.names.iter().enumerate() {
                self.declared
                    .insert(symbol(name), Declared::Global(In(global, id), position));
            }
        }
    }

    pub fn source(&self, file: FileId) -> &Source<'a> {
        &self.sources[file.index()]
    }

    pub fn declared(&self, symbol: Symbol<'a>) -> Option<Declared<'a>> {
        self.declared.get(&symbol).copied()
    }

    /// The package-level name that `expr` is, as in `name` or `pkg.Name`.
    pub fn symbol(&self, expr: &'a Expr, file: FileId) -> Option<Symbol<'a>> {
        let source = self.source(file);
        match expr {
            Expr::Global(name) => {
                let within = |package| Symbol { package, name };
                let dotted = source.dot_imports.iter().copied().map(within);
                let mut candidates = std::iter::once(within(source.package)).chain(dotted);
                let package = if name.starts_with(char::is_uppercase) {
                    source.package
                } else {
                    ""
                };
                Some(
                    candidates
                        .find(|symbol| self.declared.contains_key(symbol))
                        .unwrap_or(within(package)),
                )
            }
            Expr::Select(base, name) => {
                let Expr::Global(alias) = &**base else {
                    return None;
                };
                let package = source.imports.get(&**alias)?;
                let shadowed = self.declared.contains_key(&Symbol {
                    package: source.package,
                    name: alias,
                });
                (!shadowed).then_some(Symbol { package, name })
            }
            _ => None,
        }
    }

    /// A reference to `symbol`, which is half its size.
    pub fn keep(&mut self, symbol: Symbol<'a>, arena: &'a Bump) -> &'a Symbol<'a> {
        self.kept
            .entry(symbol)
            .or_insert_with(|| arena.alloc(symbol))
    }

    pub fn ty(&self, id: TypeId) -> Type<'a> {
        self.types.get(id.0)
    }

    pub fn intern(&mut self, ty: Type<'a>) -> TypeId {
        TypeId(self.types.intern(ty))
    }

    pub fn named(&mut self, package: &'a str, name: &'a str) -> TypeId {
        self.named_within(Symbol { package, name }, MAX_TYPE_DEPTH)
    }

    fn named_within(&mut self, symbol: Symbol<'a>, depth: u32) -> TypeId {
        let ty = match (symbol.package, symbol.name, self.declared(symbol)) {
            (
                _,
                _,
                Some(Declared::Type(In(
                    TypeDecl {
                        shape: Shape::Alias(target),
                        ..
                    },
                    file,
                ))),
            ) => {
                return self.resolve_within(target, file, depth);
            }
            (_, _, Some(Declared::Function(_) | Declared::Global(..))) => Type::Unknown,
            ("", "bool", _) => Type::Bool,
            ("", "string", _) => Type::Str,
            ("", name, _) if name.trim_start_matches('u').starts_with("int") => Type::Int,
            ("", _, _) => Type::Unknown,
            _ => Type::Named(symbol),
        };
        self.intern(ty)
    }

    /// The type that `expr` writes. Type parameters are unknown here.
    pub fn resolve(&mut self, expr: &'a Expr, file: FileId) -> TypeId {
        if let Some(id) = self.resolved.get(&std::ptr::from_ref(expr)) {
            return *id;
        }
        let id = self.resolve_within(expr, file, MAX_TYPE_DEPTH);
        self.resolved.insert(expr, id);
        id
    }

    fn resolve_within(&mut self, expr: &'a Expr, file: FileId, depth: u32) -> TypeId {
        let Some(depth) = depth.checked_sub(1) else {
            return TypeId::UNKNOWN;
        };
        let mut inner = |expr| self.resolve_within(expr, file, depth);
        let ty = match expr {
            Expr::Star(target) => Type::Pointer(inner(target)),
            Expr::ListType(element) => Type::List(inner(element)),
            Expr::MapType(pair) => Type::Map(inner(&pair[0]), inner(&pair[1])),
            Expr::FuncType => Type::Function,
            Expr::Index(generic, _) => return inner(generic),
            _ => {
                return self
                    .symbol(expr, file)
                    .map_or(TypeId::UNKNOWN, |name| self.named_within(name, depth));
            }
        };
        self.intern(ty)
    }

    /// The type without its pointers.
    pub fn pointee(&self, id: TypeId) -> TypeId {
        if let Type::Pointer(target) = self.ty(id) {
            self.pointee(target)
        } else {
            id
        }
    }

    pub fn name_of(&self, id: TypeId) -> Option<Symbol<'a>> {
        if let Type::Named(symbol) = self.ty(self.pointee(id)) {
            Some(symbol)
        } else {
            None
        }
    }

    pub fn declaration(&self, id: TypeId) -> Option<In<'a, TypeDecl>> {
        if let Declared::Type(declaration) = self.declared(self.name_of(id)?)? {
            Some(declaration)
        } else {
            None
        }
    }

    /// What `type T U` stands on, through any number of steps.
    pub fn underlying(&mut self, mut id: TypeId) -> TypeId {
        for _ in 0..MAX_TYPE_DEPTH {
            match (self.ty(id), self.declaration(id)) {
                (
                    Type::Named(_),
                    Some(In(
                        TypeDecl {
                            shape: Shape::Defined(target),
                            ..
                        },
                        file,
                    )),
                ) => {
                    id = self.resolve(target, file);
                }
                _ => break,
            }
        }
        id
    }

    pub fn fields(&mut self, id: TypeId) -> Option<In<'a, Vec<Field>>> {
        let id = self.underlying(id);
        let In(declaration, file) = self.declaration(id)?;
        if let Shape::Struct(fields) = &declaration.shape {
            Some(In(fields, file))
        } else {
            None
        }
    }

    pub fn is_interface(&self, id: TypeId) -> bool {
        self.declaration(id)
            .is_some_and(|found| matches!(found.0.shape, Shape::Interface { .. }))
    }

    /// Whether `id` has the methods that `interface` itself lists.
    pub fn implements(&mut self, id: TypeId, interface: TypeId) -> bool {
        let Some(In(
            TypeDecl {
                shape: Shape::Interface { methods, .. },
                ..
            },
            _,
        )) = self.declaration(interface)
        else {
            return true;
        };
        self.declaration(id).is_none()
            || methods
                .iter()
                .all(|(name, _)| !matches!(self.member(id, name), Member::None | Member::Field(_)))
    }

    pub fn methods_named(&self, name: &str) -> Vec<(Symbol<'a>, In<'a, Function>)> {
        self.methods.get(name).cloned().unwrap_or_default()
    }

    /// The names of the exported methods that `id` declares.
    pub fn exported_methods(&self, id: TypeId) -> Vec<&'a str> {
        let Some(symbol) = self.name_of(id) else {
            return Vec::new();
        };
        let files = self
            .sources
            .iter()
            .filter(|source| source.package == symbol.package);
        (files.flat_map(|source| &source.file.functions))
            .filter(|method| method.receiver.as_deref() == Some(symbol.name))
            .map(|method| &*method.name)
            .filter(|name| name.starts_with(char::is_uppercase))
            .collect()
    }

    pub fn member(&mut self, id: TypeId, name: &'a str) -> Member<'a> {
        if let Some(member) = self.members.get(&(id, name)) {
            return member.clone();
        }
        // A type that embeds itself finds this.
        self.members.insert((id, name), Member::None);
        self.member_depth += 1;
        let member = if self.member_depth > MAX_TYPE_DEPTH {
            Member::None
        } else {
            self.find_member(id, name)
        };
        self.member_depth -= 1;
        self.members.insert((id, name), member.clone());
        member
    }

    fn find_member(&mut self, id: TypeId, name: &'a str) -> Member<'a> {
        let Some(symbol) = self.name_of(id) else {
            return Member::None;
        };
        let Some(In(declaration, file)) = self.declaration(id) else {
            return Member::Outside(id);
        };
        if let Some((_, method)) = self
            .methods
            .get(name)
            .and_then(|all| all.iter().find(|m| m.0 == symbol))
        {
            return Member::Method(*method);
        }
        match &declaration.shape {
            Shape::Defined(target) | Shape::Alias(target) => {
                let target = self.resolve(target, file);
                self.member(target, name)
            }
            Shape::Interface { methods, embedded } => {
                if let Some((_, results)) = methods.iter().find(|(own, _)| **own == *name) {
                    return Member::Abstract(In(results, file));
                }
                let mut found = Member::None;
                for other in embedded {
                    let other = self.resolve(other, file);
                    match self.member(other, name) {
                        own @ Member::Abstract(_) => return own,
                        outside if matches!(found, Member::None) => found = outside,
                        _ => {}
                    }
                }
                found
            }
            Shape::Struct(fields) => {
                if let Some(field) = fields.iter().find(|field| *field.name == *name) {
                    return Member::Field(In(field, file));
                }
                let mut open = Vec::new();
                for field in fields.iter().filter(|field| field.embedded) {
                    let embedded = self.resolve(&field.ty, file);
                    match self.member(self.pointee(embedded), name) {
                        Member::None => {}
                        Member::Outside(_) | Member::Inherited(_) => open.push(In(field, file)),
                        _ => return Member::Promoted(In(field, file)),
                    }
                }
                if open.is_empty() {
                    Member::None
                } else {
                    Member::Inherited(open)
                }
            }
        }
    }
}

/// The names that a package from outside may have, going by its path.
fn likely_names(path: &str) -> impl Iterator<Item = &str> {
    let (parent, last) = split(path);
    let is_major_version = last
        .strip_prefix('v')
        .is_some_and(|number| number.parse::<u32>().is_ok_and(|n| n > 1));
    let bases = std::iter::once(last).chain(is_major_version.then(|| split(parent).1));
    bases.map(|base| {
        let base = base.trim_start_matches("go-").trim_end_matches("-go");
        if base == "controller-runtime" {
            "controllerruntime"
        } else {
            base.split('.').next().unwrap_or(base)
        }
    })
}
