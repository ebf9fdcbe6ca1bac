//! JavaScript as a machine whose whole state is a value.
//!
//! **Internal to `loopcheck`**: this API may change in any release.
//!
//! A [`Vm`] runs bytecode over a heap that can be saved ([`Snapshot`]), restored, and compared up to addresses and
//! garbage ([`Vm::identity`]). Suspended frames, promise reactions and jobs are plain data, so that two runs which
//! reach the same state are known to have the same future. The crate knows no event loop: what ECMA-262 leaves to
//! the host goes through [`Host`].

mod builtins;
mod bytecode;
mod compile;
mod drift;
mod error;
mod heap;
mod inspect;
mod interpret;
mod jobs;
mod memo;
mod modules;
mod number;
mod object;
mod operations;
mod realm;
mod string;
mod symbolic;
mod value;
mod vm;

pub use builtins::regexp::{Pattern, Rejection};
pub use builtins::{Call, EXCEPTION_PARTS, NativeFn, Parcel, code_offset};
pub use compile::{
    DECORATING_MODULE, Dynamic, Fields, File, FreeName, Goal, Jsx, JsxRuntime, Language, Lowering, SourceError,
    Transpiler, comments,
};
pub use drift::{ANY_NUMBER, ANY_TEXT, DataAbstraction, Origin};
pub use error::{Abrupt, ErrorKind, Halt, JsResult, Proof, Site, caught};
pub use heap::{
    CellTouch, Countdown, Division, Flat, Footprint, HeapComponent, Holder, Mode, Part, Role, Snapshot, Standing,
    Touches, Tracer, WEAK_REF_TO_FROZEN,
};
pub use interpret::{Access, Allowance, Author, Errand, Named, OwnNumbers, Reach, STACK_BYTES, Usage};
pub use jobs::{Clause, Job, PromiseState, Waiting};
pub use modules::{DynamicImport, LoadFault, Loader, ModuleRequest, Specifier, Via};
pub use number::Number;
pub use object::{Attributes, Descriptor, Legacy};
pub use operations::{IntoKey, IteratorRecord};
pub use realm::{Nature, OnWrite, intrinsics, names};
pub use string::JsString;
pub use symbolic::{Atom, Form, Oracle, Quantity, Uses};
pub use value::{Id, Key, Ref, Value};
pub use vm::{Departure, Host, RejectionOperation, Slow, Vm};
