-- Work from before there were accounts is charged to none.
ALTER TABLE usage
    ADD COLUMN account text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT usage_pkey,
    ADD PRIMARY KEY (day, owner, queue, account);

ALTER TABLE catalog ADD COLUMN account text COLLATE "C", ADD COLUMN submitted timestamptz;
-- The last match, since a job's variables come before it and may have any name.
UPDATE catalog SET submitted = substring(state FROM '.*"submittedAt":"([^"]+)"')::timestamptz
    WHERE listing = 'job' OR listing LIKE 'job/%';

-- With whom a shared image is shared. With no list, it is with everyone.
ALTER TABLE image ADD COLUMN users text[];
