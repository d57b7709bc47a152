-- An unmanaged network has an empty range, from 0 to -1, and its cards have only a MAC.
ALTER TABLE network
    ADD COLUMN dhcp boolean NOT NULL DEFAULT false,
    ADD COLUMN nat boolean NOT NULL DEFAULT false,
    ADD COLUMN uplink text,
    ADD COLUMN vlan integer;
ALTER TABLE address DROP CONSTRAINT address_pkey, ADD COLUMN mac text COLLATE "C";
UPDATE address SET mac = '02:00' || regexp_replace(lpad(to_hex(ip), 8, '0'), '(..)', ':\1', 'g');
ALTER TABLE address ALTER ip DROP NOT NULL, ADD UNIQUE (ip), ADD PRIMARY KEY (mac);

-- An image that was uploaded for one VM goes after this time, once no VM uses it.
ALTER TABLE image ADD COLUMN temporary_until timestamptz;

-- Something was set aside for this VM that it may never have been given.
ALTER TABLE holder ADD COLUMN changing_since timestamptz;
CREATE INDEX holder_changing ON holder (changing_since) WHERE changing_since IS NOT NULL;

-- Its id names its file, and is random so that a database from a backup never gives one out again.
-- A deleted one keeps its row until its host has removed that file.
CREATE TABLE volume (
    id         bigint PRIMARY KEY,
    name       text COLLATE "C" NOT NULL,
    owner      text NOT NULL,
    datastore  text NOT NULL,
    size_bytes bigint NOT NULL,
    copy       text NOT NULL DEFAULT '',
    host       text,
    made       boolean NOT NULL DEFAULT false,
    vm         bigint REFERENCES holder ON DELETE SET NULL,
    deleted    boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX volume_by_name ON volume (name, owner) WHERE NOT deleted;
CREATE INDEX volume_by_owner ON volume (owner);
CREATE INDEX volume_by_vm ON volume (vm);
CREATE INDEX volume_deleted ON volume (id) WHERE deleted;

CREATE VIEW disk_promise AS
    SELECT owner, datastore, disk_bytes FROM holder
    UNION ALL SELECT owner, datastore, size_bytes FROM volume WHERE NOT deleted;

-- Firewalls and templates: JSON under a name that is its owner's own, or is shared.
CREATE TABLE document (
    id       bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    kind     text NOT NULL,
    name     text COLLATE "C" NOT NULL,
    owner    text NOT NULL,
    shared   boolean NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    content  text NOT NULL,
    UNIQUE (kind, name, owner)
);
CREATE UNIQUE INDEX document_shared ON document (kind, name) WHERE shared;

-- The revision is the one that the VM has.
CREATE TABLE firewall_use (
    vm       bigint REFERENCES holder ON DELETE CASCADE,
    firewall bigint REFERENCES document,
    revision bigint NOT NULL,
    PRIMARY KEY (vm, firewall)
);
CREATE INDEX firewall_use_by_revision ON firewall_use (firewall, revision);
