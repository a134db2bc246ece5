-- Past a gigabyte, writes fail. SQLite keeps only a few megabytes of it in memory.
PRAGMA max_page_count = 262144;

-- Every version of every object, so that a read can see any position in history.
CREATE TABLE objects (
    version INTEGER PRIMARY KEY,
    book INTEGER NOT NULL,
    collection INTEGER NOT NULL,
    place TEXT NOT NULL,
    id TEXT NOT NULL,
    -- Its order in a listing. Those that a listing starts with are below zero.
    number INTEGER NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER,
    value TEXT NOT NULL
);
CREATE INDEX objects_by_id ON objects (book, place, id);
CREATE INDEX objects_by_number ON objects (book, place, number, since, until);

-- The collections that have been given their first objects.
CREATE TABLE stocked (book INTEGER, place TEXT, PRIMARY KEY (book, place));

CREATE TABLE uploads (book INTEGER, place TEXT, id TEXT, bytes BLOB, PRIMARY KEY (book, place, id));

CREATE TABLE jobs (book INTEGER, id TEXT, job TEXT NOT NULL, PRIMARY KEY (book, id));
