//! How a run ends, and what it has printed by then.

use loopcheck_host::{Ending, FindingKind, Line, Transcript};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ends {
    Idle,
    Never,
    Starved,
    Blocked,
    /// Node ended the process early.
    Exit,
}

impl Ends {
    /// Indexed by the discriminant, which is the search's tag for it.
    pub const ALL: [Ends; 5] = [Ends::Idle, Ends::Never, Ends::Starved, Ends::Blocked, Ends::Exit];

    /// For a turn that never ends, and so has a finding of this kind.
    pub fn stuck_by(kind: FindingKind) -> Ends {
        if kind == FindingKind::BlockingLoop { Ends::Blocked } else { Ends::Starved }
    }

    pub fn is_finite(self) -> bool {
        matches!(self, Ends::Idle | Ends::Exit)
    }
}

/// A turn's lines before its loop, and the loop's, each as short as it can be.
pub fn split_lines(transcript: &Transcript) -> (&[Line], &[Line]) {
    let lines = &transcript.lines[..];
    let Ending::Endless { repeats_from, .. } = transcript.ending else { return (lines, &[]) };
    let round = lines.len() - repeats_from;
    let repeats_after = |index: usize, period: usize| lines[index].general() == lines[index + period].general();
    let is_period = |&period: &usize| {
        round.is_multiple_of(period) && (repeats_from..lines.len() - period).all(|index| repeats_after(index, period))
    };
    let Some(period) = (1..=round).find(is_period) else { return (lines, &[]) };
    let start = (0..repeats_from).rfind(|&index| !repeats_after(index, period)).map_or(0, |last| last + 1);
    (&lines[..start], &lines[start..start + period])
}
