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
    turnBroke: (turn: number, prompt: string, where: string, command: string) =>
      `Turn ${turn}${prompt}${where} broke ${command}.`,
    stepBroke: (step: string, turn: number, prompt: string, where: string, command: string) =>
      `Step ${step} of turn ${turn}${prompt}${where} broke ${command}.`,
    inConversation: (title: string, session: string) => ` in the conversation${title} (${session})`,
    revert: (target: string) => `\`/rewind revert ${target}\` takes it back.`,
    hidden: (command: string, turns: string) =>
      `Skipped points hide which change broke ${command}. These turns may have: ${turns}.`,
    notTheAgent: (command: string) => `A change that is not known to be the agent's broke ${command}.`,
    shows: (command: string) => `${command} shows it.`,

    noAnswer: (command: string) => `No turn can be named for ${command}.`,
    install: (line: string) => `With --install, ${line} gives each its own in the copy.`,
    timeout: '--timeout <seconds> sets the limit.',
    carry: "--carry <pattern> takes more files from today, --carry '!<pattern>' fewer, and --own-tests none.",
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
    turnBroke: (turn, prompt, where, command) => `${where}第 ${turn} 轮${prompt}导致 ${command} 失败。`,
    stepBroke: (step, turn, prompt, where, command) =>
      `${where}第 ${turn} 轮${prompt}的步骤 ${step} 导致 ${command} 失败。`,
    inConversation: (title, session) => `对话${title}（${session}）中，`,
    revert: (target) => `\`/rewind revert ${target}\` 可撤销它。`,
    hidden: (command, turns) => `有还原点被跳过，无法确定是哪次修改导致 ${command} 失败。可能的轮次：${turns}。`,
    notTheAgent: (command) => `导致 ${command} 失败的修改，无法确定是智能体所为。`,
    shows: (command) => `${command} 可显示该修改。`,

    noAnswer: (command) => `无法指出是哪一轮导致 ${command} 失败。`,
    install: (line) => `加上 --install，会在副本中用 ${line} 安装各自的依赖包。`,
    timeout: '--timeout <秒数> 可设置时限。',
    carry: "--carry <模式> 可增加文件，--carry '!<模式>' 可排除文件，--own-tests 则不使用现在的任何文件。",
  },
})
