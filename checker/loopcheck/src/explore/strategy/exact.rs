//! The search that tells all states apart.
//!
//! It would use up its limits on a program whose states have no end. So at growing depths it makes a *probe*: a short
//! search [under data abstraction](super::abstracted). If that is complete and has a cycle, this one stops early.

use super::abstracted::{Share, complete};
use super::job::{Job, Strategy};
use crate::explore::explored::Explored;
use crate::explore::search::{Reached, Search, is_cut_short};
use crate::load::Program;
use crate::problem::Problem;

pub struct Exact {
    pub probes: Probes,
    /// If the probe's lines have holes, it still goes on until it has either this depth or this many states. It may yet
    /// end, and would then know every printed number.
    pub patience: Size,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub depth: usize,
    pub states: usize,
}

pub struct Probes {
    pub first_depth: usize,
    /// Each is made so many times deeper than the last.
    pub growth: usize,
    /// The first comes sooner if a search of whole states reaches both of these.
    pub or_first_at: Size,
    pub share: Share,
    /// So many states of the transition cache cost as much as one whole state.
    pub cached_states_per_whole: usize,
}

impl Probes {
    /// How many states a probe gets now, if one is due. `last` is the depth at which one last was.
    fn due(
        &self,
        Reached { depth, states, is_cached, foresees_depth }: Reached,
        last: &mut Option<usize>,
    ) -> Option<usize> {
        if foresees_depth {
            return last.is_none().then_some(self.share.at_least);
        }
        let is_wide = !is_cached && depth >= self.or_first_at.depth && states >= self.or_first_at.states;
        last.map_or(is_wide || depth >= self.first_depth, |last| depth >= self.growth * last).then_some(())?;
        let share = self.share.of(if is_cached { states / self.cached_states_per_whole } else { states });
        // With no more states than the last, it would only fail in the same way.
        (last.replace(depth).is_none() || share > self.share.at_least).then_some(share)
    }
}

impl Strategy for Exact {
    fn run(&self, job: &mut Job) -> Result<Option<Explored>, Problem> {
        let Job { directives, settings, ref budget, ref mut abstraction, ref mut abstracted, .. } = *job;
        // Up to there, depth is no sign of a run without end.
        let first_depth = self.probes.first_depth.max(settings.ordinary_turns.map_or(0, |turns| turns + turns / 2));
        let (mut probes, mut last_probe) = (Probes { first_depth, ..self.probes }, None);
        let mut sources = job.program.source_count();
        let mut goes_on = |program: &mut Program, extent: Reached| {
            // Nor is it while the program still loads new code.
            if std::mem::replace(&mut sources, program.source_count()) < sources {
                probes.first_depth = probes.first_depth.max(extent.depth + self.probes.first_depth);
            }
            if abstracted.is_none()
                && let Some(share) = probes.due(extent, &mut last_probe)
            {
                let (max_states, abstraction) = (settings.max_states.min(share), Some(&mut *abstraction));
                *abstracted = complete(Search { directives, settings, budget, max_states, abstraction }, program);
            }
            let is_small = extent.depth < self.patience.depth && extent.states < self.patience.states;
            abstracted.as_ref().is_none_or(|it| !it.graph.has_cycle() || is_small && it.system.has_holes())
        };
        let search = Search { directives, settings, budget, max_states: settings.max_states, abstraction: None };
        let explored = search.run(job.program, &mut goes_on)?;
        if is_cut_short(&explored.graph) {
            job.partial = Some(explored);
            return Ok(None);
        }
        Ok(Some(explored))
    }
}
