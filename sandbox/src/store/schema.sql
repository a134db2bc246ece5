-- Times are milliseconds since 1970. A position counts a region's writes.
-- A book is one tenant's data in one region and one mode; nothing is shared between books.

CREATE TABLE sandbox (
    secret BLOB NOT NULL,
    period INTEGER NOT NULL DEFAULT 1,
    token_generation INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE regions (
    name TEXT PRIMARY KEY,
    head INTEGER NOT NULL DEFAULT 0,
    -- Changes up to this position have been expired by hand.
    horizon INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE books (
    book INTEGER PRIMARY KEY,
    region TEXT NOT NULL,
    tenant TEXT NOT NULL,
    test INTEGER NOT NULL,
    UNIQUE (region, tenant, test)
);

CREATE TABLE records (
    book INTEGER NOT NULL,
    principals TEXT NOT NULL,
    operation TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('in_progress', 'abandoned', 'complete', 'expired')),
    at INTEGER NOT NULL,
    period INTEGER,
    reply TEXT,
    PRIMARY KEY (book, principals, operation, key)
) WITHOUT ROWID;
CREATE INDEX records_by_age ON records (state, at);

-- Deliberately not unique by key: a duplicate must show here, not be hidden by a constraint.
CREATE TABLE executions (
    book INTEGER NOT NULL,
    position INTEGER,
    principals TEXT NOT NULL,
    operation TEXT NOT NULL,
    key TEXT,
    fingerprint TEXT NOT NULL
);
CREATE INDEX executions_by_position ON executions (book, position);

CREATE TABLE metering (
    book INTEGER NOT NULL,
    period INTEGER NOT NULL,
    results INTEGER NOT NULL,
    data_units INTEGER NOT NULL,
    PRIMARY KEY (book, period)
);

CREATE TABLE payments (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    book INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    currency TEXT NOT NULL,
    reference TEXT,
    at INTEGER NOT NULL,
    created INTEGER NOT NULL,
    refunded INTEGER
);
CREATE INDEX payments_by_book ON payments (book, created);

-- Running totals, so that a report reads one row however many payments there are.
CREATE TABLE totals (
    book INTEGER NOT NULL,
    currency TEXT NOT NULL,
    position INTEGER NOT NULL,
    count INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (book, currency, position)
) WITHOUT ROWID;

CREATE TABLE changes (
    book INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    position INTEGER NOT NULL,
    type TEXT NOT NULL,
    payment INTEGER NOT NULL,
    published INTEGER NOT NULL,
    PRIMARY KEY (book, sequence)
) WITHOUT ROWID;
CREATE INDEX changes_by_position ON changes (book, position);

CREATE TABLE cards (id TEXT PRIMARY KEY, book INTEGER NOT NULL, last4 TEXT NOT NULL, holder TEXT);

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    book INTEGER NOT NULL,
    description TEXT NOT NULL
);

CREATE TABLE exports (
    id TEXT PRIMARY KEY,
    book INTEGER NOT NULL,
    -- When its next step is due; null once it has settled.
    due INTEGER,
    job TEXT NOT NULL
);
CREATE INDEX exports_by_due ON exports (due);
