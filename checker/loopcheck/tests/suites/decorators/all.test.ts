import assert from "node:assert/strict";
import { Colour, Engine, Plan } from "./parts";

const log: string[] = [];
const note =
  (name: string): any =>
  (_: object, key?: string, more?: unknown) =>
    void log.push(`${name} ${key} ${typeof more === "object" ? "descriptor" : more}`);

it("passes in TypeScript's order", () => {
  @note("outer")
  @note("inner")
  class A {
    @note("static") static one = 1;
    @note("field") two?: number;
    constructor(@note("given") three: number) {}
    @note("method") four(five: number, @note("parameter") six: number) {}
  }
  assert.deepEqual(log.splice(0), [
    "field two undefined",
    "parameter four 1",
    "method four descriptor",
    "static one undefined",
    "given undefined 0",
    "inner undefined undefined",
    "outer undefined undefined",
  ]);
});

it("passes with what decorators return", () => {
  const twice = (_: object, __: string, { value }: PropertyDescriptor) => ({ value: () => 2 * value() });
  const counted = (_: object, key: string): any => ({ set: (value: number) => log.push(`${key} = ${value}`) });
  const marked = (Base: any): any =>
    class extends Base {
      static isMarked = true;
    };
  @marked
  class A {
    @counted size = 3;
    @twice two() {
      return 2;
    }
    static self(): any {
      return A;
    }
  }
  assert.deepEqual([new A().two(), A.self().isMarked, log.splice(0)], [4, true, ["size = 3"]]);
});

it("passes with the types as metadata", () => {
  const types: unknown[] = [];
  (Reflect as any).metadata = (_: string, type: unknown) => () => void types.push(type);
  class A {
    @note("") engine!: Engine;
    @note("") async drive(plan: Plan, colour: Colour, speed: 1 | 2, name: string | null, stops: Date[]) {}
  }
  assert.deepEqual(types, [Engine, Promise, [Object, String, Number, Object, Array], Function]);
});

it("passes with parameter properties before fields", () => {
  class A {
    second = this.first + 1;
    constructor(public first: number) {}
  }
  class B extends A {
    fourth = this.third + 1;
    constructor(public third: number) {
      super(1);
    }
  }
  assert.equal(JSON.stringify(new B(3)), `{"first":1,"second":2,"third":3,"fourth":4}`);
});
