// Secrets come in by every way, in a seeded order. None may leave, and none that is excluded or purged may be stored.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { inflateSync, zstdDecompressSync } from 'node:zlib'
import { expect } from 'vitest'
import { GIT } from '../../e2e/support/project.ts'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'

const exclude = (chat: Chat, rule: string) => chat.byHand(`echo '${rule}' >> .filesnapignore`)

/** Each plants its marker. The store may hold those that start with `HELD`, since a rewind has to bring them back. */
const WAYS_IN: Record<string, (chat: Chat, marker: string) => Promise<unknown>> = {
  HELD_ignored_beside_an_edit: async (chat, marker) => {
    await writeTree(chat.workspace, { '.env': `PORT=1\nPASSWORD=${marker}\n` })
    await chat.play('Change the port', 'sed -i.bak s/PORT=1/PORT=2/ .env; rm .env.bak')
  },
  HELD_built_and_cleaned: async (chat, marker) => {
    await chat.play('Build', write('dist/deep/app.js', marker))
    await chat.play('Clean', 'rm -r dist')
  },
  HELD_ignored_later: async (chat, marker) => {
    await chat.play('Add settings', write('local.json', marker))
    chat.byHand('echo local.json >> .git/info/exclude')
  },
  HELD_excluded_later: async (chat, marker) => {
    await chat.play('Add a token', write('token', marker))
    await chat.ask('exclude', { path: 'token' })
  },
  HELD_mine_between_turns: async (chat, marker) => {
    await writeTree(chat.workspace, { 'notes.local': marker })
    await chat.play('Go on', 'echo more >> code')
  },
  HELD_mine_during_a_turn: async (chat, marker) => {
    await chat.begin('Think')
    await writeTree(chat.workspace, { 'draft.local': marker })
    await chat.use('echo thought >> code')
    await chat.end()
  },
  GONE_declared: async (chat, marker) => {
    exclude(chat, 'declared.key')
    await chat.play('Write a key', write('declared.key', marker))
  },
  GONE_one_of_several: async (chat, marker) => {
    exclude(chat, '*.{pem,p12}')
    await writeTree(chat.workspace, { 'certs/a.p12': marker })
    await chat.play('Look')
  },
  GONE_rules_taken_away: async (chat, marker) => {
    exclude(chat, 'vault')
    await writeTree(chat.workspace, { vault: marker })
    await chat.play('Tidy', 'mv .filesnapignore ../rules', 'echo tidy >> code', 'mv ../rules .filesnapignore')
  },
  GONE_in_a_remote: async (chat, marker) => {
    chat.byHand(`git remote add origin https://me:${marker}@example.invalid/app.git`)
    await chat.play('Look at the remote')
  },
  GONE_staged_and_stashed: async (chat, marker) => {
    exclude(chat, 'staged.key')
    await writeTree(chat.workspace, { 'staged.key': marker })
    await chat.play('Set it aside', 'git add staged.key', `${GIT} stash push -q staged.key`)
  },
  GONE_pasted_and_purged: async (chat, marker) => {
    await chat.play(`Use ${marker} please`, `echo KEY=${marker} > pasted`)
    const turn = chat.turns.length
    await chat.ask('purge', { path: 'pasted' })
    await chat.play('Check it', `grep -q ${marker} pasted`, 'echo checked >> code')
    const plan = await chat.ask('plan', { request: { kind: 'rewind', target: turn } })
    expect(plan.subject.prompt).toContain(marker)
    await chat.restore(`/rewind ${turn} --files`)
    await chat.restore('/redo')
  },
}

function shuffled<Item>(items: Item[], seed: number): Item[] {
  const next = () => (seed = (seed * 48271) % 0x7fffffff)
  return items
    .map((item) => ({ item, place: next() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item)
}

const filesIn = (folder: string): Buffer[] =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name)))

/** The bytes, and what is packed in them: by the store, and within that by Git. */
function unpacked(bytes: Uint8Array): Uint8Array[] {
  for (const unpack of [zstdDecompressSync, inflateSync]) {
    try {
      if (bytes.length > 0) return [bytes, ...unpacked(unpack(bytes))]
    } catch {
      // It is not packed in that way.
    }
  }
  return [bytes]
}

function storedBytes(dataDir: string): Uint8Array[] {
  const files = filesIn(dataDir)
  const [store] = readdirSync(join(dataDir, 'workspaces'))
  const database = new DatabaseSync(join(dataDir, 'workspaces', store, 'store.db'), {
    readOnly: true,
    readBigInts: true,
  })
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()
  const rows = tables.flatMap(({ name }) => database.prepare(`SELECT * FROM ${name}`).all())
  database.close()
  const blobs = rows.flatMap((row) => Object.values(row)).filter((value) => value instanceof Uint8Array)
  return [...files, ...blobs.flatMap(unpacked)]
}

const markersIn = (texts: (string | Uint8Array)[]): string[] =>
  [...new Set(texts.flatMap((text) => String(Buffer.from(text)).match(/(HELD|GONE)_[a-z_]+(?=9)/g) ?? []))].sort()

test.for([20_251, 777_777, 1_234_567])(
  'no secret gets out, seed %i',
  { timeout: 60_000 },
  async (seed, { host, chat }) => {
    await writeTree(chat.workspace, { '.gitignore': '.env*\ndist/\n', code: 'start\n' })
    chat.byHand(`git init -q; git add .; ${GIT} commit -qm Start`)
    await chat.play('Begin', 'echo public >> code')
    for (const [name, plant] of shuffled(Object.entries(WAYS_IN), seed)) await plant(chat, `${name}9`)
    await chat.play('Finish', 'echo done >> code')

    const { turns } = await chat.ask('timeline')
    const [asTheAgents, asListed] = [[], []]
    for (const { turn, key, point: from, end: to } of turns) {
      asTheAgents.push((await chat.ask('turnDiff', { turn: key, first: [], maxBytes: 40_000 })).text)
      const paths = (await chat.ask('compare', { from, to })).files.map(({ path }) => ({ path }))
      asListed.push(Buffer.from((await chat.ask('patch', { from, to, paths, isList: true })).base64, 'base64'))
      for (const { path } of await chat.ask('quotable', { paths }))
        asListed.push(readFileSync(join(chat.workspace, path)))
      asListed.push((await host.headless('--session', chat.id, `/rewind diff ${turn} --patch`)).text)
    }
    await chat.typed(`/rewind export 1..${turns.length} --patches ../patches`)
    const patches = filesIn(join(host.root, 'patches'))
    const logged = [(await chat.command('/rewind diff 1 --patch')).text, (await chat.command('/rewind 1 --files')).text]
    await chat.play('What now?')

    for (const texts of [asTheAgents, patches]) expect(texts.join('')).toContain('+public')
    expect(chat.notices).not.toEqual([])
    expect(markersIn([...asTheAgents, ...patches, ...logged, ...chat.notices])).toEqual([])
    // Whoever copies a list of files on show gets their own files in it too.
    expect(markersIn(asListed)).toEqual(['HELD_mine_between_turns', 'HELD_mine_during_a_turn'])

    const held = Object.keys(WAYS_IN).filter((name) => name.startsWith('HELD'))
    await chat.typed(`/rewind export ${turns.length} --to ../copy`)
    expect(markersIn(filesIn(join(host.root, 'copy')))).toEqual(
      held.filter((name) => !['HELD_built_and_cleaned', 'HELD_excluded_later'].includes(name)).sort(),
    )
    expect(markersIn(storedBytes(host.dataDir))).toEqual(held.sort())
  },
)
