import { randomBytes } from 'node:crypto'

const links = new Map()

/** Stores a URL and returns its short code. */
export function save(url) {
  const code = randomBytes(5).toString('base64url')
  links.set(code, url)
  return code
}

export function find(code) {
  return links.get(code)
}
