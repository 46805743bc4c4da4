// Why the search for a breaking turn does not start, or ends early.
import type { RefusalText } from '../templates.ts'

export const BISECT_REFUSALS = {
  'search-running': {
    code: 'bad-request',
    en: [
      'This conversation is still being searched with `{command}`.',
      'Wait for that, or run `/rewind bisect --cancel`.',
    ],
    zh: ['此对话仍在用 `{command}` 查找。', '请等待其结束，或运行 `/rewind bisect --cancel`。'],
  },
  'no-search': {
    code: 'bad-request',
    en: ['No search runs in this conversation and process.', 'There is nothing to cancel.'],
    zh: ['此进程中，此对话没有正在进行的查找。', '无需取消。'],
  },
  'search-cancelled': {
    code: 'cancelled',
    en: ['The search was cancelled, and its copy removed.', 'Start it again when you like.'],
    zh: ['查找已取消，其副本已删除。', '可以随时重新开始。'],
  },
  'nothing-to-search': {
    code: 'unknown-point',
    en: ['This conversation has no points yet, so there is nothing to search.', 'Run a turn first.'],
    zh: ['此对话还没有还原点，无从查找。', '请先进行一轮对话。'],
  },
  'sandbox-unusable': {
    code: 'unsupported',
    en: [
      "The command was not run, because this conversation's sandbox ({mode}) cannot be applied: {cause}",
      "Mend dsh's sandbox, or give the conversation full access.",
    ],
    zh: ['命令没有运行，因为无法应用此对话的沙箱（{mode}）：{cause}', '请修复 dsh 的沙箱，或给此对话完全访问权限。'],
  },
  'no-shell': {
    code: 'unsupported',
    en: [
      'This dsh has no "shell" service that the plugin knows, so it cannot run a command.',
      'Use `/rewind export` to try a point by hand.',
    ],
    zh: ['此 dsh 没有插件认识的 shell 服务，因此无法运行命令。', '可用 `/rewind export` 导出还原点后手动尝试。'],
  },
  'command-not-started': {
    code: 'io',
    en: ['The command could not be started: {cause}.', 'Check that it runs in this conversation.'],
    zh: ['无法启动该命令：{cause}。', '请确认它能在此对话中运行。'],
  },
} as const satisfies Record<string, RefusalText>
