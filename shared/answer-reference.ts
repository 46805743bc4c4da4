// An answer that quotes a file or a command's output is logged without the quoted text. The logged answer ends in a
// reference, by which the browser fetches the whole answer.

const LAST_LINE = /\n\[filesnap:([\w-]+)\]$/

export const withReference = (logged: string, reference: string): string => `${logged}\n[filesnap:${reference}]`

export const splitReference = (answer: string): { logged: string; reference: string | undefined } => ({
  logged: answer.replace(LAST_LINE, ''),
  reference: LAST_LINE.exec(answer)?.[1],
})
