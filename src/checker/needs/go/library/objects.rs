//! The fields and methods that all Kubernetes objects have.

use super::{Api, tables};
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Taint, Type, TypeId, Value};

impl<'a> Machine<'a> {
    /// A field of a library's type that the program has not set.
    pub fn library_field(&mut self, atom: Atom<'a>, name: &'a str, taint: Taint) -> Value {
        let ty = self.type_of(atom);
        let symbol = self.world.name_of(ty);
        match (atom, name) {
            (Atom::Foreign, "Items" | "Spec" | "Status") => Value::UNKNOWN,
            (Atom::Foreign, _) => Value::FOREIGN,
            (Atom::Api(id), _) if let Api::Identity(identity) = self.values.api_of(id) => {
                self.identity_field(identity, name)
            }
            (Atom::Api(_), _) => {
                let receiver = self.values.one(atom);
                self.values.one(Atom::Method(receiver, name))
            }
            // Stands for the object, so that an owner reference shows its owner's kind.
            (_, "UID") if self.target_of(ty).is_some() => {
                let own = self.values.one(atom);
                self.identity_of_object(own)
            }
            (_, "Namespace") if self.is_from_cluster(ty) => self.values.one(Atom::ObjectNamespace),
            (_, "Items") if let Some(list) = symbol => {
                let item = self.world.named(
                    list.package,
                    list.name.strip_suffix("List").unwrap_or_default(),
                );
                let items = self.world.intern(Type::List(item));
                self.unknown(items).tainted(taint)
            }
            _ => Value::UNKNOWN.tainted(taint),
        }
    }

    fn is_from_cluster(&mut self, ty: TypeId) -> bool {
        let Some(symbol) = self.world.name_of(ty) else {
            return false;
        };
        let is_key = symbol.package.contains("controller-runtime")
            && matches!(symbol.name, "Request" | "Object");
        is_key
            || (self.is_api_type(ty)
                && !["Reference", "Ref", "Spec"]
                    .iter()
                    .any(|end| symbol.name.ends_with(end)))
    }

    fn is_unstructured(&mut self, value: Value) -> bool {
        self.kinds_of(value).iter().any(|kind| kind.is_unstructured)
    }

    /// The namespace that an object or key has.
    pub(super) fn namespace_of(&mut self, object: Value) -> Value {
        self.select(object, "Namespace")
    }

    pub(super) fn object_method(
        &mut self,
        receiver: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let own = self.values.one(receiver).tainted(taint);
        match name {
            "DeepCopy" | "DeepCopyObject" | "GetObjectKind" | "GetObjectMeta" => Some(own),
            // Of `reflect`, and of a scheme.
            "Elem" | "Interface" | "Type" | "Addr" if self.is_api_type(self.type_of(receiver)) => {
                Some(own)
            }
            "New"
                if matches!(
                    self.values.apis(site.argument(0))[..],
                    [Api::Identity(_), ..]
                ) =>
            {
                Some(site.argument(0))
            }
            "GetUID" => Some(self.library_field(receiver, "UID", taint)),
            "GetNamespace" => Some(self.namespace_of(own)),
            // A scheme keeps types, and calls nothing on them.
            "AddKnownTypes" | "AddKnownTypeWithName" => Some(Value::UNKNOWN),
            "Register"
                if self
                    .kinds_of(site.argument(0))
                    .iter()
                    .any(|kind| kind.target.is_some()) =>
            {
                Some(own)
            }
            "ToUnstructured" => Some(self.values.api(Api::Content(site.argument(0)))),
            "SetUnstructuredContent" => {
                self.store(own, "Object", site.argument(0), true);
                Some(Value::UNKNOWN)
            }
            // Of a scheme.
            "Convert" if site.arguments.len() == 3 && self.is_unstructured(site.argument(1)) => {
                let content = self.values.api(Api::Content(site.argument(0)));
                self.store(site.argument(1), "Object", content, true);
                Some(Value::UNKNOWN)
            }
            "DeepCopyInto" => {
                self.store_through(site.argument(0), own);
                Some(Value::UNKNOWN)
            }
            "SetNamespace" | "SetKind" | "SetAPIVersion" | "SetGroupVersionKind" => {
                for id in self.objects(own) {
                    self.initialize(Place::Field(id, &name["Set".len()..]), site.argument(0));
                }
                Some(Value::UNKNOWN)
            }
            _ if name.starts_with("With")
                && self
                    .world
                    .name_of(self.type_of(receiver))?
                    .name
                    .ends_with("ApplyConfiguration") =>
            {
                if let Atom::Object(id) = receiver {
                    self.initialize(Place::Field(id, &name["With".len()..]), site.argument(0));
                    if name == "WithBlockOwnerDeletion" {
                        self.owner_reference(own, site);
                    }
                }
                Some(own)
            }
            _ => None,
        }
    }

    /// Notes that the program stored `value` in a library's struct, from which the library can use it.
    pub fn stored_outside(&mut self, owner: Atom<'a>, name: &'a str, value: Value) {
        let ty = self.type_of(owner);
        if name == "BlockOwnerDeletion" {
            self.note_unblocking(value);
        }
        if !self.is_api_type(ty) && !self.is_command(ty) {
            self.release(value, name.as_ptr().addr());
            self.lend(
                value,
                self.world
                    .name_of(ty)
                    .filter(|_| self.world.declaration(ty).is_none())
                    .map_or("", |ty| ty.package),
            );
        }
    }

    /// The methods of one of the program's types that libraries are known to call.
    pub fn callbacks(&mut self, ty: TypeId) -> Vec<&'a str> {
        if let Some(known) = self.library.callbacks.get(&ty) {
            return known.clone();
        }
        let is_handler = self.has_method(ty, "Generic");
        let names = tables::CALLBACKS.iter().chain(if is_handler {
            tables::HANDLER_CALLBACKS
        } else {
            &[]
        });
        let mut own: Vec<_> = names
            .copied()
            .filter(|name| self.has_method(ty, name))
            .collect();
        if !self.is_api_type(ty) {
            own.extend(
                self.world
                    .exported_methods(ty)
                    .into_iter()
                    .filter(|name| self.takes_manager(ty, name)),
            );
        }
        self.library.callbacks.insert(ty, own.clone());
        own
    }
}
