//! `net-connections`: under `@connections`, requests wait for one that is free.

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::{JsResult, Vm};

use super::environment::Connections;
use super::exchange::{self, Client, Exchange};
use super::manual::NET_CONNECTIONS;
use crate::network::environment::environment;
use crate::surroundings::surroundings;

/// A choice has no more alternatives.
const MOST_WAITING: u8 = u8::MAX;

fn limit(vm: &mut Vm) -> Option<usize> {
    surroundings(vm)
        .connections
        .filter(|_| environment(vm).connections != Connections::Unlimited)
        .map(|limit| limit as usize)
}

pub(super) fn is_limited(vm: &mut Vm) -> bool {
    limit(vm).is_some()
}

/// The kind of each request that has a connection.
fn in_flight(vm: &mut Vm) -> Vec<(bool, bool)> {
    let coming = exchange::in_parallel(vm).filter_map(|(_, task)| task.exchange().filter(|it| it.uses_http()));
    let mut kinds: Vec<_> = coming.map(kind).collect();
    kinds.extend(super::server::exchanges(vm).map(kind));
    kinds
}

fn free(vm: &mut Vm) -> usize {
    limit(vm).map_or(usize::MAX, |limit| limit.saturating_sub(in_flight(vm).len() + super::wires::held_connections(vm)))
}

/// Engines rank requests, and pass them to the network, by these.
fn kind(exchange: &Exchange) -> (bool, bool) {
    (exchange.method == "GET", matches!(exchange.client, Client::Xhr(_)))
}

/// Sends a new request, or has it wait.
pub(super) fn admit(vm: &mut Vm, exchange: Exchange) -> JsResult<()> {
    if limit(vm).is_none() || !exchange.uses_http() {
        return exchange.send(vm);
    } else if environment(vm).connections == Connections::Shared {
        return Err(vm.unsupported("a worker's request under `@connections`"));
    }
    // Whether a request is overtaken shows only when later ones are made, so such an engine holds back all of them.
    let host = host_of(vm);
    if host.has_quirk(Quirk::RequestOvertaking) && host.is_version_2() {
        if host.state::<super::State>().unranked.is_empty() {
            let steps = Steps::new(&[], |vm, _| rank(vm));
            let task = Task::new("the handing out of connections", None, &NET_CONNECTIONS, steps);
            host.queue_task(Source::DomManipulation, task);
        }
        host.state::<super::State>().unranked.push(exchange);
        return Ok(());
    }
    send_or_wait(vm, exchange)
}

/// Hands out the free connections. Requests of one kind keep their order.
pub(super) fn rank(vm: &mut Vm) -> JsResult<()> {
    let mut left = std::mem::take(&mut host_of(vm).state::<super::State>().unranked);
    while !left.is_empty() {
        let is_oldest_of_its_kind = |&index: &usize| left[..index].iter().all(|it| kind(it) != kind(&left[index]));
        let rivals: Vec<usize> = (0..left.len()).filter(is_oldest_of_its_kind).collect();
        let is_contested = (1..left.len()).contains(&free(vm));
        let next = if is_contested { rivals[host_of(vm).choose(rivals.len() as u8)] } else { 0 };
        host_of(vm).label(|| format!("request {} of {} gets a connection first", next + 1, left.len()));
        send_or_wait(vm, left.remove(next))?;
    }
    Ok(())
}

fn send_or_wait(vm: &mut Vm, exchange: Exchange) -> JsResult<()> {
    if free(vm) > 0 {
        return exchange.send(vm);
    }
    if in_flight(vm).into_iter().any(|other| other != kind(&exchange)) {
        // The answer is known from the start of the run. To ask says that this is where it matters.
        host_of(vm).has_quirk(Quirk::RequestOvertaking);
    }
    vm.assume(
        "Under @connections, a request keeps its connection until it is aborted or the task of its response starts. \
        A streamed response keeps it to its end.",
    );
    host_of(vm).cite(&NET_CONNECTIONS);
    let waiting = &mut host_of(vm).state::<super::State>().waiting;
    if waiting.len() == usize::from(MOST_WAITING) {
        return Err(vm.unsupported(format!("a run with more than {MOST_WAITING} requests that wait for a connection")));
    }
    waiting.insert(waiting.partition_point(|other| other.url <= exchange.url), exchange);
    Ok(())
}

/// Call it when a request is no longer in flight. Any that waits may be next: browsers rank them by kind and method.
pub(super) fn release(vm: &mut Vm) -> JsResult<()> {
    while let count @ 1.. = host_of(vm).state::<super::State>().waiting.len()
        && free(vm) > 0
    {
        let next = host_of(vm).choose(count as u8);
        host_of(vm).label(|| format!("waiting request {} of {count} gets the connection", next + 1));
        host_of(vm).state::<super::State>().waiting.remove(next).send(vm)?;
    }
    Ok(())
}
