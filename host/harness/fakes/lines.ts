// The lines of dsh that the fakes stand for. Only 0.1.0 can be installed; the others follow the source in
// github.com/deepseek-ai/deepseek-harness, and each fake names its file there. `unknown` is invented.
export const LINES = ['0.1.0', '0.1.5', '0.1.7', '0.2.3', 'unknown'] as const
export type Line = (typeof LINES)[number]

export const since = (first: Line, line: Line) => LINES.indexOf(line) >= LINES.indexOf(first)

export const FORMATS = { '0.1.0': 0, '0.1.5': 3, '0.1.7': 4, '0.2.3': 4, unknown: 5 }
