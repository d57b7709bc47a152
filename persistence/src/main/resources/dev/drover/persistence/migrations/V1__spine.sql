-- The journal and the snapshots, with the names that Pekko Persistence JDBC expects.
CREATE TABLE event_journal (
    ordering           bigserial UNIQUE,
    persistence_id     text COLLATE "C" NOT NULL,
    sequence_number    bigint NOT NULL,
    deleted            boolean NOT NULL DEFAULT false,
    writer             text NOT NULL,
    write_timestamp    bigint,
    adapter_manifest   text,
    event_ser_id       integer NOT NULL,
    event_ser_manifest text NOT NULL,
    event_payload      bytea NOT NULL,
    meta_ser_id        integer,
    meta_ser_manifest  text,
    meta_payload       bytea,
    PRIMARY KEY (persistence_id, sequence_number)
);

CREATE TABLE snapshot (
    persistence_id        text COLLATE "C" NOT NULL,
    sequence_number       bigint NOT NULL,
    created               bigint NOT NULL,
    snapshot_ser_id       integer NOT NULL,
    snapshot_ser_manifest text NOT NULL,
    snapshot_payload      bytea NOT NULL,
    meta_ser_id           integer,
    meta_ser_manifest     text,
    meta_payload          bytea,
    PRIMARY KEY (persistence_id, sequence_number)
);

-- Journal rows that the catalog has yet to take in. A row gets here in the transaction that wrote it,
-- so none is missed however late that commits.
-- One that is replayed, for a rebuild, has been charged for already.
CREATE TABLE outbox (ordering bigint PRIMARY KEY, replayed boolean NOT NULL DEFAULT false);

CREATE FUNCTION fill_outbox() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outbox SELECT ordering FROM written;
    RETURN NULL;
END $$;

CREATE TRIGGER fill_outbox AFTER INSERT ON event_journal
    REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION fill_outbox();

-- Derived from the journal, and rebuildable: each actor's latest state, and the numbered feed of events.
CREATE TABLE catalog (
    actor    text COLLATE "C" PRIMARY KEY,
    listing  text COLLATE "C" NOT NULL,
    sort_key text COLLATE "C" NOT NULL,
    name     text,
    status   text COLLATE "C" NOT NULL,
    host     text COLLATE "C",
    owner    text COLLATE "C",
    queue    text COLLATE "C",
    finished timestamptz,
    owing    boolean NOT NULL,
    state    text NOT NULL,
    changed  timestamptz NOT NULL DEFAULT now(),
    -- New at each change, so that a server can tell whether what it remembers of the row still holds.
    version  bigint NOT NULL DEFAULT txid_current()
);
CREATE INDEX catalog_by_order ON catalog (listing, sort_key);
CREATE INDEX catalog_by_status ON catalog (listing, status, sort_key);
CREATE INDEX catalog_by_name ON catalog (listing, name, sort_key) WHERE name IS NOT NULL;
CREATE INDEX catalog_finished ON catalog (changed)
    WHERE listing IN ('job', 'vm') AND NOT owing
    AND (status = 'deleted' OR listing = 'job' AND status IN ('succeeded', 'failed', 'cancelled'));
CREATE INDEX catalog_recent ON catalog (listing, finished) WHERE finished IS NOT NULL;
CREATE INDEX catalog_owing ON catalog (actor) WHERE owing;

CREATE TABLE feed (
    position bigint PRIMARY KEY,
    kind     text COLLATE "C" NOT NULL,
    id       text COLLATE "C" NOT NULL,
    type     text NOT NULL,
    at       timestamptz NOT NULL,
    status   text NOT NULL,
    host     text,
    reason   text,
    author   text
);
CREATE INDEX feed_by_object ON feed (kind, id, position);

-- The rest is primary data.
CREATE SEQUENCE job_id;
CREATE SEQUENCE vm_id;

-- Totals by UTC day, which a rebuild and retention both keep. A VM's queue is empty.
CREATE TABLE usage (
    day                   date NOT NULL,
    owner                 text COLLATE "C" NOT NULL,
    queue                 text COLLATE "C" NOT NULL,
    allocated_cpu_seconds double precision NOT NULL,
    used_cpu_seconds      double precision NOT NULL,
    memory_gib_seconds    double precision NOT NULL,
    gpu_seconds           double precision NOT NULL,
    PRIMARY KEY (day, owner, queue)
);

CREATE TABLE idempotency_key (
    owner       text NOT NULL,
    key         text COLLATE "C" NOT NULL,
    fingerprint text NOT NULL,
    id          bigint NOT NULL,
    used_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner, key)
);

-- The files that travel with jobs, as tar archives. An input is named by its checksum, and a job's outputs by job|ID.
-- One that is still arriving has no name.
CREATE TABLE parcel (
    id         bigserial PRIMARY KEY,
    owner      text COLLATE "C" NOT NULL,
    name       text COLLATE "C",
    size_bytes bigint NOT NULL,
    touched    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner, name)
);

CREATE TABLE parcel_piece (
    parcel bigint REFERENCES parcel ON DELETE CASCADE,
    number integer,
    bytes  bytea NOT NULL,
    PRIMARY KEY (parcel, number)
);
ALTER TABLE parcel_piece ALTER bytes SET STORAGE EXTERNAL;

CREATE TABLE parcel_use (
    parcel bigint REFERENCES parcel ON DELETE CASCADE,
    actor  text COLLATE "C",
    PRIMARY KEY (parcel, actor)
);

CREATE TABLE image (
    name               text COLLATE "C" PRIMARY KEY,
    format             text NOT NULL,
    size_bytes         bigint NOT NULL,
    virtual_size_bytes bigint NOT NULL,
    sha256             text NOT NULL,
    owner              text NOT NULL,
    added_at           timestamptz NOT NULL
);

-- The checksums of bytes that some server may have, and that can go once no image has them.
CREATE TABLE deleted_image (sha256 text PRIMARY KEY);

-- Addresses are numbers. No two networks' ranges overlap.
CREATE TABLE network (
    name          text COLLATE "C" PRIMARY KEY,
    bridge        text NOT NULL,
    first_ip      bigint NOT NULL,
    last_ip       bigint NOT NULL,
    prefix_length integer NOT NULL,
    gateway       text,
    dns           text[] NOT NULL
);

-- A VM holds its images and addresses from just before it is created until it is deleted.
CREATE TABLE holder (
    vm           bigint PRIMARY KEY,
    unborn_since timestamptz DEFAULT now()
);
CREATE INDEX holder_unborn ON holder (unborn_since) WHERE unborn_since IS NOT NULL;

CREATE TABLE image_use (
    vm    bigint REFERENCES holder ON DELETE CASCADE,
    image text COLLATE "C" REFERENCES image,
    PRIMARY KEY (vm, image)
);
CREATE INDEX image_use_by_image ON image_use (image, vm);

CREATE TABLE address (
    ip      bigint PRIMARY KEY,
    network text COLLATE "C" NOT NULL REFERENCES network,
    vm      bigint NOT NULL REFERENCES holder ON DELETE CASCADE,
    nic     integer NOT NULL,
    UNIQUE (vm, nic)
);
CREATE INDEX address_by_network ON address (network, ip);

CREATE FUNCTION follow_vm() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.status = 'deleted' THEN
        DELETE FROM holder WHERE vm = NEW.sort_key::bigint;
    ELSIF TG_OP = 'INSERT' THEN
        UPDATE holder SET unborn_since = NULL WHERE vm = NEW.sort_key::bigint;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER follow_vm AFTER INSERT OR UPDATE ON catalog
    FOR EACH ROW WHEN (NEW.listing = 'vm') EXECUTE FUNCTION follow_vm();

-- Who changed what, for all that has no actor and so no events.
CREATE TABLE audit (
    id      bigserial PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    author  text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL
);

-- The users, each named as their Unix account.
CREATE TABLE account (
    name     text COLLATE "C" PRIMARY KEY,
    role     text NOT NULL,
    added_at timestamptz NOT NULL DEFAULT now()
);

-- The Unix accounts that get no token from a host.
CREATE TABLE shut_out (
    name  text COLLATE "C" PRIMARY KEY,
    since timestamptz NOT NULL DEFAULT now()
);

-- One with an origin is a server's own, and is kept in that file.
CREATE TABLE token (
    id         bigserial PRIMARY KEY,
    sha256     text NOT NULL,
    account    text COLLATE "C" NOT NULL,
    note       text,
    origin     text UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked    boolean NOT NULL DEFAULT false
);

-- A login link, until it is used. The claim is that of a maker's token from a host's socket, less its signature.
CREATE TABLE login (
    id           bigserial PRIMARY KEY,
    sha256       text NOT NULL,
    account      text COLLATE "C" NOT NULL,
    maker_sha256 text NOT NULL,
    claim        text,
    expires_at   timestamptz NOT NULL
);

-- One that names a host is for that host alone.
CREATE TABLE invitation (
    id         bigserial PRIMARY KEY,
    sha256     text NOT NULL,
    host       text COLLATE "C",
    hosts      integer NOT NULL,
    joined     integer NOT NULL DEFAULT 0,
    created_by text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

-- The key signs the tokens that the host gets for its Unix users. The host never sees it.
CREATE TABLE host_credential (
    host        text COLLATE "C" PRIMARY KEY,
    sha256      text NOT NULL UNIQUE,
    signing_key text NOT NULL,
    revoked_at  timestamptz
);

CREATE TABLE cluster (
    only_row              boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id                    uuid NOT NULL DEFAULT gen_random_uuid(),
    restore_epoch         bigint NOT NULL DEFAULT 0,
    restoring             boolean NOT NULL DEFAULT false,
    remoting_key          text NOT NULL,
    remoting_certificate  text NOT NULL,
    authority_key         text NOT NULL,
    authority_certificate text NOT NULL
);

-- The servers that are running, or were until lately. Every time here is the database's own.
CREATE TABLE server (
    id          bigint PRIMARY KEY,
    address     text NOT NULL,
    member      boolean NOT NULL,
    url         text,
    authority   text,
    entered_at  timestamptz NOT NULL DEFAULT now(),
    heard_at    timestamptz NOT NULL DEFAULT now(),
    lease_until timestamptz
);
