// Jest runs tests in a realm of their own. So there, an error that one of Node's modules makes is no `instanceof Error`.

/** For each prototype of an error, that of Node's own realm. It is empty unless the realms are apart. */
const twins = new Map<object, object>();

export function ofNode<T extends Error>(error: T): T {
  const twin = twins.get(Object.getPrototypeOf(error));
  return twin ? Object.setPrototypeOf(error, twin) : error;
}

/** What Node's own code takes for an error. */
export const isError = (value: unknown): value is Error =>
  value instanceof Error || Object.prototype.isPrototypeOf.call(twins.get(Error.prototype) ?? {}, value as object);

/** `classes` are Node's own kinds of error. */
export function separateRealms(classes: { prototype: object }[]): void {
  for (const Kind of [Error, TypeError, RangeError]) {
    const twin = Object.create(twins.get(Error.prototype) ?? Object.prototype);
    const constructor = { [Kind.name]: function () {} }[Kind.name];
    Object.defineProperties(twin, Object.getOwnPropertyDescriptors(Kind.prototype));
    twins.set(Kind.prototype, Object.assign(twin, { constructor: Object.assign(constructor, { prototype: twin }) }));
  }
  for (const { prototype } of classes) Object.setPrototypeOf(prototype, twins.get(Error.prototype)!);
}
