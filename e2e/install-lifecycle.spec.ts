// Each way to install, upgrade and remove the package that docs/install.md shows.
import { existsSync } from 'node:fs'
import { mkdtemp, readFile, writeFile } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import pkg from '../package.json' with { type: 'json' }
import { NPM_VERSION } from './support/harness.ts'
import { ask, readTexts, restore } from './support/host.ts'
import {
  bash,
  type Dsh,
  edit,
  expect,
  read,
  readTree,
  Session,
  tarball,
  test,
  write,
  writeTree,
} from './support/index.ts'

const PROFILES = ['web', 'headless'] as const
const RELEASED_COMMIT = 'b151e11'
const repository = resolve(import.meta.dirname, '..')

/** Plays a turn in each profile, then runs `between`, and then rewinds both turns. */
async function rewindInBothProfiles(dsh: Dsh, workspace: string, between = async () => {}) {
  await writeTree(workspace, { 'kept.txt': 'kept' })
  const atFirst = await readTree(workspace)
  dsh.model.script('In the terminal', [write('terminal.txt', 'terminal')])
  await dsh.headless(workspace, 'In the terminal')
  const afterHeadless = await readTree(workspace)
  await dsh.start()
  const session = await Session.create(dsh, workspace)
  await session.play('In the browser', [write('browser.txt', 'browser')])
  expect(await readTexts(workspace)).toEqual({
    'kept.txt': 'kept',
    'terminal.txt': 'terminal',
    'browser.txt': 'browser',
  })

  await between()

  await restore(session, '/rewind 1')
  expect(await readTree(workspace)).toEqual(afterHeadless)
  await dsh.stop()
  expect(await dsh.headless(workspace, '/rewind 1 --exact')).toMatchObject({ code: 0 })
  expect(await readTree(workspace)).toEqual(atFirst)
}

/** A repository with one commit of the source as it is now, uncommitted changes included. */
async function commitSource(scratch: string) {
  const dir = await mkdtemp(join(scratch, 'repository-'))
  await execa('git', ['init', '--bare', dir])
  const git = execa({
    cwd: repository,
    env: { GIT_DIR: dir, GIT_WORK_TREE: repository, GIT_CONFIG_GLOBAL: '/dev/null' },
  })
  await git`git add --all`
  await git`git -c user.name=Test -c user.email=test@example.com commit --message Source`
  return { url: `git+${pathToFileURL(dir)}`, commit: (await git`git rev-parse HEAD`).stdout }
}

async function packAsVersion(scratch: string, version: string) {
  const dir = await mkdtemp(join(scratch, 'version-'))
  const run = execa({ cwd: dir })
  await run`tar -xf ${tarball()}`
  const manifest = join(dir, 'package/package.json')
  await writeFile(manifest, JSON.stringify({ ...JSON.parse(await readFile(manifest, 'utf8')), version }))
  await run`tar -czf ${version}.tgz package`
  return join(dir, `${version}.tgz`)
}

/** The package as it was released, built by its own scripts. */
async function packReleased(scratch: string) {
  const dir = await mkdtemp(join(scratch, 'released-'))
  await execa({ cwd: repository })`git archive --output ${join(dir, 'source.tar')} ${RELEASED_COMMIT}`
  const env = {
    FILESNAP_ENGINE: process.env.FILESNAP_RELEASED_ENGINE ?? '',
    // A directory of its own, or this build would replace the engine under test.
    CARGO_TARGET_DIR: resolve(repository, process.env.CARGO_TARGET_DIR ?? '.cache', 'released'),
  }
  const run = execa({ cwd: dir, env })
  await run`tar -xf source.tar`
  return join(dir, (await run`npm pack --silent`).stdout.trim())
}

async function installInBothProfiles(dsh: Dsh, file: string) {
  for (const profile of PROFILES) await dsh.install(file, profile)
}

/** Installs this run's package under a higher version, and starts dsh again. */
async function upgrade(dsh: Dsh, scratch: string) {
  await dsh.stop()
  await installInBothProfiles(dsh, await packAsVersion(scratch, '99.0.0'))
  for (const profile of PROFILES) {
    const manifest = join(dsh.profileDir(profile), 'node_modules', pkg.name, 'package.json')
    expect(JSON.parse(await readFile(manifest, 'utf8')).version).toBe('99.0.0')
  }
  await dsh.start()
}

test('the tarball installs, is replaced by a later version, and rewinds, with no Rust on PATH', async ({
  createDsh,
  workspace,
  scratch,
}) => {
  const hasRust = (dir: string) => ['cargo', 'rustc'].some((tool) => existsSync(join(dir, tool)))
  const dirs = process.env.PATH.split(delimiter).filter((dir) => !hasRust(dir))
  const dsh = await createDsh({ profiles: [], env: { PATH: dirs.join(delimiter), FILESNAP_ENGINE: '' } })
  await installInBothProfiles(dsh, tarball())

  await rewindInBothProfiles(dsh, workspace, () => upgrade(dsh, scratch))
})

test(
  'a git URL installs with the allow-build flag, and rewinds',
  { tag: '@long' },
  async ({ createDsh, workspace, scratch }) => {
    // pnpm installs the build tools and bundles the plugin. FILESNAP_ENGINE spares it the engine's build.
    test.setTimeout(900_000)
    const { url, commit } = await commitSource(scratch)
    const dsh = await createDsh({ profiles: [] })

    for (const profile of PROFILES) {
      const args = [
        'plugin',
        '--profile',
        profile,
        'add',
        `--allow-build=${pkg.name}@${url}#${commit}`,
        `${url}#${commit}`,
      ]
      const { code, stdout, stderr } = await dsh.run(args, dsh.root, 600_000)
      expect(code, stdout + stderr).toBe(0)
    }

    await rewindInBothProfiles(dsh, workspace)
  },
)

test(
  'an upgrade from the release keeps points, authors, forks and a redo',
  { tag: '@long' },
  async ({ createDsh, dshVersion, workspace, scratch }) => {
    test.skip(dshVersion !== NPM_VERSION, 'The release ran only on the dsh from npm.')
    test.setTimeout(1_800_000)
    const dsh = await createDsh({ profiles: [] })
    await installInBothProfiles(dsh, await packReleased(scratch))
    await dsh.start()
    await writeTree(workspace, { 'app.js': 'one\n', 'run.sh': { content: '#!/bin/sh\n', mode: 0o755 } })
    const atFirst = await readTree(workspace)
    const source = await Session.create(dsh, workspace)
    await source.play('Edit', [read('app.js'), edit('app.js', 'one', 'two')])
    await writeTree(workspace, { 'notes.md': 'mine\n' })
    await source.play('Build', [bash('mv run.sh start.sh')])
    await source.play('Try', [write('attempt.js', 'first\n')])
    const sourceAtLast = await readTree(workspace)
    const fork = await restore(source, '/rewind 3')
    const forkAtFirst = await readTree(workspace)
    const history = async () => {
      const { turns, branches, marks, redo } = await ask(fork, 'timeline')
      const { files } = await ask(fork, 'compare', { from: turns[0].point })
      return { turns, branches, marks, redo, files }
    }
    const released = await history()
    expect(released.files.map(({ path, authors }) => [path, ...authors.map(({ kind }) => kind)])).toEqual([
      ['app.js', 'tool'],
      ['notes.md', 'outside'],
      ['run.sh', 'command'],
      ['start.sh', 'command'],
    ])

    await upgrade(dsh, scratch)

    // The release called a rewind a restore, and gave its page the id of each answer. All else reads as it did.
    const asToday = (key, value) => (key === 'answer' ? undefined : value === 'restore' ? 'rewind' : value)
    expect(await history()).toMatchObject(JSON.parse(JSON.stringify(released), asToday))
    const earliest = await restore(fork, '/rewind 1 --keep-mine')
    expect(await readTree(workspace)).toEqual({ ...atFirst, 'notes.md': sourceAtLast['notes.md'] })
    expect((await restore(earliest, '/redo')).id).toBe(fork.id)
    expect(await readTree(workspace)).toEqual(forkAtFirst)
    expect((await restore(fork, '/redo')).id).toBe(source.id)
    expect(await readTree(workspace)).toEqual(sourceAtLast)
    expect(await ask(source, 'doctor', { verify: true })).toMatchObject({ damaged: false })
  },
)

test(
  'after removal a headless conversation and its fork open and take a turn',
  { tag: '@long' },
  async ({ createDsh, workspace, model }) => {
    const dsh = await createDsh({ profiles: [...PROFILES] })
    for (const name of ['One', 'Two', 'Three', 'Alone']) model.script(name, [write(`${name}.txt`, name)])
    const [, source] = /^filesnap: session (\S+)$/m.exec((await dsh.headless(workspace, 'One')).stderr)
    await dsh.headless(workspace, '--continue', 'Two')
    const [, fork] = /^Fork: (\S+)/m.exec((await dsh.headless(workspace, '/rewind 2')).stdout)
    await dsh.headless(workspace, '--continue', 'Three')

    for (const profile of PROFILES) await dsh.uninstall(profile)

    expect(await dsh.headless(workspace, 'Alone')).toEqual({ code: 0, stdout: 'Done.', stderr: '' })
    await dsh.start()
    for (const id of [source, fork]) await new Session(dsh, id).play('Still there?')
    expect(model.lastPrompts(source)).toEqual(['One', 'Two', 'Still there?'])
    expect(model.lastPrompts(fork)).toEqual(['One', 'Three', 'Still there?'])
    await expect(new Session(dsh, fork).command('/rewind')).rejects.toThrow('No command matches')
    expect(await readTexts(workspace)).toEqual({ 'One.txt': 'One', 'Three.txt': 'Three', 'Alone.txt': 'Alone' })
  },
)
