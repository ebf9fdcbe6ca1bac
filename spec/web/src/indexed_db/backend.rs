//! What all agents share of a database: its line of requests, its connections, and the locks of its transactions.
//!
//! It takes each step as soon as it can, and tells the agent by a [`Notice`]. That loses no order, since the task which follows
//! takes any time. Nothing here has an id: an agent's requests are answered in order, and equal locks are interchangeable.

use std::collections::{BTreeMap, VecDeque};

use loopcheck_host::{LoopId, MAIN};
use loopcheck_script::Parcel;

pub type StoreId = u32;

#[derive(Clone, Debug, Default, Hash)]
pub struct Database {
    /// 0 while it does not exist.
    pub version: u64,
    pub schema: Option<Parcel>,
    /// Until another agent asks for it, the main one keeps the contents in its own heap. They cost less there, and a random
    /// id keeps its unknown order.
    pub is_shared: bool,
    pub contents: BTreeMap<StoreId, Parcel>,
    /// The agent of each, sorted.
    connections: Vec<LoopId>,
    line: VecDeque<Request>,
    /// In the order in which the transactions were made.
    locks: Vec<Lock>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Wish {
    Open(Option<u64>),
    Delete,
}

#[derive(Clone, Debug, Hash)]
struct Request {
    /// `None` once that has ended.
    agent: Option<LoopId>,
    wish: Wish,
    progress: Progress,
}

#[derive(Clone, Debug, Hash)]
enum Progress {
    New,
    /// For the `connections` that there were to close. `unheard` are the agents that have yet to fire `versionchange`.
    Waiting {
        unheard: Vec<LoopId>,
        is_ignored: bool,
        was_blocked: bool,
        connections: usize,
    },
    /// Its agent upgrades or deletes the database.
    Running,
}

/// What a transaction asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub agent: LoopId,
    pub scope: Vec<StoreId>,
    pub writes: bool,
}

#[derive(Clone, Debug, Hash)]
struct Lock {
    claim: Claim,
    stage: Stage,
}

/// The last two keep out only the agent's own later transactions, whose events must follow this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Waiting,
    Held,
    Released,
    /// Aborted while it waited.
    Withdrawn,
}

#[derive(Clone, Debug)]
pub enum Notice {
    /// The answers to the agent's oldest request.
    Opened(Snapshot),
    TooOld(Change),
    Blocked(Change),
    Upgrade(Change, Option<Parcel>),
    MayDelete,
    Deleted(Change),
    /// For each of its connections.
    VersionChange(Change),
    /// The transaction at this place among the agent's waiting ones has its lock.
    Start(usize),
    /// It must hand over the contents.
    Share,
}

pub type Snapshot = (u64, Option<Parcel>);
/// The database's version, and the one that is asked for.
pub type Change = (u64, Option<u64>);
pub type Notices = Vec<(LoopId, Notice)>;

impl Claim {
    fn excludes(&self, other: &Claim) -> bool {
        (self.writes || other.writes) && self.scope.iter().any(|store| other.scope.contains(store))
    }
}

impl Database {
    pub fn is_blank(&self) -> bool {
        self.version == 0 && self.line.is_empty() && self.connections.is_empty()
    }

    pub fn ask(&mut self, agent: LoopId, wish: Wish) -> Notices {
        let is_first_guest = agent != MAIN && !self.is_shared;
        let mut notices = Vec::from_iter((is_first_guest && self.version > 0).then_some((MAIN, Notice::Share)));
        self.is_shared |= is_first_guest;
        self.line.push_back(Request { agent: Some(agent), wish, progress: Progress::New });
        notices.extend(self.advance());
        notices
    }

    /// The agent has fired `versionchange`. It `ignores` that if some connection was not closed afterwards.
    pub fn hear(&mut self, agent: LoopId, ignores: bool) -> Notices {
        if let Some(Request { progress: Progress::Waiting { unheard, is_ignored, .. }, .. }) = self.line.front_mut() {
            unheard.retain(|&other| other != agent);
            *is_ignored |= ignores;
        }
        self.advance()
    }

    /// Whether one has closed of the connections that the request at the front waits for.
    pub fn has_any_closed(&self) -> bool {
        let progress = self.line.front().map(|request| &request.progress);
        matches!(progress, Some(Progress::Waiting { connections, .. }) if *connections > self.connections.len())
    }

    pub fn close(&mut self, agent: LoopId) -> Notices {
        self.disconnect(agent);
        self.advance()
    }

    /// With the new version if it has committed. Otherwise its connection is closed.
    pub fn end_upgrade(&mut self, agent: LoopId, outcome: Option<Snapshot>) -> Notices {
        self.line.pop_front();
        match outcome {
            Some(snapshot) => (self.version, self.schema) = snapshot,
            None => self.disconnect(agent),
        }
        self.advance()
    }

    /// For the request at the front, which [may](Notice::MayDelete).
    pub fn delete(&mut self) -> Notices {
        let notices = self.erase();
        [notices, self.advance()].concat()
    }

    /// Whether the agent has changes under way that the backend might still commit without it.
    pub fn is_written_by(&self, agent: LoopId) -> bool {
        let is_live = |lock: &&Lock| matches!(lock.stage, Stage::Waiting | Stage::Held);
        self.locks.iter().filter(is_live).any(|lock| lock.claim.agent == agent && lock.claim.writes)
            || self.line.front().is_some_and(|it| it.agent == Some(agent) && matches!(it.progress, Progress::Running))
    }

    /// The agent has ended. Of all that it has asked for, only a deletion needs it no more.
    pub fn leave(&mut self, agent: LoopId) -> Notices {
        self.locks.retain(|lock| lock.claim.agent != agent);
        self.connections.retain(|&other| other != agent);
        self.line.iter_mut().for_each(|request| request.agent = request.agent.filter(|&other| other != agent));
        [self.grant(), self.hear(agent, false)].concat()
    }

    fn connect(&mut self, agent: LoopId) {
        self.connections.insert(self.connections.partition_point(|&other| other < agent), agent);
    }

    fn disconnect(&mut self, agent: LoopId) {
        self.connections.binary_search(&agent).into_iter().for_each(|place| _ = self.connections.remove(place));
    }

    fn erase(&mut self) -> Notices {
        let version = std::mem::take(&mut self.version);
        (self.schema, self.contents) = Default::default();
        let agent = self.line.pop_front().and_then(|request| request.agent);
        Vec::from_iter(agent.map(|agent| (agent, Notice::Deleted((version, None)))))
    }

    /// `idb-open` and `idb-upgrade`.
    ///
    /// <https://w3c.github.io/IndexedDB/#opening>, <https://w3c.github.io/IndexedDB/#deleting-a-database>
    fn advance(&mut self) -> Notices {
        let mut notices = Vec::new();
        while let Some(Request { agent, wish, progress }) = self.line.front_mut() {
            let wanted =
                if let Wish::Open(wanted) = *wish { Some(wanted.unwrap_or(self.version.max(1))) } else { None };
            let change = (self.version, wanted);
            match (&mut *progress, *agent, wanted) {
                (Progress::New | Progress::Running, None, Some(_)) => _ = self.line.pop_front(),
                (Progress::New, Some(agent), Some(wanted)) if wanted <= self.version => {
                    self.line.pop_front();
                    if wanted < self.version {
                        notices.push((agent, Notice::TooOld(change)));
                    } else {
                        self.connect(agent);
                        notices.push((agent, Notice::Opened((self.version, self.schema.clone()))));
                    }
                }
                (Progress::New, _, None) if self.version == 0 => notices.extend(self.erase()),
                (Progress::New, ..) => {
                    let mut unheard = self.connections.clone();
                    unheard.dedup();
                    notices.extend(unheard.iter().map(|&other| (other, Notice::VersionChange(change))));
                    let connections = self.connections.len();
                    *progress = Progress::Waiting { unheard, is_ignored: false, was_blocked: false, connections };
                }
                (Progress::Waiting { unheard, is_ignored, was_blocked, .. }, agent, _) => {
                    // Chromium does not wait to hear from the other agents.
                    if let Some(agent) = agent.filter(|agent| *is_ignored && !*was_blocked && !unheard.contains(agent))
                    {
                        *was_blocked = true;
                        notices.push((agent, Notice::Blocked(change)));
                    }
                    if !unheard.is_empty() || !self.connections.is_empty() {
                        break;
                    }
                    *progress = Progress::Running;
                    match agent {
                        Some(agent) if wanted.is_some() => {
                            self.connect(agent);
                            notices.push((agent, Notice::Upgrade(change, self.schema.clone())));
                        }
                        _ => notices.extend(agent.map(|agent| (agent, Notice::MayDelete))),
                    }
                }
                (Progress::Running, None, None) => notices.extend(self.erase()),
                (Progress::Running, Some(_), _) => break,
            }
        }
        notices
    }

    // `idb-order`: <https://w3c.github.io/IndexedDB/#transaction-scheduling>

    /// Whether it has its lock at once.
    pub fn lock(&mut self, claim: Claim) -> bool {
        let is_free = self.is_free(self.locks.len(), &claim);
        self.locks.push(Lock { claim, stage: if is_free { Stage::Held } else { Stage::Waiting } });
        is_free
    }

    pub fn release(&mut self, claim: &Claim) -> Notices {
        self.find(claim, Stage::Held).into_iter().for_each(|place| self.locks[place].stage = Stage::Released);
        self.grant()
    }

    /// For the one at this place among the agent's waiting transactions.
    pub fn withdraw(&mut self, agent: LoopId, place: usize) -> Notices {
        let mut waiting = self.locks.iter_mut().filter(|it| it.claim.agent == agent && it.stage == Stage::Waiting);
        waiting.nth(place).into_iter().for_each(|lock| lock.stage = Stage::Withdrawn);
        self.grant()
    }

    /// The transaction fires its last event.
    pub fn forget(&mut self, claim: &Claim, stage: Stage) -> Notices {
        self.find(claim, stage).into_iter().for_each(|place| _ = self.locks.remove(place));
        self.grant()
    }

    fn find(&self, claim: &Claim, stage: Stage) -> Option<usize> {
        self.locks.iter().position(|lock| lock.stage == stage && lock.claim == *claim)
    }

    fn is_free(&self, place: usize, claim: &Claim) -> bool {
        let counts = |it: &&Lock| it.claim.agent == claim.agent || matches!(it.stage, Stage::Waiting | Stage::Held);
        !self.locks[..place].iter().filter(counts).any(|earlier| earlier.claim.excludes(claim))
    }

    fn grant(&mut self) -> Notices {
        let (mut notices, mut left_waiting) = (Vec::new(), BTreeMap::<LoopId, usize>::new());
        for place in 0..self.locks.len() {
            let Lock { claim, stage: Stage::Waiting } = &self.locks[place] else { continue };
            let before = left_waiting.entry(claim.agent).or_default();
            if self.is_free(place, claim) {
                notices.push((claim.agent, Notice::Start(*before)));
                self.locks[place].stage = Stage::Held;
            } else {
                *before += 1;
            }
        }
        notices
    }
}
