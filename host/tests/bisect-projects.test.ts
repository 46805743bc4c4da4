// A search's defaults, on projects with real tests and builds.
import { symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readTree, writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { valueOf } from './values.ts'

const bisect = async (chat: Chat, rest: string) => valueOf(await chat.typed(`/rewind bisect ${rest}`))
const code = (name: string, body: string) => write(`${name}.js`, `exports.${name} = (a, b) => ${body}\n`)
const testOf = (name: string, expected: number, from = `${name}.js`) =>
  write(
    `test/${name}.test.js`,
    `const { ${name} } = require('../${from}')
     require('node:test')('${name}s', () => require('node:assert').equal(${name}(6, 2), ${expected}))`,
  )
const NPM_TEST = write('package.json', '{"scripts": {"test": "node --test"}}')

test('a test that is younger than the bug is carried back, with the script that runs it', async ({ chat }) => {
  await chat.play('Start', write('README', ''))
  await chat.play('Add', code('add', 'a + b'))
  await chat.play('Break', write('notes', ''), code('add', 'a - b'))
  await chat.play('Test', testOf('add', 8), NPM_TEST)

  const found = await bisect(chat, '-- npm test 2>&1 | tail -3')
  expect(found).toMatchObject({ turn: 3, step: 2, carried: ['package.json', 'test/add.test.js'] })
  expect(found.trials[1]).toMatchObject({ turn: 1, verdict: 'skip', remark: 'missing' })
  expect(found.withTest).toBeUndefined()
  for (const flags of ['--own-tests', "--carry '!test/add.*'"]) {
    expect(await bisect(chat, `${flags} -- node --test`)).toMatchObject({ turn: 4, step: 1, carried: [] })
  }
})

test("tests of later features, and one that never passed, do not hide today's failure", async ({ chat, workspace }) => {
  await writeTree(workspace, { 'test/never.test.js': "require('node:test')('never', () => { throw 1 })" })
  await chat.play('Start', code('add', 'a + b'), code('divide', '0'))
  await chat.play('Break', code('add', 'a - b'))
  await chat.play(
    'More',
    code('divide', 'a / b'),
    testOf('divide', 3),
    code('multiply', 'a * b'),
    testOf('multiply', 12),
  )
  await chat.play('Test', testOf('add', 8))
  expect(await bisect(chat, '-- node --test')).toMatchObject({ turn: 2, step: 1, files: ['add.js'] })
})

test('a bug is found that is older than the path by which its test loads it', async ({ chat }) => {
  await chat.play('Start', write('sum.js', 'module.exports = 0\n'), code('add', "a + b + require('./sum.js')"))
  await chat.play('Break', write('notes', ''), code('add', "a - b + require('./sum.js')"))
  await chat.play('Rename', 'mv add.js plus.js')
  await chat.play('Test', testOf('add', 8, 'plus.js'))
  await chat.play('Move', 'mkdir lib; mv plus.js sum.js lib', testOf('add', 8, 'lib/plus.js'))

  expect(await bisect(chat, '-- node --test')).toMatchObject({ turn: 2, step: 2, files: ['add.js'] })
})

test('one turn writes the code and its test, and then breaks the code', async ({ chat }) => {
  await chat.playNumbered(1)
  await chat.play('All of it', code('add', '0'), testOf('add', 8), code('add', 'a + b'), code('add', 'a - b'))
  await chat.playNumbered(3)
  expect(await bisect(chat, '-- node --test')).toMatchObject({ turn: 2, step: 4 })
})

test('a break that came with a change to a test is named as such, and no revert is advised', async ({ chat }) => {
  await chat.play('Start', code('add', 'a + b'), testOf('add', 8))
  await chat.play('Misjudge', testOf('add', 9))
  await chat.playNumbered(3)
  expect(await bisect(chat, '-- node --test')).toMatchObject({ turn: 2, step: 1, withTest: true })
  const { text } = await chat.command('/rewind bisect -- node --test')
  expect([text.includes('a change to a test'), text.includes('/rewind revert')]).toEqual([true, false])
})

const TEST_OF_BOTH = write(
  'test/cart.test.js',
  `const [{ add }, { tax }] = [require('../add.js'), require('../tax.js')]
   require('node:test')('cart', () => require('node:assert').equal(add(6, 2) * tax(), 8))`,
)

test.for([
  ['a new file', []],
  ['a new function', [write('tax.js', '')]],
])('a bug is found that is older than %s which its test needs', async ([, start], { chat }) => {
  await chat.play('Start', code('add', 'a + b'), ...start, write('test/other.test.js', ''))
  await chat.play('Prices', write('notes', ''), code('add', 'a - b'), code('tax', '1'))
  await chat.play('Test', TEST_OF_BOTH)
  const found = await bisect(chat, '-- node --test')
  expect(found).toMatchObject({ turn: 2, step: 2, files: ['add.js'], decisive: ['test/cart.test.js', 'tax.js'] })
  expect(found.withTest).toBeUndefined()
})

test('a new test is not blamed for a fault from where it cannot run', async ({ chat }) => {
  const sum = (body) => write('sum.js', `exports.add = (a, b) => ${body}`)
  await chat.play('Start', sum('a + b'), code('tax', '1'), testOf('tax', 1))
  await chat.play('Prices', sum('a - b'), `rm sum.js; echo 'module.exports = { add(x, y) { return x - y } }' > add.js`)
  await chat.play('Test', TEST_OF_BOTH)
  const { text } = await chat.command('/rewind bisect -- node --test')
  expect(text).toMatch(/^No turn can be named.*cannot run (after step 2.1|before step 2.2), .* in add.js is missing/s)
  expect(text).not.toMatch(/change to a test|rewind revert/)
})

test("the project's test script is suggested, and not the one that npm init writes", async ({ chat, workspace }) => {
  const suggestedFor = async (script) => {
    await writeTree(workspace, { 'package.json': JSON.stringify({ scripts: { test: script } }) })
    return chat.ask('testCommand', {})
  }
  expect(await suggestedFor('mocha')).toBe('npm test')
  expect(await suggestedFor('echo "Error: no test specified" && exit 1')).toBeNull()
})

test('the turn that broke a source is named, and not the one that built it later', async ({ chat, workspace }) => {
  await writeTree(workspace, { '.gitignore': 'dist\n', Makefile: 'build:\n\tmkdir -p dist; cp add.js dist\n' })
  await chat.play('Start', code('add', 'a + b'), testOf('add', 8, 'dist/add.js'), 'make')
  await chat.play('Break', code('add', 'a - b'))
  await chat.play('Build', 'make')
  expect(await bisect(chat, '-- node --test')).toMatchObject({ turn: 2, step: 1, build: 'make -B build' })

  await chat.play('Mend', code('add', 'a + b'))
  expect(await bisect(chat, '-- node --test')).toMatchObject({ outcome: 'passes', build: 'make -B build' })
})

test('nothing in the copy leads to the workspace, for reading or writing', async ({ chat, workspace }) => {
  await writeTree(workspace, {
    'lib/state': 'fine',
    'paths.conf': `${workspace}/lib`,
    'node_modules/dep/index.js': 'dep',
    '.venv/pyvenv.cfg': '',
    '.venv/lib/python3.12/site-packages/dep/a.py': '',
    '.venv/bin/where': `echo ${workspace}/.venv`,
  })
  await symlink(join(workspace, 'lib'), join(workspace, 'linked'))
  await symlink(join(workspace, 'lib'), join(workspace, 'node_modules/own'))
  await chat.playNumbered(1)
  await chat.play('Break', write('lib/state', 'bad'))
  const before = await readTree(workspace)

  const places = `linked node_modules/own $(cat paths.conf) ${workspace}/lib`
  const writes = `echo x >> node_modules/dep/index.js; for at in ${places} $(sh .venv/bin/where) .venv/lib/*/*/dep; do touch $at/new || exit 125; done`
  const found = await bisect(chat, `-- ${writes}; for at in ${places}; do grep -q fine $at/state || exit 1; done`)
  expect(found).toMatchObject({ turn: 2, lent: ['.venv', 'node_modules'] })
  expect(await readTree(workspace)).toEqual(before)
})

test("an upgrade is suspected when old points fail, and found with each point's packages", async ({
  chat,
  workspace,
}) => {
  const packing = ['1', '2'].map(
    (version) => `mkdir package; echo '{"name":"dep","version":"${version}.0.0"}' > package/package.json
    echo 'module.exports = ${version}' > package/index.js; tar czf dep${version}.tgz package; rm -r package`,
  )
  const install = (version: number) => `npm install --offline --no-audit ./dep${version}.tgz`
  await chat.play('Start', ...packing, write('package.json', '{"name": "app"}'), install(1))
  await chat.play('Upgrade', 'true', install(2))
  const [command, before] = [`-- node -e "process.exit(require('dep') - 1)"`, await readTree(workspace)]

  const packages = { files: ['package-lock.json', 'package.json'], line: 'npm ci' }
  expect(await bisect(chat, `--good 2 ${command}`)).toMatchObject({ outcome: 'fails', packages })
  expect(await bisect(chat, `--good 2 --install ${command}`)).toMatchObject({ turn: 2, step: 2 })
  expect(await readTree(workspace)).toEqual(before)
})

test('a run that hangs is stopped, and a hang can be searched for', async ({ chat }) => {
  await chat.play('Hang', 'touch hang')
  const found = await bisect(chat, '--timeout 2 -- ! test -e hang || sleep 600')
  expect([found.turn, found.trials[0].remark]).toEqual([1, 'timeout'])
  expect((await chat.command('/rewind bisect --timeout soon -- true')).text).toContain('timeout')
})

test('a break in an earlier conversation is named with its prompt, and reverted from here', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1)
  await chat.play('Tidy up', 'touch a', 'touch bug')
  const later = host.chat()
  await later.playNumbered(3)
  const found = await bisect(later, '-- ! test -e bug')
  expect(found).toMatchObject({ session: chat.id, title: chat.title, turn: 2, step: 2, prompt: 'Tidy up' })

  await later.restore('/rewind revert 1')
  const before = await readTree(workspace)
  const [advice] = (await later.command('/rewind bisect -- ! test -e bug')).text.match(/\/rewind revert [^`]+/)
  expect((await later.command(advice)).text).toContain(`step 2.2 of another conversation ("${chat.title}")`)
  expect(await readTree(workspace)).toEqual({ ...before, bug: undefined })
  expect((await later.ask('timeline', {})).redo.subject).toMatchObject({ kind: 'revert', step: 2, of: chat.title })
  expect((await chat.ask('timeline', {})).redo).toBeUndefined()
  await later.command('/redo')
  expect(await readTree(workspace)).toEqual(before)
})

test('a rewind keeps the revert of what another conversation did meanwhile', async ({ host, chat, workspace }) => {
  await chat.play('Mine', 'touch mine')
  const other = host.chat()
  await other.play('Theirs', write('kept', 'a\n'))
  await other.play('Break', 'echo bug >> kept')
  await chat.restore(`/rewind revert 2 --from ${other.id}`)
  await chat.restore('/rewind 1')
  expect(await readTree(workspace)).toEqual({ kept: expect.objectContaining({ text: 'a\n' }) })
})

test('work that was rewound or reverted is not blamed for the same break later', async ({ chat }) => {
  await chat.playNumbered(1)
  await chat.play('Attempt', 'touch bug')
  await chat.playNumbered(3, 4, 5, 6)
  const fork = await chat.restore('/rewind 2')
  await fork.play('Again', 'touch bug')
  await fork.playNumbered(3, 4, 5, 6)
  await fork.restore('/rewind revert 2')
  await fork.play('For good', 'touch bug')
  expect(await bisect(fork, '-- ! test -e bug')).toMatchObject({ session: fork.id, turn: 7, prompt: 'For good' })
})

test('a rewind is not blamed for taking a mend back, nor for what it kept', async ({ host, chat }) => {
  await chat.play('Break', 'touch bug')
  await chat.play('Mend', 'rm bug')
  const other = host.chat()
  await other.play('Meanwhile', 'touch a', 'touch theirs')
  const fork = await chat.restore('/rewind 2')
  await fork.playNumbered(2)
  expect(await bisect(fork, '-- ! test -e bug')).toMatchObject({ turn: 1, prompt: 'Break' })
  expect(await bisect(fork, '-- ! test -e theirs')).toMatchObject({ session: other.id, turn: 1, step: 2 })
})
