//! Go's types, as far as the evaluator tells them apart.

use super::limits::MAX_TYPE_DEPTH;
use super::symbols::{Declared, InFile, Symbols};
use super::value::{FileId, Symbol, TypeId};
use crate::checker::needs::go::syntax::ir::{Expr, Field, Shape, TypeDecl};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type<'a> {
    Unknown,
    Bool,
    Str,
    Int,
    Function,
    Named(Symbol<'a>),
    Pointer(TypeId),
    /// A slice, array or channel.
    List(TypeId),
    Map(TypeId, TypeId),
}

impl<'a> Symbols<'a> {
    pub fn ty(&self, id: TypeId) -> Type<'a> {
        self.types.get(id.0)
    }

    pub fn type_id(&mut self, ty: Type<'a>) -> TypeId {
        TypeId(self.types.intern(ty))
    }

    pub fn named_type(&mut self, package: &'a str, name: &'a str) -> TypeId {
        self.named_type_within(Symbol { package, name }, MAX_TYPE_DEPTH)
    }

    fn named_type_within(&mut self, symbol: Symbol<'a>, depth: u32) -> TypeId {
        let declared = self.declared(symbol);
        if let Some(Declared::Type(declaration)) = declared
            && let Shape::Alias(target) = &declaration.node.shape
        {
            return self.resolve_within(target, declaration.file, depth);
        }
        let ty = match declared {
            Some(Declared::Function(_) | Declared::Global { .. }) => Type::Unknown,
            _ if symbol.package.is_empty() => predeclared_type(symbol.name),
            _ => Type::Named(symbol),
        };
        self.type_id(ty)
    }

    /// The type that `expr` names. Type parameters are unknown here.
    pub fn resolve(&mut self, expr: &'a Expr, file: FileId) -> TypeId {
        if let Some(&id) = self.resolved_types.get(&std::ptr::from_ref(expr)) {
            return id;
        }
        let id = self.resolve_within(expr, file, MAX_TYPE_DEPTH);
        self.resolved_types.insert(expr, id);
        id
    }

    fn resolve_within(&mut self, expr: &'a Expr, file: FileId, depth: u32) -> TypeId {
        if depth == 0 {
            return TypeId::UNKNOWN;
        }
        let mut resolve = |inner| self.resolve_within(inner, file, depth - 1);
        let ty = match expr {
            Expr::Star(target) => Type::Pointer(resolve(target)),
            Expr::ListType(element) => Type::List(resolve(element)),
            Expr::MapType(pair) => Type::Map(resolve(&pair[0]), resolve(&pair[1])),
            Expr::FuncType => Type::Function,
            Expr::Index(generic, _) => return resolve(generic),
            _ => {
                return match self.symbol(expr, file) {
                    Some(symbol) => self.named_type_within(symbol, depth - 1),
                    None => TypeId::UNKNOWN,
                };
            }
        };
        self.type_id(ty)
    }

    pub fn without_pointers(&self, mut id: TypeId) -> TypeId {
        while let Type::Pointer(target) = self.ty(id) {
            id = target;
        }
        id
    }

    /// The name of a named type, or of the one that a pointer points to.
    pub fn name_of(&self, id: TypeId) -> Option<Symbol<'a>> {
        match self.ty(self.without_pointers(id)) {
            Type::Named(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The same, but only if the type is declared outside the repository.
    pub fn library_name_of(&self, id: TypeId) -> Option<Symbol<'a>> {
        if self.has_source(id) {
            return None;
        }
        self.name_of(id)
    }

    pub fn declaration(&self, id: TypeId) -> Option<InFile<'a, TypeDecl>> {
        match self.declared(self.name_of(id)?)? {
            Declared::Type(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// Whether the type is declared in the repository.
    pub fn has_source(&self, id: TypeId) -> bool {
        self.declaration(id).is_some()
    }

    /// The `U` of `type T U`, through any number of such declarations.
    pub fn underlying(&mut self, mut id: TypeId) -> TypeId {
        for _ in 0..MAX_TYPE_DEPTH {
            if matches!(self.ty(id), Type::Named(_))
                && let Some(declaration) = self.declaration(id)
                && let Shape::Defined(target) = &declaration.node.shape
            {
                id = self.resolve(target, declaration.file);
            } else {
                break;
            }
        }
        id
    }

    pub fn underlying_type(&mut self, id: TypeId) -> Type<'a> {
        let underlying = self.underlying(id);
        self.ty(underlying)
    }

    /// The fields of a struct that is declared in the repository.
    pub fn fields(&mut self, id: TypeId) -> Option<InFile<'a, [Field]>> {
        let underlying = self.underlying(id);
        let declaration = self.declaration(underlying)?;
        match &declaration.node.shape {
            Shape::Struct(fields) => Some(InFile::new(fields.as_slice(), declaration.file)),
            _ => None,
        }
    }

    pub fn is_interface(&self, id: TypeId) -> bool {
        self.declaration(id)
            .is_some_and(|declaration| matches!(declaration.node.shape, Shape::Interface { .. }))
    }
}

fn predeclared_type(name: &str) -> Type<'static> {
    match name {
        "bool" => Type::Bool,
        "string" => Type::Str,
        _ if name.starts_with("int") || name.starts_with("uint") => Type::Int,
        _ => Type::Unknown,
    }
}
