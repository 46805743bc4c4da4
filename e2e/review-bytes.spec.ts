import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { bash, expect, readTree, test, writeTree } from './support/index.ts'
import { playChange, Review } from './support/review.ts'

const hex = (bytes) => Buffer.from(bytes, 'hex')
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

/** Twelve lines, of which the second and the last are edited as asked. */
function text(ending, { second = false, last = false, terminated = true } = {}) {
  const lines = Array.from({ length: 12 }, (_, n) => `line ${n + 1}`)
  if (second) lines[1] = 'second, edited'
  if (last) lines[11] = 'last, edited'
  return lines.map((line, n) => line + (n === 11 && !terminated ? '' : ending(n))).join('')
}

const ENDINGS = {
  'lf.txt': (edits) => text(() => '\n', edits),
  'crlf.txt': (edits) => text(() => '\r\n', edits),
  'mixed.txt': (edits) => text((n) => (n % 2 ? '\r\n' : '\n'), edits),
  'unterminated.txt': (edits) => text(() => '\n', { ...edits, terminated: false }),
  'gb18030.txt': (edits) => Buffer.concat([hex('c4e3bac30d0a'), Buffer.from(text(() => '\r\n', edits))]),
  'bom.txt': (edits) => `\ufeff${text(() => '\r\n', edits)}`,
}

test('line endings survive a rewind by hunk and a whole one, and a change of them alone shows', async ({
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { '.gitattributes': '* text=auto\n' })
  execaSync('git', ['init', '--quiet'], { cwd: workspace })
  const edited = Object.entries(ENDINGS).map(([path, make]) => [path, [make(), make({ second: true, last: true })]])
  const before = await playChange(session, workspace, {
    ...Object.fromEntries(edited),
    'endings.txt': ['a\r\nb\r\n', 'a\nb\n'],
    'newline.txt': ['a', 'a\n'],
  })
  const review = await Review.open(shell, session)

  await review.show('endings.txt')
  await expect(review.diff).toContainText('Only the line endings change: LF → CRLF.')
  await expect(review.added).toHaveText(['a␍', 'b␍'])
  await review.more('Hide whitespace')
  await expect(review.diff).toContainText('in 2 lines are hidden, but go back with the file')
  await expect(review.added).toHaveCount(0)
  await review.show('newline.txt')
  await review.more('Hide whitespace')
  await expect(review.diff).toContainText('No newline at end of file')

  for (const path of Object.keys(ENDINGS)) {
    await review.show(path)
    await expect(review.row(path)).toHaveAccessibleName(/2 lines added, 2 removed/)
    await review.hunk(1).uncheck()
    await expect(review.added).toHaveText([/^line 12␍?$/])
    await expect(review.row(path)).toHaveAccessibleName(/1 line added, 1 removed/)
    await expect(review.row(path)).toHaveAttribute('aria-checked', 'mixed')
  }
  await review.more('Files only')
  await review.confirm()

  for (const [path, make] of Object.entries(ENDINGS)) {
    expect(readFileSync(join(workspace, path)), path).toEqual(Buffer.from(make({ second: true })))
  }
  const partial = Object.keys(ENDINGS)
  const whole = Object.fromEntries(Object.entries(before).filter(([path]) => !partial.includes(path)))
  expect(await readTree(workspace, partial)).toEqual(whole)

  await review.rewindTo(1)
  expect(await readTree(workspace)).toEqual(before)
})

test('every kind of file is readable or says why it is not, and comes back byte for byte', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const png = (width) => page.screenshot({ clip: { x: 0, y: 0, width, height: 20 } })
  const before = await playChange(session, workspace, {
    'gb.txt': [hex('c4e3bac30a'), hex('d4d9bcfb0a')],
    'latin.txt': [hex('636166e90a'), hex('7468e90a')],
    'wide.txt': [utf16('你好\r\n'), utf16('再见\r\n')],
    'logo.png': [await png(30), await png(50)],
    'broken.png': ['not an image', null],
    'font.bin': [hex('00010203'), hex('0001020304')],
    'huge.csv': ['1,2\n'.repeat(2_200_000), '3,4\n'],
    'run.sh': [{ content: 'true\n', mode: 0o755 }, 'true\n'],
    current: [{ link: 'v1' }, { link: 'v2' }],
    empty: [{ directory: true }, null],
  })
  const review = await Review.open(shell, session)

  await review.show('gb.txt')
  await expect(review.diff).toContainText('This file is not valid UTF-8')
  await review.diff.getByRole('combobox', { name: 'Read as' }).selectOption('GBK')
  await expect(review.added).toHaveText(['你好'])
  await review.show('latin.txt')
  await expect(review.diff.getByRole('combobox', { name: 'Read as' })).toHaveValue('')
  await review.show('wide.txt')
  await expect(review.removed).toHaveText(['再见'])
  await review.show('logo.png')
  await expect(review.diff.getByRole('figure')).toContainText([/^Now50 × 20/, /^After rewind30 × 20/])
  await review.choose('Overlay')
  await expect(review.diff.getByRole('img')).toHaveCount(2)

  for (const [path, line] of Object.entries({
    'broken.png': 'The browser cannot show this image.',
    'font.bin': /binary file.*Now5 BAfter rewind4 B/,
    'huge.csv': /too large to show.*8.4 MiB/,
    'run.sh': 'Only the permissions change: 644 → 755 (executable).',
    current: /NowLink to v2After rewindLink to v1/,
    empty: 'An empty folder is added.',
  })) {
    await review.show(path)
    await expect(review.diff).toContainText(line)
  }

  await review.confirm()
  expect(await readTree(workspace)).toEqual(before)
})

test('awkward names and markup show as text, and the names come back exactly', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> &amp; {{content}}'
  const shownAs = {
    '文档 🎉.md': '文档 🎉.md',
    'caf\u00e9': 'caf\u00e9',
    'cafe\u0301': 'cafe\u0301',
    'it\'s "quoted"': 'it\'s "quoted"',
    'two\nlines': 'two␊lines',
    '-rf': '-rf',
    '<b>bold.html': '<b>bold.html',
    'photo\u202egnp.exe': 'photo‹U+202E›gnp.exe',
  }
  const names = [...Object.keys(shownAs).map((name) => Buffer.from(name)), hex('ff2e747874'), hex('fe2e747874')]
  const pathOf = (name) => Buffer.concat([Buffer.from(`${workspace}/`), name])
  const rawTree = () =>
    readdirSync(workspace, 'buffer')
      .map((name) => `${name.toString('hex')} ${readFileSync(pathOf(name))}`)
      .sort()
  names.forEach((name, n) => writeFileSync(pathOf(name), `${n} ${markup}\n`))
  const before = rawTree()
  await session.play('Clear out', [bash('find . -type f -delete')])
  const review = await Review.open(shell, session)

  for (const [n, shown] of Object.values(shownAs).entries()) {
    await review.show(shown)
    await expect(review.dialog.getByRole('heading', { level: 3 })).toContainText(shown)
    await expect(review.added).toHaveText([`${n} ${markup}`])
    await expect(review.dialog.locator('b, img, script')).toHaveCount(0)
  }
  const lookalikes = review.row('\ufffd.txt')
  await lookalikes.first().click()
  await expect(review.diff).toContainText('The name is not valid UTF-8.')
  await expect(review.added).toHaveText([`9 ${markup}`])
  await lookalikes.last().click()
  await expect(review.added).toHaveText([`8 ${markup}`])
  expect(await page.evaluate('window.ran')).toBeUndefined()

  await review.confirm()
  expect(rawTree()).toEqual(before)
})

test('an SVG and a page are drawn, but run no script and fetch nothing', async ({
  page,
  shell,
  session,
  workspace,
  dsh,
}) => {
  const probe = `${dsh.url}/probe`
  const script = `<script>console.log('script ran')</script>`
  const svg = (width) =>
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="20" onload="console.log('script ran')">${script}<image href="${probe}" width="5" height="5"/></svg>`
  const html = (title) =>
    `<meta http-equiv="refresh" content="0;url=${probe}"><link rel="stylesheet" href="${probe}"><h1>${title}</h1>${script}<img src="${probe}" onerror="console.log('script ran')">`
  await playChange(session, workspace, { 'logo.svg': [svg(30), svg(50)], 'index.html': [html('Old'), html('New')] })
  const seen = []
  page.on('console', (message) => message.text() === 'script ran' && seen.push(message.text()))
  page.on('response', (response) => response.url() === probe && seen.push(probe))
  const review = await Review.open(shell, session)

  await review.show('index.html')
  await review.choose('Page')
  await expect(review.diff.getByTitle('Now').contentFrame().getByRole('heading')).toHaveText('New')
  await expect(review.diff.getByTitle('After rewind').contentFrame().getByRole('heading')).toHaveText('Old')

  await review.show('logo.svg')
  await expect(review.diff.getByRole('figure')).toContainText(['50 × 20', '30 × 20'])
  // Opened in a tab of its own, only a data URL is cut off from the shell's origin.
  await expect(review.diff.getByRole('img', { name: 'Now' })).toHaveAttribute('src', /^data:/)
  await review.choose('Source')
  await expect(review.added).toHaveText([svg(30)])
  expect(seen).toEqual([])
})

test.describe('with a low size limit', () => {
  test.use({ privateDsh: { settings: { maxFileBytes: 10_000 } } })

  test(
    'what was never saved is listed as left in place, and stays',
    { tag: '@long' },
    async ({ shell, session, workspace }) => {
      await writeTree(workspace, { 'README.md': 'Hello\n' })
      const install =
        'mkdir -p app/node_modules/pad && echo {} > app/package.json && echo x > app/node_modules/pad/index.js'
      await session.play('Set up the app', [bash(`${install} && head -c 20000 /dev/zero > dump.bin`)])
      const { 'app/package.json': saved, ...unsaved } = await readTree(workspace)
      expect(saved).toBeDefined()
      const review = await Review.open(shell, session)

      await expect(review.row('Stays')).toBeVisible()
      await expect(review.row('app/node_modules')).toHaveAccessibleName(/Dependencies or cache/)
      await review.show('dump.bin')
      await expect(review.diff).toContainText(/Too large.*leaves this path as it is.*maxFileBytes/)

      await review.confirm()
      expect(await readTree(workspace)).toEqual(unsaved)
    },
  )
})
