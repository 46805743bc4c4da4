// What typed commands answer, in each language.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { USAGE } from '../entry/commands/parse.ts'
import { test } from './test-host.ts'
import { refusalOf, valueOf } from './values.ts'

/** Any request of a page tells the host its language. */
const readInChinese = (chat: Chat) => chat.ask('timeline', { locale: 'zh' })

/** Two English words in a row, outside of the commands, flags and usage lines that are the same in every language. */
const englishIn = (text: string) =>
  text.replace(/`[^`]*`|\/(rewind|redo)\b[ -~…]*|--[\w-]+( (mine|point))?/g, '').match(/[a-z]{2,} [a-z]{2,}/gi) ?? []

const REFUSED = {
  '/rewind 9': 'no-such-turn',
  '/rewind 1.9': 'no-such-step',
  '/rewind -1': 'relative-target',
  '/rewind 1 --keepmine': 'unknown-flag',
  '/rewind 1 --path': 'flag-needs-value',
  '/rewind 1 --path typo.txt': 'no-such-path',
  '/rewind 1 --expect none': 'plan-gone',
  '/rewind 1.1+ --conversation': 'not-before-turn',
  [`/rewind mark ${'长'.repeat(300)}`]: 'value-too-long',
  '/rewind blame missing.txt': 'not-text',
  '/rewind export 1 --to .': 'folder-not-empty',
  '/rewind repository 1 --to ../copy': 'point-without-repository',
  '/rewind relink /nowhere': 'nothing-to-relink',
  '/rewind delete nobody': 'nothing-to-delete',
  '/rewind delete nobody --dry-run': 'nothing-to-delete',
  '/rewind delete --older-than soon': 'bad-date',
  '/rewind delete --store /nowhere': 'no-such-store',
  '/rewind purge .': 'purge-of-everything',
  '/rewind purge none.txt': 'nothing-to-purge',
  '/rewind purge *.none --force': 'pattern-unmatched',
  '/rewind purge none.txt --lift': 'nothing-purged',
  '/rewind recover finish': 'nothing-to-recover',
  '/rewind bisect --cancel': 'no-search',
  '/redo': 'nothing-to-redo',
}

test("each cause of a refusal has its own reason, and is told in the reader's language", async ({ chat }) => {
  await chat.play('改', write('a.txt', '一\n'))
  await readInChinese(chat)

  for (const [line, reason] of Object.entries(REFUSED)) {
    const refusal = refusalOf(await chat.typed(line))
    const { kind, text } = await chat.command(line)
    expect.soft([refusal.reason, kind, englishIn(text)], `${line}: ${text}`).toEqual([reason, 'error', []])
    // Programs get the same message in every language.
    expect.soft(englishIn(refusal.message), line).not.toEqual([])
  }
  await chat.begin('再改')
  expect(refusalOf(await chat.typed(`/rewind delete ${chat.id}`))).toMatchObject({
    code: 'bad-request',
    reason: 'delete-while-running',
  })
  await chat.end()
})

test('help starts with the five everyday commands, and says what each command and flag does', async ({ chat }) => {
  const rows = async (line) => (await chat.command(line)).text.split('\n').map((row) => row.trim().split('  —  '))
  const all = await rows('/rewind help')
  const described = all.filter(([, meaning]) => meaning).map(([usage]) => usage)

  expect(all.slice(1, 6).map(([usage]) => usage)).toEqual([
    '/rewind <turn>',
    '/rewind retry',
    '/rewind revert <turn or step>',
    '/redo',
    '/rewind <turn> --files --path <path>',
  ])
  const flags = Object.values(USAGE).flatMap(({ line }) => line.match(/--[a-z-]+/g) ?? [])
  expect(described.map((usage) => usage.split(' ')[0])).toEqual(expect.arrayContaining(flags))

  const ofGc = await rows('/rewind help gc')
  expect(ofGc.filter(([, meaning]) => meaning).map(([flag]) => flag)).toEqual(['--all', '--dry-run', '--json'])
  expect(await rows('/rewind gc --help')).toEqual(ofGc)
})

test('every answer is Chinese where a Chinese page has shown the conversation, and only there', async ({
  host,
  chat,
  workspace,
}) => {
  await host.load({ maxFileBytes: 100 })
  await writeTree(workspace, { 'a.txt': '旧\n', 'large.bin': 'x'.repeat(200), '.filesnapignore': '*.{a,b}\n' })
  await chat.play('改', write('a.txt', '一\n'), 'touch b.txt')
  await writeTree(workspace, { 'mine.txt': '我的\n' })
  await chat.play('再改', write('a.txt', '二\n'))
  await readInChinese(chat)

  for (const line of [
    '/rewind help',
    '/rewind mark 可用',
    '/rewind diff 1',
    '/rewind diff 1 2.end',
    '/rewind blame a.txt',
    '/rewind export 1 --to ../copy',
    '/rewind export 1..2 --patches ../patches',
    '/rewind bisect -- test ! -f b.txt',
    '/rewind revert 1',
    '/redo',
    '/rewind 1 --files --keep-mine',
    '/rewind apply 1',
    '/rewind --all',
    '/rewind ２',
    '/rewind sessions',
    '/rewind status',
    '/rewind doctor --verify',
    '/rewind purge a.txt',
    '/rewind purge a.txt --force',
    '/rewind purge a.txt --lift',
    '/rewind gc',
    `/rewind delete ${chat.id} --dry-run`,
  ]) {
    const answer = await chat.command(line)
    const [kind, text] = [answer.kind, await chat.card(answer)]
    expect.soft([kind, englishIn(text)], `${line}: ${text}`).toEqual(['success', []])
  }
  expect((await host.chat().command('/rewind gc')).text).toMatch(/^Removed/)
  expect((await host.headless('--session', chat.id, '/rewind gc')).text).toMatch(/^Removed/)
})

test("a failed capture's reason is read in Chinese, also after a restart", async ({ host, chat, workspace }) => {
  await writeTree(workspace, { '.filesnapignore': new Uint8Array([0xff, 0xfe, 0xfd]) })
  await chat.play('聊聊')
  await host.load()
  await readInChinese(chat)

  for (const line of ['/rewind 1', '/rewind --all']) {
    const { text } = await chat.command(line)
    expect([text, englishIn(text)]).toEqual([expect.stringContaining('它不是 UTF-8 文本'), []])
  }
})

test('facts keep a path whole and a size as a number', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { 'Project: X/a.txt': 'a' })
  await chat.play('Write', write('b.txt', 'b'))

  expect(refusalOf(await chat.typed('/rewind export 1 --to "Project: X/a.txt/out"'))).toMatchObject({
    reason: 'file-unusable',
    facts: {
      path: `${workspace}/Project: X/a.txt/out`,
      cause: { reason: 'system', facts: { kind: expect.any(String) } },
    },
  })
  await host.load({ minFreeBytes: 2 ** 50 })
  await writeTree(workspace, { 'c.txt': 'c' })
  expect(refusalOf(await chat.typed('/rewind mark late'))).toMatchObject({
    message: expect.stringContaining('under the minimum of 1,024 TiB. Free some space or run `/rewind gc --all`'),
    facts: { free: expect.any(Number), minimum: 2 ** 50 },
  })
})

test('a page shows a newline in a name as a picture, and a patch with its lines', async ({ chat }) => {
  await chat.play('Write', write('two\nlines.txt', 'x'), write('a.txt', '\tone\n'))

  expect((await chat.command('/rewind diff 1')).text).toContain('  delete  two␊lines.txt  (+0 -1)')
  expect(await chat.card(await chat.command('/rewind diff 1 --patch --path a.txt'))).toMatch(
    /^diff --git [^]*\n-\tone$/,
  )
})

test('a file that was shuffled past the budget of a diff is called rewritten', async ({ chat, workspace }) => {
  const total = 200_003
  const shuffled = (stride: number) => Array.from({ length: total }, (_, n) => `${(n * stride) % total}\n`).join('')
  await writeTree(workspace, { 'table.txt': shuffled(1) })
  await chat.play('Shuffle', write('a.txt', 'a\n'), write('table.txt', shuffled(7919)))

  for (const line of ['/rewind diff 1', '/rewind diff 1 1.end', '/rewind diff 1 1.end --path table.txt']) {
    const { text } = await chat.command(line)
    expect(text.match(/\S+(?= +\(.*rewritten)/g), text).toEqual(['table.txt'])
  }
  expect((await chat.command('/rewind blame table.txt')).text).toContain('counts as rewritten')
  expect(valueOf(await chat.typed('/rewind blame a.txt'))).not.toHaveProperty('rewritten')
})

test('every placeholder of a usage line is there in Chinese', async ({ chat }) => {
  await readInChinese(chat)

  for (const verb of ['', ...Object.keys(USAGE)]) {
    expect.soft((await chat.command(`/rewind help ${verb}`)).text.match(/<[a-z ]+>/g), verb).toBeNull()
  }
})
