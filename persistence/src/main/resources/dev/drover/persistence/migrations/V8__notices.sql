-- Mail or the webhook, if it is set up. Its holder is the server that is sending, which may do so until ready_at.
CREATE TABLE notice_channel (
    channel     text COLLATE "C" PRIMARY KEY,
    holder      bigint,
    ready_at    timestamptz NOT NULL DEFAULT now(),
    failures    integer NOT NULL DEFAULT 0,
    down_since  timestamptz,
    error       text,
    sent        bigint NOT NULL DEFAULT 0,
    dropped     bigint NOT NULL DEFAULT 0,
    dropped_at  timestamptz,
    dropped_why text
);

-- A lane is one user's share of a channel. Each notice that it sends moves paid_until on.
CREATE TABLE notice_lane (
    channel    text COLLATE "C",
    lane       text COLLATE "C",
    paid_until timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (channel, lane)
);

-- What has yet to be sent.
CREATE TABLE notice (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel   text COLLATE "C" NOT NULL,
    lane      text COLLATE "C" NOT NULL,
    recipient text NOT NULL,
    body      text NOT NULL,
    made_at   timestamptz NOT NULL DEFAULT now(),
    due       timestamptz NOT NULL DEFAULT now(),
    tries     integer NOT NULL DEFAULT 0
);
CREATE INDEX notice_by_lane ON notice (channel, lane, due, id);
CREATE INDEX notice_by_age ON notice (channel, made_at);

-- How long each job has run whose owner wants to hear that it nears its limit.
CREATE TABLE stopwatch (
    actor text COLLATE "C" PRIMARY KEY,
    state text NOT NULL,
    due   timestamptz
);
CREATE INDEX stopwatch_by_due ON stopwatch (due);
