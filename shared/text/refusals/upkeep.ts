// Why something is not deleted, purged, excluded or relinked.
import type { RefusalText } from '../templates.ts'

const code = 'bad-request'
const OWN_RULE = { en: 'Add a rule to .filesnapignore yourself.', zh: '请自行在 .filesnapignore 中添加规则。' } as const

export const UPKEEP_REFUSALS = {
  'delete-while-running': {
    code,
    en: ['That conversation is still running.', 'Delete its points when it has finished.'],
    zh: ['该对话仍在运行。', '请等它结束后再删除其还原点。'],
  },
  'delete-while-one-runs': {
    code,
    en: ['One of those conversations is still running.', 'Delete its points when it has finished.'],
    zh: ['其中有一个对话仍在运行。', '请等它结束后再删除其还原点。'],
  },
  'nothing-to-delete': {
    code: 'unknown-session',
    en: ['The store has no points of "{session}".', '`/rewind status` lists the conversations that it holds.'],
    zh: ['存储中没有“{session}”的还原点。', '`/rewind status` 会列出存储中的对话。'],
  },
  'none-that-old': {
    code: 'unknown-session',
    en: ['No conversation in the store is older than {day}.', 'Name a later day.'],
    zh: ['存储中没有早于 {day} 的对话。', '请指定更晚的日期。'],
  },
  'delete-unconfirmed': {
    code: 'conflict',
    en: [
      'Nothing was deleted: that would also remove {rescues} and {named}, which may be the only copy of replaced work.',
      'Add --force to confirm.',
    ],
    zh: [
      '没有删除任何内容：这会同时删除 {rescues}和 {named}，它们可能是被覆盖内容的唯一副本。',
      '加上 --force 以确认。',
    ],
  },
  'no-such-store': {
    code,
    en: ['No workspace with a store is at "{path}".', '`/rewind status` lists them.'],
    zh: ['“{path}”处没有带存储的工作区。', '`/rewind status` 会列出所有工作区。'],
    engine: 'No workspace with a store is at "{path}". `filesnap stores` lists them.',
  },
  'nothing-to-relink': {
    code,
    en: ['{path} is not another folder with a store.', '`/rewind status` lists the folders that have one.'],
    zh: ['{path} 不是另一个带存储的文件夹。', '`/rewind status` 会列出带存储的文件夹。'],
    engine: '{path} is not another folder with a store; `status` lists the folders that have one.',
  },
  'purge-of-everything': {
    code,
    en: [
      'The whole workspace cannot be purged.',
      'Name a file or folder to purge. To drop whole points, use `/rewind delete`.',
    ],
    zh: ['不能清除整个工作区。', '请指定要清除的文件或文件夹。如需删除整个还原点，请用 `/rewind delete`。'],
    engine: 'Name a file or folder to purge. To drop whole points, use `delete`.',
  },
  'nothing-to-purge': {
    code,
    en: [
      'Nothing was purged: no point holds such a path.',
      'Check its spelling. To keep a path out, list it in .filesnapignore.',
    ],
    zh: ['没有清除任何内容：没有还原点包含该路径。', '请检查拼写。若只是不想记录它，请写入 .filesnapignore。'],
  },
  'pattern-unmatched': {
    code,
    en: [
      'Nothing was purged: no point holds a match of {pattern}.',
      'Check its spelling. To keep such paths out, list the pattern in .filesnapignore.',
    ],
    zh: [
      '没有清除任何内容：没有还原点包含与 {pattern} 匹配的路径。',
      '请检查拼写。若只是不想记录它们，请写入 .filesnapignore。',
    ],
  },
  'bad-pattern': {
    code,
    en: ['"{pattern}" is no pattern.', 'Write it as one rule of .filesnapignore.'],
    zh: ['“{pattern}”不是有效的模式。', '请按 .filesnapignore 中一条规则的写法来写。'],
  },
  'nothing-purged': {
    code,
    en: ['"{path}" is not purged in this workspace.', 'Nothing is.'],
    zh: ['“{path}”在此工作区中没有被清除。', '这里没有任何已清除的路径。'],
  },
  'not-purged': {
    code,
    en: ['"{path}" is not purged in this workspace.', 'These are: {known}.'],
    zh: ['“{path}”在此工作区中没有被清除。', '已清除的有：{known}。'],
  },
  'rule-cannot-spell': {
    code,
    en: ['No rule can spell that path exactly.', OWN_RULE.en],
    zh: ['没有规则能精确表示该路径。', OWN_RULE.zh],
  },
  'rule-outside-workspace': {
    code,
    en: ['That path is outside the workspace, where a rule matches by name alone.', OWN_RULE.en],
    zh: ['该路径在工作区之外，那里的规则只按名称匹配。', OWN_RULE.zh],
  },
  'ignore-file-is-link': {
    code,
    en: ['The ignore file is a link, and nothing is written through one.', OWN_RULE.en],
    zh: ['忽略文件是一个链接，插件不会透过链接写入。', OWN_RULE.zh],
  },
} as const satisfies Record<string, RefusalText>
