-- The members of a Slurm array have plain numbers too: a run of job ids that no job has, from the first on.
CREATE TABLE member_numbers (
    array_id bigint PRIMARY KEY,
    first    bigint NOT NULL UNIQUE,
    made_at  timestamptz NOT NULL DEFAULT now()
);

-- Which owner and name a server is submitting a singleton for, so that no two look for each other at the same time.
CREATE TABLE singleton_turn (
    owner text NOT NULL,
    name  text NOT NULL,
    until timestamptz NOT NULL,
    PRIMARY KEY (owner, name)
);
