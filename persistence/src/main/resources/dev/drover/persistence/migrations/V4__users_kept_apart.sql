-- The hosts that may speak for an account; null for any. Root and the servers' accounts keep only the host of drover up.
ALTER TABLE account ADD COLUMN hosts text[];
UPDATE account SET hosts = ARRAY(SELECT host FROM host_credential WHERE host = 'local')
WHERE name = 'root' OR name IN (SELECT account FROM token WHERE origin IS NOT NULL);

-- The token that this was made with, the one that that was made with, and so on. Revoking any of them ends this.
ALTER TABLE token ADD COLUMN makers bigint[] NOT NULL DEFAULT '{}';
ALTER TABLE invitation ADD COLUMN makers bigint[] NOT NULL DEFAULT '{}';

-- Each authority as the one before it signed it, newest first, for those who still trust an earlier one.
ALTER TABLE cluster ADD COLUMN authority_chain text[] NOT NULL DEFAULT '{}';

-- An image's name is its owner's own. Only what an operator uploaded stays shared.
ALTER TABLE image ADD COLUMN shared boolean NOT NULL DEFAULT false;
WITH saved AS (
    SELECT substring(convert_from(event_payload, 'UTF8') FROM '"type":"save-disk","subject":"([^"]*)"') AS name
    FROM event_journal WHERE event_ser_manifest = 'vm.operationStarted')
UPDATE image SET shared = true
WHERE owner IN (SELECT name FROM account WHERE role IN ('operator', 'admin'))
AND NOT EXISTS (SELECT FROM saved WHERE saved.name = image.name);

ALTER TABLE image_use ADD COLUMN owner text;
UPDATE image_use SET owner = image.owner FROM image WHERE image.name = image_use.image;
ALTER TABLE image DROP CONSTRAINT image_pkey CASCADE, ADD PRIMARY KEY (name, owner);
ALTER TABLE image_use ALTER owner SET NOT NULL, ADD FOREIGN KEY (image, owner) REFERENCES image;
CREATE UNIQUE INDEX image_shared ON image (name) WHERE shared;

-- Who may put a VM on it; null for everyone.
ALTER TABLE network ADD COLUMN users text[];

-- What a VM counts for in its owner's budgets, and in its datastore's promises.
ALTER TABLE holder ADD COLUMN owner text, ADD COLUMN datastore text, ADD COLUMN disk_bytes bigint NOT NULL DEFAULT 0;
CREATE INDEX holder_by_owner ON holder (owner);

-- A user's text may hold escapes that PostgreSQL's JSON refuses, and none matters here.
WITH known AS (
    SELECT sort_key::bigint AS vm, owner, regexp_replace(state, '\\.', '', 'g')::jsonb -> 'blueprint' AS blueprint
    FROM catalog WHERE listing = 'vm' AND status <> 'deleted')
UPDATE holder SET owner = known.owner, datastore = coalesce(blueprint #>> '{spec,datastore}', 'local'), disk_bytes = (
    SELECT coalesce(sum(greatest((disk ->> 'sizeBytes')::bigint, (image ->> 'virtualSizeBytes')::bigint)), 0)
    FROM jsonb_array_elements(blueprint #> '{spec,disks}') disk
    LEFT JOIN jsonb_array_elements(blueprint -> 'images') image ON image ->> 'name' = disk ->> 'image')
FROM known WHERE known.vm = holder.vm;
