// What a search found out besides its culprit, for the Timeline and the typed answer alike.
import { type Bisection, DEFAULT_TIMEOUT_SECONDS, SKIP_EXIT_CODE, type Trial } from '../bisect.ts'
import { listed } from './format.ts'
import { defineText } from './locale.ts'
import { describeMoment } from './subjects.ts'

type Run = Omit<Trial, 'output'>
type Search = Omit<Bisection, 'trials'> & { trials: Run[] }

const NAMED_FILES = 5

const text = defineText({
  en: {
    remarks: {
      missing: 'the code under test is missing',
      others: 'only other tests fail',
      different: 'it fails in another way',
      timeout: 'out of time',
      install: 'the install failed',
      build: 'the build failed',
    },
    variants: { own: 'its own tests', built: 'built afresh' },
    withTest:
      'It came with a change to a test. Today’s tests do not pass before it either, so the test may be wrong, or the code never right.',
    carried: (files: string, others: number) =>
      `Earlier points were tried with today’s ${files}${others > 0 ? ` and ${others} more` : ''}.`,
    built: (build: string) => `Each point was built afresh with ${build}.`,
    stale: (build: string) => `It passes after ${build}, so the workspace’s build is out of date.`,
    passes:
      'It passes now in the copy. If it fails in the workspace, the cause is in what no point holds, such as a cache.',
    unrunnable:
      'The command, or something that it names, was not found. Check its spelling. It runs from the top of the workspace.',
    untestable: `It exited with ${SKIP_EXIT_CODE} too often to leave two points to compare.`,
    fails: 'It passes at no point that was tried.',
    horizon: (moment: string, files: string) =>
      `It fails wherever it can run. It cannot run ${moment}, because code that it needs in ${files} is missing, so the search cannot tell whether the fault is older.`,
    untried: (states: number) => `The search gave up with ${states} untried, so choose a start where it passed.`,
    elsewhere:
      'The cause may be outside the recorded files, such as a server, the date, or a package that was changed.',
    packages: (files: string) =>
      `Points with a different ${files} ran with today’s packages, and may fail for that alone.`,
    timeout: (seconds: number) => `A run was stopped at the limit of ${seconds} seconds.`,
    denied: 'The sandbox refused a write.',
  },
  zh: {
    remarks: {
      missing: '被测代码不存在',
      others: '只有其他测试失败',
      different: '失败的原因不同',
      timeout: '超时',
      install: '安装失败',
      build: '构建失败',
    },
    variants: { own: '使用当时的测试', built: '重新构建' },
    withTest: '失败是随测试的修改出现的。现在的测试在此之前也不能通过，因此可能是测试有误，或代码从未正确过。',
    carried: (files, others) =>
      `较早的还原点使用了这些文件现在的版本：${files}${others > 0 ? `，另有 ${others} 个` : ''}。`,
    built: (build) => `每个还原点都用 ${build} 重新构建过。`,
    stale: (build) => `它在运行 ${build} 之后可以通过，因此是工作区的构建产物过时了。`,
    passes: '它现在在副本中可以通过。如果在工作区中失败，原因在还原点不保存的内容里，例如缓存。',
    unrunnable: '找不到这条命令或它提到的内容。请检查拼写。命令在工作区的根目录运行。',
    untestable: `它以 ${SKIP_EXIT_CODE} 退出的次数太多，剩下的还原点不足两个。`,
    fails: '它在试过的还原点上都不能通过。',
    horizon: (moment, files) =>
      `它在能运行的还原点上都失败。在${moment}缺少它需要的 ${files} 中的代码，无法运行，因此无法判断问题是否更早就存在。`,
    untried: (states) => `还有 ${states} 个未试，查找已放弃，请选择一个能通过的起点。`,
    elsewhere: '原因可能在已记录的文件之外，例如服务器、日期或被改动的依赖包。',
    packages: (files) => `${files} 不同的还原点使用的是现在的依赖包，可能仅因此而失败。`,
    timeout: (seconds) => `有运行达到 ${seconds} 秒的时限而被终止。`,
    denied: '沙箱拒绝了一次写入。',
  },
})

export const remarksOn = ({ variant, remark }: Run): string[] =>
  [variant && text.variants[variant], remark && text.remarks[remark]].filter((words) => words !== undefined)

export const ranOutOfTime = ({ trials }: Search): boolean => trials.some(({ remark }) => remark === 'timeout')

/** Sentences, the weightiest first. */
export function notesOn(search: Search): string[] {
  const { outcome, withTest, build, packages, untried, carried, carriedCount, decisive, horizon, trials, choices } =
    search
  if (outcome === 'passes') return [build ? text.stale(build) : text.passes]
  if (outcome === 'unrunnable') return [text.unrunnable]
  if (outcome !== 'found' && outcome !== 'fails' && outcome !== 'untestable') return []
  const causes = [
    packages && text.packages(listed(packages.files, NAMED_FILES)),
    ranOutOfTime(search) && text.timeout(choices.timeout ?? DEFAULT_TIMEOUT_SECONDS),
    outcome === 'fails' && trials.some(({ denied }) => denied) && text.denied,
    untried && text.untried(untried),
  ]
  const limit = horizon && text.horizon(describeMoment(horizon.moment), listed(horizon.files, NAMED_FILES))
  const [files, fileCount] = decisive?.length ? [decisive, decisive.length] : [carried, carriedCount]
  return [
    outcome === 'found' ? withTest && text.withTest : (limit ?? text[outcome]),
    ...causes,
    outcome === 'fails' && !horizon && !causes.some(Boolean) && text.elsewhere,
    build && text.built(build),
    fileCount > 0 && text.carried(listed(files.slice(0, NAMED_FILES)), fileCount - NAMED_FILES),
  ].filter((note) => typeof note === 'string')
}
