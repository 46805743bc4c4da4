import { defineText } from '../../../../shared/text/locale.ts'

export const words = defineText({
  en: {
    verdicts: { pass: 'pass', fail: 'fail', skip: 'skip' },
    killed: 'killed',
    exit: (code: number) => `exit ${code}`,
    output: (moment: string) => `The end of its output ${moment}:`,
    runs: 'Runs',
    changed: 'Changed',
    cancelled: 'Cancelled the search, and removed its copy.',

    between: (good: string, bad: string) => `It passes ${good} and fails ${bad}.`,
    unexplained: (command: string) => `No file explains why ${command} fails.`,
    flaky: 'The files are the same, so the command may be flaky.',
    turnBroke: (turn: number, prompt: string, command: string) => `Turn ${turn}${prompt} broke ${command}.`,
    stepBroke: (step: string, turn: number, prompt: string, command: string) =>
      `Step ${step} of turn ${turn}${prompt} broke ${command}.`,
    revert: (target: string) => `\`/rewind revert ${target}\` takes it back.`,
    hidden: (command: string, turns: string) =>
      `Skipped points hide which change broke ${command}. These turns may have: ${turns}.`,
    notTheAgent: (command: string) => `A change that is not known to be the agent's broke ${command}.`,
    shows: (command: string) => `${command} shows it.`,

    notBroken: (command: string, moment: string) =>
      `${command} passes ${moment}, so nothing is broken to find. Give a command that fails.`,
    sameEnds: (command: string, passes: boolean, ends: string[]) =>
      `The ends do not differ: ${command} ${passes ? 'passes' : 'fails'} ${ends.join(' and ')}, so no turn can be named.`,
    giveFailing: 'Give a command that fails now. If this one does, the cause is not in the recorded files.',
    nameGood: 'If the test or its files came later, name a point where it passed with --good <target>.',
    editable:
      'If it did pass there, it may be testing the real workspace and not the copy, as with an editable install (`pip install -e`, `npm link`) or an absolute path. Point it at the current directory, for example with PYTHONPATH=.',
    lent: (paths: string) => `These were lent to the copy as they are now: ${paths}.`,
    denied: "The conversation's sandbox refused a write.",
    untestable: (command: string, code: number) =>
      `${command} exited with ${code} too often to leave two points to compare.`,
  },
  zh: {
    verdicts: { pass: '通过', fail: '失败', skip: '跳过' },
    killed: '被终止',
    exit: (code) => `退出码 ${code}`,
    output: (moment) => `输出的末尾（${moment}）：`,
    runs: '各次运行',
    changed: '修改的文件',
    cancelled: '已取消查找，并删除了其副本。',

    between: (good, bad) => `它在${good}通过，在${bad}失败。`,
    unexplained: (command) => `没有文件能解释 ${command} 为何失败。`,
    flaky: '两处的文件相同，因此该命令可能不稳定。',
    turnBroke: (turn, prompt, command) => `第 ${turn} 轮${prompt}导致 ${command} 失败。`,
    stepBroke: (step, turn, prompt, command) => `第 ${turn} 轮${prompt}的步骤 ${step} 导致 ${command} 失败。`,
    revert: (target) => `\`/rewind revert ${target}\` 可撤销它。`,
    hidden: (command, turns) => `有还原点被跳过，无法确定是哪次修改导致 ${command} 失败。可能的轮次：${turns}。`,
    notTheAgent: (command) => `导致 ${command} 失败的修改，无法确定是智能体所为。`,
    shows: (command) => `${command} 可显示该修改。`,

    notBroken: (command, moment) => `${command} 在${moment}是通过的，没有可查找的问题。请给出一个会失败的命令。`,
    sameEnds: (command, passes, ends) =>
      `两端结果相同：${command} 在${ends.join('和')}都${passes ? '通过' : '失败'}，因此无法指出是哪一轮。`,
    giveFailing: '请给出一个现在会失败的命令。如果此命令确实会失败，那么原因不在已记录的文件中。',
    nameGood: '如果测试或其文件是后来才加入的，请用 --good <目标> 指定一个它能通过的还原点。',
    editable:
      '如果它当时确实能通过，那它测试的可能是真实的工作区而非副本，例如用了可编辑安装（`pip install -e`、`npm link`）或绝对路径。请让它指向当前目录，例如加上 PYTHONPATH=.',
    lent: (paths) => `以下内容按现状借给了副本：${paths}。`,
    denied: '此对话的沙箱拒绝了一次写入。',
    untestable: (command, code) => `${command} 以 ${code} 退出的次数太多，剩下的还原点不足两个，无法比较。`,
  },
})
