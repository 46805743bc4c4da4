import type { Moment } from '../../shared/bisect.ts'
import { defineText, plural } from '../text/index.ts'

export const text = defineText({
  en: {
    action: 'Find what broke it',
    actionHint: 'Run a command on past points, to find the turn after which it fails',
    about:
      'Give a command that fails now. It runs on copies of earlier points, until the step that broke it is found. Your files stay as they are, and the agent can go on.',
    command: 'Command',
    exitCodes: 'Exit 0 passes, 125 skips a point, and anything else fails.',
    sharedPackages: 'The copies share your installed packages, so the command should not install or change any.',
    good: 'It still passed',
    start: 'Find it',
    results: 'What broke it',
    runs: 'Runs',
    runCount: (count: number) => plural(count, 'run'),
    moments: {
      now: 'now',
      point: 'at a saved point',
      named: (name: string) => `at “${name}”`,
      before: (change: string) => `before ${change}`,
      after: (change: string) => `after ${change}`,
    },
    turn: (turn: number) => `turn ${turn}`,
    step: (step: string) => `step ${step}`,
    verdicts: { pass: 'Passes', fail: 'Fails', skip: 'Skipped', running: 'Running', unfinished: 'Not finished' },
    run: (verdict: string, moment: string) => `${verdict} ${moment}`,
    exit: (code: number) => `exit ${code}`,
    noOutput: 'No output.',
    searching: 'Searching with',
    cancelled: 'Cancelled the search with',
    stopped: 'Could not finish the search with',
    interrupted: 'A restart of dsh ended the search with',
    noAnswer: 'No turn found for',
    stepBroke: (step: string) => `Step ${step} broke`,
    turnBroke: (turn: number) => `Turn ${turn} broke`,
    otherBroke: 'A change that is not known to be the agent’s broke',
    severalBroke: (turns: number[]) => `Turn ${turns.join(' or ')} may have broken`,
    between: (good: string, bad: string) => `It passes ${good} and fails ${bad}.`,
    flaky: 'The files are the same where it passes and where it fails, so the command may be flaky.',
    passes: 'It passes now, so there is nothing to find.',
    fails: (moment: string) =>
      `It also fails ${moment}, so the two ends do not differ. If the test came later, choose a later start.`,
    editable:
      'If it did pass there, it may be testing the real workspace and not the copy, as with an editable install (pip install -e, npm link) or an absolute path.',
    lent: (folders: string) => `Lent to the copy as they are now: ${folders}.`,
    denied: 'This conversation’s sandbox refused a write.',
    untestable: 'It exited with 125 too often to leave two points to compare.',
    show: 'Show the change',
    revert: (change: string) => `Revert ${change}`,
    reverted: 'Reverted',
    again: 'Search again',
    dismiss: 'Close the search',
  },
  zh: {
    action: '查找是谁改坏的',
    actionHint: '在过去的还原点上运行命令，找出它从哪一轮之后开始失败',
    about:
      '输入一条现在会失败的命令。它会在较早还原点的副本上运行，直到找出改坏它的那一步。你的文件保持不变，智能体可以继续工作。',
    command: '命令',
    exitCodes: '退出码 0 为通过，125 为跳过该还原点，其余为失败。',
    sharedPackages: '副本与工作区共用已安装的依赖包，因此命令不应安装或改动它们。',
    good: '仍能通过的位置',
    start: '开始查找',
    results: '是谁改坏的',
    runs: '运行记录',
    runCount: (count) => `${count} 次运行`,
    moments: {
      now: '现在',
      point: '某个还原点',
      named: (name) => `“${name}”`,
      before: (change) => `${change}之前`,
      after: (change) => `${change}之后`,
    },
    turn: (turn) => `第 ${turn} 轮`,
    step: (step) => `步骤 ${step} `,
    verdicts: { pass: '通过', fail: '失败', skip: '已跳过', running: '运行中', unfinished: '未完成' },
    run: (verdict, moment) => `${moment}：${verdict}`,
    exit: (code) => `退出码 ${code}`,
    noOutput: '没有输出。',
    searching: '正在查找，命令为',
    cancelled: '已取消查找，命令为',
    stopped: '未能完成查找，命令为',
    interrupted: 'dsh 重启，查找因此中止，命令为',
    noAnswer: '未找到对应的轮次，命令为',
    stepBroke: (step) => `步骤 ${step} 改坏了`,
    turnBroke: (turn) => `第 ${turn} 轮改坏了`,
    otherBroke: '一处无法确认出自智能体的修改改坏了',
    severalBroke: (turns) => `可能是第 ${turns.join(' 或 ')} 轮改坏了`,
    between: (good, bad) => `${good}通过，${bad}失败。`,
    flaky: '通过和失败时的文件完全相同，这条命令的结果可能不稳定。',
    passes: '它现在可以通过，无需查找。',
    fails: (moment) => `它在${moment}也失败，两端没有区别。如果测试是后来才加入的，请选择更晚的起点。`,
    editable:
      '如果当时确实能通过，它测试的可能是真实的工作区而不是副本，例如使用了可编辑安装（pip install -e、npm link）或绝对路径。',
    lent: (folders) => `以下目录按现状借给副本使用：${folders}。`,
    denied: '此对话的沙箱拒绝了一次写入。',
    untestable: '它以 125 退出的次数太多，剩下的还原点不足两个。',
    show: '查看修改',
    revert: (change) => `撤销${change}`,
    reverted: '已撤销',
    again: '重新查找',
    dismiss: '关闭查找',
  },
})

export const describeChange = (turn: number, step?: number): string =>
  step === undefined ? text.turn(turn) : text.step(`${turn}.${step}`)

export function describeMoment({ side, turn = 0, step, name }: Moment): string {
  if (side === 'now') return text.moments.now
  if (side === 'point') return name ? text.moments.named(name) : text.moments.point
  return text.moments[side](describeChange(turn, step))
}
