//! Whose rules a run follows: the text's, or an engine's. A run leaves that open until it meets a departure, and then
//! goes both ways.

use loopcheck_event_loop::{Engine, Quirk};

use crate::{Assumption, Host, Platform, Quirks};

/// `None` is the text, which for Node is Node 26.10.
pub const ENGINES: [Option<Engine>; 5] =
    [None, Some(Engine::Chromium), Some(Engine::Firefox), Some(Engine::Node20), Some(Engine::Node26_15)];

/// Those that would have made a run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Engines {
    ruled_out: u8,
}

impl Engines {
    fn of(is_in: impl Fn(Option<Engine>) -> bool) -> Self {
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

impl Host {
    fn engines(&self) -> Engines {
        match (self.commons.engines, self.options.model.engines()) {
            (narrowed, _) if narrowed != Engines::default() => narrowed,
            (_, all) if self.is_symbolic() => all,
            (_, all) => Engines::only(all.iter().next().flatten()),
        }
    }

    /// Tells the loop whose rules to apply. Any that is left will do, since they agree on all that has been asked.
    pub(crate) fn follow_engine(&mut self) {
        let engines = self.engines();
        if let Some(event_loop) = self.world.event_loop.html_mut() {
            event_loop.follow(engines.iter().next().flatten(), engines.iter().any(|engine| engine.is_some()));
        }
    }

    /// Whether the run's engine is one of these.
    fn is_among(&mut self, is_one: impl Fn(Option<Engine>) -> bool) -> bool {
        let engines = self.engines();
        let first = is_one(engines.iter().next().flatten());
        if engines.iter().all(|engine| is_one(engine) == first) {
            return first;
        }
        let answer = first == (self.fork(2) == 0);
        let left = Engines::of(|engine| engines.has(engine) && is_one(engine) == answer);
        self.commons.engines = left;
        self.follow_engine();
        self.tell(|| {
            let names: Vec<_> = left.iter().map_while(|engine| engine.map(Engine::name)).collect();
            if names.is_empty() {
                "the text is followed".into()
            } else {
                format!("the engine is {}", names.join(" or "))
            }
        });
        answer
    }

    pub fn follows(&mut self, engine: Engine) -> bool {
        self.is_among(|other| other == Some(engine))
    }

    /// Whether to depart from the text here. Ask only where the answer can make a difference, since the search goes both
    /// ways.
    pub fn has_quirk(&mut self, quirk: Quirk) -> bool {
        let platform = self.options.model.platform;
        if !quirk.description().1.iter().any(|&engine| platform.has(Some(engine))) {
            return false;
        }
        self.turn.transcript.assumptions.insert(Assumption::Quirk(quirk));
        if platform == Platform::Node && !self.is_version_2() {
            return self.has_quirk_in_version_1(quirk);
        }
        self.is_among(|engine| quirk.is_of(engine))
    }

    /// Whether the run may yet turn out to have this quirk.
    pub fn may_have_quirk(&self, quirk: Quirk) -> bool {
        self.engines().iter().any(|engine| quirk.is_of(engine))
    }
}
