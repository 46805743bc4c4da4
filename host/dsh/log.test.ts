import { expect, test } from 'vitest'
import { LogReader } from './log.ts'

const header = (model) => ['request/header', { header: { config: { provider: 'p', model } } }]
const text = (words) => [{ type: 'text', text: words }]

function turn(number, ...middle) {
  const step = { turn: number, step: 1 }
  const prompt = { id: `key-${number}`, source: { kind: 'user' }, content: text('Try it') }
  return [
    ['turn/start', { turn: number }],
    ['step/start', step],
    ['user/message', prompt],
    ...middle,
    ['step/end', step],
  ]
}

const bash = (args, result) => [
  ['tool/call', { turn: 1, step: 1, callId: 'c', name: 'bash', arguments: JSON.stringify(args) }],
  ['tool/result', { turn: 1, step: 1, message: { source: { callId: 'c' }, ...result } }],
]

const read = (...entries) => new LogReader('/project').catchUp(entries.map(([type, data]) => ({ type, data }))).turns

test('a turn has the model that its requests went to, and not one that was picked later', () => {
  const picked = ['model/selection', { provider: 'p', model: 'large' }]
  const turns = read(...turn(1, header('small')), ...turn(2), picked, ...turn(3, header('large')))

  expect(turns.map(({ models }) => models)).toEqual([['small'], ['small'], ['large']])
})

test.each([
  ['passed', { command: 'npm test' }, { content: text('fine') }],
  ['failed', { command: 'npm test' }, { content: text('no\n[exit code: 1]') }],
  [
    'failed',
    { command: 'npm test' },
    { content: [{ type: 'tool-result', content: text('[killed by signal: SIGKILL]') }] },
  ],
  ['failed', { command: 'npm test | tail' }, { content: text('  12 passing\n  1 failing') }],
  ['failed', { command: 'node --test | tail' }, { content: text('# pass 3\n# fail 2') }],
  ['failed', { command: 'pytest | tail' }, { content: text('==== 3 passed, 1 error in 0.1s ====') }],
  ['passed', { command: 'cargo test; echo done' }, { content: text('test result: ok. 4 passed; 0 failed\ndone') }],
  ['unknown', { command: 'npm test | tail -1' }, { content: text('Duration 2s') }],
  [undefined, { command: 'npm test' }, { content: text('denied'), isError: true }],
  [undefined, { command: 'npm test' }, { content: [{ type: 'tool-result', content: text('denied'), isError: true }] }],
  [undefined, { command: 'npm test', run_in_background: true }, { content: text('started') }],
  [undefined, { command: 'cat test.log' }, { content: text('[exit code: 1]') }],
])('the last test is %s after %j gives %j', (outcome, args, result) => {
  expect(read(...turn(1, ...bash(args, result)))[0].lastTest?.outcome).toBe(outcome)
})

test('a job is open until a notice names it or the model stops it', () => {
  const start = (id) => bash({ command: `serve ${id}` }, { content: text(`started background job ${id}`) })
  const says = (kind, words) => ['user/message', { id: words, source: { kind }, content: text(words) }]
  const entries = turn(
    1,
    ...['bash-1', 'bash-2', 'bash-12'].flatMap(start),
    says('plugin', 'background job bash-12 (serve) finished'),
    says('user', 'Is bash-1 up?'),
    ['tool/call', { turn: 1, step: 1, callId: 'k', name: 'job_kill', arguments: '{"job_id":"bash-2"}' }],
  )
  const { openJobs } = new LogReader('/project').catchUp(entries.map(([type, data]) => ({ type, data, time: 7 })))

  expect(openJobs).toEqual([{ id: 'bash-1', label: 'serve bash-1', at: 7 }])
})
