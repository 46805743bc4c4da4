import { formatNumber } from '../../shared/text/format.ts'
import { locale } from './locale.ts'

/** For English tables: `1 file`, `1,200 files`. */
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`

// Making a formatter is slow, and a timeline formats hundreds of times.
const timeFormats = new Map<string, Intl.DateTimeFormat>()

function formatWith(options: Intl.DateTimeFormatOptions, at: number): string {
  const key = JSON.stringify([locale.value, options])
  const format = timeFormats.get(key) ?? new Intl.DateTimeFormat(locale.value, options)
  timeFormats.set(key, format)
  return format.format(at)
}

const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const

export const formatClock = (at: number): string => formatWith(CLOCK, at)

export const formatDay = (at: number): string => formatWith({ dateStyle: 'full' }, at)

/** `14:02` today, with the date on other days, and with the year in other years. */
export const formatTime = (at: number, now = Date.now()): string => formatMoment(at, now, CLOCK)

/** With seconds, for the versions of a file: several may be saved within a minute. */
export const formatExactTime = (at: number): string => formatMoment(at, Date.now(), { ...CLOCK, second: '2-digit' })

function formatMoment(at: number, now: number, clock: Intl.DateTimeFormatOptions): string {
  const [date, today] = [new Date(at), new Date(now)]
  const showDay = date.toDateString() !== today.toDateString()
  const showYear = date.getFullYear() !== today.getFullYear()
  return formatWith(
    { ...(showYear && { year: 'numeric' }), ...(showDay && { month: 'short', day: 'numeric' }), ...clock },
    at,
  )
}
