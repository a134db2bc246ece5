-- A journal in format 1. Every later release must open it, so it is never edited.
PRAGMA application_id = 1397123692;
PRAGMA user_version = 1;
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    first_sent_ms INTEGER NOT NULL,
    applied INTEGER NOT NULL,
    digest TEXT NOT NULL,
    intent TEXT NOT NULL
) STRICT;
CREATE INDEX unresolved ON entries (first_sent_ms) WHERE NOT applied;
INSERT INTO entries VALUES (1, '2368aeea51d782e23190f818384bba1d', 1798700000001, 1, '6e4a8a805e2a5d403c2a944aaa6545fb',
    '{"format":1,"id":"2368aeea51d782e23190f818384bba1d","operation":"payments.create","method":"POST","retry":"keyed","key":"order-1","caller_key":true,"idempotency":{},"security":null,"place":{"api":"https://mock.invalid","endpoint":"https://mock.invalid","region":null},"tenant":null,"principal":null,"first_sent_ms":1798700000001,"request":null,"fingerprint":"13ea1e7d6ea1c04330dc64861b230f27"}');
INSERT INTO entries VALUES (2, '3a5acf682243c379c55a0d73db42bb1c', 1798700000002, 0, '3e720e802d54dfdb1fbf5c6938b45e31',
    '{"format":1,"id":"3a5acf682243c379c55a0d73db42bb1c","operation":"payments.create","method":"POST","retry":"keyed","key":"order-2","caller_key":true,"idempotency":{},"security":null,"place":{"api":"https://mock.invalid","endpoint":"https://mock.invalid","region":null},"tenant":null,"principal":null,"first_sent_ms":1798700000002,"request":{"target":"/payments","headers":[["content-type","application/json"],["idempotency-key","order-2"]],"body":[{"text":"{\"amount\":2500}"}]}}');
