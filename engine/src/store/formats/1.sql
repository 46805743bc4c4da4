-- Store format 1. docs/store.md describes it.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('id', lower(hex(randomblob(8)))), ('revision', 0), ('sweeps', 0);

CREATE TABLE objects (
  id INTEGER PRIMARY KEY,
  hash BLOB NOT NULL UNIQUE,
  kind INTEGER NOT NULL,
  size INTEGER NOT NULL,
  data BLOB NOT NULL
);
CREATE TABLE damaged (hash BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE stat_cache (directory BLOB PRIMARY KEY, listing BLOB NOT NULL);
CREATE TABLE purged (path BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE points (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL,
  kind TEXT NOT NULL,
  turn TEXT,
  step INTEGER,
  phase TEXT,
  name TEXT,
  at INTEGER NOT NULL,
  tree BLOB NOT NULL,
  patterns BLOB,
  head TEXT,
  reduced INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  unprotected INTEGER NOT NULL
);
CREATE INDEX points_by_session ON points (session);
CREATE INDEX points_by_turn ON points (turn);
CREATE TABLE retired (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE failures (turn TEXT PRIMARY KEY, session TEXT NOT NULL, message TEXT NOT NULL);

CREATE TABLE sessions (session TEXT PRIMARY KEY, parent TEXT, cleared INTEGER NOT NULL DEFAULT -1);
CREATE INDEX sessions_by_parent ON sessions (parent);
CREATE TABLE holds (turn TEXT NOT NULL, session TEXT NOT NULL, PRIMARY KEY (turn, session)) WITHOUT ROWID;

CREATE TABLE activities (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session TEXT NOT NULL,
  turn TEXT,
  label TEXT NOT NULL,
  doubt TEXT,
  since INTEGER NOT NULL,
  until INTEGER
);
CREATE TABLE edits (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  declaration INTEGER,
  session TEXT NOT NULL,
  turn TEXT,
  label TEXT NOT NULL,
  path BLOB NOT NULL,
  before TEXT,
  after TEXT,
  since INTEGER NOT NULL,
  until INTEGER,
  at INTEGER NOT NULL
);
CREATE INDEX edits_by_session ON edits (session, path);
CREATE TABLE unseen (point INTEGER NOT NULL, path BLOB NOT NULL, PRIMARY KEY (point, path)) WITHOUT ROWID;

CREATE TABLE plans (id TEXT PRIMARY KEY, plan BLOB NOT NULL);
CREATE TABLE restores (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  request BLOB NOT NULL,
  kind TEXT NOT NULL,
  session TEXT NOT NULL,
  source TEXT,
  target TEXT,
  rescue TEXT,
  about TEXT,
  state TEXT NOT NULL,
  undone INTEGER NOT NULL,
  recorded INTEGER NOT NULL,
  at INTEGER NOT NULL,
  written INTEGER NOT NULL,
  deleted INTEGER NOT NULL,
  failed TEXT NOT NULL,
  subject TEXT NOT NULL
);
CREATE TABLE journals (restore TEXT PRIMARY KEY, journal BLOB NOT NULL);
