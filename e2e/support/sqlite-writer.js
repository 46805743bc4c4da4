// node sqlite-writer.js <database> <rows> <crash | serve>: adds rows in WAL mode, and never closes the database.
import { DatabaseSync } from 'node:sqlite'

const [path = '', rows, then] = process.argv.slice(2)
const database = new DatabaseSync(path)
database.exec('PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, note BLOB)')
// Earlier rows go to the main file and these stay in the -wal, so that neither file is right without the other.
database.exec('PRAGMA wal_checkpoint')
for (let row = 0; row < Number(rows); row++) database.exec('INSERT INTO orders (note) VALUES (randomblob(500))')

if (then === 'crash') process.kill(process.pid, 'SIGKILL')
console.log('ready')
setInterval(() => database.isOpen, 1000)
