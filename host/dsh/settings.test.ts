// What dsh's own loader makes of wrong settings.
import { Context } from '@deepseek-ai/cordis'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Config, readSettings } from '../settings.ts'
import { adaptDsh } from './dsh.ts'

async function load(given: object | undefined) {
  const ctx = new Context()
  const apply = vi.fn()
  await ctx.plugin({ Config, apply }, given)
  return { ctx, ...readSettings(apply.mock.calls[0][1]) }
}

test('a wrong setting is ignored alone, and the terminal and the health check say what to do', async () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => printed.mockRestore())

  const { ctx, settings, ignored } = await load({ maxAgeDays: '30d', timeoutMs: -1, maxAge: 3, graceMs: 5 })
  const findings = adaptDsh(ctx, settings, ignored).harness.findings([])

  expect(settings).toEqual({ ...(await load(undefined)).settings, graceMs: 5 })
  const messages = findings.filter(({ code }) => code === 'setting').map(({ message }) => message)
  expect(messages).toEqual([
    expect.stringMatching(/^The setting "maxAgeDays" .*expected number.* is ignored.* cordis\.patch\.yml/),
    expect.stringMatching(/^The setting "timeoutMs" .*>0/),
    expect.stringMatching(/^There is no setting "maxAge"\. It is ignored/),
  ])
  expect(printed.mock.calls).toEqual(messages.map((message) => [`filesnap: ${message}`]))
})

test.each([{ dataDir: 'relative' }, { datadir: '/data' }, { requireCapture: 'yes' }])(
  '%o is not safe to ignore, so the plugin does not start and says why',
  (given) =>
    expect(load(given)).rejects.toThrow(
      new RegExp(`"${Object.keys(given)[0]}".* captures nothing\\. Correct or remove it in cordis\\.patch\\.yml`),
    ),
)
