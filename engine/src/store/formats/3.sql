-- From store format 2 to 3. docs/store.md describes it.

-- A prompt may hold a secret, and a conversation's title is made from one. The turn's key stands for both.
UPDATE restores SET subject = json_replace(json_remove(subject, '$.prompt'), '$.of', '')
  WHERE json_valid(subject) AND json_type(subject) = 'object';
UPDATE restores SET subject = json_remove(subject, '$.name')
  WHERE json_valid(subject) AND subject ->> 'kind' IN ('switch', 'redo', 'finish', 'roll-back') AND subject ->> 'point' IS NULL;
DELETE FROM plans;

-- Only the subject told a switch from a rewind, and an apply from a revert.
UPDATE restores SET kind = 'rewind' WHERE kind = 'restore';
UPDATE restores SET kind = subject ->> 'kind'
  WHERE json_valid(subject) AND (kind, subject ->> 'kind') IN (VALUES ('rewind', 'switch'), ('revert', 'apply'));

ALTER TABLE activities ADD COLUMN elsewhere TEXT NOT NULL DEFAULT '[]';

-- For each Git work tree: HEAD, what is staged and what is unfinished, as JSON in a zstd frame.
ALTER TABLE points ADD COLUMN work_trees BLOB;

-- A gap in the sequence of points puts authors in doubt, unless only the user's saves were there.
CREATE TABLE removed_saves (seq INTEGER PRIMARY KEY);

-- A session that was forked before this step has only the turn's earlier steps.
ALTER TABLE numbers ADD COLUMN cut_at INTEGER;

-- A turn is counted in one way only. The table is a cache.
DROP TABLE tallies;
CREATE TABLE tallies (point INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, tally BLOB NOT NULL);

-- Each turn looks for copies of the repository that format 2 made. The condition is that of the query.
CREATE INDEX points_with_old_copy ON points (seq) WHERE repository NOT NULL AND NOT instr(project, '"lineage"');
