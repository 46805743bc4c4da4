import { join } from 'node:path'
import { execa } from 'execa'
import { expect, readTree, test, write } from './support/index.ts'

for (const profile of ['web', 'headless'] as const) {
  test(`the packed plugin joins the ${profile} profile`, async ({ createDsh }) => {
    const dsh = await createDsh({ profiles: [profile] })

    const { code, stdout } = await dsh.run(['--profile', profile, '--dump-config'])

    expect(code).toBe(0)
    expect(stdout.split('# == dsh-filesnap-timeline')[1]).toMatch(/- id: filesnap\n +name: dsh-filesnap-timeline$/m)
  })
}

test('the installed package runs its own engine as `filesnap`', async ({ dsh }) => {
  const { stdout } = await execa(join(dsh.home, 'profiles/web/node_modules/.bin/filesnap'), ['--version'])

  expect(stdout).toBe((await execa(process.env.FILESNAP_ENGINE!, ['--version'])).stdout)
})

test('the web shell loads with the plugin and plays a turn', async ({ page, shell, session, workspace }) => {
  const client = page.waitForResponse((response) => response.url().endsWith('/lazy/shell.js'))
  await shell.open(session)
  expect((await client).status()).toBe(200)

  await shell.play('Add a greeting', [write('hello.txt', 'Hello\n')])

  await expect(page.getByText('Done.')).toBeVisible()
  expect(await readTree(workspace)).toMatchObject({ 'hello.txt': { text: 'Hello\n' } })
})

test('an ordinary headless task runs with the plugin', async ({ createDsh, model, workspace }) => {
  const dsh = await createDsh({ profiles: ['headless'] })
  model.script('Add a greeting', [write('hello.txt', 'Hello\n')])

  expect(await dsh.headless(workspace, 'Add a greeting')).toMatchObject({ code: 0, stdout: 'Done.' })

  expect(await readTree(workspace)).toMatchObject({ 'hello.txt': { text: 'Hello\n' } })
})
