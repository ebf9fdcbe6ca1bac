//! The machine itself: its parts, its host, and access to cells by their kind.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use num_bigint::BigInt;

use crate::builtins::regexp::PatternCache;
use crate::heap::{Cell, Heap, Symbol, WEAK_REF, WeakRefs};
use crate::interpret::{Log, Stack, Watchdog};
use crate::memo::Memos;
use crate::modules::{DynamicImport, Editions};
use crate::object::{Kind, Object};
use crate::realm::{self, Realm};
use crate::{Job, JsString, Oracle, Part, Quantity, Ref, Site, Snapshot, Tracer, Value, builtins};

/// What ECMA-262 leaves to the host.
pub trait Host: Any + Send {
    /// HostEnqueuePromiseJob.
    fn enqueue_job(&mut self, job: Job);
    /// HostPromiseRejectionTracker.
    fn track_rejection(&mut self, promise: Ref, operation: RejectionOperation);
    /// HostLoadImportedModule, for a module that this run has not loaded. It ends with [`Vm::finish_import`].
    fn load_module(&mut self, import: DynamicImport, at: Site);
    /// Whole milliseconds since the epoch. The program has done so much `work` in this turn, and what it reads at this
    /// place `steers` or not.
    fn now(&mut self, steers: bool, work: u64) -> Quantity;
    /// A number in [0, 1). Symbolic ones are single variables, with consecutive names.
    fn random(&mut self) -> Quantity;
    /// Where to list the callers of the draw that was just made, if the host wants them.
    fn callers_of_draw(&mut self) -> Option<&mut Vec<Site>> {
        None
    }
    /// A host that gives symbolic numbers must have one.
    fn oracle(&mut self) -> Option<&mut dyn Oracle> {
        None
    }
    /// The last answer of `now` or `random` is vague, so the rest of the turn does not depend on it.
    fn discount_reading(&mut self) {}
    /// Hashes all of the host's state that can affect the future, and so every value that it holds.
    fn trace(&self, tracer: &mut Tracer);
    /// The same, less what the rest of this turn cannot read.
    fn trace_within_turn(&mut self, tracer: &mut Tracer) {
        self.trace(tracer);
    }
    /// Between two jobs: the same without the jobs that wait, and then each of those, the next one first. A host that
    /// gives nothing gets no proof for a queue that grows.
    fn parts(&self) -> Vec<Part<'_>> {
        Vec::new()
    }
    /// Whether the running job is all that is left of a turn that has set nothing else going.
    fn is_in_last_job(&self) -> bool {
        false
    }
    /// Calls a function in a task of its own, at any later time. Only a host that [asks](Vm::begin_touches) is told to.
    fn postpone(&mut self, _function: Ref) {}

    /// Whether the `Promise.all` at this place may take for granted that all of its results are undefined. Tasks that
    /// differ only in their place in its list are then alike. If one is not, the host is told, and the run is void.
    fn forgets_order(&mut self, _at: Site) -> bool {
        false
    }

    fn needs_order(&mut self, _at: Site) {}

    fn waiting_jobs(&self) -> usize {
        0
    }

    /// The order of jobs may depend on how many an `import()` at this place takes, and that is not known.
    fn doubt_order(&mut self, _at: Site) {}

    /// A position in the host's output, so that it can tell what one round of a proved loop prints.
    fn mark(&self) -> usize;
    /// Says which part of the standard is deciding the order, for a host that explains its runs.
    fn cite(&mut self, _: crate::Clause) {}
    /// Whether to do as some engines do, against the standard.
    fn departs(&mut self, _: Departure) -> bool {
        false
    }
    /// The program does something that engines are slow at the first time.
    fn warm_up(&mut self, _: Slow) {}
    /// Whether the objects that only a `WeakRef` holds have been collected by now.
    fn collects(&mut self) -> bool {
        false
    }
    /// Whether a structured clone may copy a record of this class, slot by slot.
    fn is_serializable(&self, _class: &str) -> bool {
        false
    }
    /// The interface of such a copy, where several share a class.
    fn interface_of_copy(&self, class: &'static str, _slots: &[Value]) -> &'static str {
        class
    }
    /// What gives a reader's name for one of the host's objects, such as a part of the document.
    fn name_of_part(&self) -> fn(&Vm, Ref) -> Option<String> {
        |_, _| None
    }
    /// The prototype of one of the host's classes.
    fn prototype(&self, _class: &str) -> Option<Ref> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// `import()` of a module that is loaded takes a task.
    ImportTask,
    /// `Promise.try` wraps a promise that its callback returns.
    TryWraps,
    /// Modules load as in Node: one that `import()` runs inherits the job context, and may fail to link.
    NodeLoader,
    /// `import()` takes the microtasks of Node's loader.
    LoaderRounds,
    /// That loader is Node 20's, which reads a new file in a later turn.
    SlowLoader,
    /// That loader is Node 26.15's, which reads and links a graph at once.
    SyncLoader,
    /// The namespace of CommonJS has no `module.exports`, and errors about import attributes speak of assertions.
    OldImportNames,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slow {
    Printing,
    /// Reading and compiling a module that is required.
    Module,
    /// One of the host's own, by its source. All of those have run before the program starts.
    BuiltIn(u32),
    Crypto,
    /// The classes of `fetch`.
    Fetch,
    Locale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RejectionOperation {
    /// With the place where the reason was made, or else where the promise was rejected.
    Reject(Site),
    Handle,
}

pub struct Vm {
    pub(crate) heap: Heap,
    pub(crate) realm: Arc<Realm>,
    pub(crate) editions: Editions,
    pub(crate) stack: Stack,
    pub(crate) watchdog: Watchdog,
    /// To compare or to convert a symbolic number may fork the run, and that needs no write to the heap.
    pub(crate) host: RefCell<Box<dyn Host>>,
    pub(crate) probed: BTreeSet<String>,
    pub(crate) assumed: BTreeSet<String>,
    pub(crate) patterns: PatternCache,
    /// The arrays whose `join` is running. It is empty between callbacks.
    pub(crate) joining: Vec<Ref>,
    pub(crate) log: Option<Box<Log>>,
    /// It is called after each built-in and each new job, and may only look.
    pub onlooker: Option<fn(&mut Vm)>,
    pub(crate) weak_refs: WeakRefs,
    pub(crate) memos: Memos,
    ids_leaked: std::cell::Cell<bool>,
}

impl Vm {
    /// A realm with the standard's built-ins.
    pub fn new(host: impl Host) -> Self {
        let mut vm = Self::over(Heap::default(), Arc::default(), host);
        realm::reserve(&mut vm.heap);
        builtins::install(&mut vm);
        vm.hide_gaps();
        vm.object_mut(crate::intrinsics::STAND_INS).prototype = None;
        vm
    }

    fn over(heap: Heap, realm: Arc<Realm>, host: impl Host) -> Self {
        Vm {
            heap,
            realm,
            editions: Editions::default(),
            stack: Stack::default(),
            watchdog: Watchdog::default(),
            host: RefCell::new(Box::new(host)),
            probed: BTreeSet::new(),
            assumed: BTreeSet::new(),
            patterns: PatternCache::default(),
            joining: Vec::new(),
            log: None,
            onlooker: None,
            weak_refs: WeakRefs::default(),
            memos: Memos::default(),
            ids_leaked: false.into(),
        }
    }

    /// A machine for another thread, which the same snapshots fit. No JavaScript may be running.
    pub fn fork(&mut self, host: impl Host) -> Self {
        Vm { editions: self.editions.clone(), ..Self::over(self.heap.fork(), Arc::clone(&self.realm), host) }
    }

    /// The same, at less cost, in place of an earlier fork. It must restore a snapshot before it is used.
    pub fn fork_reusing(&mut self, host: impl Host, spare: Vm) -> Self {
        let heap = self.heap.fork_reusing(spare.heap);
        Vm { editions: self.editions.clone(), ..Self::over(heap, Arc::clone(&self.realm), host) }
    }

    /// Takes over the assumptions that a fork has made.
    pub fn join(&mut self, fork: Vm) {
        self.probed.extend(fork.probed);
        self.assumed.extend(fork.assumed);
    }

    /// The host, which must be of the type that the machine was made with.
    pub fn host<H: Host>(&self) -> std::cell::Ref<'_, H> {
        std::cell::Ref::map(self.host.borrow(), |host| {
            (&**host as &dyn Any).downcast_ref().expect("the host's own type")
        })
    }

    pub fn host_mut<H: Host>(&mut self) -> &mut H {
        (&mut **self.host.get_mut() as &mut dyn Any).downcast_mut().expect("the host's own type")
    }

    /// Makes the present heap the base of every run, which costs nothing per state.
    pub fn freeze(&mut self) {
        self.heap.freeze();
    }

    /// Makes it the base of the states that follow from this one. Nothing in a base is ever collected, so it does not if the
    /// program may use a `WeakRef`.
    pub fn freeze_start(&mut self) {
        if !self.may_use_weak_refs() {
            self.heap.freeze_start();
        }
    }

    pub(crate) fn may_use_weak_refs(&self) -> bool {
        let mut own = (0..).zip(&self.realm.sources).filter(|&(number, _)| !self.is_built_in(number));
        !self.weak_refs.fresh.is_empty() || own.any(|(_, source)| source.text.contains(WEAK_REF))
    }

    /// How many cells a snapshot would hold. Modules keep their variables in the base, so patches count.
    pub fn unfrozen_cells(&self) -> usize {
        self.heap.young_count() + self.heap.patch_count()
    }

    /// What promise jobs inherit from the code that registers them, as HostMakeJobCallback allows. It must be `None`
    /// between callbacks.
    pub fn job_context(&self) -> Option<Ref> {
        self.stack.job_context
    }

    pub fn with_job_context<T>(&mut self, context: Option<Ref>, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer = std::mem::replace(&mut self.stack.job_context, context);
        let result = work(self);
        self.stack.job_context = outer;
        result
    }

    /// Saves the heap. No JavaScript may be running.
    pub fn snapshot(&mut self) -> Snapshot {
        self.heap.snapshot(self.editions.number)
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.stack.clear();
        self.end_turn();
        if snapshot.edition > self.editions.number {
            self.catch_up();
        }
        self.heap.restore(snapshot);
    }

    /// Stands for a snapshot and its restoring, between two turns.
    pub fn tidy(&mut self) {
        self.stack.clear();
        if self.heap.collection_is_due() {
            self.collect();
        }
    }

    /// Collects garbage, and returns a digest of the heap and the host, and how many bytes went into it. Two states with
    /// the same digest have the same future, unless [`Vm::ids_leaked`]. No JavaScript may be running.
    pub fn identity(&mut self) -> (u128, usize) {
        self.heap.identity(|tracer| self.host.borrow().trace(tracer))
    }

    /// A key by which a host can put an unordered set into a canonical order. Only what lies near the item counts, so that
    /// it costs nothing for the size of the heap.
    pub fn sort_key(&mut self, item: impl Hash) -> u128 {
        const NEAREST_CELLS: usize = 200;
        self.heap.digest_nearest(NEAREST_CELLS, item)
    }

    /// A digest of one part of the state, and of all the young cells that it reaches.
    pub fn digest(&mut self, part: impl Hash) -> u128 {
        self.heap.digest_part(part)
    }

    /// Where the async functions that have not finished are waiting.
    pub fn suspended_functions(&self) -> BTreeSet<Site> {
        self.heap.suspended()
    }

    /// Where those of them are waiting that nothing can reach, and so nothing can resume.
    pub fn abandoned_functions(&self) -> BTreeSet<Site> {
        self.heap.abandoned().clone()
    }

    /// The missing APIs that the program tested for, and found absent.
    pub fn probed_features(&self) -> &BTreeSet<String> {
        &self.probed
    }

    /// What the program has been told about its environment, as sentences.
    pub fn assumptions(&self) -> impl Iterator<Item = &str> {
        let of_ids = self.heap.drift.unknowns.known().has_ids.then_some(crate::symbolic::ASSUMPTION);
        self.assumed.iter().map(String::as_str).chain(of_ids)
    }

    pub fn assume(&mut self, sentence: &str) {
        if !self.assumed.contains(sentence) {
            self.assumed.insert(sentence.to_owned());
        }
    }

    /// Whether the program has depended on the number of an [`Id`](crate::Id). From then on identities are too
    /// coarse, and the search must start again with plain numbers.
    pub fn ids_leaked(&self) -> bool {
        self.ids_leaked.get()
    }

    pub fn leak_ids(&self) {
        self.ids_leaked.set(true);
    }
}

/// Access to cells. Each takes a cell that is known to be of its kind.
impl Vm {
    pub(crate) fn allocate(&mut self, object: Object) -> Ref {
        self.heap.allocate(Cell::Object(object))
    }

    #[inline(always)]
    pub(crate) fn object(&self, object: Ref) -> &Object {
        match self.heap.read(object) {
            Cell::Object(object) => object,
            other => self.vague_array(other),
        }
    }

    #[cold]
    fn vague_array<'cell>(&self, cell: &'cell Cell) -> &'cell Object {
        match cell {
            Cell::AbstractArray(vague) => {
                self.heap.drift.notice_aloud(vague.origin);
                &vague.array
            }
            _ => unreachable!("not an object"),
        }
    }

    #[inline]
    pub(crate) fn object_mut(&mut self, object: Ref) -> &mut Object {
        if self.heap.drift.is_on || self.heap.drift.is_anonymous() {
            self.object(object);
        }
        match self.heap.write(object) {
            Cell::Object(object) => object,
            Cell::AbstractArray(vague) => &mut vague.array,
            _ => unreachable!("not an object"),
        }
    }

    #[inline]
    pub(crate) fn kind_of(&self, value: Value) -> Option<&Kind> {
        value.as_object().map(|object| &self.object(object).kind)
    }

    /// For a text that many records have, such as a tag's name. They all get one cell, which is never freed.
    pub fn shared_string(&mut self, text: &str) -> Value {
        let key = self.key(text);
        self.key_value(key)
    }

    pub fn string(&mut self, text: impl Into<JsString>) -> Value {
        Value::String(self.heap.allocate(Cell::String(text.into())))
    }

    pub fn text(&self, string: Ref) -> &JsString {
        match self.heap.read(string) {
            Cell::String(text) | Cell::Name(text) => text,
            Cell::AbstractString(vague) => {
                self.heap.drift.notice_text(vague);
                &vague.text
            }
            _ => unreachable!("not a string"),
        }
    }

    pub(crate) fn new_big_int(&mut self, number: BigInt) -> Value {
        Value::BigInt(self.heap.allocate(Cell::BigInt(Arc::new(number))))
    }

    pub(crate) fn big_int(&self, number: Ref) -> &Arc<BigInt> {
        match self.heap.read(number) {
            Cell::BigInt(number) => number,
            Cell::Symbolic(symbolic) if let Some(estimate) = &symbolic.big => {
                self.look_at_big_int(&symbolic.form);
                estimate
            }
            _ => unreachable!("not a BigInt"),
        }
    }

    pub fn new_symbol(&mut self, description: Option<JsString>) -> Ref {
        self.heap.allocate(Cell::Symbol(Symbol { description }))
    }

    pub(crate) fn description(&self, symbol: Ref) -> Option<&JsString> {
        match self.heap.read(symbol) {
            Cell::Symbol(symbol) => symbol.description.as_ref(),
            _ => unreachable!("not a symbol"),
        }
    }

    pub(crate) fn new_variable(&mut self, value: Value) -> Ref {
        self.heap.allocate(Cell::Variable(value))
    }

    #[inline]
    pub(crate) fn variable(&self, variable: Ref) -> Value {
        match self.heap.read(variable) {
            Cell::Variable(value) => *value,
            _ => unreachable!("not a variable"),
        }
    }

    #[inline]
    pub(crate) fn set_variable(&mut self, variable: Ref, value: Value) {
        match self.heap.write(variable) {
            Cell::Variable(content) => *content = value,
            _ => unreachable!("not a variable"),
        }
    }
}
