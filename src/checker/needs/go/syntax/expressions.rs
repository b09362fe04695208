//! Converts expressions and types to the IR.

use super::declarations::Lowering;
use super::ir::{Call, Composite, Element, Expr, Name, Operator};
use super::new_calls;
use super::node::Node;

/// A longer string cannot be a resource, flag or namespace, so it becomes an unknown value.
const MAX_STRING_BYTES: usize = 400;

impl<'s> Lowering<'s> {
    pub(super) fn optional(&mut self, node: Option<Node<'s>>) -> Expr {
        node.map_or(Expr::Unknown, |node| self.expression(node))
    }

    fn boxed(&mut self, node: Option<Node<'s>>) -> Box<Expr> {
        Box::new(self.optional(node))
    }

    fn pair(
        &mut self,
        node: Node<'s>,
        first: &'static str,
        second: &'static str,
    ) -> Box<[Expr; 2]> {
        Box::new([
            self.optional(node.field(first)),
            self.optional(node.field(second)),
        ])
    }

    pub(super) fn expressions(&mut self, nodes: impl Iterator<Item = Node<'s>>) -> Vec<Expr> {
        let mut all: Vec<_> = nodes.map(|node| self.expression(node)).collect();
        all.shrink_to_fit();
        all
    }

    pub(super) fn expression(&mut self, node: Node<'s>) -> Expr {
        match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => match node.text() {
                new_calls::ALIAS => self.name("new"),
                // The grammar takes the argument of `new(true)` for a type.
                "true" => Expr::Bool(true),
                "false" => Expr::Bool(false),
                "nil" => Expr::Nil,
                name => self.name(name),
            },
            "selector_expression" => {
                Expr::Select(self.boxed(node.first()), node.field_text("field").into())
            }
            "qualified_type" => {
                Expr::Select(self.boxed(node.first()), node.field_text("name").into())
            }
            "call_expression" => self.call(node),
            "interpreted_string_literal" | "raw_string_literal"
                if node.text().len() <= MAX_STRING_BYTES =>
            {
                Expr::Str(unquote(node.text()))
            }
            "int_literal" => node.text().parse().map_or(Expr::Unknown, Expr::Int),
            "iota" => Expr::Int(self.iota),
            "nil" => Expr::Nil,
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "composite_literal" => {
                let ty = self.optional(node.field("type"));
                node.field("body")
                    .map_or(Expr::Unknown, |body| self.composite(Some(ty), body))
            }
            "literal_value" => self.composite(None, node),
            "func_literal" => Expr::Function(Box::new(self.function(node))),
            "index_expression" | "type_instantiation_expression" => Expr::Index(
                self.boxed(node.first()),
                self.expressions(node.children().skip(1)).into(),
            ),
            "generic_type" => Expr::Index(
                self.boxed(node.first()),
                self.expressions(node.list("type_arguments")).into(),
            ),
            "type_conversion_expression" => Expr::Call(Box::new(Call {
                function: self.optional(node.field("type")),
                arguments: self.expressions(node.fields("operand")),
                spread: false,
                line: node.line(),
            })),
            "type_assertion_expression" => Expr::Assert(self.pair(node, "operand", "type")),
            "parenthesized_expression"
            | "parenthesized_type"
            | "literal_element"
            | "type_elem"
            | "variadic_argument"
            | "slice_expression" => self.optional(node.first()),
            "pointer_type" => Expr::Star(self.boxed(node.first())),
            "slice_type" | "array_type" | "implicit_length_array_type" | "channel_type" => {
                Expr::ListType(self.boxed(node.children().last()))
            }
            "map_type" => Expr::MapType(self.pair(node, "key", "value")),
            "function_type" => Expr::FuncType,
            "struct_type" | "interface_type" => self.anonymous_type(node),
            _ => Expr::Unknown,
        }
    }

    fn call(&mut self, node: Node<'s>) -> Expr {
        let mut function = self.optional(node.field("function"));
        if node.field("type_arguments").is_some() {
            function = Expr::Index(
                Box::new(function),
                self.expressions(node.list("type_arguments")).into(),
            );
        }
        Expr::Call(Box::new(Call {
            function,
            arguments: self.expressions(node.list("arguments")),
            spread: node
                .list("arguments")
                .any(|argument| argument.kind() == "variadic_argument"),
            // The last link of a chain that spans lines is the one that makes the request.
            line: node.field("arguments").unwrap_or(node).line(),
        }))
    }

    fn unary(&mut self, node: Node<'s>) -> Expr {
        let operand = self.boxed(node.first());
        match node.text().as_bytes().first() {
            Some(b'&') => {
                if let Expr::Local(local) = *operand {
                    self.share(local);
                }
                Expr::Address(operand)
            }
            Some(b'*') => Expr::Star(operand),
            Some(b'!') => Expr::Not(operand),
            Some(b'<') => Expr::Receive(operand),
            _ => Expr::Binary(Operator::Other, Box::new([*operand, Expr::Unknown])),
        }
    }

    fn binary(&mut self, node: Node<'s>) -> Expr {
        let (Some(left), Some(right)) = (node.field("left"), node.field("right")) else {
            return Expr::Unknown;
        };
        let symbol = left
            .text_until(right)
            .split([' ', '\t', '\r', '\n', '/'])
            .next()
            .unwrap_or_default();
        let (operator, negated) = match symbol {
            "&&" => (Operator::And, false),
            "||" => (Operator::Or, false),
            "==" => (Operator::Equal, false),
            "!=" => (Operator::Equal, true),
            "<" => (Operator::Less, false),
            ">=" => (Operator::Less, true),
            ">" => (Operator::Greater, false),
            "<=" => (Operator::Greater, true),
            "+" => (Operator::Add, false),
            _ => (Operator::Other, false),
        };
        if operator == Operator::Equal && right.kind() == "nil" && is_error(left) {
            let failed = Expr::Failed(self.boxed(Some(left)));
            return if symbol == "!=" {
                failed
            } else {
                Expr::Not(Box::new(failed))
            };
        }
        let binary = Expr::Binary(operator, self.pair(node, "left", "right"));
        if negated {
            Expr::Not(Box::new(binary))
        } else {
            binary
        }
    }

    fn composite(&mut self, ty: Option<Expr>, body: Node<'s>) -> Expr {
        let element = |node: Node<'s>| match node.field("key").and_then(Node::first) {
            Some(key) => Element {
                field: (key.kind() == "identifier").then(|| key.text().into()),
                key: Some(self.expression(key)),
                value: self.optional(node.field("value")),
            },
            None => Element {
                field: None,
                key: None,
                value: self.expression(node),
            },
        };
        let mut elements: Vec<_> = body.children().map(element).collect();
        elements.shrink_to_fit();
        Expr::Composite(Box::new(Composite {
            ty,
            elements,
            line: body.line(),
        }))
    }
}

/// Whether this is a variable with the usual name of an error, such as `err` or `getErr`.
pub(super) fn is_error(node: Node<'_>) -> bool {
    let name = node.text();
    node.kind() == "identifier"
        && (name.starts_with("err") || name.ends_with("Err") || name.ends_with("Error"))
}

pub(super) fn unquote(literal: &str) -> Name {
    let inner = literal
        .get(1..literal.len().saturating_sub(1))
        .unwrap_or_default();
    if literal.starts_with('"') && inner.contains('\\') {
        inner.replace("\\\"", "\"").replace("\\n", "\n").into()
    } else {
        inner.into()
    }
}
