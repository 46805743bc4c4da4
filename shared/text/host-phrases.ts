// What the host's health check says of dsh. A finding has only its English message, and is known by that.
import type { Phrase } from './templates.ts'

/** What is lost without each part of dsh. Each completes "…, so". */
export const WITHOUT = {
  capture: { en: 'nothing is captured', zh: '不会记录任何文件' },
  engine: { en: 'the engine cannot start', zh: '引擎无法启动' },
  closedConversations: {
    en: 'only open conversations can be rewound, and forks that were never opened are not seen',
    zh: '只能回退已打开的对话，也看不到从未打开过的分支对话',
  },
  commands: { en: '/rewind and /redo cannot be typed in the browser', zh: '无法在浏览器中输入 /rewind 和 /redo' },
  outsideEdits: { en: 'edits outside the workspace are not recorded', zh: '不会记录工作区之外的编辑' },
  jobs: { en: 'background jobs do not hold back a restore', zh: '后台任务不会阻止恢复' },
  projection: { en: 'other plugins get no "filesnap" projection', zh: '其他插件得不到 filesnap 投影' },
  lazyViews: { en: 'the browser may fail to load the timeline and the preview', zh: '浏览器可能无法加载时间线和预览' },
  connection: { en: 'the browser cannot reach the plugin', zh: '浏览器无法连接插件' },
  titles: { en: "a fork keeps its source's title", zh: '分支对话会沿用来源对话的标题' },
  listing: { en: 'a fork is not listed under its workspace', zh: '分支对话不会列在其工作区下' },
  loader: {
    en: 'headless commands do not run, and other rewind plugins are not noticed',
    zh: 'headless 命令无法运行，也发现不了其他回退插件',
  },
  points: { en: 'turns get no points', zh: '各轮不会有还原点' },
  bisect: { en: 'bisect cannot run its command', zh: 'bisect 无法运行其命令' },
  model: { en: 'a fork may go on with the model of its last turn', zh: '分支对话可能沿用其最后一轮的模型' },
  turnRows: { en: 'the chat has no rewind row above each prompt', zh: '对话中每条提示词上方没有回退栏' },
  picker: { en: 'a bare /rewind lists the turns and opens no picker', zh: '单独输入 /rewind 只列出轮次，不打开选择器' },
  navigation: {
    en: 'a rewind does not open its fork, which is in the sidebar',
    zh: '回退后不会自动打开分支对话，需在侧边栏中打开',
  },
  dialogs: {
    en: 'previews and the store panel cannot open, and only typed commands restore',
    zh: '无法打开预览和存储面板，只能通过输入命令来恢复',
  },
  timeline: { en: 'there is no Timeline tab', zh: '没有时间线标签页' },
  commandCards: { en: "a typed command's answer may be cut off", zh: '所输入命令的回答可能显示不全' },
  header: { en: 'the header has no Redo and no Store', zh: '顶栏没有重做和存储按钮' },
  banners: {
    en: 'there are no banners, and a rewound prompt does not return to the composer',
    zh: '没有提示横幅，被回退的提示词也不会回到输入框',
  },
} as const satisfies Record<string, Phrase>

const KEEP_ONE = {
  en: 'Keep one rewind plugin: `dsh plugin --profile <profile> remove <package>` removes the other.',
  zh: '请只保留一个回退插件：`dsh plugin --profile <profile> remove <package>` 可移除另一个。',
} as const

export const HOST_PHRASES = {
  shellLacks: {
    en: 'This dsh\'s web shell has no "{feature}", so {effect}.',
    zh: '此 dsh 的网页界面没有“{feature}”，因此{effect}。',
  },
  featureFailed: {
    en: '"{feature}" failed on this dsh ({cause}), so {effect}.',
    zh: '“{feature}”在此 dsh 上出错（{cause}），因此{effect}。',
  },
  serviceDiffers: {
    en: 'This dsh\'s "{feature}" service is not as the plugin knows it, so {effect}.',
    zh: '此 dsh 的“{feature}”服务与插件所知的不同，因此{effect}。',
  },
  serviceMissing: {
    en: 'This dsh has no "{feature}" service, so {effect}.',
    zh: '此 dsh 没有“{feature}”服务，因此{effect}。',
  },
  tested: {
    en: 'The plugin is tested on dsh 0.2.1-rc.2, 0.1.5-rc.1 and 0.1.0-rc.8. It has not been run on other versions.',
    zh: '插件已在 dsh 0.2.1-rc.2、0.1.5-rc.1 和 0.1.0-rc.8 上测试过，未在其他版本上运行过。',
  },
  rival: { en: `The plugin {name} is installed too. ${KEEP_ONE.en}`, zh: `还安装了插件 {name}。${KEEP_ONE.zh}` },
  commandTaken: {
    en: `Another plugin has the /{name} command, so ours is off. ${KEEP_ONE.en}`,
    zh: `另一个插件占用了 /{name} 命令，因此本插件的该命令已停用。${KEEP_ONE.zh}`,
  },
  shellUnconfined: { en: "this dsh's shell does not confine commands.", zh: '此 dsh 的 shell 不会限制命令。' },
  policyUnknown: { en: 'this dsh does not tell its policy.', zh: '此 dsh 不公开其沙箱策略。' },
  partlyRemoved: { en: '{cause} Some of it may have been removed.', zh: '{cause}部分内容可能已被删除。' },
} as const satisfies Record<string, Phrase>
