// `npm run bench:browser`: how quick the preview, the scrubber and the diff are in the real shell.
import { Session } from '../../e2e/support/session.ts'
import { Shell } from '../../e2e/support/shell.ts'
import { bash } from '../../e2e/support/steps.ts'
import { playMany } from '../../e2e/support/timeline.ts'
import { writeTree } from '../../e2e/support/tree.ts'
import { until } from '../../e2e/support/until.ts'
import { onStage, type Stage } from '../stage.ts'
import { announce } from '../tools.ts'
import { describeMachine, median, printTable } from './figures.ts'
import { Probe, type Query } from './probe.ts'

const TURNS = 500
const FILES = 10_000
const DIFF_LINES = 20_000
/** Each run loads the page afresh, so the first use of every view is in the figures. */
const RUNS = 3
const STEPS = 15

const TARGETS = {
  'Preview of 10,000 files, after the plan arrives': 300,
  'Scrub to the next turn': 100,
  'Scrub ten turns away': 100,
  'Longest block: scrubbing, dragging and zooming': 200,
  'Longest block: 10,000 files in the Timeline and the preview': 200,
  'Longest block: opening and scrolling a 20,000-line diff': 200,
}

type Recorder = (figure: keyof typeof TARGETS, ms: number) => void

export function benchBrowser(): Promise<void> {
  return onStage({}, async (stage) => {
    announce(`Playing ${TURNS} turns through the real agent`)
    const session = await playConversation(stage)
    const samples = new Map<string, number[]>()
    for (let run = 1; run <= RUNS; run++) {
      announce(`Run ${run} of ${RUNS}`)
      await measure(stage, session, (figure, ms) => samples.set(figure, [...(samples.get(figure) ?? []), ms]))
    }
    report(samples, stage.browser.version())
  })
}

/** The last turn but one changes every file, and the last one every other line of a long file. */
async function playConversation(stage: Stage): Promise<Session> {
  const workspace = await stage.workspace('project')
  const session = await Session.create(stage.dsh, workspace)
  await playMany(session, 1, TURNS - 2)

  const files = Array.from({ length: FILES }, (_, n) => [`lib/${n % 100}/file-${n}.js`, `export const old = ${n}\n`])
  const lines = Array.from({ length: DIFF_LINES }, (_, n) => `export const ${n % 2 ? 'old' : 'same'}${n} = f(${n})\n`)
  await writeTree(workspace, { ...Object.fromEntries(files), 'long.js': lines.join('') })
  await session.play('Change every file', [bash("find lib -type f -exec perl -pi -e 's/old/fresh/' {} +")])
  await session.play('Change the long file', [bash("perl -pi -e 's/old/fresh/' long.js")])
  return session
}

async function measure({ dsh, browser }: Stage, session: Session, record: Recorder): Promise<void> {
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1400, height: 900 } })
  const probe = await Probe.attach(page)
  const { mouse, keyboard } = page
  await new Shell(page, dsh).open(session)
  await page.getByRole('tab', { name: 'Timeline' }).focus()

  const diff = await probe.longestTask(async () => {
    await keyboard.press('Enter')
    await mouse.click(...(await probe.locate(['.d2h-ins', 'fresh1 '])))
    for (let turn = 0; turn < 30; turn++) {
      await mouse.wheel(0, 1500)
      await page.waitForTimeout(50)
    }
    await until('the end of the diff', async () => {
      await mouse.wheel(0, 100_000)
      return probe.shows(['.d2h-ins', `fresh${DIFF_LINES - 1} `])
    })
  })
  record('Longest block: opening and scrolling a 20,000-line diff', diff)

  await page.getByRole('slider').focus()
  const many = await probe.longestTask(async () => {
    await keyboard.press('ArrowLeft')
    await probe.locate(['.timeline [role=treeitem]', '/file-'])
    const button = await probe.locate(['.timeline button', `Rewind to before turn ${TURNS - 1}`])
    const row: Query = ['dialog [role=treeitem]', '/file-']
    record(
      'Preview of 10,000 files, after the plan arrives',
      await probe.timeTo(row, 'plan', () => mouse.click(...button)),
    )
    await mouse.move(...(await probe.locate(row)))
    await mouse.wheel(0, 100_000)
    await page.waitForTimeout(500)
    await keyboard.press('Escape')
  })
  record('Longest block: 10,000 files in the Timeline and the preview', many)

  await page.getByRole('slider').focus()
  const scrubbing = await probe.longestTask(async () => {
    await keyboard.press('Home')
    let turn = 1
    for (const [figure, key, by] of [
      ['Scrub to the next turn', 'ArrowRight', 1],
      ['Scrub ten turns away', 'PageUp', 10],
    ] as const) {
      for (let step = 0; step < STEPS; step++) {
        // The pace of someone who glances at each turn.
        await page.waitForTimeout(250)
        turn += by
        const row: Query = ['.timeline [role=treeitem]', `/part-${turn}.js`]
        record(figure, await probe.timeTo(row, 'key', () => keyboard.press(key)))
      }
    }
    await mouse.move(...(await probe.locate(['.rail-thumb'])))
    await mouse.down()
    await mouse.move(...(await probe.locate(['.rail-label', String(TURNS - 100)])), { steps: 60 })
    await mouse.up()
    for (let times = 0; times < 7; times++) await keyboard.press('+')
  })
  record('Longest block: scrubbing, dragging and zooming', scrubbing)
  await page.close()
}

function report(samples: Map<string, number[]>, chromium: string): void {
  const show = (ms: number): string => (ms === 0 ? '< 50 ms' : `${Math.round(ms)} ms`)
  const rows = Object.entries(TARGETS).map(([figure, target]) => {
    const times = samples.get(figure) ?? []
    return [figure, `${times.length}`, show(median(times)), show(Math.max(...times)), `${target} ms`]
  })
  console.log(`${describeMachine()}, Chromium ${chromium}, ${TURNS} turns`)
  printTable([['', 'Samples', 'Median', 'Worst', 'Target'], ...rows])
}
