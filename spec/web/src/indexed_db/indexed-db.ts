// The library's start, and the steps of `indexedDB`'s methods: https://w3c.github.io/IndexedDB/#factory-interface

import { here, provide } from '../scripted/primitives.ts';
import { fail, interfaces, operation, toText, toWhole } from './idb-binding.ts';
import './idb-database.ts';
import { compare, toKey } from './idb-keys.ts';
import { backend, hasCompany, later } from './idb-natives.ts';
import { ask, notify } from './idb-opening.ts';
import { mayCommitAlone } from './idb-transactions.ts';

const { Promise } = globalThis;

function open(givenName: unknown, givenVersion: unknown) {
  const name = toText(givenName);
  const version = givenVersion === undefined ? undefined : toWhole(givenVersion, 'unsigned long long');
  if (version === 0) fail('TypeError', 'The version provided must not be 0.');
  return ask(name, version);
}

function databases() {
  const place = here();
  return new Promise(resolve =>
    later('idb-open', 'the list of databases', place, () => {
      const list = backend.versions().map(([name, version]) => ({ name, version }));
      // Another agent may make it stale on its way.
      if (hasCompany()) later('idb-open', 'the arrival of the list of databases', place, () => resolve(list));
      else resolve(list);
    }),
  );
}

/** Rust has checked the receiver. */
function method(name: string, required: number, steps: (first: unknown, second: unknown) => unknown) {
  return operation('IDBFactory', name, [required, (_, first, second) => steps(first, second)], () => undefined);
}

provide('indexed-db', interfaces, {
  open: method('open', 1, open),
  deleteDatabase: method('deleteDatabase', 1, name => ask(toText(name), null)),
  databases,
  cmp: method('cmp', 2, (first, second) => compare(toKey(first), toKey(second))),
  notify,
  mayCommitAlone,
});
