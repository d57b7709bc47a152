-- The newest journal row that was ever deleted. A newer one that is missing was lost in a rewind.
ALTER TABLE cluster ADD COLUMN deleted_through bigint NOT NULL DEFAULT 0;

CREATE FUNCTION note_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE cluster SET deleted_through = newest FROM (SELECT max(ordering) AS newest FROM gone) deleted
    WHERE deleted_through < newest;
    RETURN NULL;
END $$;

CREATE TRIGGER note_deletion AFTER DELETE ON event_journal
    REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION note_deletion();

-- The writer tells the row from another that was given its number after a rewind.
CREATE FUNCTION journal_reached(row_ordering bigint, row_writer text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM event_journal WHERE ordering = row_ordering AND writer = row_writer) THEN
        RETURN true;
    END IF;
    RETURN row_ordering <= (SELECT deleted_through FROM cluster);
END $$;

-- An actor that remembers more than the journal has must recover from it, and not write after a gap.
CREATE FUNCTION refuse_gap() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    actor text;
BEGIN
    SELECT persistence_id INTO actor FROM written
    WHERE sequence_number > 1 AND (
        SELECT true FROM event_journal earlier
        WHERE earlier.persistence_id = written.persistence_id AND earlier.sequence_number = written.sequence_number - 1) IS NULL;
    IF FOUND THEN
        RAISE 'the write would leave a gap in the journal of %', actor USING ERRCODE = 'check_violation';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER refuse_gap AFTER INSERT ON event_journal
    REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION refuse_gap();

-- The actors whose events cannot be folded. They have no row in the catalog. A rebuild tries each again.
CREATE TABLE damaged (
    actor text COLLATE "C" PRIMARY KEY,
    why   text NOT NULL
);
