-- Once a cluster has had several servers, one that is left alone takes no new image, since it would have the only copy.
ALTER TABLE cluster ADD COLUMN several_servers boolean NOT NULL DEFAULT false;
UPDATE cluster SET several_servers = (SELECT count(*) > 1 FROM server WHERE member);

-- Bytes that some server has stored for an upload that is not over. No server removes them until it is, or the row lapses.
CREATE TABLE image_upload (
    id        text PRIMARY KEY,
    sha256    text NOT NULL,
    lapses_at timestamptz NOT NULL
);
