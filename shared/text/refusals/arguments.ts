// What is wrong with a typed line or a request, before anything is looked up.
import type { RefusalText } from '../templates.ts'

const code = 'bad-request'
const USAGE = { en: 'Usage: {usage}', zh: '用法：{usage}' } as const
const HELP = {
  en: '`/rewind help` lists the commands and their flags.',
  zh: '`/rewind help` 会列出所有命令及其选项。',
} as const

/** Its next step is the usage of the command. */
const misused = <const English extends string>(
  en: English,
  zh: string,
): RefusalText & { code: typeof code; en: readonly [English, typeof USAGE.en] } => ({
  code,
  en: [en, USAGE.en],
  zh: [zh, USAGE.zh],
})

export const ARGUMENT_REFUSALS = {
  'open-quote': {
    code,
    en: ['A quote is not closed, or a backslash ends the line.', 'Put names with an apostrophe in double quotes.'],
    zh: ['引号没有闭合，或行尾有反斜杠。', '含单引号的名称请放在英文双引号中。'],
  },
  'nul-character': {
    code,
    en: ['A command cannot hold a NUL character.', 'Remove it.'],
    zh: ['命令中不能含有 NUL 字符。', '请将其删除。'],
  },
  'unknown-flag': { code, en: ['There is no option {flag}.', HELP.en], zh: ['没有 {flag} 这个选项。', HELP.zh] },
  'flag-needs-value': { code, en: ['{flag} needs a value.', HELP.en], zh: ['{flag} 后面需要一个值。', HELP.zh] },
  'flag-takes-no-value': { code, en: ['{flag} takes no value.', HELP.en], zh: ['{flag} 不接受值。', HELP.zh] },
  'flag-needs-target': misused('--{flag} needs a target.', '--{flag} 需要一个目标。'),
  'stray-flag': misused('--{flag} does not apply here.', '--{flag} 不适用于此命令。'),
  'flags-clash': misused('--{flag} and --{other} exclude each other.', '--{flag} 与 --{other} 不能同时使用。'),
  'operand-missing': misused('Something is missing.', '命令不完整。'),
  'operand-extra': misused('"{word}" is one word too many.', '“{word}”是多余的。'),
  'cancel-with-command': misused('--cancel takes no command.', '--cancel 后面不能带命令。'),
  'command-misplaced': misused('Put the command after " -- ".', '请把要运行的命令写在“ -- ”之后。'),
  'folder-missing': misused('--to is missing.', '缺少 --to。'),
  'export-folder-missing': misused('--to or --patches is missing.', '缺少 --to 或 --patches。'),
  'patches-need-turns': misused(
    '--patches needs a turn, or two like 1..3.',
    '--patches 需要一个轮次，或 1..3 这样的范围。',
  ),
  'export-of-range': misused(
    '--to writes one point, and --patches several turns.',
    '--to 只导出一个还原点；导出多轮请用 --patches。',
  ),
  'recover-choice': misused('Choose finish or roll-back.', '请选择 finish（继续完成）或 roll-back（回滚）。'),
  'take-incomplete': misused(
    '--take needs "mine" or "point", and then a path.',
    '--take 后面需要 mine 或 point，再跟一个路径。',
  ),
  'delete-choice': misused('Say what to delete, in one way.', '请用一种方式指明要删除的内容。'),
  'unknown-headless-flag': misused('Unknown option {flag}.', '未知的选项 {flag}。'),
  'session-id-missing': misused('--session needs an id.', '--session 后面需要一个 ID。'),
  'prompt-missing': misused('A prompt or a command is missing.', '缺少提示词或命令。'),
  'json-with-prompt': misused('--json applies to commands, not to prompts.', '--json 只适用于命令，不适用于提示词。'),
  'keep-mine-between-points': {
    code,
    en: ['--keep-mine applies to a rewind, not to two points.', 'Leave it out, or name one target.'],
    zh: ['--keep-mine 只适用于回退，不适用于两个还原点的比较。', '请去掉它，或只给出一个目标。'],
  },
  'bad-date': {
    code,
    en: ['"{day}" is no date.', 'Write it as 2026-01-31.'],
    zh: ['“{day}”不是有效的日期。', '请写成 2026-01-31 这样的格式。'],
  },
  'turns-reversed': {
    code,
    en: ['The turns are in the wrong order.', 'Name the earlier turn first: {last}..{first}.'],
    zh: ['轮次的顺序反了。', '请把较早的一轮写在前面：{last}..{first}。'],
  },
  'name-reserved': {
    code,
    en: ['"{name}" already means something after /rewind.', 'Choose another name.'],
    zh: ['“{name}”在 /rewind 后面已有其他含义。', '请换一个名称。'],
  },

  'value-missing': {
    code,
    en: ['The {field} is missing or empty.', 'Give one.'],
    zh: ['{field}缺失或为空。', '请填写后再试。'],
  },
  'value-too-long': {
    code,
    en: ['The {field} is too long.', 'Keep it within {limit} characters.'],
    zh: ['{field}太长。', '请不要超过 {limit} 个字符。'],
  },
  'value-unusable': {
    code,
    en: ['The {field} has a value that cannot be used.', 'Correct it and try again.'],
    zh: ['{field}的值无法使用。', '请更正后再试。'],
  },
  'unknown-field': {
    code,
    en: ['The request has no field "{name}".', 'Check its spelling. In a browser, reload the page.'],
    zh: ['请求中不应有“{name}”字段。', '请检查拼写；如果在浏览器中，请重新加载页面。'],
  },
  'unknown-endpoint': {
    code,
    en: ['There is no endpoint "{name}".', 'Reload the page.'],
    zh: ['没有“{name}”这个接口。', '请重新加载页面。'],
  },
  'request-too-large': {
    code,
    en: [
      'The request has {bytes} bytes, and the engine takes fewer than {limit}.',
      'Name folders in place of their files, or do it in several parts.',
    ],
    zh: ['请求有 {bytes} 字节，而引擎只接受少于 {limit} 字节的请求。', '请用文件夹代替其中的文件，或分几次进行。'],
  },
  'bad-id': {
    code,
    en: ['A {of} id must have 1 to {limit} bytes, and this one has {bytes}.', 'Choose another.'],
    zh: ['{of} ID 的长度必须在 1 到 {limit} 字节之间，而这个有 {bytes} 字节。', '请换一个。'],
    engine: 'A {of} id must have 1 to {limit} bytes, and this one has {bytes}.',
  },
  'bad-declared-path': {
    code,
    en: ['A declared path must not be empty or hold a NUL byte.', 'Correct the path.'],
    zh: ['声明的路径不能为空，也不能含有 NUL 字节。', '请更正路径。'],
    engine: 'A declared path must not be empty or hold a NUL byte.',
  },
} as const satisfies Record<string, RefusalText>
