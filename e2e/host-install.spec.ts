import { join } from 'node:path'
import { ask, readTexts, restore, rpc } from './support/host.ts'
import { bash, call, expect, Hold, Session, test, write, writeTree } from './support/index.ts'

for (const preset of ['read-only', 'workspace-write', 'danger-full-access']) {
  const tag = preset === 'workspace-write' ? [] : ['@long']
  test(
    `the first turn of a fresh install has a point under ${preset}`,
    { tag },
    async ({ createDsh, workspace, model }) => {
      const dsh = await createDsh({ profiles: ['web', 'headless'], env: { DSH_PERMISSION_MODE: preset } })
      const steps = [write('a.txt', 'a'), bash('printf b > b.txt')]
      const written = preset === 'read-only' ? {} : { 'a.txt': 'a', 'b.txt': 'b' }
      model.script('Edit', steps)

      await dsh.headless(workspace, 'Edit')
      expect(await readTexts(workspace)).toEqual(written)
      await writeTree(workspace, { 'since.txt': 'x' })
      expect(await dsh.headless(workspace, '/rewind 1 --exact')).toMatchObject({ code: 0 })
      expect(await readTexts(workspace)).toEqual({})

      await dsh.start()
      const session = await Session.create(dsh, workspace)
      await session.play('Edit', steps)
      expect(await readTexts(workspace)).toEqual(written)
      await writeTree(workspace, { 'since.txt': 'x' })
      await restore(session, '/rewind 1 --exact')
      expect(await readTexts(workspace)).toEqual({})
    },
  )
}

for (const [preset, step] of Object.entries({
  minimal: call('str_replace_editor', { command: 'create', path: 'a.txt', file_text: 'a' }),
  code: call('run_code', { description: 'Write', code: "await tools.write({ file_path: 'a.txt', content: 'a' })" }),
})) {
  test(`edits under the ${preset} agent preset have an author, and a fork keeps the preset`, async ({
    dsh,
    workspace,
  }) => {
    const isFirstLine = dsh.line === '0.1.0'
    test.skip(preset === 'minimal' && !isFirstLine, 'This preset has no edit tool any more.')
    const session = await Session.create(dsh, workspace, isFirstLine ? preset : 'ptc')
    const steps = [JSON.parse(JSON.stringify(step).replace('a.txt', join(workspace, 'a.txt')))]
    await session.play('Edit', steps)
    const { files } = await ask(session, 'plan', { request: { kind: 'rewind', target: 1 } })
    expect(files).toMatchObject([{ path: 'a.txt', authors: [{ kind: 'tool' }] }])

    const fork = await restore(session, '/rewind 1')

    expect(await readTexts(workspace)).toEqual({})
    await fork.play('Edit again', steps)
    expect(await readTexts(workspace)).toEqual({ 'a.txt': 'a' })
  })
}

test.describe('with declareEdits off', () => {
  test.use({ privateDsh: { settings: { declareEdits: false } } })

  test("the tools' edits are still not taken for the user's", async ({ session, workspace }) => {
    await session.play('Edit', [write('a.txt', 'a')])

    await restore(session, '/rewind 1 --keep-mine')

    expect(await readTexts(workspace)).toEqual({})
  })
})

test.describe('when the settings change during a turn', () => {
  test.use({ privateDsh: {} })

  test('the plugin is loaded again, and the whole turn can be rewound', async ({ dsh, session, workspace }) => {
    await writeTree(workspace, { 'large.txt': 'x'.repeat(100) })
    const hold = new Hold()
    await session.begin('Edit', [write('a.txt', 'a'), { ...write('b.txt', 'b'), hold }, bash('printf c > c.txt')])
    await hold.reached

    await dsh.configure({ settings: { maxFileBytes: 50 } })
    const reloaded = { value: { coverage: { unprotected: [{ path: 'large.txt', reason: 'too-large' }] } } }
    await expect.poll(() => rpc(session, 'status').catch(() => ({}))).toMatchObject(reloaded)
    expect((await session.command('/rewind 1')).text).toContain('still running')
    hold.release()
    await session.idle()

    await restore(session, '/rewind 1 --keep-mine')
    expect(Object.keys(await readTexts(workspace))).toEqual(['large.txt'])
  })
})
