// What is left undone or unsent to save time, and that the answers are the same for it.
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished } from 'vitest'
import { GIT } from '../../e2e/support/project.ts'
import { createTimelineReader } from '../../shared/timeline-reader.ts'
import { Evictions } from '../capture/evictions.ts'
import { Engine } from '../engine/engine.ts'
import { write } from './chat.ts'
import { Relay } from './relay.ts'
import { test } from './test-host.ts'

const asJson = (value) => JSON.parse(JSON.stringify(value))

/** A page that follows a conversation's timeline, and notes the size of each reply. */
function openPage(chat) {
  const sizes: number[] = []
  const call = async (name, request) => {
    const reply = JSON.stringify(await chat.rpc(name, request))
    sizes.push(reply.length)
    return JSON.parse(reply)
  }
  const read = createTimelineReader({ call }, { session: chat.id })
  return { sizes, read: async () => (await read(new AbortController().signal)).value }
}

test('a page that is sent only changes has the timeline that a newly started host would give it', async ({
  host,
  chat,
}) => {
  const changes = [
    () => chat.playNumbered(1, 2, 3),
    () => chat.command('/rewind mark here'),
    () => chat.restore('/rewind revert 3'),
    async () => (await chat.restore('/rewind 2')).play('Other', write('other.txt', 'x')),
    () => chat.ask('purge', { path: '1.txt' }),
    () => chat.ask('delete', { target: chat.id }),
  ]
  const page = openPage(chat)
  for (const change of changes) {
    await page.read()
    await change()
    const { revision: _old, storeBytes: _before, ...followed } = await page.read()
    await host.load()
    const { revision: _new, storeBytes: _after, ...fresh } = asJson(await chat.ask('timeline'))
    expect(followed).toStrictEqual(fresh)
  }
})

test('the latest turns of a long conversation come first, each as the whole timeline has it', async ({
  chat,
  workspace,
}) => {
  const git = (line: string) => chat.byHand(`${GIT} ${line}`)
  const logUncaptured = (count: number) => {
    for (const turn of Array.from({ length: count }, (_, index) => chat.turns.length + index + 1))
      chat.turns.push({ turn, key: `key-${turn}`, prompt: 'Uncaptured', origin: 'user', at: 0, steps: new Map() })
  }
  git('init --quiet')
  logUncaptured(60)
  await chat.playNumbered(1, 2)
  git('commit --allow-empty --message First')
  await chat.command('/rewind mark between')
  git('commit --allow-empty --message Second')
  writeFileSync(join(workspace, 'mine.txt'), 'mine')
  await chat.playNumbered(3)
  logUncaptured(48)
  await chat.playNumbered(4)

  const latest = await chat.ask('timeline', { follow: true, isLatestEnough: true })
  const whole = await chat.ask('timeline')

  expect([latest.earlierTurns, latest.turns]).toStrictEqual([62, whole.turns.slice(62)])
  expect(latest.turns[0]).toMatchObject({ counts: { files: 2 }, outside: { files: 1 }, headMoveBefore: {} })
  expect(latest.cursor).toBeUndefined()
  expect(whole.turns.filter(({ counts }) => counts.files === 2)).toHaveLength(4)
})

test('the update after a step has nothing of the earlier turns', async ({ chat }) => {
  for (let turn = 0; turn < 12; turn++) await chat.play('A long prompt. '.repeat(20), write('a.txt', `${turn}`))
  const page = openPage(chat)
  await chat.begin('More')
  await page.read()

  await chat.use(write('b.txt', 'x'))
  await chat.recorder.settled()

  expect((await page.read()).turns.at(-1).steps).toMatchObject([{ tools: ['write b.txt'], files: 1 }])
  expect(page.sizes[0]).toBeGreaterThan(12_000)
  expect(page.sizes[1]).toBeLessThan(2000)
})

test('a status without shares has all else that a whole one has', async ({ chat }) => {
  await chat.playNumbered(1, 2)
  const whole = await chat.ask('status')
  const { points, workspaces } = whole.usage

  const brief = await chat.ask('status', { maxPoints: points - 1 })

  expect(brief).toMatchObject({ lacksShares: true, usage: { points, sessions: [] } })
  expect(brief.usage.workspaces).toHaveLength(workspaces.length)
  expect({ ...brief, lacksShares: undefined, usage: whole.usage }).toEqual(whole)
  expect((await chat.ask('status', { maxPoints: points })).usage.sessions).toEqual(whole.usage.sessions)
})

test('no tool waits for an eviction, and the next one takes up its work', async ({ host, chat, relay }) => {
  await host.load({ maxStoreBytes: 1 })
  await chat.begin('First')
  const eviction = relay.stall('evict')
  host.ended(chat.id)
  await eviction.struck

  await chat.playNumbered(2)

  expect((await chat.ask('timeline')).turns.map(({ state }) => state)).toEqual(['missing', 'complete'])
  expect(host.warnings).toEqual([])
})

test('only a tool that could destroy the repository waits for its copy', async ({ chat, relay }) => {
  chat.byHand(`git init -q && echo one > a && git add a && ${GIT} commit -qm unpushed`)
  const copy = relay.stall('holdRepository')
  await chat.begin('Look around')
  await copy.struck
  await chat.use(write('b', 'two'))
  await chat.use('git status && cat b')

  const wipe = chat.use('rm -rf .git')
  await sleep(200)
  expect(existsSync(join(chat.workspace, '.git/HEAD'))).toBe(true)
  copy.release()
  await wipe
  await chat.end()

  await chat.restore('/rewind 1 --with-repository')
  expect(chat.byHand('git log --format=%s')).toBe('unpushed')
})

test('an eviction that has given way three times in a row runs to its end', async () => {
  const signals: AbortSignal[] = []
  const finish = Promise.withResolvers<void>()
  const evictions = new Evictions((_workspace, signal) => (signals.push(signal), finish.promise))
  for (let turn = 0; turn < 4; turn++) {
    evictions.start({ id: 'chat', workspace: 'here', forked: false, at: 0 })
    evictions.giveWay('here')
  }
  finish.resolve()
  await evictions.settled('here')

  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true, false])
})

test('old recorders are let go, but not one with a job or an unreported failure', async ({ host, relay }) => {
  const [done, serving, failed] = [host.chat(), host.chat(), host.chat()]
  await done.play('Chat')
  host.run(serving, { id: 'server', kind: 'job', label: 'npm start' })
  const mend = relay.refuse('capture', 'fail')
  await failed.play('Chat')
  mend()
  const before = [done, serving, failed].map(({ recorder }) => recorder)

  for (let count = 0; count < 40; count++) void host.chat().recorder
  await host.chat().play('Chat')

  expect([done, serving, failed].map(({ recorder }, index) => recorder === before[index])).toEqual([false, true, true])
})

test('a waiting page costs one call, and hears of what another process writes and of its death', async ({
  host,
  chat,
  relay,
}) => {
  await chat.playNumbered(1)
  const other = new Relay()
  const elsewhere = new Engine(host.settings, { ownData: host.root, spawn: (argv) => other.spawn(argv) })
  onTestFinished(() => elsewhere.close())
  const lease = { lease: 'running', kind: 'agent', session: 'far', label: 'Elsewhere', process: 1 }
  const changes = [
    () => elsewhere.call(host.workspace, 'capture', { session: chat.id, kind: 'named', name: 'far' }),
    () => elsewhere.hold(host.workspace, 'lease', lease),
    () => other.engines[0].kill('SIGKILL'),
  ]
  for (const change of changes) {
    const { revision } = await chat.ask('timeline')
    const [before, watch] = [relay.sent.length, relay.stall('watch', { onAnswer: true })]
    const waiting = chat.ask('wait', { revision })
    await watch.struck
    watch.release()
    // Long enough for a poll to show itself.
    await sleep(600)
    expect(relay.sent.slice(before).filter((call) => call !== 'cancel')).toEqual(['watch'])

    await change()
    expect((await waiting).revision).not.toBe(revision)
  }
})

test('the engine sends a timeline once, and then only its latest turn', async ({ chat, relay }) => {
  await chat.playNumbered(1, 2, 3, 4, 5, 6, 7, 8)
  const whole = await chat.ask('timeline')
  const wholeBytes = relay.answerBytes.get('timeline')

  expect((await chat.ask('timeline')).turns).toEqual(whole.turns)
  expect(relay.answerBytes.get('timeline')).toBeLessThan(wholeBytes / 4)
})

test('a store that is deleted and begun again leaves nothing of the old timeline', async ({ chat, workspace }) => {
  await chat.playNumbered(1)
  await chat.ask('timeline')
  await chat.command(`/rewind delete --store ${workspace} --force`)
  await chat.playNumbered(2, 3)

  expect((await chat.ask('timeline')).turns.map(({ state }) => state)).toEqual(['missing', 'complete', 'complete'])
})
