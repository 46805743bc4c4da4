// What the engine says in findings and about single paths. It is stored as English text, so it is known by that text.
import { RECOVER } from './refusals/restores.ts'
import type { Phrase } from './templates.ts'

const same = (pairs: Record<string, string>): Phrase[] => Object.entries(pairs).map(([en, zh]) => ({ en, zh }))

const FINDINGS = same({
  'The store in {path} has format {format} and {count} points.':
    '存储位于 {path}，格式为 {format}，共 {count} 个还原点。',
  'The store is damaged: {cause}.': '存储已损坏：{cause}。',
  'All {count} points are whole.': '全部 {count} 个还原点均完好。',
  'A walk found changes that the watcher had missed, in {folders} ({count} in all). Every capture now lists those directories. Steps before that walk may lack the changes.':
    '遍历时发现了监视遗漏的更改，位于 {folders}（共 {count} 处）。此后每次记录都会列出这些目录。该次遍历之前的步骤可能缺少这些更改。',
  'A saved copy of {what} is damaged. A repair mends it if the workspace still has that version.':
    '{what} 的一个已存副本已损坏。如果工作区仍有该版本，修复可将其补回。',
  'A saved copy of {what} was lost. A rewind to there leaves it as it is, and restores the rest.':
    '{what} 的一个已存副本已丢失。回退到那里时它保持原样，其余照常恢复。',
  "the workspace's own listing": '工作区自身的文件列表',
  'The same goes for {count} more paths.': '另有 {count} 个路径情况相同。',
  'The store is sound again, with {count} points. The damaged file stays in {path} until the next gc or purge.':
    '存储已恢复正常，共 {count} 个还原点。损坏的旧文件保留在 {path}，直到下次清理或清除。',
  'Points of these turns were lost, and files cannot be rewound to them.':
    '这些轮次的还原点已丢失，文件无法再回退到那里。',
  'The list of purged paths was damaged. Purge them again, or the next capture may store them.':
    '已清除路径的列表已损坏。请重新清除它们，否则下次记录可能会再次保存。',
  'Some restores may no longer be taken back with redo. Their rescues are still targets.':
    '部分恢复可能无法再用重做撤回，但仍可回退到它们的救援点。',
  'Some earlier changes may have lost their author, and count as outside changes.':
    '部分较早的修改可能丢失了修改者信息，会被视为外部修改。',
  "Some forks may not show their source's turns until dsh is started again.":
    '重启 dsh 之前，部分分支对话可能不显示来源对话的轮次。',
})

const DAMAGE = same({
  'the saved copy of {path} cannot be read ({cause})': '无法读取 {path} 的已存副本（{cause}）',
  'some saved copies cannot be read': '部分已存副本无法读取',
  'a repair has not finished': '有一次修复尚未完成',
  'a tree cannot be decoded': '有一个目录记录无法解码',
  'a restore has lost its journal': '有一次恢复丢失了日志',
  '{path} cannot be opened ({cause})': '无法打开 {path}（{cause}）',
  'object {id} is corrupt': '对象 {id} 已损坏',
  'object {id} is missing': '对象 {id} 已丢失',
  'object {id} is not a tree': '对象 {id} 不是目录记录',
  'object {id} is not the chunk that its list names': '对象 {id} 与其列表所指的数据块不符',
  'some of its tables cannot be read ({tables})': '部分数据表无法读取（{tables}）',
  'A point of this turn was lost to damage in the store.': '存储损坏，这一轮的一个还原点已丢失。',
  "The removal was made, but its content is not yet cleared from the store's files. Run it again. {cause}":
    '删除已生效，但其内容尚未从存储文件中清除。请再运行一次。{cause}',
  'it is empty': '文件为空',
  'SQLite reports: {problems}': 'SQLite 报告：{problems}',
  'another process kept the log in use': '另一个进程一直占用着日志',
  'it was deleted while it was in use': '它在使用期间被删除了',
  'its file cannot be replaced ({cause}); stop any other dsh that uses it':
    '无法替换其文件（{cause}）；请停止其他正在使用它的 dsh',
})

const PATHS = same({
  'it is not a directory': '它不是目录',
  'it is part of the store': '它是存储的一部分',
  'it must be a file of at most 1 MiB': '它必须是不超过 1 MiB 的文件',
  'it is not UTF-8 text; save it as UTF-8': '它不是 UTF-8 文本，请以 UTF-8 保存',
  'line {line} is not a valid pattern': '第 {line} 行不是有效的模式',
  'it is only in the cloud, or lies in a folder that is': '它或它所在的文件夹只在云端',
  'it has been replaced by a link': '它已被替换为链接',
  'a link or a file is in the place of its directory': '其目录的位置上是一个链接或文件',
  'its mode has changed': '其权限已改变',
  'it is a socket, a pipe or a device': '它是套接字、管道或设备',
  'it is being written': '它正在被写入',
  'its directory could not be made': '无法创建其目录',
  'a part of its database failed: {cause}': '其数据库的某一部分写入失败：{cause}',
  'it changed while the restore ran, and was left as it is': '它在恢复期间被修改，因此保持原样',
  '{path} changed while the restore ran': '{path} 在恢复期间被修改',
  '{path} stays, and on this volume that is the same name': '{path} 保持不变，而在此磁盘上两者同名',
  'it is not a file on both sides': '它在两侧并非都是文件',
  'it is over 8 MiB': '它超过了 8 MiB',
  'they do not fit its lines': '这些片段与其内容不符',
  'Windows allows symbolic links only in Developer Mode': 'Windows 只在开发者模式下允许创建符号链接',
})

const WALKS = same({
  'the workspace is on a file system that may change unseen, such as a network mount':
    '工作区所在的文件系统（例如网络挂载）可能在无通知的情况下变化',
  'inotify is not available ({cause}); raise fs.inotify.max_user_instances':
    'inotify 不可用（{cause}）；请调高 fs.inotify.max_user_instances',
  'no inotify watches are left; raise fs.inotify.max_user_watches':
    'inotify 监视数已用尽；请调高 fs.inotify.max_user_watches',
  "this system's change events cannot be shown to be up to date": '无法确认此系统的变更通知是否及时',
  'the folder is gone': '文件夹已不存在',
  'the workspace is too large': '工作区过大',
  'this process does not stay': '此进程不会常驻',
})

export const ENGINE_PHRASES: Phrase[] = [
  ...FINDINGS,
  ...DAMAGE,
  ...PATHS,
  ...WALKS,
  {
    en: `the files were written, but that could not be recorded; run ${RECOVER.en}. {cause}`,
    zh: `文件已写入，但未能记录此事；请运行 ${RECOVER.zh}。{cause}`,
    engine: 'the files were written, but that could not be recorded; run `recover`. {cause}',
  },
  { en: '{names} and {count} more', zh: '{names}，另有 {count} 项' },
]

/** The usual words of the operating system and of SQLite. Rarer ones stay as they are. */
export const SYSTEM_PHRASES: Phrase[] = same({
  'Permission denied (os error {number})': '没有权限',
  'Operation not permitted (os error {number})': '不允许此操作',
  'No such file or directory (os error {number})': '文件或目录不存在',
  'No space left on device (os error {number})': '磁盘空间已满',
  'Read-only file system (os error {number})': '文件系统为只读',
  'File too large (os error {number})': '文件过大',
  'File name too long (os error {number})': '文件名过长',
  'File exists (os error {number})': '文件已存在',
  'Not a directory (os error {number})': '不是目录',
  'Is a directory (os error {number})': '是一个目录',
  'Directory not empty (os error {number})': '目录不为空',
  'Input/output error (os error {number})': '读写出错',
  'database disk image is malformed': '数据库文件已损坏',
  'file is not a database': '该文件不是数据库',
  'database or disk is full': '数据库或磁盘已满',
  'database is locked': '数据库已被锁定',
})
