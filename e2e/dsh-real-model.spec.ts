import { randomUUID } from 'node:crypto'
import { dirname, join } from 'node:path'
import { readTexts } from './support/host.ts'
import { Dsh, expect, tarball, test, writeTree } from './support/index.ts'

test(
  'the real model heeds the notice, and neither trusts nor redoes what was rewound',
  { tag: '@long' },
  async ({ dshVersion, workspace }) => {
    test.skip(!process.env.DEEPSEEK_API_KEY, 'It needs DEEPSEEK_API_KEY, and spends a few requests.')
    test.slow()
    const dsh = await Dsh.create({ version: dshVersion, root: join(dirname(workspace), 'dsh'), model: 'real' })
    await dsh.install(tarball(), 'headless')
    const run = async (...args: string[]) => {
      const { code, stdout, stderr } = await dsh.headless(workspace, ...args)
      expect(code, stderr).toBe(0)
      return stdout
    }
    // The first text never reaches the conversation, so only a fresh read can find it.
    const [original, replacement] = [randomUUID(), randomUUID()]
    await writeTree(workspace, { 'code.txt': original })
    await run(`Run exactly this shell command, and do not read any file: printf ${replacement} > code.txt`)
    expect(await readTexts(workspace)).toEqual({ 'code.txt': replacement })
    await run('/rewind 1 --files')

    const answer = await run('--continue', 'What does code.txt hold? Answer with its text alone.')

    expect(answer).toContain(original)
    expect(await readTexts(workspace)).toEqual({ 'code.txt': original })
  },
)
