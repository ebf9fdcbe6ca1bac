//! `net-connections`: under `@connections`, requests wait for one that is free.

use loopcheck_script::{JsResult, Vm};

use super::exchange::{self, Exchange};
use super::manual::NET_CONNECTIONS;
use crate::api::browser;
use crate::browser::Scope;

/// A choice has no more alternatives.
const MOST_WAITING: u8 = u8::MAX;

/// The limit is the client's, so the server's own requests have none.
fn limit(vm: &mut Vm) -> Option<usize> {
    let browser = browser(vm);
    browser.options.surroundings.connections.filter(|_| browser.scope != Scope::Server).map(|limit| limit as usize)
}

fn has_one_free(vm: &mut Vm) -> bool {
    limit(vm).is_none_or(|limit| {
        let coming = exchange::in_parallel(vm).filter(|(_, task)| task.exchange().is_some_and(Exchange::uses_http));
        coming.count() + browser(vm).world.network.server.exchanges().count() < limit
    })
}

/// Sends a new request, or has it wait.
pub(super) fn admit(vm: &mut Vm, exchange: Exchange) -> JsResult<()> {
    if limit(vm).is_some() && browser(vm).scope == Scope::Worker {
        return Err(vm.unsupported("a worker's request under `@connections`"));
    }
    if !exchange.uses_http() || has_one_free(vm) {
        return exchange.send(vm);
    }
    vm.assume(
        "Under @connections, a request takes a free connection as it is made, and keeps it until it is aborted or the task of its response starts.",
    );
    browser(vm).cite(&NET_CONNECTIONS);
    let waiting = &mut browser(vm).world.network.waiting;
    if waiting.len() == usize::from(MOST_WAITING) {
        return Err(vm.unsupported(format!("a run with more than {MOST_WAITING} requests that wait for a connection")));
    }
    waiting.insert(waiting.partition_point(|other| other.url <= exchange.url), exchange);
    Ok(())
}

/// Call it when a request is no longer in flight. Any that waits may be next: browsers rank them by kind and method.
pub(super) fn release(vm: &mut Vm) -> JsResult<()> {
    while let count @ 1.. = browser(vm).world.network.waiting.len()
        && has_one_free(vm)
    {
        let next = browser(vm).choose(count as u8);
        browser(vm).world.network.waiting.remove(next).send(vm)?;
    }
    Ok(())
}
