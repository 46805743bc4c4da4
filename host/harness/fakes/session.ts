import { FORMATS, type Line, since } from './lines.ts'

/** packages/core/session/src/index.ts: what the package exports. `buildForkSeed` is in fork.ts, from 0.1.7. */
export function sessionModule(line: Line) {
  function buildForkSeed(events, boundary) {
    const marker = { type: 'session/end-seed', seq: boundary + 1, time: events[boundary].time }
    return [...events.slice(0, boundary + 1), { ...marker, data: { inherited: true } }]
  }
  return { SESSION_FORMAT_VERSION: FORMATS[line], buildForkSeed: since('0.1.7', line) ? buildForkSeed : undefined }
}

/** packages/core/session/src/index.ts, 0.1.0-rc.8 to 0.2.2: what the constructor demands of a seed. */
function checkSeed(line: Line, { seed = [], meta, inheritedEventCount }) {
  if (seed.some(({ seq }, index) => seq !== index)) throw new Error('the seed has a gap')
  if (!since('0.1.5', line)) return
  if ('seedLength' in meta) throw new Error('a header has no seedLength')
  if (!meta.isSeeded) {
    if (inheritedEventCount) throw new Error('only a seeded session inherits events')
    return
  }
  const marked = since('0.1.7', line) && seed[inheritedEventCount]?.data.inherited
  if (inheritedEventCount !== seed.length && !marked) throw new Error('the seed does not end at its inherited cut')
}

export function createSession(line: Line, options, createdAt: number) {
  checkSeed(line, options)
  const { sessionId: id, seed = [], meta } = options
  const log = [...seed]
  const header = { id, version: FORMATS[line], createdAt, ...(since('0.1.5', line) && { isSeeded: false }), ...meta }
  const session = {
    id,
    header,
    ...(since('0.1.5', line) ? { snapshotEvents: () => [...log] } : { events: log }),
    append(type, data) {
      // packages/session/session-format-v3-to-v4/src/message-sources.ts, from 0.1.7.
      const kind = type === 'user/message' && data.source.kind
      if (since('0.1.7', line) && kind === 'plugin') throw new Error('format 4 refuses the source kind "plugin"')
      if (line === 'unknown' && kind && kind !== 'user') throw new Error('format 5 refuses every other source')
      log.push({ type, data, seq: log.length, time: Date.now() })
    },
  }
  return { session, log }
}

/** packages/session-query/session-query/src/index.ts. From 0.1.5, `readSession` fails for a fork. */
export function sessionQuery(line: Line, stored: Map<string, { session; log }>, observing: Set<object>) {
  return {
    listSessions: async () => [...stored.values()].map(({ session }) => ({ header: session.header })),
    async readSession(id) {
      const { session, log } = stored.get(id)
      if (session.header.isSeeded) throw new Error('the seed does not end at its inherited cut')
      return { session: session.header, events: log }
    },
    ...(since('0.1.5', line) && {
      async observeSession(id) {
        const { session, log } = stored.get(id)
        const observation = { header: session.header, events: log, [Symbol.dispose]: () => observing.delete(log) }
        observing.add(log)
        return observation
      },
    }),
  }
}

/** docs/upgrade-guide/v0.2.2-rc.3/session-fork-source: the shared prefix must be the parent's stored events. */
export function checkParentSource({ seed, parentSource: { sessionId, endSeq } }, stored: Map<string, { log }>) {
  const { log } = stored.get(sessionId)
  if (endSeq > log.length || seed.slice(0, endSeq).some((event, index) => event !== log[index])) {
    throw new Error('SESSION_FORK_PREFIX_NOT_PERSISTED')
  }
}
