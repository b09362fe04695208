//! The intermediate representation (IR): a compact form of a Go file, which the evaluator reads.
//!
//! Types are expressions here, since only name resolution can tell
//! `m[k](x)` from `f[T](x)`.

pub type Name = Box<str>;

#[derive(Debug, Default)]
pub struct File {
    pub package: Name,
    pub imports: Vec<Import>,
    pub functions: Vec<Function>,
    /// Local and anonymous types too.
    pub types: Vec<TypeDecl>,
    pub globals: Vec<Global>,
    /// From a `+groupName` marker.
    pub group: Option<Name>,
    pub markers: Vec<Marker>,
    /// For a file of a generated clientset, the group or resource that it is for. Its code is not kept.
    pub client: Option<GeneratedClient>,
    /// Why some or all of the file is missing.
    pub problem: Option<String>,
    /// The size of its syntax tree, which says more about its memory than the size of its text does.
    pub syntax_nodes: usize,
}

impl File {
    /// An empty file, with the reason why its content is missing.
    pub fn unreadable(problem: String) -> Self {
        Self {
            problem: Some(problem),
            ..Self::default()
        }
    }
}

#[derive(Debug)]
pub struct Import {
    pub alias: Option<Name>,
    pub path: Name,
}

/// A `+kubebuilder:rbac` comment.
#[derive(Debug, Default)]
pub struct Marker {
    pub groups: Vec<String>,
    pub resources: Vec<String>,
    pub resource_names: Vec<String>,
    pub namespace: Option<String>,
    pub verbs: Vec<String>,
    pub line: u32,
}

#[derive(Debug)]
pub enum GeneratedClient {
    /// As in `AppsV1`.
    Group { accessor: Name },
    /// As in `Deployments`, `deployments`, `k8s.io/api/apps/v1` and `Deployment`.
    Resource {
        accessor: Name,
        plural: Name,
        package: Name,
        kind: Name,
    },
}

#[derive(Debug)]
pub struct TypeDecl {
    pub name: Name,
    pub shape: Shape,
    /// From a marker above the type.
    pub plural: Option<Name>,
    pub cluster_scoped: bool,
}

#[derive(Debug)]
pub enum Shape {
    Struct(Vec<Field>),
    Interface {
        methods: Vec<(Name, Vec<Expr>)>,
        embedded: Vec<Expr>,
    },
    Defined(Expr),
    Alias(Expr),
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Expr,
    pub embedded: bool,
    pub tag: Option<Name>,
}

/// Package-level variables or constants, with the function that computes their first values.
#[derive(Debug)]
pub struct Global {
    pub names: Vec<Name>,
    pub initializer: Function,
    /// It calls something, and so runs even if nothing reads it.
    pub has_effects: bool,
}

#[derive(Debug, Default)]
pub struct Function {
    /// Empty for a literal.
    pub name: Name,
    /// The name of a method's type.
    pub receiver: Option<Name>,
    /// The slots of its type parameters, or of its receiver's.
    pub type_parameters: Vec<u32>,
    /// A method's receiver comes first.
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    pub results: Vec<Parameter>,
    pub body: Vec<Stmt>,
    /// For each slot, whether a closure or a pointer can reach it.
    pub shared: Vec<bool>,
}

#[derive(Debug)]
pub struct Parameter {
    pub slot: u32,
    pub ty: Expr,
}

/// A local variable. `up` is 0 for the current function's, 1 for the enclosing function's, and so on.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub up: u32,
    pub slot: u32,
}

#[derive(Debug)]
pub enum Stmt {
    Expr(Expr),
    Assign {
        targets: Vec<Expr>,
        values: Vec<Expr>,
        declares: bool,
    },
    Return {
        values: Vec<Expr>,
        fails: bool,
    },
    /// An `if` chain or a `switch`: the first arm that matches runs.
    Branch {
        subject: Option<Expr>,
        arms: Vec<Arm>,
        breakable: bool,
    },
    TypeSwitch {
        subject: Expr,
        binding: Option<u32>,
        arms: Vec<Arm>,
    },
    Loop {
        condition: Option<Expr>,
        body: Vec<Stmt>,
    },
    Range {
        key: Option<Expr>,
        value: Option<Expr>,
        over: Expr,
        body: Vec<Stmt>,
    },
    Send {
        channel: Expr,
        value: Expr,
    },
    /// A place that a `goto` can reach.
    Label,
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Arm {
    /// Empty for `else` and `default`, which come last.
    pub tests: Vec<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub enum Expr {
    Unknown,
    Nil,
    Bool(bool),
    Int(i64),
    Str(Name),
    Local(Local),
    /// A package-level name, an import's name, or a predeclared name such as `len`.
    Global(Name),
    Select(Box<Expr>, Name),
    Index(Box<Expr>, Box<[Expr]>),
    Call(Box<Call>),
    Composite(Box<Composite>),
    Function(Box<Function>),
    Address(Box<Expr>),
    /// A dereference or a pointer type.
    Star(Box<Expr>),
    Not(Box<Expr>),
    Receive(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// `err != nil`.
    Failed(Box<Expr>),
    Assert(Box<[Expr; 2]>),
    /// The zero value of a type.
    Zero(Box<Expr>),
    /// A value with a declared type, in that order.
    Typed(Box<[Expr; 2]>),
    /// A slice, array or channel type.
    ListType(Box<Expr>),
    MapType(Box<[Expr; 2]>),
    FuncType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Equal,
    Less,
    Greater,
    Add,
    Other,
}

#[derive(Debug)]
pub struct Call {
    pub function: Expr,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub spread: bool,
    pub line: u32,
}

#[derive(Debug)]
pub struct Composite {
    /// None where the enclosing literal implies it.
    pub ty: Option<Expr>,
    pub elements: Vec<Element>,
    pub line: u32,
}

#[derive(Debug)]
pub struct Element {
    /// The key as a field's name, if it could be one.
    pub field: Option<Name>,
    pub key: Option<Expr>,
    pub value: Expr,
}
