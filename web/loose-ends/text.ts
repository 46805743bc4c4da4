import { defineText } from '../text/index.ts'

export const text = defineText({
  en: {
    title: 'Loose ends',
    run: { packages: 'Install', git: 'Realign Git', 'work-tree': 'Remove', job: 'Start again' },
    output: 'Output',
    sentence: (words: string) => `${words}.`,
    turnWaits: 'The next turn waits for this.',
    dismiss: 'Dismiss the loose ends',
  },
  zh: {
    title: '待处理事项',
    run: { packages: '安装', git: '对齐 Git', 'work-tree': '移除', job: '重新启动' },
    output: '输出',
    sentence: (words) => `${words}。`,
    turnWaits: '下一轮会等它完成。',
    dismiss: '不再显示待处理事项',
  },
})
