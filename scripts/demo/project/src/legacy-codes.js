// Sequential codes, from before 0.2. They were easy to guess.
const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyz'

let counter = 1000

export function nextCode() {
  let rest = counter++
  let code = ''
  while (rest > 0) {
    code = ALPHABET[rest % ALPHABET.length] + code
    rest = Math.floor(rest / ALPHABET.length)
  }
  return code
}
