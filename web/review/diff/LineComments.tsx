import { createPortal, type JSX } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { CommentBox } from '../reading/CommentBox.tsx'
import { commentKey, type Comment, type Comments, type Version } from '../reading/comments.ts'
import { readingText as text } from '../reading/text.ts'
import type { TextDiff } from './compare.ts'
import type { Piece } from './layout.ts'
import type { DrawnLine } from './paint.ts'

type Side = 'before' | 'after'

/** Where the comments on a diff go. A side that is no file has no version. */
export type Commenting = { comments: Comments } & Record<Side, Version | undefined>

export function openComment(commenting: Commenting, diff: TextDiff, side: Side, index: number): void {
  commenting.comments.open(commenting[side]!, index + 1, diff[side].lines[index]!)
}

/** The file lines that a drawn line stands for, starting with the one to comment on. An unchanged line has two. */
function placesOf({ side, index }: DrawnLine, piece: Piece): [Side, number][] {
  const own: [Side, number] = [side, index]
  return piece.kind === 'same' ? [['after', piece.resultStart + index - piece.before[0]], own] : [own]
}

interface LineCommentsProps {
  lines: DrawnLine[]
  piece: Piece
  diff: TextDiff
  commenting: Commenting
}

/** Makes the line numbers of a drawn piece open comments, and puts each comment's box below its line. */
export function LineComments({ lines, piece, diff, commenting }: LineCommentsProps): JSX.Element {
  useLayoutEffect(() => {
    for (const line of lines) {
      const number = line.element.closest('td')!.previousElementSibling as HTMLElement
      number.classList.add('commentable')
      number.title = text.comment
      number.onclick = () => openComment(commenting, diff, ...placesOf(line, piece)[0]!)
    }
  }, [lines, commenting, text.comment])

  const boxes = (['before', 'after'] as const).flatMap((side) => {
    const version = commenting[side]
    return (version ? commenting.comments.on(version) : []).flatMap((comment) => {
      const isAt = ([name, index]: [Side, number]): boolean => name === side && index === comment.line - 1
      const row = lines.find((line) => placesOf(line, piece).some(isAt))?.element.closest('tr')
      return row ? <CommentRow key={commentKey(comment)} {...{ row, comment }} comments={commenting.comments} /> : []
    })
  })
  return <>{boxes}</>
}

/** diff2html owns the table, so the box goes into a row that is added to it by hand. */
function CommentRow(props: { row: HTMLTableRowElement; comment: Comment; comments: Comments }): JSX.Element | null {
  const { row, comment, comments } = props
  const [cell, setCell] = useState<HTMLElement>()
  useLayoutEffect(() => {
    const added = document.createElement('tr')
    setCell(Object.assign(added.insertCell(), { colSpan: row.cells.length }))
    row.after(added)
    return () => added.remove()
  }, [row])
  return cell ? createPortal(<CommentBox comment={comment} comments={comments} />, cell) : null
}
