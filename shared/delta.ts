// The difference between two JSON values, so that a reader who has the first need not be sent the second.

/** A new value, which is missing for a field that has gone, or the changes inside a list or an object. */
export type Delta = { value?: unknown } | { inside: Record<string, Delta>; length?: number }

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null

/** Returns undefined if the two values are equal. An object that both values share is not searched. */
export function deltaBetween(before: unknown, after: unknown): Delta | undefined {
  if (before === after) return undefined
  if (!isContainer(before) || !isContainer(after) || Array.isArray(before) !== Array.isArray(after)) {
    return { value: after }
  }
  const inside: Record<string, Delta> = {}
  for (const key of Array.isArray(after) ? after.keys() : Object.keys({ ...before, ...after })) {
    const delta = deltaBetween(before[key], after[key])
    if (delta) inside[key] = delta
  }
  if (Array.isArray(after) && after.length !== before.length) return { inside, length: after.length }
  return Object.keys(inside).length > 0 ? { inside } : undefined
}

/** Applies a delta without changing `before`. The result shares its unchanged parts with `before`. */
export function withDelta(before: unknown, delta: Delta | undefined): unknown {
  if (!delta) return before
  if (!('inside' in delta)) return delta.value
  const after = (Array.isArray(before) ? before.slice(0, delta.length) : { ...Object(before) }) as Record<
    string,
    unknown
  >
  for (const [key, inner] of Object.entries(delta.inside)) {
    after[key] = withDelta(after[key], inner)
    if (after[key] === undefined) delete after[key]
  }
  return after
}
