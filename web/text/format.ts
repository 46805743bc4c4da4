import { formatNumber } from '../../shared/text/format.ts'
import { locale } from './locale.ts'

/** For English tables: `1 file`, `1,200 files`. */
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`

// Making a formatter is slow, and a timeline formats hundreds of times.
const timeFormats = new Map<string, Intl.DateTimeFormat>()

/** `14:02` today, with the date on other days, and with the year in other years. */
export function formatTime(at: number, now = Date.now()): string {
  const [date, today] = [new Date(at), new Date(now)]
  const showDay = date.toDateString() !== today.toDateString()
  const showYear = date.getFullYear() !== today.getFullYear()
  const key = `${locale.value} ${showDay} ${showYear}`
  const format =
    timeFormats.get(key) ??
    new Intl.DateTimeFormat(locale.value, {
      ...(showYear && { year: 'numeric' }),
      ...(showDay && { month: 'short', day: 'numeric' }),
      hour: '2-digit',
      minute: '2-digit',
      hourCycle: 'h23',
    })
  timeFormats.set(key, format)
  return format.format(date)
}
