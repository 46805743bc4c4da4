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
