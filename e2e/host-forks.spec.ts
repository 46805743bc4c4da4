// What a fork brings along, as far as only the real dsh can show it.
import { rename, rm } from 'node:fs/promises'
import { afterNumbered, ask, playNumbered, readTexts, restore, typed, valueOf } from './support/host.ts'
import { bash, edit, expect, read, Session, test, writeTree } from './support/index.ts'
import { WITH_IMAGES } from './support/model.ts'
import { readSidebar } from './support/session.ts'

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='
const titleOf = async (session: Session) => (await session.summary()).projections.values.title
const latest = async (session: Session, type: string) =>
  (await session.events()).findLast((event) => event.type === type)?.data

test("a retry has the user's choices, the prompt's image, the earlier reads and a name of its own", async ({
  createDsh,
  workspace,
  model,
}) => {
  const dsh = await createDsh({ patch: [WITH_IMAGES] })
  await dsh.start()
  const session = await Session.create(dsh, workspace)
  const other = await Session.create(dsh, workspace)
  await writeTree(workspace, { seen: 'old', changed: 'old', unseen: 'old' })
  await session.play('Read', [read('seen'), read('changed'), bash('printf " and more" >> changed')])
  const content = [
    { type: 'image', mediaType: 'image/png', data: PIXEL, name: 'dot.png' },
    { type: 'text', text: 'Edit' },
  ]
  await session.begin('Edit', [read('unseen'), edit('seen', 'old', 'first')], () =>
    dsh.api('session.prompt', { sessionId: session.id, mode: 'queue', content }),
  )
  await session.idle()
  expect((await readTexts(workspace)).seen).toBe('first')

  const standard = await other.usedModel()
  const chosen = {
    ...standard,
    model: WITH_IMAGES.config.models.find(({ id }) => id !== standard.model).id,
    reasoningEffort: 'low',
  }
  await session.pickModel(chosen)
  await other.pickModel(standard)
  await session.command('/plan')

  const applied = valueOf(await typed(session, '/rewind 2'))
  const named = new Session(dsh, applied.session)
  expect(await ask(session, 'promptAttachments', applied.attachments)).toMatchObject([
    { mediaType: 'image/png', name: 'dot.png' },
  ])
  expect([await titleOf(named), await latest(named, 'plan/mode')]).toEqual(['Read (before turn 2)', { active: true }])
  await named.rename('My name')
  await named.play('Chat')
  await session.command('/plan off')

  model.script(
    'Edit',
    ['seen', 'changed', 'unseen'].map((path) => edit(path, 'old', 'second')),
  )
  const retries = []
  for (const title of dsh.line === '0.2' ? ['(2) Read', '(3) Read'] : ['Edit', '(2) Edit']) {
    await session.pickModel(chosen)
    await other.pickModel(standard)
    const fork = await restore(session, '/rewind retry')
    await expect.poll(() => titleOf(fork)).toBe(title)
    await fork.idle()
    retries.push(fork)
  }

  const prompts = async (of: Session) =>
    (await of.events())
      .filter(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
      .map(({ data }) => data.content)
  expect(await prompts(retries[1])).toEqual(await prompts(session))
  expect((await latest(retries[1], 'request/header')).header.config).toMatchObject(chosen)
  expect(await readTexts(workspace)).toEqual({ seen: 'second', changed: 'old and more', unseen: 'old' })
  expect([await titleOf(named), await (await Session.create(dsh, workspace)).usedModel()]).toEqual([
    'My name',
    standard,
  ])
})

test(
  'a conversation whose folder is gone, or has moved, forks where its files are',
  { tag: '@long' },
  async ({ createDsh, workspace }) => {
    const dsh = await createDsh()
    await dsh.start()
    const session = await Session.create(dsh, workspace)
    const homeOf = async ({ id }: Session) =>
      (await readSidebar(dsh)).folders.find(({ sessionIds }) => sessionIds.includes(id))?.path
    await playNumbered(session, 1, 2)
    await rm(workspace, { recursive: true })
    await dsh.restart()

    const back = await restore(session, '/rewind 2 --exact --force')
    await playNumbered(back, 3)
    expect([await homeOf(back), await readTexts(workspace)]).toEqual([workspace, afterNumbered(1, 3)])

    const moved = `${workspace}-moved`
    await rename(workspace, moved)
    const there = await restore(back, '/rewind 2')
    await playNumbered(there, 4)
    expect([await homeOf(there), await readTexts(moved)]).toEqual([moved, afterNumbered(1, 4)])
  },
)
