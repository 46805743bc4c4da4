// Draws public/logo.png: two links of a chain.
import { mkdirSync, writeFileSync } from 'node:fs'
import { crc32, deflateSync } from 'node:zlib'

const COLOUR = [120, 128, 140]
const SIZE = 160

function opacity(x, y) {
  const ring = (centre) => 8 - Math.abs(Math.hypot(x - centre, y - SIZE / 2) - 36)
  return 255 * Math.min(1, Math.max(0, ring(56), ring(104)))
}

function uint32(value) {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data])
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))])
}

const rows = []
for (let y = 0; y < SIZE; y++) {
  rows.push(0)
  for (let x = 0; x < SIZE; x++) rows.push(...COLOUR, opacity(x, y))
}

const png = Buffer.concat([
  Buffer.from('89504e470d0a1a0a', 'hex'),
  chunk('IHDR', Buffer.concat([uint32(SIZE), uint32(SIZE), Buffer.from([8, 6, 0, 0, 0])])),
  chunk('IDAT', deflateSync(Buffer.from(rows))),
  chunk('IEND', Buffer.alloc(0)),
])
mkdirSync('public', { recursive: true })
writeFileSync('public/logo.png', png)
console.log(`Wrote public/logo.png (${SIZE}×${SIZE})`)
