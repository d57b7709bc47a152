-- What the identity provider last said of a user. One whom no admin has added has the role that their groups gave them.
ALTER TABLE account
    ADD COLUMN subject text,
    ADD COLUMN groups text[] NOT NULL DEFAULT '{}',
    ADD COLUMN groups_until timestamptz,
    ADD COLUMN by_provider boolean NOT NULL DEFAULT false;

-- A link that was made through a host's socket stays here once it is used, as its browser's session.
ALTER TABLE login ADD COLUMN session boolean NOT NULL DEFAULT false;

-- How many of an array's members wait without the scheduler knowing of them yet.
ALTER TABLE catalog ADD COLUMN backlog integer;
CREATE INDEX catalog_backlog ON catalog (backlog) WHERE backlog IS NOT NULL;

CREATE INDEX catalog_members_by_host ON catalog (host, status) WHERE listing > 'job/' AND listing < 'job0';
