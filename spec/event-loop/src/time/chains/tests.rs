use std::collections::BTreeMap;

use quickcheck::{Gen, QuickCheck};

use super::*;
use crate::time::Deadline;
use crate::time::timeline::Stamp;

/// Clocks with chains, and the same with a variable for each, which are the plain matrices.
struct Pair {
    sparse: Clocks,
    dense: Clocks,
    timers: Vec<Deadline>,
    tasks: Vec<Deadline>,
}

fn unchained(clocks: &Clocks) -> Clocks {
    let mut copy = clocks.clone();
    copy.unchain_all();
    copy
}

fn canonical(clocks: &Clocks) -> Vec<(Vec<Bound>, Vec<usize>)> {
    let mut forms: Vec<_> = clocks.zones.iter().map(|zone| clocks.canonical(zone)).collect();
    forms.sort();
    forms
}

impl Pair {
    fn both<T: PartialEq + std::fmt::Debug>(&mut self, step: impl Fn(&mut Clocks) -> T) -> T {
        let [sparse, dense] = [&mut self.sparse, &mut self.dense].map(step);
        self.dense.unchain_all();
        assert_eq!(sparse, dense);
        assert_eq!(unchained(&self.sparse).zones, self.dense.zones);
        dense
    }

    fn set(&mut self, delay: u32) {
        let since = self.both(|clocks| clocks.add_timer(delay));
        self.timers.push(Deadline { since, delay, is_backdated: false });
    }

    /// A turn that starts with a timer or a task, if one can start, and leaves some more.
    fn turn(&mut self, [start, action, number]: [u8; 3]) {
        let mut ready = Vec::from_iter(0..self.timers.len());
        ready.retain(|&index| {
            let timer = self.timers[index];
            self.both(|clocks| (clocks.can_be_due(timer), clocks.timer_can_start(timer))).1
        });
        if let Some(task) = self.tasks.pop() {
            self.both(|clocks| clocks.remove_task(task));
        } else if !ready.is_empty() && start < 240 {
            let timer = self.timers.remove(ready[usize::from(start) % ready.len()]);
            self.both(|clocks| clocks.reach_timer(timer));
            if start % 32 == 0 {
                let since = self.both(|clocks| clocks.add_round(timer, 9));
                self.timers.push(Deadline { since, delay: 9, is_backdated: true });
            }
            self.both(|clocks| clocks.remove_timer(timer));
        }
        match action % 32 {
            0..3 if !self.timers.is_empty() => {
                let timer = self.timers.remove(usize::from(number) % self.timers.len());
                self.both(|clocks| clocks.remove_timer(timer));
            }
            3 if self.dense.zones.len() < 4 => self.both(|clocks| clocks.spend_up_to(number.into())),
            4 if self.dense.zones.len() < 4 => self.both(|clocks| clocks.spend(u32::from(number % 32))),
            5 => {
                let since = self.both(Clocks::add_task);
                self.tasks.push(Deadline { since, delay: 0, is_backdated: false });
            }
            6 => self.both(|clocks| {
                clocks.add_stamp(Stamp(0));
                clocks.assume(None, Some(Stamp(0)), Bound::below(number.into()));
                clocks.extrapolate(5);
                clocks.forget_stamp(Stamp(0));
            }),
            _ => {}
        }
        if self.timers.len() < 14 {
            self.set([100, 100, 100, 70, 130, 40][usize::from(number) % 6]);
            (action > 48 && !self.timers.iter().any(|timer| timer.delay < 10)).then(|| self.set(u32::from(number % 9)));
        }
        self.both(Clocks::pass);
    }
}

/// Also, two sets of zones have one canonical form exactly if they have the same matrices.
fn chains_change_no_zone(has_origin: bool, turns: Vec<[u8; 3]>) {
    let [sparse, dense] = [(); 2].map(|()| Clocks::new(Some(2), has_origin));
    let (mut pair, mut forms) = (Pair { sparse, dense, timers: Vec::new(), tasks: Vec::new() }, BTreeMap::new());
    for turn in turns {
        pair.turn(turn);
        if pair.dense.clocks.len() > FEW_CLOCKS {
            assert_eq!(canonical(&pair.sparse), canonical(&pair.dense));
            assert_eq!(*forms.entry(canonical(&pair.sparse)).or_insert(pair.dense.zones.clone()), pair.dense.zones);
            pair.dense.zones.iter().for_each(|zone| assert_eq!(rebuilt(&pair.dense, zone), *zone));
        }
    }
}

/// The zone that the canonical form describes.
fn rebuilt(dense: &Clocks, zone: &Zone) -> Zone {
    let ((bounds, ranks), first) = (dense.canonical(zone), dense.first_variable());
    let kept: Vec<_> = (0..=first).chain(ranks.iter().map(|rank| first + rank)).chain([zone.size() - 1]).collect();
    let neighbours = (first..zone.size() - 1).flat_map(|a| [(a, a + 1), (a + 1, a)]);
    let pairs = neighbours.chain(kept.iter().flat_map(|&a| kept.iter().map(move |&b| (a, b))));
    let mut rebuilt = Zone::unconstrained(zone.size());
    pairs.zip(bounds).for_each(|((a, b), bound)| assert!(rebuilt.constrain(a, b, bound)));
    rebuilt
}

#[test]
fn chained_clocks_stand_for_the_plain_matrix() {
    QuickCheck::new().rng(Gen::from_size_and_seed(80, 7)).tests(300).quickcheck(chains_change_no_zone as fn(_, _));
}

#[test]
fn a_timer_that_each_round_leaves_behind_takes_no_variable() {
    let (mut clocks, mut long) = (Clocks::new(Some(4), false), Vec::new());
    let run = |clocks: &mut Clocks, since, delay| {
        let timer = Deadline { since, delay, is_backdated: false };
        clocks.pass();
        assert!(clocks.timer_can_start(timer) && clocks.in_zones.len() <= 4, "{:?}", clocks.in_zones);
        clocks.reach_timer(timer);
        clocks.remove_timer(timer);
    };
    for _ in 0..200 {
        long.push(clocks.add_timer(30_000));
        let since = clocks.add_timer(10);
        run(&mut clocks, since, 10);
    }
    long.into_iter().for_each(|since| run(&mut clocks, since, 30_000));
}
