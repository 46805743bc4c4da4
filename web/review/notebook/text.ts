import { defineText, plural } from '../../text/index.ts'

export const text = defineText({
  en: {
    cell: (number: number) => `Cell ${number}`,
    types: { code: 'Code', markdown: 'Markdown', raw: 'Raw' },
    changes: { added: 'added', removed: 'removed', changed: 'changed' },
    outputs: 'Outputs',
    outputsChanged: 'Outputs changed',
    outputsSame: 'Outputs unchanged',
    noOutput: 'No output',
    image: 'An image that the cell shows',
    metadata: 'Notebook metadata changed',
    unchanged: (count: number) => plural(count, 'unchanged cell'),
    touched: (count: number) => `, ${count} with another run number or other metadata`,
  },
  zh: {
    cell: (number) => `单元格 ${number}`,
    types: { code: '代码', markdown: 'Markdown', raw: '原始文本' },
    changes: { added: '新增', removed: '已删除', changed: '已修改' },
    outputs: '输出',
    outputsChanged: '输出有变化',
    outputsSame: '输出未变',
    noOutput: '没有输出',
    image: '单元格显示的图片',
    metadata: '笔记本的元数据有变化',
    unchanged: (count) => `${count} 个单元格未更改`,
    touched: (count) => `，其中 ${count} 个的运行序号或元数据不同`,
  },
})
