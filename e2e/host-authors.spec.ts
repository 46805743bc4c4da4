// Who changed what, and going back by less than everything.
import { mkdtemp, readFile, realpath, rm } from 'node:fs/promises'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Plan } from '../shared/plan.ts'
import { ask, Gate, readTexts, restore, typed, valueOf } from './support/host.ts'
import {
  bash,
  call,
  edit,
  expect,
  Hold,
  read,
  readTree,
  type Session,
  test,
  together,
  write,
  writeTree,
} from './support/index.ts'

async function authors(session: Session, target = 1) {
  const { files } = valueOf(await typed<Plan>(session, `/rewind diff ${target}`))
  return Object.fromEntries(files.map(({ path, authors }) => [path, authors]))
}

/** The user's edits come after the turn's last capture, which a command waits for. */
async function saveByHand(session: Session, workspace: string, tree: Record<string, string>) {
  await session.command('/rewind')
  await writeTree(workspace, tree)
}

test('a save during a slow read is an outside change, and one during a command can be claimed', async ({
  session,
  workspace,
  model,
}) => {
  test.skip(session.dsh.line === '0.2', 'A subagent is no longer waited for, and no other read can be made slow.')
  const reading = new Hold()
  const gate = await Gate.start()
  model.script('Read the code', [{ hold: reading, text: 'Read it.' }])
  const slowRead = call('subagent', { description: 'Read', prompt: 'Read the code', run_in_background: false })
  await session.begin('Check', [together(slowRead, bash(`${gate.command}; printf ok > report.txt`))])
  await reading.reached
  await writeTree(workspace, { 'during-read.txt': 'mine' })
  reading.release()
  await gate.reached()
  await writeTree(workspace, { 'during-command.txt': 'mine' })
  gate.open()
  await session.idle()

  const command = [{ kind: 'command', label: expect.stringMatching(/^cat /) }]
  expect(await authors(session)).toMatchObject({
    'during-read.txt': [{ kind: 'outside' }],
    'during-command.txt': command,
    'report.txt': command,
  })
  const request = { kind: 'rewind', target: 1, keepMine: true, claim: [{ path: 'during-command.txt' }] }
  await ask(session, 'apply', { plan: (await ask(session, 'plan', { request })).id, destination: { kind: 'fork' } })

  expect(await readTexts(workspace)).toEqual({ 'during-read.txt': 'mine', 'during-command.txt': 'mine' })
})

test('the files can go back to either side of a step', async ({ session, workspace }) => {
  await writeTree(workspace, { 'keep.txt': 'keep' })
  await session.play('Work', [write('good.txt', 'good'), bash('rm keep.txt; printf x > junk.txt')])
  expect((await session.command('/rewind --all')).text).toMatch(
    /1\.1 {2}write good\.txt {2}\(1 file\)\n +1\.2 {2}bash rm keep.*\(2 files\)/,
  )

  for (const [target, tree] of Object.entries({
    '1.1+': { 'keep.txt': 'keep', 'good.txt': 'good' },
    '1.1': { 'keep.txt': 'keep' },
    '1.end': { 'good.txt': 'good', 'junk.txt': 'x' },
    '1.2': { 'keep.txt': 'keep', 'good.txt': 'good' },
  })) {
    expect((await restore(session, `/rewind ${target}`)).id).toBe(session.id)
    expect(await readTexts(workspace), target).toEqual(tree)
  }
})

test('an edit outside the workspace is marked and restored', async ({ session, workspace }) => {
  const other = join(dirname(workspace), 'other')
  await writeTree(other, { x: 'one' })
  const before = await readTree(other)
  await session.play('Reach out', [read('../other/x'), edit('../other/x', 'one', 'two')])
  expect(await readTexts(other)).toEqual({ x: 'two' })

  expect((await session.command('/rewind diff 1')).text).toContain(`${other}/x  (+1 -1, outside the workspace)`)
  await restore(session, '/rewind 1')

  expect(await readTree(other)).toEqual(before)
})

test('a write that the sandbox refuses does not put the file into later plans', async ({ session, workspace }) => {
  // The sandbox lets the agent write anywhere in the system's temporary directory, and a checkout may lie there too.
  const elsewhere = tmpdir().startsWith('/var/tmp') ? homedir() : '/var/tmp'
  const outside = await realpath(await mkdtemp(join(elsewhere, 'filesnap-outside-')))
  const file = join(outside, 'notes.txt')
  try {
    await writeTree(outside, { 'notes.txt': 'original' })
    await session.play('Try', [read(file), write(file, 'agent'), write('inside.txt', 'x')])
    expect(await readFile(file, 'utf8')).toBe('original')
    await saveByHand(session, outside, { 'notes.txt': 'mine' })
    await session.play('Go on')

    expect(Object.keys(await authors(session))).toEqual(['inside.txt'])
    await restore(session, '/rewind 1')

    expect([await readTexts(workspace), await readTexts(outside)]).toEqual([{}, { 'notes.txt': 'mine' }])
  } finally {
    await rm(outside, { recursive: true })
  }
})
