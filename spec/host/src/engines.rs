//! Sets of engines, among which the text of the standards counts as one.

use loopcheck_event_loop::Engine;

use crate::{Platform, Quirks};

/// `None` is the text, which for Node is Node 26.10.
pub const ENGINES: [Option<Engine>; 5] =
    [None, Some(Engine::Chromium), Some(Engine::Firefox), Some(Engine::Node20), Some(Engine::Node26_15)];

/// Those that would have made a run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Engines {
    ruled_out: u8,
}

impl Engines {
    pub(crate) fn of(is_in: impl Fn(Option<Engine>) -> bool) -> Self {
        Engines { ruled_out: ENGINES.into_iter().zip(0..).map(|(engine, bit)| u8::from(!is_in(engine)) << bit).sum() }
    }

    pub(crate) fn only(engine: Option<Engine>) -> Self {
        Self::of(|other| other == engine)
    }

    /// The text comes first.
    pub fn iter(self) -> impl Iterator<Item = Option<Engine>> {
        ENGINES.into_iter().zip(0..).filter(move |(_, bit)| self.ruled_out >> bit & 1 == 0).map(|(engine, _)| engine)
    }

    pub fn has(self, engine: Option<Engine>) -> bool {
        self.iter().any(|other| other == engine)
    }
}

impl Platform {
    pub fn has(self, engine: Option<Engine>) -> bool {
        engine.is_none_or(|engine| engine.is_node() == (self == Platform::Node))
    }
}

impl crate::Model {
    /// Those that a search covers. An engine of the other platform stands for the text.
    pub fn engines(&self) -> Engines {
        match self.quirks {
            Quirks::All => Engines::of(|engine| self.platform.has(engine)),
            Quirks::Of(engine) if self.platform.has(Some(engine)) => Engines::only(Some(engine)),
            Quirks::Of(_) | Quirks::None => Engines::only(None),
        }
    }
}
