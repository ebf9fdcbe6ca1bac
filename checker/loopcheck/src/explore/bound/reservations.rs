//! What a state remembers of the turns that the [reduction](super::reduction) has put first, so that the rest of the search
//! can check that nothing could have come before them and conflicted.
//!
//! A turn that goes first **reserves** what it has touched. Its **insiders** are the tasks that cannot run unless it, or a
//! rival that was tried beside it, has run: those that follow from them, and the task that follows a `Promise.all` for
//! which one of them has counted. Any other task is an outsider, and must not conflict with the reservation.

use std::hash::{Hash, Hasher};

use loopcheck_host::{Footprint, Resource, Touch};
use loopcheck_script::Standing;
use xxhash_rust::xxh3::Xxh3;

/// Stands for turns that are alike. All of them go first, or none does.
pub type Class = usize;

#[derive(Clone)]
struct Group {
    /// By their obligations.
    insiders: Vec<u64>,
    tallies: Vec<Resource>,
    /// Each with the class that is to blame if it is broken.
    touches: Vec<(Touch, Class)>,
}

#[derive(Clone, Default)]
pub struct Reservations {
    groups: Vec<Group>,
    /// Whether any turn has gone first on the way here.
    pub has_reduced: bool,
}

/// How a turn has changed what is pending.
pub struct Succession {
    pub actor: u64,
    pub started: Vec<u64>,
    /// The queues that it has added to, which may have been pending before.
    pub appended: Vec<u64>,
    /// The tally that it counted down, and the task that follows if that was the last.
    pub countdown: Option<(Resource, Option<u64>)>,
}

impl Reservations {
    pub fn tallies(&self) -> Vec<Resource> {
        self.groups.iter().flat_map(|group| group.tallies.iter().copied()).collect()
    }

    /// An observer is no actor, and is an outsider to all.
    pub fn check(&self, actor: Option<u64>, footprint: &Footprint) -> Result<(), Class> {
        let others = self.groups.iter().filter(|group| actor.is_none_or(|actor| !group.insiders.contains(&actor)));
        let is_broken = |(touch, _): &&(Touch, Class)| footprint.of(touch.resource).any(|it| it.conflicts_with(touch));
        others.flat_map(|group| &group.touches).find(is_broken).map_or(Ok(()), |&(_, class)| Err(class))
    }

    pub fn reserve(&mut self, insiders: Vec<u64>, touches: &[Touch], class: Class) {
        self.has_reduced = true;
        self.groups.push(Group {
            insiders,
            tallies: Vec::new(),
            touches: touches.iter().map(|&it| (it, class)).collect(),
        });
    }

    pub fn follow(&mut self, Succession { actor, started, appended, countdown }: &Succession, footprint: &Footprint) {
        for Group { insiders, tallies, touches } in &mut self.groups {
            touches.retain(|(touch, _)| !footprint.has_replaced(touch.resource));
            tallies.retain(|&tally| !footprint.has_replaced(tally));
            let is_inside = insiders.contains(actor);
            if is_inside {
                insiders.extend(started);
            } else {
                insiders.retain(|it| !appended.contains(it));
            }
            match *countdown {
                Some((tally, None)) if is_inside && !footprint.has_replaced(tally) => tallies.push(tally),
                Some((tally, Some(join))) if tallies.contains(&tally) => {
                    tallies.retain(|&it| it != tally);
                    insiders.push(join);
                }
                _ => {}
            }
        }
    }

    /// Drops what can no longer matter, and gives a digest of the rest that is the same in all states of one identity.
    pub fn settle(&mut self, pending: &[u64], standings: impl FnOnce(&[Resource]) -> Vec<Standing>) -> u128 {
        for group in &mut self.groups {
            group.insiders.retain(|it| pending.contains(it));
            group.insiders.sort_unstable();
            group.insiders.dedup();
        }
        self.groups.retain(|group| group.insiders.len() < pending.len() && !group.touches.is_empty());

        let reserved = self.groups.iter().flat_map(|group| &group.touches).map(|(touch, _)| touch.resource);
        let mut resources: Vec<_> = reserved.chain(self.tallies()).collect();
        resources.sort_unstable();
        resources.dedup();
        let standings = standings(&resources);
        let name = |resource: Resource| (resource.on, standings[resources.partition_point(|&it| it < resource)]);
        for Group { tallies, touches, .. } in &mut self.groups {
            touches.retain(|(touch, _)| name(touch.resource).1 != Standing::Unreachable);
            tallies.retain(|&tally| name(tally).1 != Standing::Unreachable);
            tallies.sort_unstable();
            tallies.dedup();
        }
        self.merge_groups();

        let of_group = |Group { insiders, tallies, touches }: &Group| {
            let positions = sorted(insiders.iter().map(|actor| pending.iter().position(|it| it == actor)));
            let touches = sorted(touches.iter().map(|(touch, _)| (name(touch.resource), touch.key, touch.mode)));
            (positions, sorted(tallies.iter().map(|&tally| name(tally))), touches)
        };
        let mut hasher = Xxh3::new();
        sorted(self.groups.iter().map(of_group)).hash(&mut hasher);
        hasher.write_u8(self.has_reduced.into());
        hasher.digest128()
    }

    /// Those with the same insiders become one.
    fn merge_groups(&mut self) {
        self.groups.retain(|group| !group.touches.is_empty());
        self.groups.sort_by(|one, other| (&one.insiders, &one.tallies).cmp(&(&other.insiders, &other.tallies)));
        self.groups.dedup_by(|later, kept| {
            let is_same = (&later.insiders, &later.tallies) == (&kept.insiders, &kept.tallies);
            kept.touches.extend(later.touches.iter().filter(|_| is_same));
            is_same
        });
        for group in &mut self.groups {
            group.touches.sort_unstable();
            group.touches.dedup_by_key(|(touch, _)| *touch);
        }
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items
}
