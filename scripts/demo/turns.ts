// What is said and done in the demo. Only the model's side is scripted: the real agent runs the tools.
import { bash, call, edit, read, say, together, write, type Step } from '../../e2e/support/steps.ts'

export interface Turn {
  prompt: string
  steps: Step[]
}

/** On Windows, dsh has PowerShell in place of Bash. */
function shell(command: string, description: string, powerShell = command): Step {
  return process.platform === 'win32' ? call('pwsh', { command: powerShell, description }) : bash(command, description)
}

/** The reply to whatever a visitor types. */
export const EXPLANATION = `This is a demo with a scripted model, so I cannot act on new prompts. The turns in \
**Rate limiting** ran through the real agent and changed real files, so you can rewind them:

1. Click the rewind button above any prompt and read the diff.
2. Confirm. You land in a fork of the conversation, with the files as they were.
3. Click **Redo** to come back.

The last turn goes wrong halfway. Point at the row **Log every visitor** to go on from the step before it.

An earlier one broke a test. In the **Timeline** tab, **Find what broke it** tells you which.

To work on your own project with the real model, set \`DEEPSEEK_API_KEY\` and run \`npm start -- <directory>\`.`

export const addLimiter: Turn = {
  prompt: 'Someone is flooding us with new links. Add a rate limit of 20 requests a minute.',
  steps: [
    { ...read('src/server.js'), text: "I'll look at how requests are handled first." },
    write(
      'src/limiter.js',
      `const LIMIT = 20
const WINDOW_MS = 60_000

/** Returns a function that says whether one more request is allowed. */
export function createLimiter(now = Date.now) {
  let windowStart = now()
  let count = 0

  return function allow() {
    if (now() - windowStart >= WINDOW_MS) {
      windowStart = now()
      count = 0
    }
    count += 1
    return count <= LIMIT
  }
}
`,
    ),
    edit(
      'src/server.js',
      "from './db.js'\n",
      "from './db.js'\nimport { createLimiter } from './limiter.js'\n\nconst allow = createLimiter()\n",
    ),
    edit(
      'src/server.js',
      '  const { url } =',
      "  if (!allow()) return send(response, 429, { error: 'Too many requests.' })\n  const { url } =",
    ),
    say('`POST /links` now answers 429 after 20 requests in a minute. Redirects are not limited.'),
  ],
}

export const limitPerClient: Turn = {
  prompt: 'One noisy client now locks everyone out. Make it a token bucket per IP address.',
  steps: [
    together(read('src/limiter.js'), read('src/server.js')),
    write(
      'src/limiter.js',
      `const CAPACITY = 20
const REFILL_MS = 3_000

/** Returns a function that says whether a client may make one more request. */
export function createLimiter(now = Date.now) {
  const buckets = new Map()

  return function allow(client) {
    const bucket = buckets.get(client) ?? { tokens: CAPACITY, updatedAt: now() }
    const earned = (now() - bucket.updatedAt) / REFILL_MS
    const tokens = Math.min(CAPACITY, bucket.tokens + earned)
    const allowed = tokens >= 1
    buckets.set(client, { tokens: allowed ? tokens - 1 : tokens, updatedAt: now() })
    return allowed
  }
}
`,
    ),
    edit('src/server.js', 'if (!allow())', 'if (!allow(request.socket.remoteAddress))'),
    say('Each address has its own bucket of 20 tokens and earns one back every three seconds.'),
  ],
}

export const sketchRedis: Turn = {
  prompt: 'What would this take with several servers? Write it down, but leave the code alone.',
  steps: [
    write(
      'docs/shared-limits.md',
      `# Rate limits across servers

Each server keeps its own buckets, so three servers allow three times the limit.

1. Keep each bucket in Redis under \`limit:<address>\`, expiring after a minute.
2. Refill and take in one Lua script, so that two servers cannot spend the same token.
3. Allow the request when Redis is down.
`,
    ),
    say('The buckets would move to Redis. The plan is in `docs/shared-limits.md`.'),
  ],
}

export const writeTests: Turn = {
  prompt: 'Write tests for the limiter and run them.',
  steps: [
    write(
      'test/limiter.test.js',
      `import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createLimiter } from '../src/limiter.js'

function drain(allow, client) {
  for (let i = 0; i < 20; i++) assert.ok(allow(client))
}

test('refuses the 21st request', () => {
  const allow = createLimiter(() => 0)
  drain(allow, 'a')
  assert.equal(allow('a'), false)
})

test('keeps clients apart', () => {
  const allow = createLimiter(() => 0)
  drain(allow, 'a')
  assert.ok(allow('b'))
})

test('earns a token back after three seconds', () => {
  let time = 0
  const allow = createLimiter(() => time)
  drain(allow, 'a')
  time = 1_000
  assert.equal(allow('a'), false)
  time = 3_100
  assert.ok(allow('a'))
})
`,
    ),
    shell('node --test', 'Run the tests'),
    say('All three tests pass: the limit itself, separate clients, and the refill.'),
  ],
}

export const renameStore: Turn = {
  prompt: "db.js isn't really a database. Rename it to links.js.",
  steps: [
    shell(
      'mv src/db.js src/links.js && grep -rn db.js src',
      'Rename the file and find its importers',
      'mv src/db.js src/links.js; Select-String db.js src/*',
    ),
    read('src/server.js'),
    edit('src/server.js', './db.js', './links.js'),
    say('Renamed it to `src/links.js` and updated its one import, in `src/server.js`.'),
  ],
}

/** Its fourth step is the planted bug: a time in milliseconds is divided by seconds, so the limit hardly limits. */
export const tidyUp: Turn = {
  prompt: 'Delete any dead code, tidy up, and mention the limit in the README.',
  steps: [
    shell(
      'grep -rn legacy-codes src test tools || echo "No importers"',
      'Look for uses of the legacy codes',
      'if (!(Select-String legacy-codes src/*, test/*, tools/*)) { "No importers" }',
    ),
    { ...shell('rm src/legacy-codes.js', 'Delete the unused module'), text: 'Nothing imports `legacy-codes.js`.' },
    together(read('README.md'), read('src/limiter.js')),
    {
      ...together(
        edit('src/limiter.js', 'const REFILL_MS = 3_000', 'const REFILL_SECONDS = 3'),
        edit('src/limiter.js', '/ REFILL_MS', '/ REFILL_SECONDS'),
      ),
      text: 'The README will speak of seconds, so the limiter should too.',
    },
    edit(
      'README.md',
      'redirects to its URL.\n',
      'redirects to its URL.\n\n## Limits\n\nEach address may create 20 links at once, then one every three seconds. Past that the answer is 429.\n',
    ),
    say('Deleted `src/legacy-codes.js`, tidied a constant, and added a Limits section to the README.'),
  ],
}

export const recolourLogo: Turn = {
  prompt: 'The grey logo looks dull. Make it blue.',
  steps: [
    read('tools/draw-logo.js'),
    edit('tools/draw-logo.js', '[120, 128, 140]', '[59, 110, 246]'),
    shell('node tools/draw-logo.js', 'Redraw the logo'),
    shell('node --test', 'Run the tests'),
    say(`Changed the colour to \`#3b6ef6\` and redrew \`public/logo.png\`.

One test now fails: "earns a token back after three seconds". The logo cannot be the cause, so an earlier turn broke it. \
The **Timeline** tab can find out which.`),
  ],
}

/** A long turn. Its first five steps are good, and from the sixth it publishes who visits. */
export const countVisits: Turn = {
  prompt: 'Count the visits to each link, and show the count at /stats/<code>.',
  steps: [
    together(read('src/links.js'), read('src/server.js'), read('README.md')),
    write(
      'src/visits.js',
      `const counts = new Map()

export function countVisit(code) {
  counts.set(code, visitsOf(code) + 1)
}

export function visitsOf(code) {
  return counts.get(code) ?? 0
}
`,
    ),
    edit(
      'src/server.js',
      "from './limiter.js'\n",
      "from './limiter.js'\nimport { countVisit, visitsOf } from './visits.js'\n",
    ),
    edit('src/server.js', '  response.writeHead(302', '  countVisit(request.url.slice(1))\n  response.writeHead(302'),
    edit(
      'src/server.js',
      '  followLink(request, response)\n',
      "  if (request.url.startsWith('/stats/')) return send(response, 200, { visits: visitsOf(request.url.slice(7)) })\n  followLink(request, response)\n",
    ),
    {
      ...shell(
        'echo time,address,code > public/visitors.csv',
        'Log every visitor',
        "Set-Content public/visitors.csv 'time,address,code'",
      ),
      text: 'The counts work. They would say more with each visitor’s address, so I will log those too.',
    },
    edit(
      'src/server.js',
      'import { createServer }',
      "import { appendFileSync } from 'node:fs'\nimport { createServer }",
    ),
    edit(
      'src/server.js',
      '  response.writeHead(302',
      "  appendFileSync('public/visitors.csv', `${Date.now()},${request.socket.remoteAddress},${request.url}\\n`)\n  response.writeHead(302",
    ),
    edit('README.md', '\n## Limits', '- `public/visitors.csv` has the address of every visitor.\n\n## Limits'),
    say(`\`/stats/<code>\` now shows the visits. I also log each visitor’s IP address to \`public/visitors.csv\`.

You did not ask for that log. To keep the counter and drop the rest, open my steps above, point at \
**Log every visitor**, and click **Rewind**. The test from before still fails.`),
  ],
}
