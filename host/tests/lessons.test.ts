// What the next attempt is told: the user's note, and the account of the dropped work.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

const failure = (command, output) => ({ command, output, ending: 'exit code 1' })

async function accountOf(chat, target) {
  const { id } = await chat.ask('plan', { request: { kind: 'rewind', target } })
  return chat.ask('account', { plan: id })
}

test('a note reaches the fork by every way in, and nothing else does', async ({ host, chat }) => {
  await chat.playNumbered(1, 2, 3, 4)
  host.outcome = { failed: [failure('make', 'No rule')], lastWords: 'Done' }

  const typed = await chat.restore('/rewind 4 --note " Use a map "')
  const served = valueOf(await host.entries.service.retry(typed.id, 3, { note: 'Be brief' }))
  const headless = await host.headless('--session', served.session, '/rewind', '2', '--note', '用 Map', '--json')
  const last = host.chats.get(valueOf(JSON.parse(headless.text)).session)
  await last.restore('/rewind 1')

  const told = [...host.lessons.values()].map(({ note, account }) => [note, account].join(''))
  expect(told).toEqual(['Use a map', 'Be brief', '用 Map', ''])
})

test('a note without a new conversation is refused', async ({ chat, workspace }) => {
  await chat.playNumbered(1, 2)
  for (const line of ['2 --files --note x', '2.1 --note x', '2 --files --account'])
    expect(refusalOf(await chat.typed(`/rewind ${line}`)).message).toContain('is for a new conversation')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
})

test('a retry repeats its turn’s note, unless it is given another or an empty one', async ({ host, chat }) => {
  await chat.playNumbered(1)
  chat.turns[0].note = 'Use a map'
  const noteAfter = async (flags) => {
    const fork = await chat.restore(`/rewind retry ${flags}`)
    await fork.restore('/redo')
    return host.lessons.get(fork.id).note
  }

  expect([await noteAfter(''), await noteAfter('--note No'), await noteAfter('--note ""')]).toEqual([
    'Use a map',
    'No',
    '',
  ])
})

test('the account has the dropped work of the agent, from a turn or from a step', async ({ host, chat, workspace }) => {
  await chat.play('Kept', write('kept.txt', 'a\n'))
  await chat.play('Dropped', write('first.txt', 'a\nb\n'), 'mkdir src; echo c > src/second.txt')
  await writeTree(workspace, { 'mine.txt': 'mine' })
  await chat.play('Dropped too', write('kept.txt', 'b\n'))
  const output = Array.from({ length: 30 }, (_, index) => `\u001b[31mline ${index + 1}\u001b[0m`).join('\r\n')
  host.outcome = { failed: [failure('npm test', output)], lastWords: 'I could not mend it.' }
  const tail = Array.from({ length: 12 }, (_, index) => `line ${index + 19}`).join('\n')
  const rest = `- kept.txt +1 −1\n- src/second.txt +1 −0\n\nFailed (exit code 1):\n$ npm test\n${tail}\n\nThe agent’s last words:\nI could not mend it.`

  expect(await accountOf(chat, 2)).toBe(`Files changed:\n- first.txt +2 −0\n${rest}`)
  const fork = await chat.restore('/rewind 2.2 --fork --account')
  expect(host.lessons.get(fork.id).account).toBe(`Files changed:\n${rest}`)
})

test('the account gives no private file away, and keeps the lines that teach', async ({ host, chat, workspace }) => {
  await writeTree(workspace, {
    '.gitignore': '.env\nconfig.json\ndist\n',
    '.filesnapignore': 'vault/\n',
    '.env':
      '\ufeff# The database should listen\r\nDB_PASS="tiger"\r\nHOST=localhost\r\nURL=pg://me:swordfish@db/app\r\nSTRIPE=sk_live_4eC39HqLyjWDarjtT1\r\n',
    'config.json': '{"user":"ada","apiToken":"opensesame"}',
    'vault/deep/phrase': 'correct horse battery\n',
    'dist/out.js': 'throw new Error(message)\n',
    'purged.txt': 'AKIA1234567890ABCDEF\n',
  })
  await chat.play('Start', 'git init -q')
  valueOf(await chat.rpc('purge', { path: 'purged.txt' }))
  await chat.play('Go wrong', 'echo ROTATED=passingvalue >> .env', "sed -i.bak '$d' .env; rm .env.bak")
  const secrets = [
    'tiger',
    'swordfish',
    'sk_live_4eC39H…',
    'opensesame',
    'correct horse battery',
    'AKIA1234567890ABCDEF',
    'passingvalue',
    'GH_TOKEN=abc',
    'https://a:hunter@example.test',
  ]
  const lessons = ['The database should answer at localhost', 'throw new Error(message)', 'DB_PASS is missing in .env']
  host.outcome = {
    failed: [
      failure('npm test', [...secrets.map((secret) => `got ${secret} here`), ...lessons].join('\n')),
      failure('base64 vault/deep/phrase; false', 'Y29ycmVjdCBob3JzZQ'),
      failure('login tiger', 'cmVnaXQ'),
    ],
    lastWords: 'I tried.\nThe password is swordfish.',
  }

  expect((await accountOf(chat, 2)).split('\n\n')).toEqual([
    ['Failed (exit code 1):', '$ npm test', '[left out: may hold a secret]', ...lessons].join('\n'),
    'Failed (exit code 1):\n$ base64 vault/deep/phrase; false\n[output left out: the command may have printed a secret]',
    'Failed (exit code 1):\n$ [left out: may hold a secret]\n[output left out: the command may have printed a secret]',
    'The agent’s last words:\nI tried.\n[left out: may hold a secret]',
  ])
})

test('a note and an account that were never sent move on to the next fork', async ({ host, chat }) => {
  await chat.playNumbered(1, 2)
  const waiting = { note: 'Keep the examples', account: 'It deleted them' }
  Object.assign(chat, { waiting })
  expect((await chat.ask('timeline')).waiting).toEqual(waiting)
  expect(host.lessons.get((await chat.restore('/rewind 2')).id)).toEqual(waiting)

  const { id: plan } = await chat.ask('plan', { request: { kind: 'rewind', target: 1 } })
  const { session } = await chat.ask('apply', { plan, destination: { kind: 'fork' }, note: '', account: false })
  expect(host.lessons.get(session)).toEqual({ note: '', account: '' })
})
