//! Taking the [footprint](crate::dependence) of whole turns, and naming what it touches across states.

use loopcheck_script::{Standing, Value};

use crate::by_type::digest;
use crate::dependence::close;
use crate::touches::Watch;
use crate::{Executable, Footprint, Resource, State, Thing, Turn};

impl Executable {
    /// The footprint of some work. The last countdown on each of the tallies in `joins` leaves what follows it to a
    /// task of its own.
    pub fn watching<T>(&mut self, joins: &[Resource], work: impl FnOnce(&mut Self) -> T) -> (T, Footprint) {
        for realm in &mut self.realms {
            realm.host().watch = Some(Box::new(Watch::new(joins)));
        }
        let (result, mut whole) = (work(self), Footprint::default());
        for realm in &mut self.realms {
            close(&mut realm.vm);
            let part = realm.host().watch.take().expect("it was put there").into_footprint();
            whole.touches.extend(part.touches);
            whole.appended.extend(part.appended);
            whole.sites.extend(part.sites);
            whole.heaps.extend(part.heaps);
            whole.countdown = whole.countdown.or(part.countdown);
            whole.is_pinned |= part.is_pinned;
            whole.is_wide |= part.is_wide;
            whole.has_run_out |= part.has_run_out;
        }
        whole.touches.sort_unstable();
        whole.touches.dedup();
        (result, whole)
    }

    /// What names each of these in all states of this one's identity. If a turn is left `out`, what only its task can
    /// reach is unreachable.
    pub fn standings(&mut self, state: &State, out: Option<Turn>, resources: &[Resource]) -> Vec<Standing> {
        let mut standings = Vec::new();
        for own in resources.chunk_by(|one, other| one.on == other.on) {
            let value = |resource: &Resource| match resource.thing {
                Thing::Lasting(_) | Thing::Named(_) => None,
                Thing::Young(cell) => Some(Value::Object(cell)),
                Thing::Timer(id) => Some(Value::Id(id)),
            };
            let (on, values) = (own[0].on, Vec::from_iter(own.iter().filter_map(value)));
            let mut found = match state.parts.loops.get(&on).filter(|_| !values.is_empty()) {
                None => Vec::new(),
                Some(agent) => {
                    let realm = &mut self.realms[agent.realm];
                    realm.enter(&mut state.parts.clone(), on);
                    let host = realm.host();
                    host.commons = Default::default();
                    out.iter().filter(|turn| turn.on == on).for_each(|turn| host.world.event_loop.take_out(turn.start));
                    realm.vm.standings(&values)
                }
            }
            .into_iter();
            standings.extend(own.iter().map(|resource| match resource.thing {
                Thing::Lasting(cell) => Standing::Lasting(digest(cell)),
                Thing::Named(name) => Standing::Lasting(name),
                _ => found.next().unwrap_or(Standing::Unreachable),
            }));
        }
        standings
    }

    /// For each, a number that it has in every state for as long as nothing changes it. Others may have that number too.
    pub fn signatures(&mut self, state: &State, resources: &[Resource]) -> Vec<u64> {
        let mut entered = None;
        let signature = |&Resource { on, thing }: &Resource| match (thing, state.parts.loops.get(&on)) {
            (Thing::Young(cell), Some(agent)) => {
                let realm = &mut self.realms[agent.realm];
                if entered.replace(on) != Some(on) {
                    realm.vm.restore(&agent.heap);
                }
                realm.vm.signature(cell)
            }
            (Thing::Lasting(cell), _) => digest((on, cell)),
            (Thing::Named(name), _) => digest((on, name)),
            _ => 0,
        };
        resources.iter().map(signature).collect()
    }
}
