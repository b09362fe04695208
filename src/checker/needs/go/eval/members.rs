//! Finds what `x.name` refers to, given the type of `x`.

use super::limits::MAX_TYPE_DEPTH;
use super::symbols::{InFile, Method, Symbols};
use super::value::{FileId, TypeId};
use crate::checker::needs::go::syntax::ir::{Expr, Field, Function, Shape};

#[derive(Clone)]
pub(super) enum Member<'a> {
    Method(InFile<'a, Function>),
    Field(InFile<'a, Field>),
    /// A method of an interface, with its result types.
    InterfaceMethod(InFile<'a, [Expr]>),
    /// This embedded field has the member.
    Promoted(InFile<'a, Field>),
    /// One of these embedded fields may have the member. Their types come from libraries.
    MaybePromoted(Vec<InFile<'a, Field>>),
    /// The type is, or is defined as, this type of a library.
    OfLibrary(TypeId),
    None,
}

impl<'a> Symbols<'a> {
    pub(super) fn member(&mut self, id: TypeId, name: &'a str) -> Member<'a> {
        if let Some(member) = self.members.get(&(id, name)) {
            return member.clone();
        }
        // This entry ends the search if the type embeds itself.
        self.members.insert((id, name), Member::None);
        if self.member_depth >= MAX_TYPE_DEPTH {
            self.has_reached_depth_limit = true;
            return Member::None;
        }
        self.member_depth += 1;
        let member = self.find_member(id, name);
        self.member_depth -= 1;
        self.members.insert((id, name), member.clone());
        member
    }

    fn find_member(&mut self, id: TypeId, name: &'a str) -> Member<'a> {
        let Some(symbol) = self.name_of(id) else {
            return Member::None;
        };
        let Some(InFile { node, file }) = self.declaration(id) else {
            return Member::OfLibrary(id);
        };
        if let Some(methods) = self.methods_by_name.get(name)
            && let Some(method) = methods.iter().find(|method| method.receiver == symbol)
        {
            return Member::Method(method.function);
        }
        match &node.shape {
            Shape::Defined(target) | Shape::Alias(target) => {
                let target = self.resolve(target, file);
                self.member(target, name)
            }
            Shape::Interface { methods, embedded } => {
                for (method, results) in methods {
                    if **method == *name {
                        return Member::InterfaceMethod(InFile::new(results.as_slice(), file));
                    }
                }
                self.find_in_interfaces(embedded, file, name)
            }
            Shape::Struct(fields) => self.find_in_fields(fields, file, name),
        }
    }

    fn find_in_interfaces(
        &mut self,
        interfaces: &'a [Expr],
        file: FileId,
        name: &'a str,
    ) -> Member<'a> {
        let mut first_found = Member::None;
        for interface in interfaces {
            let interface = self.resolve(interface, file);
            let member = self.member(interface, name);
            if matches!(member, Member::InterfaceMethod(_)) {
                return member;
            }
            if matches!(first_found, Member::None) {
                first_found = member;
            }
        }
        first_found
    }

    fn find_in_fields(&mut self, fields: &'a [Field], file: FileId, name: &'a str) -> Member<'a> {
        if let Some(field) = fields.iter().find(|field| *field.name == *name) {
            return Member::Field(InFile::new(field, file));
        }
        let mut candidates = Vec::new();
        for field in fields.iter().filter(|field| field.embedded) {
            let ty = self.resolve(&field.ty, file);
            let field = InFile::new(field, file);
            match self.member(self.without_pointers(ty), name) {
                Member::None => {}
                Member::OfLibrary(_) | Member::MaybePromoted(_) => candidates.push(field),
                _ => return Member::Promoted(field),
            }
        }
        if candidates.is_empty() {
            Member::None
        } else {
            Member::MaybePromoted(candidates)
        }
    }

    /// Whether `id` may have the methods that `interface` itself lists. Without source, it may.
    pub(super) fn implements(&mut self, id: TypeId, interface: TypeId) -> bool {
        let Some(declaration) = self.declaration(interface) else {
            return true;
        };
        let Shape::Interface { methods, .. } = &declaration.node.shape else {
            return true;
        };
        if !self.has_source(id) {
            return true;
        }
        methods
            .iter()
            .all(|(name, _)| !matches!(self.member(id, name), Member::None | Member::Field(_)))
    }

    /// The methods with this name, of all the program's types.
    pub(super) fn methods_named(&self, name: &str) -> Vec<Method<'a>> {
        self.methods_by_name.get(name).cloned().unwrap_or_default()
    }

    /// Whether the program's own code gives the type a method with this name.
    pub fn has_method(&mut self, id: TypeId, name: &'a str) -> bool {
        matches!(
            self.member(id, name),
            Member::Method(_) | Member::Promoted(_)
        )
    }

    /// The parameter types of a method that the type declares, without the receiver.
    pub fn parameter_types(&mut self, id: TypeId, name: &'a str) -> Vec<TypeId> {
        let Member::Method(method) = self.member(id, name) else {
            return Vec::new();
        };
        let parameters = method.node.parameters.iter().skip(1);
        parameters
            .map(|parameter| self.resolve(&parameter.ty, method.file))
            .collect()
    }

    /// The names of the exported methods that the type declares.
    pub fn exported_methods(&self, id: TypeId) -> Vec<&'a str> {
        let mut names = Vec::new();
        let Some(symbol) = self.name_of(id) else {
            return names;
        };
        for source in self.sources() {
            if source.package != symbol.package {
                continue;
            }
            for function in &source.file.functions {
                if function.receiver.as_deref() == Some(symbol.name)
                    && function.name.starts_with(char::is_uppercase)
                {
                    names.push(&*function.name);
                }
            }
        }
        names
    }
}
