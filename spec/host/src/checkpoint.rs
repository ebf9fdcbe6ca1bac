//! A program that starts where a single run of it has [paused](loopcheck_event_loop::node::NodeLoop::pause).
//!
//! What the run has read and drawn until then are plain numbers, and its heap is the base. So a search from there costs
//! nothing for what went before, and is like that of any program, as are its replays.

use loopcheck_script::Vm;

use crate::event_loop::Loop;
use crate::realm::WORTH_FREEZING;
use crate::state::Parts;
use crate::{Executable, Host, MAIN, State};

#[derive(Clone, Debug)]
pub struct Checkpoint {
    parts: Parts,
}

impl State {
    pub(crate) fn is_resumed(&self) -> bool {
        self.parts.loops.get(&MAIN).and_then(|main| main.world.event_loop.node()).is_some_and(|it| it.is_paused())
    }
}

impl Executable {
    /// `state` is a paused one of this executable, which makes a single run and keeps the time. Many packages name
    /// `WeakRef` and never make one, so one that `is_hopeful` is frozen in spite of that.
    pub fn checkpoint(&mut self, state: &State, is_hopeful: bool) -> Checkpoint {
        let (mut parts, main) = (state.parts.clone(), &mut self.realms[0]);
        main.enter(&mut parts, MAIN);
        main.host().start_clocks_again();
        main.leave(&mut parts);
        if main.vm.unfrozen_cells() > WORTH_FREEZING {
            main.freeze(&mut parts, MAIN, if is_hopeful { Vm::freeze_hopefully } else { Vm::freeze_start });
        }
        Checkpoint { parts }
    }

    /// The state in which this executable goes on from a checkpoint of the same program, once `amend` has seen its host.
    pub fn state_at(&mut self, checkpoint: &Checkpoint, amend: impl FnOnce(&mut Host)) -> State {
        let Loop::Node(fresh) = Loop::new(self.realms[0].host().profile.event_loop, self.options()) else {
            unreachable!("only Node's loop pauses")
        };
        let mut parts = checkpoint.parts.clone();
        for (&id, worker) in checkpoint.parts.loops.iter().filter(|(id, _)| **id != MAIN) {
            let realm = &mut self.realms[worker.realm];
            realm.enter(&mut parts, id);
            realm.host().node_loop().go_on_as(&fresh);
            realm.leave(&mut parts);
        }
        self.amended(parts, |host| {
            host.node_loop().go_on_as(&fresh);
            amend(host);
        })
    }

    /// The same for the state in which the program starts.
    pub fn amend_start(&mut self, initial: &State, amend: impl FnOnce(&mut Host)) -> State {
        self.amended(initial.parts.clone(), amend)
    }

    fn amended(&mut self, mut parts: Parts, amend: impl FnOnce(&mut Host)) -> State {
        let main = &mut self.realms[0];
        main.enter(&mut parts, MAIN);
        amend(main.host());
        main.leave(&mut parts);
        State { is_initial: true, ..self.assemble(parts) }
    }
}

impl Checkpoint {
    /// Whether the run has read a clock, and so may hold numbers that tell what time it is.
    pub fn knows_the_time(&self) -> bool {
        self.parts.loops[&MAIN].world.clock.is_set != [false; 2]
    }

    /// How many milliseconds later than usual `Date` reads.
    pub fn later_date(&self) -> i64 {
        self.parts.commons.later_start[0] / 1000
    }
}
