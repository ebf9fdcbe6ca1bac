// The project's own parts of Jest, which run as they are: `expect`, mocks, fake timers, tables and snapshots.

import { createRequire, loading } from './commonjs.ts';
import type { Job } from './job.ts';
import { basename, dirname, findPackage, join, majorVersion } from './resolve.ts';
import { type Callback, refuse } from '../internal/natives.ts';

const WAY = ['jest', '@jest/core', 'jest-config', 'jest-circus', 'jest-runtime'];
/** What `jest-snapshot` loads only to write snapshots into a test's own text. */
const FOR_WRITING =
  /^(@babel\/(?!code-frame)|babel-preset|prettier|synckit|@jest\/transform)|\/node_modules\/@babel\/(?!code-frame)/;
const SNAPSHOT_MATCHERS = [
  'toMatchSnapshot',
  'toMatchInlineSnapshot',
  'toThrowErrorMatchingSnapshot',
  'toThrowErrorMatchingInlineSnapshot',
];

const unused: any = new Proxy(function () {}, { get: () => unused, apply: () => refuse('writing a snapshot') });

export class JestPackages {
  #job: Job;
  #snapshots?: any;
  major: number;
  expect: any;
  mocker: any;

  constructor(job: Job) {
    this.#job = job;
    loading.formOf = () => 'plain';
    loading.provide = (request, from) =>
      from.includes('/jest-snapshot/') && FOR_WRITING.test(request) ? [unused] : undefined;
    this.major = majorVersion(job.root, WAY, 'jest-mock') ?? refuse('running tests of Jest, which is not installed,');
    if (this.major < 27) refuse(`Jest ${this.major}`);
    const exports = this.load('expect');
    const expect = (this.expect = exports.expect ?? exports);
    this.mocker = new (this.load('jest-mock').ModuleMocker)(globalThis);

    // Snapshots take long to load, and most files have none.
    const load = () => this.snapshots;
    const later = (name: string): [string, Callback] => [
      name,
      function (this: object, ...values) {
        return load()[name].call(Object.assign(this, { snapshotState: expect.getState().snapshotState }), ...values);
      },
    ];
    this.expect.extend(Object.fromEntries(SNAPSHOT_MATCHERS.map(later)));
    this.expect.addSnapshotSerializer = (serializer: unknown) => this.snapshots.addSerializer(serializer);
  }

  load(name: string): any {
    const way =
      name === 'expect' || name === 'jest-each'
        ? WAY.slice(0, -1).concat(name === 'expect' ? '@jest/expect' : [])
        : WAY;
    const file = findPackage(this.#job.root, way, name) ?? refuse(`Jest without its package \`${name}\``);
    return createRequire(file)(file);
  }

  /** `jest-snapshot`, once it is set up for this file. A snapshot that is missing passes, and is not written. */
  get snapshots(): any {
    if (this.#snapshots) return this.#snapshots;
    const [snapshots, { file, options }] = [(this.#snapshots = this.load('jest-snapshot')), this.#job];
    const usual = this.major >= 29 ? { escapeString: false, printBasicPrototype: false } : {};
    const snapshotState = new snapshots.SnapshotState(join(dirname(file), '__snapshots__', `${basename(file)}.snap`), {
      updateSnapshot: 'new',
      snapshotFormat: { ...usual, ...options.snapshotFormat },
      rootDir: options.rootDir,
    });
    this.expect.extend(Object.fromEntries(SNAPSHOT_MATCHERS.map(name => [name, snapshots[name]])));
    this.expect.setState({ snapshotState });
    return snapshots;
  }
}
