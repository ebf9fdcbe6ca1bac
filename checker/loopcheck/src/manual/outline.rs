//! The order in which the rules are taught.

use std::sync::LazyLock;

use loopcheck_host::manual::*;
use loopcheck_node::manual::*;
use loopcheck_node::profiles::NODE as NODE_PROFILE;
use loopcheck_web::manual::*;
use loopcheck_web::profiles::{SERVER, WINDOW, WORKER};

pub struct Chapter {
    pub title: &'static str,
    pub lead: &'static str,
    pub entries: &'static [&'static Entry],
}

/// Those below, and then one for whatever else the APIs of the profiles bring.
pub fn chapters() -> impl Iterator<Item = &'static Chapter> {
    static OTHERS: LazyLock<Chapter> = LazyLock::new(|| {
        let mut entries = Vec::new();
        for &entry in
            [&WINDOW, &WORKER, &SERVER, &NODE_PROFILE].iter().flat_map(|it| it.apis).flat_map(|api| api.manual)
        {
            let mut known = CHAPTERS.iter().flat_map(|chapter| chapter.entries).chain(&entries);
            if known.all(|other| other.id != entry.id) {
                entries.push(entry);
            }
        }
        Chapter { title: "Other APIs", lead: "These need only the rules above.", entries: entries.leak() }
    });
    CHAPTERS.iter().chain([&*OTHERS]).filter(|chapter| !chapter.entries.is_empty())
}

const CHAPTERS: &[Chapter] = &[
    Chapter {
        title: "Tasks",
        lead: "A task is a piece of work that the loop starts on an empty stack. Its *source* says what kind it is: \
            a timer, a message, the network, a frame.",
        entries: &[&LOOP_TURN, &RUN_TO_COMPLETION, &SOURCE_FIFO, &LOOP_PICK_QUEUE, &SOURCE_MERGE, &TASK_RUNNABLE],
    },
    Chapter {
        title: "Microtasks",
        lead: "A microtask is work that has to be done before the loop moves on. Running all of them is called a \
            *checkpoint*.",
        entries: &[&MICROTASK_FIFO, &CHECKPOINT_DRAIN, &CHECKPOINT_AFTER_CALLBACK],
    },
    Chapter {
        title: "Promises",
        lead: "Promises add no choices. To find the order, count how many times each piece of code goes through the \
            microtask queue.",
        entries: &[
            &JOB_REACTION,
            &JOB_AWAIT,
            &JOB_THENABLE,
            &JOB_PROMISE_RESOLVE,
            &JOB_FINALLY,
            &JOB_COMBINATORS,
            &JOB_TRY,
            &JOB_ASYNC_GENERATOR,
            &JOB_FOR_AWAIT,
        ],
    },
    Chapter {
        title: "Timers",
        lead: "A timer has two lives: first it waits beside the loop, and then it is a task in a queue.",
        entries: &[
            &TIMER_NOT_EARLY,
            &TIMER_ORDER,
            &TIMER_GROUPS,
            &TIMER_PADDING,
            &TIME_JITTER,
            &TIMER_CLEAR,
            &INTERVAL_REARM,
            &TIMER_NESTING,
            &TIMER_CLAMP,
            &INTERVAL_LEVEL_GAP,
            &TIMER_CONVERT,
            &TIMER_ID,
        ],
    },
    Chapter {
        title: "The clock and chance",
        lead: "No standard says what the clock reads, how long work takes, or how a draw falls.",
        entries: &[&TIME_READING, &TIME_WORK, &TIME_BUSY, &RANDOM_DRAW],
    },
    Chapter {
        title: "The network",
        lead: "Most races in real programs start here, because nothing orders one request against another.",
        entries: NETWORK,
    },
    Chapter {
        title: "Frames",
        lead: "Drawing is not a phase that follows every task. It is one more source of tasks.",
        entries: &[&RENDER_OPPORTUNITY, &RENDER_IS_TASK, &RENDER_STEPS, &RAF_SNAPSHOT, &RAF_CANCEL],
    },
    Chapter {
        title: "Idle periods, priorities and locks",
        lead: "These APIs let a program say that work can wait. None promises when it runs.",
        entries: &[
            &IDLE_START,
            &IDLE_OPTIONAL,
            &IDLE_INVOKE,
            &IDLE_TIMEOUT,
            &SCHED_PRIORITY,
            &SCHED_VS_LOOP,
            &SCHED_POST,
            &SCHED_YIELD,
            &LOCK_GRANT,
        ],
    },
    Chapter { title: "Messages", lead: "A message is the most direct way to queue a task.", entries: MESSAGES },
    Chapter {
        title: "Workers",
        lead: "A worker shares no object with its page, so neither can interrupt the other.",
        entries: WORKERS,
    },
    Chapter {
        title: "Databases",
        lead: "IndexedDB works beside the loop, and all tabs and workers share it. Only a transaction keeps others out.",
        entries: DATABASES,
    },
    Chapter {
        title: "Iframes",
        lead: "A page in a page keeps its own objects, and takes its own time to come.",
        entries: IFRAMES,
    },
    Chapter { title: "Tabs", lead: "The same page can be open twice, and then races with itself.", entries: TABS },
    Chapter {
        title: "Events",
        lead: "An event is no task at all, only a series of calls made by whoever dispatches it.",
        entries: EVENTS,
    },
    Chapter {
        title: "The document and the user",
        lead: "Changing the document is synchronous. Observers hear of it in a microtask, and the user acts in tasks.",
        entries: DOCUMENT,
    },
    Chapter {
        title: "Styles and layout",
        lead: "A change of style takes effect later, most often in a frame. Its events and its observers follow from there.",
        entries: RENDERING,
    },
    Chapter {
        title: "Loading a page",
        lead: "The parser is a series of tasks, and scripts run in it, beside it and after it.",
        entries: LOADING,
    },
    Chapter {
        title: "Errors",
        lead: "An exception is reported within its turn. A rejection is given until a later task to find a handler.",
        entries: &[&ERROR_REPORT, &ERROR_ORDER, &REJECTION_NOTIFY, &REJECTION_RACE, &REJECTION_HANDLED],
    },
    Chapter {
        title: "Modules",
        lead: "Loading is done by the network, and running by the rules for promises.",
        entries: &[&MODULE_ORDER, &MODULE_AWAIT, &IMPORT_DYNAMIC],
    },
    Chapter {
        title: "Starvation and fairness",
        lead: "A loop is *starved* when one turn never ends. An endless series of turns starves nothing, provided \
            that the browser is fair, and only fair runs count as outcomes.",
        entries: &[
            &STARVE_MICROTASK,
            &STARVE_SYNC,
            &STARVE_PRIORITY,
            &ENDLESS_NOT_STARVING,
            &FAIR_NONE,
            &FAIR_QUEUES,
            &FAIR_WORLD,
            &FAIR_TIME,
        ],
    },
    Chapter {
        title: "Node.js",
        lead: "Under `--host node` the loop is libuv's. It picks no queue, but goes round fixed phases; what is left open \
            is the clock, and when I/O ends. The rules for promises and for fairness are the same.",
        entries: NODE,
    },
    Chapter {
        title: "Node's threads",
        lead: "Each worker thread has Node's loop for itself, and reaches the others only by messages.",
        entries: loopcheck_node::worker_threads::manual::THREADS,
    },
];
