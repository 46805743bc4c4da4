-- From store format 2 to 3. docs/store.md describes it.

-- A prompt may hold a secret, and a conversation's title is made from one. The turn's key stands for both.
UPDATE restores SET subject = json_replace(json_remove(subject, '$.prompt'), '$.of', '')
  WHERE json_valid(subject) AND json_type(subject) = 'object';
UPDATE restores SET subject = json_remove(subject, '$.name')
  WHERE json_valid(subject) AND subject ->> 'kind' IN ('switch', 'redo', 'finish', 'roll-back') AND subject ->> 'point' IS NULL;
DELETE FROM plans;
