//! Small finite programs, in which each callback prints its own letter and then does a few things.

use quickcheck::{Arbitrary, Gen};

/// A number in an operation is the index of a callback.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Timeout(usize, u32),
    /// It clears itself in its last run.
    Interval {
        callback: usize,
        delay: u32,
        runs: usize,
    },
    Clear(usize),
    Message(usize),
    PortMessage(usize),
    Fetch(usize),
    Frame(usize),
    Busy(u32),
}

/// Callback 0 is the main script, which prints nothing. The others are `a`, `b`, `c` and so on.
#[derive(Clone, Debug)]
pub struct Script(pub Vec<Vec<Op>>);

impl Script {
    pub fn ops(&self, callback: usize) -> &[Op] {
        self.0.get(callback).map_or(&[], Vec::as_slice)
    }

    /// Whether the callback, having run so often, is an interval that now clears itself.
    pub fn is_last_run(&self, index: usize, count: usize) -> bool {
        self.0
            .iter()
            .flatten()
            .any(|op| matches!(*op, Op::Interval { callback, runs, .. } if (callback, runs) == (index, count)))
    }
}

pub fn letter(callback: usize) -> Option<char> {
    (callback > 0).then(|| char::from(b'a' + callback as u8 - 1))
}

impl Arbitrary for Script {
    fn arbitrary(g: &mut Gen) -> Self {
        let mut below = |end: usize| usize::from(u16::arbitrary(g)) % end;
        let size = 3 + below(4);
        let mut bodies = vec![Vec::new(); size];
        // An interval schedules nothing, so that every callback is scheduled once.
        let mut parents = vec![0];
        for callback in 1..size {
            let parent = if below(3) == 0 { 0 } else { parents[below(parents.len())] };
            let delay = below(9) as u32;
            let op = match below(12) {
                0 => Op::Message(callback),
                1 => Op::PortMessage(callback),
                2 => Op::Fetch(callback),
                3 => Op::Frame(callback),
                4 => Op::Interval { callback, delay, runs: 2 },
                _ => Op::Timeout(callback, delay),
            };
            if !matches!(op, Op::Interval { .. }) {
                parents.push(callback);
            }
            bodies[parent].push(op);
        }
        for _ in 0..below(4) {
            let op = if below(4) == 0 { Op::Clear(1 + below(size - 1)) } else { Op::Busy(1 + below(9) as u32) };
            let body = &mut bodies[below(size) / (1 + below(2))];
            body.insert(below(body.len() + 1), op);
        }
        Self(bodies)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let places = self.0.iter().enumerate().flat_map(|(body, ops)| (0..ops.len()).map(move |op| (body, op)));
        let without = |(body, op): (usize, usize)| {
            let mut smaller = self.clone();
            smaller.0[body].remove(op);
            smaller
        };
        Box::new(places.map(without).collect::<Vec<_>>().into_iter())
    }
}
