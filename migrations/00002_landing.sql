-- +goose Up

ALTER TABLE claims ADD base text, ADD uncommitted text, ADD token_id text;
ALTER TABLE claim_history ADD base text, ADD uncommitted text, ADD token_id text;
CREATE OR REPLACE VIEW all_claims AS SELECT * FROM claims UNION ALL SELECT * FROM claim_history;
