import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { find, save } from './db.js'

function send(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify(body))
}

async function createLink(request, response) {
  const { url } = await json(request).catch(() => ({}))
  if (!URL.canParse(url)) return send(response, 400, { error: 'That is not a URL.' })
  send(response, 201, { code: save(url) })
}

function followLink(request, response) {
  const url = find(request.url.slice(1))
  if (!url) return send(response, 404, { error: 'No such link.' })
  response.writeHead(302, { location: url }).end()
}

createServer((request, response) => {
  if (request.method === 'POST' && request.url === '/links') return createLink(request, response)
  followLink(request, response)
}).listen(process.env.PORT ?? 8080, 'localhost')
