-- A version 1 archive. The request is dated 2200, so that it stays within retention.
PRAGMA application_id = 1397121394;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE requests (id TEXT, region TEXT, tenant TEXT, test, at, record TEXT);
INSERT INTO "requests" VALUES('first','eu-west','ten_7Q2XW9',0,7258118400000,'{"envelope":{"idempotency-key":"paid","x-request-id":"first"},"id":"first","method":"POST","operation":"payments.create","path":"/payments","payload":{"amount":2500,"currency":"usd"},"principals":["merchant"],"received_at":"2026-12-31T09:56:42.047Z","region":"eu-west","replayed":false,"status":201,"tenant":"ten_7Q2XW9","work":10}');
CREATE INDEX requests_by_id ON requests (id);
CREATE INDEX requests_by_age ON requests (at);
COMMIT;
