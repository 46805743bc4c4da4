import { expect } from 'vitest'
import { test } from './test-host.ts'
import { afterNumbered, readTexts } from './values.ts'

const toldAt = (step: string) => [expect.stringMatching(new RegExp(`^${step} .*No longer exist: "2.txt"`, 's'))]

test('a slow notice comes with the next step, once', async ({ chat, relay }) => {
  await chat.playNumbered(1, 2)
  await chat.restore('/rewind 2 --files')
  const drift = relay.stall('drift')

  await chat.begin('Go on')
  expect(chat.notices).toEqual([])
  drift.release()
  await chat.use('true')
  await chat.use('true')
  await chat.end()
  await chat.play('And again')

  expect(chat.notices).toEqual(toldAt('3.2'))
})

test.for(['slow', 'refused'])(
  'a %s notice of a turn with one step comes with the next turn',
  async (fault, { chat, relay }) => {
    await chat.playNumbered(1, 2)
    await chat.restore('/rewind 2 --files')
    const mend = fault === 'slow' ? relay.stall('drift').release : relay.refuse('drift')

    await chat.play('Chat')
    mend()
    await chat.play('Go on', 'true')
    await chat.play('And again')

    expect(chat.notices).toEqual(toldAt('4.1'))
  },
)

test('a reopened source is told of the rewind, and redo merges its later work with the rewound', async ({
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 1')

  await chat.playNumbered(3)
  expect(chat.notices).toEqual([expect.stringContaining('No longer exist: "1.txt", "2.txt", "state.txt"')])
  await fork.restore('/redo')

  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))
})

test('a new attempt hears which files differ, and nothing of the way that led to it', async ({ chat }) => {
  await chat.playNumbered(1, 2)
  const second = await chat.restore('/rewind 2')
  await second.playNumbered(3)
  await second.restore('/redo')
  const third = await chat.restore('/rewind 2 --conversation')
  await third.play('Again')

  expect(third.notices).toEqual([
    expect.stringMatching(/^2\.1 Some files are no longer as this conversation shows them\.\n/),
  ])
  expect(third.notices[0]).not.toMatch(/rewind|redo|switch/)
})

test('two jobs of one command are both listed, and a restart does not hide their end', async ({ host, chat }) => {
  await chat.playNumbered(1, 2)
  const jobs = ['bash-1', 'bash-2'].map((id) => ({ id, kind: 'job', label: 'node dev.js', at: chat.turns[0].at }))
  for (const job of jobs) host.run(chat, job)
  const { running } = await chat.ask('plan', { request: { kind: 'rewind', target: 2 } })
  expect(running.map(({ label }) => label)).toEqual(['node dev.js', 'node dev.js'])

  const fork = Object.assign(await chat.restore('/rewind 2 --stop'), { openJobs: jobs })
  await host.load()
  await fork.play('Go on')
  await fork.play('And on')
  expect(fork.notices).toEqual([expect.stringMatching(/bash-1 \("node dev.js"\) was stopped.*\n.*bash-2/)])
})
