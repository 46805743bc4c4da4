import { afterNumbered, ask, playNumbered, readTexts } from './support/host.ts'
import { expect, test, write } from './support/index.ts'
import { TimelineTab } from './support/timeline.ts'

test('a browser half that cannot load says so, and typed commands still rewind', async ({
  session,
  shell,
  page,
  workspace,
}) => {
  await playNumbered(session, 1, 2)
  await page.route('**/lazy/**', (route) => route.fulfill({ status: 404 }))
  await shell.open(session)

  const alert = page.getByRole('alert').filter({ hasText: 'The rewind timeline could not load.' })
  await expect(alert).toContainText('shell.js')
  await alert.getByRole('button', { name: 'Close' }).click()
  await expect(alert).toBeHidden()

  await shell.command('/rewind 2 --files')
  await expect(async () => expect(await readTexts(workspace)).toEqual(afterNumbered(1))).toPass()
})

test('Enter and Escape in an input method belong to the word being composed', async ({ session, shell, page }) => {
  await session.play('修改登录', [write('登录.txt', '1')])
  await session.play('Other', [write('other.txt', '2')])
  const tab = await TimelineTab.open(shell, session)
  const cdp = await page.context().newCDPSession(page)
  const compose = (text: string) =>
    cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length })
  /** The page sees the key with the code 229, and then what the input method makes of it. */
  async function finishWith(key: 'Enter' | 'Escape', text: string) {
    await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, code: key, windowsVirtualKeyCode: 229 })
    await (text ? cdp.send('Input.insertText', { text }) : compose(''))
    await cdp.send('Input.dispatchKeyEvent', { type: 'keyUp', key, code: key })
  }
  const start = await tab.slider.getAttribute('aria-valuetext')

  await tab.search.focus()
  await compose('deng')
  await compose('登录')
  await expect(tab.root.getByRole('search')).toContainText('2 matches')
  await finishWith('Enter', '登录')
  await expect(tab.search).toHaveValue('登录')
  await expect(tab.slider).toHaveAttribute('aria-valuetext', start)
  await tab.search.press('Enter')
  await expect(tab.slider).toHaveAttribute('aria-valuetext', /修改登录/)

  await tab.option('Name a point')
  const name = page.getByRole('dialog').getByRole('textbox')
  await name.focus()
  await compose('cuo')
  await finishWith('Escape', '')
  await compose('wending')
  await finishWith('Enter', '稳定')
  await expect(name).toHaveValue('稳定')
  await name.press('Enter')
  await expect(name).toBeHidden()
  expect((await ask(session, 'timeline')).marks).toMatchObject([{ name: '稳定' }])
})
