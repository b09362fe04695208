//! The symbol table: the program's files, and what each package-level name refers to.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::interner::Interner;
use super::members::Member;
use super::types::Type;
use super::value::{FileId, Symbol, TypeId};
use crate::checker::needs::go::repository::{Closure, Package};
use crate::checker::needs::go::syntax::ir::{Expr, File, Function, Global, TypeDecl};
use crate::checker::source::path::split;

/// A declaration, and the file in which its names are resolved.
pub struct InFile<'a, T: ?Sized> {
    pub node: &'a T,
    pub file: FileId,
}

impl<'a, T: ?Sized> InFile<'a, T> {
    pub fn new(node: &'a T, file: FileId) -> Self {
        Self { node, file }
    }
}

// Deriving these would require `T: Copy`.
impl<T: ?Sized> Clone for InFile<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for InFile<'_, T> {}

pub struct Source<'a> {
    pub path: &'a str,
    /// The import path of the file's package.
    pub package: &'a str,
    pub file: &'a File,
    pub is_dependency: bool,
    /// Import paths, by the name that the file uses.
    imports: FxHashMap<&'a str, &'a str>,
    dot_imports: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) enum Declared<'a> {
    Function(InFile<'a, Function>),
    Type(InFile<'a, TypeDecl>),
    Global {
        global: InFile<'a, Global>,
        /// Among the names that are declared together.
        position: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Method<'a> {
    pub receiver: Symbol<'a>,
    pub function: InFile<'a, Function>,
}

#[derive(Default)]
pub struct Symbols<'a> {
    sources: Vec<Source<'a>>,
    declared: FxHashMap<Symbol<'a>, Declared<'a>>,
    pub(super) methods_by_name: FxHashMap<&'a str, Vec<Method<'a>>>,
    interned: FxHashMap<Symbol<'a>, &'a Symbol<'a>>,
    pub(super) types: Interner<Type<'a>>,
    pub(super) resolved_types: FxHashMap<*const Expr, TypeId>,
    pub(super) members: FxHashMap<(TypeId, &'a str), Member<'a>>,
    /// How many member lookups are under way, one inside the other.
    pub(super) member_depth: u32,
    /// A lookup was cut short since the evaluator last looked.
    pub(super) has_reached_depth_limit: bool,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(program: &'a Closure<'a>) -> Self {
        let mut package_names = FxHashMap::default();
        for package in &program.packages {
            for (_, file) in &package.files {
                if !file.package.is_empty() {
                    package_names.insert(package.import_path.as_str(), &*file.package);
                }
            }
        }
        let mut symbols = Self::default();
        // The first type gets `TypeId::UNKNOWN`.
        symbols.types.intern(Type::Unknown);
        for package in &program.packages {
            for (path, file) in &package.files {
                symbols.declare(Source::new(path, package, file, &package_names));
            }
        }
        symbols
    }

    fn declare(&mut self, source: Source<'a>) {
        let id = FileId(self.sources.len() as u32);
        let Source { file, package, .. } = source;
        self.sources.push(source);
        let symbol = |name| Symbol { package, name };
        for node in &file.functions {
            let function = InFile::new(node, id);
            if let Some(receiver) = &node.receiver {
                let methods = self.methods_by_name.entry(&node.name).or_default();
                methods.push(Method {
                    receiver: symbol(receiver),
                    function,
                });
            } else {
                self.declared
                    .entry(symbol(&node.name))
                    .or_insert(Declared::Function(function));
            }
        }
        for node in &file.types {
            self.declared
                .entry(symbol(&node.name))
                .or_insert(Declared::Type(InFile::new(node, id)));
        }
        for node in &file.globals {
            let global = InFile::new(node, id);
            for (position, name) in node.names.iter().enumerate() {
                self.declared
                    .insert(symbol(name), Declared::Global { global, position });
            }
        }
    }

    /// Every file of the program. Those of the `main` package come first.
    pub fn sources(&self) -> &[Source<'a>] {
        &self.sources
    }

    pub(super) fn source(&self, file: FileId) -> &Source<'a> {
        &self.sources[file.index()]
    }

    pub(super) fn declared(&self, symbol: Symbol<'a>) -> Option<Declared<'a>> {
        self.declared.get(&symbol).copied()
    }

    pub fn is_declared(&self, symbol: Symbol<'a>) -> bool {
        self.declared.contains_key(&symbol)
    }

    /// The package-level name that `expr` is, as in `name` or `pkg.Name`.
    pub(super) fn symbol(&self, expr: &'a Expr, file: FileId) -> Option<Symbol<'a>> {
        let source = self.source(file);
        match expr {
            Expr::Global(name) => Some(self.unqualified(name, source)),
            Expr::Select(base, name) => {
                let Expr::Global(alias) = &**base else {
                    return None;
                };
                let package = source.imports.get(&**alias)?;
                let is_shadowed = self.is_declared(Symbol {
                    package: source.package,
                    name: alias,
                });
                if is_shadowed {
                    return None;
                }
                Some(Symbol { package, name })
            }
            _ => None,
        }
    }

    fn unqualified(&self, name: &'a str, source: &Source<'a>) -> Symbol<'a> {
        let own = Symbol {
            package: source.package,
            name,
        };
        if self.is_declared(own) {
            return own;
        }
        for &package in &source.dot_imports {
            if self.is_declared(Symbol { package, name }) {
                return Symbol { package, name };
            }
        }
        // Go's predeclared names are all in lower case.
        if name.starts_with(char::is_uppercase) {
            own
        } else {
            Symbol { package: "", name }
        }
    }

    /// A reference to `symbol`, which keeps atoms small.
    pub(super) fn intern_symbol(&mut self, symbol: Symbol<'a>, arena: &'a Bump) -> &'a Symbol<'a> {
        self.interned
            .entry(symbol)
            .or_insert_with(|| arena.alloc(symbol))
    }
}

impl<'a> Source<'a> {
    fn new(
        path: &'a str,
        package: &'a Package<'a>,
        file: &'a File,
        package_names: &FxHashMap<&'a str, &'a str>,
    ) -> Self {
        let mut imports: FxHashMap<&str, &str> = FxHashMap::default();
        let mut dot_imports = Vec::new();
        for import in &file.imports {
            let import_path = &*import.path;
            let declared_name = package_names.get(import_path).copied();
            match import.alias.as_deref().or(declared_name) {
                Some(".") => dot_imports.push(import_path),
                Some(name) => {
                    imports.insert(name, import_path);
                }
                None => {
                    for name in likely_package_names(import_path) {
                        imports.entry(name).or_insert(import_path);
                    }
                }
            }
        }
        Self {
            path,
            package: &package.import_path,
            file,
            is_dependency: package.is_dependency,
            imports,
            dot_imports,
        }
    }
}

/// The names that a package without source may have, going by its import path.
fn likely_package_names(path: &str) -> Vec<&str> {
    let (parent, last) = split(path);
    let mut names = vec![name_of_directory(last)];
    if let Some(number) = last.strip_prefix('v')
        && number.parse::<u32>().is_ok_and(|major| major > 1)
    {
        names.push(name_of_directory(split(parent).1));
    }
    names
}

fn name_of_directory(directory: &str) -> &str {
    let name = directory.trim_start_matches("go-").trim_end_matches("-go");
    if name == "controller-runtime" {
        return "controllerruntime";
    }
    name.split('.').next().unwrap_or(name)
}
