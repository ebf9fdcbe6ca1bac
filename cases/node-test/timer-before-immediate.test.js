// An immediate is no way to wait for a 0 ms timer: either may run first. Waiting for the event itself is.
// @host node
// @expect assertion
const assert = require("node:assert/strict");
const { EventEmitter, once } = require("node:events");
const { beforeEach, describe, it } = require("node:test");

describe("a job", () => {
  let job;

  beforeEach(() => {
    job = new EventEmitter();
    setTimeout(() => {
      job.isDone = true;
      job.emit("done");
    }, 0);
  });

  it("is done after an immediate", async () => {
    await new Promise(setImmediate);
    assert.ok(job.isDone);
  });
});

describe("another job", () => {
  it("is done when it says so", async () => {
    const job = new EventEmitter();
    setTimeout(() => job.emit("done", 42), 0);
    assert.deepEqual(await once(job, "done"), [42]);
  });
});
