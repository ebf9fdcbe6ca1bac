//! Whose rules a run follows: the text's, or an engine's. A run leaves that open until it meets a departure, and then
//! goes both ways.

use loopcheck_event_loop::{Engine, Quirk};

use crate::{Assumption, Engines, Host, Platform};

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
