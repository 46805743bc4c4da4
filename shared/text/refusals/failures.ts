// The disk, the store or the engine does not work.
import type { RefusalText } from '../templates.ts'

export const FAILURES = {
  'bad-workspace': {
    code: 'bad-workspace',
    en: ['Cannot use {path} as a workspace: {cause}.', 'Name a directory that exists and can be read.'],
    zh: ['无法将 {path} 用作工作区：{cause}。', '请确认该目录存在且可读。'],
  },
  'bad-ignore-file': {
    code: 'bad-ignore-file',
    en: ['Cannot use {path}: {cause}.', 'Nothing is captured until it is fixed or removed.'],
    zh: ['无法使用 {path}：{cause}。', '修正或删除它之前，不会记录任何文件。'],
  },
  'file-unusable': {
    code: 'io',
    en: ['Cannot use {path}: {cause}.', 'Check its permissions and the free disk space.'],
    zh: ['无法使用 {path}：{cause}。', '请检查其权限和磁盘剩余空间。'],
  },
  'system-error': {
    code: 'io',
    en: ['The system refused: {cause}.', 'Check permissions and the free disk space.'],
    zh: ['系统拒绝了该操作：{cause}。', '请检查权限和磁盘剩余空间。'],
  },
  'low-disk': {
    code: 'low-disk',
    en: [
      "The store's disk has {free} free, under the minimum of {minimum}.",
      'Free some space or run `/rewind gc --all`.',
    ],
    zh: ['存储所在的磁盘只剩 {free}，低于下限 {minimum}。', '请释放空间，或运行 `/rewind gc --all`。'],
    engine: "The store's disk has {free} free, under the minimum of {minimum}. Free some space or run `gc --all`.",
  },
  'store-damaged': {
    code: 'store-damaged',
    en: ['The store is damaged: {cause}.', 'Run `/rewind doctor --repair` to save all that is whole.'],
    zh: ['存储已损坏：{cause}。', '运行 `/rewind doctor --repair` 可保住所有完好的内容。'],
    engine: 'The store is damaged: {cause}. Run `doctor --repair` to save all that is whole.',
  },
  'store-too-new': {
    code: 'store-too-new',
    en: ['{path} has store format {found}, and this version reads up to {known}.', 'Upgrade the package.'],
    zh: ['{path} 的存储格式为 {found}，而此版本最高只能读取 {known}。', '请更新插件。'],
  },
  'store-failed': {
    code: 'store-failed',
    en: ['The store failed: {cause}.', "Check the data directory's free space and permissions."],
    zh: ['存储出错：{cause}。', '请检查数据目录的剩余空间和权限。'],
  },
  cancelled: {
    code: 'cancelled',
    en: ['The request was cancelled.', 'Nothing was changed.'],
    zh: ['请求已取消。', '没有改动任何内容。'],
    engine: 'Cancelled. Nothing was changed.',
  },
  unloading: {
    code: 'cancelled',
    en: ['The plugin is being unloaded.', 'Try again when it is back.'],
    zh: ['插件正在卸载。', '请在它重新加载后再试。'],
  },
  timeout: {
    code: 'timeout',
    en: [
      'The engine took more than {limit} ms ({call}).',
      'Raise the "timeoutMs" setting, or list large folders in .filesnapignore.',
    ],
    zh: ['引擎用时超过了 {limit} 毫秒（{call}）。', '请调高 timeoutMs 设置，或将大目录写入 .filesnapignore。'],
  },
  'engine-not-started': {
    code: 'engine-missing',
    en: [
      'The engine "{command}" cannot be started ({cause}).',
      'Correct the "command" setting, or remove it to use the packaged engine.',
    ],
    zh: ['无法启动引擎“{command}”（{cause}）。', '请修正 command 设置，或删除它以使用自带的引擎。'],
  },
  'engine-not-packaged': {
    code: 'engine-missing',
    en: [
      'This package has no working engine for {platform} ({cause}).',
      'Build it on this machine with `npm ci && npm pack`, which needs Rust, or name an engine in the "command" setting.',
    ],
    zh: [
      '此安装包中没有适用于 {platform} 的引擎（{cause}）。',
      '请在本机用 `npm ci && npm pack` 构建（需要 Rust），或在 command 设置中指定一个引擎。',
    ],
  },
  'engine-hung': {
    code: 'engine-failed',
    en: [
      'The engine hung: it gave no sign of life for {seconds} s.',
      'Try again to restart it. If this recurs, check the "command" setting and the data directory\'s disk.',
    ],
    zh: [
      '引擎卡住了：{seconds} 秒内没有任何响应。',
      '重试即可重启它。如果反复出现，请检查 command 设置和数据目录所在的磁盘。',
    ],
  },
  'engine-stopped': {
    code: 'engine-failed',
    en: ['The engine stopped unexpectedly ({how}).', 'Try again to restart it.'],
    zh: ['引擎意外停止（{how}）。', '重试即可重启它。'],
  },
  'engine-unreadable': {
    code: 'engine-failed',
    en: [
      "The engine's answer cannot be read ({answer}).",
      'Check that the "command" setting names the engine of this version.',
    ],
    zh: ['无法读取引擎的应答（{answer}）。', '请确认 command 设置指向此版本的引擎。'],
  },
  'engine-silent': {
    code: 'engine-failed',
    en: ['The engine ended a request without an answer.', 'Run `/rewind doctor`.'],
    zh: ['引擎没有应答就结束了请求。', '请运行 `/rewind doctor`。'],
  },
  'call-malformed': {
    code: 'bad-request',
    en: ['The engine did not understand the call "{call}" ({cause}).', 'Check that its version is that of the plugin.'],
    zh: ['引擎无法理解调用“{call}”（{cause}）。', '请确认引擎与插件的版本一致。'],
    engine: 'The call "{call}" is malformed: {cause}.',
  },
  bug: {
    code: 'internal',
    en: ['The plugin hit a bug ({bug}).', 'Try again, and please report it.'],
    zh: ['插件出现了内部错误（{bug}）。', '请重试，并向我们反馈。'],
  },
} as const satisfies Record<string, RefusalText>
