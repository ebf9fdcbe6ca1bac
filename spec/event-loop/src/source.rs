//! The task sources: <https://html.spec.whatwg.org/#generic-task-sources>

/// `source-merge`: sharing a queue only removes orders, so each source has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Timer,
    DomManipulation,
    /// Holds the input that is still to come, in order. The user takes any time, so it has no deadline.
    UserInteraction,
    Networking,
    Rendering,
    PostedMessage,
    /// `port-unshipped`: all local ports together.
    Port,
    /// Holds the idle callbacks that an idle period has made runnable.
    Idle,
    /// The one queue that is not first in, first out (`sched-priority`).
    Scheduler,
    /// `port-shipped`: the program can make any number of further sources.
    Channel(u32),
}

impl Source {
    /// Those that every loop has.
    pub const ALL: [Self; 9] = [
        Self::Timer,
        Self::DomManipulation,
        Self::UserInteraction,
        Self::Networking,
        Self::Rendering,
        Self::PostedMessage,
        Self::Port,
        Self::Idle,
        Self::Scheduler,
    ];

    /// Its place in [`Source::ALL`], after which come the channels.
    #[inline]
    pub fn number(self) -> u32 {
        match self {
            Self::Timer => 0,
            Self::DomManipulation => 1,
            Self::UserInteraction => 2,
            Self::Networking => 3,
            Self::Rendering => 4,
            Self::PostedMessage => 5,
            Self::Port => 6,
            Self::Idle => 7,
            Self::Scheduler => 8,
            Self::Channel(number) => Self::ALL.len() as u32 + number,
        }
    }

    /// Whether only the world's rules queue tasks here. Otherwise they never do.
    pub fn is_fed_in_parallel(self) -> bool {
        matches!(self, Self::Timer | Self::Networking | Self::Rendering)
    }

    /// Whether a program can queue any task here. The other sources have rules of their own.
    pub(crate) fn is_open(self) -> bool {
        !self.is_fed_in_parallel() && !matches!(self, Self::Idle | Self::Scheduler)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Timer => "timer",
            Self::DomManipulation => "DOM manipulation",
            Self::UserInteraction => "user interaction",
            Self::Networking => "networking",
            Self::Rendering => "rendering",
            Self::PostedMessage => "posted message",
            Self::Port => "port",
            Self::Idle => "idle-task",
            Self::Scheduler => "posted task",
            Self::Channel(_) => "channel",
        }
    }
}
