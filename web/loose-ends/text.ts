import { defineText } from '../text/index.ts'

export const text = defineText({
  en: {
    title: 'Loose ends',
    run: { packages: 'Install', git: 'Realign Git', 'work-tree': 'Remove', job: 'Start again' },
    done: {
      packages: 'The packages were reinstalled.',
      git: 'Git was realigned.',
      'work-tree': 'The work tree was removed.',
      job: 'The job was started again.',
    },
    output: 'Output',
    sentence: (words: string) => `${words}.`,
    turnWaits: 'The next turn waits for this.',
    dismiss: 'Dismiss the loose ends',
  },
  zh: {
    title: '待处理事项',
    run: { packages: '安装', git: '对齐 Git', 'work-tree': '移除', job: '重新启动' },
    done: {
      packages: '依赖包已重新安装。',
      git: 'Git 已对齐。',
      'work-tree': '工作树已移除。',
      job: '任务已重新启动。',
    },
    output: '输出',
    sentence: (words) => `${words}。`,
    turnWaits: '下一轮会等它完成。',
    dismiss: '不再显示待处理事项',
  },
})
