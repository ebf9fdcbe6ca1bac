//! The variables that a closure captures.

use std::hash::{Hash, Hasher};

use crate::Ref;

const FEW: usize = 3;

/// Most closures capture so few that these need no allocation.
#[derive(Clone, Debug)]
pub(crate) enum Captures {
    Few(u8, [Ref; FEW]),
    Many(Box<[Ref]>),
}

impl Captures {
    /// `None` if `locate` fails for one of `variables`.
    #[inline(always)]
    pub fn try_of<V: Copy>(variables: &[V], locate: impl Fn(V) -> Option<Ref>) -> Option<Self> {
        const SPARE: Ref = Ref(0);
        Some(match *variables {
            [] => Captures::Few(0, [SPARE; FEW]),
            [first] => Captures::Few(1, [locate(first)?, SPARE, SPARE]),
            [first, second] => Captures::Few(2, [locate(first)?, locate(second)?, SPARE]),
            [first, second, third] => Captures::Few(3, [locate(first)?, locate(second)?, locate(third)?]),
            _ => Captures::Many(variables.iter().map(|&variable| locate(variable)).collect::<Option<_>>()?),
        })
    }

    pub fn of(cells: &[Ref]) -> Self {
        Self::try_of(cells, Some).expect("each is there")
    }

    pub fn cells(&self) -> &[Ref] {
        match self {
            Captures::Few(count, cells) => &cells[..usize::from(*count)],
            Captures::Many(cells) => cells,
        }
    }

    /// It may give anything for an index that is out of range.
    #[inline(always)]
    pub fn get(&self, index: u16) -> Option<Ref> {
        match self {
            Captures::Few(_, cells) => cells.get(usize::from(index)).copied(),
            Captures::Many(cells) => cells.get(usize::from(index)).copied(),
        }
    }
}

impl Hash for Captures {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cells().hash(state);
    }
}
