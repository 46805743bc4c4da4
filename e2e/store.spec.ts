import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './support/axe.ts'
import { ask } from './support/host.ts'
import { bash, expect, readTree, Session, test, write, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'

// A look for saves would store damaged content again, before the repair could.
test.use({ privateDsh: { settings: { maxFileBytes: 4_000_000, captureSaves: false } } })

const storeFiles = (dsh) =>
  readdirSync(dsh.dataDir, { recursive: true })
    .map((name) => join(dsh.dataDir, name))
    .filter((path) => statSync(path).isFile())
const diskUse = (dsh) => storeFiles(dsh).reduce((sum, path) => sum + statSync(path).size, 0)

async function openStore(shell, session) {
  const { page } = shell
  await shell.open(session)
  await page.getByRole('button', { name: /^Store: / }).click()
  const panel = page.getByRole('dialog', { name: 'Rewind store' })
  await panel.getByRole('region', { name: 'Coverage' }).waitFor()
  const button = (name) => panel.getByRole('button', { name, exact: true })
  const sizes = async (name) =>
    (name ? panel.getByRole('region', { name }) : panel)
      .locator('data')
      .evaluateAll((figures) => figures.map(({ value }) => Number(value)))
  return { panel, button, sizes, question: panel.getByRole('dialog') }
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)

test(
  'a store that has passed 2 GiB says so once, and one click offers the cure',
  { tag: '@long' },
  async ({ page, shell, dsh, session }) => {
    for (const turn of [1, 2, 3, 4]) await session.play(`Turn ${turn}`, [write('a.txt', `${turn}`)])
    // A file with a hole has the size, and takes no room.
    const padding = storeFiles(dsh)
      .find((path) => path.endsWith('store.db'))
      .replace('store.db', 'padding')
    writeFileSync(padding, '')
    truncateSync(padding, 2.2e9)
    await shell.open(session)
    const banner = page.getByText(/^This folder’s history takes 2/)
    await expect(banner).toBeVisible()

    await page.getByRole('button', { name: 'Free space…' }).click()
    const question = page.getByRole('dialog', { name: 'Delete the points of the older half of the turns?' })
    await question.getByText(/points, for good/).waitFor()
    await question.getByRole('button', { name: 'Delete points' }).click()
    await expect(page.getByText(/points deleted/)).toBeVisible()
    await shell.open(session)
    expect((await ask(session, 'timeline')).turns.map(({ state }) => state)).toEqual([
      'missing',
      'missing',
      'complete',
      'complete',
    ])
    await expect(banner).toBeHidden()
  },
)

test('the panel matches the disk, names what is unprotected, and frees what it says a deletion will', async ({
  page,
  shell,
  dsh,
  session,
  workspace,
}) => {
  await writeTree(workspace, {
    'photo.raw': randomBytes(1_000_000),
    '<b>film.mov': Buffer.alloc(5_000_000),
    'node_modules/pad/index.js': '',
  })
  const old = await Session.create(dsh, workspace)
  await old.play('Try a data set', [bash('head -c 3000000 /dev/urandom > set.bin')])
  await old.command('/rewind mark baseline')
  await old.play('Drop it', [bash('rm set.bin')])
  await old.rename('<i>Data</i> trial')
  const first = await readTree(workspace)
  await session.play('Take notes', [write('notes.md', 'Notes\n')])
  const elsewhere = join(workspace, '../other')
  await writeTree(elsewhere, { 'a.txt': 'a\n' })
  await (await Session.create(dsh, elsewhere)).play('Look around', [bash('ls')])
  rmSync(elsewhere, { recursive: true })
  const { panel, button, sizes, question } = await openStore(shell, session)

  const [total] = await sizes()
  const workspaces = await sizes('Disk use by workspace')
  expect(workspaces).toEqual([expect.any(Number), total])
  expect(Math.abs(sum(workspaces) - diskUse(dsh))).toBeLessThan(100_000)
  const shares = await sizes('Disk use by conversation')
  expect(sum(shares)).toBe(total)
  expect(shares.slice(0, 3).map((bytes) => Math.round(bytes / 1e6))).toEqual([0, 3, 1])

  const reasons = panel.getByRole('region', { name: 'Coverage' }).getByRole('group')
  await expect(reasons).toHaveText([
    /Too large.*3\.8 MiB.*<b>film.mov 4\.8 MiB.*cordis\.patch\.yml.*maxFileBytes: \d+/s,
    /Dependencies.*node_modules/,
  ])
  await button('Quick check').click()
  await expect(panel).toContainText('No damage found.')
  await expectAccessible(page, '[data-slot="shell.overlay"]')

  const remove = button('Delete the points of “<i>Data</i> trial”')
  await remove.click()
  await expect(question).toContainText(/points, for good.*Named points among them: baseline/)
  const forecast = Number(/About ([\d.]+) MiB/.exec(await question.innerText())[1]) * 1024 ** 2
  await expectAccessible(page, '[data-slot="shell.overlay"]')
  await page.keyboard.press('Escape')
  await expect(remove).toBeFocused()
  const before = diskUse(dsh)
  expect(before).toBeGreaterThan(4_000_000)

  await panel.getByLabel('Select all older than').fill('2999-01-01')
  await panel.getByRole('checkbox', { name: /^Select “(?!<i>)/ }).uncheck()
  await button('Delete 1 selected…').click()
  await button('Delete points').click()
  await expect(panel).toContainText(/points deleted/)
  await expect(remove).toBeHidden()
  expect(Math.abs(before - diskUse(dsh) - forecast)).toBeLessThan(300_000)
  await button('Clean up…').click()
  await expect(question).toContainText('Nothing. Every point can still be restored.')
  await button('Clean up').click()
  await expect(panel).toContainText('Cleaned up.')
  expect(before - diskUse(dsh)).toBeGreaterThan(2_900_000)
  await expect(async () => {
    expect(Math.abs(sum(await sizes('Disk use by workspace')) - diskUse(dsh))).toBeLessThan(100_000)
  }).toPass()

  const stores = panel.getByRole('region', { name: 'Disk use by workspace' })
  await expect(stores).toContainText('Folder is gone')
  const desktop = page.viewportSize()
  await page.setViewportSize({ width: 360, height: 740 })
  expect((await stores.getByTitle(elsewhere, { exact: true }).boundingBox()).width).toBeGreaterThan(100)
  await page.setViewportSize(desktop)
  await button(`Delete the store of ${elsewhere}`).click()
  await button('Delete store').click()
  await expect(stores.getByRole('listitem')).toHaveCount(1)
  await button('Exclude photo.raw').click()
  await expect(panel.getByRole('region', { name: 'Largest files' })).toContainText(/photo\.raw.*Excluded/)
  rmSync(join(workspace, '.filesnapignore'))

  await button('Close').click()
  await new Preview(page).rewindTo(1)
  expect(await readTree(workspace)).toEqual(first)
})

test(
  'a purge warns of a copy and leaves no byte behind, and a repair cures the damage that a full check finds',
  { tag: '@long' },
  async ({ shell, dsh, session, workspace }) => {
    // Random bytes do not compress, so the store holds them as they are.
    const [secret, photo] = [randomBytes(600), randomBytes(600)]
    const holders = (bytes) => storeFiles(dsh).filter((path) => readFileSync(path).includes(bytes.subarray(100, 132)))
    await writeTree(workspace, { 'config/key': secret, 'key.bak': secret, 'photo.raw': photo })
    await session.play('Take notes', [write('notes.md', 'Notes\n')])
    const { panel, button, question } = await openStore(shell, session)
    const propose = async (path) => {
      await panel.getByRole('textbox', { name: 'Path or pattern to purge' }).fill(path)
      await button('Purge…').click()
    }

    await propose('*.pem')
    await expect(question).toContainText('nothing to purge')
    await expect(button('Purge')).toBeDisabled()
    await button('Cancel').click()
    await propose('config/key')
    await expect(question).toContainText(
      /Every stored version of it, in \d+ points.*session log.*Git.*still stored under.*key\.bak/,
    )
    await button('Purge').click()
    await expect(panel).toContainText('config/key purged from')
    expect(holders(secret)).not.toEqual([])
    await propose('*.bak')
    await button('Purge').click()
    await expect(panel).toContainText('*.bak purged from')
    expect(holders(secret)).toEqual([])
    expect(readFileSync(join(workspace, 'config/key'))).toEqual(secret)
    await expect(panel.getByRole('region', { name: 'Coverage' })).toContainText(/Purged from the store.*config\/key/)

    await button('Cover again *.bak').click()
    await expect(panel).toContainText('*.bak is covered again')

    await button('Full check').click()
    await expect(panel).toContainText('all stored content reads back intact')

    await dsh.stop()
    for (const path of holders(photo)) {
      const bytes = readFileSync(path)
      const start = bytes.indexOf(photo.subarray(100, 132))
      await writeTree('/', { [path]: bytes.fill(0, start, start + 32) })
    }
    await button('Clean up…').click()
    await expect(question.getByRole('alert')).toBeVisible()
    await expect(button('Clean up')).toBeDisabled()
    await dsh.start()
    await openStore(shell, session)
    await button('Full check').click()
    await expect(panel).toContainText(/The store is damaged.*Affects \d+ points: turn 1 of/)
    await button('Repair').click()
    await expect(panel).toContainText('The store was repaired.')
    await button('Full check').click()
    await expect(panel).toContainText('all stored content reads back intact')
  },
)

test(
  'a typed purge asks first, and takes the secret off the open Timeline',
  { tag: '@long' },
  async ({ page, shell, session }) => {
    await session.play('Set up', [write('.env', 'KEY=hunter2-hunter2\n')])
    await shell.open(session)
    await page.getByRole('tab', { name: 'Timeline' }).click()
    const timeline = page.getByRole('region', { name: 'Timeline' })
    await expect(timeline).toContainText('hunter2')
    await shell.command('/rewind purge .env')
    await page.getByRole('dialog').getByRole('button', { name: 'Purge', exact: true }).click()
    await expect(page.getByRole('dialog', { name: 'Rewind store' })).toContainText('.env purged from')
    await page.keyboard.press('Escape')
    await expect(timeline).not.toContainText('hunter2')
  },
)
