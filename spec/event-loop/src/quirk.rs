//! Switches that each follow an engine where it departs from the text. Like a mutant, each changes one rule.
//!
//! They were measured in Chromium 156, Firefox 153, Node 20.20 and Node 26.15 on Linux. For Node, the text is
//! Node 26.10.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Chromium,
    Firefox,
    Node20,
    Node26_15,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "Chromium",
            Self::Firefox => "Firefox",
            Self::Node20 => "Node 20",
            Self::Node26_15 => "Node 26.15",
        }
    }

    pub fn is_node(self) -> bool {
        matches!(self, Self::Node20 | Self::Node26_15)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quirk {
    SecondPass,
    SlowLoader,
    SyncEntry,
    SyncLoader,
    OldImportNames,
    LateUnsettledStatus,
    OldStreams,
    SmallPool,
    OldFiles,
    OldSockets,
    SlowBodies,
    OldTestRunner,
    IntervalRearm,
    TimerClamp,
    TimerNesting,
    MutationOrder,
    ErrorFirst,
    PortStartOrder,
    PortOvertaking,
    PortClose,
    BroadcastLate,
    NullBodyTask,
    FetchedNullBodyTask,
    AbortedReadAtOnce,
    XhrOneProgress,
    XhrReuseDropsLoad,
    ImportTask,
    TryWraps,
    PlainTargetOrder,
    BroadcastSlow,
    LockLate,
    LockIgnoresAbort,
    LockOvertakesStorage,
    StorageLate,
    StorageOldValue,
    StorageUnbound,
    RemovedSource,
    ReplacedSource,
    MessageHeld,
    RequestOvertaking,
    ImportFailureSticks,
    ImportScriptsAnyType,
    FileAbort,
    FileAbortTooLate,
    FileLoadendAlways,
    CommitFailsLate,
    CommitIgnoresFailure,
    StoreOfCommitting,
    CursorKeepsLast,
    CursorPreloads,
    CursorAbortError,
    AdvanceCountsDuplicates,
    BlockedLost,
    StreamsOfChromium,
    StreamsOfFirefox,
    StreamsOfNode20,
    EventSourceOfFirefox,
    AbortedNullBody,
    UncleanCrossing,
    ReasonNeedsCode,
}

const BOTH: &[Engine] = &[Engine::Chromium, Engine::Firefox];
const NODE_20: &[Engine] = &[Engine::Node20];
const NODE_26_15: &[Engine] = &[Engine::Node26_15];
const CHROMIUM: &[Engine] = &[Engine::Chromium];
const FIREFOX: &[Engine] = &[Engine::Firefox];

impl Quirk {
    /// The id of the rule that it changes, the engines that have it, and what they do, as a clause.
    pub fn description(self) -> (&'static str, &'static [Engine], &'static str) {
        match self {
            Self::SecondPass => {
                ("node-timer-pass", NODE_20, "a second timers pass can follow the first, ahead of the immediates")
            }
            Self::SlowLoader => ("node-esm-phase", NODE_20, "the module loader reads its files in the poll phase"),
            Self::SyncEntry => {
                ("node-start", NODE_26_15, "an ES entry that awaits nothing runs as a script does, so ticks come first")
            }
            Self::SyncLoader => ("node-esm-phase", NODE_26_15, "`import()` takes fewer microtasks"),
            Self::OldImportNames => (
                "node-library",
                NODE_20,
                "a namespace has no `module.exports`, and errors about import attributes have other codes",
            ),
            Self::LateUnsettledStatus => {
                ("node-exit", NODE_20, "the `exit` listeners of a module that never settles get 0, and not 13")
            }
            Self::OldStreams => (
                "node-library",
                NODE_20,
                "a stream buffers 16 KiB, `read()` joins its chunks, and some of its steps come at other moments",
            ),
            Self::SlowBodies => (
                "fetch-body",
                NODE_20,
                "a body in memory takes more microtasks, and one made of a `Blob` takes no task",
            ),
            Self::SmallPool => ("node-library", NODE_20, "the pool of small buffers has 8 KiB"),
            Self::OldFiles => (
                "node-library",
                NODE_20,
                "an abort stops a file operation only between its system calls, and `stat` and `readdir` differ",
            ),
            Self::OldSockets => (
                "node-library",
                NODE_20,
                "`http` sends a chunk for each write, and ends a message that nobody reads in other ticks",
            ),
            Self::OldTestRunner => (
                "node-library",
                NODE_20,
                "a test waits for no subtest and no unreferenced timer, and fails even after `t.skip()`",
            ),
            Self::IntervalRearm => (
                "interval-rearm",
                BOTH,
                "an interval's next run counts from when it was due, or from before its callback",
            ),
            Self::TimerClamp => {
                ("timer-clamp", FIREFOX, "the fifth nested timer is clamped to 4 ms, not only the seventh")
            }
            Self::TimerNesting => (
                "timer-nesting",
                BOTH,
                "a timer set from a timer's microtask counts as nested, and is clamped in the end",
            ),
            Self::MutationOrder => {
                ("mutation-notify", BOTH, "mutation observers are called in the order of their creation")
            }
            Self::ErrorFirst => ("error-order", BOTH, "a callback's exception is reported before its microtasks run"),
            Self::PortStartOrder => {
                ("port-unshipped", BOTH, "the messages that a port held are queued when it starts, behind later ones")
            }
            Self::PortOvertaking => {
                ("port-unshipped", BOTH, "a message may overtake those that wait for another local port")
            }
            Self::PortClose => ("port-close", CHROMIUM, "closing a port drops the messages that are queued for it"),
            Self::BroadcastLate => ("broadcast", BOTH, "a broadcast is queued some time after the call"),
            Self::NullBodyTask => ("fetch-body", FIREFOX, "reading a null body takes a task too"),
            Self::FetchedNullBodyTask => {
                ("fetch-body", BOTH, "reading the null body of a fetched response takes a task too")
            }
            Self::AbortedReadAtOnce => {
                ("fetch-abort", BOTH, "a read of a body that starts after the abort is rejected at once")
            }
            Self::XhrReuseDropsLoad => {
                ("xhr-events", CHROMIUM, "a request that is opened or aborted in state 4 fires no `load` or `loadend`")
            }
            Self::XhrOneProgress => ("xhr-events", BOTH, "a response of one chunk fires one `progress` event, not two"),
            Self::ImportTask => ("import-dynamic", BOTH, "`import()` of a loaded module takes a task"),
            Self::TryWraps => {
                ("job-try", FIREFOX, "`Promise.try` wraps a returned promise, which costs two more microtasks")
            }
            Self::PlainTargetOrder => (
                "dispatch-order",
                CHROMIUM,
                "a target outside the document calls capturing and other listeners in the order of adding",
            ),
            Self::BroadcastSlow => {
                ("broadcast", FIREFOX, "a broadcast passes three queues, and may be late in each of them")
            }
            Self::LockLate => {
                ("lock-grant", BOTH, "a tab's request for a lock, or its release, reaches the manager later")
            }
            Self::LockOvertakesStorage => {
                ("lock-storage", CHROMIUM, "the grant of a lock may overtake another tab's write to `localStorage`")
            }
            Self::StorageLate => {
                ("storage-event", BOTH, "the `storage` event of `localStorage` is queued some time after the write")
            }
            Self::RemovedSource => {
                ("iframe-message", FIREFOX, "a message from a frame that has been removed has no `source`")
            }
            Self::ReplacedSource => {
                ("iframe-message", BOTH, "a message from a page that has been replaced may have no `source`")
            }
            Self::MessageHeld => (
                "iframe-navigate",
                FIREFOX,
                "while the top page loads, a message to a frame may wait, and reach its next page",
            ),
            Self::LockIgnoresAbort => {
                ("lock-grant", CHROMIUM, "an abort just after a page's first request for a lock is ignored")
            }
            Self::ReasonNeedsCode => ("websocket", CHROMIUM, "`close` throws if it is given a reason and no code"),
            Self::StorageUnbound => (
                "storage-event",
                CHROMIUM,
                "a tab that has not used `localStorage` yet may miss a write just after it begins to listen",
            ),
            Self::StorageOldValue => (
                "storage-event",
                FIREFOX,
                "a `storage` event compares the new value with what its writer saw, and not with what was stored",
            ),
            Self::RequestOvertaking => (
                "net-connections",
                BOTH,
                "a request of another method or API may take a connection before earlier ones",
            ),
            Self::ImportFailureSticks => {
                ("import-dynamic", FIREFOX, "a module that has failed to load is not asked for again")
            }
            Self::ImportScriptsAnyType => {
                ("worker-start", CHROMIUM, "`importScripts` runs a `blob:` or `data:` URL of any type")
            }
            Self::FileAbort => {
                ("fetch-body", BOTH, "a file reader's `abort()` sets `error`, and keeps the result of a finished read")
            }
            Self::FileAbortTooLate => {
                ("fetch-body", CHROMIUM, "a file reader ignores `abort()` once it has reported all the bytes")
            }
            Self::StreamsOfChromium => (
                "stream-steps",
                CHROMIUM,
                "streams take other microtasks, a transformer is not cancelled, and a body that fails loses its error",
            ),
            Self::StreamsOfFirefox => (
                "stream-steps",
                FIREFOX,
                "streams take other microtasks, a transformer is not cancelled, and a request takes a stream for a string",
            ),
            Self::StreamsOfNode20 => {
                ("stream-steps", NODE_20, "Web streams, their pipes and their iterators take more microtasks")
            }
            Self::AbortedNullBody => ("fetch-abort", NODE_20, "a read after an abort fails even if there is no body"),
            Self::UncleanCrossing => {
                ("websocket", CHROMIUM, "a close may be unclean if a message has crossed the server's closing")
            }
            Self::EventSourceOfFirefox => (
                "eventsource",
                FIREFOX,
                "an event stream waits 5 s to reconnect, or at least 500 ms, and ignores an `id` that has no data",
            ),
            Self::FileLoadendAlways => {
                ("fetch-body", FIREFOX, "a file reader fires `loadend` even if a listener has started another read")
            }
            Self::CommitFailsLate => (
                "idb-abort",
                CHROMIUM,
                "a request that fails after `commit()` aborts its transaction only when the others have run",
            ),
            Self::CommitIgnoresFailure => {
                ("idb-abort", FIREFOX, "a request that fails after `commit()` does not abort its transaction")
            }
            Self::StoreOfCommitting => {
                ("idb-lifetime", BOTH, "`objectStore()` and `index()` throw as soon as a transaction is committing")
            }
            Self::CursorKeepsLast => {
                ("idb-request", CHROMIUM, "a cursor that has passed its last record keeps that key and value")
            }
            Self::CursorPreloads => (
                "idb-request",
                FIREFOX,
                "a cursor reads 64 records ahead, so its next may be stale and may overtake earlier requests",
            ),
            Self::CursorAbortError => {
                ("idb-abort", FIREFOX, "a cursor's request may fail with the error of its aborted transaction")
            }
            Self::AdvanceCountsDuplicates => {
                ("idb-request", FIREFOX, "`advance` counts the duplicates that a cursor over unique keys should skip")
            }
            Self::BlockedLost => {
                ("idb-upgrade", FIREFOX, "`blocked` may never fire if one connection closes and another does not")
            }
        }
    }

    pub fn is_of(self, engine: Option<Engine>) -> bool {
        engine.is_some_and(|engine| self.description().1.contains(&engine))
    }
}
