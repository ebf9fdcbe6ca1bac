//! Whether a turn has contradicted what its search takes for granted.

use loopcheck_script::DataAbstraction;

use crate::realm::Realm;
use crate::{Assumption, Speculations, Stop};

/// In milliseconds. A frame's timestamp, or a reading of Node's, is not quite the present.
const SPAN_MARGIN: i64 = 25;

pub(crate) fn check_speculations(realm: &mut Realm) -> Result<(), Stop> {
    let (revealed, list) = (realm.vm.take_revealed(), realm.host().turn.needs_order);
    if !revealed.is_empty() || list.is_some() {
        let mut symmetry = realm.host().options.symmetry.clone().expect("nothing else is anonymous or unordered");
        symmetry.ordered_lists.extend(list);
        symmetry.revealed.iter_mut().for_each(|known| known.extend(&revealed));
        return Err(Stop::Asymmetric(Box::new(symmetry)));
    }
    if let Some(uses) = realm.vm.take_new_uses() {
        return Err(Stop::Used(Box::new(uses)));
    }
    let known = realm.host().options.drift.as_ref().map(DataAbstraction::generation);
    if known.is_some_and(|known| known != realm.vm.drift().generation()) {
        return Err(Stop::Drifted(Box::new(realm.vm.drift().clone())));
    }
    let ids_leaked = realm.vm.ids_leaked();
    let host = realm.host();
    let has_company = host.commons.loops > 0 && !host.has_node_loop();
    let (speculations, assumptions) = (host.options.speculations, &mut host.turn.transcript.assumptions);
    if has_company && !speculations.loops_share_time {
        assumptions.insert(Assumption::SeparateClocks);
    }
    let left = Speculations {
        ids_are_opaque: speculations.ids_are_opaque && !ids_leaked,
        clock_is_unread: speculations.clock_is_unread && !host.turn.has_read_run_length,
        file_times_are_unread: speculations.file_times_are_unread && !host.turn.has_read_file_time,
        styles_are_unheard: speculations.styles_are_unheard && !host.turn.hears_styles,
        delays_are_exact: speculations.delays_are_exact && !host.turn.has_range,
        delays_are_untested: speculations.delays_are_untested && !host.turn.has_tested_delay,
        // What is sampled for want of another speculation may not be once that has failed.
        forks_are_few: speculations.forks_are_few
            && (host.turn.has_read_run_length || !assumptions.iter().any(|it| matches!(it, Assumption::Sampled(_)))),
        longest_span: match host.turn.longest_span {
            longer if longer > speculations.longest_span && host.options.drift.is_some() => longer + SPAN_MARGIN,
            _ => speculations.longest_span,
        },
        others_are_silent: speculations.others_are_silent && !host.turn.broke_silence,
        loops_share_time: speculations.loops_share_time
            && !(has_company && [Assumption::BusyWait, Assumption::Pause].iter().any(|it| assumptions.contains(it))),
        ..speculations
    };
    if left == speculations { Ok(()) } else { Err(Stop::Misspeculated(left)) }
}
