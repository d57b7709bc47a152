-- The members of a Slurm array have plain numbers too: a run of job ids that no job has, from the first on.
CREATE TABLE member_numbers (
    array_id bigint PRIMARY KEY,
    first    bigint NOT NULL UNIQUE,
    made_at  timestamptz NOT NULL DEFAULT now()
);
