// The point before a step is the workspace as it was. Only a tool that may write waits for it.
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { READ, write } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts } from './values.ts'

const captures = (relay) => relay.sent.filter((call) => call === 'capture').length
const steps = async (chat) => (await chat.ask('timeline')).turns[0].steps

test.for(['with', 'without'])(
  '%s a watcher, a read waits for no capture, and each point has what the user had saved by then',
  async (watcher, { host, chat, relay, workspace }) => {
    if (watcher === 'without') vi.stubEnv('FILESNAP_NO_WATCHER', '1')
    onTestFinished(() => void vi.unstubAllEnvs())
    await host.load()
    const trees = new Map<string, object>()
    const waitedFor = []
    await chat.begin('Work')
    for (const [index, tool] of [
      write('src/a.txt', 'one'),
      READ,
      write('src/a.txt', 'two'),
      'echo x > b.txt',
    ].entries()) {
      await chat.recorder.settled()
      // While the model thinks.
      await appendFile(join(workspace, 'mine.txt'), `${index}\n`)
      trees.set(`1.${index + 1}`, await readTexts(workspace))
      const before = captures(relay)
      await chat.use(tool, () => waitedFor.push(captures(relay) - before))
      trees.set(`1.${index + 1}+`, await readTexts(workspace))
    }
    await chat.end()

    expect([waitedFor, captures(relay)]).toEqual([[1, 0, 1, 1], 9])
    expect((await chat.ask('status')).coverage.watch.watching).toBe(watcher === 'with' && process.platform === 'linux')
    expect((await steps(chat)).map(({ files }) => files)).toEqual([1, 0, 1, 1])
    expect(await chat.authors()).toMatchObject({
      'mine.txt': [{ kind: 'outside' }],
      'src/a.txt': [{ kind: 'tool' }],
      'b.txt': [{ kind: 'command' }],
    })
    await chat.restore('/rewind revert 1.3')
    expect(await readTexts(workspace)).toEqual({ ...trees.get('1.4+'), 'src/a.txt': 'one' })
    for (const [target, tree] of trees) {
      await chat.restore(`/rewind ${target} --exact --force`)
      expect(await readTexts(workspace), target).toEqual(tree)
    }
  },
)

/** Each changes `a.txt` in step 1. */
const AWKWARD_STEPS = {
  'a command follows the edit': async ({ chat }) => {
    await chat.call(write('a.txt', 'new'))
    await chat.use('echo x > b.txt')
  },
  'the turn is stopped after the edit': ({ chat }) => chat.call(write('a.txt', 'new')),
  'the edit could not be declared': async ({ chat, relay }) => {
    const mend = relay.refuse('declare')
    await chat.use(write('a.txt', 'new'))
    mend()
  },
  'a later edit could not be declared': async ({ chat, relay }) => {
    await chat.call(write('a.txt', 'new'))
    const mend = relay.refuse('declare')
    await chat.use(write('b.txt', 'new'))
    mend()
  },
  'another conversation captures after the edit': async ({ host, chat }) => {
    const other = host.chat()
    await other.begin('Chat')
    await chat.call(write('a.txt', 'new'))
    await chat.recorder.settled()
    await other.end()
  },
  'a file watcher answers the edit at once': async ({ chat, workspace }) => {
    await chat.call(write('a.txt', 'new'))
    await writeTree(workspace, { 'generated.txt': 'new', 'mine.txt': 'formatted' })
  },
  'the step reads first': async ({ chat }) => {
    await chat.call(READ)
    await chat.use(write('a.txt', 'new'))
  },
  'an edit excludes a file from captures': async ({ chat }) => {
    await chat.call(write('a.txt', 'new'))
    await chat.use(write('.filesnapignore', 'mine.txt'))
  },
}

test.for(Object.entries(AWKWARD_STEPS))(
  'the point before a step is right although %s',
  async ([, play], { host, chat, relay, workspace }) => {
    await writeTree(workspace, { 'a.txt': 'old' })
    await chat.begin('Work')
    await chat.recorder.settled()
    await writeTree(workspace, { 'mine.txt': 'mine' })

    await play({ host, chat, relay, workspace })
    await chat.end()

    const [{ before }] = await steps(chat)
    const to = join(host.root, 'before')
    // An export obeys today's exclusions.
    await writeTree(workspace, { '.filesnapignore': '' })
    await host.otherEngine().call(workspace, 'export', { point: before, to })
    expect(await readTexts(to)).toEqual({ 'a.txt': 'old', 'mine.txt': 'mine' })
  },
)

test("what the user saved before an edit's approval prompt is still the user's", async ({ chat, workspace }) => {
  await chat.begin('Work')
  await chat.recorder.settled()
  await writeTree(workspace, { 'mine.txt': 'mine' })

  await chat.use(write('a.txt', 'new'), async () => {
    chat.recorder.finish(chat.recorder.begin({ label: 'write', doubt: 'approval' }))
    chat.recorder.closeFinished()
  })
  await chat.end()

  expect(await chat.authors()).toMatchObject({ 'a.txt': [{ kind: 'tool' }], 'mine.txt': [{ kind: 'outside' }] })
})
