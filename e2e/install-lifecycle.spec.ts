// Each way to install, upgrade and remove the package that docs/install.md shows.
import { existsSync } from 'node:fs'
import { mkdtemp, readFile, writeFile } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import pkg from '../package.json' with { type: 'json' }
import { readTexts, restore } from './support/host.ts'
import { type Dsh, expect, readTree, Session, tarball, test, write, writeTree } from './support/index.ts'

const PROFILES = ['web', 'headless'] as const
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
  expect(await dsh.headless(workspace, '/rewind 1')).toMatchObject({ code: 0 })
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

test('the tarball installs and rewinds with no Rust on PATH', async ({ createDsh, workspace }) => {
  const hasRust = (dir: string) => ['cargo', 'rustc'].some((tool) => existsSync(join(dir, tool)))
  const dirs = process.env.PATH.split(delimiter).filter((dir) => !hasRust(dir))
  const dsh = await createDsh({ profiles: [...PROFILES], env: { PATH: dirs.join(delimiter), FILESNAP_ENGINE: '' } })

  await rewindInBothProfiles(dsh, workspace)
})

test('a git URL installs with the allow-build flag, and rewinds', async ({ createDsh, workspace, scratch }) => {
  // pnpm installs the build tools and bundles the plugin. FILESNAP_ENGINE spares it the engine's build.
  test.setTimeout(900_000)
  const { url, commit } = await commitSource(scratch)
  const dsh = await createDsh({ profiles: [], env: { npm_config_store_dir: join(scratch, 'pnpm-store') } })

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
})

test('an upgrade keeps the points', async ({ createDsh, workspace, scratch }) => {
  const dsh = await createDsh({ profiles: [...PROFILES] })
  const newer = await packAsVersion(scratch, '99.0.0')

  await rewindInBothProfiles(dsh, workspace, async () => {
    await dsh.stop()
    for (const profile of PROFILES) {
      await dsh.install(newer, profile)
      const manifest = join(dsh.home, 'profiles', profile, 'node_modules', pkg.name, 'package.json')
      expect(JSON.parse(await readFile(manifest, 'utf8')).version).toBe('99.0.0')
    }
    await dsh.start()
  })
})

test('after removal a headless conversation and its fork open and take a turn', async ({
  createDsh,
  workspace,
  model,
}) => {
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
})
