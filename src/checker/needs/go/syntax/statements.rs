//! Converts statements to the IR.

use std::sync::LazyLock;

use regex::Regex;

use super::declarations::{Lowering, ValueSpec, value_specs};
use super::expressions::is_error;
use super::ir::{Arm, Expr, Local, Operator, Stmt};
use super::node::Node;

/// A function of a package such as `errors` or `microerror`, or one such as `Errorf` or `newFatalError`.
static ERROR_CONSTRUCTOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:errors?|errs)\.|(?:Errorf|status\.Error)$|(?:^|\.)[Nn]ew\w*Err(?:or)?$")
        .expect("the pattern is valid")
});
/// A variable such as `ErrNotFound` or `store.errEmptyName`.
static ERROR_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\w+\.)?[Ee]rr[A-Z]\w*$").expect("the pattern is valid"));

impl<'s> Lowering<'s> {
    pub(super) fn statement(&mut self, node: Node<'s>, out: &mut Vec<Stmt>) {
        match node.kind() {
            "statement_list" => self.statements(node.children(), out),
            "labeled_statement" => {
                out.push(Stmt::Label);
                self.statements(node.children(), out);
            }
            "block" => self.scoped(|this| this.statements(node.children(), out)),
            "expression_statement" | "go_statement" => {
                out.push(Stmt::Expr(self.optional(node.first())))
            }
            // A bare call of `os.Exit` ends the function. The `Not` keeps a deferred one from doing so.
            "defer_statement" => {
                out.push(Stmt::Expr(Expr::Not(Box::new(self.optional(node.first())))))
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                out.push(self.assignment(node));
            }
            "inc_statement" | "dec_statement" => out.push(Stmt::Assign {
                targets: self.expressions(node.children()),
                values: vec![Expr::Unknown],
                declares: false,
            }),
            "var_declaration" | "const_declaration" => {
                for (index, ValueSpec { spec, source }) in value_specs(node).into_iter().enumerate()
                {
                    self.iota = index as i64;
                    let values = self.initial_values(spec, source);
                    let targets = self.targets(spec.fields("name"), true);
                    out.push(Stmt::Assign {
                        targets,
                        values,
                        declares: true,
                    });
                }
            }
            "type_declaration" => self.type_declaration(node),
            "return_statement" => {
                let values = || node.children().flat_map(Node::children);
                let fails = values().last().is_some_and(is_failure);
                out.push(Stmt::Return {
                    values: self.expressions(values()),
                    fails,
                });
            }
            "send_statement" => out.push(Stmt::Send {
                channel: self.optional(node.field("channel")),
                value: self.optional(node.field("value")),
            }),
            "break_statement" if node.first().is_none() => out.push(Stmt::Break),
            "break_statement" | "continue_statement" => out.push(Stmt::Continue),
            "if_statement" => self.scoped(|this| this.if_statement(node, out)),
            "for_statement" => self.scoped(|this| this.for_statement(node, out)),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.scoped(|this| this.switch_statement(node, out));
            }
            _ => {}
        }
    }

    fn statements(&mut self, nodes: impl Iterator<Item = Node<'s>>, out: &mut Vec<Stmt>) {
        for node in nodes {
            self.statement(node, out);
        }
    }

    fn body(&mut self, nodes: impl Iterator<Item = Node<'s>>) -> Vec<Stmt> {
        let mut body = Vec::new();
        self.scoped(|this| this.statements(nodes, &mut body));
        body.shrink_to_fit();
        body
    }

    fn targets(&mut self, nodes: impl Iterator<Item = Node<'s>>, declares: bool) -> Vec<Expr> {
        if !declares {
            return self.expressions(nodes);
        }
        nodes
            .map(|name| {
                Expr::Local(Local {
                    up: 0,
                    slot: self.declare(name.text()),
                })
            })
            .collect()
    }

    fn assignment(&mut self, node: Node<'s>) -> Stmt {
        let symbol = symbol(node);
        let mut values = match node.field("right") {
            Some(list) if list.kind() == "expression_list" => self.expressions(list.children()),
            single => vec![self.optional(single)],
        };
        if !matches!(symbol, "=" | ":=" | "") {
            let operands = [
                self.optional(node.list("left").next()),
                values.pop().unwrap_or(Expr::Unknown),
            ];
            let operator = if symbol == "+=" {
                Operator::Add
            } else {
                Operator::Other
            };
            values = vec![Expr::Binary(operator, Box::new(operands))];
        }
        let declares = symbol == ":=";
        Stmt::Assign {
            targets: self.targets(node.list("left"), declares),
            values,
            declares,
        }
    }

    fn if_statement(&mut self, node: Node<'s>, out: &mut Vec<Stmt>) {
        self.statements(node.fields("initializer"), out);
        let tests = self.expressions(node.fields("condition"));
        let mut arms = vec![Arm {
            tests,
            body: self.body(node.fields("consequence")),
        }];
        if node.field("alternative").is_some() {
            arms.push(Arm {
                tests: Vec::new(),
                body: self.body(node.fields("alternative")),
            });
        }
        out.push(Stmt::Branch {
            subject: None,
            arms,
            breakable: false,
        });
    }

    fn for_statement(&mut self, node: Node<'s>, out: &mut Vec<Stmt>) {
        let clause = node.first().filter(|clause| clause.kind() != "block");
        let statement = match clause {
            Some(clause) if clause.kind() == "range_clause" => {
                let over = self.optional(clause.field("right"));
                let mut targets = self
                    .targets(clause.list("left"), symbol(clause).starts_with(':'))
                    .into_iter();
                let (key, value) = (targets.next(), targets.next());
                Stmt::Range {
                    key,
                    value,
                    over,
                    body: self.body(node.fields("body")),
                }
            }
            Some(clause) if clause.kind() == "for_clause" => {
                self.statements(clause.fields("initializer"), out);
                // Running the update first makes the counter unknown in a single pass.
                let update = self.body(clause.fields("update"));
                out.push(Stmt::Loop {
                    condition: None,
                    body: update,
                });
                let condition = clause
                    .field("condition")
                    .map(|condition| self.expression(condition));
                Stmt::Loop {
                    condition,
                    body: self.body(node.fields("body")),
                }
            }
            _ => Stmt::Loop {
                condition: clause.map(|condition| self.expression(condition)),
                body: self.body(node.fields("body")),
            },
        };
        out.push(statement);
    }

    fn switch_statement(&mut self, node: Node<'s>, out: &mut Vec<Stmt>) {
        self.statements(node.fields("initializer"), out);
        let subject = node.field("value").map(|value| self.expression(value));
        let binding = node
            .list("alias")
            .next()
            .map(|alias| self.declare(alias.text()));
        let cases: Vec<_> = node
            .children()
            .filter(|case| case.kind().ends_with("_case"))
            .collect();
        let statements = |case: &Node<'s>| {
            case.children()
                .filter(|child| child.kind() == "statement_list")
        };
        let mut arms = Vec::new();
        let mut after_fallthrough = false;
        for case in &cases {
            let mut tests = self.expressions(case.list("value").chain(case.fields("type")));
            if case.kind() == "communication_case" || (after_fallthrough && !tests.is_empty()) {
                tests.push(Expr::Unknown);
            }
            let last = statements(case).flat_map(Node::children).last();
            after_fallthrough = last.is_some_and(|last| last.kind() == "fallthrough_statement");
            arms.push(Arm {
                tests,
                body: self.body(case.fields("communication").chain(statements(case))),
            });
        }
        // `default` runs last, wherever it is written.
        arms.sort_by_key(|arm| arm.tests.is_empty());
        out.push(match subject {
            Some(subject) if node.kind() == "type_switch_statement" => Stmt::TypeSwitch {
                subject,
                binding,
                arms,
            },
            subject => Stmt::Branch {
                subject,
                arms,
                breakable: true,
            },
        });
    }
}

/// The operator between a statement's two sides.
fn symbol(node: Node<'_>) -> &str {
    let between = node
        .field("left")
        .zip(node.field("right"))
        .map(|(left, right)| left.text_until(right));
    between
        .and_then(|text| text.split_whitespace().next())
        .unwrap_or_default()
}

/// Whether returning this reports an error.
fn is_failure(node: Node<'_>) -> bool {
    match node.kind() {
        "call_expression" => ERROR_CONSTRUCTOR.is_match(node.field_text("function")),
        "composite_literal" => node.field_text("type").ends_with("Error"),
        "unary_expression" => node.field("operand").is_some_and(is_failure),
        _ => is_error(node) || ERROR_VALUE.is_match(node.text()),
    }
}
