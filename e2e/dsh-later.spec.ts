// What later versions of dsh do differently, patched into the real 0.1.0.
import { afterNumbered, Gate, notices, numbered, playNumbered, readTexts } from './support/host.ts'
import { call, expect, test, write } from './support/index.ts'
import { Preview } from './support/preview.ts'

const laterDsh = (file: string) => new URL(`plugins/later-dsh/${file}`, import.meta.url).href

test.describe('with the routes, jobs and log format of a later dsh', () => {
  test.use({
    privateDsh: {
      env: { NODE_OPTIONS: `--import ${laterDsh('log-format.js')}` },
      patch: [{ insert: [{ id: 'later-dsh', name: laterDsh('index.js') }] }, { id: 'filesnap', inject: ['laterDsh'] }],
    },
  })

  test('the shell forks for a page that is below a path and has no route to plugins', async ({
    dsh,
    session,
    shell,
    page,
    context,
    workspace,
    model,
  }) => {
    // A proxy that serves dsh below /ui/, in front of a dsh with nothing but /api.
    await context.route('**/lazy/**', (route) => {
      const { pathname } = new URL(route.request().url())
      if (!pathname.startsWith('/ui/api/')) return route.fulfill({ status: 404 })
      return route
        .fetch({ url: dsh.url + pathname.slice('/ui'.length) })
        .then((response) => route.fulfill({ response }))
    })
    await page.addInitScript(() => Object.defineProperty(document, 'baseURI', { value: `${location.origin}/ui/` }))
    await playNumbered(session, 1, 2)
    const preview = new Preview(page)
    await shell.open(session)
    expect(await session.command('/rewind 2')).toMatchObject({ kind: 'error', text: expect.stringContaining('--into') })

    await preview.turnButton(2).click()
    await preview.files.getByRole('treeitem', { name: /^state\.txt/ }).click()
    await expect(preview.dialog.getByRole('region', { name: 'Changes in state.txt' })).toContainText('1')
    await preview.confirm()

    const fork = await shell.left(session)
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
    await expect(shell.composer).toHaveValue('Turn 2')
    await shell.play('Turn 3', [numbered(3)])
    expect(model.lastPrompts(fork.id)).toEqual(['Turn 1', 'Turn 3'])

    await preview.rewindTo(1)
    const blank = await shell.left(fork)
    expect([await readTexts(workspace), (await blank.summary()).blank]).toEqual([{}, true])
    await preview.takeBack()
    expect([(await shell.left(blank)).id, await readTexts(workspace)]).toEqual([fork.id, afterNumbered(1, 3)])
  })

  test('a job is seen and stopped, the notice is accepted, and jobs that cannot be seen are owned up to', async ({
    session,
    shell,
    page,
    workspace,
  }) => {
    const { command } = await Gate.beside(workspace)
    await playNumbered(session, 1)
    await session.play('Serve', [numbered(2), call('bash', { command, description: 'Serve', run_in_background: true })])

    expect(await session.command('/rewind 2 --files')).toMatchObject({
      kind: 'error',
      text: expect.stringContaining('touch '),
    })
    expect(await session.command('/rewind 2 --files --stop')).toMatchObject({ kind: 'success' })
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
    await playNumbered(session, 3)
    expect(notices(session)).toHaveLength(1)
    expect(await session.events()).toContainEqual(
      expect.objectContaining({
        data: expect.objectContaining({ source: expect.objectContaining({ kind: 'plugin:filesnap' }) }),
      }),
    )

    await session.command('/hide-jobs')
    await shell.open(session)
    const preview = new Preview(page)
    await preview.turnButton(1).click()
    await expect(preview.dialog).toContainText('does not show its background jobs')
    expect((await session.command('/rewind 1 --files')).text).toContain('does not show its background jobs')
    expect((await session.command('/rewind doctor')).text).toContain('"jobs" failed')
  })
})

// docs/upgrade-guide/v0.2.1-rc.2/headless-policy-composition
test('--continue has its tools where the sandbox waits for the stock command line', async ({
  createDsh,
  workspace,
  model,
}) => {
  const dsh = await createDsh({
    profiles: ['headless'],
    patch: [{ id: 'sandbox-policy', inject: ['headlessStartup'] }],
  })
  model.script('Turn 1', [numbered(1)])
  model.script('Turn 2', [numbered(2), write('notes.txt', 'notes')])
  await dsh.headless(workspace, 'Turn 1')

  expect(await dsh.headless(workspace, '--continue', 'Turn 2')).toMatchObject({ code: 0, stdout: 'Done.' })

  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'notes.txt': 'notes' })
})
