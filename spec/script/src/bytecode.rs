//! The register bytecode that the compiler writes and the interpreter runs.

use crate::interpret::Quickened;
use crate::object::Shape;
use crate::operations::Arithmetic;
use crate::{ErrorKind, Key, Number, Ref, Site, Value};

/// A register that an instruction reads.
pub(crate) type Reg = u16;
/// A register that an instruction writes, after all of its reads.
type Out = u16;
type OptionalKey = Option<Key>;
/// An instruction's index.
pub(crate) type Label = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CodeId(pub u32);

/// Consecutive registers that an instruction reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub first: Reg,
    pub count: u16,
}

/// Where to find a variable cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    /// A register holds its address.
    Local(Reg),
    Captured(u16),
    /// A top-level binding, whose cell exists from the start.
    Static(Ref),
    /// A cell that linking fills with the address of the exported variable.
    Imported(Ref),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    StrictEqual,
    StrictNotEqual,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    InstanceOf,
}

impl Comparison {
    /// `None` for those that take an object.
    #[inline(always)]
    pub fn on_numbers(self, left: Number, right: Number) -> Option<bool> {
        Some(match self {
            Comparison::StrictEqual | Comparison::Equal => left == right,
            Comparison::StrictNotEqual | Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
            Comparison::In | Comparison::InstanceOf => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Not,
    Negate,
    BitwiseNot,
    Increment,
    Decrement,
    TypeOf,
    ToNumber,
    ToNumeric,
    ToString,
    ToKey,
    ToObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Truthy,
    Falsy,
    Nullish,
    NotNullish,
    Undefined,
    NotUndefined,
    Is(u8),
    IsNot(u8),
}

impl Test {
    /// Whether `value` passes, unless that takes a conversion.
    #[inline]
    pub fn of_identity(self, value: &Value) -> Option<bool> {
        Some(match self {
            Test::Truthy | Test::Falsy => return None,
            Test::Nullish => value.is_nullish(),
            Test::NotNullish => !value.is_nullish(),
            Test::Undefined => value.is_undefined(),
            Test::NotUndefined => !value.is_undefined(),
            Test::Is(number) => matches!(*value, Value::Number(it) if it == Number::integer(number.into())),
            Test::IsNot(number) => !matches!(*value, Value::Number(it) if it == Number::integer(number.into())),
        })
    }
}

/// What a call gives its frame, besides the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Implicit {
    This,
    NewTarget,
    Callee,
    HomeObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Member {
    Field,
    Method,
    Getter,
    Setter,
}

/// How a generator is resumed. `Yield` writes it to a register as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Resumption {
    Next,
    Throw,
    Return,
}

/// What an instruction does with one of its operands.
pub(crate) enum Use<'op> {
    Read(Reg),
    Write(Reg),
    Jump(&'op mut Label),
}

macro_rules! operand {
    (Reg, $field:ident, $visit:ident) => {
        $visit(Use::Read(*$field))
    };
    (Out, $field:ident, $visit:ident) => {
        $visit(Use::Write(*$field))
    };
    (Label, $field:ident, $visit:ident) => {
        $visit(Use::Jump($field))
    };
    (Run, $field:ident, $visit:ident) => {
        ($field.first..$field.first + $field.count).for_each(|reg| $visit(Use::Read(reg)))
    };
    (Variable, $field:ident, $visit:ident) => {
        if let Variable::Local(reg) = *$field {
            $visit(Use::Read(reg))
        }
    };
    ($other:ident, $field:ident, $visit:ident) => {
        _ = $field
    };
}

/// Derives each instruction's uses from its operands' types, so that liveness cannot miss one.
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ident),* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Op { $($(#[$doc])* $name { $($field: $role),* },)* }

        impl Op {
            pub fn uses(&mut self, mut visit: impl FnMut(Use)) {
                match self { $(Op::$name { $($field),* } => { $(operand!($role, $field, visit);)* })* }
            }
        }
    };
}

instructions! {
    Constant { dst: Out, index: u32 }
    Move { dst: Out, src: Reg }
    Implicit { dst: Out, which: Implicit }
    NewVariable { dst: Out, value: Reg }
    Load { dst: Out, variable: Variable }
    Store { variable: Variable, src: Reg }
    Initialize { variable: Variable, src: Reg }
    /// Initialises `this` in a derived constructor, which may happen only once.
    BindThis { variable: Variable, src: Reg }
    /// What `eval` declares can be deleted.
    DeclareGlobal { key: Key, is_deletable: bool }
    DeclareGlobalFunction { key: Key, src: Reg, is_deletable: bool }
    GetGlobal { dst: Out, key: Key }
    /// As `typeof` reads it: a missing one is `undefined`.
    ProbeGlobal { dst: Out, key: Key }
    /// The `process` of `process.env`: the global, if the program has made one.
    Process { dst: Out, stand_in: Ref }
    SetGlobal { key: Key, src: Reg }

    Unary { operator: Unary, dst: Out, src: Reg }
    Arithmetic { operator: Arithmetic, dst: Out, left: Reg, right: Reg }
    Compare { operator: Comparison, dst: Out, left: Reg, right: Reg }

    Jump { to: Label }
    JumpIf { test: Test, src: Reg, to: Label }
    /// Every cycle in the code passes one of these, where the watchdog looks at the state.
    LoopHead {}
    Throw { src: Reg }
    /// Throws again what a `finally` interrupted.
    Rethrow { src: Reg }
    Fail { kind: ErrorKind, message: u32 }
    Refuse { feature: u32 }
    Return { src: Reg }

    GetNamed { dst: Out, object: Reg, key: Key }
    SetNamed { object: Reg, key: Key, src: Reg }
    GetComputed { dst: Out, object: Reg, key: Reg }
    SetComputed { object: Reg, key: Reg, src: Reg }
    /// As `typeof` reads it: a member that the model lacks is `undefined`.
    Probe { dst: Out, object: Reg, key: Reg }
    GetMethod { dst: Out, object: Reg, key: Key }
    Delete { dst: Out, object: Reg, key: Reg }
    PrototypeOf { dst: Out, object: Reg }
    GetSuper { dst: Out, base: Reg, key: Reg, this: Reg }
    SetSuper { base: Reg, key: Reg, this: Reg, src: Reg }
    NewPrivateName { dst: Out, description: Ref }
    GetPrivate { dst: Out, object: Reg, name: Reg }
    SetPrivate { object: Reg, name: Reg, src: Reg }
    HasPrivate { dst: Out, object: Reg, name: Reg }
    DefinePrivate { member: Member, object: Reg, name: Reg, src: Reg }

    /// Each has room for so many members.
    NewObject { dst: Out, room: u8 }
    NewArray { dst: Out, room: u8 }
    /// A short literal, made at once from the values of its members. `shape` is an index into [`Code::shapes`].
    ObjectLiteral { dst: Out, shape: u32, values: Run }
    ArrayLiteral { dst: Out, values: Run }
    NewRegExp { dst: Out, source: Reg, flags: Reg }
    Push { array: Reg, src: Reg }
    Spread { array: Reg, src: Reg }
    /// A new array of the elements from `start` on.
    Tail { dst: Out, array: Reg, start: u16 }
    Define { member: Member, enumerable: bool, object: Reg, key: Reg, src: Reg }
    /// A field whose name is known.
    DefineNamed { object: Reg, key: Key, src: Reg }
    SetPrototype { object: Reg, src: Reg }
    CopyProperties { object: Reg, src: Reg, excluded: Run }
    /// `property` is the first that the pattern reads, for the message.
    RequireObjectCoercible { src: Reg, property: OptionalKey }

    /// Reads the registers that `Code::captures` names, too.
    Closure { dst: Out, code: CodeId }
    NameFunction { function: Reg, key: Reg }
    SetHome { function: Reg, home: Reg }
    /// `heritage` holds `Value::Empty` if there is no `extends`.
    NewClass { prototype: Out, constructor: Reg, heritage: Reg }
    SetFields { constructor: Reg, initializer: Reg }
    /// A call of the function that defines them, if the class has one. Nothing reads `dst`.
    InitializeFields { dst: Out, this: Reg, constructor: Reg }
    DerivedResult { dst: Out, src: Reg, this: Variable }
    NewArguments { dst: Out, list: Reg, is_mapped: bool }
    MapArgument { arguments: Reg, index: u16, variable: Variable }

    /// `scope` is a closure that captures every variable in sight.
    DirectEval { dst: Out, function: Reg, scope: Reg }
    /// `operands` are the function, `this`, and the arguments.
    Call { dst: Out, operands: Run }
    /// `operands` are the constructor, `new.target`, and the arguments.
    Construct { dst: Out, operands: Run }
    /// The third operand is an array of the arguments.
    CallWithList { dst: Out, operands: Run }
    ConstructWithList { dst: Out, operands: Run }

    GetIterator { iterator: Out, next: Out, src: Reg, is_async: bool }
    /// Leaves `iterator` undefined once it is done or has thrown, which is when it must not be closed.
    IteratorStep { dst: Out, iterator: Reg, next: Reg }
    IteratorClose { iterator: Reg }
    RequireIteratorResult { src: Reg }
    NewIteratorResult { dst: Out, src: Reg }
    Enumerate { dst: Out, src: Reg }
    /// The next key for `for…in`, or undefined.
    NextKey { dst: Out, enumerator: Reg }

    /// The method that disposes of a resource.
    GetDisposer { dst: Out, src: Reg, is_async: bool }
    /// A new `SuppressedError`.
    Suppress { dst: Out, error: Reg, suppressed: Reg }

    NewPromise { dst: Out }
    Settle { promise: Reg, src: Reg, rejects: bool }
    /// Suspends the frame, which returns `result` to its caller.
    Await { dst: Out, src: Reg, result: Reg }
    StartGenerator {}
    Yield { dst: Out, resumption: Out, src: Reg }
    FinishAsyncGenerator { src: Reg, rejects: bool }
    Import { dst: Out, specifier: Reg, wants_json: bool }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A script or a module.
    TopLevel,
    Function,
    Arrow,
    Method,
    BaseConstructor,
    DerivedConstructor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionKind {
    pub role: Role,
    pub is_async: bool,
    pub is_generator: bool,
}

impl FunctionKind {
    pub fn plain(role: Role) -> Self {
        FunctionKind { role, is_async: false, is_generator: false }
    }

    pub fn is_class(self) -> bool {
        matches!(self.role, Role::BaseConstructor | Role::DerivedConstructor)
    }

    pub fn is_async(self) -> bool {
        self.is_async
    }

    pub fn is_generator(self) -> bool {
        self.is_generator
    }

    pub fn is_constructor(self) -> bool {
        self.is_class() || self == FunctionKind::plain(Role::Function)
    }
}

/// An exception between `start` and `end` goes to `target`, in the register `exception`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Handler {
    pub start: Label,
    pub end: Label,
    pub target: Label,
    pub exception: Reg,
}

/// The text that an instruction came from, for messages, and the offset in it to point at.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub start: u32,
    pub end: u32,
    pub at: u32,
}

#[derive(Debug)]
pub(crate) struct Code {
    pub kind: FunctionKind,
    pub is_strict: bool,
    pub name: Value,
    pub length: u16,
    /// The first registers take this many arguments. The next takes a list of them all, if `wants_list`.
    pub parameters: u16,
    pub wants_list: bool,
    pub registers: u16,
    pub ops: Vec<Op>,
    pub quickened: Box<[Quickened]>,
    /// Whether a call needs nothing but a frame whose registers are all near.
    pub is_quick_to_enter: bool,
    pub is_quick_to_construct: bool,
    /// It is quick to enter, and on the fast path it has no loop, makes no call, and writes only to its registers.
    pub only_reads: bool,
    pub constants: Vec<Value>,
    pub shapes: Vec<Shape>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
    /// Where the enclosing frame finds each variable that this function captures.
    pub captures: Vec<Variable>,
    /// For each instruction that suspends, in order, the registers that are still needed after it.
    pub live: Vec<(Label, Box<[Reg]>)>,
    /// The same before each instruction, as sets of bits, once that has been asked.
    pub live_before: std::sync::OnceLock<Vec<num_bigint::BigUint>>,
    pub source: u32,
    pub origin: Origin,
    pub origins: Vec<Origin>,
}

impl Code {
    pub fn handler(&self, at: Label) -> Option<&Handler> {
        self.handlers.iter().find(|handler| (handler.start..handler.end).contains(&at))
    }

    pub fn site(&self) -> Site {
        Site { source: self.source, offset: self.origin.at }
    }
}
