-- What a waiting job or VM asks of the scheduler, and when an entity has a deadline. Neither needs its state to be read.
ALTER TABLE catalog ADD COLUMN demand text, ADD COLUMN due timestamptz;
CREATE INDEX catalog_demand ON catalog (actor) WHERE octet_length(demand) <= 2000;
CREATE INDEX catalog_long_demand ON catalog (actor) WHERE octet_length(demand) > 2000;
CREATE INDEX catalog_due ON catalog (due) WHERE due IS NOT NULL;

-- Rows whose columns the next server derives again from their state, before it serves.
CREATE TABLE outdated (actor text COLLATE "C" PRIMARY KEY);
INSERT INTO outdated SELECT actor FROM catalog WHERE owing OR listing = 'policy';
